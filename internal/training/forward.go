package training

import (
	"fmt"

	"aner-kernel/internal/tensor"
)

// A pass is one way of a batch through a network.
type pass struct {
	*tensor.Formula
	seed int64
	step []*tensor.Tensor // in training, the number of the update, as [tensor.DrawNumbers] gives it; otherwise nil
}

// forward returns the outputs for a batch, and the layers' parameters, which are cut from one flat column.
func (p pass) forward(stages []Stage, flat, x *tensor.Tensor) (*tensor.Tensor, []*tensor.Tensor) {
	var parameters []*tensor.Tensor
	for _, s := range stages {
		name, first := s.Kind, len(parameters)
		if len(s.Parts) > 0 {
			name = fmt.Sprint(s.Kind, " layer ", s.Number)
		}
		p.Name(name)
		for _, part := range s.Parts {
			parameters = append(parameters, p.Parameter(p.Do(tensor.Part(part.Offset, part.Shape), flat)))
		}
		x = layerKinds.Get(s.Kind).forward(p, s, x, parameters[first:])
	}
	return x, parameters
}

// rowsPerPass is how many rows to evaluate at once: enough to fill a device, but little memory.
func (n *Network) rowsPerPass(rows int) int {
	const mostRows, mostElements = 1024, 1 << 19
	return max(1, min(rows, mostRows, mostElements/n.widest))
}

// Apply returns the outputs, row after row, of the network with the given parameters.
func (n *Network) Apply(c *tensor.Context, target tensor.Target, parameters []float64, x tensor.Source) ([]float64, error) {
	w := newWorkspace(c, target, "the features may be far larger than those that the model was trained on")
	defer w.Close()
	flat, features, outputs := w.pack(tensor.Column("parameter", parameters)), w.pack(x), w.blank(x.Rows, n.Outputs())
	stages := n.Stages()
	apply := w.function(0, func(f *tensor.Formula, in []*tensor.Tensor) []*tensor.Tensor {
		outputs, _ := pass{Formula: f}.forward(stages, in[0], in[1])
		return []*tensor.Tensor{outputs}
	})
	for first, perPass := 0, n.rowsPerPass(x.Rows); first < x.Rows && w.err == nil; first += perPass {
		rows := min(perPass, x.Rows-first)
		w.err = apply.Run(
			[]tensor.Binding{tensor.Bind(flat), tensor.BindRows(features, first, rows)},
			[]tensor.Binding{tensor.BindRows(outputs, first, rows)})
	}
	if err := w.finish(); err != nil {
		return nil, err
	}
	return c.Fetch(tensor.Bind(outputs))
}
