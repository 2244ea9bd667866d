package ml

import (
	"fmt"
	"math"

	"aner-kernel/internal/report"
	"aner-kernel/internal/rng"
	"aner-kernel/internal/training"
)

// A Schedule scales the rate by the absolute epoch, so that a warm start goes on where its model stopped.
// The zero value keeps the rate constant.
type Schedule struct{ settings training.Schedule }

// StepSchedule multiplies the rate by factor after every so many epochs.
func StepSchedule(every int, factor float64) (Schedule, error) {
	switch {
	case every < 1:
		return Schedule{}, fmt.Errorf("step_schedule needs every to be at least 1, not %d", every)
	case !isPositive(factor):
		return Schedule{}, fmt.Errorf("step_schedule needs a factor that is finite and positive, not %s",
			report.Number(factor))
	}
	return Schedule{training.Schedule{Kind: training.Step, Every: every, Factor: factor}}, nil
}

// CosineSchedule lowers the rate along half a cosine over so many epochs, and then holds its last value.
func CosineSchedule(epochs int) (Schedule, error) {
	if epochs < 1 {
		return Schedule{}, fmt.Errorf("cosine_schedule needs at least 1 epoch, not %d", epochs)
	}
	return Schedule{training.Schedule{Kind: training.Cosine, Epochs: epochs}}, nil
}

// Factor returns what the rate is multiplied by in an epoch, counted from 0. It only rises or only falls.
func (s Schedule) Factor(epoch int) float64 {
	switch s.settings.Kind {
	case training.Step:
		return math.Pow(s.settings.Factor, float64(epoch/s.settings.Every))
	case training.Cosine:
		return (1 + rng.CosPi(float64(min(epoch, s.settings.Epochs-1))/float64(s.settings.Epochs))) / 2
	}
	return 1
}

// Settings gives the arguments that the schedule was made with.
func (s Schedule) Settings() training.Schedule { return s.settings }

// String gives the call that makes the schedule.
func (s Schedule) String() string { return s.settings.String() }

func isPositive(x float64) bool { return x > 0 && x <= math.MaxFloat64 }
