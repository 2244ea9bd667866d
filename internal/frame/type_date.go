package frame

import "aner-kernel/internal/calendar"

// Date is the type of a column of days, each stored as a calendar.Date.
var Date = &Type{
	name:    "Date",
	storage: inIntegers,
	format:  func(c *Column, row int) string { return calendar.Date(c.Integers[row]).String() },
}

// Time is the type of a column of moments, each stored as a calendar.Time.
var Time = &Type{
	name:    "Time",
	storage: inIntegers,
	format:  func(c *Column, row int) string { return calendar.Time(c.Integers[row]).String() },
}
