package calendar

import (
	"strconv"
	"strings"
)

// A cause is why a text was not read.
type cause uint8

const (
	none cause = iota
	notISO
	notFormat
	noSuchCount
	wrongWeekday
	noSuchMonth
	noSuchDay
	noSuchClock
	tooFine // from here on, no other format would help
	outOfRange
	hasClock
	hasZone
)

var causes = [...]string{
	notISO:       "is not written as in ISO 8601 (2021-12-25 or 2021-12-25 14:30:00)",
	notFormat:    "does not fit",
	noSuchCount:  "has a day or a week that its year does not have",
	wrongWeekday: "names a weekday that is not its day's",
	noSuchMonth:  "has a month that does not exist",
	noSuchDay:    "has a day that its month does not have",
	noSuchClock:  "has a time of day that does not exist",
	tooFine:      "is finer than the microsecond that a Time holds; cut the text after six decimals",
	outOfRange:   "falls outside the years 0 to 9999",
	hasClock:     "has a time of day, which a Date would lose; read it as a Time",
	hasZone:      "has a zone, which a Date would lose; read it as a Time",
}

// quotedBytes is the most of a text that an error keeps.
const quotedBytes = 80

// A parseError is worded late, since most are only counted.
type parseError struct {
	text, format string
	why          cause
}

func newError(text, format string, why cause) error {
	if why == none {
		return nil
	}
	// The copy lets a caller pass bytes of a buffer that it goes on to reuse.
	return &parseError{strings.Clone(text[:min(len(text), quotedBytes+1)]), format, why}
}

func (e *parseError) Error() string {
	text, formats := e.text, []string(nil)
	if len(text) > quotedBytes {
		text = strings.ToValidUTF8(text[:quotedBytes], "") + "…"
	} else if e.why < tooFine {
		formats = formatsFor(text)
	}
	message := strconv.Quote(text) + " " + causes[e.why]
	if e.why == notFormat {
		message += " the format " + strconv.Quote(e.format)
	} else if e.format != "" && e.why < tooFine {
		message += ", in the format " + strconv.Quote(e.format)
	}
	for i, format := range formats {
		if i == 0 {
			message += "; it can be read with the format "
		} else {
			message += " or "
		}
		message += strconv.Quote(format)
	}
	return message
}
