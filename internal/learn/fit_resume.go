package learn

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"aner-kernel/internal/report"
	"aner-kernel/internal/safetensors"
	"aner-kernel/internal/training"
)

// A resumePoint is what a fit's checkpoint holds besides its model, so that the same fit can go on from it.
type resumePoint struct {
	// LastEpoch is set where patience may yet find a better epoch than the model's. Its state is then in last.
	LastEpoch int `json:"last_epoch,omitempty"`
	// WarmStart is the checksum of the model that the fit began with, if it had one.
	WarmStart string `json:"warm_start,omitempty"`

	last training.State
}

func (r resumePoint) isZero() bool { return r.LastEpoch == 0 && r.WarmStart == "" }

// withResumePoint gives the model as the fit's checkpoint holds it.
func (f *fitLoop) withResumePoint(model *Model) (_ *Model, err error) {
	whole := *model
	whole.resume.WarmStart = f.origin
	if f.options.Resume && model.epochs < f.epoch && !f.exhausted() {
		whole.resume.LastEpoch = f.epoch
		whole.resume.last, err = f.trainer.Last()
	}
	return &whole, err
}

// resume moves the loop, and the state that its trainer will start from, to where the checkpoint's fit had come.
// warmStart may be nil. It returns the back end of that fit, or "" if there is no checkpoint yet.
func (f *fitLoop) resume(warmStart *Model, setup *training.Setup) (backend string, err error) {
	if warmStart != nil {
		sums, err := safetensors.WithChecksum(f.context.Host().Context, warmStart.tensors(warmStart.version), nil)
		if err != nil {
			return "", err
		}
		f.origin = sums[safetensors.ChecksumKey]
	}
	path := f.options.Checkpoint
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	saved, err := load(f.context, path)
	if err == nil {
		err = f.catchUp(saved, setup)
	}
	if err != nil {
		return "", cmp.Or(f.context.Err(), fmt.Errorf("cannot resume from %s: %w\n"+
			"the file is left as it is; give another checkpoint, to start afresh or with a warm start from ml.load of it",
			path, err))
	}
	if f.ownsFile = true; saved.decision.Threshold != nil && f.start.decision.Threshold == nil && !f.finished() {
		f.context.Warn(report.Warning{
			Kind: report.Training, Code: report.StateDropped, Level: report.LevelNote,
			Message: fmt.Sprintf("The threshold of %v that was saved to %s is not the fit's, and is dropped.",
				*saved.decision.Threshold, path),
		})
	}
	return saved.history.run.Backend, nil
}

func (f *fitLoop) catchUp(saved *Model, setup *training.Setup) error {
	scores, err := f.savedScores(saved)
	if err != nil {
		return err
	}
	if saved.epochs > f.lastEpoch() {
		return fmt.Errorf("its model has had %d epochs, more than the %d that this fit asks for",
			saved.epochs-f.start.epochs, f.options.Epochs)
	}
	for f.history.scores = scores; f.epoch < f.start.epochs+len(scores) && !f.finished(); {
		f.epoch++
		f.noteIfBest()
	}
	if kept := cmp.Or(f.best, f.epoch); kept != saved.epochs {
		return fmt.Errorf("it holds the weights of epoch %d, and this fit needs those of epoch %d", saved.epochs, kept)
	}
	setup.Start = saved.state
	switch {
	case f.finished():
	case saved.resume.LastEpoch == f.epoch:
		setup.Start, setup.Best = saved.resume.last, saved.state
		if len(saved.state.Moments) > 0 {
			setup.Start.Steps = saved.state.Steps + (f.epoch-saved.epochs)*f.batches
		}
	default: // a fit without resume saves only its best epoch, and those after it come out the same again
		f.epoch = saved.epochs
	}
	setup.Updates, f.history.scores = f.stepsAt(f.epoch), scores[:f.epoch-f.start.epochs]
	return nil
}

// savedScores gives those of the checkpoint's epochs after the start's, if they are this very fit's.
func (f *fitLoop) savedScores(saved *Model) (scores []training.Scores, err error) {
	if saved.version < trainingVersion {
		return nil, errors.New("it holds no training settings, as a fit's own checkpoint does")
	}
	found, now := saved.changesTo(f.start), f.history.run
	for fit, own := range saved.history.fits {
		found = slices.Concat(found, fit.run.changesTo(now), fit.run.otherChangesTo(now))
		scores = slices.Concat(own[min(len(own), max(0, f.start.epochs-fit.skipped)):], scores)
		if len(found) > 0 || fit.skipped <= f.start.epochs {
			break
		}
	}
	switch {
	case len(found) > 0:
		return nil, errors.New("it is that of another fit: " + strings.Join(found, "; "))
	case saved.resume.WarmStart == "" && f.origin != "":
		return nil, errors.New("this fit is a warm start, and the file was not written by one with resume: true")
	case saved.resume.WarmStart != f.origin || saved.history.lastEpoch() != f.start.epochs+len(scores):
		return nil, errors.New("its fit was a warm start from another model than this one starts from")
	}
	return scores, nil
}

// changesTo says how the network and the columns differ from those of a fit's start.
func (m *Model) changesTo(now *Model) (found changes) {
	found.compare("the task", taskName(m.Regression()), taskName(now.Regression()))
	was, layers := m.network.Layers(), now.network.Layers()
	found.compare("the network", m.network.String(), now.network.String())
	for i := 0; len(found) == 0 && i < min(len(was), len(layers)); i++ {
		found.compare(fmt.Sprint("layer ", i), asJSON(was[i]), asJSON(layers[i]))
	}
	found.compare("the network's seed", m.network.Seed(), now.network.Seed())
	found.compare("standardize", m.standardized, now.standardized)
	if !slices.Equal(m.classes, now.classes) && m.Regression() == now.Regression() {
		found = append(found, "the classes differ: they were "+report.QuoteAll(m.classes))
	}
	if names := m.FeatureNames(); !slices.Equal(names, now.FeatureNames()) {
		found = append(found, "the features differ: they were "+report.QuoteAll(names))
	} else if asJSON(m.columns) != asJSON(now.columns) {
		found = append(found, "the columns differ in their categories, or in what is done about missing cells")
	}
	return found
}

// otherChangesTo has what a warm start learns from its model, or is free to change.
func (r fitRecord) otherChangesTo(now fitRecord) (found changes) {
	found.compare("the loss", r.Loss, now.Loss)
	found.compare("the precision", r.Precision, now.Precision)
	found.compare("the device", r.Device, now.Device)
	found.compare("the patience", r.Patience, now.Patience)
	if r.Validation != now.Validation {
		found = append(found, "the validation rows differ")
	}
	return found
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // a model's parts are finite
	return string(text)
}

// reportResumed tells what the checkpoint has spared. Its fit ran on the given back end.
func (f *fitLoop) reportResumed(backend string) {
	message := fmt.Sprintf("The fit goes on after epoch %d, from %s.", f.epoch, f.options.Checkpoint)
	if f.finished() {
		message = fmt.Sprintf("Nothing was trained: %s holds this fit to its end.", f.options.Checkpoint)
	}
	f.context.Warn(report.Warning{
		Kind: report.Training, Code: report.Resumed, Level: report.LevelNote, Message: message, Subject: message,
	})
	if now := f.history.run.Backend; now != backend && !f.finished() {
		f.context.Warn(report.Warning{
			Kind: report.Training, Code: report.ContinuationDiffers, Level: report.LevelWarning,
			Message: "This resumed fit may differ from an uninterrupted one in its last digits.",
			Reason:  fmt.Sprintf("the back end was %s and is now %s", backend, now),
		})
	}
}
