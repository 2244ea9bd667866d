package training_test

import (
	"slices"
	"testing"

	"aner-kernel/internal/rng"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/tensor/tensortest"
	"aner-kernel/internal/training"
)

// The masks are permanent, so this spells out where they come from.
func TestDropoutDrawsFromTheSeedTheLayerAndTheUpdate(t *testing.T) {
	tensortest.OnEachTarget(t, func(_ *testing.T, engine *tensortest.Rig, target tensor.Target) {
		const rows, earlier = 9, 1<<32 - 1 // the next update carries into the high word
		r, rates := &rig{engine}, []float64{0.5, 0.25}
		values, examples := madeUpExamples(rows)
		setup := setupOn(target.Device, target.Precision, examples, rows)
		setup.Optimizer, setup.Updates, setup.Validation = "sgd", earlier, examples
		network := r.network(dense(testFeatures, testClasses),
			training.Layer{Kind: training.Dropout, Rate: rates[0]}, training.Layer{Kind: training.Dropout, Rate: rates[1]})
		trainer := r.trainer(network, setup)
		plain := r.plainNetwork(network, setup, r.state(trainer.Last).Parameters)
		labels := make([]float64, rows)
		for i, label := range madeUpLabels(rows) {
			labels[i] = float64(label)
		}
		weights, biases := plain.parameters[0], plain.parameters[1]
		loss := func(draw int64) *tensor.Tensor {
			x := r.Do(tensor.Add, r.Do(tensor.MatMul, r.Placed(tensor.Shape{rows, testFeatures}, values...), weights), biases)
			for layer := 0; draw >= 0 && layer < len(rates); layer++ {
				seed := rng.Stream{Seed: 11, Use: 11}.Uint64(uint64(layer))
				x = r.OK(r.Dropout(x, rates[layer], int64(seed), draw))
			}
			return r.OK(r.CrossEntropy(x, r.Placed(tensor.Shape{rows, 1}, labels...)))
		}
		for epoch := range 3 {
			r.Check(trainer.Epoch(epoch, 0.5, nil))
			trained := loss(int64(earlier + epoch))
			gradients, err := r.Backward(trained)
			r.Check(err)
			weights = r.OK(r.SGD(weights, r.OK(gradients.Of(weights)), 0.5))
			biases = r.OK(r.SGD(biases, r.OK(gradients.Of(biases)), 0.5))
			scores, err := trainer.Scores(nil)
			r.Check(err)
			r.Near(append(r.state(trainer.Last).Parameters, scores[0].Loss, scores[0].ValidationLoss), 1e-5,
				slices.Concat(r.Read(weights), r.Read(biases), r.Read(trained), r.Read(loss(-1)))...)
		}
	})
}
