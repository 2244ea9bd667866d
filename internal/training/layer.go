package training

import (
	"fmt"

	"aner-kernel/internal/onnx"
	"aner-kernel/internal/tensor"
)

// A Layer is the settings of one layer, as a checkpoint holds them. Each kind reads the fields that it needs.
type Layer struct {
	Kind           string `json:"kind"`
	Inputs         int    `json:"inputs,omitempty"`
	Outputs        int    `json:"outputs,omitempty"`
	Initialization string `json:"initialization,omitempty"`

	Channels int     `json:"channels,omitempty"`
	Height   int     `json:"height,omitempty"`
	Width    int     `json:"width,omitempty"`
	Size     int     `json:"size,omitempty"`
	Stride   int     `json:"stride,omitempty"`
	Padding  int     `json:"padding,omitempty"`
	Rate     float64 `json:"rate,omitempty"`
}

// A layerKind gives the layers of one kind their meaning.
type layerKind interface {
	// fit checks a layer and fills in its defaults. It is given the shape of the layer's input, for a batch of one row,
	// or nil in a first layer, and returns that of its output.
	fit(l *Layer, input tensor.Shape) (output tensor.Shape, err error)
	// parameters lists what the layer learns.
	parameters(l Layer) []parameter
	// forward returns the layer's output for a batch.
	forward(p pass, s Stage, x *tensor.Tensor, parameters []*tensor.Tensor) *tensor.Tensor
	// export adds the same outside training to a graph. The network's parameters are in flat.
	export(g *onnx.Graph, s Stage, x onnx.Value, flat []float64) onnx.Value
	// text is the layer in a network's one-line description.
	text(s Stage) string
}

var layerKinds = newRegistry[layerKind]("layer")

// A parameter is one tensor that a layer learns. It starts uniform in start ± spread.
type parameter struct {
	name          string // in a checkpoint, after the layer's kind and number
	shape         tensor.Shape
	start, spread float64
}

// fixed is for a layer that learns nothing, and is described by its kind.
type fixed struct{}

func (fixed) parameters(Layer) []parameter { return nil }

func (fixed) text(s Stage) string { return s.Kind }

// needsEarlier refuses a first layer that could not tell how many features the network takes.
func needsEarlier(l *Layer, input tensor.Shape) error {
	if input == nil {
		return fmt.Errorf("%s needs a layer before it; start with .dense(inputs: …, outputs: …)", l.Kind)
	}
	return nil
}

func needsImages(l *Layer, input tensor.Shape) error {
	const fix = ".reshape(channels: …, height: …, width: …)"
	switch {
	case input == nil:
		return fmt.Errorf("%s needs images; start the network with %s", l.Kind, fix)
	case !areImages(input):
		return fmt.Errorf("%s needs images, but the layer before it gives rows of %d values; put %s between them",
			l.Kind, input.Count(), fix)
	}
	return nil
}

func areImages(shape tensor.Shape) bool { return len(shape) == 4 }
