package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/frame/frametest"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/testkit"
)

func linesOf(header string, rows int, line func(row int) string) string {
	lines := []string{header}
	for row := range rows {
		lines = append(lines, line(row))
	}
	return strings.Join(lines, "\n")
}

func TestAFilteredTableKeepsItsIndexOutAndItsMissingValues(t *testing.T) {
	path := csvFile(t, ",Unnamed: 0.1,x,y\n7,5,1,p\n3,2,-999,q\n9,8,3,q\n4,1,5,other\n")
	read := must(csv.Read(t.Context(), path, csv.Options{Format: csv.Format{MissingValues: []string{"-999"}}}, nil))
	plan := must(read.Plan().Filter(frametest.Compare("y", "!=", "other")))
	kept := must(plan.Collect(frame.In(t.Context()), frame.Unbounded()))
	e := savedEncoding(t, must(FromTable(plain(), kept, Options{Target: "y", Missing: "impute"})))
	later := must(e.ReadCSV(plain(), csvFile(t, "x\n-999\n4\n"), csv.Format{}, ""))
	wantEncoded(t, e, later, []float64{2, 4}, report.Imputed)
}

func TestAnEmptyTextInATableIsMissing(t *testing.T) {
	made := &frame.Table{Rows: 3, Columns: []*frame.Column{
		{Name: "x", Type: frame.Float64, Numbers: []float64{1, 2, 3}},
		{Name: "y", Type: frame.String, Texts: []string{"p", "", "q"}},
	}}
	wantError(t, failure(FromTable(plain(), made, Options{Target: "y"})), `row 1, column "y": the class is missing`)
	d := must(FromTable(plain(), made, Options{Target: "y", Missing: "drop"}))
	if !slices.Equal(d.Classes(), []string{"p", "q"}) {
		t.Errorf("the classes are %q", d.Classes())
	}
}

func TestAColumnThatOnlyDroppedRowsFilledIsRefused(t *testing.T) {
	path := csvFile(t, "x,note,y\n1,,p\n2,,q\n3,lost,\n")
	wantError(t, failure(ReadCSV(plain(), path, Options{Target: "y", Missing: "impute"})), `"note" has no values`)
}

func TestASurveysNumbersAmongSeveralWordsAreNotCategories(t *testing.T) {
	words := []string{"<18", "refused", "n.a.", "--", "old"}
	survey := func(values int) string {
		return linesOf("age,y", 200, func(row int) string {
			if row%7 == 0 {
				return words[row%5] + ",p"
			}
			return fmt.Sprint(18+row%values, ",q")
		})
	}
	_, err := ReadCSV(plain(), csvFile(t, survey(50)), Options{Target: "y"})
	wantError(t, err, `line 30, column "age": "--" is not a number, but 171 of the column's 200 cells are`)
	wantError(t, err, `missing_values: List("--", "<18", "n.a.", "old", "refused")`)
	dropping := Options{Missing: "drop", Format: csv.Format{MissingValues: words}}
	if d := datasetOf(t, survey(50), dropping); d.Rows() != 171 {
		t.Errorf("with the words as missing: %v", d)
	}
	if d := datasetOf(t, survey(5), Options{}); len(d.FeatureNames()) != 10 {
		t.Errorf("a scale of five: %q", d.FeatureNames())
	}
}

func TestAFeatureThatNumbersTheRowsIsReported(t *testing.T) {
	content := linesOf("PassengerId,year,deck_id,y", 30, func(row int) string {
		return fmt.Sprintf("%d,%d,%d,%d", 1+row, 1990+row, row%4, row/15)
	})
	_, w := datasetAndWarnings(t, content, Options{})
	if len(w) != 1 || w[0].Code != report.IdentifierFeature || !strings.Contains(w[0].Message, `List("PassengerId")`) {
		t.Errorf("the warnings are %+v", w)
	}
}

func TestOneColumnCannotStandForTwoOfAModels(t *testing.T) {
	e := savedEncoding(t, datasetOf(t, "t,T,y\n1,2,p\n3,4,q\n", Options{}))
	wantError(t, failure(e.ReadCSV(plain(), csvFile(t, "t,z\n1,2\n"), csv.Format{}, "")), `for both "t" and "T"`)
	_, _, err := e.Encode(plain(), datasetOf(t, "T,y\n1,p\n", Options{}))
	wantError(t, err, `for both "t" and "T"`)
}

func TestWorkOnRowsHeedsInterruptsAndTheMemoryLimit(t *testing.T) {
	for name, work := range map[string]func(*tensor.Context) error{
		"from_table": func(c *tensor.Context) error {
			return failure(FromTable(c, Iris().Head(150), Options{Target: "species"}))
		},
		"split":    func(c *tensor.Context) error { return failure(Iris().Split(c, SplitOptions{Test: 0.2})) },
		"describe": func(c *tensor.Context) error { return failure(Iris().Describe(c)) },
		"encode": func(c *tensor.Context) error {
			_, _, err := Iris().PlainEncoding().Encode(c, Iris())
			return err
		},
	} {
		c := plain()
		c.SetCancel(testkit.CancelAfter(t.Context(), 0))
		if err := work(c); !errors.Is(err, context.Canceled) {
			t.Errorf("%s after an interrupt: %v", name, err)
		}
		wantError(t, work(tensor.NewContext(tensor.Options{Memory: memory.NewBudget(100, nil)})), "--max-memory")
	}
}
