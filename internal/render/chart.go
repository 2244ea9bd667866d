package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// A Chart draws series on one pair of axes, or else a Heatmap or Images. Points that are not finite, or not positive
// on a logarithmic axis, are left out. However many points there are, the drawing holds only as many as can be told
// apart.
type Chart struct {
	Title          string
	XLabel, YLabel string
	LogX, LogY     bool
	XRange, YRange *Range // nil fits the data
	Width, Height  int    // in pixels; 0 gives the usual size. Long titles, legends and labels add to the height.

	Series []Series
	XUnit  Unit
	// Categories name the places 0, 1, 2, … of x in a chart of Bars.
	Categories []string
	// Ordered categories are numbers or dates, so that a reader can tell a label from its neighbours.
	Ordered bool

	Heatmap *Heatmap
	Images  *Images
}

// A Range gives the ends of an axis: finite, rising, and positive if it is logarithmic. One that is NaN fits the data.
type Range struct{ Low, High float64 }

func (r *Range) excludes(value float64) bool { return r != nil && (value < r.Low || value > r.High) }

// Until gives a chart that stops drawing once ctx is cancelled. Its image is then an error, and its text is not whole.
func (c Chart) Until(ctx context.Context) Chart {
	c.Series = slices.Clone(c.Series)
	for i := range c.Series {
		c.Series[i].until = ctx
	}
	return c
}

// SVG gives the chart as an image that stands alone. It has a background of its own, so it reads on any page.
func (c Chart) SVG() (string, error) {
	width := defaultWidth
	if c.Heatmap != nil {
		width = c.Heatmap.width()
	}
	page := newCanvas(cmp.Or(c.Width, width))
	page.paragraph(c.Title, titleStyle)
	switch {
	case c.Heatmap != nil:
		c.Heatmap.draw(page, c)
	case c.Images != nil:
		c.Images.draw(page)
	default:
		c.plot(page)
	}
	notes := c.notes()
	for _, note := range notes {
		page.paragraph(note, noteStyle)
	}
	description := strings.Join(append(c.summary(), notes...), "\n")
	for _, series := range c.Series {
		if err := series.err(); err != nil {
			return "", err
		}
	}
	return page.finish(description), nil
}

func (Chart) template() string { return "chart" }

func (c Chart) lines() []string {
	lines := append(c.summary(), c.notes()...)
	for i := 1; i < len(lines); i++ {
		lines[i] = "  " + lines[i]
	}
	return lines
}

func (c Chart) summary() []string {
	lines := Title{Text: "Chart", Detail: c.Title}.lines()
	switch {
	case c.Heatmap != nil:
		return append(lines, c.Heatmap.summary())
	case c.Images != nil:
		return append(lines, c.Images.summary())
	}
	for _, series := range c.Series {
		lines = append(lines, series.summary(c.XUnit))
	}
	return lines
}

// notes say what the drawing leaves out or changes.
func (c Chart) notes() []string {
	switch {
	case c.Heatmap != nil:
		return c.Heatmap.notes()
	case c.Images != nil:
		return c.Images.notes()
	}
	var points, bars, values, outside int
	for _, series := range c.Series {
		values += series.Uncounted
		for i, y := range series.heights {
			switch x := series.x(i); {
			case series.Kind == Bins && y == 0:
			case c.drawable(x, y):
				if series.Kind == Scatter && (c.XRange.excludes(x) || c.YRange.excludes(y)) {
					outside++
				}
			case series.Kind == Bars:
				bars++
			default:
				points++
			}
		}
	}
	var notes []string
	note := func(count int, noun, why string) {
		if count > 0 {
			notes = append(notes, fmt.Sprintf("%s not shown: %s", Count(count, noun), why))
		}
	}
	if c.LogX || c.LogY {
		note(points, "point", "zero, negative or not finite")
		note(bars, "bar", "zero, negative, missing or infinite")
	} else {
		note(points, "point", "not finite")
		note(bars, "bar", "missing or infinite")
	}
	note(values, "value", "missing or infinite")
	note(outside, "point", "outside the range")
	return notes
}

func (c Chart) drawable(x, y float64) bool { return drawable(x, c.LogX) && drawable(y, c.LogY) }
