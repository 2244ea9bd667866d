package csv

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aner-kernel/internal/calendar"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/testkit"
)

var events = frame.Schema{
	{Name: "ok", Type: frame.Bool, Nullable: true}, {Name: "day", Type: frame.Date}, {Name: "at", Type: frame.Time},
}

func scanEvents(t *testing.T, rows string, warn func(report.Warning)) (*frame.Table, error) {
	plan, _ := Strict{}.Scan(fileWith(t, "ok,day,at\n"+rows), events)
	env := frame.In(t.Context())
	env.Warn = warn
	return plan.Collect(env, frame.Unbounded())
}

func TestAScanReadsTruthsDatesAndTimes(t *testing.T) {
	var warnings []report.Warning
	got, err := scanEvents(t, "TRUE,2024-02-29,2024-02-29 23:59:59.5\nfalse,1969-12-31,2024-03-01T01:30+02:00\n"+
		"1,2000-01-01,2000-01-01\n0,2000-01-02,2000-01-01T00:00:00Z\n,2000-01-03,2000-01-01 10:00\n",
		func(w report.Warning) { warnings = append(warnings, w) })
	testkit.Check(t, err)
	const want = "ok:Bool[true|false|true|false|_] day:Date[2024-02-29|1969-12-31|2000-01-01|2000-01-02|2000-01-03] " +
		"at:Time[2024-02-29 23:59:59.5|2024-02-29 23:30:00|2000-01-01 00:00:00|2000-01-01 00:00:00|2000-01-01 10:00:00]"
	if dump(got) != want {
		t.Errorf("got %s", dump(got))
	}
	if len(warnings) != 1 || warnings[0].Code != report.ZoneToUTC || warnings[0].Values != 2 {
		t.Errorf("the report has %v", warnings)
	}
	for row, parts := range map[string][]string{
		"yes,2000-01-01,2000-01-01": {`line 2, column "ok": "yes" is not a valid Bool`},
		"1,03/04/2021,2000-01-01":   {`column "day": "03/04/2021" is not written as in ISO 8601`, "to_date"},
		"1,2023-02-29,2000-01-01":   {"a day that its month does not have"},
		"1,2000-01-01,":             {`column "at"`, "not nullable"},
	} {
		_, err := scanEvents(t, row, nil)
		wantError(t, err, parts...)
	}
}

func randomTable(random *rand.Rand, rows int) *frame.Table {
	texts := []string{"a", " b", "c,d", `"`, "two\nlines", "é", "東京", "x y", "-1", "\r"}
	made := &frame.Table{Rows: rows}
	for _, kind := range []*frame.Type{frame.String, frame.Int64, frame.Float64, frame.Bool, frame.Date, frame.Time} {
		c := frame.NewColumn(kind.String(), kind, rows)
		made.Columns = append(made.Columns, c)
		for range rows {
			day := calendar.FirstDate + calendar.Date(random.Int64N(int64(calendar.LastDate-calendar.FirstDate)))
			switch {
			case random.IntN(3) == 0:
				c.AppendMissing()
			case kind == frame.String:
				c.Texts = append(c.Texts, texts[random.IntN(len(texts))])
			case kind == frame.Float64:
				c.Numbers = append(c.Numbers, random.NormFloat64()*math.Pow10(random.IntN(32)-9))
			default:
				c.Integers = append(c.Integers, map[*frame.Type]int64{
					frame.Int64: int64(random.Uint64()) >> random.IntN(64), frame.Bool: random.Int64N(2),
					frame.Date: int64(day), frame.Time: int64(day.Start()) + random.Int64N(int64(calendar.Day)),
				}[kind])
			}
		}
	}
	return made
}

func TestWhatIsSavedScansBackTheSame(t *testing.T) {
	withFourCores(t)
	made := randomTable(rand.New(rand.NewPCG(1, 2)), 25_000)
	made.Columns[0].Texts[slices.Index(made.Columns[0].Texts, "a")] = strings.Repeat("long", 100_000)
	for threads, name := range []string{"f.csv.zst", "f.csv", "f.csv.gz"} {
		path, env := filepath.Join(t.TempDir(), name), frame.In(t.Context())
		env.Threads = threads
		testkit.Check(t, Save(env, made, path, false))
		plan, _ := Strict{}.Scan(path, made.Schema())
		got, err := plan.Collect(env, frame.Unbounded())
		testkit.Check(t, err)
		for i, c := range got.Columns {
			if want := made.Columns[i]; !slices.Equal(c.Texts, want.Texts) || !slices.Equal(c.Integers, want.Integers) ||
				!slices.Equal(c.Numbers, want.Numbers) || !slices.Equal(c.Missing, want.Missing) {
				t.Errorf("%s: the column %s differs", name, c.Name)
			}
		}
	}
}

// counting is a file whose first column counts its rows, and whose second cannot be read.
func counting(t *testing.T, rows int, end string) (source *strictFile, content string) {
	var text strings.Builder
	text.WriteString("n,unreadable,gaps\n")
	for row := range rows {
		fmt.Fprintf(&text, "%d,x,%s\n", row, []string{"", "1"}[row%2])
	}
	schema := frame.Schema{
		{Name: "n", Type: frame.Int64}, {Name: "unreadable", Type: frame.Date},
		{Name: "gaps", Type: frame.Int64, Nullable: true},
	}
	return &strictFile{name: fileWith(t, text.String()+end), schema: schema}, text.String() + end
}

func TestBatchesAreSmallAndTheirOwnAndPrecedeAFault(t *testing.T) {
	const rows = 100_000
	source, _ := counting(t, rows, "oops,x,\n1,x,oops\n")
	env := frame.In(t.Context())
	env.Budget = withRoomFor(16 << 20)
	var batches []*frame.Table
	origin, err := source.Read(env, []bool{true, false, true}, func(batch *frame.Table) error {
		batches = append(batches, batch)
		return nil
	})
	wantError(t, err, `line 100002, column "n": "oops"`)
	next := int64(0)
	for _, b := range batches {
		n, gaps := b.Columns[0], b.Columns[2]
		if b.Columns[1] != nil || n.Len() != b.Rows || gaps.Len() != b.Rows || len(gaps.Missing) > b.Rows ||
			!gaps.Missing[len(gaps.Missing)-1] || 16*b.Rows > 2*env.BatchBytes() {
			t.Fatalf("the batch of %d rows from row %d is not in order", b.Rows, next)
		}
		for row, value := range n.Integers {
			if value != next || gaps.IsMissing(row) != (next%2 == 0) {
				t.Fatalf("row %d is wrong", next)
			}
			next++
		}
	}
	if next != rows || origin.Scanned != rows || len(batches) < 2 {
		t.Errorf("%d batches have %d rows, of %d scanned", len(batches), next, origin.Scanned)
	}
}

func TestAScanOfManyDifferentTextsKeepsFewOfThem(t *testing.T) {
	const columns, rows = 20, 10_000
	var schema frame.Schema
	var text strings.Builder
	for i := range columns {
		schema = append(schema, frame.Field{Name: fmt.Sprint(i), Type: frame.String})
	}
	for cell := range columns * rows {
		fmt.Fprint(&text, cell, []string{"\n", ","}[min(1, (cell+1)%columns)])
	}
	source := &strictFile{Strict: Strict{Names: schema.Names()}, name: fileWith(t, text.String()), schema: schema}
	env := frame.In(t.Context())
	env.Budget = withRoomFor(6 << 20)
	origin, err := source.Read(env, slices.Repeat([]bool{true}, columns), func(*frame.Table) error { return nil })
	if err != nil || origin.Scanned != rows {
		t.Errorf("%d rows, %v", origin.Scanned, err)
	}
}

func TestAScanThatIsEndedEarlyLeavesItsDigestForLater(t *testing.T) {
	source, content := counting(t, 100_000, "")
	env, enough := frame.In(t.Context()), errors.New("enough")
	env.Budget = withRoomFor(16 << 20)
	origin, err := source.Read(env, make([]bool, 3), func(*frame.Table) error { return enough })
	if !errors.Is(err, enough) || origin.SHA256 != "" || origin.Files == nil ||
		origin.Scanned == 0 || origin.Scanned == 100_000 {
		t.Fatalf("error = %v, with %+v", err, origin)
	}
	origin, err = source.Read(env, make([]bool, 3), func(*frame.Table) error { return nil })
	if err != nil || origin.SHA256 != fmt.Sprintf("%x", sha256.Sum256([]byte(content))) || origin.Files != nil {
		t.Errorf("error = %v, with %+v", err, origin)
	}
}
