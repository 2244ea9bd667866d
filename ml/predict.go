package ml

import (
	"aner-kernel/internal/learn"
	"aner-kernel/nn"
)

// A Decision says how to choose between two classes. The zero value chooses the likeliest of any number.
type Decision struct {
	// Positive names the class that Threshold applies to. Empty means the second.
	Positive string
	// Threshold, if not nil, is the least probability at which the positive class is chosen.
	Threshold *float64
}

// Predict classifies data's rows. Its columns are matched to the model's by name.
func (m *Model) Predict(c *nn.Context, data *Dataset, decision Decision) (*Predictions, error) {
	predictions, err := m.inner().Predict(innerContext(c), data.inner(), learn.Decision(decision))
	return (*Predictions)(predictions), err
}

// PredictTensor classifies rows of features that are encoded, as [Model.FeatureNames] lists them, but not scaled.
func (m *Model) PredictTensor(c *nn.Context, features *nn.Tensor, decision Decision) (*Predictions, error) {
	predictions, err := m.inner().PredictTensor(innerContext(c), innerTensor(features), learn.Decision(decision))
	return (*Predictions)(predictions), err
}

// PredictCSV classifies the rows of a file that has the model's columns, in any order, and needs no target.
// Its other columns are carried into [Predictions.SaveCSV].
func (m *Model) PredictCSV(c *nn.Context, path string, format CSVFormat, decision Decision) (*Predictions, error) {
	predictions, err := m.inner().PredictCSV(innerContext(c), path, format.inner(), learn.Decision(decision))
	return (*Predictions)(predictions), err
}

// Predictions hold a class and each class's probability for some rows.
//
// The probabilities are the softmax of the network's outputs. A model trained on the mean squared error already aims at
// probabilities, so its outputs are raised to at least 0 and divided by their sum.
type Predictions learn.Predictions

func (p *Predictions) inner() *learn.Predictions { return (*learn.Predictions)(p) }

// Rows counts the rows.
func (p *Predictions) Rows() int { return p.inner().Rows() }

// Classes lists the class names, in the order of the probabilities.
func (p *Predictions) Classes() []string { return p.inner().Classes() }

// Decision returns how the classes were chosen.
func (p *Predictions) Decision() Decision { return Decision(p.inner().Decision()) }

// Label returns the name of the class that was chosen for a row, counted from 0.
func (p *Predictions) Label(row int) (string, error) { return p.inner().Label(row) }

// Probability returns that of one class in one row, both counted from 0. It panics if either is out of range.
func (p *Predictions) Probability(row, class int) float64 {
	return p.inner().Probability(row, class)
}

// Probabilities returns a rows × classes tensor, in Float64 on the CPU.
func (p *Predictions) Probabilities(c *nn.Context) (*nn.Tensor, error) {
	return outerTensor(p.inner().Probabilities(innerContext(c)))
}

// ClassCounts gives how many rows were put in each class.
func (p *Predictions) ClassCounts() []int { return p.inner().ClassCounts() }

// SaveCSV writes the carried columns, then "prediction" and a "probability_CLASS" for each class.
// It refuses an existing file unless overwrite is set.
func (p *Predictions) SaveCSV(c *nn.Context, path string, overwrite bool) error {
	return p.inner().SaveCSV(innerContext(c), path, overwrite)
}

// String gives the number of rows and classes.
func (p *Predictions) String() string { return p.inner().String() }
