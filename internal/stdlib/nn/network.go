package nn

import (
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
	"aner-kernel/internal/training"
)

// NetworkType is the type of a Network.
var NetworkType = host.Declare(host.Descriptor[*training.Network]{
	Name: "Network",
	Help: "A sequence of layers, and the seed of its first weights.",
	View: host.Always(render.Network),
})

func then(c *builtin.Call, layer training.Layer) (builtin.Value, error) {
	return NetworkType.Return(builtin.Receiver[*training.Network](c).Then(layer))
}

func networkRecords() []builtin.Record {
	const oneLayer = "nn.sequential(seed: 1).dense(inputs: 4, outputs: 16)"
	activation := func(kind, formula string) builtin.Record {
		return builtin.Record{
			Signature: "Network." + kind + "() -> Network",
			Help:      "The network followed by " + formula + " of each output.",
			Example:   "print(" + oneLayer + "." + kind + "())",
			Run:       func(c *builtin.Call) (builtin.Value, error) { return then(c, training.Layer{Kind: kind}) },
		}
	}
	return []builtin.Record{
		{
			Signature: "sequential(seed: Int64) -> Network",
			Help: "A network with no layers yet. The seed sets its first weights, the order of the rows in " +
				"each epoch, and dropout's masks.",
			Example: "print(" + oneLayer + ".relu().dense(inputs: 16, outputs: 3))",
			Run: func(c *builtin.Call) (builtin.Value, error) {
				return NetworkType.Return(training.Sequential(c.Int64("seed")))
			},
		}, {
			Signature: `Network.dense(inputs: Int64, outputs: Int64, initialization: String = "he") -> Network`,
			Help: `The network followed by x·weights + biases. The weights start uniform in ±√(6/inputs) for "he", ` +
				`and in ±√(6/(inputs + outputs)) for "xavier". The biases start at 0.`,
			Example: "print(" + oneLayer + `.tanh().dense(inputs: 16, outputs: 3, initialization: "xavier"))`,
			Choices: map[string][]string{"initialization": {"he", "xavier"}},
			Run: func(c *builtin.Call) (builtin.Value, error) {
				return then(c, training.Layer{
					Kind: training.Dense, Inputs: c.Int("inputs"), Outputs: c.Int("outputs"),
					Initialization: c.Str("initialization"),
				})
			},
		},
		activation("relu", "max(x, 0)"),
		activation("tanh", "tanh(x)"),
		activation("sigmoid", "1 / (1 + exp(-x))"),
		activation("gelu", "the exact GELU"),
		{
			Signature: "Network.dropout(rate: Float64) -> Network",
			Help: "The network followed by dropout: in training it zeroes each value with the probability rate, and " +
				"divides the others by 1 - rate. The network's seed and the step decide which.",
			Example: "print(" + oneLayer + ".relu().dropout(0.2))",
			Run: func(c *builtin.Call) (builtin.Value, error) {
				return then(c, training.Layer{Kind: training.Dropout, Rate: c.Float("rate")})
			},
		}, {
			Signature: "Network.layer_norm() -> Network",
			Help: "The network followed by a layer that standardizes all the values of a row or an image together, " +
				"and learns a weight and a bias for each.",
			Example: "print(" + oneLayer + ".layer_norm())",
			Run:     func(c *builtin.Call) (builtin.Value, error) { return then(c, training.Layer{Kind: "layer_norm"}) },
		},
	}
}

func imageLayerRecords() []builtin.Record {
	const images = "nn.sequential(seed: 1).reshape(channels: 1, height: 8, width: 8)"
	const filtered = images + ".conv2d(inputs: 1, outputs: 4, size: 3, padding: 1)"
	return []builtin.Record{{
		Signature: "Network.reshape(channels: Int64, height: Int64, width: Int64) -> Network",
		Help: "The network followed by a layer that reads each row as an image: channel after channel, and in each, " +
			"line after line. As the first layer, it makes a plan standardize by channel.",
		Example: "print(" + images + ")",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return then(c, training.Layer{
				Kind: training.Reshape, Channels: c.Int("channels"), Height: c.Int("height"), Width: c.Int("width"),
			})
		},
	}, {
		Signature: "Network.conv2d(inputs: Int64, outputs: Int64, size: Int64, stride: Int64 = 1, padding: Int64 = 0) " +
			"-> Network",
		Help: "The network followed by a convolution with size × size filters. inputs and outputs count channels. " +
			"The weights start uniform in ±√(6/(inputs · size²)), and the biases at 0.",
		Example: "print(" + filtered + ")",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return then(c, training.Layer{
				Kind: "conv2d", Inputs: c.Int("inputs"), Outputs: c.Int("outputs"),
				Size: c.Int("size"), Stride: c.Int("stride"), Padding: c.Int("padding"),
			})
		},
	}, {
		Signature: "Network.max_pool(size: Int64) -> Network",
		Help:      "The network followed by the largest value of each size × size tile. A rest at an edge is left out.",
		Example:   "print(" + filtered + ".max_pool(2))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return then(c, training.Layer{Kind: "max_pool", Size: c.Int("size")})
		},
	}, {
		Signature: "Network.flatten() -> Network",
		Help:      "The network followed by a layer that lays each image out as a row, for a dense layer.",
		Example:   "print(" + filtered + ".flatten().dense(inputs: 256, outputs: 10))",
		Run:       func(c *builtin.Call) (builtin.Value, error) { return then(c, training.Layer{Kind: "flatten"}) },
	}}
}
