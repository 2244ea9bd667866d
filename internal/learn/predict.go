package learn

import (
	"errors"
	"fmt"
	"slices"

	"aner-kernel/internal/dataset"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

var (
	errNoRows    = errors.New("the dataset has no rows; a part of a split is empty unless it was given a share")
	errNoClasses = errors.New("the model predicts a number, and has no classes")
)

// Predictions hold a class and each class's probability for some rows, or else a number for each.
//
// The probabilities are the softmax of the network's outputs. A model trained on the mean squared error already aims at
// probabilities, so its outputs are raised to at least 0 and divided by their sum.
type Predictions struct {
	target        // the model's, with the decision that was used
	rows          int
	predicted     []int
	probabilities []float64
	values        []float64
	source        *dataset.Dataset // nil for a tensor
}

// Predict applies the model to data's rows. Its columns are matched to the model's by name.
func (m *Model) Predict(c *tensor.Context, data *dataset.Dataset, decision Decision) (*Predictions, error) {
	values, err := m.encode(c, data, "")
	if err != nil {
		return nil, err
	}
	predictions, _, err := m.predict(c, m.features(values, data), data, decision)
	return predictions, err
}

// PredictTable takes the rows of a table that has the model's columns, in any order, and needs no target.
func (m *Model) PredictTable(c *tensor.Context, t *frame.Table, decision Decision) (*Predictions, error) {
	data, err := m.columns.FromTable(c, t)
	if err != nil {
		return nil, err
	}
	return m.Predict(c, data, decision)
}

// PredictTensor takes rows of features that are encoded, as [Model.FeatureNames] lists them, but not scaled.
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
	p := &Predictions{target: m.target, rows: x.Rows, source: source}
	var err error
	if p.decision, _, err = m.decide(decision); err != nil {
		return nil, nil, err
	}
	outputs, err := m.outputs(c, x)
	if err != nil {
		return nil, nil, err
	}
	if err := c.Budget().Reserve(8 * (len(outputs) + x.Rows)); err != nil {
		return nil, nil, err
	}
	if m.Regression() {
		return p, outputs, p.unscale(outputs)
	}
	return p, outputs, p.classify(c, training.ClassObjectives.Get(m.loss), outputs)
}

func (p *Predictions) unscale(outputs []float64) error {
	p.values = make([]float64, p.rows)
	for row, output := range outputs {
		if p.values[row] = float64(output*p.unit.scale[0]) + p.unit.mean[0]; !isFinite(p.values[row]) {
			return fmt.Errorf("the prediction for row %d overflows Float64", row)
		}
	}
	return nil
}

func (p *Predictions) classify(c *tensor.Context, objective training.ClassObjective, outputs []float64) error {
	p.predicted, p.probabilities = make([]int, p.rows), make([]float64, len(outputs))
	width, decision, positive := len(p.classes), p.decision, slices.Index(p.classes, p.decision.Positive)
	return c.Host().Blocks(p.rows, rowsPerBlock(width), func(start, end int) error {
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
}

func rowsPerBlock(width int) int { return max(1, (1<<15)/width) }

// Rows counts the rows.
func (p *Predictions) Rows() int { return p.rows }

// Regression reports whether the predictions are numbers.
func (p *Predictions) Regression() bool { return p.isNumber() }

// Target is as in [Model.Target].
func (p *Predictions) Target() string { return p.name }

// Classes lists the class names, in the order of the probabilities.
func (p *Predictions) Classes() []string { return slices.Clone(p.classes) }

// Decision returns how the classes were chosen.
func (p *Predictions) Decision() Decision { return p.decision.copied() }

// Label returns the name of the class that was chosen for a row, counted from 0.
func (p *Predictions) Label(row int) (string, error) {
	if p.Regression() {
		return "", errNoClasses
	}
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
	if p.Regression() {
		return nil, errNoClasses
	}
	return c.FromValues(tensor.Shape{p.Rows(), len(p.classes)}, p.probabilities)
}

// Values returns a regression's predictions, which must not be changed.
func (p *Predictions) Values() []float64 { return p.values }

// ClassCounts gives how many rows were put in each class.
func (p *Predictions) ClassCounts() []int { return dataset.CountByClass(p.predicted, len(p.classes)) }

// String gives the number of rows and classes.
func (p *Predictions) String() string {
	if p.Regression() {
		return fmt.Sprintf("Predictions(%s)", report.Rows(p.Rows()))
	}
	return fmt.Sprintf("Predictions(%s, %d classes)", report.Rows(p.Rows()), len(p.classes))
}
