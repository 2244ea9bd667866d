package learn

import (
	"io"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/tensor"
)

// PredictCSV takes the rows of a file that has the model's columns, in any order, and needs no target.
// Its other columns are carried into [Predictions.SaveCSV].
func (m *Model) PredictCSV(c *tensor.Context, path string, format csv.Format, decision Decision) (*Predictions, error) {
	if m.Regression() { // true values are worth having as numbers, but are no reason to refuse a file
		if data, err := m.columns.ReadCSV(c, path, format, m.name); err == nil {
			return m.Predict(c, data, decision)
		}
	}
	data, err := m.columns.ReadCSV(c, path, format, "")
	if err != nil {
		return nil, err
	}
	return m.Predict(c, data, decision)
}

// SaveCSV writes the carried columns, then "prediction" and a "probability_CLASS" for each class.
// It refuses an existing file unless overwrite is set.
func (p *Predictions) SaveCSV(c *tensor.Context, path string, overwrite bool) error {
	var carried []string
	if p.source != nil {
		carried = p.source.CarriedNames()
	}
	for i, name := range carried {
		carried[i] = csv.EscapeFormula(name)
	}
	fill := func(cells []string, row int) {
		for i := range carried {
			cells[i] = csv.EscapeFormula(p.source.CarriedCell(row, i))
		}
		cells = cells[len(carried):]
		if p.Regression() {
			cells[0] = frame.FormatNumber(p.values[row])
			return
		}
		cells[0] = csv.EscapeFormula(p.classes[p.predicted[row]])
		for class := range p.classes {
			cells[1+class] = frame.FormatNumber(p.Probability(row, class))
		}
	}
	ctx := c.Host().Context
	return csv.SaveFile(ctx, path, overwrite, func(w io.Writer) error {
		return csv.WriteRows(ctx, w, p.header(carried), p.Rows(), fill)
	})
}

// header renames a carried column whose name is taken, as when a file of predictions is predicted again.
func (p *Predictions) header(carried []string) []string {
	names := append(make([]string, len(carried)), "prediction")
	for _, class := range p.classes {
		names = append(names, "probability_"+class)
	}
	taken := make(map[string]bool, len(names))
	for _, name := range names {
		taken[name] = true
	}
	for i, name := range carried {
		for taken[name] {
			name = "input_" + name
		}
		names[i], taken[name] = name, true
	}
	return names
}
