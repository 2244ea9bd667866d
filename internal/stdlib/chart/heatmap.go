package chart

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/report"
	"aner-kernel/internal/stdlib/host"
)

// A grid is what a heatmap shows. Only a table has labels and missing values.
type grid struct {
	values                  []float64
	rows, cols, missing     int
	rowLabels, columnLabels []string
}

func makeHeatmap(c *builtin.Call, chart *render.Chart) error {
	g, err := gridOf(c)
	if err == nil {
		err = c.Reserve(min(8*len(g.values), render.HeatmapBytes))
	}
	if err != nil {
		return err
	}
	heatmap, err := render.NewHeatmap(c.Context, g.values, g.rows, g.cols)
	heatmap.Rows, heatmap.Columns, heatmap.Missing = g.rowLabels, g.columnLabels, g.missing
	if err == nil && c.Has("rows") {
		heatmap.Rows, err = labelsFor(c, "rows", g.rows, "row")
	}
	if err == nil && c.Has("columns") {
		heatmap.Columns, err = labelsFor(c, "columns", g.cols, "column")
	}
	if err == nil && c.Has("range") {
		heatmap.Range, err = rangeOf(c, "range", render.Numbers)
	}
	chart.Heatmap = heatmap
	return err
}

func gridOf(c *builtin.Call) (g grid, err error) {
	if t, ok := c.Arg("values").Object().(*frame.Table); ok {
		return gridOfTable(c, t)
	}
	t := host.TensorArg(c, "values")
	shape := t.Shape()
	if g.rows, g.cols = shape[len(shape)-2], shape[len(shape)-1]; g.rows*g.cols != shape.Count() {
		return g, fmt.Errorf("values must be one matrix, not %s; take one with slice, or see them all with chart.images",
			shape)
	}
	g.values, err = host.NN(c).Values(t)
	return g, err
}

// gridOfTable labels the rows with the first column, as pivot leaves it, unless the call has other labels.
func gridOfTable(c *builtin.Call, t *frame.Table) (g grid, _ error) {
	columns := t.Columns
	if err := c.Reserve(t.Rows*(labelBytes+8*len(columns)) + len(columns)*labelBytes); err != nil {
		return g, err
	}
	if !c.Has("rows") {
		for row := range t.Rows {
			if frame.Interrupted(c.Context, row) {
				return g, c.Interrupted()
			}
			g.rowLabels = append(g.rowLabels, cmp.Or(columns[0].Format(row), missing))
		}
		columns = columns[1:]
	}
	g.rows, g.cols, g.values = t.Rows, len(columns), make([]float64, t.Rows*len(columns))
	for i, column := range columns {
		if !column.Type.CountsAsNumber() {
			return g, fmt.Errorf("the column %s holds %ss, not numbers; drop it, or pivot the table first",
				report.Quote(column.Name), column.Type)
		}
		g.columnLabels = append(g.columnLabels, column.Name)
		for row := range t.Rows {
			if frame.Interrupted(c.Context, i*t.Rows+row) {
				return g, c.Interrupted()
			}
			if g.values[row*g.cols+i] = column.Float(row); column.IsMissing(row) {
				g.values[row*g.cols+i] = math.NaN()
				g.missing++
			}
		}
	}
	if g.missing == len(g.values) {
		return g, errors.New("the table has no number to draw; its first column labels the rows, unless rows does")
	}
	return g, nil
}
