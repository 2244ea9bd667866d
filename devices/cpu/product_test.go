package cpu

import (
	"fmt"
	"math"
	"testing"

	"aner-kernel/internal/backend"
)

var epilogues = []backend.Code{
	backend.None, backend.Relu, backend.Sigmoid, backend.Tanh, backend.MulPositive, backend.MulLogistic, backend.MulSech2,
}

func (r *rig) factor(rows, cols int, transposed bool) backend.Operand {
	if transposed {
		return r.uniform(cols, rows, -1, 1).Transposed()
	}
	return r.uniform(rows, cols, -1, 1)
}

// checkProduct tries one shape. The bits of variant choose the two transposes and the bias.
func (r *rig) checkProduct(m, k, n, variant int, then backend.Code) {
	a, b := r.factor(m, k, variant&1 != 0), r.factor(k, n, variant&2 != 0)
	op := r.op(backend.MatMul, r.blank(m, n), a, b)
	if variant&4 != 0 {
		op.In[2] = r.uniform(1, n, -1, 1)
	}
	if op.Then = then; then.Arity() == 2 {
		op.In[3] = r.operandFor(then, m, n, 0)
	}
	r.run(op)
	left, right := make([][]float64, m), make([][]float64, n)
	for i := range left {
		left[i] = r.row(a, i)
	}
	for i := range right {
		right[i] = r.row(b.Transposed(), i)
	}
	name := fmt.Sprintf("depth %d, variant %d, then %d", k, variant, then)
	r.expect(name, op.Out[0], func(row, col int) (float64, float64) {
		var sum exactSum
		for i, value := range left[row] {
			sum.addProduct(value, right[col][i])
		}
		sum.add(r.at(op.In[2], 0, col))
		bound := float64(min(k, 300)+2) * r.unit() * sum.magnitude
		if then == backend.None {
			return sum.value(), bound
		}
		y := r.at(op.In[3], row, col)
		value, allowed := r.reference(then, sum.value(), y, 0)
		return value, allowed + 2*bound*(1+math.Abs(y)+y*y)
	})
}

func TestProductAtEveryEdge(t *testing.T) {
	onEveryRig(t, func(r *rig) {
		for m := 1; m <= 17; m++ {
			for n := 1; n <= 81; n++ {
				r.checkProduct(m, 1+r.random.IntN(11), n, r.random.IntN(8), epilogues[r.random.IntN(len(epilogues))])
			}
		}
	})
}

func TestProductAcrossBlocks(t *testing.T) {
	onEveryRig(t, func(r *rig) {
		for _, size := range [][3]int{
			{67, 257, 70}, {5, 600, 300}, {1100, 9, 33}, {1, 300, 520}, {530, 300, 1}, {1, 100000, 1}, {200, 1, 300},
			{128, 32, 128}, {3, 2000, 4},
		} {
			for variant := range 8 {
				r.checkProduct(size[0], size[1], size[2], variant, epilogues[r.random.IntN(len(epilogues))])
			}
		}
		r.checkProduct(256, 270, 290, 5, backend.Relu)
	})
}

func TestProductKeepsEveryBit(t *testing.T) {
	onEveryRig(t, func(r *rig) {
		x, out := r.matrix(256, 256, 1+0x1p-12), r.blank(256, 256)
		r.run(r.op(backend.MatMul, out, x, r.matrix(256, 256, 1)))
		r.expect("times ones", out, func(int, int) (float64, float64) { return 256.0625, 0 })
	})
}

func TestEpilogueDoesNotHideOverflow(t *testing.T) {
	onEveryRig(t, func(r *rig) {
		for trial := range 200 {
			m, k, n := 1+r.random.IntN(20), 1+r.random.IntN(2)*300, 1+r.random.IntN(90)
			a, b, step := r.matrix(m, k, 0), r.matrix(k, n, 0), r.random.IntN(k)
			r.set(a, r.random.IntN(m), step, -r.huge())
			r.set(b, step, r.random.IntN(n), 2)
			op := r.op(backend.MatMul, r.blank(m, n), a, b, backend.Operand{}, r.matrix(m, n, 0))
			op.Then = epilogues[trial%len(epilogues)]
			r.expectNotFinite(op)
		}
		op := r.op(backend.MatMul, r.blank(1, 1), r.matrix(1, 1, -r.huge()), r.matrix(1, 1, 1), r.matrix(1, 1, -r.huge()))
		op.Then = backend.Relu
		r.expectNotFinite(op)
	})
}
