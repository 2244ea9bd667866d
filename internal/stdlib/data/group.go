package data

import (
	"cmp"
	"fmt"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/report"
	"aner-kernel/internal/stdlib/host"
)

// groups are rows that wait for summarize. They have two types, so that it can give a table or a plan.
type groups struct {
	plan *frame.Plan
	keys []string
}

var (
	groupsType     = declareGroups("DataGroups", "table")
	planGroupsType = declareGroups("DataPlanGroups", "plan")
)

func declareGroups(name, of string) *builtin.Type {
	return host.Declare(host.Descriptor[*groups]{
		Name: name,
		Help: "The rows of a " + of + " in groups, for summarize.",
		Text: host.Always(func(g *groups) string {
			return fmt.Sprintf("group(%s), which summarize makes a %s", report.QuoteAll(g.keys), of)
		}),
	})
}

const (
	summaryExample = `summarize({"plants": data.count(), "tallest": data.col("height").max()}))`
	groupsExample  = PlantsExample + `print(plants.group("species").` + summaryExample
)

func groupRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "DataTable.group(names: ...String | List) -> DataGroups\n" +
			"DataPlan.group(names: ...String | List) -> DataPlanGroups",
		Help:          "Groups the rows that agree in the named columns, for summarize. Missing cells agree with each other.",
		Example:       groupsExample,
		ChecksDynamic: true,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			plan := planArg(c)
			keys, err := namesOf(c, c.Rest()...)
			if err == nil {
				err = plan.Check(keys)
			}
			return c.Signature.Returns.Return(&groups{plan, keys}, blame(c, err))
		},
	}, {
		Signature: "DataGroups.summarize(columns: Dictionary) -> DataTable\n" +
			"DataPlanGroups.summarize(columns: Dictionary) -> DataPlan",
		Help: "Gives a row for each group, in the order of first appearance: the columns that it was grouped by, " +
			"and then one for each aggregate, by name.",
		Example: groupsExample,
		Run:     func(c *builtin.Call) (builtin.Value, error) { return summarize(c, builtin.Receiver[*groups](c)) },
	}}
}

func summaryVerbs() []builtin.Record {
	return []builtin.Record{{
		Signature: "summarize(columns: Dictionary)",
		Help:      "Gives one row, with a column for each aggregate, by name. After group it gives a row for each group.",
		Example:   "print(plants." + summaryExample,
		Run:       func(c *builtin.Call) (builtin.Value, error) { return summarize(c, &groups{plan: planArg(c)}) },
	}, {
		Signature: "counts(name: String)",
		Help:      "Gives each value of a column and its count, commonest first, and else in the order of first appearance.",
		Example:   `print(plants.counts("species"))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			plan, err := planArg(c).Counts(c.Str("name"))
			return finish(c, plan, err)
		},
	}}
}

func summarize(c *builtin.Call, g *groups) (builtin.Value, error) {
	var names []string
	var aggregates []*frame.Expr
	for name, value := range c.Dictionary("columns").All() {
		err := cmp.Or(c.Reserve(frame.ColumnBytes), c.Interrupted())
		aggregate, ok := value.Object().(*frame.Expr)
		if !ok { // {"age": "mean"} must not pass for a column of that word
			err = fmt.Errorf("the column %s needs an aggregate such as data.col(…).mean() or data.count(), not %s",
				report.Quote(name), value.Type().WithArticle())
		}
		if err != nil {
			return builtin.Value{}, blame(c, err)
		}
		names, aggregates = append(names, name), append(aggregates, aggregate)
	}
	plan, err := g.plan.Summarize(g.keys, names, aggregates)
	return finish(c, plan, err)
}
