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

// Versions 2 to 5 of a checkpoint each add a section, and version 6 adds to what the sections may hold.
// docs/checkpoints.md describes every key.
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
	targetMean     = "target.mean"
	targetScale    = "target.scale"
	lastPrefix     = "last."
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
	Classes     []string         `json:"classes,omitempty"`
	Target      string           `json:"target,omitempty"`

	Task         string       `json:"task,omitempty"`
	Baseline     *float64     `json:"baseline,omitempty"`
	ClassWeights []float64    `json:"class_weights,omitempty"`
	Positive     string       `json:"positive,omitempty"`
	Threshold    *float64     `json:"threshold,omitempty"`
	Resume       *resumePoint `json:"resume,omitempty"`

	Optimizer *optimizerSection `json:"optimizer,omitempty"`
	Effective *profileSection   `json:"effective,omitempty"`
	Requested *profileSection   `json:"requested,omitempty"`
	Training  []fitRecord       `json:"training,omitempty"`
	History   *historySection   `json:"history,omitempty"`
}

// present tells for each section whether the file has it.
func (d *description) present() []bool {
	return []bool{d.Optimizer != nil, d.Effective != nil, d.Requested != nil, d.History != nil}
}

// sections gives the version whose sections the file should have. Version 6 may have those of any other.
func (d *description) sections() int {
	if d.Version < extendedVersion {
		return d.Version
	}
	return weightsVersion + slices.Index(append(d.present(), false), false)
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

// write gives the file the sections of a version, and calls it version 6 if older programs could not read them.
func (m *Model) write(ctx context.Context, w io.Writer, version int, budget *memory.Budget) error {
	tensors, d := m.tensors(version), m.describe(version)
	if d.Version == extendedVersion && d.History != nil {
		tensors = append(tensors, m.history.tensor())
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

// hasLaterParts reports whether the sections of a version would hold anything that version 5 did not know.
func (m *Model) hasLaterParts(version int) bool {
	later := func(name string) bool {
		return !slices.Contains(strings.Fields("dense relu tanh sigmoid cross_entropy mse adam sgd"), name)
	}
	return m.Regression() || m.classWeights != nil || m.decision.Threshold != nil || m.columns.HasLaterParts() ||
		!m.resume.isZero() || later(m.loss) || version >= optimizerVersion && later(m.optimizer) ||
		slices.ContainsFunc(m.network.Layers(), func(l training.Layer) bool { return later(l.Kind) })
}

// An entry is a tensor of a checkpoint, and its place in a model.
type entry struct {
	safetensors.Info
	flat *[]float64
	part training.Part
}

func (e entry) values() []float64 { return e.part.Of(*e.flat) }

func (m *Model) tensors(version int) (tensors []safetensors.Tensor) {
	for _, e := range m.entries(version) {
		tensors = append(tensors, safetensors.Tensor{Info: e.Info, Values: [][]float64{e.values()}})
	}
	return tensors
}

// entries lists the tensors that a version holds. The reader calls it too, before it makes the model's slices.
func (m *Model) entries(version int) []entry {
	var entries []entry
	add := func(prefix string, dtype safetensors.DType, flat *[]float64, parts ...training.Part) {
		for _, part := range parts {
			entries = append(entries, entry{safetensors.Info{Name: prefix + part.Name, DType: dtype, Shape: part.Shape}, flat, part})
		}
	}
	addScaler := func(s *scaler, mean, scale string, width int) {
		add("", safetensors.F64, &s.mean, training.Part{Name: mean, Shape: tensor.Shape{1, width}})
		add("", safetensors.F64, &s.scale, training.Part{Name: scale, Shape: tensor.Shape{1, width}})
	}
	dtype, parts := safetensors.F64, m.parts()
	if m.execution.Precision == devices.Float32 {
		dtype = safetensors.F32
	}
	addState := func(prefix string, state *training.State) {
		add(prefix, dtype, &state.Parameters, parts...)
		if version >= optimizerVersion {
			for i, moment := range traitsOf(m.optimizer).Moments {
				add(prefix+m.optimizer+"."+moment.Name+".", dtype, &state.Moments[i], parts...)
			}
		}
	}
	addScaler(&m.scaler, scalerMean, scalerScale, m.network.Inputs())
	if m.Regression() {
		addScaler(&m.unit, targetMean, targetScale, 1)
	}
	addState("", &m.state)
	if m.resume.LastEpoch > 0 {
		addState(lastPrefix, &m.resume.last)
	}
	return entries
}

func (m *Model) describe(version int) description {
	d := description{
		Version: version, Epochs: m.epochs, Steps: m.steps,
		Loss: m.loss, Standardize: m.standardized, Columns: m.columns, Classes: m.classes, Target: m.name,
		ClassWeights: m.classWeights, Positive: m.decision.Positive, Threshold: m.decision.Threshold,
	}
	d.Network.Seed, d.Network.Layers = m.network.Seed(), m.network.Layers()
	if m.hasLaterParts(version) || version >= trainingVersion && m.history.Len() > mostListedEpochs {
		d.Version, d.Task = extendedVersion, taskName(m.Regression())
	}
	if m.Regression() {
		d.Baseline = &m.baseline
	}
	if !m.resume.isZero() {
		d.Resume = &m.resume
	}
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
		d.Training, d.History = m.history.runs(), m.history.section(d.Version)
	}
	return d
}
