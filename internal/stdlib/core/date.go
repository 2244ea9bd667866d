package core

import (
	"cmp"
	"time"

	"aner-kernel/internal/calendar"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/stdlib/host"
)

const dateExample = "let day = Date.try_parse(\"2001-02-03\").unwrap()\n"

func dateRecords() []builtin.Record {
	part := func(name, help string, get func(time.Time) int) builtin.Record {
		return builtin.Record{
			Signature: "Date." + name + "() -> Int64", Help: help, Example: dateExample + "print(day." + name + "())",
			Property: true,
			Run: func(c *builtin.Call) (builtin.Value, error) {
				return builtin.Int(get(builtin.Receiver[calendar.Date](c).Start().UTC())), nil
			},
		}
	}
	return []builtin.Record{
		{
			Signature: "static Date.try_parse(text: String) -> Result<Date, String>",
			Help:      "Reads a date written as YYYY-MM-DD. Other text, or a day that does not exist, gives an error.",
			Example:   `print(Date.try_parse("2001-02-03"), Date.try_parse("2001-02-30").is_ok())`,
			Run:       dateParse,
		},
		part("year", "Gives the year.", time.Time.Year),
		part("month", "Gives the month, from 1 to 12.", func(t time.Time) int { return int(t.Month()) }),
		part("day", "Gives the day of the month, from 1.", time.Time.Day),
		{
			Signature: `operator <(a: Date, b: Date) -> Bool
				operator <=(a: Date, b: Date) -> Bool
				operator ==(a: Date, b: Date) -> Bool
				operator !=(a: Date, b: Date) -> Bool
				operator >=(a: Date, b: Date) -> Bool
				operator >(a: Date, b: Date) -> Bool`,
			Help:    "Compares two dates; the earlier is the less.",
			Example: dateExample + `print(day < Date.try_parse("2002-01-01").unwrap())`,
			Run: func(c *builtin.Call) (builtin.Value, error) {
				order := compareDates(c.Arg("a"), c.Arg("b"))
				byOverload := [...]bool{order < 0, order <= 0, order == 0, order != 0, order >= 0, order > 0}
				return builtin.Bool(byOverload[c.Signature.Overload]), nil
			},
		},
	}
}

func dateParse(c *builtin.Call) (builtin.Value, error) {
	day, err := time.Parse(time.DateOnly, textToParse(c))
	if err != nil {
		result, err := c.Err(builtin.String(host.Briefly(c, c.Arg("text")) + " is not a date of the form YYYY-MM-DD"))
		return result, cmp.Or(err, c.Interrupted()) // an interrupt cuts the quotation short
	}
	return c.Ok(host.DateType.Wrap(calendar.Time(day.UnixMicro()).Date()))
}

func compareDates(a, b builtin.Value) int {
	return cmp.Compare(a.Object().(calendar.Date), b.Object().(calendar.Date))
}
