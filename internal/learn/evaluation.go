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

// An Evaluation compares a model's predictions with the true classes. It lists all the model's classes, whether or not
// the rows have them.
type Evaluation struct {
	predictions *Predictions
	truths      []int
	ranks       []float64 // are in the order of the probabilities, also where those round to 0 or 1
	loss        float64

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
	examples, err := m.examples(c, data, "")
	if err != nil {
		return nil, err
	}
	predictions, outputs, err := m.predict(c, examples.Features, data, decision)
	if err != nil {
		return nil, err
	}
	labels, _ := data.LabelsFor(m.classes)
	width, objective := len(m.classes), training.ClassObjectives.Get(m.loss)
	perBlock := rowsPerBlock(width)
	sums := make([]float64, (data.Rows()+perBlock-1)/perBlock)
	err = c.Host().Blocks(data.Rows(), perBlock, func(start, end int) error {
		for row := start; row < end; row++ {
			out := outputs[row*width:][:width]
			sums[start/perBlock] += objective.Loss(out, labels[row])
			objective.Rank(out)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	e := newEvaluation(predictions, labels)
	e.ranks = outputs
	for _, sum := range sums {
		e.loss += sum / float64(data.Rows())
	}
	return e, nil
}

func newEvaluation(predictions *Predictions, truths []int) *Evaluation {
	classes := len(predictions.classes)
	e := &Evaluation{
		predictions: predictions, truths: truths, ranks: predictions.probabilities, mistakes: map[[2]int]int{},
		hits: make([]int, classes), actual: dataset.CountByClass(truths, classes), chosen: predictions.ClassCounts(),
	}
	for row, truth := range truths {
		if predicted := predictions.predicted[row]; predicted == truth {
			e.hits[truth]++
		} else {
			e.mistakes[[2]int{truth, predicted}]++
		}
	}
	return e
}

// Predictions returns what the model chose for each row.
func (e *Evaluation) Predictions() *Predictions { return e.predictions }

// Loss returns the mean over rows of the loss that the model was trained on.
func (e *Evaluation) Loss() float64 { return e.loss }

// Correct counts the rows that were put in their true class.
func (e *Evaluation) Correct() int {
	correct := 0
	for _, hits := range e.hits {
		correct += hits
	}
	return correct
}

// Accuracy returns the share of the rows that were put in their true class.
func (e *Evaluation) Accuracy() float64 { return ratio(e.Correct(), len(e.truths)) }

// Interval returns Wilson's 95% confidence interval for the accuracy.
func (e *Evaluation) Interval() (low, high float64) {
	const z = 1.959963984540054
	n, p := float64(len(e.truths)), e.Accuracy()
	centre, reach := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return max(0, (centre-reach)/(1+z*z/n)), min(1, (centre+reach)/(1+z*z/n))
}

// Baseline returns the commonest true class, and the accuracy of always choosing it.
func (e *Evaluation) Baseline() (class string, accuracy float64) {
	most := slices.Max(e.actual)
	return e.predictions.classes[slices.Index(e.actual, most)], ratio(most, len(e.truths))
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
	if class = cmp.Or(class, e.predictions.decision.Positive); class == "" {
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
	mean, count := ClassScores{Rows: len(e.truths), Predicted: len(e.truths)}, 0.0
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

// String gives the accuracy and the number of rows.
func (e *Evaluation) String() string {
	return fmt.Sprintf("Evaluation(accuracy %.4g on %s)", e.Accuracy(), report.Rows(len(e.truths)))
}

func ratio(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
