package learn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aner-kernel/devices"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/profiles"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// continuedModel returns a copy of a warm start's model, if data suits it.
func (p *Plan) continuedModel(data *dataset.Dataset) (*Model, error) {
	model := *p.start
	if err := model.columns.SameColumns(data.PlainEncoding()); err != nil {
		return nil, fmt.Errorf("warm_start: %w", err)
	}
	if err := data.SameClasses(model.classes); err != nil {
		return nil, fmt.Errorf("warm_start: %w", err)
	}
	if model.optimizer != p.options.Optimizer {
		model.state = training.State{Parameters: model.state.Parameters}
	}
	return &model, nil
}

// reportContinuation says in what a warm start differs from a fit that never stopped.
func (p *Plan) reportContinuation(c *tensor.Context, now fitRecord, execution devices.Execution) {
	model := p.start
	if from := model.execution.Precision; from != execution.Precision {
		c.Warn(report.Warning{
			Kind: report.DType, Code: report.Converted, Level: report.LevelWarning,
			Message: fmt.Sprintf("The model's parameters and any moments were converted from %s to %s.",
				from, execution.Precision),
			Reason:    "a warm start runs in the plan's precision",
			Requested: profiles.Requested(execution.Requested), Effective: profiles.Effective(execution),
		})
	}
	if message, reason := p.restart(); message != "" {
		c.Warn(report.Warning{
			Kind: report.Training, Code: report.Restarted, Level: report.LevelWarning, Message: message, Reason: reason,
		})
	}
	if differences := p.differences(now); len(differences) > 0 {
		c.Warn(report.Warning{
			Kind: report.Training, Code: report.ContinuationDiffers, Level: report.LevelWarning,
			Message: "This warm start may not give the model of one uninterrupted fit.",
			Reason:  strings.Join(differences, "; "),
		})
	}
}

func (p *Plan) restart() (message, reason string) {
	was, now := p.start.optimizer, p.options.Optimizer
	lost, needed := traitsOf(was), traitsOf(now)
	reason = "the model was trained with " + was
	if was == "" {
		reason = "the checkpoint holds no optimizer state; save with resumable: true to keep it"
	}
	switch {
	case was == now:
	case len(needed.Moments) > 0:
		return needed.State + " and step count start again from zero.", reason
	case len(lost.Moments) > 0:
		return lost.State + " are dropped.", reason + ", and the plan uses " + now
	}
	return "", ""
}

// changes list what differs between two fits, each as a clause.
type changes []string

func (found *changes) compare(what string, was, now any) {
	if was != now {
		*found = append(*found, fmt.Sprintf("%s was %v and is now %v", what, was, now))
	}
}

func (p *Plan) differences(now fitRecord) (found changes) {
	model := p.start
	if model.standardized == p.options.Unscaled {
		found = append(found, fmt.Sprintf("the model keeps its scaler, of standardize: %t", model.standardized))
	}
	found.compare("the loss", model.loss, now.Loss)
	found.compare("the precision", string(model.execution.Precision), now.Precision)
	if model.source != NotRecorded {
		found.compare("the device", string(model.source), now.Device)
	}
	fit := model.history.fitOf(model.epochs)
	if fit == nil {
		file := fmt.Sprintf("a version %d checkpoint", model.version)
		if model.hasLaterParts(model.version) {
			file = "its checkpoint"
		}
		return append(found, fmt.Sprintf("the earlier rows and settings are %s in %s", NotRecorded, file))
	}
	was := fit.run
	if was.Device == now.Device {
		found.compare("the back end", was.Backend, now.Backend)
	}
	found = append(found, was.changesTo(now)...)
	if was.fullBatch() && now.fullBatch() && slices.ContainsFunc(p.network.Layers(), isDropout) {
		found.compare("the seed, which decides dropout,", was.Seed, now.Seed)
	}
	if now.Patience > 0 {
		found = append(found, model.forgottenBest(was, now)...)
	}
	return found
}

func isDropout(l training.Layer) bool { return l.Kind == training.Dropout }

func (r fitRecord) fullBatch() bool { return r.BatchSize >= r.Rows }

// changesTo compares the settings and the rows that the updates depend on.
func (r fitRecord) changesTo(now fitRecord) (found changes) {
	found.compare("the optimizer", r.Optimizer, now.Optimizer)
	found.compare("the rate", r.Rate, now.Rate)
	found.compare("the schedule", r.Schedule, now.Schedule)
	found.compare("the weight decay", r.WeightDecay, now.WeightDecay)
	if !r.fullBatch() || !now.fullBatch() {
		found.compare("the batch size", r.BatchSize, now.BatchSize)
		found.compare("the seed, which orders the rows,", r.Seed, now.Seed)
	}
	found.compare("the number of rows", r.Rows, now.Rows)
	if r.Rows == now.Rows && r.Data != now.Data {
		found = append(found, "the rows, or their order, are not those that the model was trained on")
	}
	if r.ClassWeights != now.ClassWeights {
		found = append(found, "the class weights differ: they were "+report.Quote(cmp.Or(r.ClassWeights, "none")))
	}
	return found
}

// forgottenBest says why patience cannot choose among all the epochs, as it would in one uninterrupted fit.
func (m *Model) forgottenBest(was, now fitRecord) []string {
	if was.Validation != now.Validation {
		return []string{"the earlier epochs were not validated on these rows, so patience leaves them out"}
	}
	if was.ClassWeights != now.ClassWeights {
		return []string{"the earlier epochs were scored with those weights, so patience leaves them out"}
	}
	if best := m.history.fitOf(m.epochs).lowestUpTo(m.epochs).epoch; best != m.epochs {
		return []string{fmt.Sprintf("patience starts from epoch %d, since the model does not hold the weights of "+
			"epoch %d, which was better", m.epochs, best)}
	}
	return nil
}
