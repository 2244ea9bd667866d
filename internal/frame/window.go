package frame

import "slices"

// A window computes a cell for each row from the cells of the row's group, of which there are count.
type window func(e *evaluator, groups []int32, count int, cells *Column) (*Column, error)

func init() {
	windows["shift"] = func(n *node) error {
		setting, err := n.setting(Int64)
		rows := int64(1)
		if setting != nil {
			rows = min(max(setting.Integers[0], -mostRows), mostRows)
		}
		n.t, n.window = n.args[0].t, func(e *evaluator, groups []int32, count int, cells *Column) (*Column, error) {
			return e.shift(groups, count, cells, int(rows))
		}
		return err
	}
	windows["cumsum"] = func(n *node) (err error) {
		n.t, err = n.needNumbers(1)
		n.window = func(e *evaluator, groups []int32, count int, cells *Column) (*Column, error) {
			if n.t == Float64 {
				return running(e, n, groups, count, cells, func(sum *numberSum, x float64) (float64, error) {
					sum.add(x)
					return sum.total()
				})
			}
			return running(e, n, groups, count, cells, func(sum *int64, n int64) (total int64, err error) {
				*sum, err = add(*sum, n)
				return *sum, err
			})
		}
		return err
	}
	windows["rank"] = func(n *node) error {
		n.t, n.window = Int64, rank
		return nil
	}
}

// addSpans computes the aggregates and windows of a batch, which must be the whole table.
func (e *evaluator) addSpans(spans []span) error {
	var numbers *numbering
	var groups []int32
	for i, s := range spans {
		var err error
		if i == 0 || !slices.Equal(s.keys, spans[i-1].keys) {
			numbers = &numbering{Env: e.Env}
			if groups, err = numbers.add(e.batch.at(s.keys), e.batch.Rows); err != nil {
				return err
			}
		}
		c, err := e.argument(s.node)
		if err != nil {
			return err
		}
		if s.window != nil {
			c, err = s.window(e, groups, numbers.count, c)
		} else {
			c, err = e.spread(s.node, groups, numbers.count, c)
		}
		if err != nil {
			return err
		}
		e.columns = append(e.columns, c)
	}
	return nil
}

// argument computes the cells that an aggregate or a window takes, if it takes any.
func (e *evaluator) argument(n *node) (*Column, error) {
	if len(n.args) == 0 {
		return nil, nil
	}
	return e.column(n.args[0])
}

// spread gives each row the aggregate of its group.
func (e *evaluator) spread(n *node, groups []int32, count int, cells *Column) (*Column, error) {
	totals := n.aggregate(e.Env)
	if err := e.accumulate(totals, groups, count, cells); err != nil {
		return nil, err
	}
	c, err := n.resultOf(totals, count)
	if err != nil {
		return nil, err
	}
	if c, err = e.takeCells(c, groups, false); err == nil {
		e.dropInfinite(c)
	}
	return c, err
}

func (e Env) shift(groups []int32, count int, cells *Column, by int) (*Column, error) {
	members, err := e.membersOf(groups, count)
	if err != nil {
		return nil, err
	}
	sources, err := allocate[int32](e, len(groups))
	if err != nil {
		return nil, err
	}
	for group := range int32(count) {
		rows := members.of(group)
		for i, row := range rows {
			if sources[row] = noRow; i-by >= 0 && i-by < len(rows) {
				sources[row] = rows[i-by]
			}
		}
	}
	return e.takeCells(cells, sources, true)
}

// running passes over missing cells, which stay missing.
func running[State any, T cell](
	e *evaluator, n *node, groups []int32, count int, cells *Column, next func(*State, T) (T, error),
) (*Column, error) {
	states, err := allocate[State](e.Env, count)
	if err != nil {
		return nil, err
	}
	c, err := e.newColumn(n.t, len(groups))
	if err != nil {
		return nil, err
	}
	from, to := cellsOf[T](cells), cellsOf[T](c)
	err = e.inOrder(len(groups), func(start, end int) (fault error) {
		for row := start; row < end; row++ {
			if cells.IsMissing(row) {
				continue
			}
			if to[row], fault = next(&states[groups[row]], from[row]); fault != nil {
				return &cellError{e.batch.Locate(row), n.expr, fault}
			}
		}
		return nil
	})
	c.Missing = slices.Clone(cells.Missing)
	e.dropInfinite(c)
	return c, err
}

func rank(e *evaluator, groups []int32, count int, cells *Column) (*Column, error) {
	type progress struct {
		key        uint64
		rank, seen int32
	}
	rows, err := e.rowsFrom(0, len(groups))
	if err != nil {
		return nil, err
	}
	sorted, err := e.sorted(cells, rows, false)
	if err != nil {
		return nil, err
	}
	states, err := allocate[progress](e.Env, count)
	if err != nil {
		return nil, err
	}
	c, err := e.newColumn(Int64, len(groups))
	if err != nil {
		return nil, err
	}
	c.Missing = cells.Missing
	return c, e.inOrder(len(sorted), func(start, end int) error {
		for _, item := range sorted[start:end] {
			s := &states[groups[item.row]]
			if s.seen++; s.seen == 1 || item.key() != s.key {
				s.key, s.rank = item.key(), s.seen
			}
			c.Integers[item.row] = int64(s.rank)
		}
		return nil
	})
}
