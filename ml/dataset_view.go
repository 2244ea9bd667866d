package ml

import (
	"context"
	"slices"

	"aner-kernel/internal/table"
	"aner-kernel/nn"
)

// Name says where the rows came from: a file's name, or that of an embedded set.
func (d *Dataset) Name() string { return d.name }

// Warnings tell of the rows that were dropped when the dataset was made.
func (d *Dataset) Warnings() []nn.Warning { return slices.Clone(d.dropped) }

// Head gives the first rows as they were read, before any encoding: the feature columns, and then the class.
func (d *Dataset) Head(rows int) *table.Table {
	t := &table.Table{Rows: min(rows, d.Rows())}
	for i := range len(d.features) + 1 {
		t.Columns = append(t.Columns, d.column(i, t.Rows))
	}
	return t
}

// Describe gives a table of figures for each feature column and for the class.
func (d *Dataset) Describe(ctx context.Context) (*table.Table, error) {
	return table.Describe(ctx, len(d.features)+1, func(i int) *table.Column { return d.column(i, d.Rows()) })
}

// column copies the first rows of a feature, or of the classes if i is the number of features.
func (d *Dataset) column(i, rows int) *table.Column {
	if i == len(d.features) {
		c := &table.Column{Name: d.target, Kind: table.Text, Texts: make([]string, rows)}
		for row := range rows {
			c.Texts[row] = d.classes[d.labels[row]]
		}
		return c
	}
	f := d.features[i]
	c := &table.Column{Name: f.Name, Kind: f.Kind}
	for _, position := range d.rows[:rows] {
		c.AppendFrom(f.Column, position*f.stride)
	}
	return c
}
