package frame

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"aner-kernel/internal/moments"
)

// An accumulator computes an aggregate for each group. It meets a group's cells in their order, one by one, so its
// result depends on neither threads nor batches.
type accumulator interface {
	// add takes cells that are not missing, each with the number of its group, of which there are count so far.
	add(groups []int32, count int, cells *Column) error
	// result may hold numbers that are not finite.
	result(count int) (*Column, error)
}

func init() {
	aggregates["count"] = func(n *node) error {
		n.t, n.aggregate = Int64, folding(Int64, func(counts []int64, groups []int32, _ *Column) {
			for _, group := range groups {
				counts[group]++
			}
		}, func(count int64) (int64, error) { return count, nil })
		return nil
	}
	aggregates["distinct"] = func(n *node) error {
		n.t, n.aggregate = Int64, func(e Env) accumulator { return &distinctCounter{pairs: numbering{Env: e}} }
		return nil
	}
	aggregates["sum"] = func(n *node) (err error) {
		if n.t, err = n.needNumbers(1); n.t == Int64 {
			n.aggregate = folding(Int64, addIntegers, integerSum.total)
		} else {
			n.aggregate = folding(Float64, addNumbers, numberSum.total)
		}
		return err
	}
	aggregates["mean"] = func(n *node) error {
		t, err := n.needNumbers(1)
		if n.t, n.aggregate = Float64, folding(Float64, addNumbers, numberSum.mean); t == Int64 {
			n.aggregate = folding(Float64, addIntegers, integerSum.mean)
		}
		return err
	}
	aggregates["std"] = func(n *node) error {
		n.t, n.aggregate = Float64, folding(Float64, addSpreads, spread.deviation)
		return n.asFloats(1)
	}
	for _, name := range []string{"min", "max", "first", "last"} {
		aggregates[name] = func(n *node) error {
			switch n.t = n.args[0].t; n.t {
			case String:
				n.aggregate = picking[string](name, n.t)
			case Float64:
				n.aggregate = picking[float64](name, n.t)
			default:
				n.aggregate = picking[int64](name, n.t)
			}
			return nil
		}
	}
	aggregates["median"], aggregates["quantile"] = bindQuantile, bindQuantile
}

// accumulate adds a batch's cells to their groups, but for the missing ones. There are no cells for data.count().
func (e Env) accumulate(to accumulator, groups []int32, count int, cells *Column) error {
	if cells == nil || len(cells.Missing) == 0 {
		return to.add(groups, count, cells)
	}
	rows, err := allocate[int32](e, 2*len(groups))
	if err != nil {
		return err
	}
	present, kept := rows[len(groups):], 0
	for row, group := range groups {
		rows[kept], present[kept] = int32(row), group
		kept += int(truthOf(!cells.IsMissing(row)))
	}
	whole := *cells
	whole.Missing = nil
	if cells, err = e.takeCells(&whole, rows[:kept], false); err != nil {
		return err
	}
	return to.add(present[:kept], count, cells)
}

// resultOf gives an aggregate's cell for each group, for dropInfinite to finish.
func (n *node) resultOf(totals accumulator, count int) (*Column, error) {
	c, err := totals.result(count)
	if errors.Is(err, errOverflow) {
		err = fmt.Errorf("%s: %w", n.expr.brief(), err)
	}
	return c, err
}

// dropInfinite makes what is not finite missing, and counts it.
func (e *evaluator) dropInfinite(c *Column) {
	for row, x := range c.Numbers {
		if !isFinite(x) {
			if c.Numbers[row] = 0; row >= len(c.Missing) {
				c.MarkMissing(row)
			}
			c.Missing[row] = true
			e.remarks[notANumber].Add(1)
		}
	}
}

// errNoValue is the result of a group with too few cells, which is missing.
var errNoValue = errors.New("no value")

// A fold keeps a state for each group.
type fold[State any, Result cell] struct {
	Env
	t      *Type
	states []State
	update func(states []State, groups []int32, cells *Column)
	finish func(State) (Result, error)
}

func folding[State any, Result cell](
	t *Type, update func([]State, []int32, *Column), finish func(State) (Result, error),
) func(Env) accumulator {
	return func(e Env) accumulator { return &fold[State, Result]{Env: e, t: t, update: update, finish: finish} }
}

func (f *fold[State, Result]) add(groups []int32, count int, cells *Column) error {
	if err := cmp.Or(f.Context.Err(), extend(f.Env, &f.states, count)); err != nil {
		return err
	}
	f.update(f.states, groups, cells)
	return nil
}

func (f *fold[State, Result]) result(count int) (*Column, error) {
	c, err := f.newColumn(f.t, count)
	if err := cmp.Or(err, extend(f.Env, &f.states, count)); err != nil {
		return nil, err
	}
	results := cellsOf[Result](c)
	for group, state := range f.states {
		if result, err := f.finish(state); err == nil {
			results[group] = result
		} else if errors.Is(err, errNoValue) {
			c.MarkMissing(group)
		} else {
			return nil, err
		}
	}
	return c, nil
}

func ifAny[T any](value T, cells int64) (T, error) {
	if cells <= 0 {
		return value, errNoValue
	}
	return value, nil
}

// An integerSum has 128 bits, so only a total can overflow.
type integerSum struct {
	low         uint64
	high, cells int64
}

func addIntegers(sums []integerSum, groups []int32, cells *Column) {
	for row, n := range cells.Integers[:len(groups)] {
		sum := &sums[groups[row]]
		low, carry := bits.Add64(sum.low, uint64(n), 0)
		*sum = integerSum{low, sum.high + n>>63 + int64(carry), sum.cells + 1}
	}
}

func (s integerSum) total() (int64, error) {
	if s.high != int64(s.low)>>63 {
		return 0, errOverflow
	}
	return ifAny(int64(s.low), s.cells)
}

func (s integerSum) mean() (float64, error) {
	wraps := s.high - int64(s.low)>>63
	return ifAny((math.Ldexp(float64(wraps), 64)+float64(int64(s.low)))/float64(s.cells), s.cells)
}

// A numberSum also sums what each addition rounds away, by Knuth's two-sum.
type numberSum struct {
	sum, lost float64
	cells     int64
}

func (s *numberSum) add(x float64) {
	sum := s.sum + x
	taken := sum - s.sum
	*s = numberSum{sum, s.lost + ((s.sum - (sum - taken)) + (x - taken)), s.cells + 1}
}

func addNumbers(sums []numberSum, groups []int32, cells *Column) {
	for row, x := range cells.Numbers[:len(groups)] {
		sums[groups[row]].add(x)
	}
}

func (s numberSum) total() (float64, error) { return ifAny(s.sum+s.lost, s.cells) }

func (s numberSum) mean() (float64, error) { return ifAny((s.sum+s.lost)/float64(s.cells), s.cells) }

// A spread describes a group's differences from its first cell, so that a large common offset costs no digits.
type spread struct {
	moments.Moments
	first float64
}

func addSpreads(spreads []spread, groups []int32, cells *Column) {
	for row, x := range cells.Numbers[:len(groups)] {
		s := &spreads[groups[row]]
		if s.Count == 0 {
			s.first = x
		}
		s.Moments = s.Merge(moments.Moments{Count: 1, Mean: x - s.first})
	}
}

func (s spread) deviation() (float64, error) { return ifAny(s.SampleDeviation(), int64(s.Count-1)) }

// picking keeps one cell of each group.
func picking[T cell](which string, t *Type) func(Env) accumulator {
	type pick struct {
		cell T
		has  bool
	}
	least, most, last := which == "min", which == "max", which == "last"
	return folding(t, func(picks []pick, groups []int32, cells *Column) {
		for row, x := range cellsOf[T](cells) {
			if p := &picks[groups[row]]; !p.has || last || least && x < p.cell || most && x > p.cell {
				*p = pick{x, true}
			}
		}
	}, func(p pick) (T, error) { return ifAny(p.cell, truthOf(p.has)) })
}

// A distinctCounter numbers the pairs of a group and a cell.
type distinctCounter struct {
	pairs  numbering
	counts []int64
}

func (d *distinctCounter) add(groups []int32, count int, cells *Column) error {
	keys, err := d.pairs.newColumn(Int64, len(groups))
	if err := cmp.Or(err, extend(d.pairs.Env, &d.counts, count)); err != nil {
		return err
	}
	for row, group := range groups {
		keys.Integers[row] = int64(group)
	}
	next := int32(d.pairs.count)
	numbers, err := d.pairs.add([]*Column{keys, cells}, len(groups))
	for row := 0; err == nil && row < len(groups); row++ {
		if numbers[row] == next {
			d.counts[groups[row]]++
			next++
		}
	}
	return err
}

func (d *distinctCounter) result(count int) (*Column, error) {
	err := extend(d.pairs.Env, &d.counts, count)
	return &Column{Type: Int64, Integers: d.counts}, err
}
