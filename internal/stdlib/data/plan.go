package data

import (
	"fmt"
	"math"
	"strings"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/report"
	"aner-kernel/internal/stdlib/host"
)

var planType = host.Declare(host.Descriptor[*frame.Plan]{
	Name: "DataPlan",
	Help: "Rows to take from a file or a table, with data.collect.",
	View: planView,
})

var columnType = host.Declare(host.Descriptor[columnName]{
	Name: "DataColumn",
	Help: "A column's name, to be compared with a value.",
	Text: host.Always(columnName.String),
})

var conditionType = host.Declare(host.Descriptor[*frame.Expr]{
	Name: "DataCondition",
	Help: "A test of a row, for data.filter.",
	Text: host.Always((*frame.Expr).String),
})

func planView(_ *builtin.Call, p *frame.Plan) (render.View, error) {
	fields := render.Fields{{Name: "source", Value: p.Path()}}
	if p.Path() == "" {
		fields[0].Value = "a table"
	}
	for _, step := range p.Steps() {
		fields = append(fields, render.Field{Name: "then", Value: render.Shorten(step, 500)})
	}
	return render.View{render.Title{Text: "DataPlan", Detail: "data.collect runs it"}, fields, schemaTable(p.Schema())}, nil
}

func planRecords() []builtin.Record {
	const tall = `data.filter(plants, data.col("height") > 2)`
	return []builtin.Record{{
		Signature: "filter(table: DataTable, condition: DataCondition) -> DataPlan\n" +
			"filter(plan: DataPlan, condition: DataCondition) -> DataPlan",
		Help:    "Plans to keep the rows that satisfy a condition, in their order.",
		Example: PlantsExample + "print(data.collect(" + tall + "))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			plan, err := planArg(c).Filter(builtin.Arg[*frame.Expr](c, "condition"))
			return planResult("data.filter", plan, err)
		},
	}, {
		Signature: "collect(plan: DataPlan | DataTable, " +
			"max_rows?: Int64, max_bytes?: Int64, batch_rows?: Int64) -> DataTable",
		Help: "Runs a plan, streaming its file. It fails if the result has more than max_rows rows or max_bytes bytes " +
			"(8 for a number, its UTF-8 length for a String). batch_rows changes no result.",
		Example: PlantsExample + "print(data.collect(" + tall + ", max_rows: 100))",
		Run:     collect,
	}}
}

func planArg(c *builtin.Call) *frame.Plan {
	if t := tableArg(c); t != nil {
		return t.Plan()
	}
	return builtin.Arg[*frame.Plan](c, "plan")
}

func planResult(operation string, plan *frame.Plan, err error) (builtin.Value, error) {
	if err != nil {
		return builtin.Value{}, fmt.Errorf("%s: %w", operation, err)
	}
	return planType.Wrap(plan), nil
}

func collect(c *builtin.Call) (builtin.Value, error) {
	bounds := frame.Unbounded()
	if c.Has("max_rows") {
		bounds.Rows = c.Int64("max_rows")
	}
	if c.Has("max_bytes") {
		bounds.Bytes = c.Int64("max_bytes")
	}
	switch {
	case bounds.Rows < 0:
		return builtin.Value{}, fmt.Errorf("data.collect: max_rows cannot be negative, but it is %d", bounds.Rows)
	case bounds.Bytes < 0:
		return builtin.Value{}, fmt.Errorf("data.collect: max_bytes cannot be negative, but it is %d", bounds.Bytes)
	case c.Has("batch_rows") && c.Int("batch_rows") < 1:
		return builtin.Value{}, fmt.Errorf("data.collect: batch_rows must be at least 1, but it is %d", c.Int("batch_rows"))
	}
	return TableType.Return(planArg(c).Collect(envOf(c), bounds))
}

// columnName is what a DataColumn wraps.
type columnName string

func (n columnName) String() string {
	return fmt.Sprintf("col(%q)", report.Cut(string(n), host.MaxShownBytes))
}

func conditionRecords() []builtin.Record {
	records := []builtin.Record{{
		Signature: "col(name: String) -> DataColumn",
		Help: "Names a column. Comparing it with a String or a number gives a condition; && and || join those. " +
			"A missing cell satisfies no comparison.",
		Example: `print(data.col("species") == "fern" && data.col("height") > 1)`,
		Run:     func(c *builtin.Call) (builtin.Value, error) { return columnType.Wrap(columnName(c.Str("name"))), nil },
	}}
	for _, operator := range []string{"==", "!=", "<", "<=", ">", ">="} {
		records = append(records, comparisonRecord(operator))
	}
	return append(records, joinRecord("&&", "both"), joinRecord("||", "either"))
}

func comparisonRecord(operator string) builtin.Record {
	const value = "String | Int64 | Float64"
	return builtin.Record{
		Signature: fmt.Sprintf("operator %[1]s(a: DataColumn, b: %[2]s) -> DataCondition\n"+
			"operator %[1]s(a: %[2]s, b: DataColumn) -> DataCondition", operator, value),
		Help:    "A condition that compares each cell of a column with a value.",
		Example: `print(data.col("height") ` + operator + " 2)",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			column, value, operator := c.Arg("a"), c.Arg("b"), operator
			if column.Type() != columnType {
				column, value, operator = value, column, strings.NewReplacer("<", ">", ">", "<").Replace(operator)
			}
			name := string(column.Object().(columnName))
			cell := &frame.Column{Type: frame.String, Texts: []string{value.Str()}}
			switch value.Type() {
			case builtin.IntType:
				cell = &frame.Column{Type: frame.Int64, Integers: []int64{value.Int()}}
			case builtin.FloatType:
				cell = &frame.Column{Type: frame.Float64, Numbers: []float64{value.Float()}}
				if math.IsNaN(value.Float()) {
					cell.Numbers[0], cell.Missing = 0, []bool{true}
				}
			}
			return conditionType.Return(frame.Apply(operator, frame.Col(name), frame.Value(cell)))
		},
	}
}

func joinRecord(operator, which string) builtin.Record {
	return builtin.Record{
		Signature: "operator " + operator + "(a: DataCondition, b: DataCondition) -> DataCondition",
		Help:      "A condition that holds where " + which + " of two do.",
		Example:   `print(data.col("height") > 2 ` + operator + ` data.col("species") == "fern")`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			a, b := builtin.Arg[*frame.Expr](c, "a"), builtin.Arg[*frame.Expr](c, "b")
			joined, err := frame.Apply(operator, a, b)
			if err != nil {
				return builtin.Value{}, err
			}
			return conditionType.Wrap(joined), nil
		},
	}
}
