package training

import (
	"fmt"
	"math"

	"aner-kernel/internal/memory"
	"aner-kernel/internal/onnx"
	"aner-kernel/internal/tensor"
)

func init() {
	layerKinds.add("conv2d", convolution{})
	layerKinds.add("max_pool", maxPool{})
}

type convolution struct{}

func (convolution) fit(l *Layer, input tensor.Shape) (tensor.Shape, error) {
	switch err := needsImages(l, input); {
	case err != nil:
		return nil, err
	case l.Inputs != input[1]:
		return nil, fmt.Errorf("conv2d has %d inputs, which count channels, but the layer before it gives %s images; "+
			"write inputs: %d", l.Inputs, input[1:], input[1])
	case l.Outputs < 1:
		return nil, fmt.Errorf("conv2d needs at least one output, not %d", l.Outputs)
	}
	return slide(l, input, l.Outputs)
}

// slide returns the shape that a layer's square window makes of images.
func slide(l *Layer, input tensor.Shape, channels int) (tensor.Shape, error) {
	const longest = 1 << 29 // so that no sum of them overflows
	if l.Size < 1 || l.Stride < 1 || l.Padding < 0 {
		return nil, fmt.Errorf("%s needs a size and a stride of at least 1, and a padding of at least 0, not %d, %d and %d",
			l.Kind, l.Size, l.Stride, l.Padding)
	}
	if max(l.Size, l.Stride, l.Padding, input[2], input[3]) > longest {
		return nil, memory.TooLarge("%s needs a size, a stride, a padding and sides of at most 2^29", l.Kind)
	}
	height, width := input[2]+2*l.Padding, input[3]+2*l.Padding
	if l.Size > min(height, width) {
		return nil, fmt.Errorf("%s has a size of %d, but the layer before it gives %s images; write size: %d or less",
			l.Kind, l.Size, input[1:], min(height, width))
	}
	output := tensor.Shape{1, channels, (height-l.Size)/l.Stride + 1, (width-l.Size)/l.Stride + 1}
	if output.Exceeds(tensor.MaxElements) {
		return nil, memory.TooLarge("%s would give images of %s, past the limit of 2^31 − 1 values", l.Kind, output[1:])
	}
	return output, nil
}

func (l Layer) window() []onnx.Attribute {
	return []onnx.Attribute{
		onnx.Ints("kernel_shape", l.Size, l.Size), onnx.Ints("strides", l.Stride, l.Stride),
		onnx.Ints("pads", l.Padding, l.Padding, l.Padding, l.Padding),
	}
}

func (s Stage) windowText() string {
	return fmt.Sprintf("%s(%d×%[2]d) → %s", s.Kind, s.Size, s.Output)
}

func square(side int) tensor.Pair { return tensor.Pair{side, side} }

func (convolution) parameters(l Layer) []parameter {
	fan := float64(l.Inputs) * float64(l.Size) * float64(l.Size)
	return []parameter{
		{name: "kernel", shape: tensor.Shape{l.Outputs, l.Inputs, l.Size, l.Size}, spread: math.Sqrt(6 / fan)},
		{name: "bias", shape: tensor.Shape{1, l.Outputs}},
	}
}

func (convolution) forward(p pass, s Stage, x *tensor.Tensor, parameters []*tensor.Tensor) *tensor.Tensor {
	settings := tensor.Convolution{Stride: square(s.Stride), Padding: square(s.Padding), Dilation: square(1), Groups: 1}
	return p.Call(x, func(c *tensor.Context) (*tensor.Tensor, error) {
		return c.Conv2D(x, parameters[0], parameters[1], settings)
	})
}

func (convolution) export(g *onnx.Graph, s Stage, x onnx.Value, flat []float64) onnx.Value {
	return g.DoWith("Conv", s.window(), x, s.Parts[0].export(g, flat), s.Parts[1].export(g, flat, s.Outputs))
}

func (convolution) text(s Stage) string { return s.windowText() }

type maxPool struct{ fixed }

func (maxPool) fit(l *Layer, input tensor.Shape) (tensor.Shape, error) {
	switch err := needsImages(l, input); {
	case err != nil:
		return nil, err
	case l.Size < 1:
		return nil, fmt.Errorf("max_pool needs a size of at least 1, not %d", l.Size)
	}
	l.Stride, l.Padding = l.Size, 0
	return slide(l, input, input[1])
}

func (maxPool) forward(p pass, s Stage, x *tensor.Tensor, _ []*tensor.Tensor) *tensor.Tensor {
	return p.Call(x, func(c *tensor.Context) (*tensor.Tensor, error) {
		return c.MaxPool2D(x, tensor.Pool{Size: square(s.Size), Stride: square(s.Stride)})
	})
}

func (maxPool) export(g *onnx.Graph, s Stage, x onnx.Value, _ []float64) onnx.Value {
	return g.DoWith("MaxPool", s.window(), x)
}

func (maxPool) text(s Stage) string { return s.windowText() }
