package csv

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// This file has the two loops that meet every byte of a large file. simple_amd64.s has a twin of each.

const wordBytes = 8

// markStops sets a bit for each byte that is the separator, is below '#', as quotes, spaces and line breaks are, or is
// outside ASCII. The text has 64 bytes for each word of stops.
func markStops(stops []uint64, text []byte, separator byte) {
	if hasAVX2 {
		markStopsAVX2(stops, text, separator)
		return
	}
	const ones, highs, gather = 0x0101010101010101, 0x8080808080808080, 0x0002040810204081
	separators := ones * uint64(separator)
	for i := range stops {
		var found uint64
		for at, part := 0, (*[64]byte)(text[64*i:]); at < len(part); at += wordBytes {
			word := binary.LittleEndian.Uint64(part[at:])
			low := word &^ highs
			// Adding 0x7f to seven bits sets the eighth unless they are all 0; adding 0x5d does unless they are below '#'.
			ordinary := ((low ^ separators) + 0x7f*ones) & (low + 0x5d*ones) &^ word
			found = found>>8 | (highs&^ordinary)*gather&(0xff<<56)
		}
		stops[i] = found
	}
}

// A simple is a cell such as -12 or 3.25, whose size is mantissa / 10^places.
type simple struct {
	mantissa uint64
	digits   uint8 // before the mark, up to 15; 0 if the cell is not simple
	places   uint8
	minus    uint8 // 1 or 0
}

func (s *simple) value() float64 { return s.signed(movePoint(s.mantissa, int(s.places))) }

func (s *simple) signed(size float64) float64 {
	return math.Float64frombits(math.Float64bits(size) | uint64(s.minus)<<63)
}

// parseSimples reads every stride-th cell. It may decline one that is simple: with many digits, or near an end of text.
func parseSimples(to []simple, text []byte, cells []span, stride int, decimal byte) {
	if hasAVX2 {
		parseSimplesAVX2(to, text, cells, stride, decimal)
		return
	}
	for i := range to {
		to[i] = parseSimple(cells[i*stride].in(text), decimal)
	}
}

// minusWidth spares a branch, as signWidth does.
var minusWidth = [256]uint8{'-': 1}

func parseSimple(cell []byte, decimal byte) simple {
	if len(cell) == 0 || cap(cell)-len(cell) < wordBytes {
		return simple{}
	}
	minus := minusWidth[cell[0]]
	cell = cell[minus:]
	word := binary.LittleEndian.Uint64(cell[:wordBytes]) ^ eightZeros
	digits := min(bits.TrailingZeros64(notDigits(word))/8, len(cell))
	if digits == 0 {
		return simple{}
	}
	mantissa := joinDigits(word << ((64 - 8*digits) & 63))
	if digits == wordBytes {
		if digits, mantissa = readDigits(cell, digits, mantissa); digits > 15 {
			return simple{}
		}
	}
	if digits == len(cell) {
		return simple{mantissa, uint8(digits), 0, minus}
	}
	places := len(cell) - digits - 1
	if cell[digits] != decimal || places == 0 || digits+places > 19 && (places > 19 || mantissa > 0) {
		return simple{}
	}
	end, mantissa := readManyDigits(cell, digits+1, mantissa)
	if end < len(cell) {
		return simple{}
	}
	return simple{mantissa, uint8(digits), uint8(places), minus}
}

// A simples holds the cells of some rows of a column.
type simples [128]simple

// parse reads a column from a row of a block on, as far as there is room.
func (s *simples) parse(b *block, row, position int, decimal byte) []simple {
	to := s[:min(len(s), len(b.lines)-row)]
	parseSimples(to, b.text, b.cells[row*b.width+position:], b.width, decimal)
	return to
}
