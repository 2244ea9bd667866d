package learn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"aner-kernel/internal/dataset"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// A target is what a model predicts: one of some classes or, if it has none, a number.
type target struct {
	name string // of its column; empty if that is not recorded

	classes      []string
	classWeights []float64 // nil if the rows count alike
	classRows    []int     // in the latest fit; nil in a loaded model
	decision     Decision  // with Positive filled in, unless it is the zero Decision

	unit     scaler  // the network predicts the number as this scales it
	baseline float64 // the training rows' mean
}

func (t *target) isNumber() bool { return t.classes == nil }

// scale is that of a regression's target, and 0 for classes.
func (t *target) scale() float64 {
	if !t.isNumber() {
		return 0
	}
	return t.unit.scale[0]
}

func taskName(regression bool) string {
	if regression {
		return dataset.Regression
	}
	return dataset.Classification
}

// checkTask refuses rows of the other kind. The learner is a plan or a model.
func checkTask(learner string, regression bool, data *dataset.Dataset) error {
	switch {
	case regression && !data.Regression():
		return fmt.Errorf(`the %s predicts a number, but %s was read as classes; make the dataset with `+
			`task: "regression", or use ml.classifier`, learner, data.Name())
	case !regression && data.Regression():
		return fmt.Errorf(`the %s is a classifier, but %s was read with task: "regression"; use ml.regressor, `+
			"or make the dataset without that task", learner, data.Name())
	}
	return nil
}

// truths hold each row's class, numbered as a model does, or else its value.
type truths struct {
	labels []int
	values []float64
}

// labelled is [Model.encode] for rows that have a target.
func (m *Model) labelled(c *tensor.Context, data *dataset.Dataset, which string) (_ []float64, rows truths, _ error) {
	if err := checkTask("model", m.isNumber(), data); err != nil {
		return nil, rows, err
	}
	values, err := m.encode(c, data, which)
	switch {
	case err != nil:
	case m.isNumber():
		m.warnIfOther(c, data)
		rows.values, err = data.Values(c)
	default:
		rows.labels, err = data.LabelsFor(m.classes)
	}
	return values, rows, err
}

// warnIfOther is for a regression, which has no classes to show that rows have another target.
func (t *target) warnIfOther(c *tensor.Context, data *dataset.Dataset) {
	names := []string{t.name, data.Target()}
	if frame.NameKey(names[0]) == frame.NameKey(names[1]) || t.name == "" || slices.Contains(names, dataset.TensorTarget) {
		return
	}
	message := fmt.Sprintf("The model predicts %s, but the target of %s is %s.",
		report.Quote(names[0]), data.Name(), report.Quote(names[1]))
	c.Warn(report.Warning{
		Kind: report.Data, Code: report.TargetDiffers, Level: report.LevelWarning, Message: message, Subject: message,
	})
}

// fitUnit finds the baseline of a regression's training rows and, for a new model, their scale.
func (t *target) fitUnit(c *tensor.Context, values []float64, standardize bool) error {
	fitted, err := fitScaler(c.Host(), values, []string{t.name}, 1)
	if err != nil {
		return cmp.Or(c.Err(), errors.New("the target's spread is outside the range of Float64"))
	}
	if t.baseline = fitted.mean[0]; standardize {
		t.unit = fitted
	}
	return nil
}

// examples presents rows as a trainer takes them.
func (t *target) examples(features tensor.Source, rows truths, data *dataset.Dataset) training.Examples {
	if t.isNumber() {
		describe := func(row, _ int) string { return data.Locate(row) + ": the target" }
		return training.Examples{Features: features, Targets: t.unit.scaled(rows.values, describe)}
	}
	return training.Examples{Features: features, Targets: tensor.Column("label", rows.labels), Weight: t.weightOf(rows)}
}

// weightOf adds up the rows' class weights, if there are any.
func (t *target) weightOf(rows truths) (total float64) {
	if t.classWeights != nil {
		for class, count := range dataset.CountByClass(rows.labels, len(t.classes)) {
			total += float64(float64(count) * t.classWeights[class])
		}
	}
	return total
}

func (m *Model) objective() training.Objective {
	switch {
	case m.Regression():
		return training.Regressions.Get(m.loss)
	case m.classWeights != nil:
		return training.Weighted(training.ClassObjectives.Get(m.loss), m.classWeights)
	}
	return training.ClassObjectives.Get(m.loss)
}

// meanLoss is the loss that the model was trained on, of its network's outputs. A regression's is in its target's unit.
func (m *Model) meanLoss(c *tensor.Context, outputs []float64, rows truths) (mean float64, err error) {
	width := m.network.Outputs()
	regression, classifier := training.Regressions.Get(m.loss), training.ClassObjectives.Get(m.loss)
	lossOf := func(row int) float64 {
		if m.Regression() {
			return regression.Loss(outputs[row] - (rows.values[row]-m.unit.mean[0])/m.unit.scale[0])
		}
		loss := classifier.Loss(outputs[row*width:][:width], rows.labels[row])
		if m.classWeights != nil {
			return float64(loss * m.classWeights[rows.labels[row]])
		}
		return loss
	}
	count, perBlock := len(outputs)/width, rowsPerBlock(width)
	sums := make([]float64, (count+perBlock-1)/perBlock)
	err = c.Host().Blocks(count, perBlock, func(start, end int) error {
		for row := start; row < end; row++ {
			sums[start/perBlock] += lossOf(row)
		}
		return nil
	})
	total := cmp.Or(m.weightOf(rows), float64(count))
	for _, sum := range sums {
		mean += sum / total
	}
	return mean * lossUnit(m.loss, m.scale()), err
}

// lossUnit turns a loss on a scaled target into one on the target itself. Classes have the scale 0.
func lossUnit(loss string, scale float64) float64 {
	if scale == 0 {
		return 1
	}
	return math.Pow(scale, training.Regressions.Get(loss).Power)
}
