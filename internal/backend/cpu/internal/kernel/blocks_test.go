package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"unsafe"

	"aner-kernel/internal/backend"
)

func TestDotsMatchTheProduct(t *testing.T) { forEachNativeSet(t, checkDots, checkDots) }

func checkDots[T Float](b *bench[T]) {
	if b.set.Dots == nil {
		b.Skip("this set multiplies a vector like any matrix")
	}
	b.twin.Dots = func(out, x *T, w View[T], rows, depth int) {
		multiply(Panel[T]{Out: View[T]{out, 1, 1}, A: w, B: View[T]{x, 1, 1}, Rows: rows, Cols: 1, Depth: depth})
	}
	for rows := DotsRows; rows <= 2*DotsRows+1; rows++ {
		for depth := 4; depth <= 40; depth++ {
			out, memory := b.matrix(0, 1, rows, 0)
			x, _ := b.matrix(1, 1, depth, -16)
			w, _ := b.matrix(2, rows, depth, -16)
			b.agree(fmt.Sprintf("%d×%d", rows, depth), 0, func(s *Set[T]) bool {
				s.Dots(out.First, x.First, w, rows, depth)
				return true
			}, memory)
		}
	}
}

func TestLinesMatchTheProduct(t *testing.T) { forEachNativeSet(t, checkLines, checkLines) }

// checkLines has the first line end at the fence.
func checkLines[T Float](b *bench[T]) {
	if b.set.MultiplyLines == nil {
		b.Skip("this set is given a copy of the lines")
	}
	b.twin.MultiplyLines = func(p Panel[T], lines *int) bool {
		for r := range p.Rows {
			for c := range p.Cols {
				var sum T
				for k, line := range unsafe.Slice(lines, p.Depth) {
					sum += *p.A.At(r, k).First * *p.B.Shifted(line + c).First
				}
				if p.Accumulate {
					sum += *p.Out.At(r, c).First
				}
				if p.Bias != nil {
					sum += unsafe.Slice(p.Bias, p.Rows)[r]
				}
				*p.Out.At(r, c).First = sum
			}
		}
		return true
	}
	for rows := 1; rows <= 15; rows++ {
		for cols := 1; cols <= b.set.PanelWidth; cols++ {
			x, lines := b.lines(1+b.random.IntN(5), cols)
			p := Panel[T]{B: x, Rows: rows, Cols: cols, Depth: len(lines), Accumulate: b.random.IntN(2) == 0}
			var memory []T
			p.Out, memory = b.matrix(0, rows, cols, -16)
			p.A, _ = b.matrix(1, rows, p.Depth, -16)
			if bias, _ := b.matrix(2, 1, rows, -16); b.random.IntN(2) == 0 {
				p.Bias = bias.First
			}
			b.agree(fmt.Sprintf("%+v", p), 0, func(s *Set[T]) bool { return s.MultiplyLines(p, &lines[0]) }, memory)
		}
	}
}

// lines returns some that overlap.
func (b *bench[T]) lines(count, n int) (x View[T], lines []int) {
	const last = 20
	x, _ = b.matrix(6, 1, last+n, -16)
	for lines = []int{last}; len(lines) < count; {
		lines = append(lines, b.random.IntN(last))
	}
	return x, lines
}

func TestCorrelateSumsEachLane(t *testing.T) { forEachNativeSet(t, checkCorrelate, checkCorrelate) }

func checkCorrelate[T Float](b *bench[T]) {
	if b.set.Correlate == nil {
		b.Skip("this set uses products")
	}
	lanes := b.set.Lanes
	b.twin.Correlate = func(sums, row0, row1, row2, x *T, lines []int, n int) {
		for l, line := range lines {
			for r, row := range []*T{row0, row1, row2} {
				for i, value := range unsafe.Slice(row, n) {
					*Repeat(sums).Shifted((l*CorrelateTile+r)*lanes + i%lanes).First += value * *Repeat(x).Shifted(line + i).First
				}
			}
		}
	}
	for n := 1; n <= 50; n++ {
		x, lines := b.lines(CorrelateTile*(1+n%3), n)
		sums, memory := b.matrix(0, 1, len(lines)*CorrelateTile*lanes, -16)
		rows, _ := b.matrix(1, CorrelateTile, n, -16)
		b.agree(fmt.Sprint(n), 0, func(s *Set[T]) bool {
			s.Correlate(sums.First, rows.First, rows.At(1, 0).First, rows.At(2, 0).First, x.First, lines, n)
			return true
		}, memory)
	}
}

func TestUnpoolKeepsWithinItsSlack(t *testing.T) { forEachNativeSet(t, checkUnpool, checkUnpool) }

func checkUnpool[T Float](b *bench[T]) {
	for cols := 2; cols <= 40 && b.set.Unpool != nil; cols++ {
		const rows = 3 // so that one has no window
		windows := cols / 2
		x, _ := b.matrix(0, 1, rows*cols+PoolSlack, 17)
		y, _ := b.matrix(1, 1, 2*windows+PoolSlack, -16)
		places, want := backend.Elements[int32](fenced(b, 4*(2*windows+PoolSlack))), make([]T, rows*cols)
		for i, slope := range y.Row(0, windows) {
			places[i] = int32(2*i + b.random.IntN(2) + cols*b.random.IntN(2))
			want[places[i]] = slope
		}
		if b.set.Unpool(x.First, y.First, &places[0], rows, cols); !slices.Equal(x.Row(0, len(want)), want) {
			b.Fatalf("%d columns give %v, want %v", cols, x.Row(0, len(want)), want)
		}
	}
}

func TestRoutesReadOnlyTheLanesTheyMay(t *testing.T) { forEachNativeSet(t, checkRoute, checkRoute) }

// checkRoute keeps to the lanes that every set has. Its source ends at the fence, before its last vector does.
func checkRoute[T Float](b *bench[T]) {
	for trial := range 300 {
		r, cols := Route[T]{Rows: 1 + b.random.IntN(3), Pick: new([MaxLanes]int32)}, 1+b.random.IntN(3)
		var memory []T
		r.To, memory = b.matrix(0, r.Rows, 2*MaxLanes, -16)
		r.From, _ = b.matrix(1, r.Rows, cols, -16)
		if trial%2 == 0 {
			r.Weights, _ = b.matrix(2, r.Rows, 3, -16)
		}
		for lane := range r.Pick {
			r.Pick[lane] = int32(b.random.IntN(cols))
		}
		for range 1 + b.random.IntN(4) {
			r.Moves = append(r.Moves, Move{
				To: b.random.IntN(MaxLanes), Read: 1<<cols - 1, Keep: uint16(b.random.IntN(16)),
				Tap: uint8(b.random.IntN(3)), Add: true,
			})
		}
		b.agree(fmt.Sprintf("%+v", r), 0, func(s *Set[T]) bool {
			s.Route(r)
			return true
		}, memory)
	}
}

func TestScoresMatchTheirTwins(t *testing.T) { forEachNativeSet(t, checkScores, checkScores) }

func checkScores[T Float](b *bench[T]) {
	const cols = 2 * MaxLanes
	least := LeastExponent[T]()
	for rows := 1; rows <= 9; rows++ {
		values, valueMemory := b.matrix(0, rows, cols, -32)
		slopes, slopeMemory := b.matrix(1, rows, cols, -16)
		total, totalMemory := b.matrix(2, 1, cols, 0)
		given, _ := b.matrix(3, 3, cols, 1)
		*given.First, *given.At(0, 1).First = 0, 0
		original := append([]T{least, least - 0.125, T(math.Inf(-1))}, values.Row(0, (rows-1)*values.RowStride+cols)[3:]...)
		block := Scores[T]{
			Values: values, Slopes: slopes.First, Rows: rows, Cols: cols, Scale: given.At(1, 0).First,
			Largest: given.First, Total: total.First, Inverse: given.At(1, 0).First, Along: given.At(2, 0).First,
		}
		for name, back := range map[string]bool{"Weigh": false, "WeighBack": true} {
			copy(values.Row(0, len(original)), original)
			b.agree(fmt.Sprint(name, " of ", rows), 6*spacing[T](1), func(s *Set[T]) bool {
				if back {
					s.WeighBack(block)
				} else {
					s.Weigh(block)
				}
				return true
			}, valueMemory, slopeMemory, totalMemory)
		}
	}
}
