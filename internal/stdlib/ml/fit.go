package ml

import (
	"context"
	"errors"
	"fmt"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/learn"
	"aner-kernel/internal/render"
	"aner-kernel/internal/report"
	"aner-kernel/internal/stdlib/host"
)

// fitParams are the parameters that fitOptions reads.
const (
	fitParams   = "epochs: Int64, rate: Float64, " + fitSettings
	fitSettings = "progress: Bool = false, batch_size?: Int64, validation?: Dataset, schedule?: Schedule, " +
		"patience?: Int64, weight_decay?: Float64, class_weights?: String | Dictionary"
)

func fitRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "Plan.fit(data: Dataset, " + fitParams + ", checkpoint?: String, resume?: Bool) -> Model",
		Help: "Trains the plan. Without batch_size an epoch is one step on all the rows. patience stops when the " +
			"validation loss has not fallen for so many epochs, and gives the best epoch. weight_decay is " +
			"decoupled, as in AdamW. class_weights is \"balanced\", or has a weight for some classes. checkpoint is a " +
			"path to save to as it goes; with resume: true the same call goes on from that file. After an interrupt, " +
			"ml.interrupted() has the last whole epoch.",
		Example: planExample + "print(plan.fit(split.train(), epochs: 50, rate: 0.05, batch_size: 32))",
		Run:     runFit,
	}}
}

func runFit(c *builtin.Call) (builtin.Value, error) {
	options, err := fitOptions(c)
	if err != nil {
		return builtin.Value{}, err
	}
	options.Resume = c.Bool("resume")
	switch options.Checkpoint = c.Str("checkpoint"); {
	case c.Has("checkpoint") && options.Checkpoint == "":
		return builtin.Value{}, errors.New("checkpoint needs a path; leave it out to save nothing")
	case c.Has("checkpoint") && c.InTask:
		return builtin.Value{}, errors.New("a parallel task cannot write a file, so its fit cannot have a checkpoint")
	}
	var gradients []render.GradientNorms
	if host.EnvOf(c).Dev {
		options.Gradients = func(epoch int, norms []float64) {
			gradients = append(gradients, render.GradientNorms{Epoch: epoch, Norms: norms})
		}
	}
	model, err := planOf(c).Fit(host.NN(c), datasetArg(c, "data"), options)
	if len(gradients) > 0 {
		host.EnvOf(c).Observe(host.Observation{
			Kind: "fit", Site: c.Site, Data: map[string]any{"gradient_norms": gradients}, View: render.Gradients(gradients),
		})
	}
	err = keepInterrupted(c, err)
	if stopped, ok := errors.AsType[*learn.StoppedError](err); ok && stopped.Model != nil && !c.Has("checkpoint") && !c.InTask {
		err = fmt.Errorf("%w\nto have it in a file too, give fit a checkpoint: path", err)
	}
	return modelType.Return(model, err)
}

// fitOptions reads the arguments of fitParams.
func fitOptions(c *builtin.Call) (learn.FitOptions, error) {
	options := learn.FitOptions{
		Epochs: c.Int("epochs"), Rate: c.Float("rate"), BatchSize: c.Int("batch_size"),
		Validation: datasetArg(c, "validation"), Schedule: builtin.Arg[learn.Schedule](c, "schedule"),
		Patience: c.Int("patience"), WeightDecay: c.Float("weight_decay"),
	}
	switch {
	case c.Has("batch_size") && options.BatchSize == 0:
		return options, errors.New("fit needs a batch_size of at least 1, not 0; leave it out to use all the rows at once")
	case c.Has("patience") && options.Patience == 0:
		return options, errors.New("fit needs a patience of at least 1, not 0; leave it out to run every epoch")
	}
	if c.Bool("progress") {
		options.Progress = liveProgress(host.EnvOf(c).Console)
	}
	var err error
	options.ClassWeights, err = classWeights(c)
	return options, err
}

func classWeights(c *builtin.Call) (weights learn.ClassWeights, err error) {
	const bytesPerName = 96
	given := c.Arg("class_weights")
	byName := given.Dictionary()
	switch {
	case !c.Has("class_weights"):
		return weights, nil
	case byName == nil && given.Str() != "balanced":
		return weights, fmt.Errorf(`class_weights is "balanced", or a Dictionary of weights by class, not %s`,
			report.Quote(given.Str()))
	case byName == nil:
		return learn.ClassWeights{Balanced: true}, nil
	}
	if err := c.Reserve(bytesPerName * byName.Len()); err != nil {
		return weights, err
	}
	weights.ByName = make(map[string]float64, byName.Len())
	for name, value := range byName.All() {
		switch value.Type() {
		case builtin.IntType:
			weights.ByName[name] = float64(value.Int())
		case builtin.FloatType:
			weights.ByName[name] = value.Float()
		default:
			return weights, fmt.Errorf("class_weights: the weight of %s is a %s, not a number", report.Quote(name), value.Type())
		}
	}
	return weights, c.Interrupted()
}

// liveProgress gives each fit that it hears of a display of its own.
func liveProgress(console host.Console) func(learn.Progress) {
	var show func(render.View, bool) error
	return func(progress learn.Progress) {
		if show == nil {
			show = console.Live()
		}
		_ = show(render.FitProgress(progress), progress.Done) // a display that fails is no reason to lose a fit
		if progress.Done {
			show = nil
		}
	}
}

// keepInterrupted holds what a stopped fit left, and says so in its error. A fit that was refused before it trained
// keeps the earlier model, so that a mistyped argument in the call that resumes it loses nothing.
func keepInterrupted(c *builtin.Call, err error) error {
	stopped, isStopped := errors.AsType[*learn.StoppedError](err)
	if c.InTask || err != nil && !isStopped {
		return err
	}
	host.EnvOf(c).Interrupted = builtin.Value{}
	switch {
	case err == nil:
		return nil
	case stopped.Model != nil:
		host.EnvOf(c).Interrupted = modelType.Wrap(stopped.Model)
		return fmt.Errorf("%w\n%s", err, whereToFind(stopped.Model))
	case errors.Is(err, context.Canceled):
		return fmt.Errorf("%w\nno epoch was finished, so there is no model to keep", err)
	}
	return err
}

// whereToFind also speaks to one whose program ends with the error, and takes ml.interrupted() with it.
func whereToFind(model *learn.Model) string {
	which := "the last whole one"
	if history := model.History(); model.Epochs() < history.FirstEpoch()+history.Len()-1 {
		which = "the best one"
	}
	return fmt.Sprintf("ml.interrupted() gives the model of epoch %d, %s, until the kernel or the program ends",
		model.Epochs(), which)
}
