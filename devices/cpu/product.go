package cpu

import (
	"context"

	"aner-kernel/devices/cpu/internal/kernel"
	"aner-kernel/devices/cpu/internal/workers"
	"aner-kernel/internal/backend"
)

// A product is cut into blocks of its output, one for each task, so threads share nothing that they write. A task goes
// through the depth in slices. For each slice it multiplies a band of A's rows, which stays in the second-level cache,
// by one narrow panel of B after another. The kernel reads A through its strides, and packs B while first using it.

var (
	maxSlice          = 256 // the terms that are summed in order; it fixes the rounding, unlike the sizes below
	bandBytes         = 384 << 10
	blockBytes        = 8192 // in a row of a block
	minBand           = 24
	taskWork          = 1 << 21
	maxTasksPerThread = 8
	tasksPerCore      = 2
	minPackPanels     = 4
	farBytes          = 2048
	linePadding       = 16
	minPackRows       = 13
	compactBytes      = 512 // rows that are at most this far apart are read as fast as packed ones

	// bytesPerWork turns multiply-adds, times the size of an element, into the crew's measure of work.
	bytesPerWork = 32
)

type productJob[T kernel.Float] struct {
	grid
	kernels            *kernel.Set[T]
	out, a, b, bias, y kernel.View[T]
	depth, slice       int
	then               backend.Code
}

func (e *engine[T]) multiply(ctx context.Context, op *backend.Op) bool {
	j, rows, cols := &e.product, op.Out[0].Rows, op.Out[0].Cols
	j.kernels, j.depth, j.slice, j.then = e.kernels, op.In[0].Cols, op.In[0].Cols, op.Then
	j.out, j.a, j.b, j.bias = view[T](&op.Out[0]), view[T](&op.In[0]), view[T](&op.In[1]), view[T](&op.In[2])
	j.bias.RowStride = 0
	if op.Then.Arity() == 2 {
		j.y = view[T](&op.In[3])
	}
	if j.depth > maxSlice {
		j.slice = ceilDiv(j.depth, ceilDiv(j.depth, maxSlice))
	}
	var finite bool
	if j.kernels.Multiply == nil {
		j.grid = newGrid(rows, cols, gonumSide, gonumSide)
		finite = e.crew.run(ctx, (*portableProduct[T])(j), j.tasks, rows*cols*j.depth)
	} else {
		work := rows * max(cols, j.kernels.PanelWidth/4) * j.depth * sizeOf[T]() / bytesPerWork
		j.plan(rows, cols, e.crew.threadsFor(work), work)
		finite = e.crew.run(ctx, j, j.tasks, work)
	}
	*j = productJob[T]{}
	return finite
}

// plan takes blocks as large as the caches allow, and halves them until the threads can share them evenly.
func (j *productJob[T]) plan(rows, cols, threads, work int) {
	size, panel := sizeOf[T](), j.kernels.PanelWidth
	down, across := ceilDiv(rows*j.slice*size, bandBytes), ceilDiv(cols*size, blockBytes)
	if threads == 1 && down*across == 1 {
		j.grid = newGrid(rows, cols, rows, cols)
		return
	}
	tasks := threads * max(tasksPerCore, min(work/threads/taskWork, maxTasksPerThread))
	for threads > 1 && down*across < tasks {
		height, width := rows/down, cols/across
		if width >= 2*panel && width >= height {
			across *= 2
		} else if height >= minBand {
			down *= 2
		} else {
			break
		}
	}
	j.grid = newGrid(rows, cols, roundUp(ceilDiv(rows, down), 2), roundUp(ceilDiv(cols, across), panel))
}

func (j *productJob[T]) Do(ctx context.Context, task int, scratch *workers.Scratch) bool {
	row, col, rows, cols := j.block(task)
	width := j.kernels.PanelWidth
	packsA := cols >= minPackPanels*width && (j.a.ColStride*sizeOf[T]() >= farBytes || j.a.RowStride*sizeOf[T]()%4096 == 0 && cols >= 16*width)
	room := j.slice * width
	if packsA {
		room += (rows + 2*linePadding) * (j.slice + 2*linePadding)
	}
	packed := workers.Borrow[T](scratch, room)
	for k := 0; k < j.depth; k += j.slice {
		if k > 0 && ctx.Err() != nil {
			return false
		}
		p := kernel.Panel[T]{A: j.a.At(row, k), Rows: rows, Depth: min(j.slice, j.depth-k), Accumulate: k > 0}
		if packsA {
			p.A = j.packA(p.A, rows, p.Depth, packed[j.slice*width:])
		}
		for c := col; c < col+cols; c += width {
			p.Out, p.B, p.Cols = j.out.At(row, c), j.b.At(k, c), min(width, col+cols-c)
			j.packB(&p, packed)
			if k+p.Depth < j.depth {
				if !j.kernels.Multiply(p) {
					return false
				}
			} else if !j.finish(&p, j.bias.At(0, c), j.y.At(row, c)) {
				return false
			}
		}
	}
	return true
}

// packA copies a band whose lines lie so far apart that they would compete for a few of the cache's sets.
func (j *productJob[T]) packA(a kernel.View[T], rows, cols int, packed []T) kernel.View[T] {
	if a.ColStride != 1 {
		return j.packA(a.Transposed(), cols, rows, packed).Transposed()
	}
	compact := kernel.Dense(packed, roundUp(cols, linePadding)|linePadding)
	j.kernels.Map[backend.Copy](compact, a, kernel.View[T]{}, kernel.View[T]{}, rows, cols)
	return compact
}

func (j *productJob[T]) packB(p *kernel.Panel[T], packed []T) {
	switch {
	case p.B.ColStride != 1:
		turned := kernel.Dense(packed, j.kernels.PanelWidth)
		j.kernels.Transpose(turned, p.B.Transposed(), p.Cols, p.Depth)
		p.B = turned
	case p.Rows >= minPackRows && p.B.RowStride*sizeOf[T]() > compactBytes:
		p.Packed = &packed[0]
	}
}

// finish multiplies the last slice, and applies the epilogue while the panel is in registers, or else in the cache.
func (j *productJob[T]) finish(p *kernel.Panel[T], bias, y kernel.View[T]) bool {
	p.Bias, p.Relu = bias.First, j.then == backend.Relu
	if j.then == backend.MulPositive {
		p.Gate = y.First
	}
	if !j.kernels.Multiply(*p) {
		return false
	}
	if j.then == backend.None || p.Relu || p.Gate != nil {
		return true
	}
	return j.kernels.Map[j.then](p.Out, p.Out, y, kernel.View[T]{}, p.Rows, p.Cols)
}
