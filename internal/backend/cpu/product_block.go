package cpu

import (
	"cmp"

	"aner-kernel/internal/backend"
	"aner-kernel/internal/backend/cpu/internal/kernel"
)

// A multiplier computes, on one thread, the small products of which convolutions and attention are made.
type multiplier[T kernel.Float] struct {
	*kernel.Set[T]
	room []T // for a panel of B, or for gonum's result
}

const multiplierRoom = kernel.MaxDepth * gonumSide

func newMultiplier[T kernel.Float](kernels *kernel.Set[T], room *arena[T]) multiplier[T] {
	return multiplier[T]{kernels, room.take(multiplierRoom)}
}

func panelWidth[T kernel.Float](kernels *kernel.Set[T]) int {
	return cmp.Or(kernels.PanelWidth, gonumSide)
}

// multiply writes a·b, of a few hundred rows at most, into out, or adds it, in slices of kernel.MaxDepth terms.
// One of a's strides is 1, as are the others' ColStrides.
// After a result that is not finite, it may leave later rows unwritten.
func (m multiplier[T]) multiply(out, a, b kernel.View[T], rows, cols, depth int, add bool) bool {
	p, finite := kernel.Panel[T]{Rows: rows}, true
	if last := cols - 1; last&(m.Lanes-1) == 0 && depth <= kernel.MaxDepth && m.DotsFit(a, rows, depth) {
		finite, cols = m.multiplyColumn(out.At(0, last), a, b.At(0, last), rows, depth, add), last
	}
	if rows >= minPackRows && b.RowStride*sizeOf[T]() > nearBytes {
		p.Packed = &m.room[0]
	}
	for k := 0; k < depth; k += kernel.MaxDepth {
		p.A, p.Depth, p.Accumulate = a.At(0, k), min(kernel.MaxDepth, depth-k), add || k > 0
		if m.Multiply == nil {
			p.Out, p.B, p.Cols = out, b.At(k, 0), cols
			finite = m.addWithGonum(&p) && finite
			continue
		}
		for col := 0; col < cols; col += m.PanelWidth {
			p.Out, p.B, p.Cols = out.At(0, col), b.At(k, col), min(m.PanelWidth, cols-col)
			finite = m.Multiply(p) && finite
		}
	}
	return finite
}

// linesRoom holds a panel of B.
const linesRoom = kernel.MaxDepth * widestPanel

// multiplyLines is [kernel.Set.MultiplyLines] for any set and any number of columns. Its depth is that of the lines.
func (m multiplier[T]) multiplyLines(p *kernel.Panel[T], lines []int, room []T) bool {
	part, width := *p, panelWidth(m.Set)
	part.Depth = len(lines)
	for col := 0; col < p.Cols; col += part.Cols {
		part.Out, part.B, part.Cols = p.Out.At(0, col), p.B.At(0, col), min(width, p.Cols-col)
		if part.Cols > 1 && part.Cols&(m.Lanes-1) == 1 {
			part.Cols-- // the last is left to multiplyColumn
		}
		if m.MultiplyLines != nil && part.Cols > 1 {
			if !m.MultiplyLines(part, &lines[0]) {
				return false
			}
		} else if !m.multiplyCopied(&part, lines, room) {
			return false
		}
	}
	return true
}

func (m multiplier[T]) multiplyCopied(p *kernel.Panel[T], lines []int, room []T) bool {
	for k, line := range lines {
		if from := p.B.Shifted(line); p.Cols == 1 {
			room[k] = *from.First
		} else {
			copy(room[k*p.Cols:], from.Row(0, p.Cols))
		}
	}
	bias := kernel.View[T]{First: p.Bias, RowStride: 1}
	return m.multiply(p.Out, p.A, kernel.Dense(room, p.Cols), p.Rows, p.Cols, p.Depth, p.Accumulate) &&
		(p.Bias == nil || m.apply(backend.Add, p.Out, p.Out, bias, p.Rows, p.Cols))
}

// multiplyColumn spares a vector of which only one lane would be used, and gives the same bits.
func (m multiplier[T]) multiplyColumn(out, a, b kernel.View[T], rows, depth int, add bool) bool {
	x, sums := m.room[:depth], m.room[depth:][:rows]
	copyBlock(kernel.Dense(x, 1), b, depth, 1)
	m.Dots(&sums[0], &x[0], a, rows, depth)
	for row := range sums {
		element := out.At(row, 0).First
		if add {
			sums[row] += *element
		}
		*element = sums[row]
	}
	return kernel.Finite(sums)
}

// multiplyAll writes every element of a·b, finite or not.
func (m multiplier[T]) multiplyAll(out, a, b kernel.View[T], rows, cols, depth int) bool {
	if m.multiply(out, a, b, rows, cols, depth, false) {
		return true
	}
	for row := range rows {
		m.multiply(out.At(row, 0), a.At(row, 0), b, 1, cols, depth, false)
	}
	return false
}

// apply computes an elementwise code of one or two inputs.
func (m multiplier[T]) apply(code backend.Code, out, a, b kernel.View[T], rows, cols int) bool {
	return m.Map[code](out, a, b, kernel.View[T]{}, rows, cols)
}

// route takes few rows at a time if they would compete for one of the cache's sets.
func (m multiplier[T]) route(r *kernel.Route[T]) {
	const ways = 6
	if r.From.RowStride*sizeOf[T]()%(farBytes/2) != 0 {
		m.Route(*r)
		return
	}
	for row, few := 0, *r; row < r.Rows; row += ways {
		few.To, few.From, few.Weights = r.To.At(row, 0), r.From.At(row, 0), r.Weights.At(row, 0)
		few.Rows = min(ways, r.Rows-row)
		m.Route(few)
	}
}

// copyBlock takes any strides.
func copyBlock[T kernel.Float](to, from kernel.View[T], rows, cols int) {
	for col := range cols {
		for row := range rows {
			*to.At(row, col).First = *from.At(row, col).First
		}
	}
}
