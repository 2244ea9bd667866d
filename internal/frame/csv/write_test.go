package csv

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/testkit"
)

func TestSaveCSVQuotesWhatItMustAndKeepsAnExistingFile(t *testing.T) {
	made := &frame.Table{Rows: 3, Columns: []*frame.Column{
		{Name: "a,b", Type: frame.String, Texts: []string{`say "hi"`, "two\nlines", "plain"}},
		{Name: "x", Type: frame.Float64, Numbers: []float64{820, 0, 1e-7}, Missing: []bool{false, true}},
	}}
	path := filepath.Join(t.TempDir(), "out.csv")
	if err := Save(frame.In(t.Context()), made, path, false); err != nil {
		t.Fatal(err)
	}
	wantError(t, Save(frame.In(t.Context()), &frame.Table{Columns: made.Columns}, path, false),
		"already exists", "overwrite: true")
	const want = "\"a,b\",x\n\"say \"\"hi\"\"\",820\n\"two\nlines\",\nplain,1e-07\n"
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("saved %q", got)
	}
	wantTable(t, want, Format{}, dump(made))
	if err := Save(frame.In(t.Context()), made, path, true); err != nil {
		t.Error(err)
	}
}

func TestCellsAreSavedAsTheyPrint(t *testing.T) {
	made := randomTable(rand.New(rand.NewPCG(3, 4)), 2000)
	var got, want strings.Builder
	testkit.Check(t, writeTable(frame.In(t.Context()), &got, made, true))
	testkit.Check(t, WriteRows(t.Context(), &want, made.Names(), made.Rows, func(cells []string, row int) {
		for i, c := range made.Columns {
			cells[i] = c.Format(row)
		}
	}))
	if diff := cmp.Diff(want.String(), got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyFormulasAreEscaped(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+A1": "'+A1", "-2+3": "'-2+3", "@SUM(A1)": "'@SUM(A1)", "\t=1": "'\t=1",
		"-1": "-1", "+2.5": "+2.5", "a=b": "a=b", "": "",
	} {
		if got := EscapeFormula(text); got != want {
			t.Errorf("EscapeFormula(%q) = %q, want %q", text, got, want)
		}
	}
}

// The sample standard deviation of 1, 2, 3, 10 is the root of 50/3.
func TestDescribe(t *testing.T) {
	read, err := Read(t.Context(), fileWith(t, "x,k\n1,a\n2,a\nNA,b\n10,\n3,a\n"), Options{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	const want = "column:String[x|k] type:String[Int64|String] count:Int64[4|4] missing:Int64[1|1] distinct:Int64[4|2] " +
		"mean:Float64[4|_] std:Float64[4.08248290463863|_] min:Float64[1|_] median:Float64[2.5|_] max:Float64[10|_]"
	if got, err := read.Describe(t.Context(), nil); err != nil || dump(got) != want {
		t.Errorf("got %s, %v", dump(got), err)
	}
}
