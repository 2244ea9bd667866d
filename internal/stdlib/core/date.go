package core

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"aner-kernel/internal/calendar"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/report"
	"aner-kernel/internal/stdlib/host"
)

const (
	dateExample = "let day = Date.try_parse(\"2001-02-03\").unwrap()\n"
	timeExample = "let start = Time.try_parse(\"2001-02-03 04:05:06\").unwrap()\n"
)

func dateRecords() []builtin.Record {
	return slices.Concat([]builtin.Record{{
		Signature: `static Date.try_parse(text: String) -> Result<Date, String>
			static Date.try_parse(text: String, format: String) -> Result<Date, String>`,
		Help: "Reads a date written as YYYY-MM-DD, or in one of strftime's formats. " +
			"Other text, or a day that does not exist, gives an error.",
		Example: `print(Date.try_parse("2001-02-03"), Date.try_parse("2001-02-30").is_ok())` + "\n" +
			`print(Date.try_parse("3/2/2001", "%d/%m/%Y"))`,
		Run: dateParse,
	}}, calendarRecords("Date", "day", dateExample), []builtin.Record{{
		Signature: "Date.days_since(other: Date) -> Int64\nDate.days_since(other: Time) -> Float64",
		Help:      "Counts the days from another date to this one, or from a time to this date's midnight.",
		Example:   dateExample + `print(day.days_since(Date.try_parse("2001-01-01").unwrap()))`,
		Run:       daysSince,
	}})
}

func timeRecords() []builtin.Record {
	part := partRecords("Time", "start", timeExample)
	return slices.Concat([]builtin.Record{{
		Signature: `static Time.try_parse(text: String) -> Result<Time, String>
			static Time.try_parse(text: String, format: String) -> Result<Time, String>`,
		Help: "Reads a time in ISO 8601, or in one of strftime's formats. One with a zone becomes UTC, with a note. " +
			"Other text, or a time that does not exist, gives an error.",
		Example: `print(Time.try_parse("2001-02-03T04:05"), Time.try_parse("2/3/01 4:05 pm", "%m/%d/%y %I:%M %p"))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return timeParse(c, func(t calendar.Time) builtin.Value { return host.TimeType.Wrap(t) })
		},
	}}, calendarRecords("Time", "start", timeExample), []builtin.Record{
		part("hour", "Gives the hour, from 0 to 23.", time.Time.Hour),
		part("minute", "Gives the minute, from 0 to 59.", time.Time.Minute),
		part("second", "Gives the whole seconds, from 0 to 59.", time.Time.Second),
		{
			Signature: "Time.date() -> Date",
			Help:      "Gives the day, without the time of day.",
			Example:   timeExample + "print(start.date())",
			Run: func(c *builtin.Call) (builtin.Value, error) {
				return host.DateType.Wrap(timeOf(c.Receiver()).Date()), nil
			},
		}, {
			Signature: "Time.days_since(other: Time | Date) -> Float64",
			Help:      "Gives the days, with their fraction, from another time or from a date's midnight to this time.",
			Example:   timeExample + "print(24 * start.days_since(start.date()))",
			Run:       daysSince,
		},
	})
}

// calendarRecords gives what Date and Time have alike. The example declares variable.
func calendarRecords(owner, variable, example string) []builtin.Record {
	part := partRecords(owner, variable, example)
	return []builtin.Record{
		part("year", "Gives the year.", time.Time.Year),
		part("month", "Gives the month, from 1 to 12.", func(t time.Time) int { return int(t.Month()) }),
		part("day", "Gives the day of the month, from 1.", time.Time.Day),
		part("weekday", "Gives the day of the week, from 1 for Monday to 7.",
			func(t time.Time) int { return cmp.Or(int(t.Weekday()), 7) }),
		{
			Signature: owner + ".format(format: String) -> String",
			Help:      "Writes it in one of strftime's formats.",
			Example:   example + "print(" + variable + `.format("%d %B %Y"))`,
			Run: func(c *builtin.Call) (builtin.Value, error) {
				writer, err := calendar.NewWriter(c.Str("format"))
				if err != nil {
					return builtin.Value{}, err
				}
				return builtin.String(string(writer.Append(nil, timeOf(c.Receiver())))), nil
			},
		}, {
			Signature: strings.ReplaceAll(`operator <(a: T, b: T) -> Bool
				operator <=(a: T, b: T) -> Bool
				operator ==(a: T, b: T) -> Bool
				operator !=(a: T, b: T) -> Bool
				operator >=(a: T, b: T) -> Bool
				operator >(a: T, b: T) -> Bool`, "T", owner),
			Help:    "Compares two " + strings.ToLower(owner) + "s; the earlier is the less.",
			Example: example + "print(" + variable + " < " + owner + `.try_parse("2002-01-01").unwrap())`,
			Run: func(c *builtin.Call) (builtin.Value, error) {
				order := cmp.Compare(timeOf(c.Arg("a")), timeOf(c.Arg("b")))
				byOverload := [...]bool{order < 0, order <= 0, order == 0, order != 0, order >= 0, order > 0}
				return builtin.Bool(byOverload[c.Signature.Overload]), nil
			},
		},
	}
}

func partRecords(owner, variable, example string) func(name, help string, get func(time.Time) int) builtin.Record {
	return func(name, help string, get func(time.Time) int) builtin.Record {
		return builtin.Record{
			Signature: owner + "." + name + "() -> Int64", Help: help, Property: true,
			Example: example + "print(" + variable + "." + name + "())",
			Run: func(c *builtin.Call) (builtin.Value, error) {
				return builtin.Int(get(timeOf(c.Receiver()).UTC())), nil
			},
		}
	}
}

func dateParse(c *builtin.Call) (builtin.Value, error) {
	if c.Has("format") {
		return timeParse(c, func(t calendar.Time) builtin.Value { return host.DateType.Wrap(t.Date()) })
	}
	day, err := time.Parse(time.DateOnly, textToParse(c)) // released, and stricter than calendar.ParseDate
	if err != nil {
		result, err := c.Err(builtin.String(host.Briefly(c, c.Arg("text")) + " is not a date of the form YYYY-MM-DD"))
		return result, cmp.Or(err, c.Interrupted()) // an interrupt cuts the quotation short
	}
	return c.Ok(host.DateType.Wrap(calendar.Time(day.UnixMicro()).Date()))
}

// timeParse gives a bad text as the Result's error, but stops at a bad format, which no text could mend.
func timeParse(c *builtin.Call, wrap func(calendar.Time) builtin.Value) (builtin.Value, error) {
	parse := calendar.ParseTime
	if c.Has("format") {
		reader, err := calendar.NewReader(c.Str("format"))
		if err != nil {
			return builtin.Value{}, err
		}
		parse = reader.Parse
	}
	t, zoned, err := parse(textToParse(c))
	if err != nil {
		return c.Err(builtin.String(err.Error()))
	}
	if zoned {
		host.NN(c).Warn(report.Warning{
			Kind: report.Data, Code: report.ZoneToUTC, Level: report.LevelNote, Values: 1,
			Message: "A time with a zone was turned to UTC, since a Time has none.",
		})
	}
	return c.Ok(wrap(t))
}

func daysSince(c *builtin.Call) (builtin.Value, error) {
	end, start := timeOf(c.Receiver()), timeOf(c.Arg("other"))
	if c.Signature.Returns == builtin.IntType {
		return builtin.Int(int(end.Date() - start.Date())), nil
	}
	return builtin.Float(end.DaysSince(start)), nil
}

// timeOf gives a Time, or a Date's midnight.
func timeOf(v builtin.Value) calendar.Time {
	if day, ok := v.Object().(calendar.Date); ok {
		return day.Start()
	}
	return v.Object().(calendar.Time)
}
