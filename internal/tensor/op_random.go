package tensor

import (
	"fmt"
	"slices"

	"aner-kernel/internal/backend"
	"aner-kernel/internal/report"
)

// Each of these takes a tensor, and then the settings that its kernel reads first.
var dropout, gumbel Operation

func init() {
	dropout = define(row{
		name: "dropout", operands: []string{"x"}, code: backend.Dropout, hint: overflowHint, shape: sameShape,
		lower: func(k *call) error {
			in := k.kernel.In
			x := in[0]
			in[copy(in, in[1:])] = x
			return k.run()
		},
		derivative: func(d *derivation, _ int) *Tensor {
			return d.Do(dropout, slices.Concat([]*Tensor{d.g}, d.x[1:])...)
		},
		usage: usedIfSelected,
	})
	gumbel = define(row{ // noise in the shape of a tensor, which is not read
		name: "gumbel", operands: []string{"x"}, code: backend.Gumbel, shape: sameShape,
		lower: func(k *call) error {
			k.kernel.In = slices.Delete(k.kernel.In, 0, 1)
			return k.run()
		},
	})
}

// withDraw returns x, and then the settings of a draw.
func withDraw(x *Tensor, seed, draw int64) []*Tensor {
	operands := append(make([]*Tensor, 0, backend.DrawSettings+2), x)
	for _, setting := range (backend.Draw{Seed: uint64(seed), Number: uint64(draw)}).Settings() {
		operands = append(operands, Number(setting))
	}
	return operands
}

// Dropout zeroes each element with a probability, and scales up the others to keep the mean. The seed and the draw
// alone decide which, on every device.
func (c *Context) Dropout(x *Tensor, rate float64, seed, draw int64) (*Tensor, error) {
	if !(rate >= 0 && rate <= 1) {
		return nil, fmt.Errorf("dropout needs a rate from 0 to 1, not %s", report.Number(rate))
	}
	return c.Apply(dropout, append(withDraw(x, seed, draw), Number(rate))...)
}

// DrawNumbers appends the numbers by which a [Function] is told a draw.
func DrawNumbers(numbers []float64, draw int) []float64 {
	settings := backend.Draw{Number: uint64(draw)}.Settings()
	return append(numbers, settings[backend.DrawSettings-DrawLength:]...)
}

// DrawLength is how many those are.
const DrawLength = backend.DrawSettings / 2

// Dropout is [Context.Dropout] for a draw that changes from one replay to the next.
func (f *Formula) Dropout(x *Tensor, rate float64, seed int64, draw []*Tensor) *Tensor {
	operands := withDraw(x, seed, 0)
	copy(operands[len(operands)-DrawLength:], draw)
	return f.Do(dropout, append(operands, Number(rate))...)
}

// Sample draws a place along the last axis from the softmax of logits / temperature, which at 0 is their maximum.
func (c *Context) Sample(logits *Tensor, seed, draw int64, temperature float64) (*Tensor, error) {
	f := c.formula("sample")
	f.err, f.linked = checkNotNegative(f.from.name, "a temperature", temperature), false
	noise := f.Do(gumbel, withDraw(logits, seed, draw)...)
	shifted := f.Do(Sub, logits, f.byRow(largest, logits)) // beside a large logit, the noise would be rounded away
	return f.result(f.Do(ArgMax, f.Do(mulAdd, noise, Number(temperature), shifted)))
}
