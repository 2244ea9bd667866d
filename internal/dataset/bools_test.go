package dataset

import (
	"slices"
	"testing"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/report"
)

func typedTable() *frame.Table {
	return &frame.Table{Rows: 4, Columns: []*frame.Column{
		{Name: "member", Type: frame.Bool, Integers: []int64{1, 0, 0, 1}, Missing: []bool{false, true}},
		{Name: "late", Type: frame.Bool, Integers: []int64{1, 1, 0, 0}},
		{Name: "day", Type: frame.Date, Integers: []int64{0, 1, 2, 31}},
		{Name: "at", Type: frame.Time, Integers: []int64{0, 1, 2, 1_500_000}},
	}}
}

func TestBoolsAreFeaturesAndClasses(t *testing.T) {
	options := Options{Target: "late", Ignore: []string{"day", "at"}, Missing: "impute"}
	d := must(FromTable(plain(), typedTable(), options))
	if !slices.Equal(d.Classes(), []string{"false", "true"}) || !slices.Equal(d.labels, []int{1, 1, 0, 0}) ||
		!slices.Equal(d.FeatureNames(), []string{"member"}) {
		t.Errorf("classes %q, labels %v, features %q", d.Classes(), d.labels, d.FeatureNames())
	}
	if day, at := d.CarriedCell(3, 0), d.CarriedCell(3, 1); day != "1970-02-01" || at != "1970-01-01 00:00:01.5" {
		t.Errorf("it carries %s and %s", day, at)
	}
	described := must(d.Describe(plain()))
	if described.Columns[1].Texts[0] != "Bool" || described.Columns[4].Integers[0] != 2 {
		t.Errorf("it is described as %v with %v values", described.Columns[1], described.Columns[4])
	}
	e := savedEncoding(t, d)
	wantEncoded(t, e, d, []float64{1, 1, 0, 1}, report.Imputed)

	later := func(content string) *Dataset { return must(e.ReadCSV(plain(), csvFile(t, content), csv.Format{}, "")) }
	spellings := later("member\ntrue\nFALSE\nTrue\nf\n1\n0.0\nNA\n")
	wantEncoded(t, e, spellings, []float64{1, 0, 1, 0, 1, 0, 1}, report.Imputed)
	wantEncoded(t, e, datasetOf(t, "member,y\nfalse,p\ntrue,q\n", Options{}), []float64{0, 1})
	wantEncoded(t, e, datasetOf(t, "member,y\n1,p\n0,q\n", Options{}), []float64{1, 0})
	for _, wrong := range []string{"maybe", "2"} {
		_, _, err := e.Encode(plain(), later("member\ntrue\n"+wrong+"\n"))
		wantError(t, err, `line 3, column "member": "`+wrong+`" is neither true nor false`)
	}

	words := savedEncoding(t, datasetOf(t, "member,y\nFALSE,p\nTRUE,q\n", Options{}))
	wantEncoded(t, words, rowsFrom(d, 2, 4), []float64{1, 0, 0, 1})
}

func TestDatesAndTimesMustBeIgnored(t *testing.T) {
	for want, options := range map[string]Options{
		`"day" is a Date, which is not a feature; pass ignore: List("day")`: {Target: "late", Text: []string{"day"}},
		`"at" is a Time, which is not a feature`:                            {Target: "late", Ignore: []string{"day"}},
		`the target "day" is a Date`:                                        {Target: "day"},
	} {
		wantError(t, failure(FromTable(plain(), typedTable(), options)), want)
	}
}
