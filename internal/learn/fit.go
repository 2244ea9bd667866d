package learn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"aner-kernel/devices"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// maxEpochs keeps an epoch's number within the 32 bits that select its order of rows.
const maxEpochs = math.MaxInt32

// FitOptions are the settings of one fit. Only Epochs and Rate are required.
type FitOptions struct {
	Epochs       int
	Rate         float64
	BatchSize    int // 0 for all the rows at once
	Schedule     Schedule
	WeightDecay  float64 // decoupled, as in AdamW
	ClassWeights ClassWeights

	Validation *dataset.Dataset // is scored after each epoch
	// Patience, if not 0, ends the fit when the validation loss has not fallen for so many epochs. The model is then
	// that of the best epoch, also if the epochs run out first.
	Patience int
	// Checkpoint, if not empty, is a path where the model so far is saved after the first epoch, every few seconds,
	// and at the end, even of a fit that fails. If a save between the first and the last fails, the fit warns and goes on.
	// The file that the fit finds there is first kept under another name, with a warning.
	Checkpoint string
	// Resume goes on from that file instead, if there is one, until Epochs in all. One of any other fit is an error.
	Resume bool

	// Progress, if not nil, is called a few times a second at most, and once more when training ends, for any reason.
	Progress func(Progress)
	// Gradients, if not nil, is given the norm of each dense layer's gradient in the last step of the fit's epochs
	// 1, 2, 4, 8, … and of its last.
	Gradients func(epoch int, norms []float64)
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
	return fmt.Sprintf("fit stopped in epoch %d: %v", e.Epoch, e.Err)
}

func (e *StoppedError) Unwrap() error { return e.Err }

// rescuing gives an error the latest whole model of several fits, unless it has a later one.
func rescuing(latest *Model, err error) error {
	if stopped, _ := errors.AsType[*StoppedError](err); stopped != nil || latest == nil {
		return err
	}
	return &StoppedError{Epoch: latest.epochs, Model: latest, Err: err}
}

// Fit trains the plan on data. An interrupt, and any error once training has begun, is a [*StoppedError].
func (p *Plan) Fit(c *tensor.Context, data *dataset.Dataset, options FitOptions) (*Model, error) {
	model, err := p.fit(c, data, options)
	if _, stopped := errors.AsType[*StoppedError](err); stopped || !errors.Is(err, context.Canceled) {
		return model, err
	}
	early := &StoppedError{Epoch: 1, Model: p.start, Err: err}
	if p.start != nil {
		early.Epoch += p.start.epochs
	}
	return nil, early
}

func (p *Plan) fit(c *tensor.Context, data *dataset.Dataset, options FitOptions) (*Model, error) {
	started := time.Now()
	execution, err := c.Resolve(p.profile)
	if err != nil {
		return nil, err
	}
	if err := p.checkFit(options, execution.Precision); err != nil {
		return nil, err
	}
	model, setup, err := p.prepare(c, data, options, execution)
	if err != nil {
		return nil, err
	}
	record, err := p.record(c, data, options, setup)
	if err != nil {
		return nil, err
	}
	record.FirstEpoch, record.ClassWeights = model.epochs+1, weightsText(model.classWeights)
	loop := newFitLoop(c, model, options, record, (data.Rows()+setup.BatchSize-1)/setup.BatchSize, started)
	var earlierBackend string
	if options.Resume {
		if earlierBackend, err = loop.resume(p.start, &setup); err != nil {
			return nil, err
		}
	}
	trainer, err := p.network.Trainer(c, setup)
	if err != nil {
		return nil, err
	}
	defer trainer.Close()
	loop.trainer, loop.history.run.Backend = trainer, trainer.Backend()
	if p.start != nil {
		p.reportContinuation(c, loop.history.run, execution)
	}
	if loop.ownsFile {
		loop.reportResumed(earlierBackend)
	}
	return loop.run()
}

func (o FitOptions) rateAt(epoch int) float64 { return o.Rate * o.Schedule.Factor(epoch) }

// prepare returns the model as it is before this fit, and what the device needs.
func (p *Plan) prepare(
	c *tensor.Context, data *dataset.Dataset, o FitOptions, execution devices.Execution,
) (*Model, training.Setup, error) {
	setup := training.Setup{
		Target: targetOf(execution), Loss: p.options.Loss, Optimizer: p.options.Optimizer,
		WeightDecay: o.WeightDecay, BatchSize: data.Rows(), KeepsBest: o.Patience > 0,
	}
	if o.BatchSize > 0 {
		setup.BatchSize = min(o.BatchSize, data.Rows())
	}
	if data.Rows() == 0 {
		return nil, setup, errors.New("fit needs rows to train on, and the dataset has none")
	}
	model, err := p.startingModel(c, data)
	if err != nil {
		return nil, setup, err
	}
	model.network, model.loss, model.optimizer = p.network, p.options.Loss, p.options.Optimizer
	model.execution, model.source, model.version, model.loaded = execution, execution.Device, trainingVersion, false
	if setup.Train, err = model.learnFrom(c, data, o, p.start == nil); err != nil {
		return nil, setup, err
	}
	setup.Start, setup.Updates, setup.Objective = model.state, model.steps, model.objective()
	if o.Validation != nil {
		values, rows, err := model.labelled(c, o.Validation, "these are validation rows")
		if err != nil {
			return nil, setup, fmt.Errorf("in the validation data: %w", err)
		}
		setup.Validation = model.examples(model.features(values, o.Validation), rows, o.Validation)
	}
	return model, setup, nil
}

// learnFrom gives the model what comes from its training rows before any step. Only a new one gets their scales.
func (m *Model) learnFrom(
	c *tensor.Context, data *dataset.Dataset, o FitOptions, isNew bool,
) (x training.Examples, err error) {
	values, rows, err := m.labelled(c, data, "")
	if err != nil {
		return x, err
	}
	standardize := isNew && m.standardized
	if standardize {
		if m.scaler, err = fitScaler(c.Host(), values, m.columns.FeatureNames(), scaledTogether(m.network)); err != nil {
			return x, err
		}
	}
	m.name, m.classRows = data.Target(), dataset.CountByClass(rows.labels, len(m.classes))
	if m.classWeights, err = o.ClassWeights.of(m.classes, rows.labels); err == nil && m.Regression() {
		err = m.fitUnit(c, rows.values, standardize)
	}
	if isNew {
		m.history = &History{scale: m.scale()}
	}
	return m.examples(m.features(values, data), rows, data), err
}

func (p *Plan) startingModel(c *tensor.Context, data *dataset.Dataset) (*Model, error) {
	if err := checkTask("plan", p.regression, data); err != nil {
		return nil, err
	}
	if p.start != nil {
		return p.continuedModel(data)
	}
	columns, err := data.FitEncoding(c)
	if err != nil {
		return nil, err
	}
	m := &Model{columns: columns, standardized: !p.options.Unscaled, scaler: identityScaler(columns.Width())}
	if m.classes = data.Classes(); p.regression {
		m.unit = identityScaler(1)
	}
	return m, checkNetworkFits(p.network, columns, m.classes)
}

func (p *Plan) record(c *tensor.Context, data *dataset.Dataset, o FitOptions, setup training.Setup) (record fitRecord, err error) {
	record = fitRecord{
		Loss: setup.Loss, Optimizer: setup.Optimizer,
		Rate: o.Rate, Schedule: o.Schedule, BatchSize: setup.BatchSize, WeightDecay: o.WeightDecay,
		Patience: o.Patience, Seed: p.network.Seed(), Rows: data.Rows(),
		Device: string(setup.Device), Precision: string(setup.Precision),
	}
	if record.Data, err = data.Fingerprint(c.Host().Context); err == nil && o.Validation != nil {
		record.Validation, err = o.Validation.Fingerprint(c.Host().Context)
	}
	return record, err
}
