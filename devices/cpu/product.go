package cpu

import (
	"context"

	"aner-kernel/devices/cpu/internal/kernel"
	"aner-kernel/internal/backend"
)

type productJob[T kernel.Float] struct {
	grid
	kernels            *kernel.Set[T]
	out, a, b, bias, y kernel.View[T]
	depth              int
	then               backend.Code
}

func (e *engine[T]) multiply(ctx context.Context, op *backend.Op) bool {
	j, rows, cols := &e.product, op.Out[0].Rows, op.Out[0].Cols
	j.kernels, j.depth, j.then = e.kernels, op.In[0].Cols, op.Then
	j.out, j.a, j.b, j.bias = view[T](&op.Out[0]), view[T](&op.In[0]), view[T](&op.In[1]), view[T](&op.In[2])
	j.bias.RowStride = 0
	if op.Then.Arity() == 2 {
		j.y = view[T](&op.In[3])
	}
	j.grid = newGrid(rows, cols, gonumSide, gonumSide)
	finite := e.crew.run(ctx, (*portableProduct[T])(j), j.tasks, rows*cols*j.depth)
	*j = productJob[T]{}
	return finite
}
