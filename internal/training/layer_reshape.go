package training

import (
	"fmt"

	"aner-kernel/internal/memory"
	"aner-kernel/internal/onnx"
	"aner-kernel/internal/tensor"
)

// Reshape is the kind of layer that reads each row as an image: channel after channel, and in each, line after line.
const Reshape = "reshape"

func init() {
	layerKinds.add(Reshape, reshape{})
	layerKinds.add("flatten", flatten{})
}

// rearranging gives a batch its stage's shape.
type rearranging struct{ fixed }

func (rearranging) forward(p pass, s Stage, x *tensor.Tensor, _ []*tensor.Tensor) *tensor.Tensor {
	return p.Do(tensor.Reshape(append(tensor.Shape{x.Rows()}, s.Output...)), x)
}

func (rearranging) export(g *onnx.Graph, s Stage, x onnx.Value, _ []float64) onnx.Value {
	const asItWas = 0
	return g.Do("Reshape", x, g.Integers(append([]int{asItWas}, s.Output...)...))
}

func (rearranging) text(s Stage) string { return fmt.Sprint(s.Kind, " → ", s.Output) }

type reshape struct{ rearranging }

func (reshape) fit(l *Layer, input tensor.Shape) (tensor.Shape, error) {
	image := tensor.Shape{l.Channels, l.Height, l.Width}
	switch {
	case min(l.Channels, l.Height, l.Width) < 1:
		return nil, fmt.Errorf("reshape needs channels, a height and a width of at least 1, not %s", image)
	case image.Exceeds(tensor.MaxElements):
		return nil, memory.TooLarge("an image of %s is past the limit of 2^31 − 1 values", image)
	case input != nil && input.Count() != image.Count():
		return nil, fmt.Errorf("reshape to %s takes %d values, but the layer before it gives %d; "+
			"make channels × height × width %[3]d", image, image.Count(), input.Count())
	}
	l.Inputs = image.Count()
	return append(tensor.Shape{1}, image...), nil
}

type flatten struct{ rearranging }

func (flatten) fit(l *Layer, input tensor.Shape) (tensor.Shape, error) {
	return tensor.Shape{1, input.Count()}, needsEarlier(l, input)
}
