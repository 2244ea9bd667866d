package training

import (
	"aner-kernel/internal/onnx"
	"aner-kernel/internal/tensor"
)

func init() { layerKinds.add("layer_norm", layerNorm{}) }

// layerNorm standardizes all the values of a row or an image together, and learns a weight and a bias for each.
type layerNorm struct{}

const normEpsilon = 1e-5 // PyTorch's and ONNX's

func (layerNorm) fit(l *Layer, input tensor.Shape) (tensor.Shape, error) {
	l.Inputs, l.Outputs = input.Count(), input.Count()
	return input, needsEarlier(l, input)
}

func (layerNorm) parameters(l Layer) []parameter {
	row := tensor.Shape{1, l.Inputs}
	return []parameter{{name: "weight", shape: row, start: 1}, {name: "bias", shape: row}}
}

func (layerNorm) forward(p pass, _ Stage, x *tensor.Tensor, parameters []*tensor.Tensor) *tensor.Tensor {
	rows := p.Do(tensor.Reshape(tensor.Shape{x.Rows(), parameters[0].Cols()}), x)
	return p.Do(tensor.Reshape(x.Shape()), p.Call(rows, func(c *tensor.Context) (*tensor.Tensor, error) {
		return c.LayerNorm(rows, normEpsilon, parameters[0], parameters[1])
	}))
}

func (layerNorm) export(g *onnx.Graph, s Stage, x onnx.Value, flat []float64) onnx.Value {
	weight, bias := s.Parts[0].export(g, flat, s.Output...), s.Parts[1].export(g, flat, s.Output...)
	return g.DoWith("LayerNormalization", []onnx.Attribute{onnx.Int("axis", 1)}, x, weight, bias)
}

func (layerNorm) text(s Stage) string { return s.Kind }
