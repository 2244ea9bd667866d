package training

import (
	"aner-kernel/internal/onnx"
	"aner-kernel/internal/tensor"
)

// An Objective says what a network's outputs mean, and what training minimizes.
type Objective interface {
	// losses returns a column of each row's loss, and the 1×1 loss of the batch.
	losses(f *tensor.Formula, outputs, targets *tensor.Tensor) (rows, batch *tensor.Tensor)
	// predict returns a column of what the outputs predict, and score one of how good each prediction is.
	predict(f *tensor.Formula, outputs *tensor.Tensor) *tensor.Tensor
	score(f *tensor.Formula, predictions, targets *tensor.Tensor) *tensor.Tensor
}

// A ClassObjective has an output for each class. Its own methods read one row's outputs on the host, for a model's
// predictions and evaluations.
type ClassObjective interface {
	Objective
	// Loss is that of a row of a class.
	Loss(outputs []float64, class int) float64
	// Probabilities writes each class's.
	Probabilities(probabilities, outputs []float64)
	// Rank replaces the outputs by numbers that order rows as their probabilities do, with as few ties as it can.
	Rank(outputs []float64)
	// Export adds Probabilities to a graph.
	Export(g *onnx.Graph, outputs onnx.Value) onnx.Value
}

// ClassObjectives holds them by the names of their losses.
var ClassObjectives = newRegistry[ClassObjective]("loss")

// A classifier predicts the class of the largest output, and scores 1 for a hit.
type classifier struct{}

func (classifier) predict(f *tensor.Formula, outputs *tensor.Tensor) *tensor.Tensor {
	return f.Name("argmax").Do(tensor.ArgMax, outputs)
}

func (classifier) score(f *tensor.Formula, predictions, classes *tensor.Tensor) *tensor.Tensor {
	return f.Name("accuracy").Do(tensor.Equal, predictions, classes)
}

// oneHot turns a column of class numbers into rows like the outputs.
func oneHot(f *tensor.Formula, outputs, classes *tensor.Tensor) *tensor.Tensor {
	numbers := make([]int, outputs.Cols())
	for i := range numbers {
		numbers[i] = i
	}
	row := f.Do(tensor.Reshape(tensor.Shape{1, len(numbers)}), f.Constant(outputs, tensor.Column("class", numbers)))
	return f.Do(tensor.Equal, f.Do(tensor.Expand(outputs.Shape()), classes), row)
}

// Weighted gives each row the weight of its class. A batch's loss is then PyTorch's weighted mean.
func Weighted(objective Objective, byClass []float64) Objective { return weighted{objective, byClass} }

type weighted struct {
	Objective
	byClass []float64
}

func (w weighted) losses(f *tensor.Formula, outputs, classes *tensor.Tensor) (rows, batch *tensor.Tensor) {
	byClass := f.Constant(outputs, tensor.Column("the weight of class", w.byClass))
	weights := f.Do(tensor.MatMul, oneHot(f, outputs, classes), byClass)
	rows, _ = w.Objective.losses(f, outputs, classes)
	rows = f.Do(tensor.Mul, rows, weights)
	return rows, f.Do(tensor.Div, f.Do(tensor.Sum(tensor.Whole), rows), f.Do(tensor.Sum(tensor.Whole), weights))
}

func divideBySum(values []float64) {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	for i := range values {
		values[i] /= sum
	}
}
