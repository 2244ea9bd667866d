package learn

import (
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/tensor"
)

// Table has a row for each prediction: its "line" in a file or its "row", the columns that the model does not use, the
// true value under the target's name if there is one, "prediction", and a "probability_CLASS" for each class.
func (p *Predictions) Table(c *tensor.Context) (*frame.Table, error) {
	known, err := p.knownColumns(c)
	if err != nil {
		return nil, err
	}
	if err := c.Budget().Reserve((2 + len(p.classes)) * (8*p.rows + frame.ColumnBytes)); err != nil {
		return nil, err
	}
	predicted := []*frame.Column{numbers("", p.values)}
	if !p.Regression() {
		predicted[0] = frame.NewColumn("", frame.String, p.rows)
		for _, class := range p.predicted {
			predicted[0].Texts = append(predicted[0].Texts, p.classes[class])
		}
	}
	for class := range p.classes {
		if err := c.Err(); err != nil {
			return nil, err
		}
		values := make([]float64, p.rows)
		for row := range values {
			values[row] = p.Probability(row, class)
		}
		predicted = append(predicted, numbers("", values))
	}
	var names []string
	for _, column := range known {
		names = append(names, column.Name)
	}
	t := &frame.Table{Rows: p.rows, Columns: slices.Concat(known, predicted)}
	for i, name := range p.header(names) {
		t.Columns[i].Name = name
	}
	return t, nil
}

// knownColumns are copies of those that came with the rows.
func (p *Predictions) knownColumns(c *tensor.Context) ([]*frame.Column, error) {
	if p.source == nil {
		if err := c.Budget().Reserve(8 * p.rows); err != nil {
			return nil, err
		}
		rows := frame.NewColumn("row", frame.Int64, p.rows)
		for row := range int64(p.rows) {
			rows.Integers = append(rows.Integers, row)
		}
		return []*frame.Column{rows}, nil
	}
	columns, err := p.source.Unused(c)
	if err != nil || p.source.Target() != "" || p.name == "" {
		return columns, err
	}
	// Rows that were read for prediction carry the target like any other column.
	at, missing := frame.NewFinder(p.source.CarriedNames()).Find(p.name)
	if missing != nil {
		return columns, nil //nolint:nilerr // they need not have it
	}
	truth := columns[1+at]
	if !p.Regression() { // as the prediction is, so that the two can be compared
		truth, err = truth.AsText(c.Host().Context, c.Budget())
	}
	return append(slices.Delete(columns, 1+at, 2+at), truth), err
}
