// Package precise has the functions of single numbers that package math computes poorly.
package precise

import "math"

// Go's math.Pow can be thousands of units in the last place off, and on amd64 its Exp overflows early and its Log
// misreads subnormal numbers. The functions here work in twice the precision and round once. They thus nearly always
// give the nearest Float64, as C and Python do, and give the same on every machine.

// A wideFloat is the exact sum of a number and a far smaller one.
type wideFloat struct{ high, low float64 }

var wideLn2 = wideFloat{0.6931471805599453, 2.3190468138462996e-17}

// beyondExp is a size of x from which e^x is 0 or infinite.
const beyondExp = 800

// Pow gives x to the power y.
func Pow(x, y float64) float64 {
	if !isOrdinary(x) || !isOrdinary(y) || x == -1 || x < 0 && y != math.Trunc(y) {
		return math.Pow(x, y)
	}
	size := wideLog(math.Abs(x)).times(wideFloat{high: y}).exp()
	if x < 0 && math.Mod(y, 2) != 0 {
		return -size
	}
	return size
}

// Exp gives e to the power x.
func Exp(x float64) float64 {
	if y, sure := quickExp(x); sure {
		return y
	}
	return wideFloat{high: x}.exp()
}

// Log gives the natural logarithm of x.
func Log(x float64) float64 {
	if !isOrdinary(x) || x < 0 {
		return math.Log(x)
	}
	if y, sure := quickLog(x); sure {
		return y
	}
	return wideLog(x).high
}

func isOrdinary(x float64) bool { return x != 0 && math.Abs(x) <= math.MaxFloat64 }

// wideLog writes x as m × 2^k with m near 1, and sums ln m = 2(s + s³/3 + s⁵/5 + …), where s = (m − 1)/(m + 1).
func wideLog(x float64) wideFloat {
	m, k := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, k = 2*m, k-1
	}
	s := wideFloat{high: m - 1}.over(exactSum(m, 1))
	square, sum := s.times(s), wideFloat{}
	for n := 29.0; n > 7; n -= 2 { // these terms are too small to need a low part
		sum.high = math.FMA(sum.high, square.high, 1/n)
	}
	for n := 7.0; n > 0; n -= 2 {
		sum = sum.times(square).plus(wideFloat{high: 1}.over(wideFloat{high: n}))
	}
	return sum.times(wideFloat{2 * s.high, 2 * s.low}).plus(wideLn2.times(wideFloat{high: float64(k)}))
}

// exp writes a as r + k ln 2 with r near 0.
func (a wideFloat) exp() float64 {
	if !(math.Abs(a.high) < beyondExp) {
		return math.Exp(a.high)
	}
	k := math.Round(a.high / math.Ln2)
	return math.Ldexp(smallExp(a.plus(wideLn2.times(wideFloat{high: -k}))).high, int(k))
}

// smallExp sums e^r = 1 + r(1 + r/2(1 + r/3(…))).
func smallExp(r wideFloat) wideFloat {
	sum := wideFloat{high: 1}
	for n := 17.0; n > 4; n-- { // as in wideLog
		sum.high = math.FMA(sum.high, r.high/n, 1)
	}
	for n := 4.0; n > 0; n-- {
		sum = sum.times(r.over(wideFloat{high: n})).plus(wideFloat{high: 1})
	}
	return sum
}

func exactSum(a, b float64) wideFloat {
	sum := a + b
	fromB := sum - a
	return wideFloat{sum, a - (sum - fromB) + (b - fromB)}
}

func (a wideFloat) plus(b wideFloat) wideFloat {
	sum := exactSum(a.high, b.high)
	return exactSum(sum.high, sum.low+a.low+b.low)
}

func (a wideFloat) times(b wideFloat) wideFloat {
	product := float64(a.high * b.high) // the conversion keeps Go from fusing it with a later sum
	if math.IsInf(product, 0) {
		return wideFloat{high: product}
	}
	return exactSum(product, math.FMA(a.high, b.low, math.FMA(a.low, b.high, math.FMA(a.high, b.high, -product))))
}

func (a wideFloat) over(b wideFloat) wideFloat {
	quotient := a.high / b.high
	rest := math.FMA(-quotient, b.low, math.FMA(-quotient, b.high, a.high)+a.low)
	return wideFloat{quotient, rest / b.high}
}
