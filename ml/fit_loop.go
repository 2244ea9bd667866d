package ml

import (
	"context"
	"errors"
	"math"
	"math/bits"
	"time"

	"aner-kernel/internal/training"
	"aner-kernel/nn"
)

const (
	firstProgress    = 100 * time.Millisecond // a quicker fit shows only its end
	progressInterval = 250 * time.Millisecond
	progressPatience = 100 * time.Millisecond // for an epoch to end, once progress is due

	saveInterval = 2 * time.Second
	// Saving a large model or drawing a long history is slow. Each is spaced out to about one part in so many of the time.
	overheadShare = 20
	// lastSaveWait bounds the wait for another writer's lock once the fit is cancelled.
	lastSaveWait = 2 * time.Second
)

// A fitLoop runs the epochs. It reads from the device only what patience, progress or a checkpoint asks for.
type fitLoop struct {
	context *nn.Context
	trainer training.Trainer
	start   *Model
	options FitOptions
	batches int // in an epoch

	history  History
	epoch    int // whole epochs so far, with the start's
	best     int // under patience, the best epoch so far
	bestLoss float64

	started, nextProgress, nextSave time.Time
	longEpoch                       bool // progress was shown within this one
}

func newFitLoop(
	c *nn.Context, trainer training.Trainer, start *Model, options FitOptions, record fitRecord, batches int,
	started time.Time,
) *fitLoop {
	f := &fitLoop{
		context: c, trainer: trainer, start: start, options: options, batches: batches,
		history: start.history.upTo(start.epochs), epoch: start.epochs, bestLoss: math.Inf(1),
		started: started, nextProgress: started.Add(firstProgress),
	}
	f.history.begin(record)
	// A warm start has to beat its own model, if that was scored on the same rows.
	if options.Patience > 0 && f.history.comparableFrom() <= f.epoch {
		f.best, f.bestLoss = f.epoch, f.history.decidingLoss(f.epoch)
	}
	return f
}

func (f *fitLoop) run() (*Model, error) {
	failedEpoch, err := f.train()
	if err != nil {
		return nil, f.stop(failedEpoch, err)
	}
	model, err := f.result()
	if err == nil && f.options.Checkpoint != "" {
		err = model.save(f.context.Host().Context, f.options.Checkpoint, latestVersion)
	}
	if err != nil {
		return nil, f.stop(f.epoch, err)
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
	for last, finished := f.start.epochs+f.options.Epochs, false; !finished; {
		if err := f.trainer.Epoch(f.epoch, f.options.rateAt(f.epoch), afterStep); err != nil {
			return f.epoch + 1, err
		}
		f.epoch++
		exhausted, err := f.watchValidation()
		finished = exhausted || f.epoch == last
		if err == nil {
			err = f.afterEpoch(finished)
		}
		if err != nil {
			return f.epoch, err
		}
	}
	return 0, nil
}

// watchValidation keeps the best epoch, and reports whether patience has run out.
func (f *fitLoop) watchValidation() (exhausted bool, err error) {
	if f.options.Patience == 0 {
		return false, nil
	}
	if err := f.readScores(); err != nil {
		return false, err
	}
	if loss := f.history.decidingLoss(f.epoch); loss < f.bestLoss {
		f.best, f.bestLoss = f.epoch, loss
		f.trainer.KeepBest()
	}
	return f.epoch-f.best >= f.options.Patience, nil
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

func (f *fitLoop) saveIfDue() error {
	if f.options.Checkpoint == "" || time.Now().Before(f.nextSave) {
		return nil
	}
	began := time.Now()
	model, err := f.result()
	if err == nil {
		err = model.save(f.context.Host().Context, f.options.Checkpoint, latestVersion)
	}
	f.nextSave = time.Now().Add(max(saveInterval, overheadShare*time.Since(began)))
	return err
}

// showBetweenEpochs is where progress gets its scores: the device is idle then.
func (f *fitLoop) showBetweenEpochs() error {
	if f.options.Progress == nil {
		return nil
	}
	due := time.Now().After(f.nextProgress)
	if due || f.longEpoch {
		if err := f.readScores(); err != nil {
			return err
		}
	}
	if f.longEpoch = false; due {
		f.show(0, Progress{})
	}
	return nil
}

// showWithinEpoch moves the bar when the epoch's end is too long in coming.
func (f *fitLoop) showWithinEpoch(done float64) {
	if time.Since(f.nextProgress) > progressPatience {
		f.longEpoch = true
		f.show(done, Progress{})
	}
}

// show fills in the rest of p.
func (f *fitLoop) show(partOfEpoch float64, p Progress) {
	if f.options.Progress == nil {
		return
	}
	began := time.Now()
	p.Epoch, p.LastEpoch = f.epoch, f.start.epochs+f.options.Epochs
	p.Fraction = (float64(f.epoch-f.start.epochs) + partOfEpoch) / float64(f.options.Epochs)
	p.Elapsed, p.History = time.Since(f.started), f.history.frozen(f.best)
	f.options.Progress(p)
	f.nextProgress = time.Now().Add(max(progressInterval, overheadShare*time.Since(began)))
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
	model.state, model.epochs, model.steps = state, epoch, f.start.steps+(epoch-f.start.epochs)*f.batches
	model.history, model.elapsed = f.history.frozen(f.best), time.Since(f.started)
	return &model, nil
}

// stop rescues the last whole epoch.
func (f *fitLoop) stop(epoch int, cause error) error {
	stopped := &StoppedError{Epoch: epoch, Err: cause}
	if f.epoch > 0 {
		stopped.Model, _ = f.model(f.epoch, f.trainer.Last) // a device that cannot be read is the cause itself
	}
	// If the epoch that failed is a whole one, it was reading or saving it that failed.
	if stopped.Model != nil && f.options.Checkpoint != "" && (epoch > f.epoch || f.context.Err() != nil) {
		ctx, cancel := context.WithTimeout(context.Background(), lastSaveWait)
		defer cancel()
		model, err := f.result()
		if err == nil {
			err = model.save(ctx, f.options.Checkpoint, latestVersion)
		}
		stopped.Err = errors.Join(cause, err)
	}
	f.show(0, Progress{Done: true, Err: cause})
	return stopped
}
