package learn

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"aner-kernel/devices"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// A PrecisionComparison holds one plan fitted in Float64 and in Float32 from the same start. As a yardstick for their
// differences it also holds the Float64 fit from the next seed.
type PrecisionComparison struct {
	Float64, Float32, OtherSeed ComparedFit
}

// A ComparedFit is one fit of a comparison. Its differences are from the Float64 fit.
type ComparedFit struct {
	Model      *Model
	Evaluation *Evaluation // on the test rows

	Changed       int     // test rows that are put in another class
	LargestChange float64 // in a test row's probability, or in its predicted number
	WeightGap     float64 // the norm of the parameters' difference, over the norm of the Float64 parameters
}

// ComparePrecision fits the plan in Float32 on its requested device, and in Float64 there or, if that device has none,
// on the CPU. The plan's own precision and policy play no part. Once training has begun, an error wraps a
// [*StoppedError].
func (p *Plan) ComparePrecision(c *tensor.Context, train, test *dataset.Dataset, options FitOptions) (*PrecisionComparison, error) {
	if options.Checkpoint != "" {
		return nil, errors.New("compare_precision makes three fits, which cannot share a checkpoint")
	}
	if test.Rows() == 0 {
		return nil, errNoRows
	}
	if err := checkTask("plan", p.regression, test); err != nil {
		return nil, err
	}
	narrow, wide := *p, *p
	narrow.profile.Precision, narrow.profile.Policy = devices.Float32, devices.Preserve
	execution, err := c.Resolve(narrow.profile)
	if err != nil {
		return nil, err
	}
	narrow.profile.Device = execution.Device
	wide.profile = devices.Profile{Device: execution.Device, Precision: devices.Float64, Policy: devices.Preserve}
	if execution.Device == devices.MPS {
		wide.profile.Device = devices.CPU
	}
	reseeded := wide
	if reseeded.network, err = training.Sequential(p.network.Seed()+1, p.network.Layers()...); err != nil {
		return nil, err
	}

	result := &PrecisionComparison{}
	for _, run := range []struct {
		name string
		plan *Plan
		fit  *ComparedFit
	}{
		{"Float64", &wide, &result.Float64},
		{"Float32", &narrow, &result.Float32},
		{"Float64 from another seed", &reseeded, &result.OtherSeed},
	} {
		if run.fit.Model, err = run.plan.Fit(c, train, options); err == nil {
			run.fit.Evaluation, err = run.fit.Model.Evaluate(c, test, Decision{})
		}
		if err != nil {
			return nil, fmt.Errorf("compare_precision, in %s: %w", run.name,
				rescuing(cmp.Or(run.fit.Model, result.Float64.Model), err))
		}
		run.fit.measure(&result.Float64)
	}
	return result, nil
}

func (f *ComparedFit) measure(reference *ComparedFit) {
	ours, theirs := f.Evaluation.predictions, reference.Evaluation.predictions
	for row, class := range ours.predicted {
		if class != theirs.predicted[row] {
			f.Changed++
		}
	}
	for i, probability := range ours.probabilities {
		f.LargestChange = max(f.LargestChange, math.Abs(probability-theirs.probabilities[i]))
	}
	for row, value := range ours.values {
		f.LargestChange = max(f.LargestChange, math.Abs(value-theirs.values[row]))
	}
	f.WeightGap = relativeGap(f.Model.state.Parameters, reference.Model.state.Parameters)
}

func relativeGap(values, references []float64) float64 {
	var gap, norm float64
	for i, reference := range references {
		gap, norm = math.Hypot(gap, values[i]-reference), math.Hypot(norm, reference)
	}
	if gap == 0 {
		return 0
	}
	return gap / norm
}

// Regression reports whether the models predict a number.
func (p *PrecisionComparison) Regression() bool {
	return p.Float64.Model != nil && p.Float64.Model.Regression()
}

// String gives how many test predictions the precision and the seed each changed.
func (p *PrecisionComparison) String() string {
	if p.Regression() {
		return fmt.Sprintf("PrecisionComparison(Float32 moves a prediction by up to %.2g, another seed by %.2g)",
			p.Float32.LargestChange, p.OtherSeed.LargestChange)
	}
	return fmt.Sprintf("PrecisionComparison(Float32 changes %d predictions, another seed %d)",
		p.Float32.Changed, p.OtherSeed.Changed)
}
