package session_test

import (
	"strings"
	"testing"

	"aner-kernel/session"
)

func chartNotebook(t *testing.T) *notebook {
	n := newNotebook(t, session.Options{})
	n.ok(`import aner.chart
let missing = 0.0 / 0.0
fn day(text: String) -> Date { return Date.try_parse(text).unwrap() }
let days = List(day("2024-02-28"), day("2024-03-01"))
let numbers = nn.arange(50).to_list()`)
	return n
}

func TestChartsSayWhatTheyHold(t *testing.T) {
	n := chartNotebook(t)
	for code, want := range map[string]string{
		`chart.line(List(true, false), x: days)`: "line: 2 points, x from 2024-02-28 to 2024-03-01, y from 0 to 1",
		`chart.histogram(days)`:                  "histogram: 3 bins, x from 2024-02-28 to 2024-03-02, y from 0 to 1",
		`chart.histogram(List(1, missing, 3), bins: 1)`: "histogram: 1 bin, x from 1 to 3, y from 2 to 2\n" +
			"1 value not shown: missing or infinite",
		`chart.bar(days, List(-2, missing), "a")`: "bar \"a\": 2 bars, y from -2 to -2\n1 bar not shown: missing or infinite",
		`chart.scatter(days, [1, 2]).axes(x_range: (day("2024-02-29"), missing), y_range: [0, 5])`: "scatter: 2 points, " +
			"x from 2024-02-28 to 2024-03-01, y from 1 to 2\n1 point not shown: outside the range",
		`chart.heatmap([[1, 2, 3]], range: (0, 2.5))`: "heatmap: 1×3, from 1 to 3\n" +
			"values outside the range have the colours of its ends",
		`chart.images(nn.ones(5, 4))`:                       "images: 1 of 5×4, grey",
		`chart.images(nn.ones(2, 9), [7, 8])`:               "images: 2 of 3×3, grey",
		`chart.images(nn.ones(List(3, 5, 4)))`:              "images: 3 of 5×4, grey",
		`chart.images(nn.ones(List(3, 5, 4)), List("cat"))`: "images: 1 of 5×4, colour",
		`chart.images(nn.ones(List(5, 4, 3)).array())`:      "images: 1 of 5×4, colour",
		`chart.images(nn.ones(List(2, 3, 5, 4)))`:           "images: 2 of 5×4, colour",
		`chart.images(nn.ones(List(2, 5, 4, 1)))`:           "images: 2 of 5×4, grey",
		`chart.images(nn.arange(408).reshape(102, 1, 2, 2))`: "images: 102 of 2×2, grey\nblack is 0, and white 399\n" +
			"2 images not shown: these are the first 100",
	} {
		n.gives(code, "Chart\n  "+strings.ReplaceAll(want, "\n", "\n  "))
	}
}

func TestChartsTakeATablesColumns(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "t.csv", "at,name,delay\n2021-03-04 10:00:00,a,5\n2021-03-04 12:30:00,b,\n2021-03-04 14:00:00,c,7\n")
	n := chartNotebook(t)
	n.ok("import aner.data\n" + `let t = data.read_csv("t.csv").derive("at", data.col("at").to_time())`)
	line := n.ok(`chart.line(t["delay"], x: t["at"])`).Value
	wantParts(t, line.Text, "x from 2021-03-04 10:00:00 to 2021-03-04 14:00:00", "1 point not shown")
	wantParts(t, line.SVG, ">Mar 4, 2021<", ">11:00<")
	wantParts(t, n.ok(`chart.histogram(t["at"], bins: 2)`).Value.Text, "to 2021-03-04 14:00:00, y from 1 to 2")
	wantParts(t, n.ok(`chart.bar(t["name"], t["delay"])`).Value.Text, "1 bar not shown")
}

func TestAHeatmapTakesAPivotWithHoles(t *testing.T) {
	n := chartNotebook(t)
	n.ok(`import aner.data
let t = data.table({"month": List(11, 11, 12), "gate": List("A", "B", "B"), "delay": List(25, 40, 31)})
let wide = t.pivot("month", "gate", "delay")`)
	drawn := n.ok("chart.heatmap(wide)").Value
	wantParts(t, drawn.Text, "heatmap: 2×2, from 25 to 40", "1 value not shown")
	wantParts(t, drawn.SVG, ">A<", ">B<", ">11<", ">12<", ">31<")
	if strings.Contains(strings.ToLower(drawn.SVG), ">nan<") {
		t.Error("the missing cell has a figure")
	}
	wantParts(t, n.ok(`chart.heatmap(wide, rows: days)`).Value.Text, "2×3, from 11 to 40")
	n.fails("chart.heatmap(t)", "RuntimeError", `"gate" holds Strings`, "pivot")
	for _, empty := range []string{"wide.head(0)", `wide.select("A")`, `wide.select("month", "A").tail(1)`} {
		n.fails("chart.heatmap("+empty+")", "RuntimeError", "no number to draw")
	}
}

func TestPointsAreColouredByGroupOrOnAScale(t *testing.T) {
	n := chartNotebook(t)
	for by, want := range map[string]string{
		`List("b", "a", "b")`: "by b, a", `List(true, false, true)`: "by false, true", `List(10, missing, 9.5)`: "by 9.5, 10",
	} {
		wantParts(t, n.ok("chart.scatter([1, 2, 3], [1, 2, 3], by: "+by+")").Value.Text+".", "coloured "+want+".")
	}
	wantParts(t, n.ok("chart.scatter(numbers, numbers, by: numbers)").Value.Text, "coloured from 0 to 49")
	wantParts(t, n.ok(`chart.scatter([1, 2], [1, 2], by: List(1, missing))`).Value.SVG, ">missing<")
	n.ok("let names = numbers.map(fn(x) => String(x))\nnames[0] = \"7\"")
	many := n.ok("chart.scatter(numbers, numbers, by: names)")
	wantParts(t, many.Value.SVG, "coloured by 7, 1, 2,", ">39 others<")
}

func TestBarsAreMatchedByLabel(t *testing.T) {
	n := chartNotebook(t)
	n.ok(`let first = chart.bar(List("a", "b", "a", 2), [1, 2, 3, 4])`)
	both := n.ok(`first.bar(List(2.0, "c", "a"), [5, 6, 7]).scatter(List("c", "c", "b"), [1, 2, 3])`).Value
	wantParts(t, both.Text, "scatter: 3 points, x from 1 to 4")
	for label, count := range map[string]int{">a<": 2, ">b<": 1, ">c<": 1} {
		if got := strings.Count(both.SVG, label); got != count {
			t.Errorf("%s is there %d times", label, got)
		}
	}
	if strings.Contains(n.ok("first").Value.SVG, ">c<") {
		t.Error("extending a chart changed it")
	}
}

func TestChartsRefuseWhatTheyCannotDraw(t *testing.T) {
	n := chartNotebook(t)
	for code, part := range map[string]string{
		`chart.bar(List("a"), [1, 2])`:                              "labels has 1 values and values has 2",
		`chart.bar(List(List(1)), [1])`:                             "item 0 has type List",
		`chart.bar(nn.arange(2001), nn.arange(2001))`:               "room for 2,000 labels",
		`chart.bar([1], [1]).axes(log_x: true)`:                     "use log_y",
		`chart.scatter([1], [1]).bar([1], [1])`:                     "start with chart.bar",
		`chart.line([1], x: List("2024-01-01"))`:                    "to_date()",
		`chart.line(days)`:                                          "go on the x axis",
		`chart.line([1, 2], x: List(days[0], 3))`:                   "must hold Dates or Times, but item 1 has type Int64",
		`chart.line([1, 2], x: days).line([1, 2])`:                  "x axis has Dates or Times",
		`chart.line([1, 2], x: days).axes(log_x: true)`:             "cannot be logarithmic",
		`chart.line([1, 2], x: days).axes(x_range: (0, 1))`:         "must be Dates or Times",
		`chart.line([1, 2]).axes(y_range: (2, 1))`:                  "from low to high",
		`chart.line([1, 2]).axes(y_range: List(1))`:                 "such as (0, 100)",
		`chart.line([1]).axes(y_range: (0, 1)).axes(log_y: true)`:   "above 0",
		`chart.scatter([1], [1], opacity: 0)`:                       "not 0",
		`chart.scatter([1], [1], by: [1, 2])`:                       "by has 2 values and y has 1",
		`chart.heatmap(nn.ones(List(2, 2, 2)))`:                     "one matrix, not 2×2×2",
		`chart.heatmap(nn.ones(2, 3), columns: days)`:               "2 labels for 3 columns",
		`chart.heatmap([1]).line([1])`:                              "takes no series",
		`chart.heatmap([1]).axes(y_range: (0, 1))`:                  "take only names",
		`chart.images(nn.ones(List(2, 8, 5, 4)))`:                   "x.reshape(-1, 1, 5, 4)",
		`chart.images(nn.ones(List(2, 1, 5, 4)), List("only one"))`: "1 label for 2 images of 5×4",
		`chart.images([1]).axes(x: "x")`:                            "only a title",
	} {
		n.fails(code, "RuntimeError", part)
	}
}
