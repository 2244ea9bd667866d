// Package calendar has days and moments of the Gregorian calendar, with no zone, in the years 0 to 9999.
package calendar

import (
	"bytes"
	"time"
)

// A Date counts days from 1970-01-01.
type Date int64

// A Time counts microseconds from the start of that day.
type Time int64

// Day is the length of a day.
const Day Time = 24 * 60 * 60 * 1e6

// The ends of the calendar.
const (
	FirstDate Date = -719_528
	LastDate  Date = 2_932_896
)

func dateOf(year, month, day int) Date {
	return Date(time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix() / int64(Day/1e6))
}

// Weekday is 1 for Monday and 7 for Sunday.
func (d Date) Weekday() int { return int((d%7+7+3)%7) + 1 }

// Start gives the day's midnight.
func (d Date) Start() Time { return Time(d) * Day }

// Date gives the day that t falls in.
func (t Time) Date() Date {
	if t < 0 {
		t -= Day - 1
	}
	return Date(t / Day)
}

// DaysSince gives the days from other to t, with their fraction.
func (t Time) DaysSince(other Time) float64 { return float64(t-other) / float64(Day) }

// UTC gives t as Go's time package has it.
func (t Time) UTC() time.Time { return time.UnixMicro(int64(t)).UTC() }

func (d Date) String() string {
	text := d.Start().iso()
	return string(text[:len(time.DateOnly)])
}

// String leaves out a fraction of a second that is zero.
func (t Time) String() string {
	text := t.iso()
	if t%1e6 == 0 {
		return string(text[:len(time.DateTime)])
	}
	return string(bytes.TrimRight(text[:], "0"))
}

// iso is written out because saving a table calls it for each cell, and time.Format reads its layout each time.
func (t Time) iso() [26]byte {
	text := [26]byte([]byte("0000-00-00 00:00:00.000000"))
	put := func(end int, n uint) {
		for ; n > 0; n, end = n/10, end-1 {
			text[end] = '0' + byte(n%10)
		}
	}
	year, month, day := t.UTC().Date()
	micro := uint(t - t.Date().Start())
	put(3, uint(year)%10_000)
	put(6, uint(month))
	put(9, uint(day))
	put(12, micro/3600e6)
	put(15, micro/60e6%60)
	put(18, micro/1e6%60)
	put(25, micro%1e6)
	return text
}
