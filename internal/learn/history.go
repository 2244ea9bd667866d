package learn

import (
	"cmp"
	"math"
	"slices"

	"aner-kernel/internal/training"
)

// A History has a model's scores, epoch by epoch, over all the fits that led to it. Epochs count from 1.
//
// Training scores are means over rows, each taken just before its batch's update. Validation scores are taken after the
// epoch. A fit that patience stopped also lists the epochs after the one that it returned.
type History struct {
	// A history is a chain with a link for each fit, so that a warm start copies nothing.
	earlier      *History // has the epochs up to skipped, and perhaps some that patience threw away
	unrecorded   int      // epochs before the chain's first
	skipped      int      // epochs before this fit's first
	run          fitRecord
	scores       []training.Scores
	lowestBefore epochLoss // among the earlier epochs whose loss measures the same thing as this fit's
	best         int
	scale        float64 // of a regression's target, on which the scores were taken; 0 for classes
}

type epochLoss struct {
	epoch int // 0 for none
	loss  float64
}

// A fitRecord holds the settings in force from one epoch until the next record's.
type fitRecord struct {
	FirstEpoch   int      `json:"first_epoch"`
	Loss         string   `json:"loss"`
	Optimizer    string   `json:"optimizer"`
	Rate         float64  `json:"rate"`
	Schedule     Schedule `json:"schedule,omitzero"`
	BatchSize    int      `json:"batch_size"`
	WeightDecay  float64  `json:"weight_decay"`
	ClassWeights string   `json:"class_weights,omitempty"`
	Patience     int      `json:"patience,omitempty"`
	Seed         int64    `json:"seed"`
	Rows         int      `json:"rows"`
	Data         string   `json:"data"`
	Validation   string   `json:"validation,omitempty"`
	Device       string   `json:"device"`
	Precision    string   `json:"precision"`
	Backend      string   `json:"backend"`
}

// Len counts the recorded epochs.
func (h *History) Len() int { return h.lastEpoch() - h.unrecorded }

// FirstEpoch is 1, unless training went on from a checkpoint that had no history.
func (h *History) FirstEpoch() int { return h.unrecorded + 1 }

// Regression reports whether the model predicts a number.
func (h *History) Regression() bool { return h.scale > 0 }

// Loss returns each epoch's training loss. A regression's is in its target's unit.
func (h *History) Loss() []float64 {
	return h.series(func(s training.Scores, unit float64) float64 { return s.Loss * unit })
}

// ValidationLoss has NaN for an epoch without validation, and is empty if all were.
func (h *History) ValidationLoss() []float64 {
	return h.series(func(s training.Scores, unit float64) float64 { return s.ValidationLoss * unit })
}

// Score returns each epoch's training accuracy, or a regression's root mean squared error.
func (h *History) Score() []float64 {
	return h.series(func(s training.Scores, _ float64) float64 { return h.reported(s.Score) })
}

// ValidationScore has NaN for an epoch without validation, and is empty if all were.
func (h *History) ValidationScore() []float64 {
	return h.series(func(s training.Scores, _ float64) float64 { return h.reported(s.ValidationScore) })
}

func (h *History) reported(score float64) float64 {
	if h.Regression() {
		return math.Sqrt(score) * h.scale
	}
	return score
}

// BestEpoch is the epoch that patience chose. Without patience it is the first with the lowest validation loss, or
// without validation the lowest training loss, since the rows or the loss last changed. It is 0 in an empty history.
func (h *History) BestEpoch() int { return h.best }

func (h *History) series(pick func(s training.Scores, lossUnit float64) float64) []float64 {
	values, known := make([]float64, h.Len()), false
	for fit, scores := range h.fits {
		unit := lossUnit(fit.run.Loss, h.scale)
		for i, s := range scores {
			value := pick(s, unit)
			values[fit.skipped-h.unrecorded+i], known = value, known || !math.IsNaN(value)
		}
	}
	if !known {
		return nil
	}
	return values
}

func (h *History) lastEpoch() int { return h.skipped + len(h.scores) }

// fits yields each fit, from the latest back, with those of its scores that the next one went on from.
func (h *History) fits(yield func(*History, []training.Scores) bool) {
	for end := h.lastEpoch(); h != nil && yield(h, h.scores[:end-h.skipped]); {
		end, h = h.skipped, h.earlier
	}
}

// runs lists the settings in order, but for a fit that merely went on with those before it.
func (h *History) runs() []fitRecord {
	var runs []fitRecord
	for fit := range h.fits {
		runs = append(runs, fit.run)
	}
	slices.Reverse(runs)
	return slices.CompactFunc(runs, func(a, b fitRecord) bool {
		a.FirstEpoch = b.FirstEpoch
		return a == b
	})
}

// fitOf returns the fit that ran an epoch, or nil if that is not recorded.
func (h *History) fitOf(epoch int) *History {
	for h != nil && epoch <= h.skipped {
		h = h.earlier
	}
	return h
}

// continued returns the history of a fit that goes on from an epoch, before that fit has any scores.
func (h *History) continued(epoch int, run fitRecord) *History {
	next := &History{earlier: h.fitOf(epoch), unrecorded: h.unrecorded, skipped: epoch, run: run, scale: h.scale}
	if fit := next.earlier; fit != nil && fit.run.measuresTheSame(run) {
		next.lowestBefore = fit.lowestUpTo(epoch)
	}
	return next
}

func (r fitRecord) measuresTheSame(other fitRecord) bool {
	return r.Loss == other.Loss && r.ClassWeights == other.ClassWeights && r.Validation == other.Validation &&
		(r.Validation != "" || r.Data == other.Data)
}

// lowestUpTo finds the first epoch with the lowest loss since the rows or the loss last changed.
func (h *History) lowestUpTo(last int) epochLoss {
	lowest := h.lowestBefore
	for epoch := h.skipped + 1; epoch <= last; epoch++ {
		if loss := h.decidingLoss(epoch); lowest.epoch == 0 || loss < lowest.loss {
			lowest = epochLoss{epoch, loss}
		}
	}
	return lowest
}

// decidingLoss is the validation loss of one of this fit's epochs, or else its training loss.
func (h *History) decidingLoss(epoch int) float64 {
	scores := h.scores[epoch-h.skipped-1]
	if math.IsNaN(scores.ValidationLoss) {
		return scores.Loss
	}
	return scores.ValidationLoss
}

// frozen returns the history so far, which later epochs leave alone. With best at 0 it finds the best epoch itself.
func (h *History) frozen(best int) *History {
	frozen := *h
	if frozen.best = best; best == 0 && h.Len() > 0 {
		frozen.best = cmp.Or(h.lowestUpTo(h.lastEpoch()).epoch, h.lastEpoch())
	}
	return &frozen
}
