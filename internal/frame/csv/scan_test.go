package csv

import (
	"crypto/sha256"
	"fmt"
	"math"
	"strings"
	"testing"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/frametest"
)

const counties = "fips,year,rate\r\n53001,2001,144\r\n\"5,3\",2002,NA\r\n53001,2003,-0.5\r\nNA,2004,1e3"

const countiesRead = "fips:String[53001|5,3|53001|NA] year:Int64[2001|2002|2003|2004] " +
	"rate:Float64[144|_|-0.5|1000]"

func scanCounties(t *testing.T, content string) *frame.Plan {
	t.Helper()
	schema := frame.Schema{
		{Name: "fips", Type: frame.String}, {Name: "year", Type: frame.Int64},
		{Name: "rate", Type: frame.Float64, Nullable: true},
	}
	plan, err := Strict{MissingToken: "NA"}.Scan(fileWith(t, content), schema)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func collected(t *testing.T, plan *frame.Plan, conditions ...*frame.Expr) *frame.Table {
	t.Helper()
	var err error
	for _, condition := range conditions {
		if plan, err = plan.Filter(condition); err != nil {
			t.Fatal(err)
		}
	}
	result, err := plan.Collect(frame.In(t.Context()), frame.Unbounded())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestScanKeepsToItsSchema(t *testing.T) {
	for _, content := range []string{counties, utf8Mark + counties + "\r\n", strings.ReplaceAll(counties, "\r", "") + "\n\n\"\""} {
		if got := dump(collected(t, scanCounties(t, content))); got != countiesRead {
			t.Errorf("%q gives %s", content, got)
		}
	}
	if got := collected(t, scanCounties(t, "fips,year,rate\n\" a\r\n\",1,2\n")); got.Columns[0].Texts[0] != " a\r\n" {
		t.Errorf("a text was changed to %q", got.Columns[0].Texts[0])
	}
}

func TestScanNamesAnotherForm(t *testing.T) {
	const header = "fips,year,rate\n"
	for content, want := range map[string]string{
		"fips;year;rate\n1;2;3,5\n":        "separated by semicolons",
		"fips\tyear\trate\n1\t2\t3\n":      "separated by tabs",
		"sep=,\n" + counties:               `"sep=" line`,
		"Counties\n\n" + counties:          "title rows",
		"fips,year,rate\r1,2,3\r":          "CR alone",
		header + "1,2,3\r4,5,6\n":          "line 2: the line ends with CR alone",
		"FIPS, Year,rate\n1,2,3\n":         "letter case or spacing",
		",fips,year,rate\n0,1,2,3\n":       "unnamed first column",
		"fips,year,rate,,\n1,2,3,,\n":      "empty columns",
		"year,fips,rate\n1,2,3\n":          `the columns are "year", "fips", "rate"`,
		header + "caf\xe9,2,3\n":           "Windows-1252",
		header + "1,\"2,001\",3\n":         "thousands separator",
		header + "1,2, 3\n":                `line 2, column "rate": " 3"`,
		encodeAs(windowsUnicode, counties): "UTF-16",
	} {
		_, err := scanCounties(t, content).Collect(frame.In(t.Context()), frame.Unbounded())
		wantError(t, err, want, "data.read_csv")
	}
	for row, want := range map[string]string{
		"1,NA,3": "not nullable", "1,2,": `only the missing_token, "NA"`, "1,2.5,3": `"2.5" is not a valid Int64`,
		"1,2,inf": `"inf" is not a valid Float64`, "1,2": "a comma for each empty cell",
		"1,1_000,3": "not a valid Int64",
	} {
		_, err := scanCounties(t, header+row).Collect(frame.In(t.Context()), frame.Unbounded())
		wantError(t, err, want, "line 2")
	}
}

func TestFiltersGiveTheSameRowsOfAFileAndOfATable(t *testing.T) {
	either := frametest.Apply("||", frametest.Compare("year", "<", 2001.5), frametest.Compare("rate", ">=", int64(1000)))
	file := scanCounties(t, counties)
	for want, conditions := range map[string][]*frame.Expr{
		"[2001 2003]":      {frametest.Compare("fips", "==", "53001")},
		"[2003 2004]":      {frametest.Compare("rate", "!=", 144.0)},
		"[2001 2004]":      {either},
		"[2004]":           {either, frametest.Compare("fips", ">", "6")},
		"[2001 2002]":      {frametest.Compare("year", "<=", int64(2002))},
		"[2001 2003 2004]": {frametest.Compare("rate", "<", math.Inf(1))},
		"[]":               {frametest.Compare("year", ">", int64(2004))},
	} {
		for _, plan := range []*frame.Plan{file, collected(t, file).Plan()} {
			if got := fmt.Sprint(collected(t, plan, conditions...).Columns[1].Integers); got != want {
				t.Errorf("%v: years %s, want %s", conditions, got, want)
			}
		}
	}
	_, err := file.Filter(frametest.Compare("fips", "==", int64(53001)))
	wantError(t, err, `"fips" holds String values`, "53001")
	_, err = file.Filter(frametest.Compare("county", "==", "x"))
	wantError(t, err, `no column "county"`, `"fips", "year", "rate"`)
}

func TestBoundsAreInclusiveAndCountWhatIsReturned(t *testing.T) {
	plan, _ := scanCounties(t, counties).Filter(frametest.Compare("fips", "==", "53001"))
	const bytes = 2 * (5 + 8 + 8)
	if _, err := plan.Collect(frame.In(t.Context()), frame.Bounds{Rows: 2, Bytes: bytes}); err != nil {
		t.Error(err)
	}
	_, err := plan.Collect(frame.In(t.Context()), frame.Bounds{Rows: 1, Bytes: bytes})
	wantError(t, err, "max_rows: 1")
	_, err = plan.Collect(frame.In(t.Context()), frame.Bounds{Rows: 2, Bytes: bytes - 1})
	wantError(t, err, "max_bytes: 41")
}

func TestProvenanceTracesATableToItsFile(t *testing.T) {
	file := scanCounties(t, counties)
	parent := collected(t, file, frametest.Compare("year", ">", int64(2001)))
	child := collected(t, parent.Plan(), frametest.Compare("fips", "==", "NA"))
	digest := fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(counties)))
	receipt := `{"rows_scanned":3,"rows_returned":1,"source_sha256":` + digest
	schema := `"schema":[{"name":"fips","type":"String","nullable":false},` +
		`{"name":"year","type":"Int64","nullable":false},{"name":"rate","type":"Float64","nullable":true}]`
	recipe := `{"source":{"kind":"table","sha256":` + digest + `},` + schema + `,"condition":"col(\"fips\") == \"NA\"",` +
		fmt.Sprintf(`"parent":{"source":{"kind":"scan_csv","missing_token":"NA","path":%q,`, file.Path()) +
		`"sha256":` + digest + `},` + schema + `,"condition":"col(\"year\") > 2001","parent":null}}`
	whole := receipt + `,"scanned_rows":3,"returned_rows":1}`
	if got, err := child.Receipt(t.Context(), Digest); got != whole || err != nil {
		t.Errorf("receipt = %s, %v", got, err)
	}
	want := fmt.Sprintf(`%s,"recipe":%s,"recipe_sha256":"%x","receipt":%s}`,
		receipt, recipe, sha256.Sum256([]byte(recipe)), whole)
	if got, err := child.Provenance(t.Context(), nil, Digest); got != want || err != nil {
		t.Errorf("provenance = %s, %v\nwant %s", got, err, want)
	}
	if where := child.Locate(0); !strings.HasSuffix(where, "f.csv, line 5") {
		t.Errorf("the row is said to come from %s", where)
	}
}

func TestAScanOfManyBatchesLosesNothing(t *testing.T) {
	const rows = 5000
	var content strings.Builder
	content.WriteString("fips,year,rate\n")
	for row := range rows {
		fmt.Fprintf(&content, "\"a\n%d\",%d,%s\n", row, row, map[bool]string{true: "NA", false: "1"}[row%7 == 0])
	}
	got := collected(t, scanCounties(t, content.String()), frametest.Compare("year", ">", int64(0)))
	for row := 1; row < rows; row++ {
		if got.Columns[0].Texts[row-1] != fmt.Sprint("a\n", row) || got.Columns[2].IsMissing(row-1) != (row%7 == 0) ||
			!strings.HasSuffix(got.Locate(row-1), fmt.Sprint(" line ", 2+2*row)) {
			t.Fatalf("row %d is wrong", row)
		}
	}
	if got.Rows != rows-1 || got.Origin.Scanned != rows {
		t.Errorf("%d rows of %d", got.Rows, got.Origin.Scanned)
	}
	// Of two faults, the one on the earlier line is told.
	broken := scanCounties(t, content.String()+"a,b,c\n")
	_, err := broken.Collect(frame.In(t.Context()), frame.Bounds{Rows: rows - 1, Bytes: math.MaxInt64})
	wantError(t, err, "max_rows")
	_, err = broken.Collect(frame.In(t.Context()), frame.Unbounded())
	wantError(t, err, "line 10002")
}
