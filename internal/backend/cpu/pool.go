package cpu

import (
	"context"
	"math"

	"aner-kernel/internal/backend"
	"aner-kernel/internal/backend/cpu/internal/kernel"
	"aner-kernel/internal/backend/cpu/internal/workers"
)

// maxVectorWindow bounds the sides and the downward stride of the windows that the vector kernel takes. It visits the
// padding too, and is given a copy of every row between the windows.
const maxVectorWindow = 16

// A poolJob takes the planes of the images for a batch, and cuts up the plane that it writes.
type poolJob[T kernel.Float] struct {
	grid
	kernels      *kernel.Set[T]
	code         backend.Code
	down, across backend.Slide
	x, y         []T // or their gradients
	places       []int32
	runs         grid // of planes, if it spills
}

// A patch is a rectangle of a plane. The bottom row and the right column lie just outside it.
type patch struct{ top, bottom, left, right int }

func (p patch) rows() int { return p.bottom - p.top }
func (p patch) cols() int { return p.right - p.left }

func (e *engine[T]) pool(ctx context.Context, op *backend.Op) bool {
	j, window := &e.pooling, op.Window()
	j.kernels, j.code, j.down, j.across = e.kernels, op.Code, window.Down, window.Across
	j.x, j.y = elements[T](&op.In[0]), elements[T](&op.Out[0])
	rows, cols, places := j.down.Out, j.across.Out, op.Output(1)
	if op.Code == backend.MaxPoolBack || op.Code == backend.AvgPoolBack {
		j.x, j.y, rows, cols, places = j.y, j.x, j.down.In, j.across.In, op.Input(1)
	}
	if places.Present() {
		j.places = elements[int32](places)
	}
	switch op.Code {
	case backend.MaxPoolBack: // a range of places is whole rows
		j.grid = newGrid(rows, cols, max(1, taskElements/cols), cols)
	case backend.AvgPoolBack:
		j.grid = rowGrid(rows, cols)
	default:
		j.grid = newGrid(rows, cols, max(1, blockElements/cols), blockElements)
	}
	work := j.down.In*j.across.In + j.down.Out*j.across.Out*kernel.Costly
	var finite bool
	if planes := window.Images * window.Channels; j.spills() {
		j.runs = newGrid(planes, 1, runElements/(j.down.In*j.across.In), 1)
		finite = e.scheduler.run(ctx, j, j.runs.tasks, planes*work)
	} else {
		finite = e.scheduler.runEach(ctx, j, planes, j.tasks, work)
	}
	*j = poolJob[T]{}
	return finite
}

// covered returns the input places under the window of an output place.
func covered(s *backend.Slide, out int) (first, end int) {
	first = out*s.Stride - s.Padding
	return max(first, 0), min(first+s.Size, s.In)
}

// covering returns the output places whose windows touch some input places.
func covering(s *backend.Slide, first, end int) (firstOut, endOut int) {
	return ceilDiv(max(0, first+s.Padding-s.Size+1), s.Stride), min(s.Out, ceilDiv(end+s.Padding, s.Stride))
}

func (j *poolJob[T]) doAt(ctx context.Context, plane, block int, scratch *workers.Scratch) bool {
	row, col, rows, cols := j.block(block)
	p, inSize, outSize := patch{row, row + rows, col, col + cols}, j.down.In*j.across.In, j.down.Out*j.across.Out
	x, y, w := j.x[plane*inSize:][:inSize], j.y[plane*outSize:][:outSize], watch{ctx: ctx}
	var places []int32
	if j.places != nil {
		places = j.places[plane*outSize:][:outSize]
	}
	switch {
	case j.code == backend.MaxPoolBack:
		return j.route(&w, x, y, places, p)
	case j.code == backend.AvgPoolBack:
		return j.spread(&w, x, y, p, workers.Borrow[T](scratch, cols))
	case j.fitsVectors():
		return j.byVectors(y, places, j.x[plane*inSize:], p, scratch)
	case j.code == backend.MaxPool:
		return j.largest(&w, y, places, x, p)
	default:
		return j.average(&w, y, x, p)
	}
}

func (j *poolJob[T]) fitsVectors() bool {
	return j.kernels.MaxPool != nil && j.across.Stride <= 2 &&
		max(j.down.Size, j.across.Size, j.down.Stride) <= maxVectorWindow
}

func (j *poolJob[T]) area() T { return T(j.down.Size * j.across.Size) }

func (j *poolJob[T]) largest(w *watch, y []T, places []int32, x []T, p patch) bool {
	width := j.across.In
	for r := p.top; r < p.bottom; r++ {
		top, bottom := covered(&j.down, r)
		for c := p.left; c < p.right; c++ {
			left, right := covered(&j.across, c)
			best, place := T(math.Inf(-1)), 0
			for start := top*width + left; start < bottom*width; start += width {
				for i, value := range x[start:][:right-left] {
					if value > best { // so written that the compiler needs no branch
						place = start + i
					}
					best = max(best, value)
				}
				if w.cancelled(right - left) {
					return false
				}
			}
			if y[r*j.cols+c] = best; places != nil {
				places[r*j.cols+c] = int32(place)
			}
		}
	}
	return true
}

// windows describes those of a patch of y, the first of which starts at a place.
func (j *poolJob[T]) windows(p patch, origin int) kernel.Pool[T] {
	return kernel.Pool[T]{
		Rows: p.rows(), Cols: p.cols(), Height: j.down.Size, Width: j.across.Size,
		Down: j.down.Stride, Across: j.across.Stride, Origin: origin, PlaceStride: j.across.In,
	}
}

// byVectors is given x with the planes that follow it, which the kernel may stray into.
func (j *poolJob[T]) byVectors(y []T, places []int32, x []T, p patch, scratch *workers.Scratch) bool {
	down, across := &j.down, &j.across
	under := patch{
		p.top*down.Stride - down.Padding, (p.bottom-1)*down.Stride - down.Padding + down.Size,
		p.left*across.Stride - across.Padding, (p.right-1)*across.Stride - across.Padding + across.Size,
	}
	count, first := p.rows()*p.cols(), p.top*j.cols+p.left // a patch is whole rows, or part of one
	room := count + kernel.PoolSlack
	memory := workers.Borrow[T](scratch, 2*room+under.rows()*under.cols()+kernel.PoolSlack)
	found := backend.Elements[int32](backend.Bytes(memory[room : 2*room]))
	pool := j.windows(p, under.top*across.In+under.left)
	pool.Out, pool.X = &memory[0], j.padded(x, under, memory[2*room:])
	if j.code == backend.AvgPool {
		j.kernels.SumPool(pool)
		memory[count] = j.area()
		means, sums, area := kernel.Dense(y[first:][:count], 0), kernel.Dense(memory, 0), kernel.Repeat(&memory[count])
		return j.kernels.Map[backend.Div](means, sums, area, kernel.View[T]{}, 1, count)
	}
	if places != nil {
		pool.Places = &found[0]
	}
	j.kernels.MaxPool(pool)
	if copy(y[first:], memory[:count]); places != nil {
		copy(places[first:], found[:count])
	}
	return true
}

// padded views a patch that may stick out of the plane, with its padding. Unless x will serve, it makes a copy in room.
func (j *poolJob[T]) padded(x []T, p patch, room []T) kernel.View[T] {
	inside := patch{max(p.top, 0), min(p.bottom, j.down.In), max(p.left, 0), min(p.right, j.across.In)}
	source := kernel.Dense(x, j.across.In).At(inside.top, inside.left)
	if inside == p && p.bottom*j.across.In+kernel.PoolSlack <= len(x) {
		return source
	}
	padded, duplicate, none := kernel.Dense(room, p.cols()), j.kernels.Map[backend.Copy], kernel.View[T]{}
	if room[0] = 0; j.code == backend.MaxPool {
		room[0] = T(math.Inf(-1))
	}
	duplicate(padded, kernel.Repeat(&room[0]), none, none, 1, p.rows()*p.cols())
	duplicate(padded.At(inside.top-p.top, inside.left-p.left), source, none, none, inside.rows(), inside.cols())
	return padded
}

func (j *poolJob[T]) average(w *watch, y, x []T, p patch) bool {
	width := j.across.In
	for r := p.top; r < p.bottom; r++ {
		top, bottom := covered(&j.down, r)
		for c := p.left; c < p.right; c++ {
			left, right := covered(&j.across, c)
			var total T
			for start := top*width + left; start < bottom*width; start += width {
				if total += sumInOrder(x[start:][:right-left]); w.cancelled(right - left) {
					return false
				}
			}
			if y[r*j.cols+c] = total / j.area(); total*0 != 0 {
				return false
			}
		}
	}
	return true
}

func sumInOrder[T kernel.Float](x []T) (sum T) {
	for _, value := range x {
		sum += value
	}
	return sum
}

// route adds each gradient to its maximum's place, if that is in the patch.
func (j *poolJob[T]) route(w *watch, x, y []T, places []int32, p patch) bool {
	band := x[p.top*j.cols : p.bottom*j.cols]
	clear(band)
	top, bottom := covering(&j.down, p.top, p.bottom)
	for first, end := top*j.across.Out, bottom*j.across.Out; first < end; first += taskElements {
		gradients := y[first:min(first+taskElements, end)]
		if !addAt(band, gradients, places[first:], p.top*j.cols) || w.cancelled(len(gradients)) {
			return false
		}
	}
	return true
}

// spread shares out each row of gradients along a line, and adds that to the rows under their windows.
func (j *poolJob[T]) spread(w *watch, x, y []T, p patch, line []T) bool {
	clearRows(x[p.top*j.cols+p.left:], p.rows(), p.cols(), j.cols)
	firstRow, endRow := covering(&j.down, p.top, p.bottom)
	firstCol, endCol := covering(&j.across, p.left, p.right)
	across, area, add := j.across, j.area(), j.kernels.Map[backend.Add]
	for r := firstRow; r < endRow; r++ {
		clear(line)
		for c := firstCol; c < endCol; c++ {
			left, right := covered(&across, c)
			share, under := y[r*across.Out+c]/area, line[max(left, p.left)-p.left:min(right, p.right)-p.left]
			for i := range under {
				under[i] += share
			}
		}
		top, bottom := covered(&j.down, r)
		top, bottom = max(top, p.top), min(bottom, p.bottom)
		sums := kernel.Dense(x, j.cols).At(top, p.left)
		if !add(sums, sums, kernel.Dense(line, 0), kernel.View[T]{}, bottom-top, len(line)) ||
			w.cancelled(len(line)*across.Size) {
			return false
		}
	}
	return true
}
