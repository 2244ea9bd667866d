package host

import "aner-kernel/internal/calendar"

// DateType is the type of a calendar.Date.
var DateType = Declare(Descriptor[calendar.Date]{
	Name: "Date",
	Help: "A day of the Gregorian calendar. Dates compare with < and ==.",
	Text: Always(calendar.Date.String),

	Comparable: true,
})

// TimeType is the type of a calendar.Time.
var TimeType = Declare(Descriptor[calendar.Time]{
	Name: "Time",
	Help: "A day and a time of day, to the microsecond, with no zone. Times compare with < and ==.",
	Text: Always(calendar.Time.String),

	Comparable: true,
})
