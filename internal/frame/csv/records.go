package csv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/memory"
)

const (
	blockSize     = 256 << 10
	largestBlock  = 1 << 20  // for a large file, since the threads wait for each other after every block
	longestRecord = 32 << 20 // so that one stray quote cannot pull a whole file into memory
	mostCells     = 500_000  // in a record
)

var (
	errNeedMore   = errors.New("the record goes on past the buffer")
	errOpenQuote  = errors.New("a quote opens a cell and is never closed; close it, or remove it")
	errAfterQuote = errors.New(`text follows a cell's closing quote; write a quote inside a quoted cell as ""`)
	errBareReturn = errors.New("the line ends with CR alone")
	errTooWide    = memory.TooLarge("the row has more than %d cells, which is the limit", mostCells)
)

// records splits UTF-8 text into records of fields, without allocating for each.
// Unless it is strict, it also takes CR as a line's end and trims the space around each field.
type records struct {
	fields [][]byte // of the current record, valid until the next
	line   int      // where the current record starts, from 1
	quotes bool     // it has a quoted field
	trims  []trim   // its fields that lost their padding

	ctx       context.Context
	budget    *memory.Budget
	in        io.Reader
	path      string
	separator byte
	strict    bool

	leastBuffer int

	endsField [256]bool
	buffer    []byte
	unread    []byte // the part of buffer that is not yet split
	atEnd     bool
	breaks    int    // line breaks in the current record, its last included
	unescaped []byte // backs the fields that differ from their text in the file
}

type trim struct {
	position int
	written  []byte
}

func newRecords(ctx context.Context, budget *memory.Budget, in io.Reader, path string, separator byte) *records {
	r := &records{ctx: ctx, budget: budget, in: in, path: path, separator: separator, line: 1, leastBuffer: blockSize}
	r.endsField[separator], r.endsField['\n'], r.endsField['\r'] = true, true, true
	return r
}

// next moves to the next record. After the last it returns io.EOF.
func (r *records) next() error {
	for {
		if err := r.nextBuffered(); !errors.Is(err, errNeedMore) {
			return err
		}
		if err := r.fill(); err != nil {
			return err
		}
	}
}

// nextBuffered is next without reading, so it may return errNeedMore.
func (r *records) nextBuffered() error {
	r.line += r.breaks
	r.fields, r.trims, r.unescaped, r.breaks, r.quotes = r.fields[:0], r.trims[:0], r.unescaped[:0], 0, false
	if len(r.unread) == 0 && r.atEnd {
		return io.EOF
	}
	used, err := r.split(r.unread)
	switch {
	case errors.Is(err, errNeedMore):
		r.breaks = 0
	case err != nil:
		err = fmt.Errorf("%s, line %d: %w", r.path, r.line+r.breaks, err)
	}
	r.unread = r.unread[used:]
	return err
}

// skipTo drops whole lines, whatever quotes they hold, so that the next record starts on the given one.
func (r *records) skipTo(line int) error {
	for r.line < line {
		i := bytes.IndexAny(r.unread, "\r\n")
		if (i < 0 || i == len(r.unread)-1) && !r.atEnd {
			if err := r.fill(); err != nil {
				return err
			}
			continue
		}
		if i < 0 {
			r.unread = nil
			return nil
		}
		if bytes.HasPrefix(r.unread[i:], []byte("\r\n")) {
			i++
		}
		r.unread = r.unread[i+1:]
		r.line++
	}
	return nil
}

func (r *records) fill() error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if len(r.unread) >= longestRecord {
		return fmt.Errorf("%s, line %d: the row is longer than %d MiB; look for a quote that is never closed",
			r.path, r.line, longestRecord>>20)
	}
	if len(r.unread) >= len(r.buffer) {
		size := max(r.leastBuffer, 2*len(r.unread))
		if err := r.budget.Reserve(size); err != nil {
			return fmt.Errorf("%s, line %d: %w", r.path, r.line, err)
		}
		r.buffer = make([]byte, size, size+wordBytes) // so that a word can be loaded at any cell
	}
	kept := copy(r.buffer, r.unread)
	n, err := io.ReadFull(r.in, r.buffer[kept:])
	r.unread = r.buffer[:kept+n]
	r.atEnd = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if err != nil && !r.atEnd {
		return fmt.Errorf("cannot read %s: %w", r.path, err)
	}
	return nil
}

// split reads the record that starts data, and says how many bytes it takes.
func (r *records) split(data []byte) (int, error) {
	for i := 0; ; i++ {
		if len(r.fields) == mostCells {
			return 0, errTooWide
		}
		written := i
		i = r.skipSpace(data, i)
		start := i
		if r.separator == ' ' {
			written = i
		}
		if i < len(data) && data[i] == '"' {
			end, err := r.quoted(data, i+1)
			if err != nil {
				return 0, err
			}
			i = end
		} else {
			for i < len(data) && !r.endsField[data[i]] {
				i++
			}
			r.add(data[start:i], data[written:i])
		}
		if i == len(data) || data[i] != r.separator {
			return r.endLine(data, i)
		}
	}
}

func (r *records) skipSpace(data []byte, i int) int {
	for !r.strict && i < len(data) && (data[i] == ' ' || data[i] == '\t' && r.separator != '\t') {
		i++
	}
	return i
}

// quoted adds the field whose text starts at start, and gives the position of what ends it.
func (r *records) quoted(data []byte, start int) (int, error) {
	end := start
	for {
		n := bytes.IndexByte(data[end:], '"')
		if n < 0 && r.atEnd {
			return 0, errOpenQuote
		}
		if n < 0 {
			return 0, errNeedMore
		}
		end += n
		if end+1 == len(data) || data[end+1] != '"' {
			break
		}
		end += 2
	}
	text := r.unescape(data[start:end])
	r.add(text, text)
	r.quotes = true
	end++
	if r.separator != ' ' {
		end = r.skipSpace(data, end)
	}
	if end < len(data) && !r.endsField[data[end]] {
		return 0, errAfterQuote
	}
	return end, nil
}

// unescape undoubles quotes and counts line breaks.
func (r *records) unescape(text []byte) []byte {
	if !bytes.ContainsAny(text, "\"\r\n") {
		return text
	}
	if r.strict {
		r.breaks += bytes.Count(text, []byte("\n"))
	} else {
		r.breaks += countBreaks(text)
	}
	start := len(r.unescaped)
	for i := 0; i < len(text); i++ {
		if r.unescaped = append(r.unescaped, text[i]); text[i] == '"' {
			i++
		}
	}
	return r.unescaped[start:]
}

func (r *records) add(field, written []byte) {
	if n := len(field); n > 0 && !r.strict && (!isVisibleASCII(field[0]) || !isVisibleASCII(field[n-1])) {
		field = bytes.TrimFunc(field, isPadding)
	}
	if len(field) < len(written) {
		r.trims = append(r.trims, trim{len(r.fields), written})
	}
	r.fields = append(r.fields, field)
}

func isVisibleASCII(c byte) bool { return c > ' ' && c < utf8.RuneSelf }

// isPadding includes the Ctrl-Z with which DOS programs end a file.
func isPadding(r rune) bool { return frame.IsBlank(r) || r == 0x1a }

// endLine passes the line break at i, if there is one.
func (r *records) endLine(data []byte, i int) (int, error) {
	if !r.atEnd && (i == len(data) || i == len(data)-1 && data[i] == '\r') {
		return 0, errNeedMore
	}
	switch {
	case i == len(data):
		return i, nil
	case data[i] == '\r' && i+1 < len(data) && data[i+1] == '\n':
		i++
	case data[i] == '\r' && r.strict:
		return 0, errBareReturn
	}
	r.breaks++
	return i + 1, nil
}

// usedWidth counts the cells up to the last that is not empty.
func usedWidth[Cell string | []byte](cells []Cell) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}

// text gives the current record as one line, for a message.
func (r *records) text() []byte { return bytes.Join(r.fields, []byte{r.separator}) }

// texts copies the current record.
func (r *records) texts() []string {
	cells := make([]string, len(r.fields))
	for i, field := range r.fields {
		cells[i] = string(field)
	}
	return cells
}
