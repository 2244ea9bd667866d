package nn_test

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"aner-kernel/devices"
	"aner-kernel/nn"
)

func placedRandom(c *nn.Context, precision devices.Precision, rows, cols int, scale float64) *nn.Tensor {
	return must(c.AsType(must(c.Random(rows, cols, 1, scale)), precision))
}

// BenchmarkProduct512 sets a product through nn, finite check included, beside gonum's.
func BenchmarkProduct512(b *testing.B) {
	const n = 512
	c := nn.NewContext(nn.Options{})
	x64, y64 := must(c.Values(placedRandom(c, devices.Float64, n, n, 1))), make([]float64, n*n)
	x32, y32 := make([]float32, n*n), make([]float32, n*n)
	for i, value := range x64 {
		x32[i] = float32(value)
	}
	var reference gonum.Implementation
	measure := func(name string, product func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				product()
			}
			b.ReportMetric(2*n*n*n*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
		})
	}
	for _, precision := range []devices.Precision{devices.Float64, devices.Float32} {
		x := placedRandom(c, precision, n, n, 1)
		measure("nn/"+string(precision), func() { must(c.MatMul(x, x)).Release() })
	}
	measure("gonum/Float64", func() { reference.Dgemm(blas.NoTrans, blas.NoTrans, n, n, n, 1, x64, n, x64, n, 0, y64, n) })
	measure("gonum/Float32", func() { reference.Sgemm(blas.NoTrans, blas.NoTrans, n, n, n, 1, x32, n, x32, n, 0, y32, n) })
}

// BenchmarkStep is a 32-row forward pass, gradient and update. At width 2 it is all bookkeeping.
func BenchmarkStep(b *testing.B) {
	for _, precision := range []devices.Precision{devices.Float64, devices.Float32} {
		for _, width := range []int{2, 128, 512} {
			b.Run(fmt.Sprint(precision, "/", width), func(b *testing.B) {
				c := nn.NewContext(nn.Options{})
				x, w := placedRandom(c, precision, 32, width, 0.25), must(c.Parameter(placedRandom(c, precision, width, width, 0.1)))
				b.ReportAllocs()
				for b.Loop() {
					y := must(c.MatMul(x, w))
					squares := must(c.Square(y))
					loss := must(c.Mean(squares, nn.Whole))
					gradient := must(c.Grad(loss, w))
					next := must(c.SGD(w, gradient, 1e-6))
					releaseAll(y, squares, loss, gradient, w)
					w = next
				}
			})
		}
	}
}
