package learn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"aner-kernel/internal/dataset"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// An Evaluation compares a model's predictions with the true classes or values. It lists all the model's classes,
// whether or not the rows have them.
type Evaluation struct {
	predictions *Predictions
	truths      truths
	loss        float64

	baselines []float64 // for each row of a regression, the mean of the rows that its model was trained on
	errors    [2]Errors // of the predictions, and of the baselines

	positive             string         // the class whose figures are given if none is named, or ""
	ranks                []float64      // are in the order of the probabilities, also where those round to 0 or 1
	hits, actual, chosen []int          // by class
	mistakes             map[[2]int]int // by true and predicted class
}

// ClassScores are the figures of one class against all the others. A ratio of no rows is 0.
type ClassScores struct {
	Class                 string
	Rows, Predicted       int // that are of the class, and that were put in it
	Precision, Recall, F1 float64
}

// Evaluate scores the model on data. Columns and classes are matched to the model's by name.
func (m *Model) Evaluate(c *tensor.Context, data *dataset.Dataset, decision Decision) (*Evaluation, error) {
	values, rows, err := m.labelled(c, data, "")
	if err != nil {
		return nil, err
	}
	predictions, outputs, err := m.predict(c, m.features(values, data), data, decision)
	if err != nil {
		return nil, err
	}
	e := &Evaluation{predictions: predictions, truths: rows}
	if e.loss, err = m.meanLoss(c, outputs, rows); err != nil {
		return nil, err
	}
	if m.Regression() {
		e.baselines = outputs // whose memory is counted, and no longer needed
		for row := range e.baselines {
			e.baselines[row] = m.baseline
		}
		return e, e.tally(c)
	}
	e.ranks = outputs
	_, e.positive, _ = m.decide(decision) // predict has checked it
	width, objective := len(m.classes), training.ClassObjectives.Get(m.loss)
	err = c.Host().Blocks(data.Rows(), rowsPerBlock(width), func(start, end int) error {
		for row := start; row < end; row++ {
			objective.Rank(e.ranks[row*width:][:width])
		}
		return nil
	})
	return e, cmp.Or(err, e.tally(c))
}

// tally sums up the rows.
func (e *Evaluation) tally(c *tensor.Context) error {
	if e.Regression() {
		return e.measure(c)
	}
	classes := len(e.predictions.classes)
	e.hits, e.mistakes = make([]int, classes), map[[2]int]int{}
	e.actual, e.chosen = dataset.CountByClass(e.truths.labels, classes), e.predictions.ClassCounts()
	for row, truth := range e.truths.labels {
		if predicted := e.predictions.predicted[row]; predicted == truth {
			e.hits[truth]++
		} else {
			e.mistakes[[2]int{truth, predicted}]++
		}
	}
	return nil
}

// Regression reports whether the model predicts a number.
func (e *Evaluation) Regression() bool { return e.predictions.Regression() }

// Positive names the class whose figures are given if none is named, or is empty.
func (e *Evaluation) Positive() string { return e.positive }

// Predictions returns what the model chose for each row.
func (e *Evaluation) Predictions() *Predictions { return e.predictions }

// Loss returns the mean over rows of the loss that the model was trained on.
func (e *Evaluation) Loss() float64 { return e.loss }

// Weighted reports whether that mean is weighted by class.
func (e *Evaluation) Weighted() bool { return e.predictions.classWeights != nil }

// Correct counts the rows that were put in their true class.
func (e *Evaluation) Correct() int {
	correct := 0
	for _, hits := range e.hits {
		correct += hits
	}
	return correct
}

// Accuracy returns the share of the rows that were put in their true class.
func (e *Evaluation) Accuracy() float64 { return ratio(e.Correct(), e.predictions.rows) }

// Interval returns Wilson's 95% confidence interval for the accuracy.
func (e *Evaluation) Interval() (low, high float64) {
	const z = 1.959963984540054
	n, p := float64(e.predictions.rows), e.Accuracy()
	centre, reach := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return max(0, (centre-reach)/(1+z*z/n)), min(1, (centre+reach)/(1+z*z/n))
}

// Baseline returns the commonest true class, and the accuracy of always choosing it.
func (e *Evaluation) Baseline() (class string, accuracy float64) {
	most := slices.Max(e.actual)
	return e.predictions.classes[slices.Index(e.actual, most)], ratio(most, e.predictions.rows)
}

// Count returns how many rows of one class were put in another, both by number.
func (e *Evaluation) Count(truth, predicted int) int {
	if truth == predicted {
		return e.hits[truth]
	}
	return e.mistakes[[2]int{truth, predicted}]
}

// Confusion returns the counts with the true class by row and the predicted class by column, in Float64 on the CPU.
func (e *Evaluation) Confusion(c *tensor.Context) (*tensor.Tensor, error) {
	classes := len(e.hits)
	return c.Generate(tensor.Shape{classes, classes}, func(part []float64, start int) {
		for i := range part {
			part[i] = float64(e.Count((start+i)/classes, (start+i)%classes))
		}
	})
}

// Scores returns the figures of a class. For "" it returns the positive class's if the decision had one, and
// otherwise the plain means over the classes that occur or were predicted.
func (e *Evaluation) Scores(class string) (ClassScores, error) {
	if class = cmp.Or(class, e.positive); class == "" {
		return e.meanScores(), nil
	}
	number, err := classNumber(e.predictions.classes, class)
	if err != nil {
		return ClassScores{}, err
	}
	return e.scoresOf(number), nil
}

func (e *Evaluation) scoresOf(class int) ClassScores {
	hits, actual, chosen := e.hits[class], e.actual[class], e.chosen[class]
	return ClassScores{
		Class: e.predictions.classes[class], Rows: actual, Predicted: chosen,
		Precision: ratio(hits, chosen), Recall: ratio(hits, actual), F1: ratio(2*hits, actual+chosen),
	}
}

func (e *Evaluation) meanScores() ClassScores {
	mean, count := ClassScores{Rows: e.predictions.rows, Predicted: e.predictions.rows}, 0.0
	for class := range e.hits {
		if scores := e.scoresOf(class); scores.Rows+scores.Predicted > 0 {
			mean.Precision += scores.Precision
			mean.Recall += scores.Recall
			mean.F1 += scores.F1
			count++
		}
	}
	mean.Precision, mean.Recall, mean.F1 = mean.Precision/count, mean.Recall/count, mean.F1/count
	return mean
}

// String gives the accuracy or the error, and the number of rows.
func (e *Evaluation) String() string {
	if e.Regression() {
		return fmt.Sprintf("Evaluation(RMSE %.4g on %s)", e.errors[0].RMSE, report.Rows(e.predictions.rows))
	}
	return fmt.Sprintf("Evaluation(accuracy %.4g on %s)", e.Accuracy(), report.Rows(e.predictions.rows))
}

func ratio(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
