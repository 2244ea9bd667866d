package learn

import "time"

const (
	firstProgress    = 100 * time.Millisecond // a quicker fit shows only its end
	progressInterval = 250 * time.Millisecond
	progressPatience = 100 * time.Millisecond // for an epoch to end, once progress is due
)

// Progress is the state of a running fit.
type Progress struct {
	Epoch, LastEpoch int     // the whole epochs so far, and those planned, with a warm start's earlier ones
	Fold, Folds      int     // in a cross-validation, whose whole work Fraction is then a share of
	Fraction         float64 // of this fit's work
	Elapsed          time.Duration
	History          *History
	Done             bool  // this is the last call
	Returned         int   // in the last call, the epoch of the model that the fit returns
	Err              error // what ended the fit, if it failed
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
	p.Epoch, p.LastEpoch = f.epoch, f.lastEpoch()
	p.Fraction = (float64(f.epoch-f.start.epochs) + partOfEpoch) / float64(f.options.Epochs)
	p.Elapsed, p.History = time.Since(f.started), f.history.frozen(f.best)
	f.options.Progress(p)
	f.nextProgress = time.Now().Add(max(progressInterval, overheadShare*time.Since(began)))
}

// foldProgress makes a cross-validation's fits one run, whose progress is shown no more often than a fit's.
type foldProgress struct {
	show           func(Progress)
	fold, folds    int
	started, shown time.Time
}

func (f *foldProgress) pass(p Progress) {
	p.Fold, p.Folds, p.Elapsed = f.fold, f.folds, time.Since(f.started)
	if p.Fraction = (float64(f.fold) + p.Fraction) / float64(f.folds); p.Err == nil && f.fold < f.folds-1 {
		p.Done, p.Returned = false, 0
	}
	if p.Done || time.Since(f.shown) >= progressInterval {
		f.show(p)
		f.shown = time.Now()
	}
}
