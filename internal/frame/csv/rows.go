package csv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
)

// passedOver is what splitting the rows left out.
type passedOver struct {
	empty   witness // rows with no value
	blank   witness // empty lines in a file of one column, since its last row
	notRows witness
	trimmed []witness // by column, once there is any
}

// eachRow hands each row's cells to the readers, and the lines of each block of rows to done.
func (f *File) eachRow(ctx context.Context, readers []*columnReader, done func(lines []int)) error {
	f.passed = passedOver{}
	r := newRecords(ctx, f.options.Budget, f.source.text(), f.source.path, f.separator)
	r.leastBuffer = int(min(max(f.source.content.Size()/64, blockSize), largestBlock))
	if err := r.skipTo(f.firstLine); err != nil {
		return err
	}
	if f.header.line > 0 {
		if err := r.next(); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	return splitter{r, f, len(f.Names)}.eachBlock(f.options.Threads, len(readers),
		func(job int, b *block) error { return f.readColumn(readers[job], b) },
		func(b *block) error {
			done(b.lines)
			return nil
		})
}

func (f *File) isPlainRow(text []byte, cells []span) bool {
	extra := len(cells) - len(f.Names)
	if extra < 0 || f.passed.blank.count > 0 {
		return false
	}
	first, last := cells[0].in(text), cells[len(f.Names)-1]
	return int(cells[len(cells)-1].end-last.end) == extra && // any more cells are empty
		(len(first) > 0 || !last.isEmpty()) && !isFence(first) && string(first) != f.header.cells[0]
}

func (f *File) isRow(r *records) (bool, error) {
	width := usedWidth(r.fields)
	fence := width == 1 && isFence(r.fields[0])
	switch {
	case width == 0 && !f.keepsEmptyRow(r):
		return false, nil
	case !f.options.Verbatim && (f.repeatsHeader(r, width) || fence):
		f.passed.notRows.seeRecord(r)
		return false, nil
	case width == 0 || fence:
		if err := f.fillOut(r); err != nil {
			return false, err
		}
	case len(r.fields) < len(f.Names) || width > len(f.Names):
		return false, f.widthError(r, width)
	}
	if len(r.trims) > 0 {
		f.noteTrims(r)
	}
	if f.passed.blank.count > 0 {
		f.passed.empty.join(f.passed.blank)
		f.passed.blank = witness{}
	}
	return true, nil
}

// keepsEmptyRow notes a record with no value if it is left out. An empty line is no row, unless there is one column.
func (f *File) keepsEmptyRow(r *records) bool {
	blank := len(r.fields) == 1 && !r.quotes
	switch {
	case blank && len(f.Names) > 1:
	case f.options.KeepEmptyRows || f.keepQuotedRows && r.quotes:
		return true
	case blank:
		f.passed.blank.seeRecord(r)
	default:
		f.passed.empty.seeRecord(r)
	}
	return false
}

// fillOut gives a short record an empty cell for each column that it lacks. The file's size did not foretell those.
func (f *File) fillOut(r *records) error {
	lacking := max(0, len(f.Names)-len(r.fields))
	r.fields = append(r.fields, make([][]byte, lacking)...)
	return f.options.Budget.Reserve(2 * lacking * frame.String.CellBytes())
}

func (f *File) noteTrims(r *records) {
	if f.passed.trimmed == nil {
		f.passed.trimmed = make([]witness, len(f.Names))
	}
	for _, trim := range r.trims {
		if f.options.Verbatim {
			r.fields[trim.position] = trim.written
		} else if trim.position < len(f.Names) {
			f.passed.trimmed[trim.position].see(trim.written, r.line)
		}
	}
}

func (f *File) readColumn(reader *columnReader, b *block) error {
	isFirst := reader.column.Len() == 0 && reader.texts.count == 0
	var parsed simples
	for start := 0; start < len(b.lines); start += len(parsed) {
		end := min(start+len(parsed), len(b.lines))
		if reader.column.Type == frame.Float64 && reader.texts.count == 0 {
			parsed.parse(b, start, reader.position, reader.decimal)
		}
		for row := start; ; row++ {
			if row += reader.addUsual(b, row, parsed[row-start:end-start]); row == end {
				break
			}
			cell, line := b.cell(row, reader.position), b.lines[row]
			if f.options.Verbatim && reader.column.Type != frame.String {
				cell = bytes.TrimFunc(cell, isPadding)
			}
			if err := reader.add(cell, line); err != nil {
				return fmt.Errorf("%s, line %d, column %s: %w", f.source.path, line, report.Quote(reader.column.Name), err)
			}
		}
	}
	if isFirst && reader.texts.count > 0 && reader.wanted == nil {
		if err := reader.startAsText(); err != nil {
			return fmt.Errorf("reading %s: %w", f.source.path, err)
		}
	}
	if reader.asText != nil {
		return f.readColumn(reader.asText, b)
	}
	return nil
}

// isFence is true of the line that closes a code block, which is copied along with a table from a chat or a README.
func isFence(cell []byte) bool { return string(cell) == "```" }

// repeatsHeader is true of the header's copies in files that were joined end to end.
func (f *File) repeatsHeader(r *records, width int) bool {
	if width < 2 || width != usedWidth(f.header.cells) {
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
	namer := fmt.Sprintf("the header on line %d", f.header.line)
	if f.options.Names != nil {
		if namer = "names"; r.line == f.firstRow {
			fix = "give a name for each column"
		}
	}
	return fmt.Errorf("%s, line %d: %s has %d columns, but this row has %d: %s; %s",
		r.path, r.line, namer, len(f.Names), cells, report.Quote(string(r.text())), fix)
}
