package dataset

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

// Options say how the columns of a file become a Dataset. Names match in any letter case and spacing.
type Options struct {
	Target  string   // the column of classes, or of numbers to predict
	Task    string   // "classification" (also "") or "regression"
	Ignore  []string // columns that are not features; they are carried into saved predictions
	Text    []string // columns that hold categories, however they look
	Missing string   // what a missing cell leads to: "error" (also ""), "drop" or "impute"
	Format  csv.Format
}

// openCSV reads a file's header. expected is a name that it should have.
func openCSV(c *tensor.Context, path string, format csv.Format, expected string) (*csv.File, error) {
	return csv.Open(c.Host().Context, path, csv.Options{
		Format: format, Expected: expected, Budget: c.Budget(), Threads: c.Host().Threads, Warn: c.Warn,
	})
}

// ReadCSV reads a dataset from a file in any form that people save.
func ReadCSV(c *tensor.Context, path string, options Options) (*Dataset, error) {
	file, err := openCSV(c, path, options.Format, options.Target)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readDataset(c, file, options)
}

func readDataset(c *tensor.Context, file *csv.File, options Options) (*Dataset, error) {
	roles, err := options.roles(file.Names, file.Find)
	if err != nil {
		return nil, err
	}
	types := map[int]*frame.Type{}
	for i, name := range file.Names {
		if roles.ignored[name] || roles.text[name] {
			types[i] = frame.String
		}
	}
	t, err := file.Read(c.Host().Context, types)
	if err != nil {
		return nil, err
	}
	return newDataset(c, t, roles, options.Missing)
}

// FromTable makes a dataset of the columns of a table. The format in options is not used.
func FromTable(c *tensor.Context, t *frame.Table, options Options) (*Dataset, error) {
	names := t.Names()
	roles, err := options.roles(names, frame.NewFinder(names).Find)
	if err != nil {
		return nil, err
	}
	return newDataset(c, t, roles, options.Missing)
}

// columnRoles are the options' column names, spelt as the table spells them.
type columnRoles struct {
	target        string
	regression    bool
	ignored, text map[string]bool
}

func (o Options) roles(names []string, find func(string) (int, error)) (roles columnRoles, err error) {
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
	switch roles.regression, err = isRegression(o.Task); {
	case roles.ignored[roles.target]:
		return roles, fmt.Errorf("the column %q is the target, so it cannot be ignored", roles.target)
	case roles.regression && roles.text[roles.target]:
		return roles, fmt.Errorf("the column %q is a regression's target, so it cannot be text", roles.target)
	}
	return roles, err
}

func newDataset(c *tensor.Context, t *frame.Table, roles columnRoles, missing string) (*Dataset, error) {
	d, err := rowsOfTable(c, t)
	if err != nil {
		return nil, err
	}
	policy := strings.ToLower(missing)
	d.target, d.impute = roles.target, policy == "impute"
	d.missingValues, d.missingText = slices.Clone(t.Origin.MissingValues), slices.Clone(t.Origin.MissingText)
	target, err := d.assignColumns(c, t, roles)
	if err != nil {
		return nil, err
	}
	if err := d.checkFilled(); err != nil {
		return nil, err
	}
	if err := d.applyMissingPolicy(c, policy, target); err != nil {
		return nil, err
	}
	if err := d.findCategories(c, roles); err != nil {
		return nil, err
	}
	if !roles.regression {
		if err := d.findClasses(c, target, roles.text[roles.target]); err != nil {
			return nil, err
		}
		if target.Type != frame.String {
			d.warnIfMeasured(c, fmt.Sprintf("pass text: List(%s)", report.Quote(d.target)))
		}
	}
	d.warnOfIdentifiers(c)
	d.warnOfDates(c, roles)
	d.noteIndexes(c, roles)
	return d, nil
}

// rowsOfTable gives a dataset that has the table's rows, and no columns yet.
func rowsOfTable(c *tensor.Context, t *frame.Table) (*Dataset, error) {
	cells := &datasetCells{name: "the table", locate: t.Locate}
	if t.Path() != "" {
		cells.name = filepath.Base(t.Path())
	}
	if len(t.Lines) > 0 {
		cells.line = t.Line
	}
	if t.Rows == 0 {
		return nil, fmt.Errorf("%s has column names but no rows", cells.name)
	}
	if err := c.Budget().Reserve(16*t.Rows + frame.ColumnBytes*len(t.Columns)); err != nil { // a position and a class
		return nil, err
	}
	return &Dataset{datasetCells: cells, rows: countTo(t.Rows)}, nil
}

// assignColumns sorts the table's columns into features and carried ones, and returns the target.
func (d *Dataset) assignColumns(c *tensor.Context, t *frame.Table, roles columnRoles) (target *frame.Column, err error) {
	if _, err := t.Column(roles.target); err != nil { // it had neither a name nor a value
		return nil, err
	}
	for _, column := range t.Columns {
		isTarget := column.Name == roles.target
		if roles.ignored[column.Name] || column.Index && !roles.text[column.Name] && !isTarget {
			d.carried = append(d.carried, column)
			continue
		}
		if isTarget && roles.regression {
			if err := d.checkValues(column); err != nil {
				return nil, err
			}
			target, d.values = column, column
			continue
		}
		if column.Type == frame.Date || column.Type == frame.Time {
			return nil, d.calendarError(column, isTarget)
		}
		if column.Type == frame.String || roles.text[column.Name] {
			if column, err = column.AsText(c.Host().Context, c.Budget()); err != nil {
				return nil, err
			}
		}
		if isTarget {
			target = column
		} else {
			d.features = append(d.features, feature{Column: column, stride: 1})
		}
	}
	if len(d.features) == 0 {
		return nil, fmt.Errorf("%s has no column to learn from, besides the target and those ignored", d.name)
	}
	return target, nil
}

// ReadCSV reads rows to predict. The file needs the model's columns, in any order; its other columns are carried,
// as text but for a regression's target, if one is named.
func (e Encoding) ReadCSV(c *tensor.Context, path string, format csv.Format, target string) (*Dataset, error) {
	for _, column := range e {
		if format.MissingValues == nil {
			format.MissingValues = column.MissingValues
		}
		if format.MissingText == nil {
			format.MissingText = column.MissingText
		}
	}
	file, err := openCSV(c, path, format, e[0].Name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	types := map[int]*frame.Type{}
	for i := range file.Names {
		types[i] = frame.String
	}
	sources, err := e.find(file.Names)
	if err != nil {
		return nil, fmt.Errorf("the model needs a column that %s lacks: %w", path, err)
	}
	if at, err := file.Find(target); err == nil && target != "" && !slices.Contains(sources, at) {
		delete(types, at)
	}
	for i, source := range sources {
		if e[i].Kind == numberColumn {
			types[source] = frame.Float64
		}
	}
	t, err := file.Read(c.Host().Context, types)
	if err != nil {
		return nil, err
	}
	needed := map[string]bool{}
	for _, source := range sources {
		needed[file.Names[source]] = true
	}
	return rowsToPredict(c, t, needed, format.MissingValues)
}

// FromTable is like ReadCSV, for the rows of a table.
func (e Encoding) FromTable(c *tensor.Context, t *frame.Table) (*Dataset, error) {
	sources, err := e.find(t.Names())
	if err != nil {
		return nil, fmt.Errorf("the model needs a column that the table lacks: %w", err)
	}
	needed := map[string]bool{}
	for _, source := range sources {
		column := t.Columns[source]
		if column.Type == frame.Date || column.Type == frame.Time {
			return nil, fmt.Errorf("the column %s is a %s, and the model was not trained on one",
				report.Quote(column.Name), column.Type)
		}
		needed[column.Name] = true
	}
	return rowsToPredict(c, t, needed, t.Origin.MissingValues)
}

// rowsToPredict has the needed columns as features, and carries the others.
func rowsToPredict(c *tensor.Context, t *frame.Table, needed map[string]bool, missing []string) (*Dataset, error) {
	d, err := rowsOfTable(c, t)
	if err != nil {
		return nil, err
	}
	d.missingValues = missing
	for _, column := range t.Columns {
		if needed[column.Name] {
			d.features = append(d.features, feature{Column: column, stride: 1})
		} else {
			d.carried = append(d.carried, column)
		}
	}
	return d, nil
}
