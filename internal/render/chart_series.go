package render

import (
	"context"
	"fmt"
	"iter"
	"math"
	"sort"
	"strings"

	"aner-kernel/internal/calendar"
)

// A Series is one line, cloud of points or set of bars.
type Series struct {
	Kind  SeriesKind
	Label string // its name in the legend, if any
	// X may be nil for 0, 1, 2, …. For Bins it holds the edges, one more than there are heights.
	X, Y   []float64
	Dashed bool // a line to compare the others with, which is dark so that it shows on top of them

	By      *Colouring // of a Scatter, or nil for one colour
	Opacity float64    // of a Scatter's points; 0 gives the usual

	Uncounted int  // the values that are in none of the Bins
	Whole     bool // the values in the Bins are whole numbers

	until context.Context // if not nil, ends every pass over the points
}

// A SeriesKind says how a Series is drawn.
type SeriesKind uint8

// The kinds of series.
const (
	Line SeriesKind = iota
	Scatter
	Bins
	Bars
)

// A Colouring has a value for each point: the index of its group or, without groups, its place on a scale of colours.
// A point whose value is not finite is grey.
type Colouring struct {
	Values []float64
	Unit   Unit // of the scale
	Groups []string
	Rest   string // what the legend calls the grey points, if there are any
}

// Histogram counts the finite values in bins of equal width, and gives no bins if there are none. Bins of dates are
// whole days wide, lest some hold a day more than others, so there may be fewer.
func Histogram(ctx context.Context, values []float64, unit Unit, bins int) (Series, error) {
	found := extentOf(ctx, values)
	if found.empty() {
		return Series{}, ctx.Err()
	}
	low, high := found.low, found.high
	switch day := float64(calendar.Day); {
	case unit == Dates || unit == Times && low == high:
		days := math.Round((high-low)/day) + 1
		width := math.Ceil(days / float64(bins))
		bins = int(math.Ceil(days / width))
		high = low + float64(bins)*width*day
	case low == high:
		room := max(0.5, math.Abs(low)*1e-9)
		low, high = max(low-room, -math.MaxFloat64), min(high+room, math.MaxFloat64)
	}
	s := Series{Kind: Bins, X: make([]float64, bins+1), Y: make([]float64, bins), Whole: !found.fractional}
	halfStep := (high/2 - low/2) / float64(bins) // halves, so that the widest range does not overflow
	for i := range bins {
		s.X[i] = 2 * (low/2 + float64(float64(i)*halfStep))
	}
	s.X[0], s.X[bins] = low, high
	for _, value := range (Series{Y: values, until: ctx}).heights {
		if drawable(value, false) {
			s.Y[sort.Search(bins-1, func(i int) bool { return value < s.X[i+1] })]++
		} else {
			s.Uncounted++
		}
	}
	return s, ctx.Err()
}

func (s Series) err() error {
	if s.until == nil {
		return nil
	}
	return s.until.Err()
}

func (s Series) summary(unit Unit) string {
	text := [...]string{Line: "line", Scatter: "scatter", Bins: "histogram", Bars: "bar"}[s.Kind]
	if s.Label != "" {
		text += fmt.Sprintf(" %q", s.Label)
	}
	text += ": " + Count(len(s.Y), [...]string{Line: "point", Scatter: "point", Bins: "bin", Bars: "bar"}[s.Kind])
	if xs, ys := s.extent(Chart{}); !xs.empty() {
		if s.Kind != Bars {
			text += ", x " + unit.fromTo(xs)
		}
		text += ", y " + Numbers.fromTo(ys)
	}
	if shades := s.shades(); !shades.empty() {
		text += ", coloured " + s.By.Unit.fromTo(shades)
	} else if s.By != nil && s.By.Groups != nil {
		text += ", coloured by " + OneLine(Shorten(strings.Join(s.By.Groups, ", "), 80))
	}
	return text
}

// points gives every point in order; each bin gives its two upper corners.
func (s Series) points() iter.Seq2[float64, float64] {
	return func(yield func(x, y float64) bool) {
		for i, y := range s.heights {
			if !yield(s.x(i), y) || s.Kind == Bins && !yield(s.x(i+1), y) {
				return
			}
		}
	}
}

// heights ranges over Y until the drawing is cancelled.
func (s Series) heights(yield func(int, float64) bool) {
	const pointsPerLook = 1 << 15
	for i, y := range s.Y {
		if i%pointsPerLook == 0 && s.err() != nil || !yield(i, y) {
			return
		}
	}
}

func (s Series) x(i int) float64 {
	if i < len(s.X) {
		return s.X[i]
	}
	return float64(i)
}

// extent gives the intervals that hold the points that a chart can draw. That of y heeds only the range of x.
func (s Series) extent(c Chart) (xs, ys interval) {
	xs, ys = emptyInterval(), emptyInterval()
	for x, y := range s.points() {
		if c.drawable(x, y) {
			if xs.add(x); !c.XRange.excludes(x) {
				ys.add(y)
			}
		}
	}
	if s.Kind == Bins {
		xs.fractional = !s.Whole
	}
	return xs, ys
}

// shades gives the interval of the values that the series has on a scale of colours.
func (s Series) shades() interval {
	if s.By == nil || s.By.Groups != nil {
		return emptyInterval()
	}
	return extentOf(s.until, s.By.Values)
}

// extentOf gives the interval of the finite values, or of some of them if ctx is cancelled.
func extentOf(ctx context.Context, values []float64) interval {
	_, extent := Series{Y: values, until: ctx}.extent(Chart{})
	return extent
}

func drawable(value float64, log bool) bool {
	return math.Abs(value) <= math.MaxFloat64 && (value > 0 || !log)
}
