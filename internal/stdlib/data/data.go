// Package data binds aner.data.
package data

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
	"aner-kernel/internal/tasks"
)

// TableType is the type of a table.
var TableType = host.Declare(host.Descriptor[*frame.Table]{
	Name: "DataTable",
	Help: "Named columns of String, Int64 or Float64 values. It never changes.",
	View: host.Always(tableView),
})

// PlantsExample makes a small table for other examples to go on from.
const PlantsExample = `let plants = data.table({"id": List(1, 2, 3, 4), "height": List(1.5, 2.25, 0.5, 3.0),
    "species": List("fern", "palm", "fern", "palm")})
`

// DescribeHelp is the help of each describe method.
const DescribeHelp = "A table with a row for each column: its type, how many cells are present, missing and distinct, " +
	"and for numbers the mean, sample standard deviation, minimum, median and maximum."

// Module gives the types and the builtins.
func Module() builtin.Module {
	return builtin.Module{
		Name:    "data",
		Help:    "Typed tables: read from CSV files, filtered, and saved.",
		Types:   []*builtin.Type{TableType, schemaType, planType, columnType, conditionType},
		Aliases: map[string][]string{"t": {"table"}, "name": {"column"}},
		Records: slices.Concat(
			csvRecords(), sources(), schemaRecords(), planRecords(), conditionRecords(),
			cellRecords(), tableMethods(), originRecords(),
		),
	}
}

func tableArg(c *builtin.Call) *frame.Table { return builtin.Receiver[*frame.Table](c) }

func envOf(c *builtin.Call) frame.Env {
	nn := host.NN(c)
	return frame.Env{Host: tasks.Host{Context: c.Context, Threads: nn.Host().Threads}, Budget: nn.Budget(), Warn: nn.Warn}
}

func sources() []builtin.Record {
	return []builtin.Record{{
		Signature: "table(columns: Dictionary) -> DataTable",
		Help: "Makes a table from Lists or n×1 Tensors of one length, by column name. " +
			"A List holds Strings or numbers; nan is a missing number.",
		Example: PlantsExample + "print(plants)",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return TableType.Return(tableOf(c, c.Dictionary("columns")))
		},
	}, {
		Signature: "tensor(table: DataTable, columns: List) -> Tensor",
		Help:      "The named columns of numbers, in that order, as CPU Float64. A missing cell is an error.",
		Example:   PlantsExample + `print(data.tensor(plants, columns: List("id", "height")))`,
		Run:       tensorOf,
	}}
}

type cellReader func(c *frame.Column, row int) (builtin.Value, error)

func cellRecords() []builtin.Record {
	cell := func(name, returns, help, column string, get cellReader) builtin.Record {
		return builtin.Record{
			Signature: name + "(t: DataTable, row: Int64, name: String) -> " + returns,
			Help:      help + " Rows count from 0.",
			Example:   PlantsExample + fmt.Sprintf("print(data.%s(plants, 0, %q))", name, column),
			Run: func(c *builtin.Call) (value builtin.Value, err error) {
				t, row := tableArg(c), c.Int("row")
				column, err := t.Column(c.Str("name"))
				switch {
				case err != nil:
				case row < 0 || row >= t.Rows:
					err = fmt.Errorf("there is no row %d in a table of %s, counted from 0", row, render.Count(t.Rows, "row"))
				default:
					value, err = get(column, row)
				}
				if err != nil {
					return value, fmt.Errorf("data.%s: %w", name, err)
				}
				return value, nil
			},
		}
	}
	return []builtin.Record{
		cell("text", "String", "A cell of a String column.", "species", textCell),
		cell("integer", "Int64", "A cell of an Int64 column.", "id", integerCell),
		cell("number", "Float64", "A cell of a Float64 or Int64 column.", "height", numberCell),
		cell("is_missing", "Bool", "Whether a cell has no value.", "height",
			func(c *frame.Column, row int) (builtin.Value, error) { return builtin.Bool(c.IsMissing(row)), nil }),
	}
}

func textCell(c *frame.Column, row int) (builtin.Value, error) {
	if err := checkCell(c, row, c.Type == frame.String); err != nil {
		return builtin.Value{}, err
	}
	return builtin.String(c.Texts[row]), nil
}

func integerCell(c *frame.Column, row int) (builtin.Value, error) {
	if err := checkCell(c, row, c.Type == frame.Int64); err != nil {
		return builtin.Value{}, err
	}
	return builtin.Int(c.Integers[row]), nil
}

func numberCell(c *frame.Column, row int) (builtin.Value, error) {
	if err := checkCell(c, row, c.Type.Numeric()); err != nil {
		return builtin.Value{}, err
	}
	return builtin.Float(c.Float(row)), nil
}

func checkCell(c *frame.Column, row int, rightKind bool) error {
	if !rightKind {
		reader := map[*frame.Type]string{frame.String: "text", frame.Int64: "integer", frame.Float64: "number"}[c.Type]
		return fmt.Errorf("the column %q holds %s values; read it with data.%s", c.Name, c.Type, reader)
	}
	if c.IsMissing(row) {
		return fmt.Errorf("the cell in row %d of the column %q is missing; test it with data.is_missing", row, c.Name)
	}
	return nil
}

func tableMethods() []builtin.Record {
	return []builtin.Record{{
		Signature: "rows(t: DataTable) -> Int64\nDataTable.rows() -> Int64",
		Help:      "The number of rows.",
		Example:   PlantsExample + "print(data.rows(plants))",
		Run:       func(c *builtin.Call) (builtin.Value, error) { return builtin.Int(tableArg(c).Rows), nil },
	}, {
		Signature: "DataTable.columns() -> List",
		Items:     builtin.StringType,
		Help:      "The names of the columns, in order.",
		Example:   PlantsExample + "print(plants.columns())",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return builtin.ListOf(c, tableArg(c).Names(), builtin.String)
		},
	}, {
		Signature: "DataTable.describe() -> DataTable",
		Help:      DescribeHelp,
		Example:   PlantsExample + "print(plants.describe())",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return TableType.Return(tableArg(c).Describe(c.Context, host.NN(c).Budget()))
		},
	}}
}

func originRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "DataTable.receipt() -> String",
		Help:      "One line of JSON: the rows scanned and returned, and the SHA-256 of the source.",
		Example:   PlantsExample + "print(plants.receipt())",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			line, err := tableArg(c).Receipt(c.Context, csv.Digest)
			return builtin.String(line), cmp.Or(err, c.Reserve(len(line)))
		},
	}, {
		Signature: "provenance(t: DataTable) -> String",
		Help:      "One line of JSON: the receipt, the recipe that made the table, and the recipe's SHA-256.",
		Example:   PlantsExample + "print(data.provenance(plants))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			line, err := tableArg(c).Provenance(c.Context, host.NN(c).Budget(), csv.Digest)
			return builtin.String(line), err
		},
	}}
}

func tableView(t *frame.Table) render.View {
	if t.Path() == "" {
		return render.DataTable(t, "")
	}
	return render.DataTable(t, "from "+filepath.Base(t.Path()))
}
