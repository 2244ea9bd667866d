package csv

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/memory"
)

// sampleRows bounds how much of a file is looked at to find its separator and its header.
const sampleRows = 200

// A sampleRow is a record that is not empty.
type sampleRow struct {
	line, next int // where it starts, and where the next record does
	cells      []string
}

// A sample is the start of a file, split at one separator.
type sample struct {
	separator byte
	firstLine int
	rows      []sampleRow
	broken    []brokenRow // rows whose quotes make no sense with this separator
	empty     []sampleRow // rows of separators alone
	spaced    bool        // they do if spaces are the separator
	tooWide   error       // of the row that ended the sample
}

func (s sample) text(row sampleRow) string { return strings.Join(row.cells, string(s.separator)) }

type brokenRow struct {
	line int
	text string
	err  error
}

// readHead gives the first lines of the text, enough of them to tell a header from a title.
func (f *File) readHead(ctx context.Context, fromLine int) (head []byte, err error) {
	s := f.source
	r := newRecords(ctx, f.options.Budget, s.text(), s.path, ',')
	if err := r.skipTo(fromLine); err != nil {
		return nil, err
	}
	in := io.MultiReader(bytes.NewReader(r.unread), r.in)
	for size := 64 << 10; ; size *= 2 {
		if err := f.options.Budget.Reserve(len(head) + size); err != nil {
			return nil, fmt.Errorf("reading %s: %w", s.path, err)
		}
		head = append(make([]byte, 0, len(head)+size), head...)
		n, err := io.ReadFull(in, head[len(head):cap(head)])
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, fmt.Errorf("cannot read %s: %w", s.path, err)
		}
		head = head[:len(head)+n]
		if n < size || len(head) >= longestRecord/4 {
			return head, nil
		}
		if bytes.Count(head, []byte("\n")) > 20 || bytes.Count(head, []byte("\r")) > 20 {
			return head[:bytes.LastIndexAny(head, "\r\n")+1], nil
		}
	}
}

// declaredSeparator reads the "sep=;" line that Excel understands.
func declaredSeparator(head []byte) (byte, bool) {
	line := head
	if end := bytes.IndexAny(head, "\r\n"); end >= 0 {
		line = head[:end]
	}
	line = bytes.TrimPrefix(line, []byte(`"`))
	if len(line) < 5 || !bytes.EqualFold(line[:4], []byte("sep=")) || !canSeparate(line[4]) {
		return 0, false
	}
	return line[4], len(bytes.Trim(line[5:], "\",; \t")) == 0
}

func canSeparate(c byte) bool { return (isVisibleASCII(c) || c == ' ' || c == '\t') && c != '"' }

// A sampler splits the start of a file. After an error its samples mean nothing.
type sampler struct {
	ctx       context.Context
	budget    *memory.Budget
	path      string
	head      []byte
	firstLine int
	err       error
}

func (p *sampler) take(separator byte) sample {
	s := sample{separator: separator, firstLine: p.firstLine}
	r := newRecords(p.ctx, p.budget, nil, p.path, separator)
	r.unread, r.atEnd, r.line = p.head, true, p.firstLine
	for len(s.rows)+len(s.broken) < sampleRows && p.err == nil {
		rest := r.unread
		err := r.next()
		switch {
		case errors.Is(err, io.EOF):
			return s
		case errors.Is(err, errTooWide):
			s.tooWide = err
			return s
		case err != nil:
			s.broken = append(s.broken, brokenRow{r.line, string(around(rest, 0)), err})
			r.breaks = 0
			_ = r.skipTo(r.line + 1) // cannot fail: all the input is in memory
		case usedWidth(r.fields) > 0:
			size := len(r.fields)*frame.String.CellBytes() + len(rest) - len(r.unread)
			if p.err = cmp.Or(p.ctx.Err(), p.budget.Reserve(size)); p.err == nil {
				s.rows = append(s.rows, sampleRow{r.line, r.line + r.breaks, r.texts()})
			}
		case len(r.fields) > 1 && len(s.empty) < sampleRows:
			s.empty = append(s.empty, sampleRow{line: r.line, cells: make([]string, min(len(r.fields), sampleRows))})
		}
	}
	return s
}

// chooseSeparator takes the one that gives the most rows of one width. Decimal commas can make commas tie with
// semicolons, so a tie goes to the one that gives more numbers, and then to the one that gives more columns.
// The rival is another that splits every row alike, or noSeparator; tied says that it gives as many numbers.
func (p *sampler) chooseSeparator() (best sample, rival byte, tied bool) {
	var bestScore []float64
	var tooWide error
	numbers := map[byte]float64{}
	const usual = ";\t,|"
	for _, separator := range []byte(usual) {
		s := p.take(separator)
		score := s.score()
		if slices.Compare(score, bestScore) > 0 {
			best, bestScore = s, score
		}
		if score != nil && int(score[0]) == len(s.rows)+len(s.broken) {
			numbers[separator] = score[1]
		}
		tooWide = cmp.Or(tooWide, s.tooWide)
	}
	if bestScore != nil && !best.isOneColumnOfDecimals() {
		for _, separator := range []byte(usual) {
			if share, fits := numbers[separator]; fits && separator != best.separator {
				return best, separator, share == bestScore[1]
			}
		}
		return best, noSeparator, false
	}
	if tooWide != nil {
		return sample{tooWide: tooWide}, noSeparator, false
	}
	whole := p.take(noSeparator)
	whole.spaced = len(whole.broken) > 0 && len(p.take(' ').broken) == 0
	return whole, noSeparator, false
}

// noSeparator splits a file of one column. A text never holds it.
const noSeparator = 0

// score is nil if the separator does not make a table: the file's lower rows, below any title, are mostly not split.
func (s sample) score() []float64 {
	isSplit := func(row sampleRow) bool { return len(row.cells) > 1 }
	first := slices.IndexFunc(s.rows, isSplit)
	if first < 0 {
		return nil
	}
	split := slices.DeleteFunc(slices.Clone(s.rows), func(row sampleRow) bool { return !isSplit(row) })
	if 2*len(split) < len(s.rows)-first || len(split) == 1 && first > 0 {
		return nil
	}
	width, rows := mostCommon(split, func(row sampleRow) int { return len(row.cells) })
	numbers, cells := 0, 0
	for _, row := range split {
		numbers += countNumbers(row.cells)
		cells += len(row.cells)
	}
	return []float64{float64(rows), float64(numbers) / float64(cells), float64(width)}
}

// isOneColumnOfDecimals is true of one name above rows such as 1,5.
func (s sample) isOneColumnOfDecimals() bool {
	if s.separator != ',' || len(s.rows[0].cells) > 1 {
		return false
	}
	return !slices.ContainsFunc(s.rows[1:], func(row sampleRow) bool {
		return len(row.cells) > 2 || !isNumber(strings.Join(row.cells, ","))
	})
}

// mostCommon gives the commonest measure of the rows, the largest if several tie, and how many rows have it.
func mostCommon(rows []sampleRow, measure func(sampleRow) int) (value, count int) {
	counts := map[int]int{}
	for _, row := range rows {
		m := measure(row)
		counts[m]++
		if counts[m] > count || counts[m] == count && m > value {
			value, count = m, counts[m]
		}
	}
	return value, count
}

func isNumber(cell string) bool {
	var n number
	return n.parse([]byte(cell), '.') || n.parse([]byte(cell), ',')
}

func countNumbers(cells []string) int {
	count := 0
	for _, cell := range cells {
		if isNumber(cell) {
			count++
		}
	}
	return count
}

// looksSpaced is true of a single column whose rows are several numbers or quoted texts with spaces between them.
func (s sample) looksSpaced() bool {
	if s.separator != noSeparator {
		return false
	}
	if len(s.broken) > 0 {
		return s.spaced
	}
	if len(s.rows) < 2 {
		return false
	}
	last := s.rows[len(s.rows)-1].cells[0]
	words := strings.Fields(last)
	if len(words) < 2 || 2*countNumbers(words) < len(words) || isNumber(last) {
		return false
	}
	return !slices.ContainsFunc(s.rows, func(row sampleRow) bool {
		return len(strings.Fields(row.cells[0])) != len(words)
	})
}
