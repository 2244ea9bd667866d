package learn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"aner-kernel/internal/dataset"
	"aner-kernel/internal/report"
	"aner-kernel/internal/testkit"
)

// survey has 40 rows with gaps in x, and a target of either task.
func survey(t *testing.T, task string, change func(row int, cells []string)) *dataset.Dataset {
	lines := []string{"x,kind,y"}
	for row := range 40 {
		cells := []string{fmt.Sprint(math.Sin(float64(row))), []string{"ant", "bee", "cat"}[row%3], fmt.Sprint(row % 2)}
		if row%4 == 1 {
			cells[0] = ""
		}
		if row == 0 {
			cells[1] = "dog"
		}
		change(row, cells)
		lines = append(lines, strings.Join(cells, ","))
	}
	options := dataset.Options{Target: "y", Task: task, Missing: "impute"}
	return must(dataset.ReadCSV(plain(), csvFile(t, strings.Join(lines, "\n")), options))
}

func (l *lab) surveyPlan(task string) *Plan {
	if task == dataset.Regression {
		return must(Regressor(l.Context, networkOf(1, 5, 6, 1), PlanOptions{}))
	}
	return must(Classifier(l.Context, networkOf(1, 5, 6, 2), PlanOptions{}))
}

// Whatever half of a fold's rows hold, the other half must get the very same predictions.
func TestNothingOfAHeldOutFoldReachesItsFit(t *testing.T) {
	for _, task := range []string{dataset.Classification, dataset.Regression} {
		l, options := newLab(t), FitOptions{Epochs: 5, Rate: 0.05}
		predict := func(change func(int, []string)) (folds []int, byRow [][]float64) {
			v := must(l.surveyPlan(task).CrossValidate(l.Context, survey(t, task, change), Folding{Folds: 2, Seed: 3}, options))
			all := slices.Concat(v.pooled.predictions.values, v.pooled.predictions.probabilities)
			return v.folds, slices.Collect(slices.Chunk(all, len(all)/40))
		}
		folds, want := predict(func(int, []string) {})
		changes := map[string]func(cells []string){
			"the scaler and the median": func(cells []string) { cells[0] = "1000" },
			"the gaps":                  func(cells []string) { cells[0] = "" },
			"the categories":            func(cells []string) { cells[1] = "dog" },
		}
		if task == dataset.Regression {
			changes["the target's scale"] = func(cells []string) { cells[2] = "1e6" }
		}
		for what, change := range changes {
			_, got := predict(func(row int, cells []string) {
				if folds[row] == folds[0] && row >= 20 {
					change(cells)
				}
			})
			for row := range 20 { // and the other fold's fit shows that the change would have mattered
				if same := slices.Equal(got[row], want[row]); same != (folds[row] == folds[0]) {
					t.Errorf("%s, %s: row %d of fold %d got %v and then %v", task, what, row, folds[row], want[row], got[row])
				}
			}
		}
	}
}

func TestAFoldIsAFitOnTheOthers(t *testing.T) {
	onEachTarget(t, func(t *testing.T, l *lab) {
		data, options := dataset.Iris(), FitOptions{Epochs: 3, Rate: 0.05, BatchSize: 32, ClassWeights: ClassWeights{Balanced: true}}
		v := must(l.irisPlan().CrossValidate(l.Context, data, Folding{Folds: 4, Seed: 1}, options))
		train, heldOut, err := data.HoldOut(l.Context, v.folds, 2)
		check(t, err)
		e := must(must(l.irisPlan().Fit(l.Context, train, options)).Evaluate(l.Context, heldOut, Decision{}))
		wantNear(t, 0, must(v.Table().Column("loss")).Numbers[2:3], e.Loss())
		first := slices.Index(v.folds, 2)
		wantNear(t, 0, v.pooled.predictions.probabilities[3*first:][:3], e.predictions.probabilities[:3]...)
		if l.Pool.LiveBlocks() != 0 {
			t.Errorf("%d blocks are left", l.Pool.LiveBlocks())
		}
	})
}

func TestACrossValidationWarnsOnceOfItsCellsAndOfLeaks(t *testing.T) {
	l, folding, options := newLab(t), Folding{Folds: 4}, FitOptions{Epochs: 1, Rate: 0.05}
	must(l.surveyPlan("").CrossValidate(l.Context, survey(t, "", func(int, []string) {}), folding, options))
	if warnings := l.TakeWarnings(); len(warnings) != 2 || warnings[0].Values != 10 || warnings[1].Values != 1 {
		t.Errorf("10 gaps and one lonely category gave %+v", warnings)
	}
	split := irisSplit()
	options.Validation, options.Patience = split.Validation(), 2
	must(l.irisPlan().CrossValidate(l.Context, split.Train(), folding, options))
	l.wantCodes()
	must(l.irisPlan().CrossValidate(l.Context, dataset.Iris(), folding, options))
	l.wantCodes(report.HeldOutSeen)
	options.Validation = survey(t, "", func(int, []string) {})
	if !options.Validation.SharesRows(survey(t, "", func(int, []string) {})) || options.Validation.SharesRows(dataset.Iris()) {
		t.Error("rows are not known by their cells")
	}
}

func TestAnInterruptedCrossValidationKeepsAModelAndEndsItsProgress(t *testing.T) {
	l, ctx := newLab(t), testkit.CancelAfter(t.Context(), math.MaxInt)
	l.SetCancel(ctx)
	var fits int
	var ends []Progress
	options := FitOptions{
		Epochs: 2, Rate: 0.05,
		Gradients: func(epoch int, _ []float64) {
			if fits += 2 - epoch; fits == 3 {
				ctx.Looks.Store(0)
			}
		},
		Progress: func(p Progress) {
			if p.Done {
				ends = append(ends, p)
			}
		},
	}
	_, err := l.irisPlan().CrossValidate(l.Context, dataset.Iris(), Folding{Folds: 5}, options)
	stopped, _ := errors.AsType[*StoppedError](err)
	if !errors.Is(err, context.Canceled) || stopped.Model.Epochs() != 1 || len(ends) != 1 || ends[0].Fraction != 0.5 {
		t.Errorf("got %v, and the progress ended with %+v", err, ends)
	}
}
