package nn

import (
	"fmt"

	"aner-kernel/internal/backend"
	"aner-kernel/internal/report"
)

// An Axis is the direction of a reduction or a concatenation.
type Axis int

// The axes. Down and Across have the numbers that Aner programs use.
const (
	Whole  Axis = -1 // reduces to a 1×1
	Down   Axis = 0  // reduces to one row; joins one tensor below another
	Across Axis = 1  // reduces to one column; joins one tensor beside another
)

// Sum adds the elements along an axis.
func (c *Context) Sum(x *Tensor, axis Axis) (*Tensor, error) { return c.reduce(opSum, x, axis) }

// Mean averages the elements along an axis.
func (c *Context) Mean(x *Tensor, axis Axis) (*Tensor, error) { return c.reduce(opMean, x, axis) }

// Max returns the largest element along an axis. Ties share its gradient equally.
func (c *Context) Max(x *Tensor, axis Axis) (*Tensor, error) { return c.reduce(opMax, x, axis) }

func (c *Context) reduce(op operation, x *Tensor, axis Axis) (*Tensor, error) {
	k := c.newCall(op, x)
	switch axis {
	case Whole:
		k.rows, k.cols = 1, 1
	case Down:
		k.rows = 1
	case Across:
		k.cols = 1
	default:
		return nil, fmt.Errorf("%s needs axis 0 (for a row) or 1 (for a column), not %d", k.from.name, axis)
	}
	return c.record(k)
}

// ArgMax returns the column number of each row's first maximum, as a column.
func (c *Context) ArgMax(x *Tensor) (*Tensor, error) {
	if x.dtype == backend.Float32 && x.cols > maxWholeFloat32 {
		return nil, fmt.Errorf("argmax cannot number %d columns exactly in Float32; use Float64", x.cols)
	}
	return c.record(c.newCall(opArgMax, x).shaped(x.rows, 1))
}

// Softmax turns each row into probabilities.
func (c *Context) Softmax(x *Tensor) (*Tensor, error) { return c.record(c.newCall(opSoftmax, x)) }

// LogSoftmax returns the logarithm of Softmax, without its underflow.
func (c *Context) LogSoftmax(x *Tensor) (*Tensor, error) { return c.record(c.newCall(opLogSoftmax, x)) }

// LayerNorm returns (x - mean) / sqrt(variance + epsilon) for each row, with the population variance.
func (c *Context) LayerNorm(x *Tensor, epsilon float64) (*Tensor, error) {
	if epsilon < 0 {
		return nil, fmt.Errorf("layer_norm needs an epsilon of zero or more, not %s", report.Number(epsilon))
	}
	if err := c.checkNumber("layer_norm", epsilon, x.dtype); err != nil {
		return nil, err
	}
	k := c.newCall(opLayerNorm, x)
	k.scalar = epsilon
	return c.record(k)
}
