package learn

import (
	"errors"
	"math"

	"aner-kernel/internal/moments"
	"aner-kernel/internal/tensor"
)

// Errors measure predicted numbers against the true ones. R2 is NaN for one row.
type Errors struct{ RMSE, MAE, R2 float64 }

// measure finds the errors of a regression's predictions, and of its baselines.
func (e *Evaluation) measure(c *tensor.Context) error {
	rows := len(e.truths.values)
	if err := c.Budget().Reserve(3 * 8 * rows); err != nil {
		return err
	}
	columns := make([]float64, 0, 3*rows)
	for row, truth := range e.truths.values {
		miss, baselineMiss := e.predictions.values[row]-truth, e.baselines[row]-truth
		columns = append(columns, miss, baselineMiss, truth)
		e.errors[0].MAE += math.Abs(miss) / float64(rows)
		e.errors[1].MAE += math.Abs(baselineMiss) / float64(rows)
	}
	means, deviations, err := moments.OfColumns(c.Host(), columns, 3)
	if err != nil {
		return err
	}
	for i := range e.errors {
		rmse := math.Hypot(means[i], deviations[i])
		e.errors[i].RMSE, e.errors[i].R2 = rmse, explained(rmse, deviations[2], rows)
	}
	return nil
}

// explained is R². Where the true values are all one, it is scikit-learn's 1 for no error, and else 0.
func explained(rmse, spread float64, rows int) float64 {
	switch {
	case rows < 2:
		return math.NaN()
	case rmse == 0:
		return 1
	case spread == 0:
		return 0
	}
	return 1 - (rmse/spread)*(rmse/spread)
}

// Errors returns a regression's, and those of always predicting the training rows' mean.
func (e *Evaluation) Errors() (model, baseline Errors) { return e.errors[0], e.errors[1] }

// TrueValues returns a regression's, which must not be changed.
func (e *Evaluation) TrueValues() []float64 { return e.truths.values }

func (e *Evaluation) r2() (float64, error) {
	if len(e.truths.values) < 2 {
		return 0, undefinedError{errors.New("r2 needs at least two rows")}
	}
	return e.errors[0].R2, nil
}
