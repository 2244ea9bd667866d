package frame

import (
	"fmt"
	"math"
	"strconv"

	"aner-kernel/internal/calendar"
	"aner-kernel/internal/report"
)

// A Type is a type of column.
type Type struct {
	name    string // in Aner
	storage storage
	numeric bool
	// format gives a cell that is not missing, as Aner prints it.
	format func(c *Column, row int) string
}

// The types. A Float64 is finite, a Bool is stored as 0 or 1, and the last two as the calendar counts them.
var (
	String  = &Type{"String", sliceOf[string]{}, false, func(c *Column, row int) string { return c.Texts[row] }}
	Float64 = &Type{"Float64", sliceOf[float64]{}, true, func(c *Column, row int) string {
		return FormatNumber(c.Numbers[row])
	}}
	Int64 = inIntegers("Int64", true, func(n int64) string { return strconv.FormatInt(n, 10) })
	Bool  = inIntegers("Bool", false, func(n int64) string { return strconv.FormatBool(n != 0) })
	Date  = inIntegers("Date", false, func(n int64) string { return calendar.Date(n).String() })
	Time  = inIntegers("Time", false, func(n int64) string { return calendar.Time(n).String() })
)

var types = []*Type{String, Int64, Float64, Bool, Date, Time}

func inIntegers(name string, numeric bool, format func(int64) string) *Type {
	return &Type{name, sliceOf[int64]{}, numeric, func(c *Column, row int) string { return format(c.Integers[row]) }}
}

// typeNamed words its error to follow what has the type.
func typeNamed(name string) (*Type, error) {
	var known []string
	for _, t := range types {
		if t.name == name {
			return t, nil
		}
		known = append(known, t.name)
	}
	last := len(known) - 1
	return nil, fmt.Errorf("must be %s or %q, not %s", report.QuoteAll(known[:last]), known[last], quote(name))
}

// String gives the type's name in Aner.
func (t *Type) String() string { return t.name }

// MarshalText gives the same.
func (t *Type) MarshalText() ([]byte, error) { return []byte(t.name), nil }

// Numeric reports whether the cells are quantities, which [Column.Float] reads.
func (t *Type) Numeric() bool { return t.numeric }

// CountsAsNumber is also true of Bool, whose cells Float reads as 0 and 1.
func (t *Type) CountsAsNumber() bool { return t.numeric || t == Bool }

// CellBytes is what a column's slice takes for each row.
func (t *Type) CellBytes() int { return t.storage.cellBytes() }

// FormatNumber gives the shortest digits that read back the same, as Aner prints a finite Float64.
func FormatNumber(x float64) string {
	if size := math.Abs(x); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.FormatFloat(x, 'e', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}
