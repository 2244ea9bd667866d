package learn

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aner-kernel/devices"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
	"aner-kernel/internal/safetensors"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/testkit"
)

// The fixtures are one model, at each version. They are never regenerated: every release must open them as they are.
func fixture(version int) string {
	return filepath.Join("testdata", fmt.Sprintf("v%d.safetensors", version))
}

func readBytes(data []byte, budget *memory.Budget) (*Model, error) {
	file, err := safetensors.Read(context.Background(), bytes.NewReader(data), int64(len(data)), nil)
	if err != nil {
		return nil, err
	}
	return readCheckpoint(context.Background(), file, budget)
}

func TestEveryVersionOpensAndInventsNothing(t *testing.T) {
	for version, want := range map[int]string{
		1: "not recorded, not recorded, not recorded, 0",
		2: "adam, not recorded, not recorded, 0",
		3: "adam, cpu, not recorded, 0",
		4: "adam, cpu, preserve, 0",
		5: "adam, cpu, preserve, 6",
		6: "adam, cpu, preserve, 6",
	} {
		l := newLab(t)
		m := must(Load(l.Context, fixture(version)))
		got := fmt.Sprintf("%s, %s, %s, %d",
			m.Options().Optimizer, m.SourceDevice(), m.Execution().Requested.Policy, m.History().Len())
		if got != want || m.Epochs() != 6 || m.Steps() != 24 {
			t.Errorf("version %d: %v has %q, want %q", version, m, got, want)
		}
		// From NumPy, by the lines in docs/checkpoints.md.
		flower := must(l.FromValues(tensor.Shape{1, 4}, []float64{6, 3, 4.5, 1.5}))
		wantNear(t, 1e-12, must(m.PredictTensor(l.Context, flower, Decision{})).probabilities,
			0.28762855719868563, 0.3627620860085011, 0.3496093567928133)

		// This model needs nothing of version 6.
		if !bytes.Equal(bytesOf(t, l.reloaded(m), m.version), must(os.ReadFile(fixture(min(version, trainingVersion))))) {
			t.Errorf("version %d changed on being loaded and saved", version)
		}
	}
}

func TestTrainingGoesOnFromEveryVersion(t *testing.T) {
	l, options := newLab(t), FitOptions{Epochs: 2, Rate: 0.05, BatchSize: 32, Schedule: must(StepSchedule(4, 0.5))}
	resume := func(version int) *Model {
		m := must(Load(l.Context, fixture(version)))
		return l.reloaded(l.fit(must(must(Classifier(l.Context, m.Network(), PlanOptions{})).WarmStart(m)), options))
	}
	want := resume(5)
	if h := want.History(); h.Len() != 8 || !math.IsNaN(h.ValidationLoss()[7]) || math.IsNaN(h.ValidationLoss()[5]) {
		t.Errorf("the validation losses are %v", h.ValidationLoss())
	}
	wantSame(t, trainingVersion, resume(extendedVersion), want)
	l.TakeWarnings() // the fixture's back end may not be this machine's
	for version := 2; version <= 4; version++ {
		got := resume(version)
		wantSame(t, requestedVersion, got, want)
		if !strings.Contains(l.wantCodes(report.ContinuationDiffers), NotRecorded) || got.History().FirstEpoch() != 7 {
			t.Errorf("version %d: the history starts at epoch %d", version, got.History().FirstEpoch())
		}
	}
	resume(1)
	l.wantCodes(report.Restarted, report.ContinuationDiffers)
}

func TestAModelFromAGPULoadsWithoutOne(t *testing.T) {
	l := newLab(t)
	plan := must(l.irisPlan().On(devices.Profile{Device: devices.CUDA, Policy: devices.Fast}))
	model, path := l.fit(plan, FitOptions{Epochs: 3, Rate: 0.02}), filepath.Join(t.TempDir(), "model")
	check(t, model.Save(l.Context, path))

	elsewhere := newLab(t)
	loaded := must(Load(elsewhere.Context, path))
	wantNear(t, 0, must(loaded.Predict(elsewhere.Context, dataset.Iris(), Decision{})).probabilities,
		must(model.Predict(l.Context, dataset.Iris(), Decision{})).probabilities...)
	if got := must(loaded.Biases(elsewhere.Context, 1)).String(); got != "1×3 Float32 on cpu" {
		t.Errorf("the biases are %s", got)
	}
	if loaded.SourceDevice() != devices.CUDA || loaded.Execution().Requested != plan.Profile() ||
		slices.Contains(elsewhere.Opened, devices.CUDA) || elsewhere.Profile() != devices.DefaultProfile() {
		t.Errorf("it came from %s as %v, and opened %v", loaded.SourceDevice(), loaded.Execution(), elsewhere.Opened)
	}
}

func TestEveryCutAndEveryFlippedBitOfACheckpointIsRefused(t *testing.T) {
	// The largest file gets every seventh flip, which reaches each byte.
	strides := map[int]int{weightsVersion: 1, trainingVersion: 7}
	if testing.Short() {
		strides = map[int]int{weightsVersion: 7}
	}
	for version, stride := range strides {
		data := must(os.ReadFile(fixture(version)))
		for length := range data {
			if failure(readBytes(data[:length], nil)) == nil {
				t.Errorf("version %d: the first %d bytes were accepted", version, length)
			}
		}
		for bit := 0; bit < 8*len(data); bit += stride {
			data[bit/8] ^= 1 << (bit % 8)
			if failure(readBytes(data, nil)) == nil {
				t.Errorf("version %d: a flip of bit %d of byte %d was accepted", version, bit%8, bit/8)
			}
			data[bit/8] ^= 1 << (bit % 8)
		}
	}
}

func TestADescriptionThatContradictsItselfIsRefused(t *testing.T) {
	text, withDescription := rewriter(fixture(trainingVersion))
	for want, change := range map[string][]string{
		"version 7 checkpoint":   {`"version":5`, `"version":7`},
		"tensor \"history\"":     {`"version":5`, `"version":6`},
		"not those of version 4": {`"version":5`, `"version":4`},
		"lacks the tensor":       {`"outputs":2`, `"outputs":200000000`, `"inputs":2`, `"inputs":200000000`},
		"outputs: 2":             {`"setosa",`, ``},
		"repeated":               {`"setosa"`, `"virginica"`},
		"does not suit":          {`"epochs":6`, `"epochs":7`},
		"differ in length":       {`"accuracy":[`, `"accuracy":[1,`},
		"settings, are unknown":  {`"beta1":0.9`, `"beta1":0.8`},
		"tensors are Float64":    {`"Float64"`, `"Float32"`},
		"parts that version 5":   {`"kind":"number"`, `"kind":"bool"`},
		"do not match":           {`[{"first_epoch":1`, `[{"first_epoch":-1`},
	} {
		changed := strings.NewReplacer(change...).Replace(text)
		wantError(t, failure(readBytes(withDescription(changed), nil)), want)
	}
	wantError(t, failure(readBytes(must(os.ReadFile(fixture(1))), memory.NewBudget(100, nil))), "--max-memory")
}

func TestASaveThatFailsLeavesTheOldFile(t *testing.T) {
	l, path := newLab(t), filepath.Join(t.TempDir(), "model")
	model := l.fit(l.irisPlan(), FitOptions{Epochs: 1, Rate: 0.02})
	check(t, model.Save(l.Context, path))
	broken := l.fit(l.irisPlan(), FitOptions{Epochs: 2, Rate: 0.02})
	broken.history.scores[0].Loss = math.Inf(1)
	wantError(t, broken.Save(l.Context, path), "cannot write")
	wantSame(t, trainingVersion, must(Load(l.Context, path)), model)
}

// FuzzCheckpoint tries its input as a file, and as the description in a file whose checksum is right.
func FuzzCheckpoint(f *testing.F) {
	f.Add(must(os.ReadFile(fixture(1))))
	f.Add(must(os.ReadFile(fixture(extendedVersion))))
	var rewrites []func(string) []byte
	for _, path := range []string{fixture(trainingVersion), regressionFixture, imagesFixture} {
		text, rewrite := rewriter(path)
		f.Add([]byte(text))
		rewrites = append(rewrites, rewrite)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := readBytes(data, nil)
		for i := 0; err != nil; i++ {
			if i == len(rewrites) {
				return
			}
			m, err = readBytes(rewrites[i](string(data)), nil)
		}
		again, err := readBytes(bytesOf(t, m, m.version), nil)
		check(t, err)
		wantSame(t, m.version, again, m)
		if m.resume = (resumePoint{}); m.Regression() { // as Load leaves it
			return
		}
		l := newLab(t)
		plan := must(must(Classifier(l.Context, m.Network(), PlanOptions{})).WarmStart(m))
		next, err := plan.Fit(l.Context, dataset.Iris(), FitOptions{Epochs: 2, Rate: 0.01, Validation: dataset.Iris(), Patience: 1})
		if err == nil {
			check(t, failure(readBytes(bytesOf(t, next, trainingVersion), nil)))
		}
	})
}

// A warm start from any release's checkpoint compares these rows with its fingerprint of them.
func TestASplitAndItsFingerprintNeverChange(t *testing.T) {
	recorded := must(Load(plain(), fixture(trainingVersion))).history.runs()[0]
	if got := must(irisSplit().Train().Fingerprint(t.Context())); got != recorded.Data {
		t.Errorf("the fingerprint is %s, and the checkpoint has %s", got, recorded.Data)
	}
}

func TestABoolFeatureIsSavedAsVersion6(t *testing.T) {
	l := newLab(t)
	data := must(dataset.FromTable(plain(), &frame.Table{Rows: 2, Columns: []*frame.Column{
		{Name: "member", Type: frame.Bool, Integers: []int64{1, 0}},
		{Name: "late", Type: frame.Bool, Integers: []int64{0, 1}},
	}}, dataset.Options{Target: "late"}))
	plan := must(Classifier(l.Context, networkOf(1, 1, 2), PlanOptions{}))
	model := must(plan.Fit(l.Context, data, FitOptions{Epochs: 100, Rate: 0.1}))
	for _, version := range []int{weightsVersion, trainingVersion} {
		file := bytesOf(t, model, version)
		loaded := must(readBytes(file, nil))
		if !bytes.Contains(file, []byte(`\"version\":6`)) || !bytes.Equal(bytesOf(t, loaded, loaded.version), file) {
			t.Errorf("the file with the sections of version %d is not version 6, or changes when it is saved again", version)
		}
		p := must(loaded.PredictCSV(l.Context, testkit.CSVFile(t, "member\nFALSE\nTRUE\n"), csv.Format{}, Decision{}))
		if !slices.Equal(p.predicted, []int{1, 0}) {
			t.Errorf("it predicts %v", p.predicted)
		}
	}
}
