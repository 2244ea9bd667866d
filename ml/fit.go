package ml

import (
	"errors"
	"time"

	"aner-kernel/internal/learn"
	"aner-kernel/nn"
)

// FitOptions are the settings of one fit. Only Epochs and Rate are required.
type FitOptions struct {
	Epochs      int
	Rate        float64
	BatchSize   int // 0 for all the rows at once
	Schedule    Schedule
	WeightDecay float64 // decoupled, as in AdamW

	Validation *Dataset // is scored after each epoch
	// Patience, if not 0, ends the fit when the validation loss has not fallen for so many epochs. The model is then
	// that of the best epoch, also if the epochs run out first.
	Patience int
	// Checkpoint, if not empty, is a path where the model so far is saved after the first epoch, every few seconds,
	// and at the end, even of a fit that fails. If a save between the first and the last fails, the fit warns and goes on.
	// The file that the fit finds there is first kept under another name, with a warning.
	Checkpoint string

	// Progress, if not nil, is called a few times a second at most, and once more when training ends, for any reason.
	Progress func(Progress)
	// Gradients, if not nil, is given the norm of each dense layer's gradient in the last step of the fit's epochs
	// 1, 2, 4, 8, … and of its last.
	Gradients func(epoch int, norms []float64)
}

func (o FitOptions) inner() learn.FitOptions {
	options := learn.FitOptions{
		Epochs: o.Epochs, Rate: o.Rate, BatchSize: o.BatchSize, Schedule: o.Schedule.inner, WeightDecay: o.WeightDecay,
		Validation: o.Validation.inner(), Patience: o.Patience, Checkpoint: o.Checkpoint, Gradients: o.Gradients,
	}
	if o.Progress != nil {
		options.Progress = func(p learn.Progress) {
			o.Progress(Progress{
				Epoch: p.Epoch, LastEpoch: p.LastEpoch, Fraction: p.Fraction, Elapsed: p.Elapsed,
				History: (*History)(p.History), Done: p.Done, Returned: p.Returned, Err: p.Err,
			})
		}
	}
	return options
}

// Progress is the state of a running fit.
type Progress struct {
	Epoch, LastEpoch int     // the whole epochs so far, and those planned, with a warm start's earlier ones
	Fraction         float64 // of this fit's work
	Elapsed          time.Duration
	History          *History
	Done             bool  // this is the last call
	Returned         int   // in the last call, the epoch of the model that the fit returns
	Err              error // what ended the fit, if it failed
}

// A StoppedError ends a fit that was not refused: an interrupt, a value that was not finite, a failed save.
type StoppedError struct {
	Epoch int // the epoch that was running, or had just ended
	// Model is that of the last whole epoch or, if only the last save failed, the one that the fit would have returned.
	// It is nil if there was none, or if the device was lost with it.
	Model *Model
	Err   error
}

func (e *StoppedError) Error() string {
	return (&learn.StoppedError{Epoch: e.Epoch, Err: e.Err}).Error()
}

func (e *StoppedError) Unwrap() error { return e.Err }

// outerError puts this package's StoppedError in the place of learn's, and keeps the error's text.
func outerError(err error) error {
	found, ok := errors.AsType[*learn.StoppedError](err)
	if !ok {
		return err
	}
	stopped := &StoppedError{Epoch: found.Epoch, Model: (*Model)(found.Model), Err: found.Err}
	if err.Error() == found.Error() {
		return stopped
	}
	return &wrappedError{err.Error(), stopped}
}

type wrappedError struct {
	text  string
	cause error
}

func (e *wrappedError) Error() string { return e.text }

func (e *wrappedError) Unwrap() error { return e.cause }

// Fit trains the plan on data. An interrupt, and any error once training has begun, is a [*StoppedError].
func (p *Plan) Fit(c *nn.Context, data *Dataset, options FitOptions) (*Model, error) {
	model, err := p.inner().Fit(innerContext(c), data.inner(), options.inner())
	return (*Model)(model), outerError(err)
}

// A PrecisionComparison holds one plan fitted in Float64 and in Float32 from the same start. As a yardstick for their
// differences it also holds the Float64 fit from the next seed.
type PrecisionComparison struct {
	Float64, Float32, OtherSeed ComparedFit
}

// A ComparedFit is one fit of a comparison. Its differences are from the Float64 fit.
type ComparedFit struct {
	Model      *Model
	Evaluation *Evaluation // on the test rows

	Changed        int     // test rows that are put in another class
	ProbabilityGap float64 // the largest difference in a test row's probability
	WeightGap      float64 // the norm of the parameters' difference, over the norm of the Float64 parameters
}

// ComparePrecision fits the plan in Float32 on its requested device, and in Float64 there or, if that device has none,
// on the CPU. The plan's own precision and policy play no part. Once training has begun, an error wraps a
// [*StoppedError].
func (p *Plan) ComparePrecision(c *nn.Context, train, test *Dataset, options FitOptions) (*PrecisionComparison, error) {
	compared, err := p.inner().ComparePrecision(innerContext(c), train.inner(), test.inner(), options.inner())
	if err != nil {
		return nil, outerError(err)
	}
	return &PrecisionComparison{outerFit(compared.Float64), outerFit(compared.Float32), outerFit(compared.OtherSeed)}, nil
}

func outerFit(f learn.ComparedFit) ComparedFit {
	return ComparedFit{(*Model)(f.Model), (*Evaluation)(f.Evaluation), f.Changed, f.LargestChange, f.WeightGap}
}

// String gives how many test predictions the precision and the seed each changed.
func (p *PrecisionComparison) String() string {
	var compared learn.PrecisionComparison
	compared.Float32.Changed, compared.OtherSeed.Changed = p.Float32.Changed, p.OtherSeed.Changed
	return compared.String()
}
