package cpu

import (
	"context"

	"aner-kernel/internal/backend/cpu/internal/kernel"
	"aner-kernel/internal/backend/cpu/internal/workers"
)

// Once a band of x is turned, so that each pixel's channels are adjacent, so is all that lies under a row of taps.
// ConvolveWeights can then multiply y's gradient, as it lies, by those runs, and nothing is unfolded.

const (
	minTurnedRun   = 24      // shorter runs leave too many lanes empty
	turnedChannels = 64      // in a slice
	turnedElements = 1 << 17 // in a band, and in a task's sums
)

// considerTurning gives the job a band, and slices of whole windows, if the window suits.
func (j *convolveWeightsJob[T]) considerTurning() {
	channels := min(j.channels, turnedChannels)
	rows := min(j.down.Out-1, ceilDiv(j.strip-1, j.across.Out))*j.down.Stride + (j.down.Size-1)*j.down.Dilation + 1
	cols := j.across.In + 2*j.across.Padding
	if j.across.Dilation == 1 && j.across.Size*channels >= minTurnedRun && rows*cols < j.taps*j.strip &&
		max(rows*cols, min(j.filters, filtersPerBlock)*j.taps) <= turnedElements/channels {
		j.bandRows, j.bandCols, j.slices = rows, cols, newGrid(j.channels, j.taps, channels, j.taps)
	}
}

func (j *convolveWeightsJob[T]) doTurned(ctx context.Context, task int, scratch *workers.Scratch) bool {
	first, group, strips, _ := j.outer.block(task / j.inner.tasks)
	filter, slice, filters, _ := j.inner.block(task % j.inner.tasks)
	channel, _, channels, _ := j.slices.block(slice)
	run, images, stride := j.across.Size*channels, j.stacks/j.groups, paddedStride(j.taps*channels)
	forBand, forLines := j.bandRows*j.bandCols*channels, roomOf[int, T](j.strip)
	room := arena[T](workers.Borrow[T](scratch, roomFor(multiplierRoom, linesRoom, forBand, filters*stride, forLines)))
	m, spare, elements := newMultiplier(j.kernels, &room), room.take(linesRoom), room.take(forBand)
	band, sum := kernel.Dense(elements, channels), room.matrix(filters, stride)
	lines := recast[int](room.take(forLines))

	for i := first; i < first+strips; i++ {
		pixel, stack := i/images*j.strip, i%images*j.groups+group
		pixels := min(j.strip, j.pixels-pixel)
		if i == first || stack == group {
			clear(elements) // for the padding, which is the same in every image
			j.locateWindows(lines[:pixels], pixel, channels)
		}
		x, top := j.x.At(stack*j.channels+channel, 0), pixel/j.across.Out*j.down.Stride-j.down.Padding
		for row := max(0, top); row < min(j.down.In, top+j.bandRows); row++ {
			m.Transpose(band.At((row-top)*j.bandCols+j.across.Padding, 0), x.At(0, row*j.across.In), channels, j.across.In)
		}
		p := kernel.Panel[T]{A: j.y.At(stack*j.filters+filter, pixel), Rows: filters, Cols: run, Accumulate: i > first}
		for row := range j.down.Size {
			p.Out, p.B = sum.At(0, row*run), band.At(row*j.down.Dilation*j.bandCols, 0)
			if !m.multiplyLines(&p, lines[:pixels], spare) || ctx.Err() != nil {
				return false
			}
		}
	}
	out := j.part(first).At(group*j.filters+filter, channel*j.taps)
	for f := range filters {
		to, from := kernel.Dense(out.Row(f, j.taps*channels), j.taps), kernel.Dense(sum.Row(f, j.taps*channels), channels)
		m.Transpose(to, from, j.taps, channels)
	}
	return true
}

// locateWindows finds where the window of each pixel of a strip starts in the band.
func (j *convolveWeightsJob[T]) locateWindows(lines []int, pixel, channels int) {
	row, col := 0, pixel%j.across.Out
	for i := range lines {
		lines[i] = (row*j.down.Stride*j.bandCols + col*j.across.Stride) * channels
		if col++; col == j.across.Out {
			row, col = row+1, 0
		}
	}
}
