package frame

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"aner-kernel/internal/report"
	"aner-kernel/internal/testkit"
)

// dateChain applies calls such as "to_date %d/%m/%Y" to a column, one after another. After its name a call has a
// String, or "@" and the name of another column.
func dateChain(env Env, table *Table, column string, calls ...string) (*Column, error) {
	e := Col(column)
	for _, call := range calls {
		name, setting, _ := strings.Cut(call, " ")
		args := []*Expr{e}
		if other, isColumn := strings.CutPrefix(setting, "@"); isColumn {
			args = append(args, Col(other))
		} else if setting != "" {
			args = append(args, Value(&Column{Type: String, Texts: []string{setting}}))
		}
		e = testkit.Must(Apply(name, args...))
	}
	plan, err := table.Plan().Derive("result", e)
	if err != nil {
		return nil, err
	}
	if table, err = plan.Collect(env, Unbounded()); err != nil {
		return nil, err
	}
	return table.Column("result")
}

func calendarTable() *Table {
	second, iso := []bool{false, true}, []string{"1969-12-31 23:58:59.5", "", "2021-03-04T01:00+02:00"}
	return &Table{Rows: 3, Columns: []*Column{
		{Name: "iso", Type: String, Texts: iso, Missing: second},
		{Name: "local", Type: String, Texts: []string{"3/4/2021", "25/12/2021", "NA"}},
		{Name: "number", Type: Int64, Integers: []int64{3042021, 0, 29022020}, Missing: second},
		{Name: "day", Type: Date, Integers: []int64{-1, 0, 18690}},
		{Name: "noon", Type: Time, Integers: []int64{43_200e6, 0, -43_200e6}, Missing: second},
	}}
}

func TestDateFunctions(t *testing.T) {
	for chain, want := range map[string]string{
		"iso|to_time":                          "Time 1969-12-31 23:58:59.5,,2021-03-03 23:00:00",
		"iso|to_time|to_date":                  "Date 1969-12-31,,2021-03-03",
		"iso|to_time|year":                     "Int64 1969,,2021",
		"iso|to_time|month":                    "Int64 12,,3",
		"iso|to_time|day":                      "Int64 31,,3",
		"iso|to_time|hour":                     "Int64 23,,23",
		"iso|to_time|minute":                   "Int64 58,,0",
		"iso|to_time|second":                   "Int64 59,,0",
		"iso|to_time|format %Y-%m %H":          "String 1969-12 23,,2021-03 23",
		"number|to_date %d%m%Y":                "Date 2021-04-03,,2020-02-29",
		"number|to_date %d%m%Y|weekday":        "Int64 6,,6",
		"day|to_time":                          "Time 1969-12-31 00:00:00,1970-01-01 00:00:00,2021-03-04 00:00:00",
		"day|format %d %b %Y|to_date %e %B %Y": "Date 1969-12-31,1970-01-01,2021-03-04",
		"day|days_since 1970-01-02":            "Int64 -2,-1,18689",
		"day|days_since 1970-01-01 06:00":      "Float64 -1.25,-0.25,18689.75",
		"noon|days_since @day":                 "Float64 1.5,,-18690.5",
	} {
		calls := strings.Split(chain, "|")
		c, err := dateChain(In(t.Context()), calendarTable(), calls[0], calls[1:]...)
		if err != nil {
			t.Errorf("%s: %v", chain, err)
		} else if got := fmt.Sprintf("%s %s,%s,%s", c.Type, c.Format(0), c.Format(1), c.Format(2)); got != want {
			t.Errorf("%s gives %s, want %s", chain, got, want)
		}
	}
}

func TestDateFunctionsNameTheCause(t *testing.T) {
	for chain, wants := range map[string][]string{
		"local|to_date":          {"row 0", `"3/4/2021"`, `"%d/%m/%Y" or "%m/%d/%Y"`},
		"local|to_date %m/%d/%Y": {"row 1", `"25/12/2021" has a month that does not exist`},
		"local|to_time %d/%m/%Y": {"row 2", `missing_text: List("NA")`},
		"local|to_date dd/mm":    {"no directive"},
		"iso|to_date":            {"row 0", "time of day, which a Date would lose"},
		"number|to_date":         {"needs a format"},
		"number|to_date %Y%m%d":  {"row 0", `"3042021" does not fit`},
		"iso|year":               {"convert it with to_date() or to_time()"},
		"day|days_since @iso":    {"convert it with to_date() or to_time()"},
		"day|days_since soon":    {`"soon" is not written as in ISO 8601`},
		"noon|format %T%z":       {"no zone"},
	} {
		calls := strings.Split(chain, "|")
		_, err := dateChain(In(t.Context()), calendarTable(), calls[0], calls[1:]...)
		for _, want := range wants {
			testkit.WantError(t, err, want)
		}
	}
}

func TestTimesTurnedToUTCAreCounted(t *testing.T) {
	table := &Table{Rows: 2, Columns: []*Column{
		{Name: "at", Type: String, Texts: []string{"2021-03-04 01:00Z", "2021-03-04 01:00-03"}},
	}}
	for _, call := range []string{"to_time", "to_time %F %R%z", "to_date %F %R%z"} {
		var heard []report.Warning
		env := In(t.Context())
		env.Warn = func(w report.Warning) { heard = append(heard, w) }
		testkit.Must(dateChain(env, table, "at", call))
		if len(heard) != 1 || heard[0].Code != report.ZoneToUTC || heard[0].Values != 2 {
			t.Errorf("%s reports %+v", call, heard)
		}
	}
}

// scatteredTimes has times over so many years, before and after 1970.
func scatteredTimes(rows int, years int64) *Table {
	c := NewColumn("at", Time, rows)
	for row := range int64(rows) {
		span := years * 365 * 86_400
		c.Integers = append(c.Integers, (row*2_654_435_761%span-span/2)*1e6)
	}
	return &Table{Rows: rows, Columns: []*Column{c}}
}

func TestFormatKeepsApartDaysThatShareAPlace(t *testing.T) {
	table := scatteredTimes(20_000, 200)
	for format, layout := range map[string]string{"%F": time.DateOnly, "%F %T": time.DateTime} {
		for row, got := range testkit.Must(dateChain(In(t.Context()), table, "at", "format "+format)).Texts {
			if want := time.UnixMicro(table.Columns[0].Integers[row]).UTC().Format(layout); got != want {
				t.Fatalf("row %d is %s, want %s", row, got, want)
			}
		}
	}
}

func BenchmarkDateFunctions(b *testing.B) {
	table, env := scatteredTimes(5_000_000, 20), In(b.Context())
	env.Threads = 1
	for name, format := range map[string]string{"day": "%F", "iso": "%F %T", "local": "%d/%m/%Y %H:%M"} {
		c := *testkit.Must(dateChain(env, table, "at", "format "+format))
		c.Name = name
		table = &Table{Rows: table.Rows, Columns: append(table.Columns, &c)}
	}
	for _, chain := range []string{
		"day|to_date", "iso|to_time", "local|to_time %d/%m/%Y %H:%M", "at|year", "at|weekday", "at|hour",
		"at|days_since 1970-01-01", "at|format %Y-%m", "at|format %F %T", "at|cast String",
	} {
		column, call, _ := strings.Cut(chain, "|")
		b.Run(chain, func(b *testing.B) {
			for b.Loop() {
				testkit.Must(dateChain(env, table, column, call))
			}
		})
	}
}
