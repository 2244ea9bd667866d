package dataset

import (
	"slices"
	"strings"
	"testing"

	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/report"
)

func TestClassesAreSortedWhateverTheRowOrder(t *testing.T) {
	for labels, want := range map[string]string{
		"dog cat bird": "bird cat dog", "bird dog cat": "bird cat dog", "7 3 5 3": "3 5 7",
		"10 9 -1 9.0": "-1 9 10", "None NA EU": "EU NA None", "aa Aa AA": "AA Aa aa", "b10 b9 1": "1 b10 b9",
	} {
		d := datasetOf(t, "x,y\n0,"+strings.ReplaceAll(labels, " ", "\n0,"), Options{})
		if got := strings.Join(d.Classes(), " "); got != want {
			t.Errorf("%s gives the classes %s, want %s", labels, got, want)
		}
	}
}

func TestAFileWithOneClassKeepsTheModelsNumbering(t *testing.T) {
	dogs := datasetOf(t, "x,y\n1,dog\n2,dog\n", Options{})
	if got, err := dogs.LabelsFor([]string{"bird", "cat", "dog"}); err != nil || !slices.Equal(got, []int{2, 2}) {
		t.Errorf("labels = %v, %v", got, err)
	}
	_, err := dogs.LabelsFor([]string{"bird", "cat"})
	wantError(t, err, `rows.csv, line 2: the class "dog" is not one of the model's`)
	padded := datasetOf(t, "x,y\n1,02\n", Options{})
	if got, err := padded.LabelsFor([]string{"01", "02", "other"}); err != nil || got[0] != 1 {
		t.Errorf("labels = %v, %v", got, err)
	}
}

func TestAByteOrderMarkIsNotPartOfTheFirstName(t *testing.T) {
	d := datasetOf(t, "\ufeff\"Y\",Leaf Size\nNA,1\nEU,2\n", Options{})
	if !slices.Equal(d.FeatureNames(), []string{"Leaf Size"}) || !slices.Equal(d.labels, []int{1, 0}) {
		t.Errorf("features %q, labels %v", d.FeatureNames(), d.labels)
	}
}

func TestColumnsAreMatchedByNameAtPrediction(t *testing.T) {
	train := datasetOf(t, "id,a,soil,b,y\n7,1,clay,2,p\n8,3,3+,4,q\n9,3,sand,4,q\n", Options{Ignore: []string{"ID"}})
	e := savedEncoding(t, train)
	if want := []string{"a", "soil=3+", "soil=clay", "soil=sand", "b"}; !slices.Equal(e.FeatureNames(), want) {
		t.Errorf("features = %q", e.FeatureNames())
	}
	read := func(content string) (*Dataset, error) {
		return e.ReadCSV(plain(), csvFile(t, content), csv.Format{}, "")
	}
	d, err := read("B;Soil;A;id;prediction\n2,5;sand;1;007;old\n4;peat;3;=1+1;\n")
	if err != nil {
		t.Fatal(err)
	}
	wantEncoded(t, e, d, []float64{1, 0, 0, 1, 2.5, 3, 0, 0, 0, 4}, report.UnseenCategory)

	_, err = read("a,soil\n1,clay\n")
	wantError(t, err, `there is no column "b"`)
	_, err = read("a,soil,b\nbig,clay,1\n")
	wantError(t, err, `line 2, column "a": "big" is not a number`)
	d, _ = read("a,soil,b\n1,clay,2\n1,clay,NA\n")
	_, _, err = e.Encode(plain(), d)
	wantError(t, err, `line 3, column "b": the value is missing`)
	wantError(t, e.SameColumns(Iris().PlainEncoding()), "other columns")
}

func TestOnlyTrainingRowsTeachMediansAndCategories(t *testing.T) {
	options := Options{Missing: "impute", Format: csv.Format{MissingValues: []string{"-999"}}}
	d, w := datasetAndWarnings(t, "x,soil,y\n1,clay,p\n4,,p\n-999,clay,q\n100,peat,q\n,,q\n5,clay,\n", options)
	if d.Rows() != 5 || len(w) != 1 || w[0].Code != report.RowsDropped {
		t.Errorf("a row without a class: %d rows, %+v", d.Rows(), w)
	}
	e := savedEncoding(t, rowsFrom(d, 0, 3))
	wantEncoded(t, e, rowsFrom(d, 3, 5), []float64{100, 0, 0, 0, 2.5, 1, 0, 0},
		report.Imputed, report.UnseenCategory)

	later, err := e.ReadCSV(plain(), csvFile(t, "x,soil\n-999,clay\n"), csv.Format{}, "")
	if err != nil {
		t.Fatal(err)
	}
	wantEncoded(t, e, later, []float64{2.5, 0, 1, 0}, report.Imputed)
}

func TestTruthValuesMatchAsASpreadsheetSavesThem(t *testing.T) {
	e := savedEncoding(t, datasetOf(t, "on,y\ntrue,p\nfalse,q\n", Options{}))
	wantEncoded(t, e, datasetOf(t, "on,y\nTRUE,p\nFALSE,q\n", Options{}), []float64{0, 1, 1, 0})
}

func TestDroppedRowsAreCountedOnce(t *testing.T) {
	d, w := datasetAndWarnings(t, "a,b,note,y\n1,2,,p\nNA,2,,p\nnan,,,gone\n3,,,q\n4,5,,q\n",
		Options{Missing: "drop", Ignore: []string{"note"}})
	if !slices.Equal(encoded(t, d), []float64{1, 2, 4, 5}) || len(d.Classes()) != 2 ||
		len(w) != 1 || w[0].Values != 3 || !slices.Equal(w[0].Names, []string{"a", "b"}) {
		t.Errorf("features %v, classes %v, warnings %+v", encoded(t, d), d.Classes(), w)
	}
}

func TestADatasetThatCannotBeLearntFromIsRefused(t *testing.T) {
	var measured strings.Builder
	for i := range 25 {
		measured.WriteString("1,0." + strings.Repeat("7", 1+i%13) + string(rune('1'+i/13)) + "\n")
	}
	const ids = "id,x,y\na1,1,p\na2,1,p\na3,1,p\na4,1,q\na5,1,q\na6,1,q\n"
	for content, want := range map[string]string{
		"x,y\n1,p\n\n,q\n":                `rows.csv, line 4, column "x": the value is missing; pass missing: "drop"`,
		"x,y\n1,p\nn/a,q\n":               `line 3, column "x": the value "n/a" counts as missing`,
		"x,y\n1,0\n2,NA\n":                `the class "NA" counts as missing`,
		"x,y\n1,p\n2,\n":                  `line 3, column "y": the class is missing`,
		"x,z,y\n1,,p\n2,,q\n":             `"z" has no values; pass ignore: List("z")`,
		"x,label\n1,p\n":                  `target: `,
		"y\np\nq\n":                       "no column to learn from",
		"x,y\n1,fern\n2,Fern.\n3,fern\n":  `line 3, column "y": "Fern." looks like another spelling of "fern"`,
		"x,y\n1.5 cm,p\n2 cm,q\n3 cm,q\n": `"3 cm" is a number with a unit`,
		"x,y\n1,No\n2,no\n3,Yes\n":        "looks like another spelling",
		"x,y\n":                           "no rows",
		ids:                               `looks like an identifier`,
		"x,y\n" + measured.String():       "does not look like a column of classes",
	} {
		_, err := ReadCSV(plain(), csvFile(t, content), Options{Target: "y"})
		wantError(t, err, want)
	}
	for want, options := range map[string]Options{
		`missing must be`:   {Target: "y", Missing: "mean"},
		`cannot be ignored`: {Target: "y", Ignore: []string{"Y"}},
		`no column "idd"`:   {Target: "y", Ignore: []string{"idd"}},
	} {
		_, err := ReadCSV(plain(), csvFile(t, ids), options)
		wantError(t, err, want)
	}
	if d := datasetOf(t, ids, Options{Text: []string{"id", "x"}}); len(d.FeatureNames()) != 7 {
		t.Errorf("as categories: %q", d.FeatureNames())
	}
}

func TestADamagedEncodingIsRefused(t *testing.T) {
	for want, e := range map[string]Encoding{
		"no columns":       {},
		`"a" twice`:        {{Name: "a", Kind: numberColumn}, {Name: "a", Kind: numberColumn}},
		"unknown kind":     {{Name: "a", Kind: "date"}},
		"has 0 categories": {{Name: "a", Kind: categoryColumn}},
		`"p" twice`:        {{Name: "a", Kind: categoryColumn, Categories: []string{"p", "p"}}},
	} {
		wantError(t, e.Validate(), want)
	}
}
