package nn_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"aner-kernel/devices"
	"aner-kernel/internal/backend"
	"aner-kernel/internal/rng"
	"aner-kernel/internal/training"
	"aner-kernel/nn"
)

const testFeatures, testClasses = 5, 3

func dense(inputs, outputs int) nn.Layer {
	return nn.Layer{Kind: nn.DenseLayer, Inputs: inputs, Outputs: outputs}
}

func (r *rig) network(layers ...nn.Layer) *nn.Network {
	r.t.Helper()
	network, err := nn.Sequential(11, layers...)
	r.check(err)
	return network
}

func (r *rig) smallNetwork() *nn.Network {
	return r.network(dense(testFeatures, 7), nn.Layer{Kind: nn.ReluLayer}, dense(7, testClasses))
}

func matrixOf(values []float64) training.Matrix {
	return training.Matrix{
		Rows: len(values) / testFeatures, Cols: testFeatures,
		Read:     func(scratch []float64, first int) []float64 { return values[first*testFeatures:][:len(scratch)] },
		Describe: func(row, col int) string { return fmt.Sprint("cell ", row, ",", col) },
	}
}

func madeUpExamples(rows int) ([]float64, training.Examples) {
	values, labels := make([]float64, rows*testFeatures), make([]int, rows)
	for i := range values {
		values[i] = math.Sin(float64(i * i))
	}
	for i := range labels {
		labels[i] = i * i % 7 % testClasses
	}
	return values, training.Examples{Features: matrixOf(values), Labels: labels}
}

func setupOn(device devices.Device, dtype backend.DType, examples training.Examples, batchSize int) training.Setup {
	return training.Setup{
		Target: training.Target{Device: string(device), DType: dtype},
		Loss:   training.CrossEntropy, Optimizer: training.Adam, BatchSize: batchSize, Train: examples,
	}
}

func (r *rig) trainer(network *nn.Network, setup training.Setup) training.Trainer {
	r.t.Helper()
	trainer, err := network.Trainer(r.Context, setup)
	r.check(err)
	r.t.Cleanup(trainer.Close)
	return trainer
}

func (r *rig) state(read func() (training.State, error)) training.State {
	r.t.Helper()
	state, err := read()
	r.check(err)
	return state
}

// A plainNetwork is a network written with the general operations and their gradients.
type plainNetwork struct {
	*rig
	layers     []nn.Layer
	setup      training.Setup
	parameters []*nn.Tensor
	norms      []float64 // of each parameter's latest gradient
}

func (r *rig) plainNetwork(network *nn.Network, setup training.Setup, flat []float64) *plainNetwork {
	p := &plainNetwork{rig: r, layers: network.Layers(), setup: setup}
	for _, layer := range p.layers {
		if weights := layer.Inputs * layer.Outputs; weights > 0 {
			p.parameters = append(p.parameters,
				r.parameter(layer.Outputs, flat[:weights]...),
				r.parameter(layer.Outputs, flat[weights:layer.Parameters()]...))
			flat = flat[layer.Parameters():]
		}
	}
	return p
}

func (p *plainNetwork) score(values []float64, labels, rows []int) (loss *nn.Tensor, hits int) {
	var features, targets []float64
	for i, row := range rows {
		features = append(features, values[row*testFeatures:][:testFeatures]...)
		targets = append(targets, make([]float64, testClasses)...)
		targets[i*testClasses+labels[row]] = 1
	}
	x, rest := p.placed(testFeatures, features...), p.parameters
	activations := map[nn.LayerKind]func(*nn.Tensor) (*nn.Tensor, error){
		nn.ReluLayer: p.Relu, nn.TanhLayer: p.Tanh, nn.SigmoidLayer: p.Sigmoid,
	}
	for _, layer := range p.layers {
		if layer.Kind == nn.DenseLayer {
			x, rest = p.ok(p.Add(p.ok(p.MatMul(x, rest[0])), rest[1])), rest[2:]
		} else {
			x = p.ok(activations[layer.Kind](x))
		}
	}
	for i, outputs := range slices.Collect(slices.Chunk(p.values(x), testClasses)) {
		if slices.Index(outputs, slices.Max(outputs)) == labels[rows[i]] {
			hits++
		}
	}
	if p.setup.Loss == training.MSE {
		return p.ok(p.MSE(x, p.placed(testClasses, targets...))), hits
	}
	return p.ok(p.CrossEntropy(x, p.placed(testClasses, targets...))), hits
}

func (p *plainNetwork) epoch(values []float64, number int, rate float64) (scores training.Scores) {
	labels := p.setup.Train.Labels
	order, count := make([]int, len(labels)), float64(len(labels))
	rng.PermuteFrom(rng.Stream{Seed: 11, Use: rng.EpochOrder, Lane: uint32(number)}, order, 0)
	for rows := range slices.Chunk(order, p.setup.BatchSize) {
		loss, hits := p.score(values, labels, rows)
		scores.Loss += p.values(loss)[0] * float64(len(rows)) / count
		scores.Accuracy += float64(hits) / count
		gradients, err := p.Backward(loss)
		p.check(err)
		p.norms = nil
		for i, parameter := range p.parameters {
			gradient := p.ok(gradients.Of(parameter))
			p.norms = append(p.norms, math.Sqrt(p.values(p.ok(p.Sum(p.ok(p.Square(gradient)), nn.Whole)))[0]))
			if p.setup.Optimizer == training.Adam {
				p.parameters[i] = p.ok(p.Adam(parameter, gradient, rate, nn.DefaultAdam()))
			} else {
				decay := p.ok(p.Mul(p.ok(p.Detach(parameter)), nn.Number(p.setup.WeightDecay)))
				p.parameters[i] = p.ok(p.SGD(parameter, p.ok(p.Add(gradient, decay)), rate))
			}
		}
	}
	loss, hits := p.score(values, labels, order)
	scores.ValidationLoss, scores.ValidationAccuracy = p.values(loss)[0], float64(hits)/count
	return scores
}

func TestTheFusedStepAgreesWithTheGeneralOperations(t *testing.T) {
	relu, tanh, sigmoid := nn.Layer{Kind: nn.ReluLayer}, nn.Layer{Kind: nn.TanhLayer}, nn.Layer{Kind: nn.SigmoidLayer}
	architectures := [][]nn.Layer{
		{dense(5, 3)},
		{dense(5, 17), relu, dense(17, 3)},
		{dense(5, 6), tanh, dense(6, 1), dense(1, 4), sigmoid, dense(4, 3), sigmoid},
		{dense(5, 8), sigmoid, tanh, relu, dense(8, 3), tanh, sigmoid},
	}
	inEachPrecision(t, func(_ *testing.T, r *rig, precision devices.Precision) {
		dtype := map[devices.Precision]backend.DType{devices.Float64: backend.Float64, devices.Float32: backend.Float32}
		values, examples := madeUpExamples(13)
		for _, layers := range architectures {
			for variant := range 8 {
				setup := setupOn(devices.CPU, dtype[precision], examples, []int{13, 4}[variant&1])
				setup.Validation = examples
				if variant&2 != 0 {
					setup.Loss = training.MSE
				}
				if variant&4 != 0 {
					setup.Optimizer, setup.WeightDecay = training.SGD, 0.3
				}
				r.compareSteps(r.network(layers...), setup, values, 10*toleranceOf(precision))
			}
		}
	})
}

// compareSteps allows a rounding error of tolerance/10 in each of about ten steps.
func (r *rig) compareSteps(network *nn.Network, setup training.Setup, values []float64, tolerance float64) {
	trainer := r.trainer(network, setup)
	plain := r.plainNetwork(network, setup, r.state(trainer.Last).Parameters)
	var got, want []float64
	for epoch := range 3 {
		r.check(trainer.Epoch(epoch, 0.05, nil))
		scores, err := trainer.Scores(nil)
		r.check(err)
		a, b := scores[0], plain.epoch(values, epoch, 0.05)
		got = append(got, a.Loss, a.Accuracy, a.ValidationLoss, a.ValidationAccuracy)
		want = append(want, b.Loss, b.Accuracy, b.ValidationLoss, b.ValidationAccuracy)
	}
	norms, err := trainer.GradientNorms()
	r.check(err)
	got = slices.Concat(got, norms, r.state(trainer.Last).Parameters)
	for pair := range slices.Chunk(plain.norms, 2) {
		want = append(want, math.Hypot(pair[0], pair[1]))
	}
	for _, parameter := range plain.parameters {
		want = append(want, r.values(parameter)...)
	}
	r.t.Log(network, setup.Loss, setup.Optimizer, setup.BatchSize)
	r.near(r.literal(1, got...), tolerance, want...)
}

func TestAnEpochAllocatesNothing(t *testing.T) {
	r := newRig(t, nn.Options{})
	_, examples := madeUpExamples(100)
	for _, batchSize := range []int{100, 32} {
		setup := setupOn(devices.CPU, backend.Float32, examples, batchSize)
		setup.Validation = examples
		trainer := r.trainer(r.smallNetwork(), setup)
		blocks := r.host.LiveBlocks()
		if allocations := testing.AllocsPerRun(50, func() { _ = trainer.Epoch(0, 0.01, nil) }); allocations != 0 {
			t.Errorf("an epoch in batches of %d makes %v allocations", batchSize, allocations)
		}
		if scores, err := trainer.Scores(nil); err != nil || len(scores) != 51 || r.host.LiveBlocks() != blocks {
			t.Errorf("%d epochs ran (%v), and took %d blocks", len(scores), err, r.host.LiveBlocks()-blocks)
		}
	}
}

func TestAGPUIsWaitedForOnceAnEpochAndKeepsTheHistory(t *testing.T) {
	const epochs = 1100 // more than the device holds at once
	r := newRig(t, nn.Options{})
	_, examples := madeUpExamples(9)
	var histories [2][]training.Scores
	for i, device := range []devices.Device{devices.CPU, devices.CUDA} {
		trainer := r.trainer(r.smallNetwork(), setupOn(device, backend.Float64, examples, 4))
		before := r.gpu.Syncs.Load()
		for epoch := range epochs {
			r.check(trainer.Epoch(epoch, 0.01, nil))
			if device == devices.CPU || epoch == epochs-1 {
				var err error
				histories[i], err = trainer.Scores(histories[i])
				r.check(err)
			}
		}
		if syncs := r.gpu.Syncs.Load() - before; device == devices.CUDA && syncs != epochs {
			t.Errorf("%d waits in %d epochs", syncs, epochs)
		}
	}
	if !slices.EqualFunc(histories[0], histories[1], func(a, b training.Scores) bool { return a.Loss == b.Loss }) {
		t.Error("the history that was read at the end differs from the one read epoch by epoch")
	}
}

func TestAFailedEpochLeavesTheLastAndTheBestState(t *testing.T) {
	for _, device := range []devices.Device{devices.CPU, devices.CUDA} {
		r := newRig(t, nn.Options{})
		_, examples := madeUpExamples(12)
		setup := setupOn(device, backend.Float32, examples, 4)
		setup.KeepsBest = true
		trainer := r.trainer(r.smallNetwork(), setup)
		var states []training.State
		for epoch := range 4 {
			r.check(trainer.Epoch(epoch, 0.01, nil))
			if states = append(states, r.state(trainer.Last)); epoch == 0 {
				trainer.KeepBest()
			}
		}
		if err := trainer.Epoch(4, 1e30, nil); !errors.Is(err, nn.ErrNotFinite) {
			t.Errorf("%s: a huge rate gave %v", device, err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		r.SetCancel(ctx)
		if err := trainer.Epoch(4, 0.01, func(float64) { cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: an interrupt gave %v", device, err)
		}
		if got := fmt.Sprint(r.state(trainer.Last), r.state(trainer.Best)); got != fmt.Sprint(states[3], states[0]) {
			t.Errorf("%s: the states changed", device)
		}
		cancel()
		trainer.Close()
		if live := r.host.LiveBlocks(); live != 0 {
			t.Errorf("%s: %d blocks were not freed", device, live)
		}
	}
}

func TestFeaturesArePlacedUnderTheRulesOfPlace(t *testing.T) {
	for _, device := range []devices.Device{devices.CPU, devices.CUDA} {
		r := newRig(t, nn.Options{})
		values, examples := madeUpExamples(300_000) // enough for several goroutines
		values[7], values[1_400_000], values[9] = 1e-50, -2e-50, 1e-40
		r.trainer(r.smallNetwork(), setupOn(device, backend.Float32, examples, 4)).Close()
		if w := r.TakeWarnings(); len(w) != 1 || w[0].Code != "underflow" || w[0].Values != 2 || w[0].Largest != 2e-50 {
			t.Errorf("%s: the warnings are %+v", device, w)
		}
		values[700_003], values[1_400_001] = 1e39, 1e40
		_, err := r.smallNetwork().Trainer(r.Context, setupOn(device, backend.Float32, examples, 4))
		wantError(t, err, "cell 140000,3 is 1e+39", "overflows Float32")
		if live := r.host.LiveBlocks(); live != 0 {
			t.Errorf("%s: %d blocks were not freed", device, live)
		}
	}
}

func TestApplyCoversEveryRowOfALongInput(t *testing.T) {
	r := newRig(t, nn.Options{})
	values, examples := madeUpExamples(2500)
	parameters := make([]float64, 6)
	parameters[2], parameters[5] = 2, 1
	target := training.Target{Device: string(devices.CUDA), DType: backend.Float64}
	outputs, err := r.network(dense(5, 1)).Apply(r.Context, target, parameters, examples.Features)
	r.check(err)
	for row, output := range outputs {
		if want := 2*values[row*testFeatures+2] + 1; output != want || len(outputs) != 2500 {
			t.Fatalf("row %d of %d gives %v, want %v", row, len(outputs), output, want)
		}
	}
}

func TestInitialWeightsFillTheirRangeAndBiasesAreZero(t *testing.T) {
	r := newRig(t, nn.Options{})
	xavier := nn.Layer{Kind: nn.DenseLayer, Inputs: 400, Outputs: 3, Initialization: "xavier"}
	_, examples := madeUpExamples(1)
	trainer := r.trainer(r.network(dense(5, 400), xavier), setupOn(devices.CPU, backend.Float64, examples, 1))
	flat := r.state(trainer.Last).Parameters
	for _, part := range []struct {
		values []float64
		bound  float64
	}{
		{flat[:2000], math.Sqrt(6.0 / 5)}, {flat[2000:2400], 0}, {flat[2400:3600], math.Sqrt(6.0 / 403)}, {flat[3600:], 0},
	} {
		low, high := -slices.Min(part.values), slices.Max(part.values)
		if min(low, high) < 0.98*part.bound || max(low, high) > part.bound {
			t.Errorf("values run from -%v to %v, want ±%v", low, high, part.bound)
		}
	}
}

func TestANetworkRefusesLayersThatDoNotFit(t *testing.T) {
	for want, layers := range map[string][]nn.Layer{
		"write inputs: 16":       {dense(4, 16), {Kind: nn.ReluLayer}, dense(8, 3)},
		"not 0 and 3":            {dense(0, 3)},
		"relu needs a layer":     {{Kind: nn.ReluLayer}},
		`unknown layer "conv"`:   {dense(1, 1), {Kind: "conv"}},
		`initialization "zeros"`: {{Kind: nn.DenseLayer, Inputs: 1, Outputs: 1, Initialization: "zeros"}},
		"2^31 − 1 parameters":    {dense(math.MaxInt64, math.MaxInt64)},
	} {
		wantError(t, errorOf(nn.Sequential(1, layers...)), want)
	}
}
