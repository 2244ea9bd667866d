// Package rng makes seeded values that are permanent and the same on every machine.
//
// Each value is a pure function of a seed and a counter (Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel
// random numbers: as easy as 1, 2, 3"). Changing anything here changes users' results.
package rng

import (
	"math"
	"math/bits"
)

// A Use is the last word of the counter. It keeps apart the values that one seed gives for different purposes.
type Use uint32

// The uses. Their numbers are permanent.
const (
	TensorUniform     Use = 0
	TensorNormal      Use = 1
	ScalarInteger     Use = 2
	ScalarUniform     Use = 3
	ScalarNormal      Use = 4
	TensorPermutation Use = 5
	Weights           Use = 6  // the lane is the layer
	Split             Use = 7  // the lane is the class
	EpochOrder        Use = 8  // the lane is the epoch
	Direction         Use = 9  // for gradient checks
	Sample            Use = 10 // of a table's rows
	Dropout           Use = 11 // draw n is the seed of a network's dropout layer n
	Groups            Use = 12 // the order in which groups of rows are held out
	Importance        Use = 13 // the lane is the repeat
)

// A Stream is an endless sequence of independent draws, any of which can be read at any time.
type Stream struct {
	Seed uint64
	Use  Use
	Lane uint32
}

// Numbered returns the stream whose counters end in a number of 64 bits, which takes the place of a lane and a use.
func Numbered(seed, number uint64) Stream {
	return Stream{Seed: seed, Lane: uint32(number), Use: Use(number >> 32)}
}

// Words returns the 128 bits of a draw.
func (s Stream) Words(draw uint64) [4]uint32 {
	return philox(uint32(draw), uint32(draw>>32), s.Lane, uint32(s.Use), uint32(s.Seed), uint32(s.Seed>>32))
}

// Uint64 returns the first 64 bits of a draw.
func (s Stream) Uint64(draw uint64) uint64 {
	w := s.Words(draw)
	return join(w[0], w[1])
}

// Uniform returns a value in [0, 1).
func (s Stream) Uniform(draw uint64) float64 { return unit(s.Uint64(draw)) }

// Symmetric returns a value in [-scale, scale).
func (s Stream) Symmetric(draw uint64, scale float64) float64 {
	return float64((float64(2*s.Uniform(draw)) - 1) * scale)
}

// Normal returns a standard normal value, by the Box-Muller transform.
func (s Stream) Normal(draw uint64) float64 {
	w := s.Words(draw)
	radius := math.Sqrt(-2 * log(1-unit(join(w[0], w[1]))))
	return float64(radius * CosPi(2*unit(join(w[2], w[3]))))
}

// PermuteFrom fills order with a shuffle of 0 to len(order) - 1. Its first done elements are from an earlier call, so
// a long one can be made in parts.
func PermuteFrom[T int | int32 | float64](s Stream, order []T, done int) {
	for i := done; i < len(order); i++ {
		j, _ := bits.Mul64(s.Uint64(uint64(i)), uint64(i)+1)
		order[i] = order[j]
		order[j] = T(i)
	}
}

// SplitMix64 returns the output of one SplitMix64 step from state.
func SplitMix64(state uint64) uint64 {
	z := state + 0x9E3779B97F4A7C15
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

// The constants of Philox4x32-10, for assembly that computes many draws at once.
const (
	Rounds      = 10
	Multiplier0 = 0xD2511F53
	Multiplier1 = 0xCD9E8D57
	KeyStep0    = 0x9E3779B9
	KeyStep1    = 0xBB67AE85
)

func philox(c0, c1, c2, c3, k0, k1 uint32) [4]uint32 {
	for range Rounds {
		p0, p1 := uint64(c0)*Multiplier0, uint64(c2)*Multiplier1
		c0, c1, c2, c3 = uint32(p1>>32)^c1^k0, uint32(p1), uint32(p0>>32)^c3^k1, uint32(p0)
		k0 += KeyStep0
		k1 += KeyStep1
	}
	return [4]uint32{c0, c1, c2, c3}
}

func join(high, low uint32) uint64 { return uint64(high)<<32 | uint64(low) }

func unit(bits uint64) float64 { return float64(float64(bits>>11) * 0x1p-53) }
