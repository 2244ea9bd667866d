package training

import "aner-kernel/internal/onnx"

// Export adds the network, with the given parameters, to a graph.
func (n *Network) Export(g *onnx.Graph, x onnx.Value, parameters []float64) onnx.Value {
	for _, s := range n.Stages() {
		x = layerKinds.Get(s.Kind).export(g, s, x, parameters)
	}
	return x
}

// export adds the part under its own name, and in its own shape unless another is given.
func (p Part) export(g *onnx.Graph, flat []float64, shape ...int) onnx.Value {
	if shape == nil {
		shape = p.Shape
	}
	return g.Floats(p.Name, shape, p.Of(flat))
}
