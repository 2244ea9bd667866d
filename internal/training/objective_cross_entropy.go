package training

import (
	"math"
	"slices"

	"aner-kernel/internal/onnx"
	"aner-kernel/internal/tensor"
)

// CrossEntropy is the usual loss. The outputs are logits, and the probabilities their softmax.
const CrossEntropy = "cross_entropy"

func init() { ClassObjectives.add(CrossEntropy, crossEntropy{}) }

type crossEntropy struct{ classifier }

func (crossEntropy) losses(f *tensor.Formula, outputs, classes *tensor.Tensor) (rows, batch *tensor.Tensor) {
	rows = f.Do(tensor.RowLosses, outputs, classes)
	return rows, f.Do(tensor.Mean(tensor.Whole), rows)
}

func (crossEntropy) Loss(outputs []float64, class int) float64 {
	largest, sum := slices.Max(outputs), 0.0
	for _, output := range outputs {
		sum += math.Exp(output - largest)
	}
	return math.Log(sum) - (outputs[class] - largest)
}

func (crossEntropy) Probabilities(probabilities, outputs []float64) {
	largest := slices.Max(outputs)
	for i, output := range outputs {
		probabilities[i] = math.Exp(output - largest)
	}
	divideBySum(probabilities)
}

// Rank gives log(p / (1 - p)) without forming p, which may round to 0 or 1.
func (crossEntropy) Rank(outputs []float64) {
	largest := slices.Max(outputs)
	top := slices.Index(outputs, largest)
	outputs[top] = math.Inf(-1)
	second, others := slices.Max(outputs), 0.0
	for _, output := range outputs {
		others += math.Exp(output - second)
	}
	scale := math.Exp(second - largest)
	for i, output := range outputs {
		outputs[i] = output - largest - math.Log1p(scale*(others-math.Exp(output-second)))
	}
	outputs[top] = largest - second - math.Log(others)
}

func (crossEntropy) Export(g *onnx.Graph, outputs onnx.Value) onnx.Value {
	return g.Do("Softmax", outputs)
}
