package frame

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// Filter keeps the rows in which the condition is true, and so not those in which it is missing.
func (p *Plan) Filter(condition *Expr) (*Plan, error) {
	b := &binder{columns: p.columns}
	n, err := b.bind(condition, nil)
	if err != nil {
		return nil, err
	}
	if n.t != Bool {
		return nil, fmt.Errorf("%s, but a condition must give Bool values; compare it with something", n.describe())
	}
	if p.condition != nil && p.condition.plain && condition.plain { // one step, as a recipe has always shown them
		if condition, err = Apply("&&", p.condition, condition); err != nil {
			return nil, err
		}
		p, n = p.input, nil
	}
	next, err := p.then("filter", p.columns, func(r *run, wanted []bool, emit sink) (err error) {
		b, n := b, n
		if n == nil {
			b = &binder{columns: p.columns}
			if n, err = b.bind(condition, nil); err != nil {
				return err
			}
		}
		e := &evaluator{Env: r.Env}
		defer e.report("The condition")
		return r.evaluate(p, p.needs(wanted, b.reads...), b, e, func(batch *Table) error {
			return r.emitWhere(batch, wanted, emit, func(kept []bool) error {
				return e.eachBlock(n, func(start int, v *vector) {
					for i, truth := range v.Integers {
						kept[start+i] = truth != 0
					}
				})
			})
		})
	})
	if err == nil {
		next.condition = condition
	}
	return next, err
}

// emitWhere hands on the rows that decide flags.
func (r *run) emitWhere(batch *Table, wanted []bool, emit sink, decide func(kept []bool) error) error {
	kept, err := allocate[bool](r.Env, batch.Rows)
	if err != nil {
		return err
	}
	if err := decide(kept); err != nil {
		return err
	}
	rows, err := r.rowsWhere(kept)
	if err != nil {
		return err
	}
	return r.emitRows(batch, wanted, rows, emit)
}

// namedOrAll gives the positions of the names, or of all columns if there are none.
func (p *Plan) namedOrAll(names []string) ([]int, error) {
	if len(names) == 0 {
		return p.columns.except(nil), nil
	}
	return p.columns.positions(names)
}

// DropMissing leaves out the rows with a missing cell in any of the named columns, or in any at all.
func (p *Plan) DropMissing(names []string) (*Plan, error) {
	keys, err := p.namedOrAll(names)
	if err != nil {
		return nil, err
	}
	return p.then(verbText("drop_missing", quoted(names...)...), p.columns, func(r *run, wanted []bool, emit sink) error {
		return r.stream(p, p.needs(wanted, keys...), func(batch *Table) error {
			return r.emitWhere(batch, wanted, emit, func(kept []bool) error {
				return r.eachPart(batch.Rows, func(start, end int) {
					fill(kept[start:end], true)
					for _, key := range keys {
						for i, missing := range batch.Columns[key].flagsOf(start, end) {
							kept[start+i] = kept[start+i] && !missing
						}
					}
				})
			})
		})
	})
}

// Unique keeps the first of the rows that agree in the named columns, or in all.
func (p *Plan) Unique(names []string) (*Plan, error) {
	keys, err := p.namedOrAll(names)
	if err != nil {
		return nil, err
	}
	return p.then(verbText("unique", quoted(names...)...), p.columns, func(r *run, wanted []bool, emit sink) error {
		seen := numbering{Env: r.Env}
		return r.stream(p, p.needs(wanted, keys...), func(batch *Table) error {
			known := seen.count
			numbers, err := seen.add(batch.at(keys), batch.Rows)
			if err != nil {
				return err
			}
			rows, err := seen.firstRows(numbers, known)
			if err != nil {
				return err
			}
			return r.emitRows(batch, wanted, rows, emit)
		})
	})
}

// Head keeps the first rows.
func (p *Plan) Head(count int) (*Plan, error) {
	next, err := p.slice(verbText("head", strconv.Itoa(count)), 0, count)
	return next, cmp.Or(checkCount(count), err)
}

// Tail keeps the last rows.
func (p *Plan) Tail(count int) (*Plan, error) {
	next, err := p.slice(verbText("tail", strconv.Itoa(count)), -count, min(count, 1)*math.MaxInt)
	return next, cmp.Or(checkCount(count), err)
}

func checkCount(count int) error {
	if count < 0 {
		return fmt.Errorf("count cannot be negative, but it is %d", count)
	}
	return nil
}

// Slice keeps the rows from start up to end, as far as there are any. A negative position counts from the end.
func (p *Plan) Slice(start, end int) (*Plan, error) {
	return p.slice(verbText("slice", strconv.Itoa(start), strconv.Itoa(end)), start, end)
}

func (p *Plan) slice(text string, start, end int) (*Plan, error) {
	if start < 0 || end < 0 {
		return p.then(text, p.columns, p.sliceFromEnd(max(start, -math.MaxInt), end))
	}
	input := p
	if p.leading != nil {
		input = new(*p)
		input.step = p.leading(end)
	}
	return p.then(text, p.columns, func(r *run, wanted []bool, emit sink) error {
		seen, enough := 0, errors.New("enough rows")
		err := r.stream(input, wanted, func(batch *Table) error {
			if err := r.emitRange(batch, wanted, start-seen, end-seen, emit); err != nil {
				return err
			}
			if seen += batch.Rows; seen >= end {
				return enough
			}
			return nil
		})
		if errors.Is(err, enough) {
			return nil
		}
		return err
	})
}

func (p *Plan) sliceFromEnd(start, end int) step {
	most := math.MaxInt
	if start < 0 {
		most = -start
	}
	return func(r *run, wanted []bool, emit sink) error {
		t, total, err := r.keep(p, wanted, most, func(t *Table) ([]int32, error) {
			return r.rowsFrom(t.Rows-most, t.Rows)
		})
		if err != nil {
			return err
		}
		place := func(position int) int {
			if position < 0 {
				return t.Rows + position
			}
			return position - (total - t.Rows)
		}
		return r.emitRange(t, wanted, place(start), place(end), emit)
	}
}

// emitRange copies the rows, so that a few do not keep a large table alive.
func (r *run) emitRange(batch *Table, wanted []bool, start, end int, emit sink) error {
	start = min(max(start, 0), batch.Rows)
	rows, err := r.rowsFrom(start, min(max(end, start), batch.Rows))
	if err != nil {
		return err
	}
	return r.emitRows(batch, wanted, rows, emit)
}

// keep gathers a plan's rows, and counts them. Whenever they are more than twice the most that matter, it keeps only
// those that choose lists.
func (r *run) keep(p *Plan, wanted []bool, most int, choose func(*Table) ([]int32, error)) (*Table, int, error) {
	held, total := pile{columns: p.columns, wanted: wanted}, 0
	thin := func() error {
		t, err := held.table(r.Env)
		if err != nil {
			return err
		}
		rows, err := choose(t)
		if err != nil {
			return err
		}
		if t, err = r.take(t, wanted, rows); err != nil {
			return err
		}
		return held.add(t)
	}
	err := r.stream(p, wanted, func(batch *Table) error {
		if total += batch.Rows; held.rows/2 > most {
			if err := thin(); err != nil {
				return err
			}
		}
		return held.add(batch)
	})
	if err != nil {
		return nil, 0, err
	}
	t, err := held.table(r.Env)
	return t, total, err
}
