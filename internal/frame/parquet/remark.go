package parquet

import (
	"fmt"
	"sync/atomic"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
)

// A remark is what the user has to know about a value or a column.
type remark uint8

const (
	none remark = iota

	// Of a column.
	zoneToUTC
	decimalAsFloat
	durationAsSeconds
	clockAsText
	binaryAsText
	absentFromPart

	// Of a value that is changed.
	digitsLost
	nanosecondsLost

	// Of a value that becomes missing.
	notANumber
	infinite
	outsideCalendar

	// Of a value that is an error.
	beyondInt64
	notUTF8
	hasMonths
	notAClock
)

func (r remark) makesMissing() bool { return r >= notANumber }

func (r remark) isError() bool { return r >= beyondInt64 }

func remarkIf(holds bool, r remark) remark {
	if holds {
		return r
	}
	return none
}

var remarks = [...]struct {
	code  report.Code
	level report.Level
	text  string
}{
	zoneToUTC:         {report.ZoneToUTC, report.LevelNote, "times with a zone are read as UTC"},
	decimalAsFloat:    {report.Converted, report.LevelNote, "decimals are read as Float64"},
	durationAsSeconds: {report.Converted, report.LevelNote, "durations are read as Float64 seconds"},
	clockAsText:       {report.Converted, report.LevelNote, "times of day are read as text"},
	binaryAsText:      {report.FileGuess, report.LevelNote, "binary values are read as UTF-8 text"},
	absentFromPart:    {report.FileGuess, report.LevelWarning, "cells are missing where a file lacks the column"},
	digitsLost:        {report.Converted, report.LevelWarning, "values with more digits than a Float64 has are rounded"},
	nanosecondsLost:   {report.Converted, report.LevelWarning, "times lose their nanoseconds, and keep microseconds"},
	notANumber:        {report.NotANumber, report.LevelNote, "NaN is read as missing"},
	infinite:          {report.NotANumber, report.LevelWarning, "infinities are read as missing"},
	outsideCalendar:   {report.Converted, report.LevelWarning, "dates outside the years 0 to 9999 are read as missing"},
	beyondInt64:       {text: "has a whole number that an Int64 cannot hold"},
	notUTF8:           {text: "has bytes that are not UTF-8 text"},
	hasMonths:         {text: "has an interval of months, which have no one length in seconds"},
	notAClock:         {text: "has a time of day that is not within a day"},
}

const leaveItOut = "pass columns: List(…) with the names of the others to leave it out"

// A tally counts the cells of one column that each remark holds for.
type tally [beyondInt64]atomic.Int64

// warn makes one entry for each remark, which names its columns.
func warn(env frame.Env, path string, schema frame.Schema, tallies []tally) {
	for r := none + 1; !r.isError() && env.Warn != nil; r++ {
		w := report.Warning{Kind: report.Data, Code: remarks[r].code, Level: remarks[r].level}
		if w.Code == report.Converted {
			w.Kind = report.DType
		}
		for i := range tallies {
			if count := int(tallies[i][r].Load()); count > 0 {
				w.Names, w.Values = append(w.Names, schema[i].Name), w.Values+count
			}
		}
		if w.Values > 0 {
			w.Message = fmt.Sprintf("%s: in %s, %s.", path, report.QuoteAll(w.Names), remarks[r].text)
			w.Subject = w.Message
			env.Warn(w)
		}
	}
}
