package learn

import (
	"fmt"
	"strings"
	"testing"

	"aner-kernel/devices"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/report"
	"aner-kernel/internal/training"
)

func TestSevenEpochsASaveAndThirteenMoreEqualTwenty(t *testing.T) {
	onEachTarget(t, func(t *testing.T, l *lab) {
		for _, options := range []FitOptions{
			{Rate: 0.02, BatchSize: 32},
			{Rate: 0.02, BatchSize: 32, Schedule: must(CosineSchedule(15)), WeightDecay: 0.1, Validation: dataset.Iris()},
			{Rate: 0.02, Schedule: must(StepSchedule(3, 0.7))},
		} {
			fit := func(plan *Plan, epochs int) *Model {
				options.Epochs = epochs
				return l.fit(plan, options)
			}
			resumed := fit(must(l.irisPlan().WarmStart(l.reloaded(fit(l.irisPlan(), 7)))), 13)
			wantSame(t, trainingVersion, resumed, fit(l.irisPlan(), 20))
			want := map[int]int{32: 80, 0: 20}[options.BatchSize]
			if resumed.Steps() != want || resumed.state.Steps != want {
				t.Errorf("%d updates, of which Adam saw %d; want %d", resumed.Steps(), resumed.state.Steps, want)
			}
			l.wantCodes()
		}
	})
}

func TestEveryOptimizerResumesExactly(t *testing.T) {
	onEachTarget(t, func(t *testing.T, l *lab) {
		for _, optimizer := range training.Optimizers.Names() {
			plan := must(Classifier(l.Context, networkOf(1, 4, 8, 3), PlanOptions{Optimizer: optimizer}))
			fit := func(plan *Plan, epochs int) *Model {
				return l.fit(plan, FitOptions{Epochs: epochs, Rate: 0.02, BatchSize: 32, WeightDecay: 0.1, Validation: dataset.Iris()})
			}
			saved := l.reloaded(fit(plan, 3))
			wantSame(t, trainingVersion, fit(must(plan.WarmStart(saved)), 4), fit(plan, 7))
			l.wantCodes()
			if older := optimizer == "adam" || optimizer == "sgd"; older != (saved.describe(saved.version).Version == trainingVersion) {
				t.Errorf("a model of %s was saved as version %d", optimizer, saved.describe(saved.version).Version)
			}
		}
	})
}

func TestAWarmStartLeavesItsModelAsItWas(t *testing.T) {
	l, options := newLab(t), FitOptions{Epochs: 3, Rate: 0.02}
	model := l.fit(l.irisPlan(), options)
	l.fit(must(l.irisPlan().WarmStart(model)), FitOptions{Epochs: 5, Rate: 0.1})
	wantSame(t, trainingVersion, model, l.fit(l.irisPlan(), options))
}

func TestAWarmStartReportsEachDifference(t *testing.T) {
	l, same := newLab(t), FitOptions{Epochs: 2, Rate: 0.02, BatchSize: 32}
	model := l.fit(l.irisPlan(), same)
	planWith := func(seed int64, options PlanOptions) *Plan {
		return must(Classifier(l.Context, networkOf(seed, 4, 8, 3), options))
	}
	expect := func(plan *Plan, data *dataset.Dataset, options FitOptions, reason string, codes ...report.Code) *Model {
		t.Helper()
		next := must(must(plan.WarmStart(model)).Fit(l.Context, data, options))
		if got := l.wantCodes(append(codes, report.ContinuationDiffers)...); !strings.Contains(got, reason) {
			t.Errorf("the reasons are %q, want %q", got, reason)
		}
		return l.reloaded(next)
	}
	plan, train := l.irisPlan(), irisSplit().Train()
	expect(plan, train, FitOptions{Epochs: 1, Rate: 0.01, BatchSize: 32}, "the rate was 0.02 and is now 0.01")
	expect(plan, train, FitOptions{Epochs: 1, Rate: 0.02}, "the batch size was 32 and is now 120")
	expect(plan, train, FitOptions{Epochs: 1, Rate: 0.02, Schedule: must(CosineSchedule(9))}, "was constant and is now cos")
	expect(plan, train, FitOptions{Epochs: 1, Rate: 0.02, WeightDecay: 0.5}, "the weight decay")
	expect(plan, dataset.Iris(), same, "rows was 120 and is now 150")
	expect(plan, must(dataset.Iris().Split(plain(), dataset.SplitOptions{Test: 0.2, Seed: 8})).Train(), same, "the rows, or their order")
	expect(planWith(2, PlanOptions{}), train, same, "the seed")
	expect(planWith(1, PlanOptions{Loss: "mse"}), train, same, "the loss")
	expect(planWith(1, PlanOptions{Unscaled: true}), train, same, "keeps its scaler")
	expect(must(plan.On(devices.Profile{Device: devices.CUDA})), train, same, "the device was cpu and is now cuda")
	expect(must(plan.On(devices.Profile{Precision: devices.Float32})), train, same, "the precision", report.Converted)

	model = expect(planWith(1, PlanOptions{Optimizer: "sgd"}), train, same, "the optimizer", report.Restarted)
	back := expect(plan, train, same, "trained with sgd", report.Restarted)
	if back.state.Steps != 8 || back.Steps() != 24 {
		t.Errorf("Adam saw %d of %d updates, want 8 of 24", back.state.Steps, back.Steps())
	}
}

func TestAWarmStartRefusesOtherLayersColumnsAndClasses(t *testing.T) {
	l, options := newLab(t), FitOptions{Epochs: 1, Rate: 0.02}
	data := func(text string) *dataset.Dataset { return datasetOf(t, text) }
	plan := must(Classifier(l.Context, networkOf(1, 2, 2), PlanOptions{}))
	model := must(plan.Fit(l.Context, data("a,b,y\n1,2,x\n3,5,y\n"), options))
	warm := must(plan.WarmStart(model))
	wantError(t, failure(l.irisPlan().WarmStart(model)), "4 → 8 relu → 3, but the model's is 2 → 2")
	wantError(t, failure(warm.Fit(l.Context, data("a,c,y\n1,2,x\n3,5,y\n"), options)), "other columns")
	wantError(t, failure(warm.Fit(l.Context, data("a,b,y\n1,2,x\n3,5,z\n"), options)), "other classes")
}

func TestAWarmStartUnderPatienceReportsABetterEpochThatItCannotReturn(t *testing.T) {
	l, options := newLab(t), FitOptions{Epochs: 40, Rate: 0.2, BatchSize: 16, Validation: irisSplit().Validation()}
	model := l.fit(l.irisPlan(), options)
	warm := must(l.irisPlan().WarmStart(model))
	options.Patience = 5
	for want, validation := range map[string]*dataset.Dataset{
		fmt.Sprintf("epoch %d, which was better", model.History().BestEpoch()): options.Validation,
		"not validated on these rows":                                          dataset.Iris(),
	} {
		options.Validation = validation
		l.fit(warm, options)
		if got := l.wantCodes(report.ContinuationDiffers); !strings.Contains(got, want) {
			t.Errorf("the reason is %q, want %q", got, want)
		}
	}
}
