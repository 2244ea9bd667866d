package csv

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const wordBytes = 8

// minusWidth spares a branch, as signWidth does.
var minusWidth = [256]uint8{'-': 1}

// parseSimple reads a cell such as -12 or 3.25, a word at a time, and gives it as mantissa / 10^places without its sign.
// digits counts those before the mark. It is 0 for any other cell, for one of too many digits, and for one that has not
// a word of capacity after it.
func parseSimple(cell []byte, decimal byte) (mantissa uint64, digits, places int) {
	if len(cell) == 0 || cap(cell)-len(cell) < wordBytes {
		return 0, 0, 0
	}
	cell = cell[minusWidth[cell[0]]:]
	word := binary.LittleEndian.Uint64(cell[:wordBytes]) ^ eightZeros
	digits = min(bits.TrailingZeros64(notDigits(word))/8, len(cell))
	mantissa = joinDigits(word << ((64 - 8*digits) & 63))
	if digits == wordBytes {
		if digits, mantissa = readDigits(cell, digits, mantissa); digits > 15 {
			return 0, 0, 0
		}
	}
	if digits == len(cell) {
		return mantissa, digits, 0
	}
	rest := cell[digits+1:]
	places = len(rest)
	if cell[digits] != decimal || places == 0 || digits+places > 19 && (places > 19 || mantissa > 0) {
		return 0, 0, 0
	}
	var wrong uint64
	for ; len(rest) >= wordBytes; rest = rest[wordBytes:] {
		word = binary.LittleEndian.Uint64(rest) ^ eightZeros
		mantissa, wrong = 1e8*mantissa+joinDigits(word), wrong|notDigits(word)
	}
	word = (binary.LittleEndian.Uint64(rest[:wordBytes]) ^ eightZeros) << 8 << ((56 - 8*len(rest)) & 63)
	if wrong|notDigits(word) != 0 {
		return 0, 0, 0
	}
	return mantissa*powersOfFive[len(rest)]<<len(rest) + joinDigits(word), digits, places
}

// withSign gives -value if minus is 1, and value if it is 0.
func withSign(value float64, minus int) float64 {
	return math.Float64frombits(math.Float64bits(value) | uint64(minus)<<63)
}
