package data

import (
	"cmp"
	"errors"
	"fmt"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/lang/builtin"
)

// This file has the verbs that put tables together, or turn rows into columns and back.

func reshapingVerbs() []builtin.Record {
	return []builtin.Record{{
		Signature: `join(other: DataTable | DataPlan, on: String | List, how: String = "inner", right_on?: String | List)`,
		Help: `Puts beside each row those of other with equal keys, in this table's order. how is "inner", "left" (which ` +
			`keeps unmatched rows), "outer" (which also appends other's), "semi" or "anti" (which only keep the rows with ` +
			`or without a match). right_on names other's keys, if they differ. A missing key matches nothing, and a ` +
			`repeated name gets _right. Rows that are dropped or multiplied are reported.`,
		Example: `let care = data.table({"species": List("palm", "fern"), "light": List("sun", "shade")})` + "\n" +
			`print(plants.join(care, on: "species", how: "left"))`,
		Choices: map[string][]string{"how": frame.JoinKinds},
		Run:     join,
	}, {
		Signature: "pivot(index: String | List, columns: String, values: String)",
		Help: "Gives a row for each index, and a column for each value of columns, filled from values. Both come in the " +
			"order of first appearance. Two rows for one cell are an error, so summarize first. " +
			"A plan is run at once, to learn the columns.",
		Example: `print(plants.pivot(index: "id", columns: "species", values: "height"))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			index, err := namesOf(c, c.Arg("index"))
			if err != nil {
				return builtin.Value{}, blame(c, err)
			}
			plan, err := planArg(c).Pivot(envOf(c), index, c.Str("columns"), c.Str("values"))
			return finish(c, plan, err)
		},
	}, {
		Signature: "unpivot(keep: ...String | List)",
		Help: "Turns each column but those to keep into rows, one after another, with its name in variable and its " +
			"cells in value.",
		Example: `print(plants.head(2).unpivot(keep: "species"))`,
		Run:     onNames((*frame.Plan).Unpivot),
	}}
}

func join(c *builtin.Call) (builtin.Value, error) {
	other, otherErr := planOf(c.Arg("other"))
	on, onErr := namesOf(c, c.Arg("on"))
	rightOn, err := namesOf(c, c.Arg("right_on"))
	if err == nil && c.Has("right_on") && rightOn == nil {
		err = errors.New("right_on is empty; name a column for each of on, or leave it out")
	}
	if err := cmp.Or(otherErr, onErr, err); err != nil {
		return builtin.Value{}, blame(c, err)
	}
	plan, err := planArg(c).Join(other, on, rightOn, c.Str("how"))
	return finish(c, plan, err)
}

func concatRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "concat(tables: List<DataTable>) -> DataTable\nconcat(tables: List<DataPlan>) -> DataPlan",
		Help: "Puts tables one below another, matching their columns by name. A List that is known to hold only plans " +
			"gives a plan; in any other, plans are run.",
		Example: PlantsExample + "print(data.concat(List(plants.tail(1), plants.head(2))))",
		Returns: func(args []*builtin.Type) *builtin.Type {
			if item := args[0].Last(); cmp.Or(item.Hint(), item) == planType {
				return planType
			}
			return TableType
		},
		FavorsFirst: true,
		Run:         concat,
	}}
}

func concat(c *builtin.Call) (builtin.Value, error) {
	var plans []*frame.Plan
	bytes := 0 // for matching the columns
	for i, item := range c.List("tables").Items().All() {
		plan, err := planOf(item)
		if err := cmp.Or(err, c.Reserve(frame.ColumnBytes), c.Interrupted()); err != nil {
			return builtin.Value{}, fmt.Errorf("data.concat: item %d: %w", i, err)
		}
		plans, bytes = append(plans, plan), bytes+plan.StepBytes()
	}
	if err := c.Reserve(bytes); err != nil {
		return builtin.Value{}, blame(c, err)
	}
	plan, err := frame.Concat(plans)
	return finish(c, plan, err)
}
