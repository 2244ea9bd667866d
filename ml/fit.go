package ml

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sort"
	"time"

	"aner-kernel/devices"
	"aner-kernel/internal/training"
	"aner-kernel/nn"
)

// maxEpochs keeps an epoch's number within the 32 bits that select its order of rows.
const maxEpochs = math.MaxInt32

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
	// and at the end, even of a fit that fails.
	Checkpoint string

	// Progress, if not nil, is called a few times a second at most, and once more when training ends, for any reason.
	Progress func(Progress)
	// Gradients, if not nil, is given the norm of each dense layer's gradient in the last step of the fit's epochs
	// 1, 2, 4, 8, … and of its last.
	Gradients func(epoch int, norms []float64)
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

// A StoppedError ends a fit that had begun to train: an interrupt, a value that was not finite, a failed save.
type StoppedError struct {
	Epoch int    // the epoch that was running, or had just ended
	Model *Model // of the last whole epoch; nil if there was none, or if the device was lost with it
	Err   error
}

func (e *StoppedError) Error() string {
	return fmt.Sprintf("fit stopped in epoch %d: %v", e.Epoch, e.Err)
}

func (e *StoppedError) Unwrap() error { return e.Err }

// Fit trains the plan on data. Once training has begun, an error is a [*StoppedError].
func (p *Plan) Fit(c *nn.Context, data *Dataset, options FitOptions) (*Model, error) {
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
	trainer, err := p.network.Trainer(c, setup)
	if err != nil {
		return nil, err
	}
	defer trainer.Close()

	record := p.record(data, options, setup, model.epochs+1)
	record.Backend = trainer.Backend()
	if p.start != nil {
		p.reportContinuation(c, record, execution)
	}
	batches := (data.Rows() + setup.BatchSize - 1) / setup.BatchSize
	return newFitLoop(c, trainer, model, options, record, batches, started).run()
}

func (p *Plan) checkFit(o FitOptions, precision devices.Precision) error {
	done := 0
	if p.start != nil {
		done = p.start.epochs
	}
	switch {
	case o.Epochs < 1 || o.Epochs > maxEpochs-done:
		return fmt.Errorf("fit needs from 1 to %d epochs, not %d", maxEpochs-done, o.Epochs)
	case o.BatchSize < 0:
		return fmt.Errorf("fit needs a batch_size of at least 1, not %d", o.BatchSize)
	case o.Patience < 0:
		return fmt.Errorf("fit needs a patience of at least 1, not %d", o.Patience)
	case o.Patience > 0 && o.Validation == nil:
		return errors.New("patience watches the validation loss; pass validation: too, such as split.validation()")
	case o.Validation != nil && o.Validation.Rows() == 0:
		return errors.New("the validation dataset has no rows; give split a share for it, such as validation: 0.2")
	case o.WeightDecay != 0 && !isPositive(o.WeightDecay):
		return fmt.Errorf("fit needs a weight_decay that is finite and not negative, not %s", numberText(o.WeightDecay))
	}
	if o.Checkpoint != "" {
		if _, err := os.Stat(filepath.Dir(o.Checkpoint)); err != nil {
			return fmt.Errorf("cannot write the checkpoint %s: its folder does not exist; create it first", o.Checkpoint)
		}
	}
	return o.checkRates(done, precision)
}

func (o FitOptions) rateAt(epoch int) float64 { return o.Rate * o.Schedule.Factor(epoch) }

// checkRates checks every epoch's rate. A schedule is monotonic, so the first bad one is found by bisection.
func (o FitOptions) checkRates(done int, precision devices.Precision) error {
	unusable := func(rate float64) bool {
		return !isPositive(rate) || precision == devices.Float32 && !isPositive(float64(float32(rate)))
	}
	if unusable(o.Rate) {
		return fmt.Errorf("fit needs a rate that is finite and positive in %s, not %s", precision, numberText(o.Rate))
	}
	bad := 0
	if !unusable(o.rateAt(done)) {
		bad = sort.Search(o.Epochs, func(i int) bool { return unusable(o.rateAt(done + i)) })
	}
	if bad < o.Epochs {
		return fmt.Errorf("fit needs rates that are finite and positive in %s, but %s gives %s in epoch %d; "+
			"use fewer epochs or a gentler schedule", precision, o.Schedule, numberText(o.rateAt(done+bad)), done+bad+1)
	}
	if highest := max(o.rateAt(done), o.rateAt(done+o.Epochs-1)); highest*o.WeightDecay >= 1 {
		return fmt.Errorf("fit needs rate × weight_decay below 1, or each step would erase the weights; it is %s × %s",
			numberText(highest), numberText(o.WeightDecay))
	}
	return nil
}

// prepare returns the model as it is before this fit, and what the device needs.
func (p *Plan) prepare(
	c *nn.Context, data *Dataset, o FitOptions, execution devices.Execution,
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
	model, err := p.startingModel(data)
	if err != nil {
		return nil, setup, err
	}
	model.network, model.loss, model.optimizer = p.network, p.options.Loss, p.options.Optimizer
	model.execution, model.source, model.version, model.loaded = execution, execution.Device, latestVersion, false
	setup.Start = model.state

	values, err := model.encode(c, data, "")
	if err != nil {
		return nil, setup, err
	}
	if p.start == nil && model.standardized {
		if model.scaler, err = fitScaler(c.Host(), values, model.columns.featureNames()); err != nil {
			return nil, setup, err
		}
	}
	setup.Train.Features = model.features(values, data)
	if setup.Train.Labels, err = data.labelsFor(model.classes); err != nil {
		return nil, setup, err
	}
	if o.Validation != nil {
		if setup.Validation, err = model.examples(c, o.Validation, "these are validation rows"); err != nil {
			return nil, setup, fmt.Errorf("in the validation data: %w", err)
		}
	}
	return model, setup, nil
}

func (p *Plan) startingModel(data *Dataset) (*Model, error) {
	if p.start != nil {
		return p.continuedModel(data)
	}
	columns, err := data.fitEncoding()
	if err != nil {
		return nil, err
	}
	if err := checkNetworkFits(p.network, columns, data.classes); err != nil {
		return nil, err
	}
	return &Model{
		columns: columns, classes: data.classes, history: &History{},
		standardized: !p.options.Unscaled, scaler: identityScaler(columns.width()),
	}, nil
}

func checkNetworkFits(network *nn.Network, columns encoding, classes []string) error {
	if len(classes) < 2 {
		return fmt.Errorf("a classifier needs at least two classes, and the data has %d", len(classes))
	}
	features := fmt.Sprintf("%d features", columns.width())
	if columns.width() != len(columns) {
		features += fmt.Sprintf(" (%d columns, with one feature for each category of text)", len(columns))
	}
	wrongInputs, wrongOutputs := network.Inputs() != columns.width(), network.Outputs() != len(classes)
	switch {
	case wrongInputs && wrongOutputs:
		return fmt.Errorf("the network is %s, but the data has %s and %d classes; give the first dense layer "+
			"inputs: %d and the last outputs: %[3]d", network, features, len(classes), columns.width())
	case wrongInputs:
		return fmt.Errorf("the network takes %d inputs, but the data has %s; give the first dense layer inputs: %d",
			network.Inputs(), features, columns.width())
	case wrongOutputs:
		return fmt.Errorf("the network needs one output for each of the data's %d classes, but has %d; "+
			"give the last dense layer outputs: %[1]d", len(classes), network.Outputs())
	}
	return nil
}

func (p *Plan) record(data *Dataset, o FitOptions, setup training.Setup, firstEpoch int) fitRecord {
	record := fitRecord{
		FirstEpoch: firstEpoch, Loss: setup.Loss, Optimizer: setup.Optimizer,
		Rate: o.Rate, Schedule: o.Schedule.form, BatchSize: setup.BatchSize, WeightDecay: o.WeightDecay,
		Patience: o.Patience, Seed: p.network.Seed(), Rows: data.Rows(), Data: data.fingerprint(),
		Device: setup.Device, Precision: setup.DType.String(),
	}
	if o.Validation != nil {
		record.Validation = o.Validation.fingerprint()
	}
	return record
}
