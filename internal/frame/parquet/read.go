// Package parquet reads and writes Parquet files.
//
// A file is a footer and row groups; a row group has a chunk of pages for each column. The footers of a file or a
// folder give a layout. A cursor then turns one chunk into cells, holding one page at a time.
//
// parquet-go supplies the format's structures, Thrift, bit unpacking and the run encoder. Its own reader is left out:
// it allocates whatever a page claims, and with its writer would add megabytes to the program and delay its start.
package parquet

import (
	"fmt"
	"io"
	"math"
	"sync"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/tasks"
)

// Read reads a file, or a folder of them. With nil for columns it reads all.
func Read(env frame.Env, path string, columns []string) (*frame.Table, error) {
	l, err := open(env, path, columns)
	if err != nil {
		return nil, err
	}
	blocks, err := l.allocate(env)
	if err != nil {
		return nil, fmt.Errorf("cannot read the %d rows of %s: %w; data.scan_parquet reads a part at a time",
			l.rows, path, err)
	}
	tallies := make([]tally, len(blocks))
	if err := l.fill(env, blocks, tallies); err != nil {
		return nil, err
	}
	t := &frame.Table{Rows: l.rows, Origin: l.origin("read_parquet", columns)}
	t.Origin.Scanned = l.rows
	for i := range blocks {
		t.Columns = append(t.Columns, l.column(i, &blocks[i], 0, l.rows))
	}
	l.noteKeysAbove(env, columns)
	warn(env, path, l.schema, tallies)
	return t, nil
}

func (l *layout) column(i int, b *block, start, end int) *frame.Column {
	column := &frame.Column{Name: l.schema[i].Name, Type: l.schema[i].Type, Index: l.index[i]}
	b.give(column, start, end)
	return column
}

func (l *layout) allocate(env frame.Env) ([]block, error) {
	if l.rows > math.MaxInt32 {
		return nil, memory.TooLarge("a table has at most %d rows", math.MaxInt32)
	}
	rowBytes := 0
	for _, field := range l.schema {
		rowBytes += field.Type.CellBytes()
	}
	if err := env.Budget.Reserve(l.rows * rowBytes); err != nil {
		return nil, err
	}
	blocks := make([]block, len(l.schema))
	return blocks, tasks.Run(env.Threads, len(blocks), func(i int) error {
		blocks[i].cells = makeCells(l.schema[i].Type, l.rows)
		return env.Context.Err()
	})
}

// fill shares the chunks among the threads.
func (l *layout) fill(env frame.Env, blocks []block, tallies []tally) error {
	type placedGroup struct {
		rowGroup
		part            *part
		inFile, inTable int // its first row
	}
	var groups []placedGroup
	inTable := 0
	for _, p := range l.parts {
		inFile := 0
		for _, group := range p.groups {
			groups = append(groups, placedGroup{group, p, inFile, inTable})
			inFile, inTable = inFile+int(group.Rows), inTable+int(group.Rows)
		}
	}
	cursors := sync.Pool{New: func() any { return newCursor(env, false) }}
	return tasks.Run(env.Threads, len(groups)*len(blocks), func(task int) error {
		g, i, c := groups[task/len(blocks)], task%len(blocks), cursors.Get().(*cursor)
		defer cursors.Put(c)
		return g.part.use(func(file *io.SectionReader) error {
			err := c.start(file, g.part.fields[i], g.rowGroup, g.inFile, &tallies[i])
			if err == nil {
				_, err = c.read(&blocks[i], g.inTable, g.inTable+int(g.Rows), math.MaxInt)
			}
			return err
		})
	})
}
