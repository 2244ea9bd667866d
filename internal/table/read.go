package table

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/unicode/norm"

	"aner-kernel/internal/memory"
)

// ReadCSV reads a file in any ordinary form. The columns named in text stay text; the others' kinds are inferred.
// An unnamed first column that only numbers the rows is left out.
func ReadCSV(ctx context.Context, path string, form Form, text []string) (*Table, error) {
	f, err := Open(ctx, path, form)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	kinds := map[int]Kind{}
	for _, name := range text {
		i, err := f.Find(name)
		if err != nil {
			return nil, err
		}
		kinds[i] = Text
	}
	t, err := f.Read(ctx, kinds)
	if err != nil {
		return nil, err
	}
	if first := t.Columns[0]; first.Index && countsRows(first) {
		t.Columns = t.Columns[1:]
	}
	digest := sha256.New()
	err = eachBlock(ctx, f.source.raw(), func(block []byte) error {
		_, err := digest.Write(block)
		return err
	})
	t.origin.sha256 = hex.EncodeToString(digest.Sum(nil))
	t.origin.reader, t.origin.options = "read_csv", form.given()
	return t, err
}

// Read reads every row. kinds may fix a column, by position, as Text or as Number (which allows Integer).
// Columns with neither a name nor a value are left out.
//
// The first pass keeps each cell as a number and notes what speaks against that. Columns that turn out to be
// something else are read again in a second pass, so that no cell's text has to be kept in case it is needed.
func (f *File) Read(ctx context.Context, kinds map[int]Kind) (*Table, error) {
	capacity := min(f.source.lines, int(f.source.size)/len(f.Names)+1)
	rowBytes := 0
	for i := range f.Names {
		rowBytes += kinds[i].cellBytes()
	}
	if err := f.form.Budget.Reserve(capacity * rowBytes); err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.source.path, err)
	}
	t := &Table{origin: origin{path: f.source.path}}
	shared := &readState{missing: newMissingWords(f.form.MissingValues), budget: f.form.Budget}
	readers := make([]*columnReader, len(f.Names))
	for i, name := range f.Names {
		readers[i] = &columnReader{readState: shared, position: i, wanted: kinds[i], decimal: f.likelyDecimal()}
		readers[i].start(name, kinds[i], capacity)
	}
	err := f.eachRow(ctx, readers, func(line int) {
		t.lines.add(t.Rows, line)
		t.Rows++
	})
	if err != nil {
		return nil, err
	}
	again, err := f.settle(readers, t.Rows)
	if err != nil {
		return nil, err
	}
	if err := f.readAgain(ctx, again, t.Rows); err != nil {
		return nil, err
	}
	for i, r := range readers {
		if !f.unnamed[i] || !isEmpty(r.column) {
			r.column.Index = i == 0 && f.unnamed[i] && isIndex(r.column)
			t.Columns = append(t.Columns, r.column)
		}
	}
	if len(t.Columns) == 0 || len(t.Columns) == 1 && t.Columns[0].Index {
		return nil, fmt.Errorf("%s, line %d: no column has a name", f.source.path, f.header.line)
	}
	t.origin.scanned = t.Rows
	return t, f.checkLastRow(t)
}

func (f *File) readAgain(ctx context.Context, readers []*columnReader, rows int) error {
	if len(readers) == 0 {
		return nil
	}
	seen := 0
	if err := f.eachRow(ctx, readers, func(int) { seen++ }); err != nil {
		return err
	}
	if seen != rows {
		return fmt.Errorf("%s changed while it was being read; try again", f.source.path)
	}
	return nil
}

// likelyDecimal is the mark to try first. A wrong guess costs a second pass, and changes no result.
func (f *File) likelyDecimal() byte {
	switch {
	case f.form.Decimal != "":
		return f.form.Decimal[0]
	case f.separator == ';':
		return ','
	}
	return '.'
}

// eachRow hands each row's cells to the readers, and then its line to done.
func (f *File) eachRow(ctx context.Context, readers []*columnReader, done func(line int)) error {
	r := newRecords(ctx, f.source.text(), f.source.path, f.separator)
	if err := r.skipTo(f.header.line); err != nil {
		return err
	}
	for err := r.next(); !errors.Is(err, io.EOF); err = r.next() {
		if err != nil {
			return err
		}
		width := span(r.fields)
		if width == 0 || f.isHeader(r, width) || width == 1 && isFence(r.fields[0]) {
			continue
		}
		if len(r.fields) < len(f.Names) || width > len(f.Names) {
			return f.widthError(r, width)
		}
		for _, reader := range readers {
			if err := reader.add(r.fields[reader.position], r.line); err != nil {
				return fmt.Errorf("%s, line %d, column %s: %w", r.path, r.line, Quote(reader.column.Name), err)
			}
		}
		done(r.line)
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

// checkLastRow refuses a spreadsheet's row of totals, which would pass for one more observation.
func (f *File) checkLastRow(t *Table) error {
	last := t.Rows - 1
	for _, c := range t.Columns {
		if last < 2 || c.Kind != Text || !isTotal(c.Texts[last]) {
			continue
		}
		if sums := columnOfSums(t); sums != nil {
			return fmt.Errorf("%s: the last row is a total (%s; its %s is the sum of those above); remove it",
				t.Locate(last), Quote(c.Texts[last]), Quote(sums.Name))
		}
	}
	return nil
}

func isTotal(cell string) bool {
	switch NameKey(strings.TrimSuffix(cell, ":")) {
	case "total", "totals", "grandtotal", "sum", "summe", "gesamt", "totale", "totaal":
		return true
	}
	return false
}

// columnOfSums finds a column whose last value is the sum of the others, to the digits that a sheet would show.
func columnOfSums(t *Table) *Column {
	for _, c := range t.Columns {
		if c.Kind == Text {
			continue
		}
		sum := 0.0
		for row := range t.Rows - 1 {
			sum += c.Float(row)
		}
		if ratio := c.Float(t.Rows-1) / sum; ratio > 0.999 && ratio < 1.001 {
			return c
		}
	}
	return nil
}

func isEmpty(c *Column) bool {
	for row := range c.Len() {
		if !c.IsMissing(row) {
			return false
		}
	}
	return true
}

// countsRows is true of 0, 1, 2… and 1, 2, 3…, which say nothing that the order of the rows does not.
func countsRows(c *Column) bool {
	for row, n := range c.Integers {
		if n != c.Integers[0]+int64(row) {
			return false
		}
	}
	return len(c.Integers) > 0 && (c.Integers[0] == 0 || c.Integers[0] == 1)
}

// isIndex is true of row numbers, and of row names that are all different.
func isIndex(c *Column) bool {
	if c.Kind != Text {
		return c.Kind == Integer
	}
	seen := make(map[string]bool, len(c.Texts))
	for _, text := range c.Texts {
		seen[text] = true
	}
	return len(seen) == len(c.Texts)
}

// An interner lets the cells of a column share their text, as long as there are few different ones.
type interner struct {
	known     map[string]string
	normalize bool // make texts that look the same equal: compose accents, and make no-break spaces plain
}

func (in *interner) text(cell []byte, budget *memory.Budget) (string, error) {
	const most = 4096
	if text, ok := in.known[string(cell)]; ok {
		return text, nil
	}
	written := string(cell)
	text := written
	if in.normalize {
		text = strings.ReplaceAll(norm.NFC.String(written), "\u00a0", " ")
	}
	if in.known == nil {
		in.known = map[string]string{}
	}
	if len(in.known) < most {
		in.known[written] = text
	}
	return text, budget.Reserve(len(text))
}
