package render

import (
	"fmt"
	"iter"
	"math"
)

// A Chart draws series on one pair of axes. Points that are not finite, or not positive on a logarithmic axis, are
// left out. However many points there are, the drawing holds only as many as can be told apart.
type Chart struct {
	Title          string
	XLabel, YLabel string
	LogX, LogY     bool
	Width, Height  int // in pixels; 0 gives the usual size
	Series         []Series
}

// A Series is one line, cloud of points or set of bars.
type Series struct {
	Kind  SeriesKind
	Label string // its name in the legend, if any
	// X may be nil for 0, 1, 2, …. For Bars it holds the edges, one more than there are heights.
	X, Y   []float64
	Dashed bool
}

// A SeriesKind says how a Series is drawn.
type SeriesKind uint8

// The kinds of series.
const (
	Line SeriesKind = iota
	Scatter
	Bars
)

// SVG gives the chart as an image that stands alone.
func (c Chart) SVG() (string, error) { return execute("image", c) }

func (Chart) template() string { return "chart" }

func (c Chart) lines() []string {
	lines := Title{Text: "Chart", Detail: c.Title}.lines()
	for _, series := range c.Series {
		lines = append(lines, "  "+series.summary())
	}
	return lines
}

func (s Series) summary() string {
	text := [...]string{"line", "scatter", "histogram"}[s.Kind]
	if s.Label != "" {
		text += fmt.Sprintf(" %q", s.Label)
	}
	noun := "point"
	if s.Kind == Bars {
		noun = "bin"
	}
	text += ": " + Count(len(s.Y), noun)
	if xs, ys := s.extent(false, false); !xs.empty() {
		text += fmt.Sprintf(", x from %s to %s, y from %s to %s",
			Number(xs.low), Number(xs.high), Number(ys.low), Number(ys.high))
	}
	return text
}

// points gives every point in order; each bar gives its two upper corners.
func (s Series) points() iter.Seq2[float64, float64] {
	return func(yield func(x, y float64) bool) {
		for i, y := range s.Y {
			if !yield(s.x(i), y) || s.Kind == Bars && !yield(s.x(i+1), y) {
				return
			}
		}
	}
}

func (s Series) x(i int) float64 {
	if i < len(s.X) {
		return s.X[i]
	}
	return float64(i)
}

// extent gives the intervals that hold the points that can be drawn.
func (s Series) extent(logX, logY bool) (xs, ys interval) {
	xs, ys = emptyInterval(), emptyInterval()
	for x, y := range s.points() {
		if drawable(x, logX) && drawable(y, logY) {
			xs, ys = xs.union(interval{x, x}), ys.union(interval{y, y})
		}
	}
	return xs, ys
}

func drawable(value float64, log bool) bool {
	return math.Abs(value) <= math.MaxFloat64 && (value > 0 || !log)
}

type interval struct{ low, high float64 }

func emptyInterval() interval { return interval{math.Inf(1), math.Inf(-1)} }

func (i interval) empty() bool { return i.low > i.high }

func (i interval) union(other interval) interval {
	return interval{min(i.low, other.low), max(i.high, other.high)}
}
