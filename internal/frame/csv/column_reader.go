package csv

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unsafe"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
)

// readState is what the columns of one file share.
type readState struct {
	missing      missingWords
	missingText  map[string]bool // nil if the caller gave none
	decimalGiven bool
	verbatim     bool
	budget       *memory.Budget
	capacity     int // at least as many rows as there are
}

// A witness is the first cell of some sort in a column, and how many there are.
type witness struct {
	count int
	line  int
	text  string
}

func (w *witness) see(cell []byte, line int) {
	if w.count++; w.count == 1 {
		w.line, w.text = line, string(cell)
	}
}

func (w *witness) seeRecord(r *records) {
	if w.count++; w.count == 1 {
		w.line, w.text = r.line, string(r.text())
	}
}

func (w *witness) join(later witness) {
	if later.count += w.count; w.count == 0 {
		*w = later
	}
	w.count = later.count
}

func (w witness) String() string { return fmt.Sprintf("%s on line %d", report.Quote(w.text), w.line) }

// evidence is what the first pass learnt about a column.
type evidence struct {
	numbers, fractions int
	texts              witness
	differentTexts     []string  // up to fewTexts+1 of them
	differentValues    []float64 // up to fewValues+1, once there is a text
	points, commas     witness   // numbers only with that decimal mark
	choices            int       // of those with a comma, the two rising digits such as 1,3
	ambiguous          witness
	mixedAmbiguous     bool // some of those have a point and some a comma
	shortWhole         bool // a number below 1000 with no mark, as among numbers with thousands separators
	longWhole          bool // a number from 1000 with no mark, so thousands are not set apart
	large              bool // a whole number that a Float64 may not hold exactly
	code               bool // a whole number that is really a code: 02134, or too long for an Int64
	unit               rune
	firstUnit          witness
	otherUnit          witness
	bare               witness // the first number but 0 that has no unit
	notAddresses       bool    // some cell is not an IPv4 address
}

// onlyChoices is true if there are decimal commas, and each could as well part two choices.
func (e *evidence) onlyChoices() bool { return e.choices > 0 && e.choices == e.commas.count }

const (
	fewTexts  = 3
	fewValues = 2*fewTexts + 2
)

// A columnReader turns the cells at one position into a Column.
type columnReader struct {
	*readState
	evidence
	position int
	wanted   *frame.Type        // nil leaves it to the cells
	decimal  byte               // the mark to try first
	mark     byte               // the decimal mark, once it is settled
	present  int                // numbers in this pass
	odd      *[oddities]witness // of this pass, once there is any
	column   *frame.Column
	interner interner
	asText   *columnReader // reads the same cells, if the first block showed that they can only be text

	_ [128]byte // another thread counts in the reader that lies next in memory
}

const readerBytes = frame.ColumnBytes + int(unsafe.Sizeof(columnReader{}))

// start begins a pass.
func (r *columnReader) start(name string, t *frame.Type, capacity int) {
	r.column, r.interner = frame.NewColumn(name, t, capacity), interner{room: internerRoom, normalize: !r.verbatim}
	r.present, r.odd = 0, nil
}

func (r *columnReader) startAsText() error {
	if err := r.budget.Reserve(r.capacity*frame.String.CellBytes() + readerBytes); err != nil {
		return err
	}
	r.asText = &columnReader{readState: r.readState, position: r.position}
	r.asText.start(r.column.Name, frame.String, r.capacity)
	return nil
}

func (r *columnReader) add(cell []byte, line int) error {
	switch r.column.Type {
	case frame.String:
		return r.addText(cell, line)
	case frame.Int64:
		return r.addInteger(cell, line)
	default:
		r.addNumber(cell, line)
		return nil
	}
}

func (r *columnReader) addText(cell []byte, line int) (err error) {
	c := r.column
	text, known := r.interner.find(cell)
	if !known {
		text, err = r.interner.add(cell, r.budget)
	}
	switch {
	case len(cell) == 0 || r.missingText != nil && r.missingText[text]:
		c.MarkMissing(len(c.Texts))
		text = ""
	case r.missingText == nil && r.missing.given != nil && r.missing.has(cell):
		r.see(notMissing, cell, line)
	case r.interner.changed && text != string(cell):
		r.see(normalized, cell, line)
	}
	c.Texts = append(c.Texts, text)
	return err
}

func (r *columnReader) addInteger(cell []byte, line int) error {
	c := r.column
	var n number
	if !r.readNumber(&n, cell, line) {
		c.AppendMissing()
		return nil
	}
	value, ok := parseInteger(cell, r.decimal)
	if !ok {
		return errors.New("the file changed while it was being read; try again")
	}
	c.Integers = append(c.Integers, value)
	return nil
}

func (r *columnReader) addNumber(cell []byte, line int) {
	c := r.column
	var n number
	switch isNumber := r.readNumber(&n, cell, line); {
	case r.texts.count > 0: // the column is text or an error, and its numbers only say which
		for row, value := range c.Numbers {
			if !c.IsMissing(row) {
				r.noteValue(value)
			}
		}
		if c.Numbers, c.Missing = nil, nil; isNumber {
			r.noteValue(n.value)
		}
	case isNumber:
		c.Numbers = append(c.Numbers, n.value)
	default:
		if len(c.Missing) == 0 {
			c.FirstMissingWord = string(cell)
		}
		c.MarkMissing(len(c.Numbers))
		c.Numbers = append(c.Numbers, 0)
	}
}

// readNumber notes what the cell is, and reports whether it is a number.
func (r *columnReader) readNumber(n *number, cell []byte, line int) bool {
	if len(cell) == 0 || r.missing.numeric && r.missing.has(cell) {
		return false
	}
	decimal := r.decimal
	if !n.parse(cell, decimal) {
		if r.missing.has(cell) {
			if r.missing.given == nil && isDoubtful(cell) {
				r.see(doubtfulWord, cell, line)
			}
			return false
		}
		if decimal = otherMark(decimal); !n.parse(cell, decimal) {
			r.noteText(cell, line)
			return false
		}
	}
	isMissing := r.missing.numeric && r.missing.values[n.value] // -999.0, where -999 was given
	// -999.000 is still noted, so that it is read again if the point turns out to mark thousands.
	if !isMissing || n.ambiguous {
		r.noteNumber(n, decimal, cell, line)
	}
	if isMissing {
		return false
	}
	r.present++
	if n.formatted || n.padded || n.exponent && (!n.marked || n.value == 0) || n.digits > 15 || cell[0] == '+' {
		r.noteOddities(n, decimal, cell, line)
	}
	return true
}

func (e *evidence) noteNumber(n *number, decimal byte, cell []byte, line int) {
	e.numbers++
	if !e.notAddresses {
		e.notAddresses = !isAddress(cell)
	}
	switch {
	case n.ambiguous || n.marked:
		e.noteMark(n.ambiguous, decimal, cell, line)
	case n.whole:
		e.shortWhole, e.longWhole = e.shortWhole || n.digits <= 3, e.longWhole || n.digits > 3
	}
	switch {
	case !n.whole:
		e.fractions++
	case n.padded && n.digits >= 4 && isDigit(cell[0]):
		e.code = true
	case n.digits > 15:
		_, fits := parseInteger(cell, decimal)
		e.large, e.code = true, e.code || !fits
	}
	if n.unit != 0 {
		e.noteUnit(n.unit, cell, line)
	} else if e.bare.count == 0 && n.value != 0 {
		e.bare.see(cell, line)
	}
}

func (e *evidence) noteMark(ambiguous bool, decimal byte, cell []byte, line int) {
	if ambiguous {
		e.ambiguous.see(cell, line)
		e.mixedAmbiguous = e.mixedAmbiguous || slices.Contains(cell, ',') != strings.Contains(e.ambiguous.text, ",")
		return
	}
	e.only(decimal).see(cell, line)
	if len(cell) == 3 && cell[1] == ',' && cell[0] < cell[2] {
		e.choices++
	}
}

func (e *evidence) noteValue(value float64) {
	if len(e.differentValues) <= fewValues && !slices.Contains(e.differentValues, value) {
		e.differentValues = append(e.differentValues, value)
	}
}

// only gives the witness of the cells that are numbers under this decimal mark alone.
func (e *evidence) only(decimal byte) *witness {
	if decimal == '.' {
		return &e.points
	}
	return &e.commas
}

func (e *evidence) noteUnit(unit rune, cell []byte, line int) {
	if e.unit == 0 {
		e.unit = unit
	}
	if unit == e.unit {
		e.firstUnit.see(cell, line)
	} else {
		e.otherUnit.see(cell, line)
	}
}

func (e *evidence) noteText(cell []byte, line int) {
	e.texts.see(cell, line)
	if !e.notAddresses {
		e.notAddresses = !isAddress(cell)
	}
	if len(e.differentTexts) <= fewTexts && !slices.Contains(e.differentTexts, string(cell)) {
		e.differentTexts = append(e.differentTexts, string(cell))
	}
}

// isAddress is true of an IPv4 address, which may also pass for a number with points between its thousands.
func isAddress(cell []byte) bool {
	address, err := netip.ParseAddr(string(cell))
	return err == nil && address.Is4()
}
