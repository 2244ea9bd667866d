package precise

import (
	"math"
	"sync"
)

// A table's column needs logarithms and exponentials by the million. These shorten the series with a table of values.
// They are sure of a result only if their error could not change how it rounds, so it is the one that power.go gives.

const tableSteps = 128

// rounded allows for a relative error of 2^-63, well above that of either way.
func rounded(high, low float64) (y float64, sure bool) {
	margin := float64(high * 0x1p-63)
	y = high + (low + margin)
	return y, y == high+(low-margin)
}

// A logEntry has a factor that brings a number near 1, and the logarithm of its inverse.
type logEntry struct {
	factor float64
	log    wideFloat
}

var logTable = sync.OnceValue(func() *[2 * tableSteps]logEntry {
	var table [2 * tableSteps]logEntry
	for i := tableSteps / 2; i < len(table); i++ {
		factor := tableSteps / float64(i)
		log := wideLog(factor)
		table[i] = logEntry{factor, wideFloat{-log.high, -log.low}}
	}
	return &table
})

// quickLog takes a positive, finite number.
func quickLog(x float64) (float64, bool) {
	const exponentOne, rootHalf = 1 << 52, 0x3fe6a09e667f3bcd
	bits := int64(math.Float64bits(x))
	k := (bits - rootHalf) >> 52
	m := math.Float64frombits(uint64(bits - k*exponentOne))
	entry := &logTable()[uint8(math.FMA(m, tableSteps, 0.5))]
	product := float64(m * entry.factor)
	r, rest := product-1, math.FMA(m, entry.factor, -product)
	square := float64(r * r)
	series := polynomial(r, 1.0/9, -1.0/8, 1.0/7, -1.0/6, 1.0/5, -1.0/4, 1.0/3)
	whole := float64(float64(k) * wideLn2.high)
	a := exactSum(whole, entry.log.high)
	b := exactSum(a.high, r)
	c := exactSum(b.high, -square/2)
	low := math.FMA(float64(k), wideLn2.low, math.FMA(float64(k), wideLn2.high, -whole)) + entry.log.low +
		a.low + b.low + c.low - math.FMA(r, r, -square)/2 + math.FMA(rest, square-r, rest)
	y, sure := rounded(c.high, math.FMA(square*r, series, low))
	return y, sure && bits >= exponentOne
}

// expTable has 2^(i/tableSteps - 1/2).
var expTable = sync.OnceValue(func() *[tableSteps]wideFloat {
	var table [tableSteps]wideFloat
	for i := range table {
		table[i] = smallExp(wideLn2.times(wideFloat{high: float64(i-tableSteps/2) / tableSteps}))
	}
	return &table
})

func quickExp(x float64) (float64, bool) {
	const normal = 700 // below this size, e^x is neither subnormal nor infinite
	if !(math.Abs(x) < normal) {
		return 0, false
	}
	n := math.RoundToEven(x * (tableSteps / math.Ln2))
	r, rest := math.FMA(-n, wideLn2.high/tableSteps, x), float64(-n*(wideLn2.low/tableSteps))
	steps := int64(n) + tableSteps/2
	power := expTable()[steps&(tableSteps-1)]
	tail := float64(r * r * polynomial(r, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 1.0/2))
	tail += math.FMA(rest, r+tail, rest)
	product := float64(power.high * r)
	sum := exactSum(power.high, product)
	low := sum.low + math.FMA(power.high, r, -product) + math.FMA(power.low, r+tail, power.low)
	y, sure := rounded(sum.high, math.FMA(power.high, tail, low))
	return y * math.Float64frombits(uint64(1023+(steps&^(tableSteps-1))/tableSteps)<<52), sure
}

// polynomial takes the coefficients from the highest power down.
func polynomial(x float64, coefficients ...float64) (sum float64) {
	for _, c := range coefficients {
		sum = math.FMA(sum, x, c)
	}
	return sum
}
