package data

import (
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

// This file reads a table's cells and columns out into the language.

var cellReaders = map[*frame.Type]string{
	frame.String: "text", frame.Int64: "integer", frame.Float64: "number",
	frame.Bool: "boolean", frame.Date: "date", frame.Time: "time",
}

const visitsExample = `let visits = data.table({"paid": List(true, false),
    "day": List(Date.try_parse("2024-02-28").unwrap(), Date.try_parse("2024-03-02").unwrap()),
    "at": List(Time.try_parse("2024-02-28 09:30:15").unwrap(), Time.try_parse("2024-03-02 17:05:00").unwrap())})
`

func cellRecords() []builtin.Record {
	cell := func(t *frame.Type, help, table, arguments string) builtin.Record {
		return builtin.Record{
			Signature: cellReaders[t] + "(t: DataTable, row: Int64, name: String) -> " + t.String(),
			Help:      help + " Rows count from 0.",
			Example:   fmt.Sprintf("%sprint(data.%s(%s))", table, cellReaders[t], arguments),
			Run: func(c *builtin.Call) (builtin.Value, error) {
				value, err := readCell(c, t)
				return value, blame(c, err)
			},
		}
	}
	return []builtin.Record{
		cell(frame.String, "A cell of a String column.", PlantsExample, `plants, 0, "species"`),
		cell(frame.Int64, "A cell of an Int64 column.", PlantsExample, `plants, 0, "id"`),
		cell(frame.Float64, "A cell of a Float64 or Int64 column.", PlantsExample, `plants, 0, "height"`),
		cell(frame.Bool, "A cell of a Bool column.", visitsExample, `visits, 0, "paid"`),
		cell(frame.Date, "A cell of a Date column.", visitsExample, `visits, 0, "day"`),
		cell(frame.Time, "A cell of a Time column.", visitsExample, `visits, 0, "at"`),
		{
			Signature: "is_missing(t: DataTable, row: Int64, name: String) -> Bool",
			Help:      "Whether a cell has no value. Rows count from 0.",
			Example:   PlantsExample + `print(data.is_missing(plants, 0, "height"))`,
			Run: func(c *builtin.Call) (builtin.Value, error) {
				column, row, err := cellArg(c)
				return builtin.Bool(err == nil && column.IsMissing(row)), blame(c, err)
			},
		},
	}
}

func cellArg(c *builtin.Call) (column *frame.Column, row int, err error) {
	t, row := tableArg(c), c.Int("row")
	if column, err = t.Column(c.Str("name")); err == nil && (row < 0 || row >= t.Rows) {
		err = fmt.Errorf("there is no row %d in a table of %s, counted from 0", row, render.Count(t.Rows, "row"))
	}
	return column, row, err
}

func readCell(c *builtin.Call, t *frame.Type) (value builtin.Value, _ error) {
	switch column, row, err := cellArg(c); {
	case err != nil:
		return value, err
	case column.Type != t && (t != frame.Float64 || column.Type != frame.Int64):
		return value, fmt.Errorf("the column %s holds %s values; read it with data.%s",
			report.Quote(column.Name), column.Type, cellReaders[column.Type])
	case column.IsMissing(row):
		return value, fmt.Errorf("the cell in row %d of the column %s is missing; test it with data.is_missing",
			row, report.Quote(column.Name))
	case t == frame.Float64:
		return builtin.Float(column.Float(row)), nil
	default:
		return valueAt(column, row), nil
	}
}

func columnRecords() []builtin.Record {
	const tensorHelp = "The named columns of numbers, in that order, as CPU Float64. A Bool is 0 or 1, " +
		"and a missing cell an error."
	return []builtin.Record{{
		Signature: "operator [name](t: DataTable, name: String) -> List",
		Help:      "Copies a column into a new List. A missing number is nan, and any other missing cell an error.",
		Example:   PlantsExample + "let name = \"species\"\n" + `print(plants[name], plants["height"].sum())`,
		Run:       columnList,
	}, {
		Signature: "tensor(table: DataTable, columns: List) -> Tensor",
		Help:      tensorHelp,
		Example:   PlantsExample + `print(data.tensor(plants, columns: List("id", "height")))`,
		Run:       func(c *builtin.Call) (builtin.Value, error) { return tensorOf(c, c.Arg("columns")) },
	}, {
		Signature:     "DataTable.tensor(names: ...String | List) -> Tensor",
		Help:          tensorHelp + " With no names, all columns.",
		Example:       PlantsExample + `print(plants.tensor("id", "height"))`,
		ChecksDynamic: true,
		Run:           func(c *builtin.Call) (builtin.Value, error) { return tensorOf(c, c.Rest()...) },
	}}
}

func columnList(c *builtin.Call) (builtin.Value, error) {
	t := tableArg(c)
	column, err := t.Column(c.Str("name"))
	if err != nil {
		return builtin.Value{}, err
	}
	if !column.Type.Numeric() {
		if row := slices.Index(column.Missing, true); row >= 0 {
			return builtin.Value{}, missingCell(t, column, row, fmt.Sprintf("a List has no missing %ss", column.Type))
		}
		// A String, a Date or a Time in a List is an object of its own.
		if err := c.Reserve(t.Rows * column.Type.CellBytes()); err != nil {
			return builtin.Value{}, err
		}
	}
	return c.Generate(t.Rows, func(row int) (builtin.Value, error) {
		if column.IsMissing(row) {
			return builtin.Float(math.NaN()), nil
		}
		return valueAt(column, row), nil
	})
}

func missingCell(t *frame.Table, column *frame.Column, row int, why string) error {
	return fmt.Errorf("%s, column %s: the value is missing, and %s; leave such rows out with drop_missing(%[2]s), "+
		"or derive data.col(%[2]s).fill(…)", t.Locate(row), report.Quote(column.Name), why)
}

func tensorOf(c *builtin.Call, names ...builtin.Value) (builtin.Value, error) {
	t := tableArg(c)
	columns, err := numberColumns(c, t, names)
	if err != nil {
		return builtin.Value{}, blame(c, err)
	}
	return host.TensorType.Return(host.NN(c).Generate(tensor.Shape{t.Rows, len(columns)}, func(part []float64, start int) {
		row, column := start/len(columns), start%len(columns)
		for i := range part {
			part[i] = columns[column].Float(row)
			if column++; column == len(columns) {
				row, column = row+1, 0
			}
		}
	}))
}

func numberColumns(c *builtin.Call, t *frame.Table, args []builtin.Value) ([]*frame.Column, error) {
	names, err := namesOf(c, args...)
	if err != nil {
		return nil, err
	}
	if len(args) == 0 {
		names = t.Names()
	}
	columns := make([]*frame.Column, len(names))
	for i, name := range names {
		if err := c.Interrupted(); err != nil {
			return nil, err
		}
		if columns[i], err = t.Column(name); err != nil {
			return nil, err
		}
		if kind := columns[i].Type; !kind.CountsAsNumber() {
			fix := "derive a number from it, as with year() or days_since(…)"
			if kind == frame.String {
				fix = "dataset.from_table encodes text"
			}
			return nil, fmt.Errorf("the column %s holds %ss, not numbers; %s", report.Quote(name), kind, fix)
		}
		if row := slices.Index(columns[i].Missing, true); row >= 0 {
			return nil, missingCell(t, columns[i], row, "a tensor has no missing cells")
		}
	}
	return columns, nil
}
