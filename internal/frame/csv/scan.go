package csv

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/input"
	"aner-kernel/internal/report"
)

const useReadCSV = "data.read_csv reads such files"

// A Strict is what may vary in the one strict form of a file: commas, LF or CRLF, and the schema's names on line 1.
type Strict struct {
	MissingToken string   // all that is missing, and only in a nullable column
	Encoding     string   // a WHATWG label, or "" for UTF-8
	Names        []string // stand for the first line, in a file that has no header
}

// Scan plans to read a file in this form.
func (form Strict) Scan(path string, schema frame.Schema) (*frame.Plan, error) {
	if len(schema) == 0 {
		return nil, errors.New("the schema has no columns; add each with schema = data.column(schema, …)")
	}
	if form.Names != nil && len(form.Names) == 0 {
		return nil, errNoNames
	}
	if form.Names != nil && !slices.Equal(form.Names, schema.Names()) {
		return nil, fmt.Errorf("names has %s, but the schema has %s; they must be equal and in one order",
			report.QuoteAll(form.Names), report.QuoteAll(schema.Names()))
	}
	decode, err := namedDecoder(form.Encoding)
	return frame.Scan(&strictFile{form, path, schema, decode}), err
}

// A strictFile is the source of such a plan.
type strictFile struct {
	Strict
	name   string
	schema frame.Schema
	decode decoder
}

func (f *strictFile) Path() string { return f.name }

func (f *strictFile) Schema() frame.Schema { return f.schema }

func (f *strictFile) origin() frame.Origin {
	origin := frame.Origin{Path: f.name, Reader: "scan_csv", Options: Format{Encoding: f.Encoding, Names: f.Names}.given()}
	if origin.Options["missing_token"] = f.MissingToken; f.MissingToken != "" {
		origin.MissingValues = []string{f.MissingToken}
	}
	return origin
}

func (f *strictFile) Read(env frame.Env, wanted []bool, use func(*frame.Table) error) (frame.Origin, error) {
	origin := f.origin()
	file, err := openFile(env.Context, f.name)
	if err != nil {
		return origin, err
	}
	defer func() { _ = file.Close() }() // nothing was written
	if regular, ok := file.(*os.File); ok {
		state, err := regular.Stat()
		if err != nil {
			return origin, err
		}
		origin.Files = &frame.Files{}
		origin.Files.Add(f.name, state)
	}
	err = f.scan(env, file, wanted, func(batch *frame.Table) error {
		origin.Scanned += batch.Rows
		return use(batch)
	}, &origin.SHA256)
	if err == nil {
		origin.Files = nil
	}
	return origin, err
}

// scan hands over the rows of a file's content, and gives its SHA-256 if it comes to the end.
func (f *strictFile) scan(
	env frame.Env, file io.Reader, wanted []bool, use func(*frame.Table) error, sum *string,
) error {
	digest := &laggingHash{hash: sha256.New()}
	in, err := decompress(io.TeeReader(input.Interruptible(env.Context, file), digest), env.Budget)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", f.name, err)
	}
	if f.decode != nil {
		in = f.decode(in)
	}
	s := &scanner{records: newRecords(env.Context, env.Budget, in, f.name, ','), strictFile: f}
	s.strict, s.leastBuffer = true, min(largestBlock, env.BatchBytes()/3)
	if err := s.readHeader(); err != nil {
		return err
	}
	batches, err := f.newBatcher(env, wanted, use)
	if err != nil {
		return err
	}
	defer batches.reportZones()
	err = splitter{s.records, s, len(f.schema)}.eachBlock(env.Threads, 1+len(batches.columns),
		func(job int, b *block) error {
			if job == 0 {
				digest.catchUp()
			} else {
				batches.columns[job-1].read(b)
			}
			return nil
		}, batches.add)
	if err == nil {
		digest.catchUp()
		*sum = hex.EncodeToString(digest.hash.Sum(nil))
	}
	return explainReturn(err)
}

// A scanner tells the rows of a strict file from its other records.
type scanner struct {
	*records
	*strictFile
}

func (s *scanner) readHeader() error {
	if err := s.fill(); err != nil {
		return err
	}
	s.unread = bytes.TrimPrefix(s.unread, []byte(utf8Mark))
	head := s.unread
	if format := otherFormat(head); format != "" {
		return fmt.Errorf("%s is not a CSV file: it is %s", s.path, format)
	}
	switch {
	case wideDecoder(head) != nil:
		return fmt.Errorf(`%s is UTF-16 or UTF-32; pass encoding: "utf-16" for the first, and %s`, s.path, useReadCSV)
	case s.atEnd && len(head) == 0 && s.Names != nil:
		return fmt.Errorf("%s is empty", s.path)
	case s.atEnd && len(head) == 0:
		return fmt.Errorf("%s is empty; its first line must be the schema's names", s.path)
	case s.Names != nil:
		return nil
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
		return explainReturn(err)
	}
	return fmt.Errorf("%s, line 1: the columns are %s, but the schema has %s; they must be equal and in one order. "+
		"Pass names: if the file has no header, or use data.read_csv, which needs no schema",
		s.path, report.QuoteAll(s.texts()), report.QuoteAll(names))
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
	switch {
	case f.separator != ',' && f.separator != noSeparator:
		return "is separated by " + map[byte]string{';': "semicolons", '\t': "tabs", '|': "vertical bars"}[f.separator]
	case f.header.line > 1:
		return fmt.Sprintf("has title rows or empty rows above its header, which is on line %d", f.header.line)
	case f.unnamed[0]:
		return "has an unnamed first column, such as an index"
	case !sameNames(f.Names, names):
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

func explainReturn(err error) error {
	if errors.Is(err, errBareReturn) {
		return fmt.Errorf("%w, and scan_csv takes only LF and CRLF; %s", err, useReadCSV)
	}
	return err
}

func (s *scanner) isPlainRow(_ []byte, cells []span) bool {
	return len(cells) == len(s.schema) && s.line > 1
}

// isRow passes over an empty line, except in a file of one column.
func (s *scanner) isRow(r *records) (bool, error) {
	width := len(s.schema)
	fix := "a cell that holds a comma needs quotes around it"
	switch {
	case width > 1 && len(r.fields) == 1 && len(r.fields[0]) == 0:
		return false, nil
	case r.line == 1 && repeatsNames(r.texts(), s.Names):
		return false, fmt.Errorf("%s, line 1 has the names themselves; leave out names, since the file has a header", s.path)
	case len(r.fields) == width:
		return true, nil
	case r.line == 1 && bytes.ContainsAny(r.text(), ";\t|"):
		fix = "if it is not separated by commas, " + useReadCSV
	case len(r.fields) < width:
		fix = "remove the line if it is a note or holds only spaces, or give it a comma for each empty cell"
	case usedWidth(r.fields) <= width:
		fix = "it has empty columns at its end, and " + useReadCSV
	}
	return false, fmt.Errorf("%s, line %d: the schema has %d columns, but this row has %d: %s; %s",
		s.path, r.line, width, len(r.fields), report.Quote(string(r.text())), fix)
}
