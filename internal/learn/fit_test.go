package learn

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"aner-kernel/devices"
	"aner-kernel/internal/backend"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/testkit"
	"aner-kernel/internal/training"
)

func TestTwentyEpochsLearnIrisWhateverTheSeeds(t *testing.T) {
	const pairs = 50
	c, total := tensor.NewContext(tensor.Options{}), 0.0
	for pair := range int64(pairs) {
		split := must(dataset.Iris().Split(plain(), dataset.SplitOptions{Test: 0.2, Seed: pair}))
		network := must(training.Sequential(1000+pair,
			training.Layer{Kind: training.Dense, Inputs: 4, Outputs: 16}, training.Layer{Kind: "relu"},
			training.Layer{Kind: training.Dense, Inputs: 16, Outputs: 3, Initialization: "xavier"}))
		plan := must(Classifier(c, network, PlanOptions{}))
		model := must(plan.Fit(c, split.Train(), FitOptions{Epochs: 20, Rate: 0.02}))
		total += must(model.Evaluate(c, split.Test(), Decision{})).Accuracy()
	}
	t.Log("mean accuracy", total/pairs)
	if total/pairs < 0.85 {
		t.Error("that is under 0.85")
	}
}

func TestAPlanKeepsTheProfileThatItWasMadeUnder(t *testing.T) {
	l := newLab(t)
	earlier := l.irisPlan()
	check(t, l.Configure(devices.Profile{Device: devices.MPS, Precision: devices.Float64, Policy: devices.Adapt}))
	l.wantCodes(report.Adapted)
	for want, plan := range map[string]*Plan{
		"4×8 Float64 on cpu":  earlier,
		"4×8 Float32 on mps":  l.irisPlan(),
		"4×8 Float64 on cuda": must(l.irisPlan().On(devices.Profile{Device: devices.CUDA})),
	} {
		if got := must(l.fit(plan, FitOptions{Epochs: 1, Rate: 0.1}).Weights(l.Context, 0)).String(); got != want {
			t.Errorf("the weights are %s, want %s", got, want)
		}
	}
	l.wantCodes(report.Adapted)
}

func TestAnAbsentDeviceFailsBeforeAnyWork(t *testing.T) {
	c := tensor.NewContext(tensor.Options{Open: func(devices.Device) (backend.Backend, error) {
		return nil, errors.New("no driver")
	}})
	plan := must(must(Classifier(c, networkOf(1, 4, 3), PlanOptions{})).On(devices.Profile{Device: devices.CUDA}))
	wantError(t, failure(plan.Fit(c, dataset.Iris(), FitOptions{Epochs: 1, Rate: 0.1})), "no driver")
}

func TestFitRefusesWhatCannotBeTrained(t *testing.T) {
	l := newLab(t)
	for want, widths := range map[string][]int{
		"first dense layer inputs: 4":       {5, 3},
		"last dense layer outputs: 3":       {4, 1},
		"inputs: 4 and the last outputs: 3": {2, 2},
	} {
		plan := must(Classifier(l.Context, networkOf(1, widths...), PlanOptions{}))
		wantError(t, failure(plan.Fit(l.Context, dataset.Iris(), FitOptions{Epochs: 1, Rate: 0.1})), want)
	}
	narrow := must(l.irisPlan().On(devices.Profile{Precision: devices.Float32}))
	for want, options := range map[string]FitOptions{
		"epochs, not 0":         {Rate: 0.1},
		"in Float32, not 1e-50": {Epochs: 1, Rate: 1e-50},
		"in Float32, not 1e+39": {Epochs: 1, Rate: 1e39},
		"not nan":               {Epochs: 1, Rate: math.NaN()},
		"in epoch 151":          {Epochs: 200, Rate: 1, Schedule: must(StepSchedule(1, 0.5))}, // 2^-150 rounds to 0
		"in epoch 129":          {Epochs: 200, Rate: 1, Schedule: must(StepSchedule(1, 2))},
		"batch_size":            {Epochs: 1, Rate: 0.1, BatchSize: -1},
		"pass validation":       {Epochs: 1, Rate: 0.1, Patience: 3},
		"not negative":          {Epochs: 1, Rate: 0.1, WeightDecay: -1},
		"erase the weights":     {Epochs: 1, Rate: 0.5, WeightDecay: 2},
		"folder does not exist": {Epochs: 1, Rate: 0.1, Checkpoint: filepath.Join(t.TempDir(), "absent", "model")},
		"validation data":       {Epochs: 1, Rate: 0.1, Validation: dataset.Wine()},
	} {
		wantError(t, failure(narrow.Fit(l.Context, dataset.Iris(), options)), want)
	}
	if live := l.Pool.LiveBlocks(); live != 0 {
		t.Errorf("%d blocks were not freed", live)
	}
}

func TestSchedulesReadTheAbsoluteEpoch(t *testing.T) {
	factors := func(s Schedule) (all []float64) {
		for epoch := range 6 {
			all = append(all, s.Factor(epoch))
		}
		return all
	}
	wantNear(t, 0, factors(must(StepSchedule(2, 0.5))), 1, 1, 0.5, 0.5, 0.25, 0.25)
	const high, low = 0.8535533905932737, 0.14644660940672627
	wantNear(t, 1e-15, factors(must(CosineSchedule(4))), 1, high, 0.5, low, low, low)
	wantError(t, failure(StepSchedule(0, 0.5)), "at least 1")
	wantError(t, failure(StepSchedule(1, 0)), "finite and positive")
	wantError(t, failure(CosineSchedule(0)), "at least 1")
}

func TestAnInterruptKeepsTheLastWholeEpoch(t *testing.T) {
	onEachTarget(t, func(t *testing.T, l *lab) {
		path := filepath.Join(t.TempDir(), "model.safetensors")
		options := FitOptions{Epochs: 4, Rate: 0.02, BatchSize: 32}
		want := l.fit(l.irisPlan(), options)

		// The context ends a few operations into the fifth epoch.
		ctx := testkit.CancelAfter(t.Context(), math.MaxInt)
		l.SetCancel(ctx)
		options.Epochs, options.Checkpoint = 100, path
		options.Gradients = func(epoch int, _ []float64) {
			if epoch == 4 {
				ctx.Looks.Store(20)
			}
		}
		_, err := l.irisPlan().Fit(l.Context, irisSplit().Train(), options)
		stopped, _ := errors.AsType[*StoppedError](err)
		if !errors.Is(err, context.Canceled) || stopped.Epoch != 5 || l.Pool.LiveBlocks() != 0 {
			t.Fatalf("got %v, with %d live blocks", err, l.Pool.LiveBlocks())
		}
		l.SetCancel(t.Context())
		wantSame(t, trainingVersion, stopped.Model, want)
		wantSame(t, trainingVersion, must(Load(l.Context, path)), want)
	})
}

func TestALossThatIsNotFiniteStopsTheFitAndKeepsTheLastWholeEpoch(t *testing.T) {
	onEachTarget(t, func(t *testing.T, l *lab) {
		plan := must(Classifier(l.Context, networkOf(1, 4, 3), PlanOptions{Loss: "mse", Optimizer: "sgd"}))
		_, err := plan.Fit(l.Context, irisSplit().Train(), FitOptions{Epochs: 1000, Rate: 100})
		stopped, _ := errors.AsType[*StoppedError](err)
		if !errors.Is(err, tensor.ErrNotFinite) {
			t.Fatal(err)
		}
		wantError(t, err, "lower rate")
		wantSame(t, trainingVersion, stopped.Model, l.fit(plan, FitOptions{Epochs: stopped.Epoch - 1, Rate: 100}))
	})
}

func TestAShortLastBatchDoesNotSkewTheAccuracy(t *testing.T) {
	l, classes := newLab(t), []string{"a", "b"}
	data := matrixData([]float64{1, 0, 0, 1, 1, 0, 0, 1, 1, 0}, classes, 0, 1, 0, 1, 1)
	start := passThrough(data, classes...)
	plan := must(must(Classifier(l.Context, start.network, PlanOptions{Unscaled: true})).WarmStart(start))
	model := must(plan.Fit(l.Context, data, FitOptions{Epochs: 8, Rate: 1e-15, BatchSize: 4, Validation: data}))
	history, loss := model.History(), math.Log(1+math.E)-0.8
	wantNear(t, 0, append(history.Score(), history.ValidationScore()...), slices.Repeat([]float64{0.8}, 16)...)
	wantNear(t, 1e-12, append(history.Loss(), history.ValidationLoss()...), slices.Repeat([]float64{loss}, 16)...)
}

// scripted has given validation losses, and a state that is the number of its epoch.
type scripted struct {
	training.Trainer
	losses           []float64
	done, told, best int
	pause            time.Duration
}

func (s *scripted) Epoch(int, float64, func(float64)) error {
	time.Sleep(s.pause)
	s.done++
	return nil
}

func (s *scripted) Scores(history []training.Scores) ([]training.Scores, error) {
	for ; s.told < s.done; s.told++ {
		history = append(history, training.Scores{ValidationLoss: s.losses[s.told]})
	}
	return history, nil
}

func (s *scripted) KeepBest()                     { s.best = s.done }
func (s *scripted) Last() (training.State, error) { return training.State{Steps: s.done}, nil }
func (s *scripted) Best() (training.State, error) { return training.State{Steps: s.best}, nil }

func (s *scripted) fit(options FitOptions) *Model {
	options.Epochs = len(s.losses)
	record, start := fitRecord{FirstEpoch: 1}, &Model{history: &History{}}
	loop := newFitLoop(tensor.NewContext(tensor.Options{}), start, options, record, 1, time.Now())
	loop.trainer = s
	return must(loop.run())
}

func TestPatienceReturnsTheBestEpoch(t *testing.T) {
	for _, c := range []struct {
		losses                    []float64
		patience, kept, best, run int
	}{
		{[]float64{0.9, 0.5, 0.6, 0.7}, 5, 2, 2, 4},
		{[]float64{0.9, 0.5, 0.6, 0.5, 0.1}, 2, 2, 2, 4},
		{[]float64{0.9, 1, 0.8, 1, 0.7}, 2, 5, 5, 5},
		{[]float64{0.9, 0.5, 0.6, 0.7}, 0, 4, 2, 4},
	} {
		m := (&scripted{losses: c.losses}).fit(FitOptions{Patience: c.patience})
		got := []int{m.Epochs(), m.state.Steps, m.History().BestEpoch(), m.History().Len()}
		if want := []int{c.kept, c.kept, c.best, c.run}; !slices.Equal(got, want) {
			t.Errorf("%v with patience %d: epochs, state, best and history are %v, want %v", c.losses, c.patience, got, want)
		}
	}
}

func TestProgressComesAFewTimesASecondAndOnceAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // on a pretend clock
		var epochs []int
		var last Progress
		trainer := &scripted{losses: make([]float64, 100), pause: 10 * time.Millisecond}
		trainer.fit(FitOptions{Progress: func(p Progress) {
			if p.History.Len() != p.Epoch || last.Done {
				t.Errorf("epoch %d came with %d scores, after %+v", p.Epoch, p.History.Len(), last)
			}
			epochs, last = append(epochs, p.Epoch), p
		}})
		if !slices.Equal(epochs, []int{11, 37, 63, 89, 100}) || !last.Done || last.Fraction != 1 {
			t.Errorf("progress came after the epochs %v, and ended with %+v", epochs, last)
		}
	})
}

func TestAnEarlyStoppedModelEqualsAFitOfItsBestEpoch(t *testing.T) {
	onEachTarget(t, func(t *testing.T, l *lab) {
		options := FitOptions{Epochs: 500, Rate: 0.2, BatchSize: 16, Validation: irisSplit().Validation(), Patience: 3}
		stopped := l.fit(l.irisPlan(), options)
		if h := stopped.History(); h.Len() != stopped.Epochs()+3 || h.BestEpoch() != stopped.Epochs() {
			t.Fatalf("epoch %d was kept of %d, and the best is %d", stopped.Epochs(), h.Len(), h.BestEpoch())
		}
		// Going on replays the same epochs, none of which beats the start.
		wantSame(t, trainingVersion, l.fit(must(l.irisPlan().WarmStart(l.reloaded(stopped))), options), stopped)
		options.Epochs, options.Patience = stopped.Epochs(), 0
		wantSame(t, requestedVersion, stopped, l.fit(l.irisPlan(), options))
	})
}

func TestTheNumberOfThreadsChangesNoBit(t *testing.T) {
	data := syntheticData(6000, 200, 4)
	var models []*Model
	for _, threads := range []int{1, 4} {
		c := tensor.NewContext(tensor.Options{Threads: threads})
		plan := must(Classifier(c, networkOf(1, 200, 32, 4), PlanOptions{}))
		models = append(models, must(plan.Fit(c, data, FitOptions{Epochs: 1, Rate: 0.01, BatchSize: 1000})))
	}
	wantSame(t, trainingVersion, models[0], models[1])
}

func TestComparePrecisionFitsBothFromOneStart(t *testing.T) {
	l, split, options := newLab(t), irisSplit(), FitOptions{Epochs: 30, Rate: 0.02, BatchSize: 32}
	plan := must(l.irisPlan().On(devices.Profile{Device: devices.MPS, Policy: devices.Fast}))
	p := must(plan.ComparePrecision(l.Context, split.Train(), dataset.Iris(), options))
	l.wantCodes()
	wantSame(t, trainingVersion, p.Float64.Model, l.fit(l.irisPlan(), options))
	if e := p.Float32.Model.Execution(); e.Device != devices.MPS || e.Precision != devices.Float32 {
		t.Errorf("the Float32 fit ran as %v", e)
	}
	// 120 updates, each rounded to 2^-24.
	if gap := p.Float32.WeightGap; gap == 0 || gap > 120*0x1p-24 || p.OtherSeed.WeightGap < 0.5 {
		t.Errorf("the weights differ by %v in Float32, and by %v from another seed", gap, p.OtherSeed.WeightGap)
	}
	changed, other := 0, must(p.OtherSeed.Model.Predict(l.Context, dataset.Iris(), Decision{}))
	for row, class := range must(p.Float64.Model.Predict(l.Context, dataset.Iris(), Decision{})).predicted {
		if class != other.predicted[row] {
			changed++
		}
	}
	if p.Float32.Changed != 0 || p.OtherSeed.Changed != changed {
		t.Errorf("%v, want 0 and %d", p, changed)
	}
}
