package training

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aner-kernel/internal/backend"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/rng"
	"aner-kernel/internal/tensor"
)

// A Network is a sequence of layers and the seed of its first weights. It holds no weights itself, and never changes.
type Network struct {
	seed    int64
	earlier *Network // all but the last layer, shared so that adding one copies nothing; nil if there are no layers
	last    Layer
	output  tensor.Shape // for a batch of one row

	layers, inputs, parameters int
	widest                     int // the most outputs of any layer
}

// Sequential returns a network of layers.
func Sequential(seed int64, layers ...Layer) (*Network, error) {
	return (&Network{seed: seed}).Then(layers...)
}

// Then returns the network with more layers at its end.
func (n *Network) Then(layers ...Layer) (*Network, error) {
	for _, layer := range layers {
		kind, err := layerKinds.Find(layer.Kind)
		if err != nil {
			return nil, err
		}
		output, err := kind.fit(&layer, n.output)
		if err != nil {
			return nil, err
		}
		count, parameters := n.parameters, kind.parameters(layer)
		for _, p := range parameters {
			if p.shape.Exceeds(tensor.MaxElements - count) {
				return nil, memory.TooLarge("a %s layer of %s takes the network past the limit of 2^31 − 1 parameters",
					layer.Kind, parameters[0].shape)
			}
			count += p.shape.Count()
		}
		n = &Network{
			seed: n.seed, earlier: n, last: layer, output: output, layers: n.layers + 1,
			inputs: cmp.Or(n.inputs, layer.Inputs), parameters: count, widest: max(n.widest, output.Count()),
		}
	}
	return n, nil
}

// Seed returns the seed of the first weights, and of the order of the rows in each epoch.
func (n *Network) Seed() int64 { return n.seed }

// Layers returns the layers in order.
func (n *Network) Layers() []Layer {
	layers := slices.Grow([]Layer(nil), n.layers)[:n.layers]
	for ; n.earlier != nil; n = n.earlier {
		layers[n.layers-1] = n.last
	}
	return layers
}

// Inputs counts the features that the network takes, or is 0 if it has no layers.
func (n *Network) Inputs() int { return n.inputs }

// Outputs counts the values that the network gives for a row.
func (n *Network) Outputs() int {
	if n.earlier == nil {
		return 0
	}
	return n.output.Count()
}

// EndsInImages reports whether those values still have to be flattened.
func (n *Network) EndsInImages() bool { return areImages(n.output) }

// Parameters counts the numbers that the network learns.
func (n *Network) Parameters() int { return n.parameters }

// String gives the widths and the activations, such as "4 → 16 relu → 3".
func (n *Network) String() string {
	if n.earlier == nil {
		return "no layers"
	}
	var text strings.Builder
	fmt.Fprint(&text, n.inputs)
	for _, s := range n.Stages() {
		fmt.Fprint(&text, " ", layerKinds.Get(s.Kind).text(s))
	}
	return text.String()
}

// A Stage is a layer in its network.
type Stage struct {
	Layer
	Number int          // among the layers of its kind, from 0
	Output tensor.Shape // of one row
	Parts  []Part
}

// A Part is one of a layer's tensors within a flat slice of the network's parameters, or of their moments.
type Part struct {
	Name   string // in a checkpoint, such as "dense.0.kernel"
	Shape  tensor.Shape
	Offset int

	start, spread float64
}

// Of returns the part's elements.
func (p Part) Of(flat []float64) []float64 { return flat[p.Offset:][:p.Shape.Count()] }

// Stages returns the layers in order, with their parameters laid end to end.
func (n *Network) Stages() []Stage {
	stages, counts, offset := make([]Stage, n.layers), map[string]int{}, 0
	for ; n.earlier != nil; n = n.earlier {
		stages[n.layers-1] = Stage{Layer: n.last, Output: n.output[1:]}
	}
	for i := range stages {
		s := &stages[i]
		s.Number = counts[s.Kind]
		counts[s.Kind]++
		for _, p := range layerKinds.Get(s.Kind).parameters(s.Layer) {
			name := fmt.Sprint(s.Kind, ".", s.Number, ".", p.name)
			s.Parts, offset = append(s.Parts, Part{name, p.shape, offset, p.start, p.spread}), offset+p.shape.Count()
		}
	}
	return stages
}

// initialParameters draws each tensor from a lane of its own, so that adding a layer leaves the earlier ones as
// they were.
func (n *Network) initialParameters(c *tensor.Context, stages []Stage) ([]float64, error) {
	if err := c.Budget().Reserve(n.parameters * backend.Float64.Size()); err != nil {
		return nil, err
	}
	flat, draws := make([]float64, n.parameters), rng.Stream{Seed: uint64(n.seed), Use: rng.Weights}
	for _, stage := range stages {
		for _, part := range stage.Parts {
			values := part.Of(flat)
			err := c.InParts(len(values), func(start, end int) error {
				for i := start; i < end; i++ {
					if values[i] = part.start; part.spread > 0 {
						values[i] += draws.Symmetric(uint64(i), part.spread)
					}
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
			if part.spread > 0 {
				draws.Lane++
			}
		}
	}
	return flat, nil
}
