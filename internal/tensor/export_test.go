package tensor

import (
	"slices"

	"aner-kernel/internal/backend"
)

// Differentiable names the rows that have a derivative.
func Differentiable() (names []string) {
	for _, r := range table {
		if r.derivative != nil {
			names = append(names, r.name)
		}
	}
	return names
}

// Ancestry names the rows in t's gradient graph.
func Ancestry(t *Tensor) (names []string) {
	if t.made == nil {
		return nil
	}
	for _, operand := range t.made.in() {
		names = append(names, Ancestry(operand)...)
	}
	return append(names, t.made.name)
}

// SumAndDifference has two results that gradients pass through, which no row of the table yet has.
var SumAndDifference = Operation{row: &row{
	name: "sum and difference", results: 2,
	shape: func(k *call) error {
		k.gives(k.in[0].shape)
		return sameShape(k)
	},
	lower: func(k *call) error {
		both := k.kernel.Out
		defer func() { k.kernel.Out = both }()
		for i, code := range []backend.Code{backend.Add, backend.Sub} {
			k.kernel.Code, k.kernel.Out = code, both[i:i+1]
			if err := k.run(); err != nil {
				return err
			}
		}
		return nil
	},
	derivative: func(d *derivation, i int) *Tensor {
		return []Operation{Add, Sub}[d.y.made.result].derivative(d, i)
	},
}}

// Eagerly runs a body at once, and gives the caller its results.
func (c *Context) Eagerly(body func(*Formula, []*Tensor) []*Tensor, arguments ...*Tensor) ([]*Tensor, error) {
	f := c.formula("the function")
	defer f.release()
	results := body(f, arguments)
	for i := 0; i < len(results) && f.err == nil; i++ {
		results[i].Retain()
	}
	return results, f.err
}

func (pl *Player) ArenaBytes() int { return pl.arenaBytes }

// Plans counts those that are kept.
func (cp *Compiler) Plans() int { return len(cp.plans) }

// Patch is with_slice, never in place.
func Patch(axis, start int) Operation { return withSlice.given(patch{axis: axis, start: start}) }

// Kernels counts those of the latest plan.
func (cp *Compiler) Kernels() int { return len(cp.plans[0].instructions) }

// PlaceOf finds the first kernel of a code in the latest plan.
func (cp *Compiler) PlaceOf(code backend.Code) int {
	return slices.IndexFunc(cp.plans[0].instructions, func(i *instruction) bool { return i.Code == code })
}

// ArenaBytes gives the latest plan's.
func (cp *Compiler) ArenaBytes() int { return cp.plans[0].bytes }
