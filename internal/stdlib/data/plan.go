package data

import (
	"cmp"
	"fmt"
	"strconv"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
)

var planType = host.Declare(host.Descriptor[*frame.Plan]{
	Name: "DataPlan",
	Help: "Steps to take on the rows of a file or a table. It has the verbs of a DataTable, each of which gives a " +
		"longer plan, and collect runs it.",
	View: host.Always(planView),
})

func planView(p *frame.Plan) render.View {
	const mostSteps, longestStep = 40, 500
	steps := p.Steps()
	view := render.View{
		render.Title{Text: "DataPlan", Detail: render.Count(len(steps), "step") + "; collect() runs it"},
		render.Fields{{Name: "source", Value: cmp.Or(p.Path(), "a table")}},
	}
	if len(steps) > 0 {
		view = append(view, render.Table{
			Columns: []render.Column{{Name: "step"}, {Name: "verb"}}, RowHeaders: true,
			Rows: render.CornerRows(len(steps), mostSteps, func(i int) []string {
				return []string{strconv.Itoa(i + 1), render.Shorten(steps[i], longestStep)}
			}),
		})
	}
	return append(view, schemaTable(p.Schema()))
}

func planRecords() []builtin.Record {
	const (
		tall        = `data.filter(plants, data.col("height") > 2)`
		bounds      = "max_rows?: Int64, max_bytes?: Int64"
		collectHelp = "Runs a plan, streaming its file. It fails if the result has more than max_rows rows or max_bytes " +
			"bytes (a String counts as its UTF-8 length, and any other cell as 8). batch_rows changes no result."
	)
	return []builtin.Record{{
		Signature: "filter(table: DataTable, condition: DataCondition) -> DataPlan\n" +
			"filter(plan: DataPlan, condition: DataCondition) -> DataPlan",
		Help:    "Plans to keep the rows that satisfy a condition, in their order. A table's own filter gives a table.",
		Example: PlantsExample + "print(data.collect(" + tall + "))",
		Run:     filter,
	}, {
		Signature: "collect(plan: DataPlan | DataTable, " + bounds + ", batch_rows?: Int64) -> DataTable",
		Help:      collectHelp,
		Example:   PlantsExample + "print(data.collect(" + tall + ", max_rows: 100))",
		Run:       collect,
	}, {
		Signature: "DataPlan.collect(" + bounds + ", batch_rows?: Int64) -> DataTable",
		Help:      collectHelp,
		Example:   PlantsExample + "let plan = " + tall + ".select(\"id\")\nprint(plan)\nprint(plan.collect())",
		Run:       collect,
	}, {
		Signature: "DataPlan.columns() -> List<String>",
		Help:      "The names of the columns that the plan gives, in order. No row is read.",
		Example:   PlantsExample + "print(" + tall + `.drop("id").columns())`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return builtin.ListOf(c, planArg(c).Schema().Names(), builtin.String)
		},
	}}
}

// planArg gives the first argument, which is a table or a plan, as a plan.
func planArg(c *builtin.Call) *frame.Plan {
	plan, _ := planOf(c.Receiver())
	return plan
}

func planOf(v builtin.Value) (*frame.Plan, error) {
	switch rows := v.Object().(type) {
	case *frame.Table:
		return rows.Plan(), nil
	case *frame.Plan:
		return rows, nil
	}
	return nil, fmt.Errorf("this needs a DataTable or a DataPlan, not %s", v.Type().WithArticle())
}

func collect(c *builtin.Call) (_ builtin.Value, err error) {
	bounds := frame.Unbounded()
	if c.Has("max_rows") {
		bounds.Rows = c.Int64("max_rows")
	}
	if c.Has("max_bytes") {
		bounds.Bytes = c.Int64("max_bytes")
	}
	switch {
	case bounds.Rows < 0:
		err = fmt.Errorf("max_rows cannot be negative, but it is %d", bounds.Rows)
	case bounds.Bytes < 0:
		err = fmt.Errorf("max_bytes cannot be negative, but it is %d", bounds.Bytes)
	case c.Has("batch_rows") && c.Int("batch_rows") < 1:
		err = fmt.Errorf("batch_rows must be at least 1, but it is %d", c.Int("batch_rows"))
	default:
		t, err := planArg(c).Collect(envOf(c), bounds)
		return TableType.Return(t, cmp.Or(err, c.Interrupted()))
	}
	return builtin.Value{}, blame(c, err)
}
