package render

import (
	"math"
	"time"

	"aner-kernel/internal/calendar"
)

// A Unit says what numbers stand for. Dates and Times both count microseconds, as a calendar.Time does.
type Unit uint8

// The units.
const (
	Numbers Unit = iota
	Dates
	Times
)

// Lengths in microseconds.
const (
	second = 1e6
	minute = 60 * second
	hour   = 60 * minute
	day    = 24 * hour
	year   = 365.2425 * day
	month  = year / 12
)

func (u Unit) fromTo(values interval) string {
	return "from " + u.text(values.low) + " to " + u.text(values.high)
}

func (u Unit) text(value float64) string {
	switch u {
	case Dates:
		return calendar.Time(value).Date().String()
	case Times:
		return calendar.Time(value).String()
	}
	return Number(value)
}

// calendarSteps are the distances between ticks that a calendar or a clock makes round.
var calendarSteps = []float64{
	second, 2 * second, 5 * second, 10 * second, 15 * second, 30 * second,
	minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute,
	hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day, 14 * day,
	month, 2 * month, 3 * month, 6 * month, year,
}

func calendarStep(rough float64) float64 {
	if rough < second/2 {
		return max(1, roundStep(rough))
	}
	for _, step := range calendarSteps {
		if step >= 0.8*rough {
			return step
		}
	}
	return max(2, roundStep(rough/year)) * year
}

// calendarTicks names only what changes from tick to tick. The day or the year is on a second line, where it is new.
func calendarTicks(span interval, unit Unit, count int) (ticks []tick) {
	step := calendarStep((span.high - span.low) / float64(count))
	if unit == Dates {
		step = max(step, day)
	}
	layout, contextLayout := calendarLayouts(step)
	shownContext := ""
	for at := range roundTimes(span.low, step) {
		value := float64(at.UnixMicro())
		if value > span.high || len(ticks) > 2*count {
			break
		}
		if value < span.low {
			continue
		}
		label := at.Format(layout)
		if context := at.Format(contextLayout); context != shownContext {
			label, shownContext = label+"\n"+context, context
		}
		ticks = append(ticks, tick{value, label})
	}
	return ticks
}

// roundTimes counts in steps from a round time that is not after start. Weeks begin on Monday.
func roundTimes(start, step float64) func(yield func(time.Time) bool) {
	at, months := calendar.Time(start).UTC(), int(math.Round(step/month))
	next := func() time.Time { return at.AddDate(0, months, 0) }
	if step < month {
		length := time.Duration(step) * time.Microsecond
		at, next = at.Truncate(length), func() time.Time { return at.Add(length) } // Go's first day was a Monday
	} else {
		first := math.Floor(float64(12*at.Year()+int(at.Month())-1)/float64(months)) * float64(months)
		at = time.Date(0, time.Month(first+1), 1, 0, 0, 0, 0, time.UTC)
	}
	return func(yield func(time.Time) bool) {
		for yield(at) {
			at = next()
		}
	}
}

func calendarLayouts(step float64) (label, context string) {
	const wholeDay = "Jan 2, 2006"
	switch {
	case step >= year:
		return "2006", ""
	case step >= month:
		return "Jan", "2006"
	case step >= day:
		return "Jan 2", "2006"
	case step >= minute:
		return "15:04", wholeDay
	case step >= second:
		return time.TimeOnly, wholeDay
	}
	return time.TimeOnly + ".000000"[:7-decade(step)], wholeDay
}
