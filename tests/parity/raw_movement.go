package parity

import (
	"slices"

	"aner-kernel/internal/backend"
)

func copyCases() []testCase {
	var cases []testCase
	for _, s := range slices.Concat(everydayShapes(), tallAndWideShapes()) {
		frame := shape{s.rows + 2, s.cols + 3}
		cases = append(cases,
			sized("transpose", "copy/transposed", s, func(t *trial) {
				x := t.draw(s, mixed())
				t.expect(t.apply(backend.Copy, s, t.transposedInput(x)), x)
			}),
			sized("slices", "copy/from_window", s, func(t *trial) {
				x := t.draw(frame, mixed())
				t.expect(t.apply(backend.Copy, s, t.input(x).Window(1, 2, s.rows, s.cols)), x.window(1, 2, s))
			}),
			sized("concat", "copy/into_window", s, func(t *trial) {
				x := t.draw(s, mixed())
				for _, source := range []backend.Operand{t.input(x), t.transposedInput(x)} {
					out := t.output(frame).Window(1, 2, s.rows, s.cols)
					t.run(operation(backend.Copy, out, source))
					t.expect(out, x)
				}
			}),
			sized("concat", "copy/fill_window", s, func(t *trial) {
				out := t.output(frame).Window(2, 1, s.rows, s.cols)
				t.run(operation(backend.Copy, out, backend.Constant(0.1, s.rows, s.cols)))
				t.expect(out, filled(s, 0.1))
			}))
	}
	return cases
}

func convertCases() []testCase {
	var cases []testCase
	for _, n := range append(lengths(), pastGridLimit) {
		s := shape{1, n}
		c := sized("astype", "convert", s, func(t *trial) {
			source := arithmeticOf(backend.Float64)
			if t.dtype == backend.Float64 {
				source = arithmeticOf(backend.Float32)
			}
			x := tabulate(s, func(_, col int) number {
				if col%4 == 1 { // halfway between two Float32 values, to be rounded to the even one
					return source.constant(1 + float64(2*col/4+1)*0x1p-24)
				}
				return source.constant(eitherSign(magnitudes(-100, 100))(t.random))
			})
			t.expect(t.apply(backend.Convert, s, t.place(source.dtype, s, x.values(), 1e30)), x)
		})
		c.needsFloat64 = true
		cases = append(cases, c)
	}
	return cases
}

// drawRows picks count row numbers below limit, with repeats and gaps.
func (t *trial) drawRows(count, limit int) []int32 {
	rows := make([]int32, count)
	for i := range rows {
		rows[i] = int32(t.random.IntN(limit))
	}
	return rows
}

// inverted lists, for each row number below limit, the places where it occurs.
func inverted(rows []int32, limit int) [][]int32 {
	groups := make([][]int32, limit)
	for place, row := range rows {
		groups[row] = append(groups[row], int32(place))
	}
	return groups
}

func (t *trial) sumGroups(x matrix, groups [][]int32) backend.Op {
	starts := []int32{0}
	for i, group := range groups {
		starts = append(starts, starts[i]+int32(len(group)))
	}
	return operation(backend.SumGroups, t.output(shape{len(groups), x.cols}),
		t.input(x), t.rowNumbers(slices.Concat(groups...)), t.rowNumbers(starts))
}

func gatherCases() []testCase {
	var cases []testCase
	for _, s := range slices.Concat(everydayShapes(), tallAndWideShapes()) {
		others := s.rows/2 + 3
		cases = append(cases,
			sized("take_rows", "gather", s, func(t *trial) {
				x, rows := t.draw(shape{others, s.cols}, mixed()), t.drawRows(s.rows, others)
				t.expect(t.apply(backend.Gather, s, t.input(x), t.rowNumbers(rows)), gathered(x, rows))
			}),
			sized("gradients", "sum_groups", s, func(t *trial) {
				x, groups := t.draw(shape{others, s.cols}, mixed()), inverted(t.drawRows(others, s.rows), s.rows)
				op := t.sumGroups(x, groups)
				t.run(op)
				t.expect(op.Out[0], t.groupSums(x, groups))
			}))
	}
	return append(cases, newCase("order of work", "sum_groups/in_order", func(t *trial) {
		op := t.sumGroups(t.listed(3, 1e30, -1e30, 1), [][]int32{{0, 1, 2}, {}, {0, 2, 1}})
		t.run(op)
		t.expect(op.Out[0], t.listed(3, 1, 0, 0))
	}))
}
