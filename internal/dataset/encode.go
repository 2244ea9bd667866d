package dataset

import (
	"context"
	"fmt"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

// Encode gives the network's inputs for the dataset's rows, by row, and what the user should hear about them.
// Columns are matched by name, and those of tensors by position. The values may be the dataset's own: do not change them.
func (e Encoding) Encode(c *tensor.Context, d *Dataset) ([]float64, []report.Warning, error) {
	if d.matrix != nil {
		values, err := d.matrixFor(c, e.Width())
		return values, nil, err
	}
	rows, err := e.bind(c, d)
	if err != nil {
		return nil, nil, err
	}
	if err := c.Budget().Reserve(8 * d.Rows() * rows.width); err != nil {
		return nil, nil, fmt.Errorf("encoding %d rows of %d features: %w", d.Rows(), rows.width, err)
	}
	values := make([]float64, d.Rows()*rows.width)
	switch rows.read(values); {
	case rows.err != nil:
		return nil, nil, rows.err
	case d.inFold:
		return values, nil, nil
	}
	return values, rows.warnings(), nil
}

// encodedRows is a stream of a dataset's inputs, row after row.
type encodedRows struct {
	ctx       context.Context
	encoders  []*encoder
	width     int
	positions []int // of the rows still to come
	block     []float64
	unread    []float64 // the rest of block
	err       error
}

// read fills values from the stream, unless it meets an error.
// It encodes a few rows at a time, so that they stay in the cache while each column adds to them.
func (r *encodedRows) read(values []float64) {
	for len(values) > 0 && r.err == nil {
		if len(r.unread) == 0 {
			r.encodeBlock()
		}
		n := copy(values, r.unread)
		values, r.unread = values[n:], r.unread[n:]
	}
}

func (r *encodedRows) encodeBlock() {
	if r.err = r.ctx.Err(); r.err != nil {
		return
	}
	rows := min(len(r.block)/r.width, len(r.positions))
	r.unread = r.block[:rows*r.width]
	clear(r.unread)
	offset := 0
	for _, encoder := range r.encoders {
		if r.err = encoder.put(r.unread[offset:], r.width, r.positions[:rows]); r.err != nil {
			return
		}
		offset += encoder.width()
	}
	r.positions = r.positions[rows:]
}

const missingAsCategory = "%q is missing in %s, which counts as a category of its own."

func (r *encodedRows) warnings() []report.Warning {
	var imputed, unseen []columnWarning
	for _, e := range r.encoders {
		switch {
		case e.imputed > 0 && e.Kind != categoryColumn:
			imputed = append(imputed, warnOf(e.Name, e.imputed,
				"%q is missing in %s, where the training rows' median, %s, takes its place.",
				e.Name, report.Rows(e.imputed), frame.FormatNumber(*e.Fill)))
		case e.imputed > 0:
			imputed = append(imputed, warnOf(e.Name, e.imputed, missingAsCategory, e.Name, report.Rows(e.imputed)))
		}
		if e.unseen > 0 {
			unseen = append(unseen, warnOf(e.Name, e.unseen,
				"%q has a value not seen in training in %s (%s); it is encoded as all zeros.",
				e.Name, report.Rows(e.unseen), report.QuoteAll(e.unseenNames)))
		}
	}
	return encodingEntries(imputed, unseen)
}

func encodingEntries(imputed, unseen []columnWarning) []report.Warning {
	return append(asOneEntry(report.Imputed, "have missing cells that were filled in", imputed),
		asOneEntry(report.UnseenCategory, "have values not seen in training", unseen)...)
}

func (d *Dataset) matrixFor(c *tensor.Context, width int) ([]float64, error) {
	if len(d.features) != width {
		return nil, fmt.Errorf("the model takes %d features, but the data has %d", width, len(d.features))
	}
	if len(d.matrix) == d.Rows()*width { // a subset keeps the rows' order, so these are all of them, in order
		return d.matrix, nil
	}
	if err := c.Budget().Reserve(8 * d.Rows() * width); err != nil {
		return nil, err
	}
	values := make([]float64, 0, d.Rows()*width)
	for row, position := range d.rows {
		if frame.Interrupted(c.Host().Context, row) {
			return nil, c.Err()
		}
		values = append(values, d.matrix[position*width:][:width]...)
	}
	return values, nil
}

// An encoder writes the inputs of one column, and counts the cells that need a word.
type encoder struct {
	column
	source    feature
	locate    func(position int) string
	places    map[string]int // of each category among the column's inputs; -1 for one that is all zeros
	spellings nameIndex      // of the categories, once a cell is none of them

	imputed, unseen int
	unseenNames     []string
}

func (e Encoding) bind(c *tensor.Context, d *Dataset) (*encodedRows, error) {
	const encoderBytes, placeBytes = 600, 64
	ctx := c.Host().Context
	if err := c.Budget().Reserve(encoderBytes*len(e) + placeBytes*e.Width()); err != nil {
		return nil, err
	}
	sources, err := e.find(d.PlainEncoding().names())
	if err != nil {
		return nil, fmt.Errorf("the model needs a column that %s lacks: %w", d.name, err)
	}
	encoders := make([]*encoder, len(e))
	for i, column := range e {
		if frame.Interrupted(ctx, i) {
			return nil, ctx.Err()
		}
		source := d.features[sources[i]]
		if column.Kind == numberColumn && source.Type == frame.String && source.hasValue(d.rows) {
			return nil, fmt.Errorf("the model takes numbers in the column %q, but %s has text there",
				column.Name, d.name)
		}
		if column.Kind == boolColumn && source.Type != frame.Bool {
			if source.Column, err = d.asBools(c, source); err != nil {
				return nil, err
			}
		}
		encoders[i] = &encoder{column: column, source: source, locate: d.locate, places: column.places()}
	}
	const blockValues = 16 << 10
	width := e.Width()
	block := make([]float64, max(width, blockValues))
	return &encodedRows{ctx: ctx, encoders: encoders, width: width, positions: d.rows, block: block}, nil
}

func (c column) places() map[string]int {
	places := make(map[string]int, len(c.Categories))
	for i, category := range c.Categories {
		places[category] = i
	}
	for _, category := range c.Unseen {
		places[category] = -1
	}
	return places
}

// put writes the column's inputs for some rows, which lie stride apart in values.
func (e *encoder) put(values []float64, stride int, positions []int) error {
	if e.Kind == categoryColumn {
		for row, position := range positions {
			if place := e.placeOf(e.source.Format(position)); place >= 0 {
				values[row*stride+place] = 1
			}
		}
		return nil
	}
	for row, position := range positions {
		switch {
		case !e.source.IsMissing(position):
			values[row*stride] = e.source.number(position)
		case e.Fill != nil:
			values[row*stride] = *e.Fill
			e.imputed++
		default:
			return fmt.Errorf(`%s, column %q: the value is missing, and the model has none to put in its place; `+
				`fill the cell, or train on data read with missing: "impute"`, e.locate(position), e.Name)
		}
	}
	return nil
}

func (e *encoder) placeOf(category string) int {
	place, known := e.places[category]
	if !known {
		place = -1
		if e.spellings == nil {
			e.spellings = indexNames(e.Categories)
		}
		if i := e.spellings.find(category); i >= 0 {
			place = e.places[e.Categories[i]]
		}
		e.places[category] = place
	}
	const mostNamed = 5
	switch {
	case place < 0:
		e.unseen++
		if len(e.unseenNames) < mostNamed && !slices.Contains(e.unseenNames, category) {
			e.unseenNames = append(e.unseenNames, category)
		}
	case category == "":
		e.imputed++
	}
	return place
}
