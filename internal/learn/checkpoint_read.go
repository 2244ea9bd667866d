package learn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"aner-kernel/devices"
	"aner-kernel/internal/atomicfile"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
	"aner-kernel/internal/safetensors"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// Load reads a checkpoint of any version. The model computes on the CPU, in the precision that it was saved in,
// and no other device is opened. A file that is cut, altered or too large is refused before its tensors are held.
func Load(c *tensor.Context, path string) (*Model, error) {
	var model *Model
	err := safetensors.ReadFile(c.Host().Context, path, c.Budget(), func(file *safetensors.File) (err error) {
		model, err = readCheckpoint(c.Host().Context, file, c.Budget())
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", path, err)
	}
	return model, nil
}

func readCheckpoint(ctx context.Context, file *safetensors.File, budget *memory.Budget) (*Model, error) {
	text, present := file.Metadata[descriptionKey]
	if !present {
		return nil, errors.New("it holds tensors, but no Aner model; nn.load reads plain safetensors files")
	}
	// The version comes before the checksum, which a later one may define otherwise.
	var header struct {
		Version int
		History *struct{}
	}
	if json.Unmarshal([]byte(text), &header) == nil && header.Version > latestVersion {
		return nil, fmt.Errorf("it is a version %d checkpoint, and this Aner reads versions 1 to %d; upgrade Aner",
			header.Version, latestVersion)
	}
	elements := 0
	for _, entry := range file.Entries {
		elements += entry.Len()
	}
	if err := budget.Reserve(8 * elements); err != nil {
		return nil, err
	}
	if err := file.Verify(ctx); err != nil {
		return nil, err
	}
	var scores []training.Scores
	if header.History != nil {
		var err error
		if scores, err = readScores(ctx, file, header.Version); err != nil {
			return nil, err
		}
	}
	model, err := parseDescription(text, precisionOf(file), scores)
	if err != nil {
		return nil, fmt.Errorf("its description of the model is wrong: %w", err)
	}
	return model, model.readTensors(ctx, file)
}

// savedEpochs is what a file is worth beside a fit's checkpoint. One that is no whole checkpoint cannot be weighed.
func savedEpochs(ctx context.Context, path string, budget *memory.Budget) int {
	var d struct{ Epochs int }
	err := safetensors.ReadFile(ctx, path, budget, func(file *safetensors.File) error {
		return cmp.Or(json.Unmarshal([]byte(file.Metadata[descriptionKey]), &d), file.Verify(ctx))
	})
	if err != nil || d.Epochs < 1 {
		return atomicfile.Irreplaceable
	}
	return d.Epochs
}

func precisionOf(file *safetensors.File) devices.Precision {
	if slices.ContainsFunc(file.Entries, func(e safetensors.Entry) bool { return e.DType == safetensors.F32 }) {
		return devices.Float32
	}
	return devices.Float64
}

func parseDescription(text string, precision devices.Precision, scores []training.Scores) (*Model, error) {
	var d description
	if err := json.Unmarshal([]byte(text), &d); err != nil {
		return nil, err
	}
	network, err := training.Sequential(d.Network.Seed, d.Network.Layers...)
	if err != nil {
		return nil, err
	}
	if err := d.check(network); err != nil {
		return nil, err
	}
	m := &Model{
		network: network, loss: d.Loss, columns: d.Columns, classes: d.Classes, standardized: d.Standardize,
		epochs: d.Epochs, steps: d.Steps, history: &History{unrecorded: d.Epochs, skipped: d.Epochs},
		version: d.sections(), loaded: true,
	}
	if d.Optimizer != nil {
		m.optimizer, m.state.Steps = d.Optimizer.Name, d.Optimizer.Steps
		m.state.Moments = make([][]float64, len(traitsOf(m.optimizer).Moments))
	}
	if err := m.readProvenance(d, precision); err != nil {
		return nil, err
	}
	if d.History != nil {
		m.history, err = d.history(scores)
	}
	return m, err
}

func (d *description) check(network *training.Network) error {
	const mostSteps = 1 << 53
	if d.Version < weightsVersion {
		return fmt.Errorf("there is no version %d", d.Version)
	}
	for i, present := range []bool{d.Optimizer != nil, d.Effective != nil, d.Requested != nil, d.History != nil} {
		if present != (d.sections() >= optimizerVersion+i) {
			return fmt.Errorf("its sections are not those of version %d", d.Version)
		}
	}
	if d.Version < extendedVersion && d.Columns.HasBool() {
		return fmt.Errorf("version %d has no columns of Bools", d.Version)
	}
	if err := dataset.ValidateClasses(d.Classes); err != nil {
		return err
	}
	switch o := d.Optimizer; {
	case d.Epochs < 1 || d.Epochs > maxEpochs || d.Steps < d.Epochs || d.Steps > mostSteps:
		return fmt.Errorf("%d steps in %d epochs are impossible", d.Steps, d.Epochs)
	case !slices.Contains(training.ClassObjectives.Names(), d.Loss):
		return fmt.Errorf("the loss %s is unknown", report.Quote(d.Loss))
	case o == nil:
	case !slices.Contains(training.Optimizers.Names(), o.Name), *o != optimizerSectionOf(o.Name, o.Steps):
		return fmt.Errorf("the optimizer %s, or its settings, are unknown", report.Quote(o.Name))
	case o.Steps < 0 || o.Steps > d.Steps:
		return fmt.Errorf("the optimizer cannot have made %d of %d steps", o.Steps, d.Steps)
	}
	if err := d.Columns.Validate(); err != nil {
		return err
	}
	return checkNetworkFits(network, d.Columns, d.Classes)
}

func (m *Model) readProvenance(d description, precision devices.Precision) (err error) {
	m.source = NotRecorded
	m.execution = devices.Execution{
		Requested: devices.Profile{Device: NotRecorded, Precision: NotRecorded, Policy: NotRecorded},
		Device:    devices.CPU, Precision: precision,
	}
	if e := d.Effective; e != nil {
		if e.Precision != precision {
			return fmt.Errorf("the precision is given as %s, but the tensors are %s",
				report.Quote(string(e.Precision)), precision)
		}
		if m.source, err = devices.ParseDevice(string(e.Device)); err != nil {
			return err
		}
	}
	if r := d.Requested; r != nil {
		m.execution.Requested, err = devices.ParseProfile(string(r.Device), string(r.Precision), string(r.Policy))
	}
	m.execution.Reason = fmt.Sprintf("loaded onto cpu from a version %d checkpoint; source device: %s", d.Version, m.source)
	return err
}

// readTensors allocates only once the file is known to hold every tensor that the description implies.
func (m *Model) readTensors(ctx context.Context, file *safetensors.File) error {
	stored := make(map[string]safetensors.Entry, len(file.Entries))
	for _, entry := range file.Entries {
		stored[entry.Name] = entry
	}
	if m.version >= extendedVersion {
		delete(stored, historyTensor)
	}
	wanted, lengths := m.entries(m.version), map[*[]float64]int{}
	for _, entry := range wanted {
		if found := stored[entry.Name]; found.DType != entry.DType || !slices.Equal(found.Shape, entry.Shape) {
			return fmt.Errorf("it lacks the tensor %q as %s in the shape %v", entry.Name, entry.DType, entry.Shape)
		}
		lengths[entry.flat] += entry.part.Shape.Count()
	}
	if len(stored) != len(wanted) {
		return fmt.Errorf("it has %d tensors, and its model has %d", len(stored), len(wanted))
	}
	for flat, length := range lengths {
		*flat = make([]float64, length)
	}
	for _, entry := range wanted {
		if err := file.Float64s(ctx, stored[entry.Name], entry.values()); err != nil {
			return err
		}
		if slices.ContainsFunc(entry.values(), func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
			return fmt.Errorf("the tensor %q has a value that is not finite", entry.Name)
		}
	}
	impossible := slices.Min(m.scaler.scale) <= 0
	for i, moment := range traitsOf(m.optimizer).Moments {
		impossible = impossible || moment.NotNegative && slices.Min(m.state.Moments[i]) < 0
	}
	if impossible {
		return errors.New("it has a scale that is not positive, or a negative second moment")
	}
	return nil
}
