package csv

import (
	"cmp"
	"fmt"
	"unsafe"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
)

// A batcher gathers the blocks of a strict file into batches, and hands those over.
type batcher struct {
	*strictFile
	env     frame.Env
	columns []*strictColumn // those that are wanted
	use     func(*frame.Table) error

	batch    *frame.Table
	rowBytes int // in the columns' slices
	bytes    int // of the batch so far: those, and its part of the file, which stands for its texts
}

func (f *strictFile) newBatcher(env frame.Env, wanted []bool, use func(*frame.Table) error) (*batcher, error) {
	x := &batcher{strictFile: f, env: env, use: use}
	for i, field := range f.schema {
		if !wanted[i] {
			continue
		}
		if err := env.Budget.Reserve(int(unsafe.Sizeof(strictColumn{}))); err != nil {
			return nil, err
		}
		x.columns = append(x.columns, &strictColumn{file: f, field: field, position: i, budget: env.Budget})
		x.rowBytes += field.Type.CellBytes()
	}
	for _, c := range x.columns {
		c.interner.room = min(internerRoom, 2*env.BatchBytes()/len(x.columns))
	}
	return x, x.start(0)
}

// start begins a batch with room for so many rows.
func (x *batcher) start(rows int) error {
	if err := x.env.Budget.Reserve(rows*x.rowBytes + len(x.columns)*frame.ColumnBytes); err != nil {
		return fmt.Errorf("reading %s: %w", x.name, err)
	}
	x.batch, x.bytes = &frame.Table{Columns: make([]*frame.Column, len(x.schema)), Origin: frame.Origin{Path: x.name}}, 0
	for _, c := range x.columns {
		c.column = frame.NewColumn(c.field.Name, c.field.Type, rows)
		x.batch.Columns[c.position] = c.column
	}
	return nil
}

// add takes in a block that the columns have read, up to its first fault.
func (x *batcher) add(b *block) error {
	rows, fault := len(b.lines), error(nil)
	for _, c := range x.columns {
		if row := c.column.Len() - x.batch.Rows; c.fault != nil && row < rows {
			rows, fault = row, fmt.Errorf("%s, line %d, column %q: %w", x.name, b.lines[row], c.field.Name, c.fault)
		}
	}
	for _, line := range b.lines[:rows] {
		x.batch.Lines.Add(x.batch.Rows, line)
		x.batch.Rows++
	}
	if fault != nil {
		for _, c := range x.columns {
			cutTo(c.column, x.batch.Rows)
		}
	}
	blockBytes := len(b.text) + rows*x.rowBytes
	x.bytes += blockBytes
	isLast := fault != nil || b.end != nil
	if !isLast && x.bytes+blockBytes <= x.env.BatchBytes() {
		return nil
	}
	if x.batch.Rows > 0 {
		fault = cmp.Or(x.use(x.batch), fault)
	}
	if isLast || fault != nil {
		return fault
	}
	return x.start(x.batch.Rows + x.batch.Rows/16)
}

func cutTo(c *frame.Column, rows int) {
	c.Texts, c.Integers = c.Texts[:min(rows, len(c.Texts))], c.Integers[:min(rows, len(c.Integers))]
	c.Numbers, c.Missing = c.Numbers[:min(rows, len(c.Numbers))], c.Missing[:min(rows, len(c.Missing))]
	for n := len(c.Missing); n > 0 && !c.Missing[n-1]; n-- {
		c.Missing = c.Missing[:n-1]
	}
}

// reportZones tells once of all the times that were moved to UTC.
func (x *batcher) reportZones() {
	var first witness
	var names []string
	for _, c := range x.columns {
		if c.zoned.count > 0 {
			first.join(c.zoned)
			names = append(names, c.field.Name)
		}
	}
	if first.count == 0 || x.env.Warn == nil {
		return
	}
	message := fmt.Sprintf("%s: times with a zone became UTC in %s, such as %s.", x.name, report.QuoteAll(names), first)
	x.env.Warn(report.Warning{
		Kind: report.Data, Code: report.ZoneToUTC, Level: report.LevelNote,
		Message: message, Values: first.count, Names: names, Subject: message,
	})
}
