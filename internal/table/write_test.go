package table

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestSaveCSVQuotesWhatItMustAndKeepsAnExistingFile(t *testing.T) {
	made := &Table{Rows: 3, Columns: []*Column{
		{Name: "a,b", Kind: Text, Texts: []string{`say "hi"`, "two\nlines", "plain"}},
		{Name: "x", Kind: Number, Numbers: []float64{820, 0, 1e-7}, Missing: []bool{false, true}},
	}}
	path := filepath.Join(t.TempDir(), "out.csv")
	if err := made.SaveCSV(t.Context(), path, false); err != nil {
		t.Fatal(err)
	}
	wantError(t, (&Table{Columns: made.Columns}).SaveCSV(t.Context(), path, false), "already exists", "overwrite: true")
	const want = "\"a,b\",x\n\"say \"\"hi\"\"\",820\n\"two\nlines\",\nplain,1e-07\n"
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("saved %q", got)
	}
	wantTable(t, want, Form{}, dump(made))
	if err := made.SaveCSV(t.Context(), path, true); err != nil {
		t.Error(err)
	}
}

func TestInertDisarmsFormulasOnly(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+A1": "'+A1", "-2+3": "'-2+3", "@SUM(A1)": "'@SUM(A1)", "\t=1": "'\t=1",
		"-1": "-1", "+2.5": "+2.5", "a=b": "a=b", "": "",
	} {
		if got := Inert(text); got != want {
			t.Errorf("Inert(%q) = %q, want %q", text, got, want)
		}
	}
}

// The sample standard deviation of 1, 2, 3, 10 is the root of 50/3.
func TestDescribe(t *testing.T) {
	read, err := ReadCSV(t.Context(), fileWith(t, "x,k\n1,a\n2,a\nNA,b\n10,\n3,a\n"), Form{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	const want = "column:String[x|k] type:String[Int64|String] count:Int64[4|4] missing:Int64[1|1] distinct:Int64[4|2] " +
		"mean:Float64[4|_] std:Float64[4.08248290463863|_] min:Float64[1|_] median:Float64[2.5|_] max:Float64[10|_]"
	if got, err := read.Describe(t.Context(), nil); err != nil || dump(got) != want {
		t.Errorf("got %s, %v", dump(got), err)
	}
}

func TestASortEndsSoonAfterAnInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	comparisons := 0
	err := Sort(ctx, rand.Perm(100_000), func(a, b int) int {
		if comparisons++; comparisons == 5000 {
			cancel()
		}
		return cmp.Compare(a, b)
	})
	if !errors.Is(err, context.Canceled) || comparisons > 6000 {
		t.Errorf("%d comparisons, and the error %v", comparisons, err)
	}
}
