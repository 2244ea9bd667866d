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
	Help: "Named columns of Int64, Float64, String, Bool, Date or Time values, which may be missing. It never changes.",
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
		Name:        "data",
		Help:        "Typed tables: read from files, cleaned, joined, grouped and saved.",
		Types:       []*builtin.Type{TableType, schemaType, planType, expressionType, groupsType, planGroupsType},
		Aliases:     map[string][]string{"t": {"table"}, "name": {"column"}},
		TypeAliases: map[string]*builtin.Type{"DataCondition": expressionType},
		Records: slices.Concat(
			csvRecords(), parquetRecords(), buildRecords(), schemaRecords(), planRecords(), concatRecords(),
			expressionRecords(), operatorRecords(), methodRecords(),
			cellRecords(), columnRecords(), verbRecords(), groupRecords(), tableMethods(), originRecords(),
		),
	}
}

func tableArg(c *builtin.Call) *frame.Table { return builtin.Receiver[*frame.Table](c) }

// blame starts an error with the name of the method, or the full name of the function, that is being called.
func blame(c *builtin.Call, err error) error {
	switch {
	case err == nil || c.Signature.Form == builtin.OperatorForm:
		return err
	case c.Signature.Form == builtin.MethodForm:
		return fmt.Errorf("%s: %w", c.Signature.Name, err)
	}
	return fmt.Errorf("%s: %w", c.Signature.QualifiedName(), err)
}

func envOf(c *builtin.Call) frame.Env {
	nn := host.NN(c)
	return frame.Env{Host: tasks.Host{Context: c.Context, Threads: nn.Host().Threads}, Budget: nn.Budget(), Warn: nn.Warn}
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
