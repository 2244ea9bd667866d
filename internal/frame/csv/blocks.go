package csv

import (
	"errors"
	"io"
	"math/bits"
	"slices"

	"aner-kernel/internal/memory"
	"aner-kernel/internal/tasks"
)

// A block is the rows in one buffer's worth of a file.
type block struct {
	text  []byte
	stops []uint64 // as markStops gives them
	cells []span   // row after row
	width int
	lines []int
	end   error // what comes after its rows, if not more rows: io.EOF or a fault
}

// A span is the place of a cell in a block's text.
type span struct{ start, end uint32 }

func (s span) in(text []byte) []byte { return text[s.start:s.end] }

func (s span) isEmpty() bool { return s.start == s.end }

func (b *block) cell(row, position int) []byte { return b.cells[row*b.width+position].in(b.text) }

// A rowRule says which of a file's records are rows.
type rowRule interface {
	// isPlainRow is a quick test, which may be false of a row. The record is then split again, and goes to isRow.
	isPlainRow(text []byte, cells []span) bool
	// isRow judges the current record, and leaves a row with at least a field for each column.
	isRow(r *records) (bool, error)
}

// A splitter cuts a file into blocks.
type splitter struct {
	*records
	rule  rowRule
	width int
}

// fewCells are read sooner than another thread starts.
const fewCells = 4096

// eachBlock runs so many jobs on each block, and then done. The jobs are shared among the threads while the next block
// is split. One block is finished before the next is begun, so the number of threads changes nothing.
func (s splitter) eachBlock(threads, jobs int, do func(job int, b *block) error, done func(b *block) error) error {
	current, next := &block{text: s.buffer, width: s.width}, &block{width: s.width}
	for s.splitBlock(current); ; current, next = next, current {
		sharing := 1
		if len(current.cells) > fewCells {
			sharing = threads
		}
		err := tasks.Run(sharing, 1+jobs, func(task int) error {
			if task > 0 {
				return do(task-1, current)
			}
			if current.end == nil {
				s.splitBlock(next)
			}
			return nil
		})
		if err != nil {
			return err
		}
		if err := done(current); err != nil || errors.Is(current.end, io.EOF) {
			return err
		}
		if current.end != nil {
			return current.end
		}
	}
}

// splitBlock reads on into the block's own buffer.
func (s splitter) splitBlock(b *block) {
	b.cells, b.lines, s.buffer = b.cells[:0], b.lines[:0], b.text
	b.end = s.fill()
	b.text, b.stops = s.buffer, b.stops[:0]
	if b.end == nil && s.separator != ' ' {
		words := max(0, len(s.unread)-1) / 64 // so that each stop has a byte after it
		b.stops = slices.Grow(b.stops, words)[:words]
		markStops(b.stops, b.text, s.separator)
	}
	for ; b.end == nil; b.end = s.addRecord(b) {
		s.addPlainRows(b)
	}
	if errors.Is(b.end, errNeedMore) {
		b.end = nil
	}
}

// offset is that of the next record in the buffer.
func (r *records) offset() int { return cap(r.buffer) - cap(r.unread) }

// addRecord adds the next record, if it is a row. Its fields may differ from its text, so they are written over it.
func (s splitter) addRecord(b *block) error {
	at := s.offset()
	if err := s.nextBuffered(); err != nil {
		return err
	}
	isRow, err := s.rule.isRow(s.records)
	if !isRow || err != nil {
		return err
	}
	for _, field := range s.fields[:s.width] {
		start := at
		at += copy(b.text[at:], field)
		if b.cells, err = memory.Append(s.budget, b.cells, span{uint32(start), uint32(at)}); err != nil {
			return err
		}
	}
	b.lines = append(b.lines, s.line)
	return nil
}

// addPlainRows takes rows for as long as each is one line whose cells are as they are written, but for quotes around
// them. That is nearly all of a large file. It looks only at the bytes that need a decision.
func (s splitter) addPlainRows(b *block) {
	s.line, s.breaks = s.line+s.breaks, 0
	start := s.offset()
	text, cells, n := b.text[:start+len(s.unread)], b.cells[:cap(b.cells)], len(b.cells)
	separator := s.separator
	var quoted bool
	var closed int // the bytes between the cell and what ends it: a quote, a CR or both
	passed := uint64(1)<<(start%64) - 1
	for word := start / 64; word < len(b.stops) && n+64 <= len(cells); word, passed = word+1, 0 {
		for stops := b.stops[word] &^ passed; stops != 0; stops &= stops - 1 {
			i := 64*word + bits.TrailingZeros64(stops)
			c := text[i]
			if c == separator && !quoted {
				cells[n] = span{uint32(start), uint32(i - closed)}
				n, start, closed = n+1, i+1, 0
				continue
			}
			switch after := text[i+1]; {
			case c == '"' && quoted && s.endsField[after]:
				quoted, closed = false, 1
			case c == '"' && !quoted && i == start:
				quoted, start = true, i+1
			case c == '\r' && after == '\n' && !quoted:
				closed++
			case c == '\n' && !quoted:
				cells[n] = span{uint32(start), uint32(i - closed)}
				row := cells[len(b.cells) : n+1]
				if len(row) > mostCells || !s.rule.isPlainRow(text, row) {
					return
				}
				n, start, closed = len(b.cells)+s.width, i+1, 0
				b.cells, b.lines = b.cells[:n], append(b.lines, s.line)
				s.unread = text[start:]
				s.line++
			case c == '"' || c == '\r' || c == '\n':
				return
			case !s.strict && (i == start || s.endsField[after] || after == '"'): // it may be padding
				return
			}
		}
	}
}
