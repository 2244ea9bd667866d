package cpu

import (
	"context"
	"slices"

	"aner-kernel/internal/backend"
	"aner-kernel/internal/backend/cpu/internal/kernel"
	"aner-kernel/internal/backend/cpu/internal/workers"
)

// ConvolveBack multiplies the transposed weights by a strip of y, and folds that piece into x.
//
// Order of summation. An element of a piece adds its filters in slices of 256. An element of x adds its pieces in
// order of strip, and within a strip in order of tap, and the bias comes last. Where the strips begin depends on the
// window alone. A reversed window has the order of Convolve, with the filters for channels.

const (
	bandElements = 1 << 12 // in a band of rows of one plane, unless the window is too tall for that
	minBandReach = 8       // rows of y under two bands are multiplied twice, so a band is many windows high
	sumElements  = 1 << 16 // in the bands of one task
)

// A convolveBackJob has a task for each band of a few channels of a few stacks. It sums them in working memory,
// where a move may touch a vector's worth on either side.
type convolveBackJob[T kernel.Float] struct {
	convolution[T]
	scheduler    *scheduler
	outer, inner grid // of stacks, and of channels × rows of x
}

func (e *engine[T]) convolveBack(ctx context.Context, op *backend.Op) bool {
	j, w := &e.convolvingBack, op.Window()
	if isWorthReversing(&w) {
		return e.convolveReversed(ctx, op)
	}
	j.describe(e.kernels, &w, &op.Out[0], &op.In[0], &op.In[1], op.Input(2))
	j.unfolder = newUnfolder(&w, e.kernels.Lanes, paddedStride(j.strip), true)
	if isDepthwise(&w) {
		j.tapStride = 0
	}

	work := j.stacks * (j.work(j.pixels) + j.channels*j.x.RowStride)
	threads, shared := e.scheduler.threadsFor(work), max(0, (w.Down.Size-1)*w.Down.Dilation+1-w.Down.Stride)
	rows := evenly(w.Down.In, max(1, bandElements/w.Across.In, minBandReach*shared))
	rows = min(w.Down.In, roundUp(rows, w.Down.Stride))
	band, bands := rows*w.Across.In, ceilDiv(w.Down.In, rows)
	channels := min(j.slices.height, sumElements/band, j.channels*j.stacks*bands/threads)
	j.scheduler, j.inner = e.scheduler, newGrid(j.channels, w.Down.In, evenly(j.channels, max(1, channels)), rows)
	stacks := j.stacksPerTask(j.work(j.pixels)/j.inner.tasks, j.inner.tasks, threads)
	j.outer = newGrid(j.stacks, j.inner.tasks, max(1, min(stacks, sumElements/(band*j.inner.height))), 1)
	finite := e.scheduler.run(ctx, j, j.outer.tasks, work)
	*j = convolveBackJob[T]{}
	return finite
}

func (j *convolveBackJob[T]) Do(ctx context.Context, task int, scratch *workers.Scratch) bool {
	firstStack, block, stacks, _ := j.outer.block(task)
	channel, row, channels, rows := j.inner.block(block)
	band := rows * j.across.In
	stride := paddedStride(band + kernel.MaxLanes)
	forPiece, forMoves := j.width*channels*j.slices.width, movesRoom[T](j.strip, j.slices.width)
	forSums := kernel.MaxLanes + stacks*channels*stride
	borrowed, loan := borrow[T](j.scheduler, scratch, roomFor(multiplierRoom, forPiece, forMoves, forSums))
	defer j.scheduler.repay(loan)
	room := arena[T](borrowed)
	m, unfolded := newMultiplier(j.kernels, &room), kernel.Dense(room.take(forPiece), j.width)
	route := kernel.Route[T]{From: unfolded, Rows: channels, Moves: asMoves(room.take(forMoves)), Pick: &j.pick}
	clear(room[:forSums])
	sums := kernel.Dense(room[kernel.MaxLanes:], stride)

	u := j.unfolder // takes the band for a whole image
	u.down.In, u.down.Padding = rows, u.down.Padding+row
	top, _, _ := inside(&u.down, u.down.Size-1)
	_, bottom, _ := inside(&u.down, 0)
	for pixel, end := top*u.across.Out, bottom*u.across.Out; pixel < end; pixel += j.strip {
		for tap := 0; tap < j.taps; tap += j.slices.width {
			p := piece{pixel, min(j.strip, end-pixel), tap, min(j.slices.width, j.taps-tap)}
			route.Moves, route.From.RowStride = u.plan(route.Moves, p), p.taps*j.width
			if len(route.Moves) == 0 {
				continue
			}
			if j.tapStride == 0 {
				route.To, route.From = sums, j.y.At(firstStack, pixel)
				if j.routeWeighted(m, route, firstStack, stacks, tap); ctx.Err() != nil {
					return false
				}
				continue
			}
			for i := range stacks {
				stack := firstStack + i
				weights := j.weights.At(stack%j.groups*j.filters, channel*j.taps+tap).Transposed()
				// A tap over the padding may overflow and do no harm. Any other shows in the sums.
				m.multiplyAll(unfolded, weights, j.y.At(stack*j.filters, pixel), channels*p.taps, p.pixels, j.filters)
				route.To = sums.At(i*channels, 0)
				if m.Route(route); ctx.Err() != nil {
					return false
				}
			}
		}
	}

	for i := range stacks {
		stack := firstStack + i
		out := j.x.At(stack*j.channels+channel, row*j.across.In)
		if !j.store(out, sums.At(i*channels, 0), stack%j.groups*j.channels+channel, channels, band) {
			return false
		}
	}
	return true
}

// isWorthReversing reports whether ConvolveBack is done sooner as a Convolve from y to x, which folds nothing. That
// multiplies once for each pixel of x, has a row for each channel, and needs a copy of the weights.
func isWorthReversing(w *backend.Window) bool {
	const minChannels, minPixels = 8, 1024
	in, out := w.Down.In*w.Across.In, w.Down.Out*w.Across.Out
	return w.Down.Stride == 1 && w.Across.Stride == 1 && min(reversed(w.Down).Padding, reversed(w.Across).Padding) >= 0 &&
		w.Down.Size > 1 && w.Down.Size*w.Across.Size <= kernel.MaxDepth &&
		in <= out+out/8 && w.Channels >= minChannels*w.Groups && w.Images*in >= minPixels
}

// reversed returns the slide from the output to the input, which meets the taps in the opposite order.
func reversed(s backend.Slide) backend.Slide {
	s.In, s.Out, s.Padding = s.Out, s.In, (s.Size-1)*s.Dilation-s.Padding
	return s
}

func (e *engine[T]) convolveReversed(ctx context.Context, op *backend.Op) bool {
	j, w := &e.convolving, op.Window()
	w.Channels, w.Filters, w.Down, w.Across = w.Filters, w.Channels, reversed(w.Down), reversed(w.Across)
	j.describe(e.kernels, &w, &op.In[0], &op.Out[0], &op.In[1], op.Input(2))
	j.layOut(w)
	for first := 0; first < j.sliceRows(); first += j.taps {
		slices.Reverse(j.lines[first : first+j.taps])
	}

	exchanged, loan := borrow[T](e.scheduler, &e.partials, w.Filters*j.weights.RowStride)
	defer e.scheduler.repay(loan)
	from, none := kernel.Dense(elements[T](&op.In[1]), j.taps), kernel.View[T]{}
	j.weights.First = &exchanged[0]
	for channel := range w.Channels {
		to := j.weights.At(channel/j.channels*j.filters, channel%j.channels*j.taps)
		e.kernels.Map[backend.Copy](to, from.At(channel*j.filters, 0), none, none, j.filters, j.taps)
		if ctx.Err() != nil {
			*j = convolveJob[T]{}
			return false
		}
	}
	return j.run(ctx, e.scheduler)
}
