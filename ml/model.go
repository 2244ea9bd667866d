package ml

import (
	"time"

	"aner-kernel/devices"
	"aner-kernel/internal/learn"
	"aner-kernel/nn"
)

// A Model is a trained classifier. It computes on the device and in the precision that it was fitted in, or on the CPU
// if it was loaded. Its own numbers are in host memory, so it can be saved whatever becomes of that device.
type Model learn.Model

func (m *Model) inner() *learn.Model { return (*learn.Model)(m) }

// Load reads a checkpoint of any version. The model computes on the CPU, in the precision that it was saved in,
// and no other device is opened. A file that is cut, altered or too large is refused before its tensors are held.
func Load(c *nn.Context, path string) (*Model, error) {
	model, err := learn.Load(innerContext(c), path)
	return (*Model)(model), err
}

// Save writes a checkpoint from which training can go on exactly. A model that was loaded keeps its file's version.
// A crash, or another process that saves to the same path, leaves one whole file. A file of another kind at path is
// kept under another name, with a warning.
func (m *Model) Save(c *nn.Context, path string) error {
	return m.inner().Save(innerContext(c), path)
}

// SaveWeights writes a checkpoint that holds only what predicting needs.
func (m *Model) SaveWeights(c *nn.Context, path string) error {
	return m.inner().SaveWeights(innerContext(c), path)
}

// Network returns the layers and the seed.
func (m *Model) Network() *nn.Network { return outerNetwork(m.inner().Network()) }

// Classes lists the class names, in the order of the network's outputs.
func (m *Model) Classes() []string { return m.inner().Classes() }

// FeatureNames names the network's inputs.
func (m *Model) FeatureNames() []string { return m.inner().FeatureNames() }

// Options returns the settings of the plan that the model came from. The optimizer may be [NotRecorded].
func (m *Model) Options() ClassifierOptions { return ClassifierOptions(m.inner().Options()) }

// Epochs counts the epochs that led to these weights, over all fits.
func (m *Model) Epochs() int { return m.inner().Epochs() }

// Steps counts the updates that led to these weights, over all fits.
func (m *Model) Steps() int { return m.inner().Steps() }

// History returns the scores by epoch. It is empty if the model came from a checkpoint before version 5.
func (m *Model) History() *History { return (*History)(m.inner().History()) }

// TrainingTime returns how long the latest fit took, preprocessing and progress included. It is 0 for a loaded model.
func (m *Model) TrainingTime() time.Duration { return m.inner().TrainingTime() }

// Loaded reports whether the model was read from a checkpoint, and not fitted since.
func (m *Model) Loaded() bool { return m.inner().Loaded() }

// Execution says where the model computes. In a loaded model, the requested profile may be [NotRecorded].
func (m *Model) Execution() devices.Execution { return m.inner().Execution() }

// SourceDevice returns the device of the latest fit, or [NotRecorded].
func (m *Model) SourceDevice() devices.Device { return m.inner().SourceDevice() }

// String gives the network, the epochs, and the precision and device.
func (m *Model) String() string { return m.inner().String() }

// Weights returns the inputs × outputs weights of a dense layer, counted from 0, on the model's device.
func (m *Model) Weights(c *nn.Context, layer int) (*nn.Tensor, error) {
	return outerTensor(m.inner().Weights(innerContext(c), layer))
}

// Biases returns the 1 × outputs biases of a dense layer, counted from 0, on the model's device.
func (m *Model) Biases(c *nn.Context, layer int) (*nn.Tensor, error) {
	return outerTensor(m.inner().Biases(innerContext(c), layer))
}

// Transform returns the encoded and scaled features that the network would see, in Float64 on the CPU.
func (m *Model) Transform(c *nn.Context, data *Dataset) (*nn.Tensor, error) {
	return outerTensor(m.inner().Transform(innerContext(c), data.inner()))
}

// A History has a model's scores, epoch by epoch, over all the fits that led to it. Epochs count from 1.
//
// Training scores are means over rows, each taken just before its batch's update. Validation scores are taken after the
// epoch. A fit that patience stopped also lists the epochs after the one that it returned.
type History learn.History

func (h *History) inner() *learn.History { return (*learn.History)(h) }

// Len counts the recorded epochs.
func (h *History) Len() int { return h.inner().Len() }

// FirstEpoch is 1, unless training went on from a checkpoint that had no history.
func (h *History) FirstEpoch() int { return h.inner().FirstEpoch() }

// Loss returns each epoch's training loss.
func (h *History) Loss() []float64 { return h.inner().Loss() }

// Accuracy returns each epoch's training accuracy. It is empty for a model that predicts a number.
func (h *History) Accuracy() []float64 { return h.ofClasses(h.inner().Score()) }

func (h *History) ofClasses(scores []float64) []float64 {
	if h.inner().Regression() {
		return nil
	}
	return scores
}

// ValidationLoss has NaN for an epoch without validation, and is empty if all were.
func (h *History) ValidationLoss() []float64 { return h.inner().ValidationLoss() }

// ValidationAccuracy has NaN for an epoch without validation, and is empty if all were.
func (h *History) ValidationAccuracy() []float64 { return h.ofClasses(h.inner().ValidationScore()) }

// BestEpoch is the epoch that patience chose. Without patience it is the first with the lowest validation loss, or
// without validation the lowest training loss, since the rows or the loss last changed. It is 0 in an empty history.
func (h *History) BestEpoch() int { return h.inner().BestEpoch() }
