package data

import (
	"fmt"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/lang/builtin"
)

// A method of expressions is the engine's function of that name. Its example is a call on the column of a family's.
type method struct{ signature, help, example string }

// A family has methods whose examples use one column.
type family struct {
	column  string // its cells
	show    string // the example's last line, around the call
	methods []method
}

const (
	derived       = `print(t.derive("y", data.col("x").%s))`
	summarized    = `print(t.summarize({"y": data.col("x").%s}))`
	numberOperand = "DataColumn | Float64 | Int64"
	textOperand   = "DataColumn | String"
	formatHelp    = " The format is strftime's, as in \"%d/%m/%Y\"; with none, ISO 8601 is read. " +
		"A text that does not fit is an error."
)

var families = []family{{"3, (), 8", derived, []method{
	{"is_missing()", "Whether a cell has no value.", "is_missing()"},
	{"fill(value: " + operand + ")", "Puts a value in the place of each missing cell.", "fill(0)"},
	{"shift(n: Int64 = 1)", "The cell n rows before, or after if n is negative; missing where there is none. " +
		"With over, within the row's group.", "shift(1)"},
	{"cumsum()", "The sum of the cells up to this row, which is missing where the cell is. " +
		"With over, within the row's group.", "cumsum()"},
	{"rank()", "The cell's place in rising order, from 1; ties share the lowest. " +
		"With over, within the row's group.", "rank()"},
}}, {"-1.25, 4, 2.5", derived, []method{
	{"abs()", "The absolute value.", "abs()"},
	{"log()", "The natural logarithm. That of zero or less is missing, and is reported.", "abs().log().round(3)"},
	{"exp()", "e to the power of the cell.", "exp().round(3)"},
	{"sqrt()", "The square root. That of a negative number is missing, and is reported.", "abs().sqrt().round(3)"},
	{"floor()", "The greatest whole number that is not above the cell, of the same type.", "floor()"},
	{"pow(p: " + numberOperand + ")", "The cell to the power of p, as a Float64.", "pow(2)"},
	{"round(decimals: Int64 = 0)", "Rounds to so many decimals, halves away from zero.", "round()"},
	{"clip(low: " + numberOperand + ", high: " + numberOperand + ")", "The nearest value from low to high.", "clip(0, 3)"},
}}, {`"Oslo", " São Paulo "`, derived, []method{
	{"len()", "The length of a text, in code points.", "len()"},
	{"lower()", "The text in lower case.", "lower()"},
	{"upper()", "The text in upper case.", "upper()"},
	{"trim()", "The text without white space at its ends.", "trim().len()"},
	{"contains(t: " + textOperand + ")", "Whether the text has t in it, exactly as written.", `contains("Paul")`},
	{"starts_with(t: " + textOperand + ")", "Whether the text starts with t.", `starts_with("O")`},
	{"ends_with(t: " + textOperand + ")", "Whether the text ends with t.", `ends_with("o")`},
	{"replace(old: String, new: String)", "Replaces each occurrence of old, exactly as written.", `replace("o", "0")`},
	{"slice(start: Int64, end: Int64)", "Those code points that there are from start up to but not including end. " +
		"A negative position counts from the end.", "slice(0, 3)"},
}}, {`"28/02/2024 09:30", "02/03/2024 17:05"`, derived, []method{
	{"to_date(format?: String)", "Reads a text as a Date." + formatHelp, `slice(0, 10).to_date("%d/%m/%Y")`},
	{"to_time(format?: String)", "Reads a text as a Time." + formatHelp, `to_time("%d/%m/%Y %H:%M")`},
}}, {`"2024-02-28 09:30:15", "2024-03-02 17:05:00"`, `print(t.derive("y", data.col("x").to_time().%s))`, []method{
	{"year()", "The year of a Date or a Time.", "year()"},
	{"month()", "The month of a Date or a Time, from 1 to 12.", "month()"},
	{"day()", "The day of the month of a Date or a Time, from 1.", "day()"},
	{"hour()", "The hour of a Time, from 0 to 23.", "hour()"},
	{"minute()", "The minute of a Time, from 0 to 59.", "minute()"},
	{"second()", "The whole second of a Time, from 0 to 59.", "second()"},
	{"weekday()", "The day of the week of a Date or a Time; Monday is 1, and Sunday 7.", "weekday()"},
	{"days_since(other: DataColumn | Date | Time | String)", "The days from other to the cell: whole between Dates, " +
		"and with a fraction if either is a Time.", `cast("Date").days_since("2024-01-01")`},
	{"add_days(days: DataColumn | Int64)", "The Date or Time so many days later, or earlier if days is negative.",
		"add_days(2)"},
	{"format(format: String)", "Writes a Date or a Time as a text, in strftime's format.", `format("%Y-%m")`},
}}, {"4, 1, (), 4, 7", summarized, []method{
	{"sum()", "The aggregate that adds up numbers, or counts true Bools. With no cells it is missing.", "sum()"},
	{"mean()", "The aggregate for the mean of numbers, or the share of Bools that are true.", "mean()"},
	{"min()", "The aggregate for the least cell, of any type.", "min()"},
	{"max()", "The aggregate for the greatest cell, of any type.", "max()"},
	{"std()", "The aggregate for the sample's standard deviation. It is missing with fewer than two cells.", "std()"},
	{"median()", "The aggregate for the middle number, or the mean of the two in the middle.", "median()"},
	{"quantile(q: Float64)", "The aggregate for a quantile from 0 to 1, interpolated linearly.", "quantile(0.25)"},
	{"first()", "The aggregate for the first cell that is not missing.", "first()"},
	{"last()", "The aggregate for the last cell that is not missing.", "last()"},
	{"count()", "The aggregate that counts the cells that are not missing. data.count() counts rows.", "count()"},
	{"distinct()", "The aggregate that counts the different cells that are not missing.", "distinct()"},
}}}

func methodRecords() (records []builtin.Record) {
	for _, f := range families {
		for _, m := range f.methods {
			records = append(records, builtin.Record{
				Signature:  "DataColumn." + m.signature + " -> DataColumn",
				Help:       m.help,
				Example:    `let t = data.table({"x": List(` + f.column + ")})\n" + fmt.Sprintf(f.show, m.example),
				Positional: true, ChecksDynamic: true, Run: apply,
			})
		}
	}
	return append(records, otherMethodRecords()...)
}

func otherMethodRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "DataColumn.cast(type: String) -> DataColumn",
		Help: "Converts to " + typeNames + ". A Float64 is truncated to an Int64, " +
			"and a text that cannot be read is an error.",
		Example: PlantsExample + `print(plants.derive("metres", data.col("height").cast("Int64")))`,
		Choices: typeChoices,
		Run:     apply,
	}, {
		Signature: "DataColumn.is_in(values: List) -> DataCondition",
		Help:      "Whether a cell equals one of the values. It is missing where the cell is.",
		Example:   PlantsExample + `print(plants.filter(data.col("id").is_in(List(1, 4))))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			cells, err := cellsOf(c, c.List("values").Items())
			if err != nil {
				return builtin.Value{}, fmt.Errorf("is_in: the List %w", err)
			}
			e, err := frame.Apply("is_in", builtin.Receiver[*frame.Expr](c), frame.Value(cells))
			return expressionResult(c, e, err)
		},
	}, {
		Signature: "DataColumn.over(names: ...String | List) -> DataColumn",
		Help: "In derive and filter, has each aggregate, shift, cumsum and rank in the expression span only the rows " +
			"that agree with this one in the named columns.",
		Example:       PlantsExample + `print(plants.derive("usual", data.col("height").mean().over("species")))`,
		ChecksDynamic: true,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			names, err := namesOf(c, c.Rest()...)
			if err != nil {
				return builtin.Value{}, blame(c, err)
			}
			e, err := builtin.Receiver[*frame.Expr](c).Over(names)
			return expressionResult(c, e, err)
		},
	}}
}
