package dataset

import (
	"fmt"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

// applyMissingPolicy drops the rows that the policy drops, and refuses a missing cell that it does not allow.
// A row without a target teaches nothing, so "impute" drops it too.
func (d *Dataset) applyMissingPolicy(c *tensor.Context, policy string, target *frame.Column) error {
	columns := []*frame.Column{target}
	for _, f := range d.features {
		if !d.impute {
			columns = append(columns, f.Column)
		}
	}
	columns = slices.DeleteFunc(columns, func(column *frame.Column) bool { return len(column.Missing) == 0 })
	counts := make([]int, len(columns))
	kept := d.rows[:0]
	for row, position := range d.rows {
		i := slices.IndexFunc(columns, func(column *frame.Column) bool { return column.IsMissing(position) })
		switch {
		case frame.Interrupted(c.Host().Context, row):
			return c.Err()
		case i < 0:
			kept = append(kept, position)
		case policy == "drop" || d.impute:
			counts[i]++
		default:
			return d.missingError(columns[i], position, columns[i] == target)
		}
	}
	if len(kept) == 0 {
		return fmt.Errorf("%s: every row has a missing cell, so dropping them leaves none", d.name)
	}
	var found []columnWarning
	for i, count := range counts {
		if count > 0 {
			found = append(found, warnOf(columns[i].Name, count,
				"%d of %d rows were dropped, because %q is missing in them.", count, len(d.rows), columns[i].Name))
		}
	}
	summary := fmt.Sprintf("have missing cells, for which %d of %d rows were dropped", len(d.rows)-len(kept), len(d.rows))
	for _, warning := range asOneEntry(report.RowsDropped, summary, found) {
		c.Warn(warning)
	}
	d.rows = kept
	return d.checkFilled()
}

func (d *Dataset) checkFilled() error {
	for _, f := range d.features {
		if !f.hasValue(d.rows) {
			return fmt.Errorf("%s: the column %q has no values; pass ignore: List(%[2]q)", d.name, f.Name)
		}
	}
	return nil
}

func (f feature) hasValue(positions []int) bool {
	return slices.ContainsFunc(positions, func(position int) bool { return !f.IsMissing(position) })
}

func (d *Dataset) missingError(c *frame.Column, position int, isTarget bool) error {
	what, fix := "value", `missing: "drop" to leave out such rows, or missing: "impute" to fill them in`
	if isTarget {
		fix = `missing: "drop" to leave out such rows`
	}
	isClass := isTarget && !d.Regression()
	if isClass {
		what = "class"
	}
	if written := c.FirstMissingWord; written != "" && slices.Index(c.Missing, true) == position {
		what += " " + report.Quote(written)
		if isClass {
			fix += fmt.Sprintf(", or text: List(%q) if that is a class", c.Name)
		}
		return fmt.Errorf("%s, column %q: the %s counts as missing; pass %s", d.locate(position), c.Name, what, fix)
	}
	return fmt.Errorf("%s, column %q: the %s is missing; pass %s", d.locate(position), c.Name, what, fix)
}
