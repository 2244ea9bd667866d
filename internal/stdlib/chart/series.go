package chart

import (
	"errors"
	"fmt"
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
)

const maxSeries, maxBins, maxCategories = 200, 2000, 2000

func addLine(c *builtin.Call, chart *render.Chart) error {
	series, err := readPoints(c, chart, render.Line)
	if err != nil {
		return err
	}
	return add(c, chart, series)
}

func addScatter(c *builtin.Call, chart *render.Chart) error {
	opacity := c.Float("opacity")
	if inRange := opacity > 0 && opacity <= 1; c.Has("opacity") && !inRange {
		return fmt.Errorf("opacity must be above 0 and at most 1, not %s", builtin.FormatFloat(opacity))
	}
	series, err := readPoints(c, chart, render.Scatter)
	if err == nil && c.Has("by") {
		series.By, err = readColouring(c, len(series.Y))
	}
	if err != nil {
		return err
	}
	series.Opacity = opacity
	return add(c, chart, series)
}

func add(c *builtin.Call, chart *render.Chart, series render.Series) error {
	switch {
	case chart.Heatmap != nil || chart.Images != nil:
		return errors.New("a heatmap or a grid of images takes no series")
	case len(chart.Series) == maxSeries:
		return fmt.Errorf("a chart holds at most %d series", maxSeries)
	}
	series.Label = c.Str("label")
	chart.Series = append(slices.Clip(chart.Series), series)
	return checkAxes(chart)
}

// readPoints also gives the chart the unit or the categories of the series' x.
func readPoints(c *builtin.Call, chart *render.Chart, kind render.SeriesKind) (series render.Series, err error) {
	series.Kind = kind
	if series.Y, err = heightsOf(c, "y"); err != nil {
		return series, err
	}
	unit := render.Numbers
	if c.Has("x") {
		x, err := columnLike(c, "x", "y", len(series.Y))
		if err != nil {
			return series, err
		}
		if chart.Categories != nil {
			series.X, err = placeLabels(x, chart, kind == render.Line)
		} else {
			series.X, unit, err = x.quantities()
		}
		if err != nil {
			return series, err
		}
	}
	if len(chart.Series) > 0 && !sameAxis(chart.XUnit, unit) {
		return series, fmt.Errorf("the chart's x axis has %s, so this series needs them as its x too",
			unitName(chart.XUnit))
	}
	chart.XUnit = max(chart.XUnit, unit)
	return series, nil
}

func addBars(c *builtin.Call, chart *render.Chart) error {
	if chart.Categories == nil && slices.ContainsFunc(chart.Series, func(s render.Series) bool { return s.X != nil }) {
		return fmt.Errorf("the chart's x axis has %s, and bars have labels; start with chart.bar", unitName(chart.XUnit))
	}
	values, err := heightsOf(c, "values")
	if err != nil {
		return err
	}
	labels, err := columnLike(c, "labels", "values", len(values))
	if err != nil {
		return err
	}
	places, err := placeLabels(labels, chart, true)
	if err != nil {
		return err
	}
	return add(c, chart, render.Series{Kind: render.Bars, X: places, Y: values})
}

// placeLabels gives the place of each label among the chart's categories, to which it adds the new ones. With apart,
// a label's second use takes a second place of that name, so that no bar hides another.
func placeLabels(labels column, chart *render.Chart, apart bool) ([]float64, error) {
	places, uses := map[string][]int{}, map[string]int{}
	for i, label := range chart.Categories {
		places[label] = append(places[label], i)
	}
	chart.Ordered = (chart.Ordered || chart.Categories == nil) && labels.isSorted()
	chart.Categories = slices.Clip(chart.Categories)
	return each(labels, 8, func(i int) (float64, error) {
		label, err := labels.label(i)
		use := uses[label]
		if use == len(places[label]) {
			places[label], chart.Categories = append(places[label], len(chart.Categories)), append(chart.Categories, label)
		}
		if len(chart.Categories) > maxCategories {
			return 0, fmt.Errorf("a chart has room for %s labels, but %s has %s; summarize them first, or use "+
				"chart.line or chart.histogram", render.Integer(maxCategories), labels.name, render.Integer(labels.len()))
		}
		if apart {
			uses[label]++
		}
		return float64(places[label][use]), err
	})
}

// isSorted reports whether the labels are numbers or dates, and rise as far as a chart has room for them.
func (col column) isSorted() bool {
	var before float64
	for i := range min(col.len(), maxCategories) {
		value, _, ok := quantityOf(col.at(i))
		if !ok || i > 0 && value < before {
			return false
		}
		before = value
	}
	return true
}

func makeHistogram(c *builtin.Call, chart *render.Chart) error {
	bins := c.Int("bins")
	if bins < 1 || bins > maxBins {
		return fmt.Errorf("bins must be from 1 to %d, not %d", maxBins, bins)
	}
	col, err := columnOf(c, "values")
	if err != nil {
		return err
	}
	values, unit, err := col.quantities()
	if err != nil {
		return err
	}
	series, err := render.Histogram(c.Context, values, unit, bins)
	if err == nil && series.Y == nil {
		err = errors.New("every value is nan or infinite, so there is nothing to count")
	}
	*chart = render.Chart{YLabel: "count", XUnit: unit, Series: []render.Series{series}}
	return err
}
