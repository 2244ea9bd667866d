package learn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"time"

	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// Saving a large model or drawing a long history is slow. Each is spaced out to about one part in so many of the time.
const overheadShare = 20

// A trainer is what the loop needs of a [training.Trainer].
type trainer interface {
	Epoch(number int, rate float64, afterStep func(done float64)) error
	Scores(history []training.Scores) ([]training.Scores, error)
	Last() (training.State, error)
	KeepBest()
	Best() (training.State, error)
	GradientNorms() ([]float64, error)
}

// A fitLoop runs the epochs. It reads from the device only what patience, progress or a checkpoint asks for.
type fitLoop struct {
	context *tensor.Context
	trainer trainer
	start   *Model
	options FitOptions
	batches int // in an epoch

	history  *History
	epoch    int // whole epochs so far, with the start's
	best     int // under patience, the best epoch so far
	bestLoss float64
	origin   string // under resume, the checksum of a warm start's model

	started, nextProgress, nextSave time.Time
	saved                           bool // the checkpoint was written at least once
	ownsFile                        bool // the fit has gone on from the checkpoint that it found
	longEpoch                       bool // progress was shown within this one
}

// newFitLoop gives one that still needs its trainer.
func newFitLoop(
	c *tensor.Context, start *Model, options FitOptions, record fitRecord, batches int, started time.Time,
) *fitLoop {
	f := &fitLoop{
		context: c, start: start, options: options, batches: batches,
		history: start.history.continued(start.epochs, record), epoch: start.epochs, bestLoss: math.Inf(1),
		started: started, nextProgress: started.Add(firstProgress),
	}
	// A warm start has to beat its own model, if that was scored on the same rows.
	if options.Patience > 0 && f.history.lowestBefore.epoch > 0 {
		f.best, f.bestLoss = f.epoch, f.history.earlier.decidingLoss(f.epoch)
	}
	return f
}

func (f *fitLoop) run() (*Model, error) {
	alreadySaved := f.finished()
	failedEpoch, err := f.train()
	if err != nil {
		return nil, f.stop(failedEpoch, err)
	}
	model, err := f.result()
	if err != nil {
		return nil, f.stop(f.epoch, err)
	}
	if !alreadySaved {
		err = f.saveLast(model)
	}
	if err != nil {
		f.show(0, Progress{Done: true, Err: err})
		return nil, &StoppedError{Epoch: f.epoch, Model: model, Err: err}
	}
	f.show(0, Progress{Done: true, Returned: model.epochs})
	model.elapsed = time.Since(f.started)
	return model, nil
}

func (f *fitLoop) train() (failedEpoch int, err error) {
	var afterStep func(float64)
	if f.options.Progress != nil {
		afterStep = f.showWithinEpoch
	}
	for !f.finished() {
		if err := f.countHistory(); err != nil {
			return f.epoch + 1, err
		}
		if err := f.trainer.Epoch(f.epoch, f.options.rateAt(f.epoch), afterStep); err != nil {
			return f.epoch + 1, err
		}
		f.epoch++
		err := f.watchValidation()
		if err == nil {
			err = f.afterEpoch(f.finished())
		}
		if err != nil {
			return f.epoch, err
		}
	}
	return 0, nil
}

func (f *fitLoop) lastEpoch() int { return f.start.epochs + f.options.Epochs }

func (f *fitLoop) stepsAt(epoch int) int { return f.start.steps + (epoch-f.start.epochs)*f.batches }

// exhausted reports whether patience has run out.
func (f *fitLoop) exhausted() bool { return f.best > 0 && f.epoch-f.best >= f.options.Patience }

func (f *fitLoop) finished() bool { return f.exhausted() || f.epoch == f.lastEpoch() }

// watchValidation keeps the best epoch, under patience.
func (f *fitLoop) watchValidation() error {
	if f.options.Patience == 0 {
		return nil
	}
	if err := f.readScores(); err != nil {
		return err
	}
	if f.noteIfBest(); f.best == f.epoch {
		f.trainer.KeepBest()
	}
	return nil
}

func (f *fitLoop) noteIfBest() {
	if loss := f.history.decidingLoss(f.epoch); f.options.Patience > 0 && loss < f.bestLoss {
		f.best, f.bestLoss = f.epoch, loss
	}
}

func (f *fitLoop) afterEpoch(finished bool) error {
	if f.options.Gradients != nil && (finished || bits.OnesCount(uint(f.epoch-f.start.epochs)) == 1) {
		norms, err := f.trainer.GradientNorms()
		if err != nil {
			return err
		}
		f.options.Gradients(f.epoch, norms)
	}
	if finished {
		return nil
	}
	if err := f.showBetweenEpochs(); err != nil {
		return err
	}
	return f.saveIfDue()
}

// countHistory holds a very long fit to the memory limit. A slice that grows is there twice for a moment.
func (f *fitLoop) countHistory() error {
	const every = 1024
	if (f.epoch-f.start.epochs)%every != every-1 {
		return nil
	}
	needed := every
	if scores := f.history.scores; len(scores)+every > cap(scores) {
		needed += len(scores) * 5 / 4
	}
	return cmp.Or(f.context.Budget().Reserve(needed*scoresPerEpoch*8), f.readScores())
}

func (f *fitLoop) readScores() (err error) {
	f.history.scores, err = f.trainer.Scores(f.history.scores)
	return err
}

// result is the model that the fit would return if it ended now.
func (f *fitLoop) result() (*Model, error) {
	if f.best > 0 {
		return f.model(f.best, f.trainer.Best)
	}
	return f.model(f.epoch, f.trainer.Last)
}

func (f *fitLoop) model(epoch int, read func() (training.State, error)) (*Model, error) {
	if err := f.readScores(); err != nil {
		return nil, err
	}
	state, err := read()
	if err != nil {
		return nil, err
	}
	model := *f.start
	model.state, model.epochs, model.steps = state, epoch, f.stepsAt(epoch)
	model.history, model.elapsed = f.history.frozen(f.best), time.Since(f.started)
	return &model, nil
}

// stop rescues the last whole epoch.
func (f *fitLoop) stop(epoch int, cause error) error {
	stopped := &StoppedError{Epoch: epoch, Err: cause}
	defer f.show(0, Progress{Done: true, Err: cause})
	if f.epoch == 0 {
		return stopped
	}
	// If the epoch that failed is a whole one, it was reading or saving it that failed.
	if f.options.Checkpoint != "" && (epoch > f.epoch || f.context.Err() != nil) {
		if model, err := f.result(); err == nil {
			stopped.Err = errors.Join(cause, f.saveLast(model))
		}
	}
	if f.saved || f.ownsFile {
		stopped.Err = fmt.Errorf("%w\nthe fit's checkpoint is %s", stopped.Err, f.options.Checkpoint)
	}
	var err error
	if stopped.Model, err = f.model(f.epoch, f.trainer.Last); err != nil {
		stopped.Err = fmt.Errorf("%w\nthe model of epoch %d could not be read back: %w", stopped.Err, f.epoch, err)
	}
	return stopped
}
