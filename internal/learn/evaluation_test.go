package learn

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aner-kernel/internal/dataset"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/testkit"
	"aner-kernel/internal/training"
)

// evaluationOf scores a model that gives these probabilities, row after row.
func evaluationOf(l *lab, decision Decision, probabilities []float64, truths ...int) *Evaluation {
	outputs := make([]float64, len(probabilities))
	for i, p := range probabilities {
		outputs[i] = math.Log(p)
	}
	classes := []string{"a", "b", "c"}[:len(outputs)/len(truths)]
	data := matrixData(outputs, classes, truths...)
	return must(passThrough(data, classes...).Evaluate(l.Context, data, decision))
}

func (l *lab) confusionOf(e *Evaluation) []float64 {
	return must(l.Values(must(e.Confusion(l.Context))))
}

func TestAClassThatIsAbsentKeepsItsPlace(t *testing.T) {
	l := newLab(t)
	e := evaluationOf(l, Decision{}, []float64{0.7, 0.2, 0.1, 0.1, 0.8, 0.1}, 0, 1)
	wantNear(t, 1e-12, []float64{e.Loss(), must(e.Scores("")).F1, must(e.AUC(l.Context, ""))}, 0.2899092476264711, 1, 1)
	wantNear(t, 0, l.confusionOf(e), 1, 0, 0, 0, 1, 0, 0, 0, 0)
	wantError(t, failure(e.AUC(l.Context, "c")), "0 of the 2")
	wantError(t, failure(e.Scores("d")), `there is no class "d"`)
}

func TestConfusionAndScoresByClass(t *testing.T) {
	l, a, b := newLab(t), []float64{0.8, 0.1, 0.1}, []float64{0.1, 0.8, 0.1}
	e := evaluationOf(l, Decision{}, slices.Concat(a, a, a, b, b, a, a), 0, 0, 0, 0, 1, 1, 2)
	wantNear(t, 0, l.confusionOf(e), 3, 1, 0, 1, 1, 0, 1, 0, 0)
	first, last := must(e.Scores("a")), must(e.Scores("c"))
	_, baseline := e.Baseline()
	got := []float64{must(e.Scores("")).F1, first.Precision, first.Recall, last.Precision, e.Accuracy(), baseline}
	wantNear(t, 1e-12, got, 7.0/18, 0.6, 0.75, 0, 4.0/7, 4.0/7)
}

func TestWilsonInterval(t *testing.T) {
	truths := append(make([]int, 29), 1)
	low, high := evaluationOf(newLab(t), Decision{}, slices.Repeat([]float64{0.9, 0.1}, 30), truths...).Interval()
	wantNear(t, 5e-5, []float64{low, high}, 0.8333, 0.9941)
}

func TestAThresholdMovesTheChoiceButNotTheAUC(t *testing.T) {
	l, probabilities := newLab(t), []float64{0.9, 0.1, 0.6, 0.4, 0.6, 0.4, 0.65, 0.35, 0.2, 0.8}
	for _, c := range []struct {
		decision Decision
		chosen   []int
		recall   float64
	}{
		{Decision{}, []int{0, 0, 0, 0, 1}, (1 + 1.0/3) / 2},
		{Decision{Threshold: new(0.3)}, []int{0, 1, 1, 1, 1}, 1},
		{Decision{Positive: "a", Threshold: new(0.62)}, []int{0, 1, 1, 0, 1}, 0.5},
	} {
		e := evaluationOf(l, c.decision, probabilities, 0, 0, 1, 1, 1)
		if !slices.Equal(e.predictions.predicted, c.chosen) {
			t.Errorf("%+v chose %v, want %v", c.decision, e.predictions.predicted, c.chosen)
		}
		// Of the six pairs, four are in order and one is a tie.
		wantNear(t, 1e-12, []float64{must(e.AUC(l.Context, "")), must(e.Scores("")).Recall}, 4.5/6, c.recall)
	}
	wantError(t, failure(Decision{Threshold: new(0.5)}.settled([]string{"a", "b", "c"})), "for two classes")
	wantError(t, failure(Decision{Threshold: new(1.5)}.settled([]string{"a", "b"})), "from 0 to 1")
}

func TestAUCRanksRowsWhoseProbabilitiesRoundAlike(t *testing.T) {
	l := newLab(t)
	auc := func(class string, classes []string, outputs []float64, truths ...int) float64 {
		data := matrixData(outputs, classes, truths...)
		return must(must(passThrough(data, classes...).Evaluate(l.Context, data, Decision{})).AUC(l.Context, class))
	}
	two, three := []string{"a", "b"}, []string{"a", "b", "c"}
	wantNear(t, 0, []float64{
		auc("b", two, []float64{0, 50, 0, 60, 0, 70, 0, 80}, 0, 0, 1, 1),
		auc("", two, []float64{0, 1000, 0, 2000, 0, 3000, 0, 4000}, 0, 0, 1, 1),
		auc("b", two, []float64{0, 1000, 0, 2000, 1000, 3000, 0, 4000}, 0, 0, 1, 1), // one pair of four ties
		// The log-odds of a are 900 - log 2, 900, -900 - log 2 and -900.
		auc("a", three, []float64{900, 0, 0, 900, 0, -900, -900, 0, 0, -900, 0, -900}, 1, 0, 2, 0),
	}, 1, 1, 0.875, 0.75)
}

func TestLogOddsAreThoseOfTheSoftmax(t *testing.T) {
	outputs := []float64{math.Log(0.2), math.Log(0.4), math.Log(0.4)}
	training.ClassObjectives.Get(training.CrossEntropy).Rank(outputs)
	wantNear(t, 1e-15, outputs, math.Log(0.2/0.8), math.Log(0.4/0.6), math.Log(0.4/0.6))
}

func TestLargeOutputsGiveAFiniteLoss(t *testing.T) {
	crossEntropy := training.ClassObjectives.Get(training.CrossEntropy).Loss
	wantNear(t, 1e-12, []float64{crossEntropy([]float64{1e8, 1e8}, 1), crossEntropy([]float64{1000, 0, -1000}, 2)},
		0.6931471805599453, 2000)
}

func TestASquaredErrorModelGivesItsOutputsAsShares(t *testing.T) {
	l, classes := newLab(t), []string{"a", "b", "c"}
	data := matrixData([]float64{0.9, 0.3, -0.1, -3, -1, -2}, classes, 0, 1)
	model := passThrough(data, classes...)
	model.loss = "mse"
	e := must(model.Evaluate(l.Context, data, Decision{}))
	wantNear(t, 1e-12, e.predictions.probabilities, 0.75, 0.25, 0, 1.0/3, 1.0/3, 1.0/3)
	wantNear(t, 1e-12, []float64{e.Loss(), e.Accuracy()}, (0.11+17)/6, 1)
}

func TestEvaluationAgreesWithTheFitsOwnValidation(t *testing.T) {
	l, held := newLab(t), irisSplit().Validation()
	for _, loss := range []string{"cross_entropy", "mse"} {
		plan := must(Classifier(l.Context, networkOf(1, 4, 8, 3), PlanOptions{Loss: loss}))
		model := l.fit(plan, FitOptions{Epochs: 5, Rate: 0.02, Validation: held})
		e, h := must(model.Evaluate(l.Context, held, Decision{})), model.History()
		wantNear(t, 1e-12, []float64{e.Loss(), e.Accuracy()}, h.ValidationLoss()[4], h.ValidationScore()[4])
	}
}

func TestPredictionsMatchColumnsAndClassesByName(t *testing.T) {
	l := newLab(t)
	data := datasetOf(t, "size,coat,y\n9,short,dog\n4,long,cat\n1,none,bird\n8,long,dog\n3,short,cat\n")
	plan := must(Classifier(l.Context, networkOf(1, 4, 3), PlanOptions{}))
	model := l.reloaded(must(plan.Fit(l.Context, data, FitOptions{Epochs: 200, Rate: 0.1})))
	predict := func(text string) (*Predictions, error) {
		return model.PredictCSV(l.Context, csvFile(t, text), csv.Format{}, Decision{})
	}
	want := must(model.Predict(l.Context, data, Decision{})).probabilities[:6]
	reversed := must(predict("id,coat,size\n=A1,short,9\n007,long,4\n"))
	wantNear(t, 0, reversed.probabilities, want...)
	tensor := must(l.FromValues(tensor.Shape{1, 4}, []float64{9, 0, 0, 1}))
	wantNear(t, 0, must(model.PredictTensor(l.Context, tensor, Decision{})).probabilities, want[:3]...)
	wantError(t, failure(predict("size\n9\n")), `"coat"`)
	l.wantCodes()
	must(predict("size,coat\n9,curly\n"))
	l.wantCodes(report.UnseenCategory)

	curly := datasetOf(t, "size,coat,y\n9,curly,dog\n")
	must(plan.Fit(l.Context, data, FitOptions{Epochs: 1, Rate: 0.1, Validation: curly}))
	if reason := l.wantCodes(report.UnseenCategory); !strings.Contains(reason, "validation") {
		t.Errorf("the reason %q does not say which rows", reason)
	}

	onlyDogs := datasetOf(t, "coat,size,y\nshort,9,dog\nlong,8,dog\n")
	wantNear(t, 0, l.confusionOf(must(model.Evaluate(l.Context, onlyDogs, Decision{}))), 0, 0, 0, 0, 0, 0, 0, 0, 2)

	path := filepath.Join(t.TempDir(), "out.csv")
	check(t, reversed.SaveCSV(l.Context, path, false))
	wantError(t, reversed.SaveCSV(l.Context, path, false), "overwrite")
	lines := strings.Split(string(must(os.ReadFile(path))), "\n")
	if lines[0] != "id,prediction,probability_bird,probability_cat,probability_dog" ||
		!strings.HasPrefix(lines[2], "007,cat,") {
		t.Errorf("the file has %q", lines)
	}
}

func TestSavedPredictionsCarryTheOtherColumnsAsInertText(t *testing.T) {
	rows := must(datasetOf(t, "a,y\n1,p\n").PlainEncoding().ReadCSV(plain(),
		csvFile(t, "A;id;prediction\n1;007;old\n3;=1+1;\n"), csv.Format{}, ""))
	predictions := &Predictions{
		target: target{classes: []string{"-1", "@q"}}, rows: 2,
		predicted: []int{0, 1}, probabilities: []float64{0.75, 0.25, 0, 1}, source: rows,
	}
	path := filepath.Join(t.TempDir(), "out.csv")
	check(t, predictions.SaveCSV(plain(), path, false))
	const want = "id,input_prediction,prediction,probability_-1,probability_@q\n007,old,-1,0.75,0.25\n'=1+1,,'@q,0,1\n"
	if got := string(must(os.ReadFile(path))); got != want {
		t.Errorf("saved %q", got)
	}
}

func TestScoringHeedsInterruptsAndTheMemoryLimit(t *testing.T) {
	l := newLab(t)
	model := l.fit(l.irisPlan(), FitOptions{Epochs: 1, Rate: 0.1})
	evaluation := must(model.Evaluate(l.Context, dataset.Iris(), Decision{}))
	l.SetCancel(testkit.CancelAfter(t.Context(), 0))
	if err := failure(evaluation.AUC(l.Context, "")); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
	tight := tensor.NewContext(tensor.Options{Memory: memory.NewBudget(100, nil)})
	wantError(t, failure(evaluation.AUC(tight, "")), "--max-memory")
}
