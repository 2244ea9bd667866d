package cpu

import (
	"context"
	"math/bits"

	"aner-kernel/internal/backend"
	"aner-kernel/internal/backend/cpu/internal/kernel"
	"aner-kernel/internal/backend/cpu/internal/workers"
)

// Order of summation. The weights of a filter are cut into the fewest equal slices of whole channels that have at most
// 256 taps, or 144 where rows of taps share a piece. Each slice is summed from zero in order, the slices' sums are
// added in order, and the bias comes last.
// A window of more than 256 taps is itself cut into equal runs, and each run goes through all the channels in turn.

// These sizes count elements.
const (
	pieceElements = 1 << 13 // about so many make a piece of the unfolded image
	widestPanel   = 64
	cachedWeights = 1 << 16 // more weights than this are fetched again for each strip, so their strips are long
	longStrip     = 256
	sharedStrip   = 512 // in pixels, where rows of taps share a piece
	sharedDepth   = 144 // its vectors straddle cache lines, which is slow unless a panel stays in the nearest cache
	maxOverhang   = 4 * sharedStrip
	filterBand    = 96 // so many filters meet all of a strip before the next do
)

// A convolution is what the three codes share. A stack is the planes of one group of one image.
type convolution[T kernel.Float] struct {
	unfolder
	kernels           *kernel.Set[T]
	x, y, weights     kernel.View[T] // with a row for each plane, and for each filter
	bias              kernel.View[T] // with a row for each element
	stacks, groups    int
	channels, filters int // in a group
	pixels, taps      int
	slices            grid // of channels × taps
	strip             int

	// layOut sets these.
	tapRows  int                                         // that share one row of a piece
	overhang int                                         // the pixels by which a piece is longer than its strip
	lines    [kernel.MaxDepth + kernel.CorrelateTile]int // where each weight of a slice finds its pixels in a piece
}

func (c *convolution[T]) describe(kernels *kernel.Set[T], w *backend.Window, x, y, weights, bias *backend.Operand) {
	c.kernels, c.stacks, c.groups = kernels, w.Images*w.Groups, w.Groups
	c.channels, c.filters = w.Channels/w.Groups, w.Filters/w.Groups
	c.pixels, c.taps = w.Down.Out*w.Across.Out, w.Down.Size*w.Across.Size
	matrix := func(o *backend.Operand, rows, cols int) kernel.View[T] {
		return kernel.Dense(elements[T](o)[:rows*cols], cols)
	}
	c.x, c.y = matrix(x, w.Images*w.Channels, w.Down.In*w.Across.In), matrix(y, w.Images*w.Filters, c.pixels)
	c.weights = matrix(weights, w.Filters, c.channels*c.taps)
	if bias.Present() {
		c.bias = perRow(elements[T](bias))
	}
	c.slice(kernel.MaxDepth)
	c.strip = roundUp(pieceElements/c.sliceRows(), 2*widestPanel)
	if c.filters*c.channels*c.taps > cachedWeights {
		c.strip = max(c.strip, longStrip)
	}
	c.strip = min(c.strip, roundUp(c.pixels, widestPanel))
}

func (c *convolution[T]) slice(depth int) {
	c.slices = newGrid(c.channels, c.taps, evenly(c.channels, max(1, depth/c.taps)), evenly(c.taps, kernel.MaxDepth))
}

// layOut chooses what a piece holds, and lists its lines. A window that moves down by single rows shows each of its
// rows of taps the same elements, only some pixels later. So just one row of taps is unfolded, with that overhang.
func (c *convolution[T]) layOut(w backend.Window) {
	down, lag := &w.Down, w.Down.Dilation*w.Across.Out
	pays := lag < min(c.pixels, sharedStrip) && (down.Size-1)*lag <= maxOverhang
	if c.tapRows = 1; down.Stride == 1 && down.Size > 1 && c.taps <= kernel.MaxDepth && pays {
		c.tapRows, c.overhang = down.Size, (down.Size-1)*lag
		c.slice(sharedDepth)
		c.strip = roundUp(evenly(c.pixels, max(c.strip, sharedStrip)), widestPanel)
		down.Out, down.Size = down.Out+(down.Size-1)*down.Dilation, 1
	}
	c.unfolder = newUnfolder(&w, c.kernels.Lanes, paddedStride(c.strip+c.overhang), false)
	taps, lines := c.slices.width/c.tapRows, c.lines[:0]
	for channel := range c.slices.height {
		for row := range c.tapRows {
			for tap := range taps {
				lines = append(lines, (channel*taps+tap)*c.width+row*lag)
			}
		}
	}
}

// evenly returns the size of the fewest equal parts of n that are no larger than limit.
func evenly(n, limit int) int { return ceilDiv(n, ceilDiv(n, limit)) }

func (c *convolution[T]) sliceRows() int { return c.slices.height * c.slices.width }

// work measures the product of so many pixels of one stack, with the moving of their elements.
func (c *convolution[T]) work(pixels int) int {
	const moving = 8 // as costly as this many filters
	return (c.filters + moving) * c.channels * c.taps * pixels * sizeOf[T]() / bytesPerWork
}

// stacksPerTask lets small stacks share the planning of their moves, while the threads have tasks enough.
// A power of two divides the usual batches, which leaves no thread with more than the others.
func (c *convolution[T]) stacksPerTask(work, otherTasks, threads int) int {
	most := max(1, min(taskWork/max(1, work), c.stacks*otherTasks/(2*threads)))
	return evenly(c.stacks, 1<<(bits.Len(uint(most))-1))
}

// store writes the sums of planes whose biases start at a row.
func (c *convolution[T]) store(out, sums kernel.View[T], bias, rows, cols int) bool {
	code := backend.Copy
	if c.bias.First != nil {
		code = backend.Add
	}
	return c.kernels.Map[code](out, sums, c.bias.At(bias, 0), kernel.View[T]{}, rows, cols)
}

// A convolveJob has a task for each strip of a few stacks, under some of their filters.
type convolveJob[T kernel.Float] struct {
	convolution[T]
	outer, inner grid // of stacks, and of filters × pixels
}

func (e *engine[T]) convolve(ctx context.Context, op *backend.Op) bool {
	j, w := &e.convolving, op.Window()
	if isDepthwise(&w) {
		return e.convolveDepthwise(ctx, op)
	}
	j.describe(e.kernels, &w, &op.In[0], &op.Out[0], &op.In[1], op.Input(2))
	j.layOut(w)
	return j.run(ctx, e.scheduler)
}

func (j *convolveJob[T]) run(ctx context.Context, s *scheduler) bool {
	work := j.stacks * j.work(j.pixels)
	threads, strips := s.threadsFor(work), ceilDiv(j.pixels, j.strip)
	bands := ceilDiv(j.filters*j.strip*sizeOf[T](), bandBytes)
	if j.stacks%threads != 0 && j.stacks*strips < 4*threads { // a few strips, the last one short, do not share out evenly
		bands = min(roundUp(bands, threads), ceilDiv(j.filters, minBand))
	}
	j.inner = newGrid(j.filters, j.pixels, roundUp(ceilDiv(j.filters, bands), 2), j.strip)
	j.outer = newGrid(j.stacks, j.inner.tasks, j.stacksPerTask(j.work(j.inner.width), j.inner.tasks, threads), 1)
	finite := s.run(ctx, j, j.outer.tasks, work)
	*j = convolveJob[T]{}
	return finite
}

func (j *convolveJob[T]) Do(ctx context.Context, task int, scratch *workers.Scratch) bool {
	firstStack, block, stacks, _ := j.outer.block(task)
	filter, pixel, filters, pixels := j.inner.block(block)
	forPiece, forMoves := j.width*j.sliceRows()/j.tapRows, movesRoom[T](j.width, j.slices.width/j.tapRows)
	room := arena[T](workers.Borrow[T](scratch, roomFor(multiplierRoom, linesRoom, forPiece, forMoves)))
	m, spare := newMultiplier(j.kernels, &room), room.take(linesRoom)
	unfolded := kernel.Dense(room.take(forPiece), j.width)
	route := kernel.Route[T]{To: unfolded, Moves: asMoves(room.take(forMoves)), Pick: &j.pick}

	for tap := 0; tap < j.taps; tap += j.slices.width {
		taps := min(j.slices.width, j.taps-tap)
		route.Moves = j.plan(route.Moves, piece{pixel, pixels + j.overhang, tap, taps / j.tapRows})
		route.To.RowStride = taps / j.tapRows * j.width
		for stack := firstStack; stack < firstStack+stacks; stack++ {
			out, inGroup := j.y.At(stack*j.filters+filter, pixel), stack%j.groups*j.filters+filter
			for channel := 0; channel < j.channels; channel += j.slices.height {
				route.From, route.Rows = j.x.At(stack*j.channels+channel, 0), min(j.slices.height, j.channels-channel)
				m.route(&route)
				p := kernel.Panel[T]{B: unfolded, Cols: pixels, Accumulate: tap+channel > 0}
				for row := 0; row < filters; row += filterBand {
					p.Out, p.A = out.At(row, 0), j.weights.At(inGroup+row, channel*j.taps+tap)
					p.Rows = min(filterBand, filters-row)
					if tap+taps == j.taps && channel+route.Rows == j.channels {
						p.Bias = j.bias.At(inGroup+row, 0).First
					}
					if !m.multiplyLines(&p, j.lines[:route.Rows*taps], spare) || ctx.Err() != nil {
						return false
					}
				}
			}
		}
	}
	return true
}
