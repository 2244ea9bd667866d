package cpu

import (
	"context"

	"aner-kernel/internal/backend"
	"aner-kernel/internal/backend/cpu/internal/kernel"
	"aner-kernel/internal/backend/cpu/internal/workers"
)

// Small planes are pooled in runs, straight into the result. The kernels spill into the next plane before that is
// written, so only the last planes of a run need the careful way.

const (
	runElements = 1 << 15
	minRun      = 8 // planes
)

func (j *poolJob[T]) spills() bool {
	if !j.fitsVectors() || j.down.Padding+j.across.Padding > 0 || j.down.In*j.across.In > runElements/minRun {
		return false
	}
	halves := func(s backend.Slide) bool { return s.Size == 2 && s.Stride == 2 }
	return j.code == backend.MaxPool || j.code == backend.MaxPoolBack && halves(j.down) && halves(j.across)
}

func (j *poolJob[T]) Do(ctx context.Context, run int, scratch *workers.Scratch) bool {
	plane, _, planes, _ := j.runs.block(run)
	end, inSize, outSize := plane+planes, j.down.In*j.across.In, j.down.Out*j.across.Out
	pool := j.windows(patch{0, j.down.Out, 0, j.across.Out}, 0)
	for ; (end-plane-1)*outSize >= j.across.Out+kernel.PoolSlack; plane++ {
		pool.X, pool.Out = kernel.Dense(j.x[plane*inSize:], j.across.In), &j.y[plane*outSize]
		if j.places != nil {
			pool.Places = &j.places[plane*outSize]
		}
		if j.code == backend.MaxPool {
			j.kernels.MaxPool(pool)
		} else {
			j.kernels.Unpool(pool.X.First, pool.Out, pool.Places, j.down.In, j.across.In)
		}
	}
	for ; plane < end; plane++ {
		for block := range j.tasks {
			if !j.doAt(ctx, plane, block, scratch) {
				return false
			}
		}
	}
	return true
}
