package ml

import (
	"math"
	"slices"

	"aner-kernel/internal/training"
)

// A History has a model's scores, epoch by epoch, over all the fits that led to it. Epochs count from 1.
//
// Training scores are means over rows, each taken just before its batch's update. Validation scores are taken after the
// epoch. A fit that patience stopped also lists the epochs after the one that it returned.
type History struct {
	skipped int // epochs before the first that is recorded
	scores  []training.Scores
	best    int
	runs    []fitRecord
}

// A fitRecord holds the settings in force from one epoch until the next record's.
type fitRecord struct {
	FirstEpoch  int               `json:"first_epoch"`
	Loss        string            `json:"loss"`
	Optimizer   string            `json:"optimizer"`
	Rate        float64           `json:"rate"`
	Schedule    training.Schedule `json:"schedule,omitzero"`
	BatchSize   int               `json:"batch_size"`
	WeightDecay float64           `json:"weight_decay"`
	Patience    int               `json:"patience,omitempty"`
	Seed        int64             `json:"seed"`
	Rows        int               `json:"rows"`
	Data        string            `json:"data"`
	Validation  string            `json:"validation,omitempty"`
	Device      string            `json:"device"`
	Precision   string            `json:"precision"`
	Backend     string            `json:"backend"`
}

// Len counts the recorded epochs.
func (h *History) Len() int { return len(h.scores) }

// FirstEpoch is 1, unless training went on from a checkpoint that had no history.
func (h *History) FirstEpoch() int { return h.skipped + 1 }

// Loss returns each epoch's training loss.
func (h *History) Loss() []float64 {
	return h.series(func(s training.Scores) float64 { return s.Loss })
}

// Accuracy returns each epoch's training accuracy.
func (h *History) Accuracy() []float64 {
	return h.series(func(s training.Scores) float64 { return s.Accuracy })
}

// ValidationLoss has NaN for an epoch without validation, and is empty if all were.
func (h *History) ValidationLoss() []float64 {
	return h.series(func(s training.Scores) float64 { return s.ValidationLoss })
}

// ValidationAccuracy has NaN for an epoch without validation, and is empty if all were.
func (h *History) ValidationAccuracy() []float64 {
	return h.series(func(s training.Scores) float64 { return s.ValidationAccuracy })
}

// BestEpoch is the epoch that patience chose. Without patience it is the first with the lowest validation loss, or
// without validation the lowest training loss, since the rows or the loss last changed. It is 0 in an empty history.
func (h *History) BestEpoch() int { return h.best }

func (h *History) series(pick func(training.Scores) float64) []float64 {
	if !slices.ContainsFunc(h.scores, func(s training.Scores) bool { return !math.IsNaN(pick(s)) }) {
		return nil
	}
	values := make([]float64, len(h.scores))
	for i, scores := range h.scores {
		values[i] = pick(scores)
	}
	return values
}

// upTo returns a copy that ends with an epoch, for a warm start to extend.
func (h *History) upTo(epoch int) History {
	runs := slices.DeleteFunc(slices.Clone(h.runs), func(run fitRecord) bool { return run.FirstEpoch > epoch })
	return History{skipped: h.skipped, scores: slices.Clone(h.scores[:epoch-h.skipped]), runs: runs}
}

// begin records the settings of a fit, unless it merely goes on with the last ones.
func (h *History) begin(run fitRecord) {
	if len(h.runs) > 0 {
		last := h.runs[len(h.runs)-1]
		if last.FirstEpoch = run.FirstEpoch; last == run {
			return
		}
	}
	h.runs = append(h.runs, run)
}

// comparableFrom returns the first epoch whose loss measures the same thing as the latest fit's.
func (h *History) comparableFrom() int {
	i := len(h.runs) - 1
	for latest := h.runs[i]; i > 0; i-- {
		earlier := h.runs[i-1]
		sameRows := earlier.Validation == latest.Validation && (latest.Validation != "" || earlier.Data == latest.Data)
		if !sameRows || earlier.Loss != latest.Loss {
			break
		}
	}
	return h.runs[i].FirstEpoch
}

// decidingLoss is an epoch's validation loss, or else its training loss.
func (h *History) decidingLoss(epoch int) float64 {
	scores := h.scores[epoch-h.FirstEpoch()]
	if math.IsNaN(scores.ValidationLoss) {
		return scores.Loss
	}
	return scores.ValidationLoss
}

// frozen returns the history so far, which later epochs leave alone. With best at 0 it finds the best epoch itself.
func (h *History) frozen(best int) *History {
	if last := h.skipped + len(h.scores); best == 0 && len(h.scores) > 0 {
		best = min(h.comparableFrom(), last)
		for epoch := best + 1; epoch <= last; epoch++ {
			if h.decidingLoss(epoch) < h.decidingLoss(best) {
				best = epoch
			}
		}
	}
	return &History{skipped: h.skipped, scores: slices.Clip(h.scores), best: best, runs: h.runs}
}
