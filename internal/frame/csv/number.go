package csv

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A number is a cell read under one decimal mark.
type number struct {
	value     float64
	digits    int  // before the decimal mark
	whole     bool // written with no fraction, exponent or percent sign
	padded    bool // starts with a zero that adds nothing, as in 02134
	marked    bool // has a point or a comma
	ambiguous bool // is also a number, a thousand times larger or smaller, under the other decimal mark
	exponent  bool
	formatted bool // has more than a sign, digits, the decimal mark and an exponent
	negated   bool // by a minus at its end, or by brackets
	unit      rune // a currency or percent sign
}

// powersOfFive are those that fit in a uint64.
var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

func isDigit(c byte) bool { return c-'0' <= 9 }

func otherMark(decimal byte) byte { return '.' + ',' - decimal }

// readDigits passes the digits at i, adding them to a mantissa that is right as long as it has not overflowed.
func readDigits(cell []byte, i int, mantissa uint64) (int, uint64) {
	for ; i < len(cell) && isDigit(cell[i]); i++ {
		mantissa = 10*mantissa + uint64(cell[i]-'0')
	}
	return i, mantissa
}

// readManyDigits is readDigits for a run that may be long. It takes eight digits at a time.
func readManyDigits(cell []byte, i int, mantissa uint64) (int, uint64) {
	for ; i+8 <= len(cell); i += 8 {
		digits := binary.LittleEndian.Uint64(cell[i:]) ^ eightZeros
		if !allDigits(digits) {
			return readDigits(cell, i, mantissa)
		}
		mantissa = 1e8*mantissa + joinDigits(digits)
	}
	if len(cell) >= 8 {
		// The rest is taken from the cell's last word, since a loop of varying length would be mispredicted.
		rest := len(cell) - i
		digits := (binary.LittleEndian.Uint64(cell[len(cell)-8:]) ^ eightZeros) &^ (math.MaxUint64 >> (8 * rest & 63))
		if allDigits(digits) {
			return len(cell), mantissa*powersOfFive[rest]<<rest + joinDigits(digits)
		}
	}
	return readDigits(cell, i, mantissa)
}

const eightZeros = 0x3030303030303030

// allDigits is true if no byte of the word is above 9.
func allDigits(word uint64) bool { return notDigits(word) == 0 }

// notDigits sets the high bit of the first byte that is above 9, and of none before it.
func notDigits(word uint64) uint64 { return (word | (word + 0x7676767676767676)) & 0x8080808080808080 }

// joinDigits gives the number that eight digits spell, adding them in pairs, fours and eights within one word.
func joinDigits(word uint64) uint64 {
	word = (10*word + word>>8) & 0x00ff00ff00ff00ff
	word = (100*word + word>>16) & 0x0000ffff0000ffff
	return (1e4*word + word>>32) & 0xffffffff
}

// signWidth spares a branch, which would often be mispredicted: signs come at random.
var signWidth = [256]uint8{'+': 1, '-': 1}

func skipSign(cell []byte, i int) int {
	if i < len(cell) {
		i += int(signWidth[cell[i]])
	}
	return i
}

// parsePlain reads a sign, digits, a fraction and an exponent. Unlike strconv it refuses inf, nan, 0x1p3 and 1_000.
func (n *number) parsePlain(cell []byte, decimal byte) bool {
	start := skipSign(cell, 0)
	mark, mantissa := readDigits(cell, start, 0)
	*n = number{digits: mark - start}
	end, fraction := mark, 0
	if mark < len(cell) && cell[mark] == decimal {
		end, mantissa = readManyDigits(cell, mark+1, mantissa)
		n.marked, fraction = true, end-mark-1
	}
	exponent, ok := 0, n.digits+fraction > 0
	if ok && end < len(cell) {
		exponent, ok = readExponent(cell[end:])
		n.exponent = true
	}
	if !ok {
		return false
	}
	n.whole = mark == len(cell)
	n.padded = n.digits > 1 && cell[start] == '0'
	n.ambiguous = fraction == 3 && end == len(cell) && n.digits >= 1 && n.digits <= 3 && cell[start] != '0'
	places := fraction - exponent
	if places >= 0 && places < len(powersOfFive) && fitsUint64(cell[start:end], n.marked) {
		var sign uint64
		if cell[0] == '-' {
			sign = 1 << 63
		}
		n.value = math.Float64frombits(sign | math.Float64bits(movePoint(mantissa, places)))
		return true
	}
	if n.marked && decimal != '.' {
		cell = append(make([]byte, 0, 32), cell...)
		cell[mark] = '.'
	}
	var err error
	n.value, err = strconv.ParseFloat(string(cell), 64)
	return err == nil
}

// readExponent reads all of text. A huge exponent comes out smaller, but still far out of range.
func readExponent(text []byte) (int, bool) {
	start := skipSign(text, 1)
	end, size := readDigits(text, start, 0)
	if text[0] != 'e' && text[0] != 'E' || end == start || end < len(text) {
		return 0, false
	}
	if end-start > 9 {
		size = 1e9
	}
	if text[1] == '-' {
		return -int(size), true
	}
	return int(size), true
}

// fitsUint64 is true of at most 19 digits, leaving out the zeros at the start and the decimal mark.
func fitsUint64(digits []byte, marked bool) bool {
	count := len(digits)
	if marked {
		count--
	}
	for i := 0; count > 19 && digits[i] <= '0'; i++ { // both marks come before '0' in ASCII
		if digits[i] == '0' {
			count--
		}
	}
	return count <= 19
}

// movePoint gives the Float64 nearest to mantissa / 10^places. Handing the text to strconv, which would scan it again,
// doubles the time that a file takes. 10^p is 5^p · 2^p: the first is divided out exactly, to 62 bits and a last bit
// that says whether anything remains, so that the conversion rounds once and rightly.
func movePoint(mantissa uint64, places int) float64 {
	divisor := powersOfFive[places]
	if mantissa < 1<<53 && places <= 18 { // both numbers are exact, so one division is too
		return float64(int64(mantissa)) / float64(int64(divisor<<places))
	}
	if mantissa == 0 {
		return 0
	}
	up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(divisor)
	mantissa <<= up
	quotient, remainder := bits.Div64(mantissa>>1, mantissa<<63, divisor<<down)
	quotient = quotient>>1 | quotient&1 | min(remainder, 1)
	const bias, fractionBits = 1023, 52
	return float64(int64(quotient)) * math.Float64frombits(uint64(bias+down-up-62-places)<<fractionBits)
}

// parse also reads numbers as spreadsheets format them: 1,234.5  1 234  −3  (12.50)  $5  12%.
func (n *number) parse(cell []byte, decimal byte) bool {
	if n.parsePlain(cell, decimal) {
		return true
	}
	if cannotBeNumber(cell) {
		return false
	}
	plain, unit, groups := unformat(cell, decimal)
	if plain == nil || !n.parsePlain(plain, decimal) {
		return false
	}
	n.unit, n.formatted = unit, true
	last, _ := utf8.DecodeLastRune(cell)
	n.negated = narrow(last) == '-' || narrow(last) == ')'
	if groups.byMark {
		n.ambiguous, n.marked = groups.count == 2 && n.whole, true
	}
	if unit == '%' {
		var hundredth number // moving the point rounds once, where dividing would round twice
		if !hundredth.parsePlain(append(plain, "e-2"...), decimal) {
			return false
		}
		n.value, n.whole = hundredth.value, false
	}
	return true
}

// neverInNumber has the visible ASCII characters that no number holds, however it is formatted.
var neverInNumber = func() (never [256]bool) {
	for c := '!'; c <= '~'; c++ {
		never[c] = !strings.ContainsRune("0123456789.,'+-()eE%$", c)
	}
	return never
}()

// cannotBeNumber is a quick test, which is true of most words and dates.
func cannotBeNumber(cell []byte) bool {
	for i, c := range cell {
		if neverInNumber[c] || c == '-' && i > 0 && i+1 < len(cell) && isDigit(cell[i-1]) && isDigit(cell[i+1]) {
			return true
		}
	}
	return false
}

// unformat rewrites a formatted number as a plain one. It gives nil for what cannot be a number.
func unformat(cell []byte, decimal byte) (plain []byte, unit rune, groups grouping) {
	const digits = "0123456789.,"
	if slices.ContainsFunc(cell, func(c byte) bool { return c >= utf8.RuneSelf }) {
		cell = bytes.Map(narrow, cell)
	}
	first, last := bytes.IndexAny(cell, digits), bytes.LastIndexAny(cell, digits)
	if first < 0 {
		return nil, 0, groups
	}
	negative, unit, ok := readAffixes(string(cell[:first]), string(cell[last+1:]))
	if !ok {
		return nil, 0, groups
	}
	if negative {
		plain = append(plain, '-')
	}
	plain, groups = ungroup(plain, cell[first:last+1], decimal)
	return plain, unit, groups
}

// narrow turns the full-width digits and signs of East Asian keyboards into ASCII.
func narrow(r rune) rune {
	if r >= '！' && r <= '～' {
		return r - '！' + '!'
	}
	return r
}

// readAffixes reads what stands before and after the digits: at most one sign and one unit.
func readAffixes(before, after string) (negative bool, unit rune, ok bool) {
	signed := strings.Contains(before, "(") && strings.Contains(after, ")")
	if signed {
		before, after, negative = strings.Replace(before, "(", "", 1), strings.Replace(after, ")", "", 1), true
	}
	for i, r := range before + after {
		leading := i < len(before)
		switch {
		case unicode.IsSpace(r):
		case !signed && (r == '-' || leading && strings.ContainsRune("+−–", r)): // ledgers write 12.50-
			signed, negative = true, r != '+'
		case unit == 0 && (unicode.Is(unicode.Sc, r) || r == '%' && !leading):
			unit = r
		default:
			return false, 0, false
		}
	}
	return negative, unit, true
}

// grouping says how the digits of a number were set apart.
type grouping struct {
	count  int
	byMark bool // by a point or a comma, not by a space or an apostrophe
}

// ungroup appends text without its thousands separators. Groups are of three, or as in India of two and a last of three.
func ungroup(plain, text []byte, decimal byte) ([]byte, grouping) {
	end, _ := readDigits(text, 0, 0)
	separator, size := utf8.DecodeRune(text[end:])
	groups := grouping{count: 1, byMark: separator == rune(otherMark(decimal))}
	if !groups.byMark && !strings.ContainsRune(" \u00a0\u202f\u2009'’", separator) {
		return append(plain, text...), groups
	}
	if end == 0 || end > 3 || text[0] == '0' {
		return nil, groups
	}
	mark := text[end : end+size]
	plain, text = append(plain, text[:end]...), text[end:]
	for bytes.HasPrefix(text, mark) {
		end, _ = readDigits(text, size, 0)
		width, isLast := end-size, !bytes.HasPrefix(text[end:], mark)
		if width != 3 && (width != 2 || isLast || separator != ',') {
			return nil, groups
		}
		plain, text = append(plain, text[size:end]...), text[end:]
		groups.count++
	}
	return append(plain, text...), groups
}

// parseInteger reads a whole number exactly, also beyond the 53 bits of a Float64.
func parseInteger(cell []byte, decimal byte) (int64, bool) {
	plain, _, _ := unformat(cell, decimal)
	value, err := strconv.ParseInt(string(plain), 10, 64)
	return value, err == nil
}

// ParseNumber reads a plain number with a decimal point.
func ParseNumber(text string) (float64, bool) {
	var n number
	ok := n.parsePlain([]byte(text), '.')
	return n.value, ok
}
