package csv

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
)

const useReadCSV = "data.read_csv reads such files"

// Scan plans to read a file in the one strict form: commas, LF or CRLF, and the schema's names on the first line.
// Only missingToken is missing, and only in a nullable column. The encoding is a WHATWG label, or "" for UTF-8.
func Scan(path string, schema frame.Schema, missingToken, encoding string) (*frame.Plan, error) {
	if len(schema) == 0 {
		return nil, errors.New("the schema has no columns; add each with schema = data.column(schema, …)")
	}
	decode, err := namedDecoder(encoding)
	return frame.Scan(&strictFile{path, schema, missingToken, encoding, decode}), err
}

// A strictFile is the source of such a plan.
type strictFile struct {
	name                   string
	schema                 frame.Schema
	missingToken, encoding string
	decode                 decoder
}

func (f *strictFile) Path() string { return f.name }

func (f *strictFile) Schema() frame.Schema { return f.schema }

func (f *strictFile) Read(env frame.Env, _ []bool, use func(*frame.Table) error) (frame.Origin, error) {
	ctx, budget := env.Context, env.Budget
	origin := frame.Origin{Path: f.name, Reader: "scan_csv", Options: map[string]any{"missing_token": f.missingToken}}
	if f.missingToken != "" {
		origin.MissingValues = []string{f.missingToken}
	}
	if f.encoding != "" {
		origin.Options["encoding"] = f.encoding
	}
	file, err := openFile(ctx, f.name)
	if err != nil {
		return origin, err
	}
	defer func() { _ = file.Close() }() // nothing was written
	digest := sha256.New()
	s := f.newScanner(ctx, io.TeeReader(file, digest), budget)
	for err = s.readHeader(); err == nil; origin.Scanned += s.batch.Rows {
		err = s.readBatch()
		err = cmp.Or(use(s.batch), err)
	}
	if !errors.Is(err, io.EOF) {
		return origin, err
	}
	origin.SHA256 = hex.EncodeToString(digest.Sum(nil))
	return origin, nil
}

// A scanner reads the rows of a strict file, a batch at a time.
type scanner struct {
	*records
	*strictFile
	batch     *frame.Table
	textBytes int // in the batch
	interners []interner
}

func (f *strictFile) newScanner(ctx context.Context, in io.Reader, budget *memory.Budget) *scanner {
	if f.decode != nil {
		in = f.decode(in)
	}
	s := &scanner{
		records: newRecords(ctx, budget, in, f.name, ','), strictFile: f,
		batch: f.schema.Empty(), interners: make([]interner, len(f.schema)),
	}
	s.strict = true
	return s
}

// readBatch refills the batch with as much as stays in the cache, or with the rows before the end or a fault.
func (s *scanner) readBatch() (err error) {
	const batchCells = 4096
	b := s.schema.Empty()
	b.Origin.Path, s.batch, s.textBytes = s.name, b, 0
	for err == nil && b.Rows*len(b.Columns) < batchCells && s.textBytes < blockSize {
		err = s.readRow()
	}
	return err
}

func (s *scanner) readHeader() error {
	if err := s.fill(); err != nil {
		return err
	}
	s.unread = bytes.TrimPrefix(s.unread, []byte(utf8Mark))
	head := s.unread
	if s.atEnd && len(head) == 0 {
		return fmt.Errorf("%s is empty; its first line must be the schema's names", s.path)
	}
	if format := otherFormat(head); format != "" {
		return fmt.Errorf("%s is not a CSV file: it is %s", s.path, format)
	}
	if wideDecoder(head) != nil {
		return fmt.Errorf(`%s is UTF-16 or UTF-32; pass encoding: "utf-16" for the first, and %s`, s.path, useReadCSV)
	}
	head = bytes.Clone(head)
	err := s.next()
	names := s.schema.Names()
	if err == nil && slices.Equal(s.texts(), names) {
		return nil
	}
	if form := s.otherForm(head); form != "" {
		return fmt.Errorf("%s %s; scan_csv guesses nothing, and %s", s.path, form, useReadCSV)
	}
	if err != nil {
		return s.explain(err)
	}
	return fmt.Errorf("%s, line 1: the columns are %s, but the schema has %s; they must be equal and in one order, "+
		"or use data.read_csv, which needs no schema", s.path, report.QuoteAll(s.texts()), report.QuoteAll(names))
}

// otherForm says why the first line is not the schema's names, if the reason is the form that the file was saved in.
func (s *scanner) otherForm(head []byte) string {
	if !s.atEnd {
		head = head[:bytes.LastIndexAny(head, "\r\n")+1]
	}
	if _, declared := declaredSeparator(head); declared {
		return `starts with a "sep=" line`
	}
	names := s.schema.Names()
	f, err := OpenBytes(s.ctx, s.path, head, Options{Expected: names[0], Budget: s.budget})
	if err != nil {
		return ""
	}
	sameKey := func(a, b string) bool { return frame.NameKey(a) == frame.NameKey(b) }
	switch {
	case f.separator != ',' && f.separator != noSeparator:
		return "is separated by " + map[byte]string{';': "semicolons", '\t': "tabs", '|': "vertical bars"}[f.separator]
	case f.header.line > 1:
		return fmt.Sprintf("has title rows or empty rows above its header, which is on line %d", f.header.line)
	case f.unnamed[0]:
		return "has an unnamed first column, such as an index"
	case !slices.EqualFunc(f.Names, names, sameKey):
		return ""
	case len(f.header.cells) > len(names):
		return "has empty columns at the end of its header"
	case f.source.decode != nil:
		return `is not UTF-8 (if it is Windows-1252, pass encoding: "windows-1252")`
	case !bytes.Contains(head, []byte("\n")) && bytes.Contains(head, []byte("\r")):
		return "ends its lines with CR alone"
	}
	return fmt.Sprintf("has a header in another letter case or spacing (%s) than the schema (%s)",
		report.QuoteAll(s.texts()), report.QuoteAll(names))
}

func (s *scanner) explain(err error) error {
	if errors.Is(err, errBareReturn) {
		return fmt.Errorf("%w, and scan_csv takes only LF and CRLF; %s", err, useReadCSV)
	}
	return err
}

// readRow adds the next record to the batch. An empty line holds no row, except in a file of one column.
func (s *scanner) readRow() error {
	schema := s.schema
	err := s.next()
	for err == nil && len(schema) > 1 && len(s.fields) == 1 && len(s.fields[0]) == 0 {
		err = s.next()
	}
	if err != nil {
		return s.explain(err)
	}
	if len(s.fields) != len(schema) {
		fix := "a cell that holds a comma needs quotes around it"
		if len(s.fields) < len(schema) {
			fix = "remove the line if it is a note or holds only spaces, or give it a comma for each empty cell"
		} else if usedWidth(s.fields) <= len(schema) {
			fix = "it has empty columns at its end, and " + useReadCSV
		}
		return fmt.Errorf("%s, line %d: the schema has %d columns, but this row has %d: %s; %s",
			s.path, s.line, len(schema), len(s.fields), report.Quote(string(s.text())), fix)
	}
	for i, cell := range s.fields {
		if err := s.readCell(i, cell); err != nil {
			return fmt.Errorf("%s, line %d, column %q: %w", s.path, s.line, schema[i].Name, err)
		}
	}
	s.batch.Lines.Add(s.batch.Rows, s.line)
	s.batch.Rows++
	return nil
}

func (s *scanner) readCell(i int, cell []byte) error {
	field, c := &s.schema[i], s.batch.Columns[i]
	switch {
	case field.Nullable && string(cell) == s.missingToken:
		c.AppendMissing()
	case field.Type == frame.String:
		text, err := s.readText(i, cell)
		c.Texts = append(c.Texts, text)
		return err
	case field.Type == frame.Int64:
		n, err := strconv.ParseInt(string(cell), 10, 64)
		if err != nil {
			return s.notANumber(*field, string(cell))
		}
		c.Integers = append(c.Integers, n)
	default:
		var n number
		if !n.parsePlain(cell, '.') {
			return s.notANumber(*field, string(cell))
		}
		c.Numbers = append(c.Numbers, n.value)
	}
	return nil
}

func (s *scanner) readText(i int, cell []byte) (string, error) {
	if !utf8.Valid(cell) {
		return "", fmt.Errorf(`%s is not UTF-8; pass encoding: "windows-1252" if it is Windows-1252, and %s`,
			report.Quote(string(cell)), useReadCSV)
	}
	if s.decode != nil && bytes.Contains(cell, []byte(undecodable)) {
		return "", fmt.Errorf("%s has bytes that are not %s; pass another encoding", report.Quote(string(cell)), s.encoding)
	}
	s.textBytes += len(cell)
	return s.interners[i].text(cell, s.budget)
}

func (s *scanner) notANumber(field frame.Field, cell string) error {
	_, isPlain := ParseNumber(cell)
	trimmed := strings.TrimFunc(cell, frame.IsBlank)
	fix := "correct the cell"
	switch {
	case usedWidth(s.fields) == 0:
		fix = "the row is empty, and " + useReadCSV
	case cell == s.missingToken:
		fix = "it is the missing_token, but the column is not nullable"
	case isPlain:
		fix = `declare the column "Float64" or "String"`
	case trimmed == "" || isUsualMissing([]byte(trimmed)):
		fix = fmt.Sprintf("only the missing_token, %q, is missing, and only in a nullable column", s.missingToken)
	case isNumber(trimmed):
		fix = "it has spaces, a decimal comma, a thousands separator or a unit, and " + useReadCSV
	}
	return fmt.Errorf("%s is not a valid %s; %s", report.Quote(cell), field.Type, fix)
}
