package dataset

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/testkit"
)

func TestWarningsOfManyColumnsAreOneEntry(t *testing.T) {
	const columns = 48
	var names []string
	for i := range columns {
		names = append(names, fmt.Sprintf("c%d_id", i))
	}
	file := func(cell func(row, column int) string) string {
		return linesOf(strings.Join(names, ",")+",y", 100, func(row int) (line string) {
			for column := range columns {
				line += cell(row, column) + ","
			}
			return line + "p"
		})
	}
	filled := func(text string) string {
		return file(func(row, column int) string { return map[bool]string{true: text, false: "7"}[row == column] })
	}
	encoding := func(train, later *Dataset) []report.Warning {
		_, warnings, err := savedEncoding(t, train).Encode(plain(), later)
		check(t, err)
		return warnings
	}
	gaps, asText := datasetOf(t, filled(""), Options{Missing: "impute"}), Options{Text: names}
	_, dropped := datasetAndWarnings(t, filled(""), Options{Missing: "drop"})
	_, numbering := datasetAndWarnings(t, file(func(row, _ int) string { return fmt.Sprint(row) }), Options{})
	for code, w := range map[report.Code][]report.Warning{
		report.RowsDropped: dropped, report.IdentifierFeature: numbering, report.Imputed: encoding(gaps, gaps),
		report.UnseenCategory: encoding(datasetOf(t, filled("old"), asText), datasetOf(t, filled("new"), asText)),
	} {
		if len(w) != 1 || w[0].Code != code || !slices.Equal(w[0].Names, names) || w[0].Values%columns != 0 ||
			!strings.HasPrefix(w[0].Message, "48 columns") {
			t.Errorf("%s: %+v", code, w)
		}
	}
	_, one := datasetAndWarnings(t, "x,y\n1,p\n,q\n", Options{Missing: "drop"})
	if one[0].Names != nil || one[0].Message != `1 of 2 rows were dropped, because "x" is missing in them.` {
		t.Errorf("one column: %+v", one)
	}
}

func TestATargetOfManyNumbersLooksMeasured(t *testing.T) {
	for _, c := range []struct {
		values, first, step int
		warns               bool
	}{{2700, 50_000, 100, true}, {2700, 0, 1, true}, {73, 18, 1, true}, {100, 0, 1, false}, {20, 100, 50, false}} {
		labels := make([]float64, 20_000)
		path := csvFile(t, linesOf("x,y", len(labels), func(row int) string {
			labels[row] = float64(c.first + row%c.values*c.step)
			return fmt.Sprintf("0,%.0f", labels[row])
		}))
		ctx, options := plain(), Options{Target: "y"}
		column := must(ctx.FromValues(tensor.Shape{len(labels), 1}, labels))
		for way, load := range map[string]func() (*Dataset, error){
			"csv":     func() (*Dataset, error) { return ReadCSV(ctx, path, options) },
			"tensors": func() (*Dataset, error) { return FromTensors(ctx, column, column, "") },
			"table": func() (*Dataset, error) {
				return FromTable(ctx, must(csv.Read(t.Context(), path, csv.Options{}, nil)), options)
			},
		} {
			classes, w := len(must(load()).classes), ctx.TakeWarnings()
			warned := len(w) == 1 && w[0].Code == report.TargetLooksMeasured && strings.Contains(w[0].Message, "regression")
			if classes != c.values || warned != c.warns {
				t.Errorf("%+v from %s: %d classes, %+v", c, way, classes, w)
			}
		}
		if must(ReadCSV(ctx, path, Options{Target: "y", Text: []string{"y"}})); ctx.TakeWarnings() != nil {
			t.Errorf("%+v: text does not settle it", c)
		}
	}
}

func TestADatasetAndAPredictionReportTheirFilesGuesses(t *testing.T) {
	const content = ",x,soil,y\n5,1,caf\x8e,p\n\"\",,,\n3,2,-,q\n"
	wantGuesses := func(w []report.Warning, arguments ...string) {
		t.Helper()
		if !slices.EqualFunc(w, arguments, func(w report.Warning, argument string) bool {
			return w.Code == report.FileGuess && w.Level == report.LevelNote && strings.Contains(w.Message, argument)
		}) {
			t.Errorf("want notes of %q, got %+v", arguments, w)
		}
	}
	d, w := datasetAndWarnings(t, content, Options{})
	if wantGuesses(w, "encoding:", "keep_empty_rows: true", "verbatim: true"); d.Rows() != 2 {
		t.Errorf("the dataset is %v", d)
	}
	format := csv.Format{Encoding: "macintosh", Verbatim: true, MissingText: []string{"-"}}
	d = datasetOf(t, content, Options{Missing: "impute", Format: format})
	if want := []string{"index", "x", "soil=(missing)", "soil=café"}; !slices.Equal(d.FeatureNames(), want) {
		t.Errorf("the features are %q", d.FeatureNames())
	}
	c, e := plain(), savedEncoding(t, d)
	later := must(e.ReadCSV(c, csvFile(t, content), csv.Format{Encoding: "macintosh"}, ""))
	wantGuesses(c.TakeWarnings(), "keep_empty_rows: true")
	wantEncoded(t, e, later, []float64{5, 1, 0, 1, 3, 2, 1, 0}, report.Imputed)
	later = must(e.ReadCSV(c, csvFile(t, content), csv.Format{Encoding: "macintosh", KeepEmptyRows: true}, ""))
	wantGuesses(c.TakeWarnings())
	wantEncoded(t, e, later, []float64{5, 1, 0, 1, 4, 1.5, 1, 0, 3, 2, 1, 0}, report.Imputed)
}

func TestTheColumnsOfAWideTensorAreCounted(t *testing.T) {
	c := tensor.NewContext(tensor.Options{Memory: memory.NewBudget(testkit.LiveHeap()+32<<20, nil)})
	features := must(c.Generate(tensor.Shape{2, 300_000}, func(part []float64, _ int) { clear(part) }))
	wantError(t, failure(FromTensors(c, features, must(c.FromValues(tensor.Shape{2, 1}, []float64{0, 1})), "")), "--max-memory")
}

func TestACategoryIsFoundWhateverItsLineBreaks(t *testing.T) {
	saved, both := indexNames([]string{"x\ny"}), indexNames([]string{"x\r\ny", "x\ny"})
	if got := [3]int{saved.find("x\r\ny"), both.find("x\r\ny"), both.find("x\ny")}; got != [3]int{0, 0, 1} {
		t.Errorf("found %v", got)
	}
}
