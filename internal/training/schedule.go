package training

import "fmt"

// The kinds of schedule.
const (
	Step   = "step"
	Cosine = "cosine"
)

// A Schedule is the settings of a schedule of rates, as a checkpoint holds them. Without a kind the rate is constant.
type Schedule struct {
	Kind   string  `json:"kind"`
	Every  int     `json:"every,omitempty"`
	Factor float64 `json:"factor,omitempty"`
	Epochs int     `json:"epochs,omitempty"`
}

// String gives the call that makes the schedule.
func (s Schedule) String() string {
	switch s.Kind {
	case Step:
		return fmt.Sprintf("step_schedule(every: %d, factor: %v)", s.Every, s.Factor)
	case Cosine:
		return fmt.Sprintf("cosine_schedule(epochs: %d)", s.Epochs)
	}
	return "constant"
}
