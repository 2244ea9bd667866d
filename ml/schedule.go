package ml

import (
	"fmt"
	"math"

	"aner-kernel/internal/rng"
)

// A Schedule scales the rate by the absolute epoch, so that a warm start goes on where its model stopped.
// The zero value keeps the rate constant.
type Schedule struct{ form scheduleForm }

// scheduleForm is a schedule as a checkpoint holds it.
type scheduleForm struct {
	Kind   string  `json:"kind"`
	Every  int     `json:"every,omitempty"`
	Factor float64 `json:"factor,omitempty"`
	Epochs int     `json:"epochs,omitempty"`
}

const (
	stepKind   = "step"
	cosineKind = "cosine"
)

// StepSchedule multiplies the rate by factor after every so many epochs.
func StepSchedule(every int, factor float64) (Schedule, error) {
	switch {
	case every < 1:
		return Schedule{}, fmt.Errorf("step_schedule needs every to be at least 1, not %d", every)
	case !isPositive(factor):
		return Schedule{}, fmt.Errorf("step_schedule needs a factor that is finite and positive, not %s",
			numberText(factor))
	}
	return Schedule{scheduleForm{Kind: stepKind, Every: every, Factor: factor}}, nil
}

// CosineSchedule lowers the rate along half a cosine over so many epochs, and then holds its last value.
func CosineSchedule(epochs int) (Schedule, error) {
	if epochs < 1 {
		return Schedule{}, fmt.Errorf("cosine_schedule needs at least 1 epoch, not %d", epochs)
	}
	return Schedule{scheduleForm{Kind: cosineKind, Epochs: epochs}}, nil
}

// Factor returns what the rate is multiplied by in an epoch, counted from 0. It only rises or only falls.
func (s Schedule) Factor(epoch int) float64 {
	switch s.form.Kind {
	case stepKind:
		return math.Pow(s.form.Factor, float64(epoch/s.form.Every))
	case cosineKind:
		return (1 + rng.CosPi(float64(min(epoch, s.form.Epochs-1))/float64(s.form.Epochs))) / 2
	}
	return 1
}

// Span returns a number of epochs that shows the schedule's shape.
func (s Schedule) Span() int {
	const stepsShown = 5
	return max(1, s.form.Epochs, stepsShown*min(s.form.Every, maxEpochs))
}

// String gives the call that makes the schedule.
func (s Schedule) String() string { return s.form.String() }

func (f scheduleForm) String() string {
	switch f.Kind {
	case stepKind:
		return fmt.Sprintf("step_schedule(every: %d, factor: %s)", f.Every, numberText(f.Factor))
	case cosineKind:
		return fmt.Sprintf("cosine_schedule(epochs: %d)", f.Epochs)
	}
	return "constant"
}

func isPositive(x float64) bool { return x > 0 && x <= math.MaxFloat64 }
