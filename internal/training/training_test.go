package training_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aner-kernel/devices"
	"aner-kernel/internal/backend"
	"aner-kernel/internal/backend/cpu"
	"aner-kernel/internal/rng"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/tensor/tensortest"
	"aner-kernel/internal/training"
)

const testFeatures, testClasses = 5, 3

type rig struct{ *tensortest.Rig }

func newRig(t *testing.T) *rig { return &rig{tensortest.New(t, tensor.Options{})} }

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func dense(inputs, outputs int) training.Layer {
	return training.Layer{Kind: training.Dense, Inputs: inputs, Outputs: outputs}
}

func (r *rig) network(layers ...training.Layer) *training.Network {
	r.T.Helper()
	network, err := training.Sequential(11, layers...)
	r.Check(err)
	return network
}

func (r *rig) smallNetwork() *training.Network {
	return r.network(dense(testFeatures, 7), training.Layer{Kind: "relu"}, dense(7, testClasses))
}

func matrixOf(values []float64) tensor.Source {
	return tensor.Source{
		Rows: len(values) / testFeatures, Cols: testFeatures,
		Read:     func(scratch []float64, first int) []float64 { return values[first*testFeatures:][:len(scratch)] },
		Describe: func(row, col int) string { return fmt.Sprint("cell ", row, ",", col) },
	}
}

func madeUpLabels(rows int) []int {
	labels := make([]int, rows)
	for i := range labels {
		labels[i] = i * i % 7 % testClasses
	}
	return labels
}

func madeUpExamples(rows int) ([]float64, training.Examples) {
	values, labels := make([]float64, rows*testFeatures), madeUpLabels(rows)
	for i := range values {
		values[i] = math.Sin(float64(i * i))
	}
	return values, training.Examples{Features: matrixOf(values), Targets: tensor.Column("label", labels)}
}

func setupOn(device devices.Device, precision devices.Precision, examples training.Examples, batchSize int) training.Setup {
	return training.Setup{
		Target: tensor.Target{Device: device, Precision: precision},
		Loss:   training.CrossEntropy, Optimizer: training.Adam, BatchSize: batchSize, Train: examples,
	}
}

func (r *rig) trainer(network *training.Network, setup training.Setup) *training.Trainer {
	r.T.Helper()
	if setup.Objective == nil {
		setup.Objective = training.ClassObjectives.Get(setup.Loss)
	}
	trainer, err := network.Trainer(r.Context, setup)
	r.Check(err)
	r.T.Cleanup(trainer.Close)
	return trainer
}

func (r *rig) state(read func() (training.State, error)) training.State {
	r.T.Helper()
	state, err := read()
	r.Check(err)
	return state
}

// A plainNetwork is a network written with the general operations and their gradients.
type plainNetwork struct {
	*rig
	layers     []training.Layer
	setup      training.Setup
	parameters []*tensor.Tensor
	velocities map[int]*tensor.Tensor
	norms      []float64 // of each parameter's latest gradient
}

func (r *rig) plainNetwork(network *training.Network, setup training.Setup, flat []float64) *plainNetwork {
	p := &plainNetwork{rig: r, layers: network.Layers(), setup: setup, velocities: map[int]*tensor.Tensor{}}
	for _, layer := range p.layers {
		if weights := layer.Inputs * layer.Outputs; weights > 0 {
			p.parameters = append(p.parameters,
				r.Learnable(tensor.Shape{layer.Inputs, layer.Outputs}, flat[:weights]...),
				r.Learnable(tensor.Shape{1, layer.Outputs}, flat[weights:weights+layer.Outputs]...))
			flat = flat[weights+layer.Outputs:]
		}
	}
	return p
}

func (p *plainNetwork) score(values []float64, labels, rows []int) (loss *tensor.Tensor, hits int) {
	var features, targets []float64
	for i, row := range rows {
		features = append(features, values[row*testFeatures:][:testFeatures]...)
		targets = append(targets, make([]float64, testClasses)...)
		targets[i*testClasses+labels[row]] = 1
	}
	x, rest := p.Placed(tensor.Shape{len(rows), testFeatures}, features...), p.parameters
	activations := map[string]tensor.Operation{"relu": tensor.Relu, "tanh": tensor.Tanh, "sigmoid": tensor.Sigmoid}
	for _, layer := range p.layers {
		if layer.Kind == training.Dense {
			x, rest = p.Do(tensor.Add, p.Do(tensor.MatMul, x, rest[0]), rest[1]), rest[2:]
		} else {
			x = p.Do(activations[layer.Kind], x)
		}
	}
	for i, outputs := range slices.Collect(slices.Chunk(p.Read(x), testClasses)) {
		if slices.Index(outputs, slices.Max(outputs)) == labels[rows[i]] {
			hits++
		}
	}
	if p.setup.Loss == "mse" {
		return p.OK(p.MSE(x, p.Placed(tensor.Shape{len(rows), testClasses}, targets...))), hits
	}
	return p.OK(p.CrossEntropy(x, p.Placed(tensor.Shape{len(rows), testClasses}, targets...))), hits
}

func (p *plainNetwork) epoch(values []float64, number int, rate float64) (scores training.Scores) {
	labels := madeUpLabels(p.setup.Train.Targets.Rows)
	order, count := make([]int, len(labels)), float64(len(labels))
	rng.PermuteFrom(rng.Stream{Seed: 11, Use: rng.EpochOrder, Lane: uint32(number)}, order, 0)
	for rows := range slices.Chunk(order, p.setup.BatchSize) {
		loss, hits := p.score(values, labels, rows)
		scores.Loss += p.Read(loss)[0] * float64(len(rows)) / count
		scores.Score += float64(hits) / count
		gradients, err := p.Backward(loss)
		p.Check(err)
		p.norms = nil
		for i, parameter := range p.parameters {
			gradient := p.OK(gradients.Of(parameter))
			p.norms = append(p.norms, math.Sqrt(p.Read(p.Do(tensor.Sum(tensor.Whole), p.Do(tensor.Square, gradient)))[0]))
			if p.setup.Optimizer == training.Adam {
				p.parameters[i] = p.OK(p.Adam(parameter, gradient, rate, tensor.DefaultAdam()))
			} else {
				if p.setup.Optimizer == "momentum" {
					if earlier := p.velocities[i]; earlier != nil {
						gradient = p.Do(tensor.Add, p.Do(tensor.Mul, earlier, tensor.Number(0.9)), gradient)
					}
					p.velocities[i] = gradient
				}
				decay := p.Do(tensor.Mul, p.OK(p.Detach(parameter)), tensor.Number(p.setup.WeightDecay))
				p.parameters[i] = p.OK(p.SGD(parameter, p.Do(tensor.Add, gradient, decay), rate))
			}
		}
	}
	loss, hits := p.score(values, labels, order)
	scores.ValidationLoss, scores.ValidationScore = p.Read(loss)[0], float64(hits)/count
	return scores
}

func TestTheReplayedStepAgreesWithTheGeneralOperations(t *testing.T) {
	relu, tanh, sigmoid := training.Layer{Kind: "relu"}, training.Layer{Kind: "tanh"}, training.Layer{Kind: "sigmoid"}
	architectures := [][]training.Layer{
		{dense(5, 3)},
		{dense(5, 17), relu, dense(17, 3)},
		{dense(5, 6), tanh, dense(6, 1), dense(1, 4), sigmoid, dense(4, 3), sigmoid},
		{dense(5, 8), sigmoid, tanh, relu, dense(8, 3), tanh, sigmoid},
	}
	tensortest.OnEachTarget(t, func(_ *testing.T, engine *tensortest.Rig, target tensor.Target) {
		r := &rig{engine}
		tolerance := map[devices.Precision]float64{devices.Float64: 1e-11, devices.Float32: 1e-5}[target.Precision]
		values, examples := madeUpExamples(13)
		for _, layers := range architectures {
			for variant := range 12 {
				setup := setupOn(target.Device, target.Precision, examples, []int{13, 4}[variant&1])
				setup.Validation = examples
				if variant&2 != 0 {
					setup.Loss = "mse"
				}
				if variant >= 4 {
					setup.Optimizer, setup.WeightDecay = []string{"sgd", "momentum"}[variant/8], 0.3
				}
				r.compareSteps(r.network(layers...), setup, values, tolerance)
			}
		}
	})
}

// compareSteps allows a rounding error of tolerance/10 in each of about ten steps.
func (r *rig) compareSteps(network *training.Network, setup training.Setup, values []float64, tolerance float64) {
	trainer := r.trainer(network, setup)
	plain := r.plainNetwork(network, setup, r.state(trainer.Last).Parameters)
	var got, want []float64
	for epoch := range 3 {
		r.Check(trainer.Epoch(epoch, 0.05, nil))
		scores, err := trainer.Scores(nil)
		r.Check(err)
		a, b := scores[0], plain.epoch(values, epoch, 0.05)
		got = append(got, a.Loss, a.Score, a.ValidationLoss, a.ValidationScore)
		want = append(want, b.Loss, b.Score, b.ValidationLoss, b.ValidationScore)
	}
	norms, err := trainer.GradientNorms()
	r.Check(err)
	got = slices.Concat(got, norms, r.state(trainer.Last).Parameters)
	for pair := range slices.Chunk(plain.norms, 2) {
		want = append(want, math.Hypot(pair[0], pair[1]))
	}
	for _, parameter := range plain.parameters {
		want = append(want, r.Read(parameter)...)
	}
	r.T.Log(network, setup.Loss, setup.Optimizer, setup.BatchSize)
	r.Near(got, tolerance, want...)
}

type listing struct {
	backend.Backend
	backend.Queue
	kernels []string
}

func (l *listing) NewQueue(options backend.QueueOptions) (queue backend.Queue, err error) {
	l.Queue, err = l.Backend.NewQueue(options)
	return l, err
}

func (l *listing) Run(ctx context.Context, op *backend.Op) error {
	l.kernels = append(l.kernels, fmt.Sprintf("%s: %d in, %d out", op.Label, len(op.In), len(op.Out)))
	return l.Queue.Run(ctx, op)
}

func TestAStepIsRewrittenToTheFewestKernels(t *testing.T) {
	device := &listing{Backend: cpu.New()}
	r := newRig(t)
	r.Context = tensor.NewContext(tensor.Options{Open: func(devices.Device) (backend.Backend, error) { return device, nil }})
	_, examples := madeUpExamples(9)
	trainer := r.trainer(r.smallNetwork(), setupOn(devices.CPU, devices.Float32, examples, 9))
	device.kernels = nil
	r.Time() // which labels the kernels
	r.Check(trainer.Epoch(0, 0.01, nil))
	want := []string{
		"dense layer 0: 3 in, 1 out", // with its bias and relu
		"dense layer 1: 3 in, 1 out",
		"argmax: 1 in, 1 out",
		"cross_entropy: 3 in, 2 out", // with its slopes, scaled
		"gradient of dense layer 1: 1 in, 1 out",
		"gradient of dense layer 1: 2 in, 1 out",
		"gradient of dense layer 1: 4 in, 1 out", // with the slope of relu
		"gradient of dense layer 0: 1 in, 1 out",
		"gradient of dense layer 0: 2 in, 1 out",
		"adam: 10 in, 3 out", // on gradients that were written end to end
		"accuracy: 2 in, 1 out",
		"epoch's loss: 1 in, 1 out",
	}
	if diff := cmp.Diff(want, device.kernels); diff != "" {
		t.Error(diff)
	}
}

func TestAnEpochAllocatesNothing(t *testing.T) {
	r := newRig(t)
	_, examples := madeUpExamples(100)
	var setups []training.Setup
	for _, batchSize := range []int{100, 32} {
		for _, loss := range training.ClassObjectives.Names() {
			for _, optimizer := range training.Optimizers.Names() {
				setup := setupOn(devices.CPU, devices.Float32, examples, batchSize)
				setup.Validation, setup.Loss, setup.Optimizer = examples, loss, optimizer
				setups = append(setups, setup)
			}
		}
	}
	for _, setup := range setups {
		trainer := r.trainer(r.smallNetwork(), setup)
		blocks := r.Pool.LiveBlocks()
		if allocations := testing.AllocsPerRun(50, func() { _ = trainer.Epoch(0, 0.01, nil) }); allocations != 0 {
			t.Errorf("an epoch of %s and %s in batches of %d makes %v allocations", setup.Loss, setup.Optimizer, setup.BatchSize, allocations)
		}
		if scores, err := trainer.Scores(nil); err != nil || len(scores) != 51 || r.Pool.LiveBlocks() != blocks {
			t.Errorf("%d epochs ran (%v), and took %d blocks", len(scores), err, r.Pool.LiveBlocks()-blocks)
		}
	}
}

func TestAShortBatchAndValidationTakeNoMoreRoomForTheirLayers(t *testing.T) {
	const width, batch = 4000, 100
	peak := func(rows int, validated bool) int64 {
		r := newRig(t)
		_, examples := madeUpExamples(rows)
		setup := setupOn(devices.CPU, devices.Float64, examples, batch)
		if validated {
			setup.Validation = examples
		}
		r.Check(r.trainer(r.network(dense(5, width), training.Layer{Kind: "relu"}, dense(width, 3)), setup).Epoch(0, 0.01, nil))
		return r.Pool.Memory().Peak
	}
	const layerBytes = 8 * width * batch
	if plain, both := peak(2*batch, false), peak(batch+10, true); both > plain+layerBytes/50 || plain > 3*layerBytes {
		t.Errorf("the peaks are %d and %d bytes, where one layer's outputs take %d", plain, both, layerBytes)
	}
}

func TestNoOptimizersMomentsStaySubnormal(t *testing.T) {
	r := newRig(t)
	values, examples := madeUpExamples(4)
	clear(values) // so that no weight has a gradient
	for _, optimizer := range training.Optimizers.Names() {
		setup := setupOn(devices.CPU, devices.Float32, examples, 4)
		setup.Optimizer, setup.Start.Parameters = optimizer, make([]float64, 18)
		for range training.Optimizers.Get(optimizer).Traits().Moments {
			setup.Start.Moments = append(setup.Start.Moments, slices.Repeat([]float64{0x1p-126}, 18))
		}
		trainer := r.trainer(r.network(dense(5, 3)), setup)
		r.Check(trainer.Epoch(0, 0.01, nil))
		for _, moment := range r.state(trainer.Last).Moments {
			r.Near(moment[:15], 0, make([]float64, 15)...)
		}
	}
}

func TestAGPUIsWaitedForOnceAnEpochAndKeepsTheHistory(t *testing.T) {
	const epochs = 1100 // more than the device holds at once
	r := newRig(t)
	_, examples := madeUpExamples(9)
	var histories [2][]training.Scores
	for i, device := range []devices.Device{devices.CPU, devices.CUDA} {
		trainer := r.trainer(r.smallNetwork(), setupOn(device, devices.Float64, examples, 4))
		before := r.GPU.Syncs.Load()
		for epoch := range epochs {
			r.Check(trainer.Epoch(epoch, 0.01, nil))
			if device == devices.CPU || epoch == epochs-1 {
				var err error
				histories[i], err = trainer.Scores(histories[i])
				r.Check(err)
			}
		}
		if syncs := r.GPU.Syncs.Load() - before; device == devices.CUDA && syncs != epochs {
			t.Errorf("%d waits in %d epochs", syncs, epochs)
		}
	}
	if !slices.EqualFunc(histories[0], histories[1], func(a, b training.Scores) bool { return a.Loss == b.Loss }) {
		t.Error("the history that was read at the end differs from the one read epoch by epoch")
	}
}

func TestAFailedEpochLeavesTheLastAndTheBestState(t *testing.T) {
	for _, device := range []devices.Device{devices.CPU, devices.CUDA} {
		r := newRig(t)
		_, examples := madeUpExamples(12)
		setup := setupOn(device, devices.Float32, examples, 4)
		setup.KeepsBest = true
		trainer := r.trainer(r.smallNetwork(), setup)
		var states []training.State
		for epoch := range 4 {
			r.Check(trainer.Epoch(epoch, 0.01, nil))
			if states = append(states, r.state(trainer.Last)); epoch == 0 {
				trainer.KeepBest()
			}
		}
		if err := trainer.Epoch(4, 1e30, nil); !errors.Is(err, tensor.ErrNotFinite) {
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
		if live := r.Pool.LiveBlocks(); live != 0 {
			t.Errorf("%s: %d blocks were not freed", device, live)
		}
	}
}

func TestFeaturesArePlacedUnderTheRulesOfPlace(t *testing.T) {
	for _, device := range []devices.Device{devices.CPU, devices.CUDA} {
		r := newRig(t)
		values, examples := madeUpExamples(300_000) // enough for several goroutines
		values[7], values[1_400_000], values[9] = 1e-50, -2e-50, 1e-40
		r.trainer(r.smallNetwork(), setupOn(device, devices.Float32, examples, 4)).Close()
		if w := r.TakeWarnings(); len(w) != 1 || w[0].Code != "underflow" || w[0].Values != 2 || w[0].Largest != 2e-50 {
			t.Errorf("%s: the warnings are %+v", device, w)
		}
		values[700_003], values[1_400_001] = 1e39, 1e40
		_, err := r.smallNetwork().Trainer(r.Context, setupOn(device, devices.Float32, examples, 4))
		wantError(t, err, "cell 140000,3 is 1e+39", "overflows Float32")
		if live := r.Pool.LiveBlocks(); live != 0 {
			t.Errorf("%s: %d blocks were not freed", device, live)
		}
	}
}

func TestApplyCoversEveryRowOfALongInput(t *testing.T) {
	r := newRig(t)
	values, examples := madeUpExamples(2500)
	parameters := make([]float64, 6)
	parameters[2], parameters[5] = 2, 1
	target := tensor.Target{Device: devices.CUDA, Precision: devices.Float64}
	outputs, err := r.network(dense(5, 1)).Apply(r.Context, target, parameters, examples.Features)
	r.Check(err)
	for row, output := range outputs {
		if want := 2*values[row*testFeatures+2] + 1; output != want || len(outputs) != 2500 {
			t.Fatalf("row %d of %d gives %v, want %v", row, len(outputs), output, want)
		}
	}
}

func TestInitialWeightsFillTheirRangeAndBiasesAreZero(t *testing.T) {
	r := newRig(t)
	xavier := training.Layer{Kind: training.Dense, Inputs: 400, Outputs: 3, Initialization: "xavier"}
	_, examples := madeUpExamples(1)
	trainer := r.trainer(r.network(dense(5, 400), xavier), setupOn(devices.CPU, devices.Float64, examples, 1))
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
	for want, layers := range map[string][]training.Layer{
		"write inputs: 16":       {dense(4, 16), {Kind: "relu"}, dense(8, 3)},
		"not 0 and 3":            {dense(0, 3)},
		"relu needs a layer":     {{Kind: "relu"}},
		`unknown layer "conv"`:   {dense(1, 1), {Kind: "conv"}},
		`initialization "zeros"`: {{Kind: training.Dense, Inputs: 1, Outputs: 1, Initialization: "zeros"}},
		"2^31 − 1 parameters":    {dense(math.MaxInt64, math.MaxInt64)},
	} {
		_, err := training.Sequential(1, layers...)
		wantError(t, err, want)
	}
}
