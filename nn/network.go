package nn

import (
	"fmt"
	"slices"

	"aner-kernel/internal/training"
)

// A Network is a sequence of layers and the seed of its first weights. It holds no weights itself, and never changes.
type Network training.Network

func (n *Network) inner() *training.Network { return (*training.Network)(n) }

// A Layer is a dense layer, or an activation, which has only its Kind. A loaded model may have layers of other kinds,
// whose settings a Layer leaves out.
type Layer struct {
	Kind    LayerKind `json:"kind"`
	Inputs  int       `json:"inputs,omitempty"`
	Outputs int       `json:"outputs,omitempty"`
	// Initialization is "he", the default, for weights uniform in ±√(6/inputs), or "xavier" for ±√(6/(inputs +
	// outputs)). Biases start at 0.
	Initialization string `json:"initialization,omitempty"`
}

// A LayerKind says what a layer computes.
type LayerKind string

// The kinds of layer. A dense layer computes x·weights + biases.
const (
	DenseLayer   LayerKind = "dense"
	ReluLayer    LayerKind = "relu"
	TanhLayer    LayerKind = "tanh"
	SigmoidLayer LayerKind = "sigmoid"
)

// Parameters counts a dense layer's weights and biases.
func (l Layer) Parameters() int { return (l.Inputs + 1) * l.Outputs }

// Sequential returns a network of layers.
func Sequential(seed int64, layers ...Layer) (*Network, error) {
	empty, _ := training.Sequential(seed) // only a layer can be wrong
	return (*Network)(empty).Then(layers...)
}

// Then returns the network with more layers at its end.
func (n *Network) Then(layers ...Layer) (*Network, error) {
	inner := make([]training.Layer, len(layers))
	for i, l := range layers {
		if !slices.Contains([]LayerKind{DenseLayer, ReluLayer, TanhLayer, SigmoidLayer}, l.Kind) {
			return nil, fmt.Errorf(`unknown layer %q; use "dense", "relu", "sigmoid" or "tanh"`, l.Kind)
		}
		inner[i] = training.Layer{Kind: string(l.Kind), Inputs: l.Inputs, Outputs: l.Outputs, Initialization: l.Initialization}
	}
	longer, err := n.inner().Then(inner...)
	return (*Network)(longer), err
}

// Seed returns the seed of the first weights, and of the order of the rows in each epoch.
func (n *Network) Seed() int64 { return n.inner().Seed() }

// Layers returns the layers in order.
func (n *Network) Layers() []Layer {
	var layers []Layer
	for _, l := range n.inner().Layers() {
		layers = append(layers, Layer{LayerKind(l.Kind), l.Inputs, l.Outputs, l.Initialization})
	}
	return layers
}

// Inputs counts the features that the network takes, or is 0 if it has no layers.
func (n *Network) Inputs() int { return n.inner().Inputs() }

// Outputs counts the values that the network gives for a row.
func (n *Network) Outputs() int { return n.inner().Outputs() }

// Parameters counts the weights and biases.
func (n *Network) Parameters() int { return n.inner().Parameters() }

// String gives the widths and the activations, such as "4 → 16 relu → 3".
func (n *Network) String() string { return n.inner().String() }
