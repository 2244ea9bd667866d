package dataset

import (
	"fmt"
	"slices"
	"strings"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

// The tasks: a target holds classes, or numbers to predict.
const (
	Classification = "classification"
	Regression     = "regression"
)

// isRegression reads a task's name in any letter case. An empty one means classification.
func isRegression(task string) (bool, error) {
	name := strings.ToLower(task)
	if name != "" && name != Classification && name != Regression {
		return false, fmt.Errorf("task must be %q or %q, not %s", Classification, Regression, report.Quote(task))
	}
	return name == Regression, nil
}

// Regression reports whether the rows have numbers to predict, and no classes.
func (d *Dataset) Regression() bool { return d.values != nil }

// Values gives a regression's target for each row.
func (d *Dataset) Values(c *tensor.Context) ([]float64, error) {
	if err := c.Budget().Reserve(8 * d.Rows()); err != nil {
		return nil, err
	}
	values := make([]float64, d.Rows())
	return values, c.InParts(len(values), func(start, end int) error {
		for row := start; row < end; row++ {
			values[row] = d.values.Float(d.rows[row])
		}
		return nil
	})
}

// checkValues refuses a regression's target that is not numbers.
func (d *Dataset) checkValues(target *frame.Column) error {
	if target.Type.Numeric() || target.Type == frame.Bool {
		return nil
	}
	isMissing := csv.MissingTest(d.missingValues)
	row := slices.IndexFunc(d.rows, func(position int) bool {
		text := target.Format(position)
		return !isNumber(text) && text != "" && !isMissing(text)
	})
	if row < 0 {
		return fmt.Errorf("%s: a regression predicts numbers, but the target %q is a %s; "+
			`in a table, convert it with data.col(%[2]q).cast("Float64")`, d.name, target.Name, target.Type)
	}
	return fmt.Errorf(`%s, column %q: %s is not a number, as a regression's target must be; `+
		`to predict classes, leave out task: "regression"`,
		d.Locate(row), target.Name, report.Quote(target.Format(d.rows[row])))
}
