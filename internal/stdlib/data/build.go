package data

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/stdlib/host"
	"aner-kernel/internal/tensor"
)

func buildRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "table(columns: Dictionary) -> DataTable",
		Help: "Makes a table from Lists or n×1 Tensors of one length, by column name. A List holds numbers, Strings, " +
			"Bools, Dates or Times. nan is a missing number, and () a missing cell of any type.",
		Example: PlantsExample + "print(plants)",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return TableType.Return(tableOf(c, c.Dictionary("columns")))
		},
	}}
}

func tableOf(c *builtin.Call, columns *builtin.Dictionary) (*frame.Table, error) {
	t := &frame.Table{}
	for name, value := range columns.All() {
		if err := cmp.Or(c.Reserve(frame.ColumnBytes), c.Interrupted()); err != nil {
			return nil, err
		}
		column, err := columnOf(c, value)
		if err == nil {
			err = checkFinite(column)
		}
		switch {
		case name == "":
			return nil, errors.New("data.table: a column needs a name, but one key is empty")
		case err != nil:
			return nil, fmt.Errorf("data.table: the column %q %w", name, err)
		case len(t.Columns) > 0 && column.Len() != t.Rows:
			return nil, fmt.Errorf("data.table: columns must have one length, but %q has %d and %q has %d",
				t.Columns[0].Name, t.Rows, name, column.Len())
		}
		column.Name = name
		t.Columns, t.Rows = append(t.Columns, column), column.Len()
	}
	if len(t.Columns) == 0 {
		return nil, errors.New("data.table: the Dictionary is empty; set a List or a Tensor for each column")
	}
	return t, nil
}

// columnOf words its errors to follow the column's name.
func columnOf(c *builtin.Call, value builtin.Value) (*frame.Column, error) {
	if tensor, ok := value.Object().(*tensor.Tensor); ok {
		if len(tensor.Shape()) != 2 {
			return nil, fmt.Errorf("must be an n×1 Tensor, not %s; use reshape(-1, 1)", tensor.Shape())
		}
		if tensor.Cols() != 1 {
			return nil, fmt.Errorf("must be an n×1 Tensor, not %d×%d; use nn.transpose or slice_cols",
				tensor.Rows(), tensor.Cols())
		}
		numbers, err := host.NN(c).Values(tensor)
		if err != nil {
			return nil, fmt.Errorf("cannot be read: %w", err)
		}
		column := &frame.Column{Type: frame.Float64, Numbers: numbers}
		for row, x := range numbers {
			if math.IsNaN(x) {
				column.MarkMissing(row)
				numbers[row] = 0
			}
		}
		return column, nil
	}
	if value.List() == nil {
		return nil, fmt.Errorf("must be a List or an n×1 Tensor, not %s", value.Type().WithArticle())
	}
	return cellsOf(c, value.List().Items())
}

func checkFinite(column *frame.Column) error {
	if row := slices.IndexFunc(column.Numbers, func(x float64) bool { return math.IsInf(x, 0) }); row >= 0 {
		return fmt.Errorf("has %s in row %d, and a table holds only finite numbers",
			builtin.FormatFloat(column.Numbers[row]), row)
	}
	return nil
}
