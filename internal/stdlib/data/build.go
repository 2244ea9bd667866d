package data

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/report"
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

// withColumn adds or replaces a column. No recipe can say where its cells came from, so the table counts as one that
// a program made.
func withColumn(c *builtin.Call, t *frame.Table, name string, value builtin.Value) (*frame.Table, error) {
	column, err := columnOf(c, value)
	switch {
	case name == "":
		return nil, errors.New("a column needs a name")
	case err != nil:
		return nil, fmt.Errorf("the column %s %w", report.Quote(name), err)
	case column.Len() != t.Rows:
		return nil, fmt.Errorf("the column %s has %s, but the table has %s",
			report.Quote(name), render.Count(column.Len(), "cell"), render.Count(t.Rows, "row"))
	}
	column.Name = name
	columns := slices.Clone(t.Columns)
	if i := slices.Index(t.Names(), name); i >= 0 {
		columns[i] = column
	} else {
		columns = append(columns, column)
	}
	return &frame.Table{Columns: columns, Rows: t.Rows}, c.Reserve(len(columns) * frame.ColumnBytes)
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
		return column, checkFinite(column)
	}
	if value.List() == nil {
		return nil, fmt.Errorf("must be a List or an n×1 Tensor, not %s", value.Type().WithArticle())
	}
	column, err := cellsOf(c, value.List().Items())
	if err != nil {
		return nil, err
	}
	return column, checkFinite(column)
}

func checkFinite(column *frame.Column) error {
	if row := slices.IndexFunc(column.Numbers, func(x float64) bool { return math.IsInf(x, 0) }); row >= 0 {
		return fmt.Errorf("has %s in row %d, and a table holds only finite numbers",
			builtin.FormatFloat(column.Numbers[row]), row)
	}
	return nil
}
