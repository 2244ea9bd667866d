package training

import (
	"slices"

	"aner-kernel/internal/onnx"
	"aner-kernel/internal/tensor"
)

func init() { ClassObjectives.add("mse", squaredError{}) }

// squaredError is the mean squared difference between the outputs and one-hot rows.
type squaredError struct{ classifier }

func (squaredError) losses(f *tensor.Formula, outputs, classes *tensor.Tensor) (rows, batch *tensor.Tensor) {
	squares := f.Do(tensor.Square, f.Do(tensor.Sub, outputs, oneHot(f, outputs, classes)))
	return f.Do(tensor.Mean(tensor.Across), squares), f.Do(tensor.Mean(tensor.Whole), squares)
}

func (squaredError) Loss(outputs []float64, class int) float64 {
	sum := 0.0
	for i, output := range outputs {
		if i == class {
			output--
		}
		sum += float64(output * output)
	}
	return sum / float64(len(outputs))
}

// Probabilities raises the outputs, which already aim at probabilities, to at least 0, and divides them by their sum.
// It gives equal ones if no output is positive.
func (squaredError) Probabilities(probabilities, outputs []float64) {
	largest := slices.Max(outputs)
	for i, output := range outputs {
		probabilities[i] = 1
		if largest > 0 {
			probabilities[i] = max(output, 0) / largest
		}
	}
	divideBySum(probabilities)
}

func (s squaredError) Rank(outputs []float64) { s.Probabilities(outputs, outputs) }

func (squaredError) Export(g *onnx.Graph, outputs onnx.Value) onnx.Value {
	across, raised := g.Integers(1), g.Do("Relu", outputs)
	shares := g.Do("Where", g.Do("Greater", g.Do("ReduceMax", raised, across), g.Number(0)), raised, g.Number(1))
	return g.Do("Div", shares, g.Do("ReduceSum", shares, across))
}
