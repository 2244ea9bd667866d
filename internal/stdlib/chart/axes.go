package chart

import (
	"errors"
	"fmt"
	"math"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
)

func setAxes(c *builtin.Call, chart *render.Chart) (err error) {
	for name, text := range map[builtin.ParamName]*string{"title": &chart.Title, "x": &chart.XLabel, "y": &chart.YLabel} {
		if c.Has(name) {
			*text = c.Str(name)
		}
	}
	for name, log := range map[builtin.ParamName]*bool{"log_x": &chart.LogX, "log_y": &chart.LogY} {
		if c.Has(name) {
			*log = c.Bool(name)
		}
	}
	if c.Has("x_range") {
		chart.XRange, err = rangeOf(c, "x_range", chart.XUnit)
	}
	if c.Has("y_range") && err == nil {
		chart.YRange, err = rangeOf(c, "y_range", render.Numbers)
	}
	if err != nil {
		return err
	}
	return checkAxes(chart)
}

func rangeOf(c *builtin.Call, name builtin.ParamName, unit render.Unit) (*render.Range, error) {
	col, err := columnOf(c, name)
	if err != nil || col.len() != 2 {
		return nil, fmt.Errorf("%s is a low end and a high one, such as (0, 100), not %s", name, host.Briefly(c, c.Arg(name)))
	}
	var ends [2]float64
	for i := range ends {
		value, itsUnit, ok := quantityOf(col.at(i))
		if !ok || !sameAxis(unit, itsUnit) && !math.IsNaN(value) || math.IsInf(value, 0) {
			return nil, fmt.Errorf("the ends of %s must be %s like the data, or nan to fit the data, not %s",
				name, unitName(unit), host.Briefly(c, col.at(i)))
		}
		ends[i] = value
	}
	if ends[0] >= ends[1] {
		return nil, fmt.Errorf("%s must go from low to high, not from %s to %s",
			name, host.Briefly(c, col.at(0)), host.Briefly(c, col.at(1)))
	}
	return &render.Range{Low: ends[0], High: ends[1]}, nil
}

// checkAxes refuses settings that the chart would have to ignore.
func checkAxes(chart *render.Chart) error {
	scaledX, scaledY := chart.LogX || chart.XRange != nil, chart.LogY || chart.YRange != nil
	reachesZero := func(r *render.Range) bool { return r != nil && (r.Low <= 0 || r.High <= 0) }
	switch {
	case chart.Images != nil && (scaledX || scaledY || chart.XLabel+chart.YLabel != ""):
		return errors.New("a grid of images has no axes, and takes only a title")
	case chart.Heatmap != nil && (scaledX || scaledY):
		return errors.New("a heatmap's axes take only names; slice the Tensor, or give chart.heatmap a range of colours")
	case chart.Categories != nil && scaledX:
		return errors.New("x is the axis of the bars' labels, also when they lie down; use log_y or y_range")
	case chart.XUnit != render.Numbers && chart.LogX:
		return errors.New("an axis of Dates or Times cannot be logarithmic")
	case chart.LogX && reachesZero(chart.XRange) || chart.LogY && reachesZero(chart.YRange):
		return errors.New("the range of a logarithmic axis must be above 0")
	}
	return nil
}
