package learn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	model, err := load(c, path)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", path, err)
	}
	model.resume = resumePoint{}
	return model, nil
}

func load(c *tensor.Context, path string) (model *Model, err error) {
	err = safetensors.ReadFile(c.Host().Context, path, c.Budget(), func(file *safetensors.File) (err error) {
		model, err = readCheckpoint(c.Host().Context, file, c.Budget())
		return err
	})
	return model, err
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
	if err := model.readTensors(ctx, file, scores != nil); err != nil {
		return nil, err
	}
	model.history.scale = model.scale()
	return model, nil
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
		network: network, loss: d.Loss, columns: d.Columns, standardized: d.Standardize,
		epochs: d.Epochs, steps: d.Steps, history: &History{unrecorded: d.Epochs, skipped: d.Epochs},
		version: d.sections(), loaded: true,
	}
	if m.target, err = d.target(network); err != nil {
		return nil, err
	}
	if d.Optimizer != nil {
		m.optimizer, m.state.Steps = d.Optimizer.Name, d.Optimizer.Steps
		m.state.Moments = make([][]float64, len(traitsOf(m.optimizer).Moments))
	}
	if err := m.readProvenance(d, precision); err != nil {
		return nil, err
	}
	if d.History != nil {
		if m.history, err = d.history(scores); err != nil {
			return nil, err
		}
	}
	if d.Resume != nil {
		m.resume, m.resume.last.Moments = *d.Resume, make([][]float64, len(m.state.Moments))
		if last := m.resume.LastEpoch; last != 0 && (last != m.history.lastEpoch() || last <= m.epochs) {
			return nil, fmt.Errorf("epoch %d is not the last of its history, after the model's", last)
		}
	}
	if d.Version < extendedVersion && m.hasLaterParts(m.version) {
		return nil, fmt.Errorf("it has parts that version %d does not", d.Version)
	}
	return m, nil
}

func (d *description) target(network *training.Network) (t target, err error) {
	t = target{name: d.Target, classes: d.Classes, classWeights: d.ClassWeights}
	regression, losses := d.Task == dataset.Regression, training.ClassObjectives.Names()
	if regression {
		losses = training.Regressions.Names()
	}
	switch {
	case !regression && d.Task != "" && d.Task != dataset.Classification:
		return t, fmt.Errorf("the task %s is unknown", report.Quote(d.Task))
	case regression && (d.Classes != nil || d.Baseline == nil || network.Outputs() != 1):
		return t, errors.New("a regression has one output and a baseline, and no classes")
	case !regression && len(d.Classes) < 2:
		return t, fmt.Errorf("a classifier needs at least two classes, and it has %d", len(d.Classes))
	case !slices.Contains(losses, d.Loss):
		return t, fmt.Errorf("the loss %s is unknown", report.Quote(d.Loss))
	case d.ClassWeights != nil && (regression || len(d.ClassWeights) != len(d.Classes) ||
		slices.ContainsFunc(d.ClassWeights, func(weight float64) bool { return !isWeight(weight) })):
		return t, errors.New("it has not one positive weight for each class")
	case (d.Threshold == nil) != (d.Positive == ""):
		return t, errors.New("it has only one of a threshold and a positive class")
	case regression:
		t.baseline = *d.Baseline
	}
	if t.decision, err = (Decision{d.Positive, d.Threshold}).settled(d.Classes); err != nil {
		return t, err
	}
	return t, cmp.Or(dataset.ValidateClasses(d.Classes), checkNetworkFits(network, d.Columns, d.Classes))
}

func (d *description) check(network *training.Network) error {
	const mostSteps = 1 << 53
	if d.Version < weightsVersion {
		return fmt.Errorf("there is no version %d", d.Version)
	}
	for i, present := range d.present() {
		if present != (d.sections() >= optimizerVersion+i) {
			return fmt.Errorf("its sections are not those of version %d", d.Version)
		}
	}
	if network.Parameters() == 0 || network.EndsInImages() {
		return errors.New("its network has no parameters, or does not end in a row")
	}
	switch o := d.Optimizer; {
	case d.Epochs < 1 || d.Epochs > maxEpochs || d.Steps < d.Epochs || d.Steps > mostSteps:
		return fmt.Errorf("%d steps in %d epochs are impossible", d.Steps, d.Epochs)
	case o == nil:
	case !slices.Contains(training.Optimizers.Names(), o.Name), *o != optimizerSectionOf(o.Name, o.Steps):
		return fmt.Errorf("the optimizer %s, or its settings, are unknown", report.Quote(o.Name))
	case o.Steps < 0 || o.Steps > d.Steps:
		return fmt.Errorf("the optimizer cannot have made %d of %d steps", o.Steps, d.Steps)
	}
	return d.Columns.Validate()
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
func (m *Model) readTensors(ctx context.Context, file *safetensors.File, hasHistory bool) error {
	stored := make(map[string]safetensors.Entry, len(file.Entries))
	for _, entry := range file.Entries {
		stored[entry.Name] = entry
	}
	if hasHistory {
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
		if slices.ContainsFunc(entry.values(), func(x float64) bool { return !isFinite(x) }) {
			return fmt.Errorf("the tensor %q has a value that is not finite", entry.Name)
		}
	}
	impossible := slices.Min(m.scaler.scale) <= 0 || m.Regression() && m.scale() <= 0
	for i, moment := range traitsOf(m.optimizer).Moments {
		impossible = impossible || moment.NotNegative && slices.Min(m.state.Moments[i]) < 0 ||
			moment.NotNegative && m.resume.LastEpoch > 0 && slices.Min(m.resume.last.Moments[i]) < 0
	}
	if impossible {
		return errors.New("it has a scale that is not positive, or a negative second moment")
	}
	return nil
}
