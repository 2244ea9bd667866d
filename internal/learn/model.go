package learn

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"aner-kernel/devices"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// A Model is a trained network. It computes on the device and in the precision that it was fitted in, or on the CPU
// if it was loaded. Its own numbers are in host memory, so it can be saved whatever becomes of that device.
type Model struct {
	network *training.Network
	loss    string
	state   training.State

	target
	columns      dataset.Encoding
	standardized bool
	scaler       scaler

	optimizer     string // "" if not recorded
	epochs, steps int
	history       *History
	elapsed       time.Duration // 0 in a loaded model

	execution devices.Execution
	source    devices.Device
	loaded    bool
	version   int         // the first of a checkpoint that has a section for all that is known of it
	resume    resumePoint // only on its way to and from a fit's checkpoint
}

// Network returns the layers and the seed.
func (m *Model) Network() *training.Network { return m.network }

// Regression reports whether the model predicts a number.
func (m *Model) Regression() bool { return m.isNumber() }

// Target names the column that the model predicts, or is empty in an older checkpoint.
func (m *Model) Target() string { return m.name }

// Classes lists the class names, in the order of the network's outputs.
func (m *Model) Classes() []string { return slices.Clone(m.classes) }

// ClassWeights returns those of the latest fit, in the same order, or nil.
func (m *Model) ClassWeights() []float64 { return slices.Clone(m.classWeights) }

// Decision returns the model's own threshold and positive class, if it has them.
func (m *Model) Decision() Decision { return m.decision.copied() }

// FeatureNames names the network's inputs.
func (m *Model) FeatureNames() []string { return m.columns.FeatureNames() }

// Options returns the settings of the plan that the model came from. The optimizer may be [NotRecorded].
func (m *Model) Options() PlanOptions {
	options := PlanOptions{Unscaled: !m.standardized, Loss: m.loss, Optimizer: m.optimizer}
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
	if len(dense) == 0 {
		return nil, errors.New("the model has no dense layer; tensors() gives all its parameters")
	}
	if layer < 0 || layer >= len(dense) {
		return nil, fmt.Errorf("the model's dense layers are numbered 0 to %d, so there is no layer %d", len(dense)-1, layer)
	}
	return m.placed(c, dense[layer].Parts[which])
}

// Tensors returns every parameter on the model's device, and their names in a checkpoint, in the order of the layers.
func (m *Model) Tensors(c *tensor.Context) (names []string, tensors map[string]*tensor.Tensor, err error) {
	tensors = map[string]*tensor.Tensor{}
	for _, part := range m.parts() {
		t, err := m.placed(c, part)
		if err != nil {
			tensor.ReleaseStored(tensors)
			return nil, nil, err
		}
		names, tensors[part.Name] = append(names, part.Name), t
	}
	return names, tensors, nil
}

func (m *Model) parts() (parts []training.Part) {
	for _, stage := range m.network.Stages() {
		parts = append(parts, stage.Parts...)
	}
	return parts
}

func (m *Model) placed(c *tensor.Context, part training.Part) (*tensor.Tensor, error) {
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

// outputs returns the network's, row after row.
func (m *Model) outputs(c *tensor.Context, x tensor.Source) ([]float64, error) {
	return m.network.Apply(c, targetOf(m.execution), m.state.Parameters, x)
}
