package ml

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
	"aner-kernel/internal/table"
)

// DatasetOptions say how the columns of a file become a Dataset. Names match in any letter case and spacing.
type DatasetOptions struct {
	Target  string   // the column of classes
	Ignore  []string // columns that are not features; they are carried into saved predictions
	Text    []string // columns that hold categories, however they look
	Missing string   // what a missing cell leads to: "error" (also ""), "drop" or "impute"
	Format  CSVFormat

	// Memory bounds what the dataset and its features may take; nil means no bound.
	Memory *memory.Budget
}

// A CSVFormat settles what a file leaves in doubt. Its zero value has everything worked out from the file.
type CSVFormat struct {
	Separator     string
	Decimal       string   // "." or ","
	MissingValues []string // what is missing in a column of numbers, besides an empty cell; nil for NA and the like
	HeaderLine    int      // the line of the column names, from 1
}

func (f CSVFormat) form(expected string, budget *memory.Budget) table.Form {
	return table.Form{
		Separator: f.Separator, Decimal: f.Decimal, MissingValues: f.MissingValues, HeaderLine: f.HeaderLine,
		Expected: expected, Budget: budget,
	}
}

// ReadCSV reads a dataset from a file in any form that people save.
func ReadCSV(ctx context.Context, path string, options DatasetOptions) (*Dataset, error) {
	file, err := table.Open(ctx, path, options.Format.form(options.Target, options.Memory))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readDataset(ctx, file, options)
}

func readDataset(ctx context.Context, file *table.File, options DatasetOptions) (*Dataset, error) {
	roles, err := options.roles(file.Names, file.Find)
	if err != nil {
		return nil, err
	}
	kinds := map[int]table.Kind{}
	for i, name := range file.Names {
		if roles.ignored[name] || roles.text[name] {
			kinds[i] = table.Text
		}
	}
	t, err := file.Read(ctx, kinds)
	if err != nil {
		return nil, err
	}
	return newDataset(t, roles, options)
}

// FromTable makes a dataset of the columns of a table. The format in options is not used.
func FromTable(t *table.Table, options DatasetOptions) (*Dataset, error) {
	names := t.Names()
	roles, err := options.roles(names, func(name string) (int, error) { return table.Find(names, name) })
	if err != nil {
		return nil, err
	}
	return newDataset(t, roles, options)
}

// columnRoles are the options' column names, spelt as the table spells them.
type columnRoles struct {
	target        string
	ignored, text map[string]bool
}

func (o DatasetOptions) roles(names []string, find func(string) (int, error)) (roles columnRoles, err error) {
	if !slices.Contains([]string{"", "error", "drop", "impute"}, strings.ToLower(o.Missing)) {
		return roles, fmt.Errorf(`missing must be "error", "drop" or "impute", not %q`, o.Missing)
	}
	target, err := find(o.Target)
	if err != nil {
		return roles, fmt.Errorf("target: %w", err)
	}
	roles = columnRoles{target: names[target], ignored: map[string]bool{}, text: map[string]bool{}}
	for i, name := range slices.Concat(o.Ignore, o.Text) {
		argument, set := "ignore", roles.ignored
		if i >= len(o.Ignore) {
			argument, set = "text", roles.text
		}
		position, err := find(name)
		if err != nil {
			return roles, fmt.Errorf("%s: %w", argument, err)
		}
		set[names[position]] = true
	}
	if roles.ignored[roles.target] {
		return roles, fmt.Errorf("the column %q is the target, so it cannot be ignored", roles.target)
	}
	return roles, nil
}

func newDataset(t *table.Table, roles columnRoles, options DatasetOptions) (*Dataset, error) {
	policy := strings.ToLower(options.Missing)
	d := &Dataset{datasetCells: cellsOf(t, options.Memory), rows: countTo(t.Rows)}
	d.target, d.impute, d.missingValues = roles.target, policy == "impute", slices.Clone(options.Format.MissingValues)
	if t.Rows == 0 {
		return nil, fmt.Errorf("%s has column names but no rows", d.name)
	}
	target, err := t.Column(roles.target)
	if err != nil {
		return nil, err
	}
	for _, c := range t.Columns {
		switch {
		case c == target:
		case roles.ignored[c.Name] || c.Index && !roles.text[c.Name]:
			d.carried = append(d.carried, c)
		case roles.text[c.Name]:
			d.features = append(d.features, feature{Column: c.AsText(), stride: 1})
		default:
			d.features = append(d.features, feature{Column: c, stride: 1})
		}
	}
	if len(d.features) == 0 {
		return nil, fmt.Errorf("%s has no column to learn from, besides the target and those ignored", d.name)
	}
	if err := d.applyMissingPolicy(policy, target); err != nil {
		return nil, err
	}
	if err := d.findCategories(roles); err != nil {
		return nil, err
	}
	return d, d.findClasses(target, roles.text[roles.target])
}

func cellsOf(t *table.Table, budget *memory.Budget) *datasetCells {
	cells := &datasetCells{name: "the table", locate: t.Locate, memory: budget}
	if t.Path() != "" {
		cells.name = filepath.Base(t.Path())
	}
	return cells
}

// applyMissingPolicy drops the rows that the policy drops, and refuses a missing cell that it does not allow.
// A row without a class teaches nothing, so "impute" drops it too.
func (d *Dataset) applyMissingPolicy(policy string, target *table.Column) error {
	columns := []*table.Column{target}
	for _, f := range d.features {
		if countMissing(f.Column, d.rows) == len(d.rows) {
			return fmt.Errorf("%s: the column %q has no values; pass ignore: List(%[2]q)", d.name, f.Name)
		}
		if !d.impute {
			columns = append(columns, f.Column)
		}
	}
	columns = slices.DeleteFunc(columns, func(c *table.Column) bool { return len(c.Missing) == 0 })
	counts := make([]int, len(columns))
	kept := d.rows[:0]
	for _, position := range d.rows {
		i := slices.IndexFunc(columns, func(c *table.Column) bool { return c.IsMissing(position) })
		switch {
		case i < 0:
			kept = append(kept, position)
		case policy == "drop" || d.impute:
			counts[i]++
		default:
			return d.missingError(columns[i], position, columns[i] == target)
		}
	}
	for i, count := range counts {
		if count > 0 {
			d.dropped = append(d.dropped, dataWarning(report.RowsDropped, columns[i].Name, count,
				"%d of %d rows were dropped, because %q is missing in them.", count, len(d.rows), columns[i].Name))
		}
	}
	if d.rows = kept; len(kept) == 0 {
		return fmt.Errorf("%s: every row has a missing cell, so dropping them leaves none", d.name)
	}
	return nil
}

func (d *Dataset) missingError(c *table.Column, position int, isTarget bool) error {
	what, fix := "value", `missing: "drop" to leave out such rows, or missing: "impute" to fill them in`
	if isTarget {
		what, fix = "class", `missing: "drop" to leave out such rows`
	}
	if written := c.FirstMissingWord; written != "" && slices.Index(c.Missing, true) == position {
		what += " " + table.Quote(written)
		if isTarget {
			fix += fmt.Sprintf(", or text: List(%q) if that is a class", c.Name)
		}
		return fmt.Errorf("%s, column %q: the %s counts as missing; pass %s", d.locate(position), c.Name, what, fix)
	}
	return fmt.Errorf("%s, column %q: the %s is missing; pass %s", d.locate(position), c.Name, what, fix)
}

func countMissing(c *table.Column, positions []int) int {
	if len(c.Missing) == 0 {
		return 0
	}
	count := 0
	for _, position := range positions {
		if c.IsMissing(position) {
			count++
		}
	}
	return count
}

func dataWarning(code report.Code, column string, values int, format string, args ...any) report.Warning {
	message := fmt.Sprintf(format, args...)
	return report.Warning{
		Kind: report.Data, Code: code, Level: report.LevelWarning,
		Message: message, Values: values, Subject: column + message,
	}
}
