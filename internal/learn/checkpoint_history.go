package learn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"aner-kernel/internal/safetensors"
	"aner-kernel/internal/training"
)

const (
	// A longer history is saved as a tensor. As JSON it would take ten times the memory, and outgrow the header.
	mostListedEpochs = 25_000
	historyTensor    = "history"
	scoresPerEpoch   = int(unsafe.Sizeof(training.Scores{})) / 8
)

type historySection struct {
	FirstEpoch         int        `json:"first_epoch"`
	BestEpoch          int        `json:"best_epoch"`
	Loss               []float64  `json:"loss,omitzero"`
	Accuracy           []float64  `json:"accuracy,omitzero"`
	ValidationLoss     []*float64 `json:"validation_loss,omitempty"`
	ValidationAccuracy []*float64 `json:"validation_accuracy,omitempty"`
}

func (h *History) section(version int) *historySection {
	s := &historySection{FirstEpoch: h.FirstEpoch(), BestEpoch: h.best}
	if version < extendedVersion {
		s.Loss, s.Accuracy = append([]float64{}, h.Loss()...), append([]float64{}, h.Score()...)
		s.ValidationLoss, s.ValidationAccuracy = withNulls(h.ValidationLoss()), withNulls(h.ValidationScore())
	}
	return s
}

// withNulls has nil in place of NaN, which JSON lacks.
func withNulls(values []float64) []*float64 {
	nullable := make([]*float64, len(values))
	for i := range values {
		if !math.IsNaN(values[i]) {
			nullable[i] = &values[i]
		}
	}
	return nullable
}

func (h *History) tensor() safetensors.Tensor {
	var parts [][]float64
	for _, scores := range h.fits {
		parts = append(parts, numbersOf(scores))
	}
	slices.Reverse(parts)
	info := safetensors.Info{Name: historyTensor, DType: safetensors.F64, Shape: []int{h.Len(), scoresPerEpoch}}
	return safetensors.Tensor{Info: info, Values: parts}
}

// numbersOf shares the scores' memory, of which a long history has no room for a second copy.
func numbersOf(scores []training.Scores) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(scores))), len(scores)*scoresPerEpoch)
}

// readScores reads the history's tensor, in a version that has one.
func readScores(ctx context.Context, file *safetensors.File, version int) ([]training.Scores, error) {
	if version < extendedVersion {
		return nil, nil
	}
	for _, e := range file.Entries {
		epochs := e.Len() / scoresPerEpoch
		if e.Name == historyTensor && e.DType == safetensors.F64 && slices.Equal(e.Shape, []int{epochs, scoresPerEpoch}) {
			scores := make([]training.Scores, epochs)
			return scores, file.Float64s(ctx, e, numbersOf(scores))
		}
	}
	return nil, fmt.Errorf("it lacks the tensor %q as F64 with %d columns", historyTensor, scoresPerEpoch)
}

// history checks the scores, which are the tensor's or else those that the description lists, and joins them to the
// settings.
func (d *description) history(scores []training.Scores) (h *History, err error) {
	s := d.History
	if d.Version < extendedVersion {
		if scores, err = s.listedScores(); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(scores, impossible) {
		return nil, errors.New("the history has a score that is not finite")
	}
	// A warm start that is stopped in its first epoch leaves a record of settings, but no scores.
	skipped := s.FirstEpoch - 1
	last := skipped + len(scores)
	bestIsListed := s.BestEpoch >= s.FirstEpoch && s.BestEpoch <= last || len(scores) == 0 && s.BestEpoch == 0
	if s.FirstEpoch < 1 || s.FirstEpoch > d.Epochs+1 || last < d.Epochs || !bestIsListed {
		return nil, fmt.Errorf("a history of epochs %d to %d, with the best at %d, does not suit a model of epoch %d",
			s.FirstEpoch, last, s.BestEpoch, d.Epochs)
	}
	inOrder := slices.IsSortedFunc(d.Training, func(a, b fitRecord) int { return a.FirstEpoch - b.FirstEpoch })
	outside := func(run fitRecord) bool { return run.FirstEpoch < s.FirstEpoch || run.FirstEpoch > last+1 }
	if len(d.Training) == 0 || !inOrder || d.Training[0].FirstEpoch != s.FirstEpoch ||
		slices.ContainsFunc(d.Training, outside) {
		return nil, errors.New("the training settings do not match the history's epochs")
	}
	h = &History{unrecorded: skipped, skipped: skipped}
	for _, run := range d.Training {
		h = h.continued(run.FirstEpoch-1, run)
		h.scores = scores[h.skipped-skipped:]
	}
	h.best = s.BestEpoch
	return h, nil
}

// impossible allows for the NaN of an epoch without validation.
func impossible(s training.Scores) bool {
	return math.IsNaN(s.Loss+s.Score) || math.IsInf(s.Loss+s.Score, 0) ||
		math.IsInf(s.ValidationLoss, 0) || math.IsInf(s.ValidationScore, 0)
}

func (s *historySection) listedScores() ([]training.Scores, error) {
	count := len(s.Loss)
	if len(s.Accuracy) != count || len(s.ValidationAccuracy) != len(s.ValidationLoss) ||
		len(s.ValidationLoss) != count && len(s.ValidationLoss) != 0 {
		return nil, errors.New("the history's lists differ in length")
	}
	scores := make([]training.Scores, count)
	for i := range scores {
		scores[i] = training.Scores{
			Loss: s.Loss[i], Score: s.Accuracy[i],
			ValidationLoss: valueOrNaN(s.ValidationLoss, i), ValidationScore: valueOrNaN(s.ValidationAccuracy, i),
		}
	}
	return scores, nil
}

func valueOrNaN(values []*float64, i int) float64 {
	if i < len(values) && values[i] != nil {
		return *values[i]
	}
	return math.NaN()
}
