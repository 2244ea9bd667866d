package parquet

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"aner-kernel/internal/calendar"
	"aner-kernel/internal/frame"

	"github.com/google/uuid"
)

// A reading says how stored values become cells. With neither word nor text, they are stored as a column has them.
type reading struct {
	kind    *frame.Type                         // nil if it is refused, or has no value to show a type
	word    func(stored []byte) (int64, remark) // an integer, or a Float64's bits
	text    func(stored []byte) (string, remark)
	note    remark // holds for the whole column
	refusal string
}

func littleEndian(b []byte) (n uint64) {
	for _, digit := range slices.Backward(b) {
		n = n<<8 | uint64(digit)
	}
	return n
}

// signed reads an INT32 or an INT64.
func signed(b []byte) int64 {
	if len(b) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(b)))
	}
	return int64(binary.LittleEndian.Uint64(b))
}

func unsignedWord(b []byte) (int64, remark) {
	n := signed(b)
	if len(b) == 4 {
		return int64(uint32(n)), none
	}
	return n, remarkIf(n < 0, beyondInt64)
}

func floatWord(x float64) (int64, remark) {
	switch {
	case math.IsNaN(x):
		return 0, notANumber
	case math.IsInf(x, 0):
		return 0, infinite
	}
	return int64(math.Float64bits(x)), none
}

func float32Word(b []byte) (int64, remark) {
	return floatWord(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
}

func float16Word(b []byte) (int64, remark) {
	bits := int(binary.LittleEndian.Uint16(b))
	sign, exponent, fraction := float64(1-bits>>15*2), bits>>10&31, bits&1023
	switch {
	case exponent == 31 && fraction != 0:
		return 0, notANumber
	case exponent == 31:
		return 0, infinite
	case exponent > 0:
		fraction += 1024
	}
	return floatWord(sign * math.Ldexp(float64(fraction), max(exponent, 1)-25))
}

// mostDecimalDigits is above the 76 of Arrow's widest decimal.
const mostDecimalDigits = 100

// decimalReading is for an integer with so many of its digits after the point. In bytes it is big-endian.
func decimalReading(scale int, inInteger bool) reading {
	r := reading{kind: frame.Int64}
	if scale > 0 {
		r = reading{kind: frame.Float64, note: decimalAsFloat}
	}
	r.word = func(b []byte) (int64, remark) {
		var n int64
		fits := true
		if inInteger {
			n = signed(b)
		} else if n, fits = bigEndian(b); len(b) > mostDecimalDigits {
			return 0, beyondInt64
		}
		switch {
		case scale == 0:
			return n, remarkIf(!fits, beyondInt64)
		case fits:
			return scaled(n, scale)
		}
		wide := new(big.Int).SetBytes(b)
		if int8(b[0]) < 0 {
			wide.Sub(wide, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
		return scaledDigits(wide.String(), scale)
	}
	return r
}

func bigEndian(b []byte) (n int64, fits bool) {
	if len(b) > 0 && int8(b[0]) < 0 {
		n = -1
	}
	for _, digit := range b {
		if n<<8>>8 != n {
			return 0, false
		}
		n = n<<8 | int64(digit)
	}
	return n, true
}

// scaled gives the Float64 that is nearest to n / 10^scale.
func scaled(n int64, scale int) (int64, remark) {
	// Both operands are exact, and 15 digits always survive.
	if -1e15 < n && n < 1e15 && scale <= 22 {
		return floatWord(float64(n) / math.Pow10(scale))
	}
	return scaledDigits(strconv.FormatInt(n, 10), scale)
}

func scaledDigits(digits string, scale int) (int64, remark) {
	x, _ := strconv.ParseFloat(digits+"e-"+strconv.Itoa(scale), 64) // mostDecimalDigits keeps it in range
	printed, _, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, 64), "e")
	same := strings.Trim(strings.Replace(printed, ".", "", 1), "-0") == strings.Trim(digits, "-0")
	return int64(math.Float64bits(x)), remarkIf(!same, digitsLost)
}

func durationReading(unit time.Duration) reading {
	scale := len(strconv.Itoa(int(time.Second/unit))) - 1
	return reading{
		kind: frame.Float64, note: durationAsSeconds,
		word: func(b []byte) (int64, remark) { return scaled(signed(b), scale) },
	}
}

// intervalSeconds reads months, days and milliseconds.
func intervalSeconds(b []byte) (int64, remark) {
	if signed(b[:4]) != 0 {
		return 0, hasMonths
	}
	return scaled(signed(b[4:8])*int64(calendar.Day/1000)+int64(binary.LittleEndian.Uint32(b[8:])), 3)
}

const (
	firstTime = int64(calendar.FirstDate) * int64(calendar.Day)
	lastTime  = int64(calendar.LastDate+1)*int64(calendar.Day) - 1
)

func within(n, first, last int64) (int64, remark) {
	if n < first || n > last {
		return 0, outsideCalendar
	}
	return n, none
}

func dateWord(b []byte) (int64, remark) {
	return within(signed(b), int64(calendar.FirstDate), int64(calendar.LastDate))
}

func timestampReading(unit time.Duration, zoned bool) reading {
	r := reading{kind: frame.Time, note: remarkIf(zoned, zoneToUTC)}
	switch unit {
	case time.Millisecond:
		r.word = func(b []byte) (int64, remark) {
			n, remark := within(signed(b), firstTime/1000, lastTime/1000)
			return n * 1000, remark
		}
	case time.Microsecond:
		r.word = func(b []byte) (int64, remark) { return within(signed(b), firstTime, lastTime) }
	default:
		r.word = func(b []byte) (int64, remark) {
			if n := signed(b); n != math.MaxInt64 && n > -math.MaxInt64 { // DuckDB's infinities
				return microseconds(n)
			}
			return 0, outsideCalendar
		}
	}
	return r
}

// microseconds rounds down, so that a time keeps its second and its day.
func microseconds(nanoseconds int64) (int64, remark) {
	rest := nanoseconds % 1000
	return nanoseconds/1000 + rest>>63, remarkIf(rest != 0, nanosecondsLost)
}

// int96Word reads nanoseconds of the day, and a Julian day.
func int96Word(b []byte) (int64, remark) {
	const julianEpoch = 2_440_588
	day, dayRemark := within(signed(b[8:])-julianEpoch, int64(calendar.FirstDate), int64(calendar.LastDate))
	clock, clockRemark := microseconds(signed(b[:8]))
	n, sumRemark := within(day*int64(calendar.Day)+clock, firstTime, lastTime)
	if dayRemark != none || sumRemark != none {
		return 0, outsideCalendar
	}
	return n, clockRemark
}

func clockReading(unit time.Duration) reading {
	return reading{kind: frame.String, note: clockAsText, text: func(b []byte) (string, remark) {
		switch n, day := signed(b), int64(24*time.Hour/unit); {
		case n < 0 || n > day:
			return "", notAClock
		case n == day:
			return "24:00:00", none
		default:
			return time.Unix(0, n*int64(unit)).UTC().Format("15:04:05.999999999"), none
		}
	}}
}

func uuidText(b []byte) (string, remark) { return uuid.UUID(b).String(), none }
