package learn

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"

	"aner-kernel/devices"
	"aner-kernel/internal/atomicfile"
	"aner-kernel/internal/onnx"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// SaveONNX writes a graph in Float32 from unscaled "features" to "probabilities" or "values". It refuses an existing
// file unless overwrite is set.
func (m *Model) SaveONNX(c *tensor.Context, path string, overwrite bool) error {
	const bytesPerNumber, bytesPerLayer = 20, 4096 // a constant is copied into each message that holds it
	numbers := m.network.Parameters() + 3*m.network.Inputs()
	needed := bytesPerNumber*numbers + bytesPerLayer*len(m.network.Layers())
	if err := cmp.Or(c.Err(), c.Budget().Reserve(needed)); err != nil {
		return err
	}
	content, err := m.graph(c)
	if err != nil {
		return fmt.Errorf("cannot export the model to ONNX: %w", err)
	}
	err = atomicfile.Save(c.Host().Context, path, overwrite, func(w io.Writer) error {
		for _, part := range content {
			if _, err := w.Write(part); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		m.reportRounding(c)
	}
	return err
}

func (m *Model) graph(c *tensor.Context) ([][]byte, error) {
	var g onnx.Graph
	width := []int{m.network.Inputs()}
	// The mean is taken off in two parts, so that its rounding does not show in a feature that lies far from 0.
	rests := make([]float64, width[0])
	for j, mean := range m.scaler.mean {
		if rests[j] = mean - float64(float32(mean)); m.scaler.scale[j] < 0x1p-126 {
			return nil, fmt.Errorf("the spread of the feature %q is too small for Float32", m.FeatureNames()[j])
		}
	}
	x := g.Do("Sub", g.Input("features", width[0]), g.Floats(scalerMean, width, m.scaler.mean))
	x = g.Do("Sub", x, g.Floats(scalerMean+"_rest", width, rests))
	x = g.Do("Div", x, g.Floats(scalerScale, width, m.scaler.scale))
	x = m.network.Export(&g, x, m.state.Parameters)
	if m.Regression() {
		x = g.Do("Mul", x, g.Floats(targetScale, nil, m.unit.scale))
		g.Output("values", 1, g.Do("Add", x, g.Floats(targetMean, nil, m.unit.mean)))
	} else {
		g.Output("probabilities", len(m.classes), training.ClassObjectives.Get(m.loss).Export(&g, x))
	}
	metadata, err := m.metadata()
	if err = cmp.Or(err, c.Err()); err != nil {
		return nil, err
	}
	return g.Model("Aner", metadata)
}

// metadata has names as they are, and lists and numbers as JSON.
func (m *Model) metadata() (map[string]string, error) {
	texts := map[string]string{"task": taskName(m.Regression())}
	values := map[string]any{"feature_names": m.FeatureNames(), "columns": m.columns}
	if m.name != "" {
		texts["target"] = m.name
	}
	if !m.Regression() {
		values["classes"] = m.classes
	}
	if m.decision.Threshold != nil {
		texts["positive"], values["threshold"] = m.decision.Positive, *m.decision.Threshold
	}
	for key, value := range values {
		text, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		texts[key] = string(text)
	}
	return texts, nil
}

func (m *Model) reportRounding(c *tensor.Context) {
	const farOut = 1e4 // spreads from 0, where Float32's steps are a thousandth of one
	if m.execution.Precision == devices.Float64 {
		c.Warn(report.Warning{
			Kind: report.DType, Code: report.Converted, Level: report.LevelNote,
			Message: "The ONNX file has the model's Float64 numbers rounded to Float32.",
		})
	}
	var coarse []string
	for j, name := range m.FeatureNames() {
		if math.Abs(m.scaler.mean[j]) > farOut*m.scaler.scale[j] {
			coarse = append(coarse, name)
		}
	}
	if m.Regression() && math.Abs(m.unit.mean[0]) > farOut*m.scale() {
		coarse = append(coarse, m.name)
	}
	if len(coarse) > 0 {
		message := fmt.Sprintf("The ONNX file computes in Float32, in which few digits tell the values of %s apart, "+
			"so its predictions may differ. Subtract a round number from such a column before training.",
			report.QuoteAll(coarse))
		c.Warn(report.Warning{
			Kind: report.DType, Code: report.Converted, Level: report.LevelWarning,
			Message: message, Names: coarse, Subject: message,
		})
	}
}
