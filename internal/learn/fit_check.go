package learn

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sort"

	"aner-kernel/devices"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/report"
	"aner-kernel/internal/training"
)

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
	case o.Resume && o.Checkpoint == "":
		return errors.New("resume goes on from the fit's own file; pass checkpoint: too, with its path")
	case o.WeightDecay != 0 && !isPositive(o.WeightDecay):
		return fmt.Errorf("fit needs a weight_decay that is finite and not negative, not %s", report.Number(o.WeightDecay))
	}
	if o.Checkpoint != "" {
		folder, _ := filepath.Split(o.Checkpoint) // Dir would clean a ".." that follows a link
		if _, err := os.Stat(folder + "."); err != nil {
			return fmt.Errorf("cannot write the checkpoint %s: its folder does not exist; create it first", o.Checkpoint)
		}
	}
	return o.checkRates(done, precision)
}

// checkRates checks every epoch's rate. A schedule is monotonic, so the first bad one is found by bisection.
func (o FitOptions) checkRates(done int, precision devices.Precision) error {
	unusable := func(rate float64) bool {
		return !isPositive(rate) || precision == devices.Float32 && !isPositive(float64(float32(rate)))
	}
	if unusable(o.Rate) {
		return fmt.Errorf("fit needs a rate that is finite and positive in %s, not %s", precision, report.Number(o.Rate))
	}
	bad := 0
	if !unusable(o.rateAt(done)) {
		bad = sort.Search(o.Epochs, func(i int) bool { return unusable(o.rateAt(done + i)) })
	}
	if bad < o.Epochs {
		return fmt.Errorf("fit needs rates that are finite and positive in %s, but %s gives %s in epoch %d; "+
			"use fewer epochs or a gentler schedule", precision, o.Schedule, report.Number(o.rateAt(done+bad)), done+bad+1)
	}
	if highest := max(o.rateAt(done), o.rateAt(done+o.Epochs-1)); highest*o.WeightDecay >= 1 {
		return fmt.Errorf("fit needs rate × weight_decay below 1, or each step would erase the weights; it is %s × %s",
			report.Number(highest), report.Number(o.WeightDecay))
	}
	return nil
}

// checkNetworkFits is given no classes for a regression, whose plan has checked its output.
func checkNetworkFits(network *training.Network, columns dataset.Encoding, classes []string) error {
	if len(classes) == 1 {
		return fmt.Errorf("a classifier needs at least two classes, and the data has %d", len(classes))
	}
	features := fmt.Sprintf("%d features", columns.Width())
	if columns.Width() != len(columns) {
		features += fmt.Sprintf(" (%d columns, with one feature for each category of text)", len(columns))
	}
	wrongInputs, wrongOutputs := network.Inputs() != columns.Width(), classes != nil && network.Outputs() != len(classes)
	switch {
	case wrongInputs && network.Layers()[0].Kind == training.Reshape:
		return fmt.Errorf("the network's reshape takes %d values, but the data has %s; make channels × height × width %d",
			network.Inputs(), features, columns.Width())
	case wrongInputs && wrongOutputs:
		return fmt.Errorf("the network is %s, but the data has %s and %d classes; give the first dense layer "+
			"inputs: %d and the last outputs: %[3]d", network, features, len(classes), columns.Width())
	case wrongInputs:
		return fmt.Errorf("the network takes %d inputs, but the data has %s; give the first dense layer inputs: %d",
			network.Inputs(), features, columns.Width())
	case wrongOutputs:
		return fmt.Errorf("the network needs one output for each of the data's %d classes, but has %d; "+
			"give the last dense layer outputs: %[1]d", len(classes), network.Outputs())
	}
	return nil
}
