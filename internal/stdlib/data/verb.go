package data

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/stdlib/host"
)

// verbRecords makes a method of tables and of plans out of each record, whose signature has no receiver or result.
func verbRecords() []builtin.Record {
	records := slices.Concat(columnVerbs(), rowVerbs(), summaryVerbs(), reshapingVerbs())
	for i := range records {
		r := &records[i]
		r.Signature = fmt.Sprintf("DataTable.%s -> DataTable\nDataPlan.%[1]s -> DataPlan", r.Signature)
		if strings.HasPrefix(r.Signature, "DataTable.derive(") { // only a table knows how many cells a column needs
			r.Signature = strings.Replace(r.Signature, ")", " | List | Tensor)", 1)
		}
		r.Example, r.Positional, r.ChecksDynamic = PlantsExample+r.Example, true, true
	}
	return records
}

// finish gives a verb's plan, or runs it at once if the call gives a table.
func finish(c *builtin.Call, plan *frame.Plan, err error) (builtin.Value, error) {
	if err == nil {
		err = cmp.Or(c.Reserve(plan.StepBytes()), c.Interrupted())
	}
	if err != nil || c.Returns == planType {
		return planType.Return(plan, blame(c, err))
	}
	t, err := plan.Collect(envOf(c), frame.Unbounded())
	return TableType.Return(t, blame(c, err))
}

// onNames is the Run of a verb that takes names and nothing else.
func onNames(verb func(*frame.Plan, []string) (*frame.Plan, error)) builtin.Func {
	return func(c *builtin.Call) (builtin.Value, error) {
		names, err := namesOf(c, c.Rest()...)
		if err != nil {
			return builtin.Value{}, blame(c, err)
		}
		plan, err := verb(planArg(c), names)
		return finish(c, plan, err)
	}
}

func columnVerbs() []builtin.Record {
	return []builtin.Record{{
		Signature: "select(names: ...String | List)",
		Help:      "Keeps the named columns, in that order. In every verb, names go one by one or as a List.",
		Example:   `print(plants.select("species", "height"))`,
		Run:       onNames((*frame.Plan).Select),
	}, {
		Signature: "drop(names: ...String | List)",
		Help:      "Leaves out the named columns.",
		Example:   `print(plants.drop("id"))`,
		Run:       onNames((*frame.Plan).Drop),
	}, {
		Signature: "rename(old: String, new: String)",
		Help:      "Gives a column another name. It keeps its place.",
		Example:   `print(plants.rename("height", "metres").columns())`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			plan, err := planArg(c).Rename(c.Str("old"), c.Str("new"))
			return finish(c, plan, err)
		},
	}, {
		Signature: "derive(name: String, expression: " + operand + ")",
		Help: "Adds a column at the end, or replaces the one of that name. " +
			"An aggregate in the expression spans the table, or with over the row's group. " +
			"A table also takes a List or an n×1 Tensor with a cell for each row, as data.table does.",
		Example: "let height = data.col(\"height\")\n" +
			`print(plants.derive("cm", height * 100).derive("tall", height > height.mean()))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			if value := c.Arg("expression"); tableArg(c) != nil && (value.List() != nil || value.Type() == host.TensorType) {
				t, err := withColumn(c, tableArg(c), c.Str("name"), value)
				return TableType.Return(t, blame(c, err))
			}
			expression, err := expressionOf(c, c.Arg("expression"))
			if err != nil {
				return builtin.Value{}, blame(c, err)
			}
			plan, err := planArg(c).Derive(c.Str("name"), expression)
			return finish(c, plan, err)
		},
	}}
}

func rowVerbs() []builtin.Record {
	return []builtin.Record{{
		Signature: "filter(condition: DataCondition)",
		Help:      "Keeps the rows where a condition is true, in their order, and so not those where it is missing.",
		Example:   `print(plants.filter(data.col("height") > 1 && data.col("species") == "palm"))`,
		Run:       filter,
	}, {
		Signature: "drop_missing(names: ...String | List)",
		Help:      "Leaves out the rows with a missing cell in any of the named columns. With no names, all columns.",
		Example:   `print(plants.derive("before", data.col("height").shift(1)).drop_missing("before"))`,
		Run:       onNames((*frame.Plan).DropMissing),
	}, {
		Signature: "unique(names: ...String | List)",
		Help:      "Keeps the first of the rows that agree in the named columns. With no names, all columns.",
		Example:   `print(plants.unique("species"))`,
		Run:       onNames((*frame.Plan).Unique),
	}, {
		Signature: "sort(names: ...String | List, descending: Bool | List = false)",
		Help: "Orders the rows by the named columns. Equal rows keep their order, missing cells come last, and texts go " +
			"by code point. descending may be a List with a Bool for each name.",
		Example: `print(plants.sort("species", "height", descending: List(false, true)))`,
		Run:     sortRows,
	}, {
		Signature: "head(count: Int64 = 5)",
		Help:      "Keeps the first rows, or all if there are fewer.",
		Example:   `print(plants.head(2))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			plan, err := planArg(c).Head(c.Int("count"))
			return finish(c, plan, err)
		},
	}, {
		Signature: "tail(count: Int64 = 5)",
		Help:      "Keeps the last rows, or all if there are fewer.",
		Example:   `print(plants.tail(2))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			plan, err := planArg(c).Tail(c.Int("count"))
			return finish(c, plan, err)
		},
	}, {
		Signature: "slice(start: Int64, end: Int64)",
		Help: "Keeps those rows that there are from start up to but not including end, counted from 0. " +
			"A negative position counts from the end.",
		Example: `print(plants.slice(1, 3))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			plan, err := planArg(c).Slice(c.Int("start"), c.Int("end"))
			return finish(c, plan, err)
		},
	}, {
		Signature: "sample(count: Int64, seed: Int64)",
		Help:      "Draws so many different rows, in a random order. A seed gives the same rows on every machine.",
		Example:   `print(plants.sample(2, seed: 1))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			plan, err := planArg(c).Sample(c.Int("count"), c.Int64("seed"))
			return finish(c, plan, err)
		},
	}}
}

func filter(c *builtin.Call) (builtin.Value, error) {
	plan, err := planArg(c).Filter(builtin.Arg[*frame.Expr](c, "condition"))
	return finish(c, plan, err)
}

func sortRows(c *builtin.Call) (builtin.Value, error) {
	flags := builtin.ItemsOf([]builtin.Value{c.Arg("descending")})
	if list := c.List("descending"); list != nil {
		flags = list.Items()
	}
	return onNames(func(p *frame.Plan, names []string) (*frame.Plan, error) {
		if c.List("descending") != nil && flags.Len() != len(names) {
			return nil, fmt.Errorf("descending must have a Bool for each name, which makes %d, but it has %d",
				len(names), flags.Len())
		}
		descending := make([]bool, flags.Len())
		for i, flag := range flags.All() {
			if descending[i] = flag.Bool(); flag.Type() != builtin.BoolType {
				return nil, fmt.Errorf("descending takes Bools, not %s", flag.Type().WithArticle())
			}
		}
		return p.Sort(names, descending)
	})(c)
}
