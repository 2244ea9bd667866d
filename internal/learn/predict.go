package learn

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"aner-kernel/internal/dataset"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

var errNoRows = errors.New("the dataset has no rows; a part of a split is empty unless it was given a share")

// A Decision says how to choose between two classes. The zero value chooses the likeliest of any number.
type Decision struct {
	// Positive names the class that Threshold applies to. Empty means the second.
	Positive string
	// Threshold, if not nil, is the least probability at which the positive class is chosen.
	Threshold *float64
}

// positiveClass returns the number of the positive class, or -1 for the zero Decision.
func (d Decision) positiveClass(classes []string) (int, error) {
	switch {
	case d == Decision{}:
		return -1, nil
	case len(classes) != 2:
		return 0, fmt.Errorf("positive and threshold are for two classes, and the model has %d", len(classes))
	case d.Threshold != nil && (*d.Threshold < 0 || *d.Threshold > 1 || math.IsNaN(*d.Threshold)):
		return 0, fmt.Errorf("threshold is a probability, from 0 to 1, not %s", report.Number(*d.Threshold))
	case d.Positive == "":
		return 1, nil
	}
	return classNumber(classes, d.Positive)
}

func classNumber(classes []string, name string) (int, error) {
	if class := dataset.FindClass(classes, name); class >= 0 {
		return class, nil
	}
	return 0, fmt.Errorf("there is no class %s; the model's are %s", report.Quote(name), report.QuoteAll(classes))
}

// Predictions hold a class and each class's probability for some rows.
//
// The probabilities are the softmax of the network's outputs. A model trained on the mean squared error already aims at
// probabilities, so its outputs are raised to at least 0 and divided by their sum.
type Predictions struct {
	classes       []string
	predicted     []int
	probabilities []float64
	decision      Decision         // with Positive filled in, unless it is the zero Decision
	source        *dataset.Dataset // nil for a tensor
}

// Predict classifies data's rows. Its columns are matched to the model's by name.
func (m *Model) Predict(c *tensor.Context, data *dataset.Dataset, decision Decision) (*Predictions, error) {
	values, err := m.encode(c, data, "")
	if err != nil {
		return nil, err
	}
	predictions, _, err := m.predict(c, m.features(values, data), data, decision)
	return predictions, err
}

// PredictTable classifies the rows of a table that has the model's columns, in any order, and needs no target.
func (m *Model) PredictTable(c *tensor.Context, t *frame.Table, decision Decision) (*Predictions, error) {
	data, err := m.columns.FromTable(c, t)
	if err != nil {
		return nil, err
	}
	return m.Predict(c, data, decision)
}

// PredictTensor classifies rows of features that are encoded, as [Model.FeatureNames] lists them, but not scaled.
func (m *Model) PredictTensor(c *tensor.Context, features *tensor.Tensor, decision Decision) (*Predictions, error) {
	if len(features.Shape()) != 2 {
		return nil, fmt.Errorf("predict needs a matrix with a row for each example, but the tensor is %s; "+
			"reshape(-1, %d) gives rows of the model's features", features.Shape(), m.network.Inputs())
	}
	if features.Cols() != m.network.Inputs() {
		return nil, fmt.Errorf("predict needs a column for each of the model's %d features, but the tensor is %d×%d",
			m.network.Inputs(), features.Rows(), features.Cols())
	}
	values, err := c.Values(features)
	if err != nil {
		return nil, err
	}
	predictions, _, err := m.predict(c, m.features(values, nil), nil, decision)
	return predictions, err
}

// predict also returns the network's outputs.
func (m *Model) predict(
	c *tensor.Context, x tensor.Source, source *dataset.Dataset, decision Decision,
) (*Predictions, []float64, error) {
	positive, err := decision.positiveClass(m.classes)
	if err != nil {
		return nil, nil, err
	}
	if positive >= 0 {
		decision.Positive = m.classes[positive]
	}
	if decision.Threshold != nil {
		decision.Threshold = new(*decision.Threshold)
	}
	outputs, err := m.network.Apply(c, targetOf(m.execution), m.state.Parameters, x)
	if err != nil {
		return nil, nil, err
	}
	if err := c.Budget().Reserve(8 * (len(outputs) + x.Rows)); err != nil {
		return nil, nil, err
	}
	p := &Predictions{m.classes, make([]int, x.Rows), make([]float64, len(outputs)), decision, source}
	width, objective := len(m.classes), training.ClassObjectives.Get(m.loss)
	err = c.Host().Blocks(x.Rows, rowsPerBlock(width), func(start, end int) error {
		for row := start; row < end; row++ {
			out, probabilities := outputs[row*width:][:width], p.probabilities[row*width:][:width]
			objective.Probabilities(probabilities, out)
			switch {
			case decision.Threshold == nil:
				p.predicted[row] = slices.Index(out, slices.Max(out))
			case probabilities[positive] >= *decision.Threshold:
				p.predicted[row] = positive
			default:
				p.predicted[row] = 1 - positive
			}
		}
		return nil
	})
	return p, outputs, err
}

func rowsPerBlock(width int) int { return max(1, (1<<15)/width) }

// Rows counts the rows.
func (p *Predictions) Rows() int { return len(p.predicted) }

// Classes lists the class names, in the order of the probabilities.
func (p *Predictions) Classes() []string { return slices.Clone(p.classes) }

// Decision returns how the classes were chosen.
func (p *Predictions) Decision() Decision {
	decision := p.decision
	if decision.Threshold != nil {
		decision.Threshold = new(*decision.Threshold)
	}
	return decision
}

// Label returns the name of the class that was chosen for a row, counted from 0.
func (p *Predictions) Label(row int) (string, error) {
	if row < 0 || row >= p.Rows() {
		return "", fmt.Errorf("the predictions' rows are numbered 0 to %d, so there is no row %d", p.Rows()-1, row)
	}
	return p.classes[p.predicted[row]], nil
}

// Probability returns that of one class in one row, both counted from 0. It panics if either is out of range.
func (p *Predictions) Probability(row, class int) float64 {
	return p.probabilities[row*len(p.classes):][:len(p.classes)][class]
}

// Probabilities returns a rows × classes tensor, in Float64 on the CPU.
func (p *Predictions) Probabilities(c *tensor.Context) (*tensor.Tensor, error) {
	return c.FromValues(tensor.Shape{p.Rows(), len(p.classes)}, p.probabilities)
}

// ClassCounts gives how many rows were put in each class.
func (p *Predictions) ClassCounts() []int { return dataset.CountByClass(p.predicted, len(p.classes)) }

// String gives the number of rows and classes.
func (p *Predictions) String() string {
	return fmt.Sprintf("Predictions(%s, %d classes)", report.Rows(p.Rows()), len(p.classes))
}
