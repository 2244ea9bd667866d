package cpu

import (
	"context"

	"aner-kernel/internal/backend"
	"aner-kernel/internal/backend/cpu/internal/kernel"
	"aner-kernel/internal/backend/cpu/internal/workers"
)

// With one channel and one filter in each group there is no product worth the name. The moves themselves then multiply
// by the weights, and each serves several planes.
//
// Order of summation. Convolve adds the taps in order from zero, and then the bias. ConvolveBack keeps its order.
// ConvolveWeights sums each strip's products like any row, and adds those sums by strip and then by image.

const (
	depthwisePlanes = 16 // in a task
	depthwiseStrip  = 256
)

func isDepthwise(w *backend.Window) bool {
	return w.Groups > 1 && w.Channels == w.Groups && w.Filters == w.Groups
}

// routeWeighted makes a piece's moves for several stacks, each with its group's weights.
func (c *convolution[T]) routeWeighted(m multiplier[T], route kernel.Route[T], stack, stacks, tap int) {
	to, from := route.To, route.From
	for row := 0; row < stacks && len(route.Moves) > 0; row += route.Rows {
		group := (stack + row) % c.groups
		route.To, route.From, route.Weights = to.At(row, 0), from.At(row, 0), c.weights.At(group, tap)
		route.Rows = min(stacks-row, c.groups-group)
		m.route(&route)
	}
}

// A depthwiseJob has a task for each strip of a few planes.
type depthwiseJob[T kernel.Float] struct {
	convolution[T]
	grid
}

func (e *engine[T]) convolveDepthwise(ctx context.Context, op *backend.Op) bool {
	j, w := &e.depthwise, op.Window()
	j.describe(e.kernels, &w, &op.In[0], &op.Out[0], &op.In[1], op.Input(2))
	j.unfolder = newUnfolder(&w, e.kernels.Lanes, paddedStride(depthwiseStrip), false)
	j.tapStride, j.grid = 0, newGrid(j.stacks, j.pixels, evenly(j.stacks, 4*depthwisePlanes), depthwiseStrip)
	finite := e.scheduler.run(ctx, j, j.tasks, j.stacks*j.work(j.pixels))
	*j = depthwiseJob[T]{}
	return finite
}

func (j *depthwiseJob[T]) Do(ctx context.Context, task int, scratch *workers.Scratch) bool {
	first, pixel, stacks, pixels := j.block(task)
	stride := j.unfolder.width
	forSums, forMoves := stacks*stride, movesRoom[T](pixels, j.slices.width)
	room := arena[T](workers.Borrow[T](scratch, roomFor(forSums, forMoves)))
	clear(room[:forSums])
	m, sums := multiplier[T]{Set: j.kernels}, room.matrix(stacks, stride)
	route := kernel.Route[T]{Moves: asMoves(room.take(forMoves)), Pick: &j.pick}
	for tap := 0; tap < j.taps; tap += j.slices.width {
		route.Moves = j.plan(route.Moves, piece{pixel, pixels, tap, min(j.slices.width, j.taps-tap)})
		for row := 0; row < stacks; row += depthwisePlanes {
			route.To, route.From = sums.At(row, 0), j.x.At(first+row, 0)
			j.routeWeighted(m, route, first+row, min(depthwisePlanes, stacks-row), tap)
		}
		if ctx.Err() != nil {
			return false
		}
	}
	for row := range stacks {
		if !j.store(j.y.At(first+row, pixel), sums.At(row, 0), (first+row)%j.groups, 1, pixels) {
			return false
		}
	}
	return true
}

// A depthwiseWeightsJob has a task for the weights of a few groups.
type depthwiseWeightsJob[T kernel.Float] struct {
	convolution[T]
	planes int
}

func (e *engine[T]) convolveDepthwiseWeights(ctx context.Context, op *backend.Op) bool {
	j, w := &e.depthwiseWeights, op.Window()
	j.describe(e.kernels, &w, &op.In[0], &op.In[1], &op.Out[0], op.Input(2))
	j.unfolder = newUnfolder(&w, e.kernels.Lanes, paddedStride(depthwiseStrip), false)
	work := j.stacks * j.work(j.pixels)
	j.planes = min(depthwisePlanes, ceilDiv(j.groups, e.scheduler.threadsFor(work)))
	finite := e.scheduler.run(ctx, j, ceilDiv(j.groups, j.planes), work)
	*j = depthwiseWeightsJob[T]{}
	return finite
}

func (j *depthwiseWeightsJob[T]) Do(ctx context.Context, task int, scratch *workers.Scratch) bool {
	group := task * j.planes
	planes, forMoves := min(j.planes, j.groups-group), movesRoom[T](depthwiseStrip, 1)
	room := arena[T](workers.Borrow[T](scratch, roomFor(planes*j.width, planes, forMoves)))
	m, terms, sums := multiplier[T]{Set: j.kernels}, room.matrix(planes, j.width), room.take(planes)
	route := kernel.Route[T]{To: terms, Rows: planes, Moves: asMoves(room.take(forMoves)), Pick: &j.pick}
	out := j.weights.Row(group, planes*j.taps)
	clear(out)
	for pixel := 0; pixel < j.pixels; pixel += depthwiseStrip {
		pixels := min(depthwiseStrip, j.pixels-pixel)
		for tap := range j.taps {
			route.Moves = j.plan(route.Moves, piece{pixel, pixels, tap, 1})
			for stack := group; stack < j.stacks; stack += j.groups {
				route.From = j.x.At(stack, 0)
				m.route(&route)
				m.apply(backend.Mul, terms, terms, j.y.At(stack, pixel), planes, pixels)
				m.EachRow[kernel.Sum](&sums[0], terms, planes, pixels)
				for i, sum := range sums {
					out[i*j.taps+tap] += sum
				}
				if ctx.Err() != nil {
					return false
				}
			}
		}
	}
	return kernel.Finite(out)
}
