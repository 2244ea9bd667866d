package csv

import (
	"cmp"
	"fmt"
	"strings"
	"unsafe"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
)

// settle decides each column's type and decimal mark from the evidence of the first pass.
// It gathers in file the decimal marks that the columns of numbers show, and returns the readers that need a second pass.
func (f *File) settle(readers []*columnReader, file *evidence, rows int) (again []*columnReader, err error) {
	var numeric []*columnReader
	for _, r := range readers {
		if r.wanted == frame.String {
			continue
		}
		isText, err := f.isText(r)
		if err != nil {
			return nil, err
		}
		if r.asText != nil {
			r.column, r.odd, r.present = r.asText.column, r.asText.odd, 0
			continue
		}
		if isText {
			if err := f.options.Budget.Reserve(rows * frame.String.CellBytes()); err != nil {
				return nil, fmt.Errorf("reading %s: %w", f.source.path, err)
			}
			r.start(r.column.Name, frame.String, rows)
			again = append(again, r)
			continue
		}
		numeric = append(numeric, r)
		file.points.count += r.points.count
		file.commas.count += r.commas.count
		file.choices += r.choices
	}
	for _, r := range numeric {
		decimal, err := f.decimalOf(r, file)
		if err != nil {
			return nil, err
		}
		if r.finishNumbers(decimal, rows) {
			again = append(again, r)
		}
	}
	return again, nil
}

// finishNumbers gives a column of numbers its type, and reports whether it has to be read again.
func (r *columnReader) finishNumbers(decimal byte, rows int) bool {
	r.mark = decimal
	misread := decimal != r.decimal && r.ambiguous.count > 0
	fractions := r.fractions
	if misread && r.unit != '%' {
		// Each ambiguous cell changes sides. They are all written with one mark in any column that can be whole.
		if strings.IndexByte(r.ambiguous.text, decimal) >= 0 {
			fractions += r.ambiguous.count
		} else if !r.mixedAmbiguous {
			fractions -= r.ambiguous.count
		}
	}
	settled := frame.Int64
	if fractions > 0 || r.code && r.large {
		settled = frame.Float64
	}
	if misread || settled == frame.Int64 && r.large {
		r.decimal = decimal
		r.start(r.column.Name, settled, rows)
		return true
	}
	if c := r.column; settled == frame.Int64 {
		// In place, or a file of whole numbers would briefly take twice its memory.
		c.Type, c.Integers = frame.Int64, unsafe.Slice((*int64)(unsafe.Pointer(unsafe.SliceData(c.Numbers))), rows)
		for row, value := range c.Numbers {
			c.Integers[row] = int64(value)
		}
		c.Numbers = nil
	}
	return false
}

// isText tells a column of text from one of numbers, and refuses numbers with a stray text among them.
func (f *File) isText(r *columnReader) (bool, error) {
	switch {
	case !r.notAddresses && r.wanted != frame.Float64 && f.options.Decimal != ",":
		return true, nil
	case r.texts.count > 0 && (r.wanted == frame.Float64 || r.hasStrayText()):
		return false, f.strayError(r)
	case r.wanted == frame.Float64:
		return false, nil
	}
	return r.texts.count > 0 || r.numbers == 0 || r.code && r.fractions == 0, nil
}

// hasStrayText is true if the texts are a tenth of the cells at most, are one cell, or are a few words repeated
// among numbers that vary.
func (r *columnReader) hasStrayText() bool {
	texts := r.texts.count
	if r.numbers >= 9*texts || texts == 1 && r.numbers >= 2 {
		return true
	}
	if len(r.differentTexts) > fewTexts {
		return r.fractions > texts
	}
	return len(r.differentValues) > 2*len(r.differentTexts)+2
}

func (f *File) cellError(r *columnReader, w witness, format string, args ...any) error {
	return fmt.Errorf("%s, line %d, column %s: %s %s",
		f.source.path, w.line, report.Quote(r.column.Name), report.Quote(w.text), fmt.Sprintf(format, args...))
}

func (f *File) strayError(r *columnReader) error {
	if r.wanted == frame.Float64 && r.texts.line == f.firstRow {
		return f.cellError(r, r.texts, "is not a number; %s; else correct the cell", f.ifHeader())
	}
	if r.wanted == frame.Float64 {
		return f.cellError(r, r.texts, "is not a number, and this column has to hold numbers; correct the cell")
	}
	fixes := fmt.Sprintf("correct the cell, or pass missing_values: List(%s) if it means no value, "+
		"or text: List(%s) if the column is text", report.Quote(r.texts.text), report.Quote(r.column.Name))
	switch {
	case isTotal(r.texts.text):
		fixes = "remove the line if it holds totals; else " + fixes
	case r.texts.line == f.firstRow:
		fixes = f.ifHeader() + "; else " + fixes
	case r.texts.count == 1 && r.texts.line == f.header.line+1:
		fixes += fmt.Sprintf(". If the whole line holds units, remove it; if it holds the names, pass header_line: %d",
			r.texts.line)
	}
	return f.cellError(r, r.texts, "is not a number, but %d other cells of the column are; %s", r.numbers, fixes)
}

// manyChoices cells such as "1,3", with no "3,1" or "12,5" anywhere, look like a survey's answers and not like decimals.
const manyChoices = 20

// decimalOf takes a column's decimal mark from the caller, else from its own cells, else from the other columns.
func (f *File) decimalOf(r *columnReader, file *evidence) (byte, error) {
	asText := fmt.Sprintf("text: List(%s)", report.Quote(r.column.Name))
	switch {
	case r.otherUnit.count > 0:
		return 0, f.cellError(r, r.otherUnit,
			"has another unit than %s on line %d; convert the column to one, or pass %s",
			report.Quote(r.firstUnit.text), r.firstUnit.line, asText)
	case r.unit == '%' && r.bare.count > 0:
		return 0, f.cellError(r, r.bare, "has no percent sign, but %s on line %d has; write them alike, or pass %s",
			report.Quote(r.firstUnit.text), r.firstUnit.line, asText)
	case f.options.Decimal != "":
		if wrong := r.only(otherMark(r.decimal)); wrong.count > 0 {
			return 0, f.cellError(r, *wrong, "is not a number with decimal: %q; correct the cell or the argument, "+
				"or pass %s too", f.options.Decimal, asText)
		}
		return r.decimal, nil
	case r.points.count > 0 && r.commas.count > 0:
		rare, common := r.points, r.commas
		if common.count < rare.count {
			rare, common = common, rare
		}
		return 0, f.cellError(r, rare, "has another decimal mark than %s on line %d; write them alike, or pass %s",
			report.Quote(common.text), common.line, asText)
	case r.commas.count > 0 && f.separator == ',' && file.points.count > 0:
		return 0, f.cellError(r, r.commas, "has a decimal comma, but other columns have decimal points; "+
			"write them alike, or pass %s", asText)
	case f.separator == ',' && r.choices >= manyChoices && file.choices == file.commas.count:
		return 0, f.cellError(r, r.commas, `may be a number or a list of choices; pass decimal: "," or %s`, asText)
	case r.commas.count > 0:
		return ',', nil
	case r.points.count > 0 || r.ambiguous.count == 0:
		return '.', nil
	}
	return f.guessDecimal(r, file)
}

// guessDecimal is for a column whose only marks are in cells such as 1.234, which can be read both ways.
func (f *File) guessDecimal(r *columnReader, file *evidence) (byte, error) {
	written := byte('.')
	if strings.Contains(r.ambiguous.text, ",") {
		written = ','
	}
	switch {
	case file.points.count > 0 && file.commas.count == 0:
		return '.', nil
	case file.commas.count > 0 && file.points.count == 0 && written == '.' && (f.separator == ',' || f.separator == '\t'):
		f.keptPoint = cmp.Or(f.keptPoint, r)
		return '.', nil
	case file.commas.count > 0 && file.points.count == 0:
		return ',', nil
	case f.separator == ',':
		return '.', nil
	case r.longWhole && !r.mixedAmbiguous:
		return written, nil
	case written == '.' && f.separator != ';' && !r.shortWhole && !r.mixedAmbiguous:
		return '.', nil
	}
	var asPoint, asComma number
	asPoint.parse([]byte(r.ambiguous.text), '.')
	asComma.parse([]byte(r.ambiguous.text), ',')
	return 0, f.cellError(r, r.ambiguous,
		`is ambiguous: pass decimal: "." to read it as %s, or decimal: "," to read it as %s`,
		frame.FormatNumber(asPoint.value), frame.FormatNumber(asComma.value))
}
