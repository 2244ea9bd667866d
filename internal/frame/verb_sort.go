package frame

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"aner-kernel/internal/report"
	"aner-kernel/internal/rng"
)

// Sort is stable, and puts missing cells last. Descending has a flag for each name, or one for all.
func (p *Plan) Sort(names []string, descending []bool) (*Plan, error) {
	keys, err := p.columns.positions(names)
	switch {
	case err != nil:
		return nil, err
	case len(keys) == 0:
		return nil, errors.New("name the columns to sort by")
	case len(descending) == 1:
		descending = slices.Repeat(descending, len(keys))
	case len(descending) != len(keys):
		return nil, fmt.Errorf("descending needs one Bool for each of the %d names, but has %d", len(keys), len(descending))
	}
	args := quoted(names...)
	if slices.Contains(descending, true) {
		flags := strings.Fields(strings.Trim(fmt.Sprint(descending), "[]"))
		args = append(args, "descending: "+verbText("List", flags...))
	}
	return p.sort(verbText("sort", args...), keys, descending)
}

func (p *Plan) sort(text string, keys []int, descending []bool) (*Plan, error) {
	leading := func(most int) step {
		return func(r *run, wanted []bool, emit sink) error {
			first := func(t *Table) ([]int32, error) {
				rows, err := r.order(t.at(keys), descending, t.Rows)
				if most < len(rows) {
					rows = slices.Clone(rows[:most])
				}
				return rows, err
			}
			t, _, err := r.keep(p, p.needs(wanted, keys...), most, first)
			if err != nil {
				return err
			}
			rows, err := first(t)
			if err != nil {
				return err
			}
			if t, err = r.take(t, wanted, rows); err != nil {
				return err
			}
			return emit(t)
		}
	}
	next, err := p.then(text, p.columns, leading(math.MaxInt))
	if err == nil {
		next.leading = leading
	}
	return next, err
}

// Sample keeps so many different rows, in random order. Each row draws a number, and the least come first. So a smaller
// sample is the start of a larger one, and a file need not fit in memory.
func (p *Plan) Sample(count int, seed int64) (*Plan, error) {
	if err := checkCount(count); err != nil {
		return nil, err
	}
	width, stream := len(p.columns.Columns), rng.Stream{Seed: uint64(seed), Use: rng.Sample}
	withDraws := func(t *Table, draws *Column) *Table { return t.with(append(slices.Clip(t.Columns), draws)) }
	drawn, err := p.then("", withDraws(p.columns, &Column{Type: Int64}), func(r *run, wanted []bool, emit sink) error {
		seen := 0
		err := r.stream(p, p.needs(wanted), func(batch *Table) error {
			draws, err := r.newColumn(Int64, batch.Rows)
			if err != nil {
				return err
			}
			err = r.eachPart(batch.Rows, func(start, end int) {
				for row := start; row < end; row++ {
					draws.Integers[row] = int64(stream.Uint64(uint64(seen+row)) >> 1)
				}
			})
			if seen += batch.Rows; err != nil {
				return err
			}
			return emit(withDraws(batch, draws))
		})
		if err == nil && seen < count {
			err = fmt.Errorf("a sample cannot have %s, since there are only %d", report.Rows(count), seen)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	sorted, err := drawn.sort("", []int{width}, []bool{false})
	if err != nil {
		return nil, err
	}
	sorted.step = sorted.leading(count)
	text := verbText("sample", strconv.Itoa(count), strconv.FormatInt(seed, 10))
	return sorted.rearrange(text, p.columns.except(nil), p.columns.Columns)
}
