package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAShareCountsAsWrittenInDecimal(t *testing.T) {
	for percent := range 100 {
		for rows := range 300 {
			if got, want := shareOf(rows, float64(percent)/100), (percent*rows+50)/100; got != want {
				t.Fatalf("%d%% of %d rows is %d, want %d", percent, rows, got, want)
			}
		}
	}
	if got := shareOf(1000, 5e-324); got != 0 {
		t.Errorf("the least fraction holds out %d", got)
	}
}

// visits has rows of patients, with up to most rows each, in no order. A class goes with the patient.
func visits(t *testing.T, random *rand.Rand, patients, most int, task string) *Dataset {
	var lines []string
	for patient := range patients {
		for range 1 + random.IntN(most) {
			lines = append(lines, fmt.Sprintf("p%d,%d,%v,%d", patient, patient, random.Float64(), patient%3/2))
		}
	}
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return datasetOf(t, "patient,age,x,y\n"+strings.Join(lines, "\n"), Options{Ignore: []string{"patient"}, Task: task})
}

func TestNoGroupIsInTwoPartsOrFolds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range int64(60) {
		const most = 6
		d := visits(t, random, 5+random.IntN(60), most, []string{Classification, Regression}[seed%2])
		group := []string{"Patient", "age"}[seed/2%2] // an ignored column, and a feature that tells the same rows apart
		s := must(d.Split(plain(), SplitOptions{Test: 0.25, Validation: 0.15, Seed: seed, Group: group}))
		folds := must(d.Folds(plain(), 5, seed, group))
		partOf, foldOf := map[string]*Dataset{}, map[string]int{}
		for _, part := range []*Dataset{s.train, s.validation, s.test} {
			for row, position := range part.rows {
				patient := part.CarriedCell(row, 0)
				if other, seen := partOf[patient]; seen && (other != part || foldOf[patient] != folds[position]) {
					t.Fatalf("seed %d: %s is divided", seed, patient)
				}
				partOf[patient], foldOf[patient] = part, folds[position]
			}
		}
		sizes := CountByClass(folds, 5)
		if s.train.Rows()+s.validation.Rows()+s.test.Rows() != d.Rows() || slices.Min(sizes) == 0 ||
			math.Abs(float64(s.test.Rows())-0.25*float64(d.Rows())) > most || slices.Max(sizes)-slices.Min(sizes) > 2*most {
			t.Errorf("seed %d: %v, and folds of %v", seed, s, sizes)
		}
		if alone := must(d.Split(plain(), SplitOptions{Test: 0.25, Seed: seed, Group: group})); !slices.Equal(alone.test.rows, s.test.rows) {
			t.Errorf("seed %d: the test rows depend on the validation", seed)
		}
	}
}

func TestFoldsAreStratifiedAndOfOneSize(t *testing.T) {
	for count := 2; count <= 11; count++ {
		folds := must(Wine().Folds(plain(), count, 7, ""))
		tallies := [][]int{make([]int, count), make([]int, count), make([]int, count), CountByClass(folds, count)}
		for row, fold := range folds {
			tallies[Wine().labels[row]][fold]++
		}
		for _, rows := range tallies {
			if slices.Max(rows)-slices.Min(rows) > 1 {
				t.Errorf("%d folds have these rows of each class, and in all: %v", count, tallies)
			}
		}
		if slices.Equal(folds, must(Wine().Folds(plain(), count, 8, ""))) {
			t.Errorf("the seed does not change %d folds", count)
		}
	}
}

func TestAnOrderedSplitHoldsOutTheLastRows(t *testing.T) {
	c := plain()
	s := must(Iris().Split(c, SplitOptions{Test: 0.2, Validation: 0.14, Ordered: true}))
	if all := countTo(150); !slices.Equal(s.test.rows, all[120:]) || !slices.Equal(s.validation.rows, all[99:120]) {
		t.Errorf("the test has %v, and the validation %v", s.test.rows, s.validation.rows)
	}
	if warnings := c.TakeWarnings(); len(warnings) != 1 || !strings.Contains(warnings[0].Message, `none of "virginica"`) {
		t.Errorf("a class without training rows gave %+v", warnings)
	}
}

func TestTooFewGroupsOrAMissingOneAreRefused(t *testing.T) {
	d := datasetOf(t, "site,ward,x,y\na,w,1,0\na,,2,1\nb,w,3,0\nb,w,4,1\n", Options{Ignore: []string{"site", "ward"}})
	split := func(options SplitOptions) error { return failure(d.Split(plain(), options)) }
	wantError(t, split(SplitOptions{Test: 0.3, Validation: 0.3, Group: "site"}), `"site" has only 2 groups`)
	wantError(t, split(SplitOptions{Test: 0.3, Group: "ward"}), `line 3, column "ward": the group is missing`)
	wantError(t, split(SplitOptions{Test: 0.3, Group: "y"}), "is the target")
	wantError(t, split(SplitOptions{Test: 0.3, Group: "sight"}), "group: ")
	wantError(t, split(SplitOptions{Test: 0.3, Group: "site", Ordered: true}), "not both")
	wantError(t, failure(d.Folds(plain(), 3, 1, "site")), `each of its 3 folds, but "site" has only 2 groups`)
	wantError(t, failure(d.Folds(plain(), 5, 1, "")), "only 4")
	wantError(t, failure(d.Folds(plain(), 1, 1, "")), "at least 2 folds")
	if s := must(d.Split(plain(), SplitOptions{Test: 0.9, Group: "site"})); s.train.Rows() != 2 {
		t.Errorf("holding out most of two groups gave %v", s)
	}
}

func TestTwoSpellingsOfAGroupAreOneGroup(t *testing.T) {
	ignoring := Options{Ignore: []string{"id"}}
	for _, ids := range [][4]any{{"P01", "p01", "NA", "NA"}, {"1", "1.0", "2", "02"}} {
		d := datasetOf(t, fmt.Sprintf("id,x,y\n%s,1,0\n%s,2,1\n%s,3,0\n%s,4,1\n", ids[:]...), ignoring)
		wantError(t, failure(d.Folds(plain(), 3, 1, "id")), "only 2 groups")
	}
	d := datasetOf(t, "id,x,y\n1,1,0\n2,2,1\nNA,3,0\n", ignoring)
	wantError(t, failure(d.Folds(plain(), 2, 1, "id")), `line 4, column "id": the group is missing`)
}

func TestUnevenPartsAndDatesAsCategoriesAreReported(t *testing.T) {
	text := "site,day,y\n"
	for row := range 90 {
		text += fmt.Sprintf("%d,%02d/08/2024,%d\n", min(row/9, 1), 1+row%30, row/88)
	}
	d, warnings := datasetAndWarnings(t, text, Options{})
	c := plain()
	must(d.Split(c, SplitOptions{Test: 0.5, Group: "site"}))
	must(d.Folds(c, 3, 1, ""))
	var all string
	for _, warning := range append(warnings, c.TakeWarnings()...) {
		all += warning.Message
	}
	for _, want := range []string{`"day" seems to hold dates`, "of 90 rows are held out", `Some folds have no rows of "1"`} {
		if !strings.Contains(all, want) {
			t.Errorf("%q is not among the warnings: %s", want, all)
		}
	}
}
