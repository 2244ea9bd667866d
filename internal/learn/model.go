package learn

import (
	"fmt"
	"slices"
	"time"

	"aner-kernel/devices"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// A Model is a trained classifier. It computes on the device and in the precision that it was fitted in, or on the CPU
// if it was loaded. Its own numbers are in host memory, so it can be saved whatever becomes of that device.
type Model struct {
	network *training.Network
	loss    string
	state   training.State

	columns      dataset.Encoding
	classes      []string
	standardized bool
	scaler       scaler

	optimizer     string // "" if not recorded
	epochs, steps int
	history       *History
	elapsed       time.Duration // 0 in a loaded model

	execution devices.Execution
	source    devices.Device
	loaded    bool
	version   int // of the checkpoint that holds all that is known of it
}

// Network returns the layers and the seed.
func (m *Model) Network() *training.Network { return m.network }

// Classes lists the class names, in the order of the network's outputs.
func (m *Model) Classes() []string { return slices.Clone(m.classes) }

// FeatureNames names the network's inputs.
func (m *Model) FeatureNames() []string { return m.columns.FeatureNames() }

// Options returns the settings of the plan that the model came from. The optimizer may be [NotRecorded].
func (m *Model) Options() ClassifierOptions {
	options := ClassifierOptions{Unscaled: !m.standardized, Loss: m.loss, Optimizer: m.optimizer}
	if m.optimizer == "" {
		options.Optimizer = NotRecorded
	}
	return options
}

// Epochs counts the epochs that led to these weights, over all fits.
func (m *Model) Epochs() int { return m.epochs }

// Steps counts the updates that led to these weights, over all fits.
func (m *Model) Steps() int { return m.steps }

// History returns the scores by epoch. It is empty if the model came from a checkpoint before version 5.
func (m *Model) History() *History { return m.history }

// TrainingTime returns how long the latest fit took, preprocessing and progress included. It is 0 for a loaded model.
func (m *Model) TrainingTime() time.Duration { return m.elapsed }

// Loaded reports whether the model was read from a checkpoint, and not fitted since.
func (m *Model) Loaded() bool { return m.loaded }

// Execution says where the model computes. In a loaded model, the requested profile may be [NotRecorded].
func (m *Model) Execution() devices.Execution { return m.execution }

// SourceDevice returns the device of the latest fit, or [NotRecorded].
func (m *Model) SourceDevice() devices.Device { return m.source }

// String gives the network, the epochs, and the precision and device.
func (m *Model) String() string {
	return fmt.Sprintf("Model(%s, epoch %d, %s on %s)", m.network, m.epochs, m.execution.Precision, m.execution.Device)
}

// Weights returns the inputs × outputs weights of a dense layer, counted from 0, on the model's device.
func (m *Model) Weights(c *tensor.Context, layer int) (*tensor.Tensor, error) {
	return m.parameter(c, layer, 0)
}

// Biases returns the 1 × outputs biases of a dense layer, counted from 0, on the model's device.
func (m *Model) Biases(c *tensor.Context, layer int) (*tensor.Tensor, error) {
	return m.parameter(c, layer, 1)
}

func (m *Model) parameter(c *tensor.Context, layer, which int) (*tensor.Tensor, error) {
	dense := slices.DeleteFunc(m.network.Stages(), func(s training.Stage) bool { return s.Kind != training.Dense })
	if layer < 0 || layer >= len(dense) {
		return nil, fmt.Errorf("the model's dense layers are numbered 0 to %d, so there is no layer %d", len(dense)-1, layer)
	}
	part := dense[layer].Parts[which]
	wide, err := c.FromValues(part.Shape, part.Of(m.state.Parameters))
	if err != nil {
		return nil, err
	}
	defer wide.Release()
	converted, err := c.AsType(wide, m.execution.Precision)
	if err != nil {
		return nil, err
	}
	defer converted.Release()
	return c.To(converted, m.execution.Device)
}

// Transform returns the encoded and scaled features that the network would see, in Float64 on the CPU.
func (m *Model) Transform(c *tensor.Context, data *dataset.Dataset) (*tensor.Tensor, error) {
	values, err := m.encode(c, data, "")
	if err != nil {
		return nil, err
	}
	width := len(m.scaler.mean)
	return c.Generate(tensor.Shape{data.Rows(), width}, func(part []float64, start int) {
		for i := range part {
			j := (start + i) % width
			part[i] = (values[start+i] - m.scaler.mean[j]) / m.scaler.scale[j]
		}
	})
}

// encode returns the unscaled inputs for data's rows, and reports imputed cells and unseen categories.
// Where one call encodes two datasets, which tells their warnings apart.
func (m *Model) encode(c *tensor.Context, data *dataset.Dataset, which string) ([]float64, error) {
	if data.Rows() == 0 {
		return nil, errNoRows
	}
	values, warnings, err := m.columns.Encode(c, data)
	for _, warning := range warnings {
		warning.Reason, warning.Subject = which, warning.Subject+which
		c.Warn(warning)
	}
	return values, err
}

// features scales encoded values. They came from data, or from a tensor if that is nil.
func (m *Model) features(values []float64, data *dataset.Dataset) tensor.Source {
	return m.scaler.scaled(values, func(row, col int) string {
		place := fmt.Sprint("row ", row)
		if data != nil {
			place = data.Locate(row)
		}
		if m.standardized {
			return fmt.Sprintf("%s: the feature %q, once standardized,", place, m.FeatureNames()[col])
		}
		return fmt.Sprintf("%s: the feature %q", place, m.FeatureNames()[col])
	})
}

func (m *Model) examples(c *tensor.Context, data *dataset.Dataset, which string) (training.Examples, error) {
	values, err := m.encode(c, data, which)
	if err != nil {
		return training.Examples{}, err
	}
	labels, err := data.LabelsFor(m.classes)
	return training.Examples{Features: m.features(values, data), Targets: tensor.Column("label", labels)}, err
}
