package training

import (
	"math"

	"aner-kernel/internal/tensor"
)

// A Regression is an objective of one output, which is the prediction itself.
type Regression struct {
	// Loss is that of one error, on the host.
	Loss func(difference float64) float64
	// Power is that of the target's unit in the loss's.
	Power float64

	formula func(f *tensor.Formula, differences *tensor.Tensor) *tensor.Tensor
}

// Regressions holds them by the names of their losses.
var Regressions = newRegistry[Regression]("loss")

// MSE is a regression's usual loss.
const MSE = "mse"

func init() {
	applying := func(op tensor.Operation) func(*tensor.Formula, *tensor.Tensor) *tensor.Tensor {
		return func(f *tensor.Formula, differences *tensor.Tensor) *tensor.Tensor { return f.Do(op, differences) }
	}
	Regressions.add(MSE, Regression{func(d float64) float64 { return d * d }, 2, applying(tensor.Square)})
	Regressions.add("mae", Regression{math.Abs, 1, applying(tensor.Abs)})
	Regressions.add("huber", Regression{huber, 2, hubers})
}

// huber is d²/2 up to a size of 1, and goes on straight from there.
func huber(d float64) float64 {
	capped := min(math.Abs(d), 1)
	return capped * (math.Abs(d) - capped/2)
}

func hubers(f *tensor.Formula, differences *tensor.Tensor) *tensor.Tensor {
	sizes := f.Do(tensor.Abs, differences)
	capped := f.Do(tensor.Minimum, sizes, tensor.Number(1))
	return f.Do(tensor.Mul, capped, f.Do(tensor.Sub, sizes, f.Do(tensor.Mul, capped, tensor.Number(0.5))))
}

func (r Regression) losses(f *tensor.Formula, outputs, targets *tensor.Tensor) (rows, batch *tensor.Tensor) {
	rows = r.formula(f, f.Do(tensor.Sub, outputs, targets))
	return rows, f.Do(tensor.Mean(tensor.Whole), rows)
}

func (Regression) predict(_ *tensor.Formula, outputs *tensor.Tensor) *tensor.Tensor { return outputs }

func (Regression) score(f *tensor.Formula, predictions, targets *tensor.Tensor) *tensor.Tensor {
	return f.Name("rmse").Do(tensor.Square, f.Do(tensor.Sub, predictions, targets))
}
