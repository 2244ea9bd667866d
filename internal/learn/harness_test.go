package learn

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"aner-kernel/devices"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/tensor/tensortest"
	"aner-kernel/internal/testkit"
	"aner-kernel/internal/training"
)

type lab struct{ *tensortest.Rig }

func newLab(t testing.TB) *lab { return &lab{tensortest.New(t, tensor.Options{})} }

// plain is a context for calls whose warnings do not matter.
func plain() *tensor.Context { return tensor.NewContext(tensor.Options{}) }

// onEachTarget runs test in both precisions on the CPU and on the pretend GPU.
func onEachTarget(t *testing.T, test func(t *testing.T, l *lab)) {
	tensortest.OnEachTarget(t, func(t *testing.T, r *tensortest.Rig, _ tensor.Target) { test(t, &lab{r}) })
}

var check, wantError, csvFile = testkit.Check, testkit.WantError, testkit.CSVFile

func must[T any](value T, err error) T { return testkit.Must(value, err) }

func failure[T any](_ T, err error) error { return err }

func wantNear(t testing.TB, tolerance float64, got []float64, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// wantCodes takes the warnings, and returns their reasons.
func (l *lab) wantCodes(want ...report.Code) (reasons string) {
	l.T.Helper()
	var codes []report.Code
	for _, warning := range l.TakeWarnings() {
		codes, reasons = append(codes, warning.Code), reasons+warning.Reason+"\n"
	}
	if !slices.Equal(codes, want) {
		l.T.Errorf("the warnings are %v, want %v:\n%s", codes, want, reasons)
	}
	return reasons
}

// networkOf has dense layers of these widths, with relu between them.
func networkOf(seed int64, widths ...int) *training.Network {
	var layers []training.Layer
	for i, width := range widths[1:] {
		layers = append(layers,
			training.Layer{Kind: training.Dense, Inputs: widths[i], Outputs: width}, training.Layer{Kind: "relu"})
	}
	return must(training.Sequential(seed, layers[:len(layers)-1]...))
}

func (l *lab) irisPlan() *Plan {
	return must(Classifier(l.Context, networkOf(1, 4, 8, 3), PlanOptions{}))
}

// irisSplit has 120 training rows.
func irisSplit() *dataset.Split {
	return must(dataset.Iris().Split(plain(), dataset.SplitOptions{Test: 0.1, Validation: 0.1, Seed: 7}))
}

func (l *lab) fit(plan *Plan, options FitOptions) *Model {
	l.T.Helper()
	model, err := plan.Fit(l.Context, irisSplit().Train(), options)
	check(l.T, err)
	return model
}

func (l *lab) reloaded(model *Model) *Model {
	l.T.Helper()
	path := filepath.Join(l.T.TempDir(), "model.safetensors")
	check(l.T, model.Save(l.Context, path))
	loaded, err := Load(l.Context, path)
	check(l.T, err)
	return loaded
}

func bytesOf(t testing.TB, model *Model, version int) []byte {
	t.Helper()
	var file bytes.Buffer
	check(t, model.write(t.Context(), &file, version, nil))
	return file.Bytes()
}

// wantSame compares everything that a checkpoint of a version holds, bit for bit.
func wantSame(t testing.TB, version int, got, want *Model) {
	t.Helper()
	if !bytes.Equal(bytesOf(t, got, version), bytesOf(t, want, version)) {
		t.Errorf("the models differ:\n%+v\n%+v", got.describe(version), want.describe(version))
	}
}

// passThrough is a model whose outputs are its features.
func passThrough(data *dataset.Dataset, classes ...string) *Model {
	width := len(classes)
	m := &Model{
		network: networkOf(0, width, width), loss: "cross_entropy", columns: data.PlainEncoding(), target: target{classes: classes},
		scaler: identityScaler(width), epochs: 1, steps: 1, history: &History{unrecorded: 1, skipped: 1},
		execution: devices.Execution{Device: devices.CPU, Precision: devices.Float64},
	}
	m.state.Parameters = make([]float64, m.network.Parameters())
	for i := range width {
		m.state.Parameters[i*width+i] = 1
	}
	return m
}

// matrixData has a row of features for each label, which is a position among the classes.
func matrixData(features []float64, classes []string, labels ...int) *dataset.Dataset {
	width := len(features) / len(labels)
	target := &frame.Column{Name: "y", Type: frame.String}
	rows := &frame.Table{Rows: len(labels), Columns: []*frame.Column{target}}
	for _, label := range labels {
		target.Texts = append(target.Texts, classes[label])
	}
	for i := range width {
		column := &frame.Column{Name: fmt.Sprint("x", i), Type: frame.Float64}
		for row := range slices.Chunk(features, width) {
			column.Numbers = append(column.Numbers, row[i])
		}
		rows.Columns = append(rows.Columns, column)
	}
	return must(dataset.FromTable(plain(), rows, dataset.Options{Target: "y"}))
}

// datasetOf reads CSV text whose target is y.
func datasetOf(t *testing.T, content string) *dataset.Dataset {
	return must(dataset.ReadCSV(plain(), csvFile(t, content), dataset.Options{Target: "y"}))
}
