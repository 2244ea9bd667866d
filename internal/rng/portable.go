package rng

import "math"

// The functions of package math differ in their last bits between architectures, and Go fuses a*b + c on some.
// These use only correctly rounded operations, and float64(…) around each product forbids the fusing.

// log returns the natural logarithm of a positive x, from the series of 2·atanh((m-1)/(m+1)) for m near 1.
func log(x float64) float64 {
	mantissa, exponent := math.Frexp(x)
	if mantissa < math.Sqrt2/2 {
		mantissa, exponent = float64(2*mantissa), exponent-1
	}
	s := (mantissa - 1) / (mantissa + 1)
	square, series := float64(s*s), 0.0
	for odd := 23.0; odd >= 1; odd -= 2 {
		series = float64(series*square) + 1/odd
	}
	return float64(float64(exponent)*math.Ln2) + float64(2*s*series)
}

// CosPi returns cos(π·x) for x in [0, 2], with the same bits on every machine.
func CosPi(x float64) float64 {
	if x > 1 {
		x = 2 - x
	}
	if x > 0.5 {
		return -CosPi(1 - x)
	}
	if x > 0.25 {
		angle := float64(math.Pi * (0.5 - x))
		return float64(angle * taylor(angle, 19))
	}
	return taylor(float64(math.Pi*x), 18)
}

// taylor sums the series of cos(angle) if the last power is even, and of sin(angle)/angle if it is odd.
func taylor(angle float64, lastPower int) float64 {
	square, series := float64(angle*angle), 1.0
	for power := lastPower; power > 1; power -= 2 {
		series = 1 - float64(series*square)/float64(power*(power-1))
	}
	return series
}
