package cpu

import (
	"context"

	"aner-kernel/internal/backend"
	"aner-kernel/internal/backend/cpu/internal/kernel"
	"aner-kernel/internal/backend/cpu/internal/workers"
)

// ConvolveWeights multiplies pieces of the unfolded x by the transposed strips of y's gradient.
// The usual windows have faster ways: convolve_turned.go for many channels, and convolve_correlated.go for few.
//
// Order of summation. A plane of y is cut into the fewest equal strips of at most 256 pixels, and each is summed from
// zero in order. Those sums are listed by strip and then by image. The list is cut into at most 64 equal parts, whose
// number depends on the window alone; each part is added in order, and then the parts are.

const (
	maxParts        = 64
	partElements    = 1 << 19 // in all the parts' sums
	partWork        = 1 << 18 // the least that is worth a part
	filtersPerBlock = 128
)

// A convolveWeightsJob has a task for each part of each block of the weights.
type convolveWeightsJob[T kernel.Float] struct {
	convolution[T]
	outer, inner grid           // of the list × the groups, and of filters × slices
	sums         kernel.View[T] // a row of all the weights for each part

	correlates         bool
	bandRows, bandCols int // of the padded x under a strip, if it is turned
}

func (e *engine[T]) convolveWeights(ctx context.Context, op *backend.Op) bool {
	j, w := &e.convolvingWeights, op.Window()
	if isDepthwise(&w) {
		return e.convolveDepthwiseWeights(ctx, op)
	}
	j.describe(e.kernels, &w, &op.In[0], &op.In[1], &op.Out[0], op.Input(2))
	if j.correlates = j.isWorthCorrelating(); j.correlates {
		j.layOut(w)
	} else {
		j.strip = evenly(j.pixels, kernel.MaxDepth)
		j.unfolder = newUnfolder(&w, e.kernels.Lanes, paddedStride(j.strip), false)
		j.considerTurning()
	}
	j.inner = newGrid(j.filters, j.slices.tasks, min(j.filters, filtersPerBlock), 1)

	out, work := elements[T](&op.Out[0]), j.stacks*j.work(j.pixels)
	blocks, list := j.groups*j.inner.tasks, w.Images*ceilDiv(j.pixels, j.strip)
	parts := max(1, min(maxParts/blocks, partElements/len(out), work/blocks/partWork))
	j.outer = newGrid(list, j.groups, ceilDiv(list, parts), 1)
	parts, j.sums = ceilDiv(list, j.outer.height), kernel.Dense(out, len(out))
	if parts > 1 {
		sums, loan := borrow[T](e.scheduler, &e.partials, parts*len(out))
		defer e.scheduler.repay(loan)
		j.sums = kernel.Dense(sums, len(out))
	}
	finite := e.scheduler.run(ctx, j, parts*blocks, work)
	if finite && parts > 1 {
		e.kernels.EachColumn[kernel.Sum](&out[0], j.sums, parts, len(out))
		finite = kernel.Finite(out)
	}
	*j = convolveWeightsJob[T]{}
	return finite
}

func (j *convolveWeightsJob[T]) Do(ctx context.Context, task int, scratch *workers.Scratch) bool {
	switch {
	case j.correlates:
		return j.doCorrelated(ctx, task, scratch)
	case j.bandRows > 0:
		return j.doTurned(ctx, task, scratch)
	}
	first, group, strips, _ := j.outer.block(task / j.inner.tasks)
	filter, slice, filters, _ := j.inner.block(task % j.inner.tasks)
	channel, tap, channels, taps := j.slices.block(slice)
	rows, stride, images := channels*taps, paddedStride(filters), j.stacks/j.groups
	forMoves := movesRoom[T](j.strip, taps)
	size := roomFor(multiplierRoom, rows*j.width, j.strip*stride, rows*stride, forMoves)
	room := arena[T](workers.Borrow[T](scratch, size))
	m, unfolded := newMultiplier(j.kernels, &room), room.matrix(rows, j.width)
	turned, sum := room.matrix(j.strip, stride), room.matrix(rows, stride)
	route := kernel.Route[T]{To: unfolded, Rows: channels, Moves: asMoves(room.take(forMoves)), Pick: &j.pick}
	route.To.RowStride *= taps

	for i := first; i < first+strips; i++ {
		pixel, stack := i/images*j.strip, i%images*j.groups+group
		pixels := min(j.strip, j.pixels-pixel)
		if i == first || stack == group {
			route.Moves = j.plan(route.Moves, piece{pixel, pixels, tap, taps})
		}
		route.From = j.x.At(stack*j.channels+channel, 0)
		m.route(&route)
		m.Transpose(turned, j.y.At(stack*j.filters+filter, pixel), filters, pixels)
		if !m.multiply(sum, unfolded, turned, rows, filters, pixels, i > first) || ctx.Err() != nil {
			return false
		}
	}
	m.Transpose(j.part(first).At(group*j.filters+filter, channel*j.taps+tap), sum, rows, filters)
	return true
}

// part returns the sums, laid out like the weights, of the part that starts at a place in the list.
func (j *convolveWeightsJob[T]) part(first int) kernel.View[T] {
	return kernel.View[T]{First: j.sums.At(first/j.outer.height, 0).First, RowStride: j.weights.RowStride, ColStride: 1}
}
