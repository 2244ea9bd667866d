package frame

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"aner-kernel/internal/memory"
)

func bindQuantile(n *node) error {
	setting, err := n.setting(Float64)
	if err != nil {
		return err
	}
	q := 0.5
	if setting != nil {
		q = setting.Numbers[0]
	}
	if q < 0 || q > 1 {
		return fmt.Errorf("a quantile lies from 0 to 1, so it cannot be %s", FormatNumber(q))
	}
	n.t, n.aggregate = Float64, func(e Env) accumulator { return &quantiles{Env: e, q: q} }
	return n.asFloats(1)
}

// quantiles keep every cell, since no less gives an exact result.
type quantiles struct {
	Env
	q      float64
	groups []int32
	cells  []float64
}

func (a *quantiles) add(groups []int32, _ int, cells *Column) (err error) {
	if a.groups, err = memory.Append(a.Budget, a.groups, groups...); err != nil {
		return err
	}
	if a.cells, err = memory.Append(a.Budget, a.cells, cells.Numbers...); err != nil {
		return err
	}
	return checkRows(len(a.cells))
}

func (a *quantiles) result(count int) (*Column, error) {
	cells, starts, err := byGroup(a.Env, a.groups, count, func(row int) float64 { return a.cells[row] })
	if err != nil {
		return nil, err
	}
	c, err := a.newColumn(Float64, count)
	if err != nil {
		return nil, err
	}
	for group := range count {
		if starts[group] == starts[group+1] {
			c.MarkMissing(group)
		}
	}
	groupsPerTask := 1 + rowsPerTask*count/(1+len(cells))
	return c, a.Blocks(count, groupsPerTask, func(first, end int) error {
		for group := first; group < end; group++ {
			if !c.IsMissing(group) {
				// Adding 0 turns -0 into 0, since the pivots decide which of the two is found.
				c.Numbers[group] = quantile(cells[starts[group]:starts[group+1]], a.q) + 0
			}
		}
		return nil
	})
}

// quantile interpolates linearly, and reorders the values.
func quantile(values []float64, q float64) float64 {
	position := float64(q * float64(len(values)-1))
	below := int(position)
	selectNth(values, below)
	low, share := values[below], position-float64(below)
	if share == 0 {
		return low
	}
	high := slices.Min(values[below+1:])
	switch {
	case share == 0.5:
		return Median([]float64{low, high})
	case isFinite(high - low):
		return low + float64(share*(high-low))
	}
	return float64(low*(1-share)) + float64(high*share)
}

// selectNth puts the value that a sort would at n, with none greater before it and none less after it.
func selectNth(values []float64, n int) {
	for len(values) > 1 {
		pivot := values[rand.IntN(len(values))] // changes only the time
		less := moveToFront(values, pivot, false)
		if n < less {
			values = values[:less]
			continue
		}
		settled := less
		if less <= len(values)/8 { // many may equal the pivot, or all
			settled += moveToFront(values[less:], pivot, true)
		}
		if n < settled {
			return
		}
		values, n = values[settled:], n-settled
	}
}

// moveToFront gathers and counts the values below the pivot, or also those that equal it, without a branch on them.
func moveToFront(values []float64, pivot float64, orEqual bool) (moved int) {
	for i, x := range values {
		values[i], values[moved] = values[moved], x
		moved += int(truthOf(x < pivot) | truthOf(orEqual)&truthOf(x == pivot))
	}
	return moved
}
