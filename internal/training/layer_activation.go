package training

import (
	"fmt"

	"aner-kernel/internal/onnx"
	"aner-kernel/internal/tensor"
)

func init() {
	layerKinds.add("relu", activation{operation: tensor.Relu, exported: "Relu"})
	layerKinds.add("tanh", activation{operation: tensor.Tanh, exported: "Tanh"})
	layerKinds.add("sigmoid", activation{operation: tensor.Sigmoid, exported: "Sigmoid"})
	layerKinds.add("gelu", activation{operation: tensor.Gelu, exported: "Gelu"})
}

// An activation applies an operation to each element, and has no settings.
type activation struct {
	fixed
	operation tensor.Operation
	exported  string
}

func (activation) fit(l *Layer, input tensor.Shape) (tensor.Shape, error) {
	if *l != (Layer{Kind: l.Kind}) {
		return nil, fmt.Errorf("%s takes no inputs, outputs or initialization", l.Kind)
	}
	return input, needsEarlier(l, input)
}

func (a activation) forward(p pass, _ Stage, x *tensor.Tensor, _ []*tensor.Tensor) *tensor.Tensor {
	return p.Do(a.operation, x)
}

func (a activation) export(g *onnx.Graph, _ Stage, x onnx.Value, _ []float64) onnx.Value {
	return g.Do(a.exported, x)
}
