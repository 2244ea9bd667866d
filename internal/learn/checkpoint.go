package learn

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"aner-kernel/devices"
	"aner-kernel/internal/atomicfile"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/safetensors"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// Each version of a checkpoint adds one section to the one before. docs/checkpoints.md describes every key.
const (
	weightsVersion = 1 + iota
	optimizerVersion
	effectiveVersion
	requestedVersion
	trainingVersion
	extendedVersion

	latestVersion = extendedVersion
)

const (
	descriptionKey = safetensors.ModelKey
	scalerMean     = "scaler.mean"
	scalerScale    = "scaler.scale"
)

// A description is the JSON in a checkpoint's metadata. It holds no time or path, so equal models give equal files.
type description struct {
	Version int `json:"version"`
	Epochs  int `json:"epochs"`
	Steps   int `json:"steps"`
	Network struct {
		Seed   int64            `json:"seed"`
		Layers []training.Layer `json:"layers"`
	} `json:"network"`
	Loss        string           `json:"loss"`
	Standardize bool             `json:"standardize"`
	Columns     dataset.Encoding `json:"columns"`
	Classes     []string         `json:"classes"`

	Optimizer *optimizerSection `json:"optimizer,omitempty"`
	Effective *profileSection   `json:"effective,omitempty"`
	Requested *profileSection   `json:"requested,omitempty"`
	Training  []fitRecord       `json:"training,omitempty"`
	History   *historySection   `json:"history,omitempty"`
}

// sections gives the version whose sections and tensors the file should have.
func (d *description) sections() int {
	if d.Version == extendedVersion && d.Optimizer == nil {
		return weightsVersion
	}
	return d.Version
}

type optimizerSection struct {
	Name  string `json:"name"`
	Steps int    `json:"steps,omitempty"`
	training.Settings
}

func optimizerSectionOf(name string, steps int) optimizerSection {
	if traits := traitsOf(name); len(traits.Moments) > 0 {
		return optimizerSection{name, steps, traits.Settings}
	}
	return optimizerSection{Name: name}
}

// traitsOf gives none for an optimizer that is not recorded, or not known.
func traitsOf(optimizer string) training.Traits {
	if known, err := training.Optimizers.Find(optimizer); err == nil {
		return known.Traits()
	}
	return training.Traits{}
}

type profileSection struct {
	Device    devices.Device    `json:"device"`
	Precision devices.Precision `json:"precision"`
	Policy    devices.Policy    `json:"policy,omitempty"`
}

// Save writes a checkpoint from which training can go on exactly. A model that was loaded keeps its file's version.
// A crash, or another process that saves to the same path, leaves one whole file. A file of another kind at path is
// kept under another name, with a warning.
func (m *Model) Save(c *tensor.Context, path string) error { return m.save(c, path, m.version) }

// SaveWeights writes a checkpoint that holds only what predicting needs.
func (m *Model) SaveWeights(c *tensor.Context, path string) error {
	return m.save(c, path, weightsVersion)
}

func (m *Model) save(c *tensor.Context, path string, version int) error {
	ctx := c.Host().Context
	isCheckpoint := func(path string) bool { return safetensors.KindOf(ctx, path, c.Budget()) == safetensors.Model }
	return atomicfile.ReplaceKeeping(ctx, path, atomicfile.OnlyOtherKinds(isCheckpoint), c.Warn,
		func(w io.Writer) error { return m.write(ctx, w, version, c.Budget()) })
}

func (m *Model) write(ctx context.Context, w io.Writer, version int, budget *memory.Budget) error {
	var tensors []safetensors.Tensor
	for _, entry := range m.entries(version) {
		tensors = append(tensors, entry.tensor())
	}
	if version >= trainingVersion && !m.fitsVersion5() {
		version = extendedVersion
	}
	if version >= extendedVersion {
		tensors = append(tensors, m.history.tensor())
	}
	d := m.describe(version)
	if m.columns.HasBool() {
		d.Version = extendedVersion // also for the weights alone
	}
	text, err := json.Marshal(d)
	if err != nil {
		return err
	}
	metadata, err := safetensors.WithChecksum(ctx, tensors, map[string]string{descriptionKey: string(text)})
	if err != nil {
		return err
	}
	return safetensors.Write(w, tensors, metadata, budget)
}

// fitsVersion5 reports whether the model has only what that version knew, so that older programs can open its file.
func (m *Model) fitsVersion5() bool {
	known := func(name string) bool {
		return slices.Contains(strings.Fields("dense relu tanh sigmoid cross_entropy mse adam sgd"), name)
	}
	return m.history.Len() <= mostListedEpochs && known(m.loss) && known(m.optimizer) && !m.columns.HasBool() &&
		!slices.ContainsFunc(m.network.Layers(), func(l training.Layer) bool { return !known(l.Kind) })
}

// An entry is a tensor of a checkpoint, and its place in a model.
type entry struct {
	safetensors.Info
	flat *[]float64
	part training.Part
}

func (e entry) values() []float64 { return e.part.Of(*e.flat) }

func (e entry) tensor() safetensors.Tensor {
	return safetensors.Tensor{Info: e.Info, Values: [][]float64{e.values()}}
}

// entries lists the tensors that a version holds. The reader calls it too, before it makes the model's slices.
func (m *Model) entries(version int) []entry {
	var entries []entry
	add := func(prefix string, dtype safetensors.DType, flat *[]float64, parts ...training.Part) {
		for _, part := range parts {
			entries = append(entries, entry{safetensors.Info{Name: prefix + part.Name, DType: dtype, Shape: part.Shape}, flat, part})
		}
	}
	add("", safetensors.F64, &m.scaler.mean, training.Part{Name: scalerMean, Shape: tensor.Shape{1, m.network.Inputs()}})
	add("", safetensors.F64, &m.scaler.scale, training.Part{Name: scalerScale, Shape: tensor.Shape{1, m.network.Inputs()}})
	dtype, parts := safetensors.F64, []training.Part(nil)
	if m.execution.Precision == devices.Float32 {
		dtype = safetensors.F32
	}
	for _, stage := range m.network.Stages() {
		parts = append(parts, stage.Parts...)
	}
	add("", dtype, &m.state.Parameters, parts...)
	if version >= optimizerVersion {
		for i, moment := range traitsOf(m.optimizer).Moments {
			add(m.optimizer+"."+moment.Name+".", dtype, &m.state.Moments[i], parts...)
		}
	}
	return entries
}

func (m *Model) describe(version int) description {
	d := description{
		Version: version, Epochs: m.epochs, Steps: m.steps,
		Loss: m.loss, Standardize: m.standardized, Columns: m.columns, Classes: m.classes,
	}
	d.Network.Seed, d.Network.Layers = m.network.Seed(), m.network.Layers()
	if version >= optimizerVersion {
		d.Optimizer = new(optimizerSectionOf(m.optimizer, m.state.Steps))
	}
	if version >= effectiveVersion {
		d.Effective = &profileSection{Device: m.source, Precision: m.execution.Precision}
	}
	if version >= requestedVersion {
		d.Requested = new(profileSection(m.execution.Requested))
	}
	if version >= trainingVersion {
		d.Training, d.History = m.history.runs(), m.history.section(version)
	}
	return d
}
