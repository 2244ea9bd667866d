package dataset

import (
	"aner-kernel/internal/frame"
	"aner-kernel/internal/tensor"
)

// Head gives the first rows as they were read, before any encoding: the feature columns, and then the target.
func (d *Dataset) Head(rows int) *frame.Table {
	t := &frame.Table{Rows: min(rows, d.Rows())}
	for i := range len(d.features) + 1 {
		t.Columns = append(t.Columns, d.column(i, t.Rows))
	}
	return t
}

// Describe gives a table of figures for each feature column and for the target.
func (d *Dataset) Describe(c *tensor.Context) (*frame.Table, error) {
	needed := 2*frame.DescribeBytes*d.Rows() + frame.ColumnBytes*(len(d.features)+10) // for a column's copy too
	if err := c.Budget().Reserve(needed); err != nil {
		return nil, err
	}
	column := func(i int) *frame.Column { return d.column(i, d.Rows()) }
	return frame.Describe(c.Host().Context, len(d.features)+1, column)
}

// column copies the first rows of a feature, or of the target if i is the number of features.
func (d *Dataset) column(i, rows int) *frame.Column {
	if i == len(d.features) && d.Regression() {
		return rowsOf(d.values, d.rows[:rows])
	}
	if i == len(d.features) {
		c := &frame.Column{Name: d.target, Type: frame.String, Texts: make([]string, rows)}
		for row := range rows {
			c.Texts[row] = d.classes[d.labels[row]]
		}
		return c
	}
	f := d.features[i]
	positions := d.rows[:rows]
	if f.stride > 1 {
		positions = make([]int, rows)
		for row := range positions {
			positions[row] = d.rows[row] * f.stride
		}
	}
	return rowsOf(f.Column, positions)
}

func rowsOf(source *frame.Column, positions []int) *frame.Column {
	c := &frame.Column{Name: source.Name, Type: source.Type}
	c.AppendRows(source, positions)
	return c
}

// Unused gives the columns by which a person knows the rows: "line" in their file, or else "row" among those that they
// were split from; the carried ones; and the target, if there is one.
func (d *Dataset) Unused(c *tensor.Context) ([]*frame.Column, error) {
	columnBytes := d.Rows()*(frame.String.CellBytes()+1) + frame.ColumnBytes
	if err := c.Budget().Reserve((2 + len(d.carried)) * columnBytes); err != nil {
		return nil, err
	}
	places, place := frame.NewColumn("line", frame.Int64, d.Rows()), d.line
	if place == nil {
		places.Name, place = "row", func(position int) int { return position }
	}
	for row, position := range d.rows {
		if frame.Interrupted(c.Host().Context, row) {
			return nil, c.Err()
		}
		places.Integers = append(places.Integers, int64(place(position)))
	}
	columns := []*frame.Column{places}
	for _, column := range d.carried {
		if err := c.Err(); err != nil {
			return nil, err
		}
		columns = append(columns, rowsOf(column, d.rows))
	}
	if d.target != "" {
		columns = append(columns, d.column(len(d.features), d.Rows()))
	}
	return columns, nil
}
