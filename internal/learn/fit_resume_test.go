package learn

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"testing"

	"aner-kernel/devices"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/report"
	"aner-kernel/internal/testkit"
	"aner-kernel/internal/training"
)

func (l *lab) dropoutPlan(seed int64, rate float64, options PlanOptions) *Plan {
	return must(Classifier(l.Context, must(training.Sequential(seed,
		training.Layer{Kind: training.Dense, Inputs: 4, Outputs: 8}, training.Layer{Kind: training.Dropout, Rate: rate},
		training.Layer{Kind: training.Dense, Inputs: 8, Outputs: 3})), options))
}

func resuming(t *testing.T, options FitOptions) FitOptions {
	options.Checkpoint, options.Resume = filepath.Join(t.TempDir(), "model"), true
	return options
}

// patient runs out of patience before it runs out of epochs.
func patient() FitOptions {
	return FitOptions{Epochs: 60, Rate: 0.2, BatchSize: 50, Validation: irisSplit().Validation(), Patience: 6}
}

func TestAFitThatIsResumedAfterAnyEpochEqualsAnUnbrokenOne(t *testing.T) {
	erratic := patient()
	erratic.Epochs, erratic.Rate = 16, 0.8 // so that the best epoch is overtaken after worse ones
	onEachTarget(t, func(t *testing.T, l *lab) {
		for _, optimizer := range []string{"adam", "sgd"} {
			cold := l.dropoutPlan(1, 0.3, PlanOptions{Optimizer: optimizer})
			warm := must(cold.WarmStart(l.fit(cold, FitOptions{Epochs: 1, Rate: 0.01})))
			for _, plan := range []*Plan{cold, warm} {
				unbroken, options := l.fit(plan, erratic), resuming(t, erratic)
				trained, overtaken, behind := 0, false, 0
				options.Gradients = func(epoch int, _ []float64) {
					if epoch <= trained {
						t.Errorf("epoch %d was trained again", epoch)
					}
				}
				for options.Epochs = 1; options.Epochs < erratic.Epochs; options.Epochs++ {
					m := l.fit(plan, options)
					overtaken = overtaken || behind > 0 && m.epochs > trained
					trained = m.history.Len()
					behind = trained - m.epochs
				}
				wantSame(t, trainingVersion, l.fit(plan, options), unbroken)
				wantSame(t, trainingVersion, must(Load(l.Context, options.Checkpoint)), unbroken)
				if !overtaken {
					t.Errorf("%s: no resumed fit overtook an earlier best epoch", optimizer)
				}
				if files := must(os.ReadDir(filepath.Dir(options.Checkpoint))); len(files) != 1 {
					t.Errorf("the folder has %v", files)
				}
			}
		}
	})
}

func TestAFitThatIsInterruptedAgainAndAgainRepeatsNoWholeEpoch(t *testing.T) {
	l := newLab(t)
	plan, options := l.dropoutPlan(1, 0.3, PlanOptions{}), resuming(t, patient())
	unbroken, reached := l.fit(plan, patient()), 0
	options.Progress = func(p Progress) {
		if p.Epoch < reached {
			t.Errorf("the fit fell back from epoch %d to %d", reached, p.Epoch)
		}
		reached = p.Epoch
	}
	for looks := 1; ; looks += 7 {
		l.SetCancel(testkit.CancelAfter(t.Context(), looks))
		if m, err := plan.Fit(l.Context, irisSplit().Train(), options); err == nil {
			wantSame(t, trainingVersion, m, unbroken)
			break
		} else if l.Err() == nil {
			t.Fatal(err)
		}
	}
}

func TestAFitThatHasEndedIsNotTrainedOrSavedAgain(t *testing.T) {
	l := newLab(t)
	for _, options := range []FitOptions{resuming(t, patient()), resuming(t, FitOptions{Epochs: 3, Rate: 0.1})} {
		want := l.fit(l.irisPlan(), options)
		l.wantCodes()
		before := must(os.Stat(options.Checkpoint))
		options.Gradients = func(epoch int, _ []float64) { t.Errorf("epoch %d was trained", epoch) }
		wantSame(t, trainingVersion, l.fit(l.irisPlan(), options), want)
		l.wantCodes(report.Resumed)
		if !os.SameFile(before, must(os.Stat(options.Checkpoint))) {
			t.Error("the file was replaced")
		}
		if version := must(load(l.Context, options.Checkpoint)).describe(trainingVersion).Version; version != trainingVersion {
			t.Errorf("a plain classifier's ended fit left version %d", version)
		}
	}
}

func TestResumeCanBeAddedLaterAndCanAskForFewerEpochs(t *testing.T) {
	l := newLab(t)
	plan := l.dropoutPlan(1, 0.3, PlanOptions{})
	unbroken, options := l.fit(plan, patient()), resuming(t, patient())
	options.Resume, options.Epochs = false, unbroken.epochs+2
	l.fit(plan, options)
	options.Resume, options.Epochs = true, patient().Epochs
	wantSame(t, trainingVersion, l.fit(plan, options), unbroken)

	shorter := patient()
	shorter.Epochs, options.Epochs = unbroken.epochs+1, unbroken.epochs+1
	wantSame(t, trainingVersion, l.fit(plan, options), l.fit(plan, shorter))
}

func TestResumeRefusesTheFileOfAnyOtherFit(t *testing.T) {
	l, usual := newLab(t), resuming(t, FitOptions{Epochs: 3, Rate: 0.1, BatchSize: 50})
	plan, rows := l.dropoutPlan(1, 0.3, PlanOptions{}), irisSplit().Train()
	start := l.fit(plan, usual)
	refused := func(want string, plan *Plan, data *dataset.Dataset, options FitOptions) {
		t.Helper()
		before := must(os.ReadFile(options.Checkpoint))
		wantError(t, failure(plan.Fit(l.Context, data, options)), want)
		if !bytes.Equal(must(os.ReadFile(options.Checkpoint)), before) {
			t.Errorf("%s: the file changed", want)
		}
	}
	for want, change := range map[string]func(*FitOptions){
		"3 epochs, more than the 2":       func(o *FitOptions) { o.Epochs = 2 },
		"rate was 0.1 and is now 0.2":     func(o *FitOptions) { o.Rate = 0.2 },
		"batch size was 50 and is now 12": func(o *FitOptions) { o.BatchSize = 0 },
		"schedule was constant":           func(o *FitOptions) { o.Schedule = must(CosineSchedule(3)) },
		"weight decay":                    func(o *FitOptions) { o.WeightDecay = 0.1 },
		"class weights":                   func(o *FitOptions) { o.ClassWeights.ByName = map[string]float64{"setosa": 2} },
		"validation rows differ":          func(o *FitOptions) { o.Validation = rows },
		"patience was 0":                  func(o *FitOptions) { o.Validation, o.Patience = rows, 2 },
	} {
		options := usual
		change(&options)
		refused(want, plan, rows, options)
	}
	for want, other := range map[string]*Plan{
		"dropout(0.3)":           l.dropoutPlan(1, 0.2, PlanOptions{}),
		"seed was 1":             l.dropoutPlan(2, 0.3, PlanOptions{}),
		"standardize was true":   l.dropoutPlan(1, 0.3, PlanOptions{Unscaled: true}),
		"loss was cross_entropy": l.dropoutPlan(1, 0.3, PlanOptions{Loss: "mse"}),
		"optimizer was adam":     l.dropoutPlan(1, 0.3, PlanOptions{Optimizer: "sgd"}),
		"precision was Float64":  must(plan.On(devices.Profile{Precision: devices.Float32})),
		"device was cpu":         must(plan.On(devices.Profile{Device: devices.CUDA})),
		"is a warm start":        must(plan.WarmStart(start)),
	} {
		refused(want, other, rows, usual)
	}
	refused("number of rows was 120", plan, dataset.Iris(), usual)
	refused("not those that", plan, must(dataset.Iris().Split(plain(), dataset.SplitOptions{Test: 0.2, Seed: 8})).Train(), usual)

	edited := *start
	edited.state.Parameters = append([]float64{math.Pi}, start.state.Parameters[1:]...)
	warm := resuming(t, usual)
	l.fit(must(plan.WarmStart(start)), warm)
	refused("another model", must(plan.WarmStart(&edited)), rows, warm)
	warm.Epochs = 9
	refused("another model", plan, rows, warm)

	check(t, start.SaveWeights(l.Context, usual.Checkpoint))
	refused("no training settings", plan, rows, usual)
	check(t, os.WriteFile(usual.Checkpoint, []byte("notes"), 0o600))
	refused("left as it is", plan, rows, usual)
}
