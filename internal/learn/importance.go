package learn

import (
	"cmp"
	"fmt"
	"slices"

	"aner-kernel/internal/dataset"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/moments"
	"aner-kernel/internal/rng"
	"aner-kernel/internal/tensor"
)

const mostRepeats = 10_000

// Importance gives a row for each input column: the mean rise in the loss when its cells are shuffled among data's
// rows, over some repeats, and the population standard deviation of that rise. The largest comes first.
func (m *Model) Importance(c *tensor.Context, data *dataset.Dataset, seed int64, repeats int) (*frame.Table, error) {
	if repeats < 1 || repeats > mostRepeats {
		return nil, fmt.Errorf("importance needs from 1 to %d repeats, not %d", mostRepeats, repeats)
	}
	rises, err := m.rises(c, data, seed, repeats)
	if err != nil {
		return nil, err
	}
	means, deviations, err := moments.OfColumns(c.Host(), rises, len(m.columns))
	if err != nil {
		return nil, err
	}
	type ranked struct {
		name            string
		mean, deviation float64
	}
	var rows []ranked
	for name := range m.columns.Spans {
		row := ranked{name, means[len(rows)], deviations[len(rows)]}
		if rows = append(rows, row); !isFinite(row.mean) || !isFinite(row.deviation) {
			return nil, fmt.Errorf("the loss overflows when the column %q is shuffled", name)
		}
	}
	slices.SortStableFunc(rows, func(a, b ranked) int { return cmp.Compare(b.mean, a.mean) })
	names := frame.NewColumn("column", frame.String, len(rows))
	for i, row := range rows {
		names.Texts, means[i], deviations[i] = append(names.Texts, row.name), row.mean, row.deviation
	}
	columns := []*frame.Column{names, numbers("importance", means), numbers("std", deviations)}
	return &frame.Table{Rows: len(rows), Columns: columns}, nil
}

// rises has a row for each repeat, in which all columns are shuffled alike so that luck favours none.
func (m *Model) rises(c *tensor.Context, data *dataset.Dataset, seed int64, repeats int) ([]float64, error) {
	values, rows, err := m.labelled(c, data, "")
	if err != nil {
		return nil, err
	}
	if err := c.Budget().Reserve(8 * (len(values) + data.Rows() + (repeats+8)*len(m.columns))); err != nil {
		return nil, err
	}
	shuffled, width := slices.Clone(values), m.network.Inputs()
	loss := func() (float64, error) {
		outputs, err := m.outputs(c, m.features(shuffled, data))
		if err != nil {
			return 0, err
		}
		return m.meanLoss(c, outputs, rows)
	}
	plain, err := loss()
	if err != nil {
		return nil, err
	}
	rises := make([]float64, 0, repeats*len(m.columns))
	for repeat := range uint32(repeats) {
		order, err := dataset.Shuffle(c, data.Rows(), rng.Stream{Seed: uint64(seed), Use: rng.Importance, Lane: repeat})
		if err != nil {
			return nil, err
		}
		first := 0
		for _, span := range m.columns.Spans {
			for row, from := range order {
				copy(shuffled[row*width+first:][:span], values[from*width+first:])
			}
			risen, err := loss()
			if err != nil {
				return nil, err
			}
			for row := range order {
				copy(shuffled[row*width+first:][:span], values[row*width+first:])
			}
			rises, first = append(rises, risen-plain), first+span
		}
	}
	return rises, nil
}

// numbers makes a column of finite values, which it keeps.
func numbers(name string, values []float64) *frame.Column {
	return &frame.Column{Name: name, Type: frame.Float64, Numbers: values}
}
