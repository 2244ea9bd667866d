package cpu

import (
	"context"

	"aner-kernel/internal/backend/cpu/internal/kernel"
	"aner-kernel/internal/backend/cpu/internal/workers"
)

// A network's first layer has too few weights to fill the vectors of a product. So ConvolveWeights lays its vectors
// along the pixels, where neither the unfolded x nor y's gradient needs turning.
//
// Order of summation. The strips are those of Convolve. Each lane keeps its own sums through a part, and the lanes
// are then added like any row.

func (j *convolveWeightsJob[T]) isWorthCorrelating() bool {
	const maxChannels, minPixels = 7, 128
	return j.kernels.Correlate != nil && j.channels <= maxChannels && j.taps <= sharedDepth && j.pixels >= minPixels
}

func (j *convolveWeightsJob[T]) doCorrelated(ctx context.Context, task int, scratch *workers.Scratch) bool {
	const tile = kernel.CorrelateTile
	first, group, strips, _ := j.outer.block(task / j.inner.tasks)
	filter, slice, filters, _ := j.inner.block(task % j.inner.tasks)
	channel, _, channels, _ := j.slices.block(slice)
	taps, images, weights := j.taps/j.tapRows, j.stacks/j.groups, channels*j.taps
	lines := j.lines[:roundUp(weights, tile)] // the sums of any spare lines and rows are not used
	pairs := len(lines) * roundUp(filters, tile)
	forPiece, forMoves := j.width*j.slices.height*taps, movesRoom[T](j.width, taps)
	room := arena[T](workers.Borrow[T](scratch, roomFor(pairs*j.lanes, pairs, forPiece, forMoves)))
	m, vectors, sums := multiplier[T]{Set: j.kernels}, room.take(pairs*j.lanes), room.take(pairs)
	unfolded := kernel.Dense(room.take(forPiece), taps*j.width)
	route := kernel.Route[T]{To: unfolded, Rows: channels, Moves: asMoves(room.take(forMoves)), Pick: &j.pick}
	clear(vectors)

	for i := first; i < first+strips && ctx.Err() == nil; i++ {
		pixel, stack := i/images*j.strip, i%images*j.groups+group
		pixels := min(j.strip, j.pixels-pixel)
		if i == first || stack == group {
			route.Moves = j.plan(route.Moves, piece{pixel, pixels + j.overhang, 0, taps})
		}
		route.From = j.x.At(stack*j.channels+channel, 0)
		m.route(&route)
		for f := 0; f < filters; f += tile {
			row := func(i int) *T { return j.y.At(stack*j.filters+filter+min(f+i, filters-1), pixel).First }
			m.Correlate(&vectors[f*len(lines)*j.lanes], row(0), row(1), row(2), unfolded.First, lines, pixels)
		}
	}
	m.EachRow[kernel.Sum](&sums[0], kernel.Dense(vectors, j.lanes), pairs, j.lanes)
	out, finite := j.part(first).At(group*j.filters+filter, channel*j.taps), ctx.Err() == nil
	for f := range filters {
		row := out.Row(f, weights)
		for line := range row {
			row[line] = sums[(f-f%tile)*len(lines)+line*tile+f%tile]
		}
		finite = finite && kernel.Finite(row)
	}
	return finite
}
