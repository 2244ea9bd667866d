package learn

import (
	"bytes"
	"context"
	"os"
	"strings"
	"testing"

	"aner-kernel/internal/dataset"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/safetensors"
	"aner-kernel/internal/tensor"
)

// These two fixtures have every part that version 6 adds. They are never regenerated either.
const regressionFixture, imagesFixture = "testdata/v6_regression.safetensors", "testdata/v6_images.safetensors"

func TestVersion6OpensWhole(t *testing.T) {
	l := newLab(t)
	predict := func(path string, features ...float64) *Predictions {
		data := must(os.ReadFile(path))
		m := must(readBytes(data, nil))
		if !bytes.Equal(bytesOf(t, m, m.version), data) {
			t.Errorf("%s changed on being read and written", path)
		}
		return must(m.PredictTensor(l.Context, must(l.FromValues(tensor.Shape{1, len(features)}, features)), Decision{}))
	}
	// From PyTorch's functions, on the files' tensors.
	wantNear(t, 1e-12, predict(regressionFixture, 6, 3, 4.5).values, 1.6251562214752795)
	flower := predict(imagesFixture, 6, 3, 4.5, 1.5)
	wantNear(t, 1e-12, flower.probabilities, 0.33902795436765726, 0.6609720456323428)
	if label := must(flower.Label(0)); label != "0" {
		t.Errorf("the threshold of 0.25 for the first class chose %q", label)
	}
}

func TestAFileIsVersion6OnlyIfItMustBe(t *testing.T) {
	l := newLab(t)
	plain := l.fit(l.irisPlan(), FitOptions{Epochs: 1, Rate: 0.1})
	weighted := l.fit(l.irisPlan(), FitOptions{Epochs: 1, Rate: 0.1, ClassWeights: ClassWeights{Balanced: true}})
	gaps := must(dataset.ReadCSV(l.Context, csvFile(t, "soil,y\nclay,a\n-,b\n"),
		dataset.Options{Target: "y", Missing: "impute", Format: csv.Format{MissingText: []string{"-"}}}))
	marked := must(must(Classifier(l.Context, networkOf(1, 2, 2), PlanOptions{})).Fit(l.Context, gaps, FitOptions{Epochs: 1, Rate: 1}))
	for sections := weightsVersion; sections <= trainingVersion; sections++ {
		if d := plain.describe(sections); d.Version != sections || d.Target != "species" {
			t.Errorf("a plain classifier's %d sections are version %d, of %q", sections, d.Version, d.Target)
		}
		for _, m := range []*Model{weighted, marked, must(Load(l.Context, regressionFixture)), must(Load(l.Context, imagesFixture))} {
			again := must(readBytes(bytesOf(t, m, sections), nil))
			if wantSame(t, sections, again, m); again.version != sections || m.describe(sections).Version != extendedVersion {
				t.Errorf("%d sections of %v came back as %d", sections, m, again.version)
			}
		}
	}
}

func TestAVersion6DescriptionThatContradictsItselfIsRefused(t *testing.T) {
	for _, c := range []struct{ path, old, changed, want string }{
		{regressionFixture, `"regression"`, `"ranking"`, "is unknown"},
		{regressionFixture, `"task":"regression"`, `"classes":["a","b"],"task":"regression"`, "no classes"},
		{regressionFixture, `"baseline"`, `"other"`, "a baseline"},
		{regressionFixture, `"huber"`, `"cross_entropy"`, "is unknown"},
		{regressionFixture, `"task"`, `"positive":"a","threshold":0.5,"task"`, "predicts a number"},
		{imagesFixture, `[0.75,1.5]`, `[0.75]`, "weight for each class"},
		{imagesFixture, `[0.75,1.5]`, `[0,1.5]`, "weight for each class"},
		{imagesFixture, `"threshold":0.25`, `"threshold":2`, "from 0 to 1"},
		{imagesFixture, `"positive":"0"`, `"positive":"2"`, "no class"},
		{imagesFixture, `"positive":"0",`, ``, "only one of"},
		{imagesFixture, `"last_epoch":8`, `"last_epoch":7`, "not the last"},
		{imagesFixture, `"last_epoch":8,`, ``, "tensors, and its model has"},
		{imagesFixture, `"rate":0.25`, `"rate":1`, "below 1"},
		{imagesFixture, `"size":2`, `"size":9223372036854775807`, "at most 2^29"},
		{imagesFixture, `"stride":1,`, ``, "a stride of at least 1"},
	} {
		text, rewrite := rewriter(c.path)
		wantError(t, failure(readBytes(rewrite(strings.Replace(text, c.old, c.changed, 1)), nil)), c.want)
	}
}

// rewriter gives a file's description, and a function that puts its tensors under another, with a checksum that matches.
func rewriter(path string) (text string, rewrite func(text string) []byte) {
	data := must(os.ReadFile(path))
	m := must(readBytes(data, nil))
	tensors := m.tensors(m.version)
	if m.describe(m.version).Version == extendedVersion {
		tensors = append(tensors, m.history.tensor())
	}
	original := must(safetensors.Read(context.Background(), bytes.NewReader(data), int64(len(data)), nil))
	return original.Metadata[descriptionKey], func(text string) []byte {
		var file bytes.Buffer
		metadata := must(safetensors.WithChecksum(context.Background(), tensors, map[string]string{descriptionKey: text}))
		if err := safetensors.Write(&file, tensors, metadata, nil); err != nil {
			panic(err)
		}
		return file.Bytes()
	}
}
