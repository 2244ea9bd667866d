package csv

import "aner-kernel/internal/frame"

// addUsual does what add would for the usual cells of a column, which need less noted once some like them have been
// seen. It starts at a row of a block, and says how many it took. parsed has a place for each that it may take, and for
// a column of numbers their values.
func (r *columnReader) addUsual(b *block, row int, parsed []simple) int {
	switch {
	case r.column.Type == frame.String && r.missingText == nil && r.missing.given == nil && !r.interner.changed:
		return r.addKnownTexts(b, row, len(parsed))
	case r.column.Type != frame.Float64 || !r.notAddresses || r.missing.numeric:
	case r.texts.count > 0 && !r.verbatim:
		return r.countTexts(b, row, len(parsed))
	case r.texts.count == 0 && r.bare.count > 0:
		return r.addSimples(b, row, parsed)
	}
	return 0
}

func (r *columnReader) addSimples(b *block, row int, parsed []simple) (n int) {
	numbers, marks := r.column.Numbers, r.only(r.decimal)
	var wholeDigits uint // a bit for each length
	for ; n < len(parsed); n++ {
		s := &parsed[n]
		if s.mantissa < leastMantissa[s.digits][s.places] {
			break
		}
		if s.places == 0 {
			wholeDigits |= 1 << (s.digits & 15)
			numbers = append(numbers, s.signed(float64(int64(s.mantissa))))
			continue
		}
		if r.fractions++; s.places != 3 && s.digits+s.places+s.minus > 2 && marks.count > 0 {
			marks.count++
		} else {
			ambiguous := s.places == 3 && s.digits <= 3 && s.mantissa >= 1000
			r.noteMark(ambiguous, r.decimal, b.cell(row+n, r.position), b.lines[row+n])
		}
		numbers = append(numbers, s.signed(movePoint(s.mantissa, int(s.places))))
	}
	r.column.Numbers = numbers
	r.numbers, r.present = r.numbers+n, r.present+n
	r.shortWhole, r.longWhole = r.shortWhole || wholeDigits&0b1111 != 0, r.longWhole || wholeDigits>>4 != 0
	return n
}

// leastMantissa, by digits and places, is that of a simple cell that is not padded with zeros, as 007 is.
var leastMantissa = func() (least [16][24]uint64) {
	for digits := range least {
		for places := range least[digits] {
			if zeros := digits + places - 1; digits == 0 || digits > 1 && zeros > 19 {
				least[digits][places] = 1<<64 - 1
			} else if digits > 1 {
				least[digits][places] = powersOfFive[zeros] << zeros
			}
		}
	}
	return least
}()

func (r *columnReader) countTexts(b *block, row, most int) (n int) {
	for ; n < most; n++ {
		cell := b.cell(row+n, r.position)
		if !cannotBeNumber(cell) || r.missing.has(cell) {
			break
		}
		r.noteText(cell, b.lines[row+n])
	}
	return n
}

func (r *columnReader) addKnownTexts(b *block, row, most int) (n int) {
	texts := r.column.Texts
	for ; n < most; n++ {
		text, known := r.interner.find(b.cell(row+n, r.position))
		if !known || text == "" {
			break
		}
		texts = append(texts, text)
	}
	r.column.Texts = texts
	return n
}
