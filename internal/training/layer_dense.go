package training

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"aner-kernel/internal/onnx"
	"aner-kernel/internal/tensor"
)

// Dense is the kind of layer that computes x·weights + biases.
const Dense = "dense"

func init() { layerKinds.add(Dense, dense{}) }

type dense struct{}

func (dense) fit(l *Layer, input tensor.Shape) (tensor.Shape, error) {
	l.Initialization = strings.ToLower(cmp.Or(l.Initialization, "he"))
	switch {
	case l.Inputs < 1 || l.Outputs < 1:
		return nil, fmt.Errorf("dense needs at least one input and one output, not %d and %d", l.Inputs, l.Outputs)
	case areImages(input):
		return nil, fmt.Errorf("dense needs rows, but the layer before it gives %s images; "+
			"put .flatten() between them, and write inputs: %d", input[1:], input.Count())
	case input != nil && l.Inputs != input.Count():
		return nil, fmt.Errorf("dense has %d inputs, but the layer before it has %d outputs; write inputs: %[2]d",
			l.Inputs, input.Count())
	case l.Initialization != "he" && l.Initialization != "xavier":
		return nil, fmt.Errorf(`unknown initialization %q; use "he" or "xavier"`, l.Initialization)
	}
	return tensor.Shape{1, l.Outputs}, nil
}

func (dense) parameters(l Layer) []parameter {
	fan := l.Inputs
	if l.Initialization == "xavier" {
		fan += l.Outputs
	}
	return []parameter{
		{name: "kernel", shape: tensor.Shape{l.Inputs, l.Outputs}, spread: math.Sqrt(6 / float64(fan))},
		{name: "bias", shape: tensor.Shape{1, l.Outputs}},
	}
}

func (dense) forward(p pass, _ Stage, x *tensor.Tensor, parameters []*tensor.Tensor) *tensor.Tensor {
	return p.Do(tensor.Add, p.Do(tensor.MatMul, x, parameters[0]), parameters[1])
}

func (dense) export(g *onnx.Graph, s Stage, x onnx.Value, flat []float64) onnx.Value {
	return g.Do("Gemm", x, s.Parts[0].export(g, flat), s.Parts[1].export(g, flat, s.Outputs))
}

func (dense) text(s Stage) string { return fmt.Sprint("→ ", s.Outputs) }
