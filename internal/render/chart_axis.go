package render

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// An interval holds some values.
type interval struct {
	low, high  float64
	fractional bool // some value is not a whole number
}

func emptyInterval() interval { return interval{low: math.Inf(1), high: math.Inf(-1)} }

func (i interval) empty() bool { return i.low > i.high }

func (i *interval) add(value float64) { i.join(interval{value, value, value != math.Trunc(value)}) }

func (i *interval) join(other interval) {
	*i = interval{min(i.low, other.low), max(i.high, other.high), i.fractional || other.fractional}
}

// share gives how far a value is from the low end to the high one. Halves keep the widest interval from overflowing.
func (i interval) share(value float64) float64 { return (value/2 - i.low/2) / (i.high/2 - i.low/2) }

// within moves the ends to those that a range gives, and reports which of them it gives.
func (i *interval) within(r *Range) (low, high bool) {
	if r == nil {
		return false, false
	}
	if low = !math.IsNaN(r.Low); low {
		i.add(r.Low)
		i.low = r.Low
	}
	if high = !math.IsNaN(r.High); high {
		i.add(r.High)
		i.high = r.High
	}
	return low, high
}

// An axis maps values to pixels.
type axis struct {
	name       string
	log        bool
	span       interval // of the values, or of their logarithms
	ticks      []tick
	gridded    bool
	spacing    float64 // between its labels, beyond the least
	slanted    bool    // its labels, which are below it
	start, end float64 // the pixels of the span's two ends
}

type tick struct {
	value float64
	label string // of one line or more
}

// A scale is what an axis is made from.
type scale struct {
	values interval
	fixed  *Range
	unit   Unit
	log    bool
	room   float64 // at each end, as a share of the values' interval
}

// axis covers the values with about so many round ticks.
func (s scale) axis(name string, ticks int) *axis {
	fixedLow, fixedHigh := s.values.within(s.fixed)
	if s.values.empty() {
		s.values = interval{low: 1, high: 10}
	}
	a := &axis{name: name, log: s.log, span: s.values, gridded: true}
	if s.log {
		a.span.low, a.span.high = math.Log10(a.span.low), math.Log10(a.span.high)
	}
	wider := s.padded(a.span)
	if !fixedLow {
		a.span.low = wider.low
	}
	if !fixedHigh {
		a.span.high = wider.high
	}
	switch {
	case s.log:
		a.ticks = logTicks(a.span, ticks)
	case s.unit == Numbers:
		a.ticks = linearTicks(a.span, ticks)
	default:
		a.ticks = calendarTicks(a.span, s.unit, ticks)
	}
	return a
}

// padded leaves a little room at both ends, except at zero, and gives a single value some width.
func (s scale) padded(values interval) interval {
	room, size := (values.high/2-values.low/2)*(2*s.room), max(math.Abs(values.low), math.Abs(values.high))
	switch single := values.high/2-values.low/2 < size*1e-14 || size < 1e-290; {
	case s.log && values.high-values.low < 1e-11:
		room = 0.5
	case s.log:
	case single && s.unit != Numbers:
		room = day
	case size < 1e-290:
		return interval{-1, 1, values.fractional}
	case single:
		room = size / 10
	case values.low == 0:
		return interval{0, min(values.high+room, math.MaxFloat64), values.fractional}
	case values.high == 0:
		return interval{max(values.low-room, -math.MaxFloat64), 0, values.fractional}
	}
	return interval{max(values.low-room, -math.MaxFloat64), min(values.high+room, math.MaxFloat64), values.fractional}
}

// namedAxis has a place of width 1 for each of count things, and a tick for each name.
func namedAxis(name string, count int, names []string, placesPerName int) *axis {
	a := &axis{name: name, span: interval{low: -0.5, high: float64(count) - 0.5}}
	for i, text := range names {
		a.ticks = append(a.ticks, tick{float64(i * placesPerName), OneLine(Shorten(text, longestLabel))})
	}
	return a
}

// linearTicks are at whole numbers if the span's values are.
func linearTicks(span interval, count int) []tick {
	step := roundStep(span.high/float64(count) - span.low/float64(count))
	if !span.fractional {
		step = max(step, 1)
	}
	first := math.Ceil(span.low/step - 1e-9)
	size := max(math.Abs(span.low), math.Abs(span.high))
	var ticks []tick
	for i := range 2 * count {
		value := (first + float64(i)) * step
		if !drawable(value, false) || value-step*1e-9 > span.high {
			break
		}
		ticks = append(ticks, tick{value, tickLabel(value, step, size)})
	}
	return ticks
}

// roundStep gives the nearest of 1, 2 and 5 times a power of ten.
func roundStep(rough float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	switch multiple := rough / power; {
	case multiple < 1.5:
		return power
	case multiple < 3.2:
		return 2 * power
	case multiple < 7:
		return 5 * power
	}
	return 10 * power
}

// tickLabel writes a value with just the digits that tell it from its neighbours.
func tickLabel(value, step, size float64) string {
	place := decade(step)
	switch {
	case value == 0:
		return "0"
	case size < 1e-3 || size >= 1e15 || size >= 1e9 && decade(size)-place < 3:
		return scientific(value, max(0, decade(size)-place))
	case size >= 1e4 && place >= 0: // so a year has no comma
		return Integer(int64(math.Round(value)))
	}
	return strconv.FormatFloat(value, 'f', max(0, -place), 64)
}

func scientific(value float64, decimals int) string {
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(value, 'e', decimals, 64))
}

// brief writes a value that stands on its bar or in its cell.
func brief(value float64) string {
	switch size := math.Abs(value); {
	case size >= 1e9 && size <= math.MaxFloat64 || size < 1e-3 && size > 0:
		return scientific(value, 1)
	case size >= 100 && size < 1e9:
		return Integer(int64(math.Round(value)))
	case size < 1:
		return Digits(value, 2)
	}
	return Digits(value, 3)
}

func decade(x float64) int { return int(math.Floor(math.Log10(x) + 1e-9)) }

// logTicks takes a span of logarithms.
func logTicks(span interval, count int) (ticks []tick) {
	decades := span.high - span.low
	if decades < 0.9 {
		shown := interval{math.Pow(10, span.low), min(math.Pow(10, span.high), math.MaxFloat64), span.fractional}
		return linearTicks(shown, count)
	}
	multiples, stride := []float64{1}, int(math.Ceil(decades/float64(count+1)))
	if decades < 2.5 {
		multiples = []float64{1, 2, 5}
	}
	for power := int(math.Floor(span.low/float64(stride))) * stride; float64(power) <= span.high+1e-9; power += stride {
		for _, multiple := range multiples {
			value := multiple * math.Pow10(power)
			if at := math.Log10(value); at < span.low-1e-9 || at > span.high+1e-9 {
				continue
			}
			label := scientific(value, 0)
			if span.low > -3.7 && span.high < 7 {
				label = tickLabel(value, value, math.Pow(10, span.high))
			}
			ticks = append(ticks, tick{value, label})
		}
	}
	return slices.DeleteFunc(ticks, func(t tick) bool { return t.value < 1 && !span.fractional })
}

// pixel places a value, which may lie beyond the ends.
func (a *axis) pixel(value float64) float64 {
	const farthest = 1000 // lengths of the axis, since viewers draw in single precision
	if a.log {
		value = math.Log10(value)
	}
	share := a.span.share(value)
	if math.IsNaN(share) {
		share = 0
	}
	return a.start + max(-farthest, min(share, farthest))*(a.end-a.start)
}

// clamped places a value at the nearer end if it lies beyond.
func (a *axis) clamped(value float64) float64 {
	return max(min(a.start, a.end), min(a.pixel(value), max(a.start, a.end)))
}

// thin keeps every so many ticks, so that their labels stay apart. size gives the length that one takes.
func (a *axis) thin(size func(label string) float64) {
	stride := 1
	for i := stride; i < len(a.ticks); i += stride {
		this, before := a.ticks[i], a.ticks[i-stride]
		if math.Abs(a.pixel(this.value)-a.pixel(before.value)) < (size(this.label)+size(before.label))/2 {
			stride, i = stride+1, 0
		}
	}
	var kept []tick
	for i := 0; i < len(a.ticks); i += stride {
		kept = append(kept, a.ticks[i])
	}
	a.ticks = kept
}
