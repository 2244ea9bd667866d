package csv

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tasks"
)

// Read reads a file in any ordinary form. The columns named in text stay text; the others' types are inferred.
// An unnamed first column that only numbers the rows is left out.
func Read(ctx context.Context, path string, options Options, text []string) (*frame.Table, error) {
	f, err := openUnread(ctx, path, options)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	f.keepQuotedRows = true
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var t *frame.Table
	var digest string
	err = tasks.Run(options.Threads, 2, func(task int) (err error) {
		if task == 1 {
			digest, err = f.source.digest(ctx)
		} else if t, err = f.readTable(ctx, text); err != nil {
			cancel()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	t.Origin.SHA256, t.Origin.Reader, t.Origin.Options = digest, "read_csv", options.given()
	return t, nil
}

func (f *File) readTable(ctx context.Context, text []string) (*frame.Table, error) {
	if err := f.findLayout(ctx); err != nil {
		return nil, err
	}
	types := map[int]*frame.Type{}
	for _, name := range text {
		i, err := f.Find(name)
		if err != nil {
			return nil, err
		}
		types[i] = frame.String
	}
	t, err := f.Read(ctx, types)
	if err != nil {
		return nil, err
	}
	if first := t.Columns[0]; first.Index && f.unnamed[0] && countsRows(first) {
		t.Columns = t.Columns[1:]
		f.guess(report.LevelNote, 0, nil, "the first column was left out, since it has no name and only counts the rows "+
			"from %d; pass verbatim: true to keep it", first.Integers[0])
	}
	return t, nil
}

// Read reads every row. types may fix a column, by position, as String or as Float64 (which allows Int64).
// Columns with neither a name nor a value are left out.
//
// The first pass keeps each cell as a number and notes what speaks against that. Columns that turn out to be
// something else are read again in a second pass, so that no cell's text has to be kept in case it is needed. A column
// that has text in its first block is spared that.
func (f *File) Read(ctx context.Context, types map[int]*frame.Type) (*frame.Table, error) {
	capacity := min(f.source.lines, int(f.source.content.Size())/len(f.Names)+1)
	rowBytes := 0
	for i := range f.Names {
		rowBytes += cmp.Or(types[i], frame.Float64).CellBytes()
	}
	if err := f.options.Budget.Reserve(capacity*rowBytes + len(f.Names)*readerBytes); err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.source.path, err)
	}
	t := &frame.Table{Origin: frame.Origin{
		Path: f.source.path, MissingValues: f.options.MissingValues, MissingText: f.options.MissingText,
	}}
	shared := &readState{
		missing: newMissingWords(f.options.MissingValues), missingText: setOf(f.options.MissingText),
		decimalGiven: f.options.Decimal != "", verbatim: f.options.Verbatim, budget: f.options.Budget,
		capacity: capacity,
	}
	readers := make([]*columnReader, len(f.Names))
	for i, name := range f.Names {
		readers[i] = &columnReader{readState: shared, position: i, wanted: types[i], decimal: f.likelyDecimal()}
		readers[i].start(name, cmp.Or(types[i], frame.Float64), capacity)
	}
	err := f.eachRow(ctx, readers, func(lines []int) {
		for _, line := range lines {
			t.Lines.Add(t.Rows, line)
			t.Rows++
		}
	})
	if err != nil {
		return nil, err
	}
	var file evidence
	again, err := f.settle(readers, &file, t.Rows)
	if err != nil {
		return nil, err
	}
	if err := f.readAgain(ctx, again, t.Rows); err != nil {
		return nil, err
	}
	for i, r := range readers {
		if !f.unnamed[i] || !isEmpty(r.column) {
			r.column.Index = !f.options.Verbatim && isIndex(ctx, r.column, i == 0 && f.unnamed[i])
			t.Columns = append(t.Columns, r.column)
		}
	}
	if len(t.Columns) == 0 || len(t.Columns) == 1 && t.Columns[0].Index {
		return nil, fmt.Errorf("%s: no column has a name", f.namesAt())
	}
	t.Origin.Scanned = t.Rows
	f.reportRows()
	f.reportCells(readers, &file)
	return t, cmp.Or(ctx.Err(), f.checkLastRow(t))
}

func (f *File) readAgain(ctx context.Context, readers []*columnReader, rows int) error {
	if len(readers) == 0 {
		return nil
	}
	seen := 0
	if err := f.eachRow(ctx, readers, func(lines []int) { seen += len(lines) }); err != nil {
		return err
	}
	if seen != rows || slices.ContainsFunc(readers, func(r *columnReader) bool { return r.column.Len() != rows }) {
		return fmt.Errorf("%s changed while it was being read; try again", f.source.path)
	}
	return nil
}

// likelyDecimal is the mark to try first. A wrong guess costs a second pass, and changes no result.
func (f *File) likelyDecimal() byte {
	switch {
	case f.options.Decimal != "":
		return f.options.Decimal[0]
	case f.separator == ';':
		return ','
	}
	return '.'
}

func isEmpty(c *frame.Column) bool {
	for row := range c.Len() {
		if !c.IsMissing(row) {
			return false
		}
	}
	return true
}
