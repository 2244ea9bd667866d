package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"aner-kernel/internal/tasks"
)

// A batch is the rows in one block of a file.
type batch struct {
	cells [][]byte // row after row
	lines []int
	end   error // what comes after its rows, if not more rows: io.EOF or a fault

	buffer, unescaped []byte // what the cells point into
}

// fewCells are read sooner than another thread starts.
const fewCells = 4096

// eachRow hands each row's cells to the readers, and its line to done. The columns of one batch are shared among the
// threads while the next is split. A reader still meets its cells in order, so the number of threads changes nothing.
func (f *File) eachRow(ctx context.Context, readers []*columnReader, done func(line int)) error {
	r := newRecords(ctx, f.source.text(), f.source.path, f.separator)
	if err := r.skipTo(f.header.line); err != nil {
		return err
	}
	current, next := &batch{}, &batch{}
	for f.split(r, current); ; current, next = next, current {
		threads := 1
		if len(current.lines)*len(readers) > fewCells {
			threads = f.form.Threads
		}
		err := tasks.Run(threads, 1+len(readers), func(task int) error {
			if task > 0 {
				return f.readColumn(readers[task-1], current)
			}
			if current.end == nil {
				f.split(r, next)
			}
			return nil
		})
		if err != nil {
			return err
		}
		for _, line := range current.lines {
			done(line)
		}
		if errors.Is(current.end, io.EOF) {
			return nil
		}
		if current.end != nil {
			return current.end
		}
	}
}

// split reads the next block into the batch's own buffer.
func (f *File) split(r *records, b *batch) {
	b.cells, b.lines = b.cells[:0], b.lines[:0]
	r.buffer, r.unescaped = b.buffer, b.unescaped[:0]
	for b.end = r.fill(); b.end == nil; {
		if b.end = r.nextBuffered(); b.end == nil {
			b.end = f.addRow(r, b)
		}
	}
	if errors.Is(b.end, errNeedMore) {
		b.end = nil
	}
	b.buffer, b.unescaped = r.buffer, r.unescaped
}

// addRow adds the current record, if it is a row.
func (f *File) addRow(r *records, b *batch) error {
	width := span(r.fields)
	if width == 0 || f.isHeader(r, width) || width == 1 && isFence(r.fields[0]) {
		return nil
	}
	if len(r.fields) < len(f.Names) || width > len(f.Names) {
		return f.widthError(r, width)
	}
	b.cells, b.lines = append(b.cells, r.fields[:len(f.Names)]...), append(b.lines, r.line)
	return nil
}

func (f *File) readColumn(reader *columnReader, b *batch) error {
	for row, line := range b.lines {
		if err := reader.add(b.cells[row*len(f.Names)+reader.position], line); err != nil {
			return fmt.Errorf("%s, line %d, column %s: %w", f.source.path, line, Quote(reader.column.Name), err)
		}
	}
	return nil
}

// isFence is true of the line that closes a code block, which is copied along with a table from a chat or a README.
func isFence(cell []byte) bool { return string(cell) == "```" }

// isHeader is true of the header, and of its copies in files that were joined end to end.
func (f *File) isHeader(r *records, width int) bool {
	if r.line == f.header.line {
		return true
	}
	if width < 2 || width != span(f.header.cells) {
		return false
	}
	for i, field := range r.fields[:width] {
		if string(field) != f.header.cells[i] {
			return false
		}
	}
	return countNumbers(f.header.cells) == 0
}

func (f *File) widthError(r *records, width int) error {
	cells := max(width, min(len(r.fields), len(f.Names)))
	fix := "remove the line if it is a note, or give it a separator for each empty cell"
	if width > len(f.Names) {
		fix = fmt.Sprintf("name every column, and put quotes around a cell that holds %q", string(f.separator))
	}
	text := strings.Join(r.texts(), string(f.separator))
	return fmt.Errorf("%s, line %d: the header on line %d has %d columns, but this row has %d: %s; %s",
		r.path, r.line, f.header.line, len(f.Names), cells, Quote(text), fix)
}
