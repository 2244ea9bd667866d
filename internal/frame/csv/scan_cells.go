package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"aner-kernel/internal/calendar"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
)

// A strictColumn turns the cells at one position of a strict file into the type that is declared for them.
type strictColumn struct {
	file     *strictFile
	field    frame.Field
	position int
	budget   *memory.Budget

	column   *frame.Column // of the current batch
	fault    error         // of the cell after its last
	zoned    witness
	interner interner

	_ [128]byte // another thread works on the one that lies next in memory
}

// read adds a block's cells, up to the first that it cannot.
func (c *strictColumn) read(b *block) {
	switch c.field.Type {
	case frame.String:
		readCells(c, b, &c.column.Texts, c.text, nil)
	case frame.Float64:
		readCells(c, b, &c.column.Numbers, c.number, appendNumbers)
	case frame.Int64:
		readCells(c, b, &c.column.Integers, c.integer, appendIntegers)
	case frame.Bool:
		readCells(c, b, &c.column.Integers, c.truth, nil)
	case frame.Date:
		readCells(c, b, &c.column.Integers, c.date, nil)
	case frame.Time:
		readCells(c, b, &c.column.Integers, c.time, nil)
	}
}

var simplesPool = sync.Pool{New: func() any { return new(simples) }}

// readCells gives each cell to parse, but for the runs that appendSimple takes, if it is not nil.
func readCells[T any](
	c *strictColumn, b *block, to *[]T, parse func(cell []byte, line int) (T, error), appendSimple func([]T, []simple) []T,
) {
	values, first, token, nullable := *to, len(*to), c.file.MissingToken, c.field.Nullable
	if first+len(b.lines) > cap(values) {
		if c.fault = c.budget.Reserve((2*first + len(b.lines)) * c.field.Type.CellBytes()); c.fault != nil {
			return
		}
		values = slices.Grow(values, first+len(b.lines))
	}
	if _, tokenIsNumber := ParseNumber(token); nullable && tokenIsNumber {
		appendSimple = nil
	}
	var parsed *simples
	if appendSimple != nil {
		parsed = simplesPool.Get().(*simples)
		defer simplesPool.Put(parsed)
	}
	for row, parsedTo := 0, 0; row < len(b.lines); row = len(values) - first {
		if appendSimple != nil {
			if row == parsedTo {
				parsedTo += len(parsed.parse(b, row, c.position, '.'))
			}
			start := row / len(parsed) * len(parsed)
			if values = appendSimple(values, parsed[row-start:parsedTo-start]); len(values)-first > row {
				continue
			}
		}
		var value T
		var err error
		if cell := b.cell(row, c.position); nullable && string(cell) == token {
			c.column.MarkMissing(len(values))
		} else if value, err = parse(cell, b.lines[row]); err != nil {
			c.fault = c.explain(err, b, row)
			break
		}
		values = append(values, value)
	}
	*to = values
}

func appendNumbers(numbers []float64, cells []simple) []float64 {
	for i := 0; i < len(cells) && cells[i].digits > 0; i++ {
		numbers = append(numbers, cells[i].value())
	}
	return numbers
}

func appendIntegers(integers []int64, cells []simple) []int64 {
	for i := 0; i < len(cells) && cells[i].digits > 0 && cells[i].places == 0; i++ {
		integers = append(integers, int64(cells[i].mantissa)*(1-2*int64(cells[i].minus)))
	}
	return integers
}

func (c *strictColumn) text(cell []byte, _ int) (string, error) {
	if text, ok := c.interner.find(cell); ok {
		return text, nil
	}
	if !utf8.Valid(cell) {
		return "", fmt.Errorf(`%s is not UTF-8; pass encoding: "windows-1252" if it is Windows-1252, and %s`,
			report.Quote(string(cell)), useReadCSV)
	}
	if c.file.decode != nil && bytes.Contains(cell, []byte(undecodable)) {
		return "", fmt.Errorf("%s has bytes that are not %s; pass another encoding",
			report.Quote(string(cell)), c.file.Encoding)
	}
	return c.interner.add(cell, c.budget)
}

func (*strictColumn) number(cell []byte, _ int) (float64, error) {
	var n number
	if !n.parsePlain(cell, '.') {
		return 0, strconv.ErrSyntax
	}
	return n.value, nil
}

func (*strictColumn) integer(cell []byte, _ int) (int64, error) {
	return strconv.ParseInt(string(cell), 10, 64)
}

func (*strictColumn) truth(cell []byte, _ int) (int64, error) {
	if truth, ok := frame.ParseBool(borrow(cell)); ok {
		return truth, nil
	}
	return 0, strconv.ErrSyntax
}

func (*strictColumn) date(cell []byte, _ int) (int64, error) {
	day, err := calendar.ParseDate(borrow(cell))
	return int64(day), err
}

func (c *strictColumn) time(cell []byte, line int) (int64, error) {
	t, zoned, err := calendar.ParseTime(borrow(cell))
	if zoned && err == nil {
		c.zoned.see(cell, line)
	}
	return int64(t), err
}

// explain words the error of a cell that is not of its column's type.
func (c *strictColumn) explain(err error, b *block, row int) error {
	t, token, cell := c.field.Type, c.file.MissingToken, string(b.cell(row, c.position))
	_, isPlain := ParseNumber(cell)
	trimmed := strings.TrimFunc(cell, frame.IsBlank)
	fix := "correct the cell"
	switch {
	case t == frame.String:
		return err
	case !slices.ContainsFunc(b.cells[row*b.width:][:b.width], func(s span) bool { return !s.isEmpty() }):
		fix = "the row is empty, and " + useReadCSV
	case cell == token:
		fix = "it is the missing_token, but the column is not nullable"
	case trimmed == "" || isUsualMissing([]byte(trimmed)):
		fix = fmt.Sprintf("only the missing_token, %q, is missing, and only in a nullable column", token)
	case b.lines[row] == 1 && !isDigit(cell[0]) && !isNumber(trimmed):
		fix = "if the line is a header, leave out names; else correct the cell"
	case t == frame.Bool:
		fix = `a Bool is true, false, t or f in any letter case, or 1 or 0; declare the column "String" for other words`
	case t == frame.Date || t == frame.Time:
		return fmt.Errorf(`%w; for another format, declare the column "String" and use to_%s`,
			err, strings.ToLower(t.String()))
	case isPlain:
		fix = `declare the column "Float64" or "String"`
	case isNumber(trimmed):
		fix = "it has spaces, a decimal comma, a thousands separator or a unit, and " + useReadCSV
	}
	return fmt.Errorf("%s is not a valid %s; %s", report.Quote(cell), t, fix)
}
