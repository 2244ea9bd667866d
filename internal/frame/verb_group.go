package frame

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"aner-kernel/internal/tasks"
)

// A summary is summarize, bound to its input. Its results are computed on a table with a row for each group, whose
// columns are the keys and then the aggregates.
type summary struct {
	binder
	keys       []int
	aggregates []*node
	owners     []int // for each aggregate, the result that uses it
	results    []*node
	names      []string
}

// Summarize gives a row for each group of the keys, in the order of first appearance, or one row if there are no keys.
func (p *Plan) Summarize(keys, names []string, exprs []*Expr) (*Plan, error) {
	s := &summary{binder: binder{columns: p.columns}, names: names}
	var err error
	if s.keys, err = p.columns.positions(keys); err != nil {
		return nil, err
	}
	columns, entries := p.columns.at(s.keys), make([]string, len(exprs))
	for i, e := range exprs {
		n, err := s.bindResult(e)
		if err == nil {
			err = n.checkFinite()
		}
		if err != nil {
			return nil, err
		}
		s.results, columns = append(s.results, n), append(columns, &Column{Name: names[i], Type: n.t})
		entries[i] = strconv.Quote(names[i]) + ": " + e.String()
	}
	result, err := heading(columns, "")
	if err != nil {
		return nil, err
	}
	text := "summarize({" + strings.Join(entries, ", ") + "})"
	if len(keys) > 0 {
		text = verbText("group", quoted(keys...)...) + "." + text
	}
	return p.then(text, result, func(r *run, _ []bool, emit sink) error {
		t, err := s.run(r, p)
		if err != nil {
			return err
		}
		return emit(t)
	})
}

// bindResult binds an expression that has one value for each group.
func (s *summary) bindResult(e *Expr) (*node, error) {
	if e.op == "col" {
		position, err := s.columns.position(e.names[0])
		if err != nil {
			return nil, err
		}
		if i := slices.Index(s.keys, position); i >= 0 {
			return &node{expr: e, t: s.columns.Columns[position].Type, column: i}, nil
		}
	}
	switch {
	case e.op == "col" || e.op == "over" || windows[e.op] != nil:
		return nil, fmt.Errorf("%s has a value for each row, not one for each group; add an aggregate such as "+
			"mean() or first(), or use derive", e.brief())
	case aggregates[e.op] == nil:
		return bindCall(e, s.bindResult)
	case len(e.args) > 0 && aggregates[e.args[0].op] != nil:
		return nil, fmt.Errorf("%s aggregates what is already one value for each group; summarize first, and then "+
			`derive across the groups, as in data.col("n") / data.col("n").sum()`, e.brief())
	}
	n, err := bindCall(e, func(arg *Expr) (*node, error) { return s.bind(arg, s.keys) })
	if err != nil {
		return nil, err
	}
	s.aggregates, s.owners = append(s.aggregates, n), append(s.owners, len(s.results))
	return &node{expr: e, t: n.t, column: len(s.keys) + len(s.aggregates) - 1}, nil
}

func (s *summary) run(r *run, p *Plan) (*Table, error) {
	g := grouping{summary: s, numbers: numbering{Env: r.Env}, evaluators: make([]evaluator, len(s.results))}
	if err := g.numbers.start(s.columns.at(s.keys)); err != nil { // there may be no batch
		return nil, err
	}
	for i := range g.evaluators {
		g.evaluators[i].Env = r.Env
	}
	for _, n := range s.aggregates {
		g.totals = append(g.totals, n.aggregate(r.Env))
	}
	rows := &evaluator{Env: r.Env}
	defer rows.report("An argument of summarize")
	err := r.evaluate(p, p.needs(nil, slices.Concat(s.keys, s.reads)...), &s.binder, rows, func(batch *Table) error {
		return g.add(batch.with(rows.columns), rows.seen)
	})
	if err != nil {
		return nil, err
	}
	return g.table()
}

// A grouping is a summary while it runs.
type grouping struct {
	*summary
	numbers    numbering
	totals     []accumulator
	evaluators []evaluator // one for each result, so that each has its own remarks
}

// add takes a batch in parts that stay in the cache.
func (g *grouping) add(batch *Table, seen int) error {
	const partRows = 32 * rowsPerTask
	for start := 0; start < batch.Rows; start += partRows {
		part := batch.view(start, min(start+partRows, batch.Rows))
		groups, err := g.numbers.add(part.at(g.keys), part.Rows)
		if err != nil {
			return err
		}
		if err := g.addCells(part, groups, seen+start); err != nil {
			return err
		}
	}
	return nil
}

// addCells shares the aggregates among the threads, since each goes row by row. Only a few arguments are held at once.
func (g *grouping) addCells(part *Table, groups []int32, seen int) (err error) {
	const atOnce = 16
	env := g.numbers.Env
	threads := env.Threads
	if part.Rows < rowsPerTask {
		threads = 1
	}
	for first := 0; err == nil && first < len(g.aggregates); first += atOnce {
		arguments := make([]*Column, min(atOnce, len(g.aggregates)-first))
		for i := range arguments {
			e := &g.evaluators[g.owners[first+i]]
			e.batch, e.columns, e.seen = part, part.Columns, seen
			if arguments[i], err = e.argument(g.aggregates[first+i]); err != nil {
				return err
			}
		}
		err = tasks.Run(threads, len(arguments), func(i int) error {
			return env.accumulate(g.totals[first+i], groups, g.numbers.count, arguments[i])
		})
	}
	return err
}

func (g *grouping) table() (*Table, error) {
	groups := &Table{Columns: g.numbers.keys, Rows: g.numbers.count}
	if len(g.keys) == 0 {
		groups.Rows = 1
	}
	result := groups.with(slices.Clone(groups.Columns))
	for i, n := range g.aggregates {
		c, err := n.resultOf(g.totals[i], groups.Rows)
		if err != nil {
			return nil, err
		}
		g.evaluators[g.owners[i]].dropInfinite(c)
		groups.Columns, g.totals[i] = append(groups.Columns, c), nil
	}
	for i, n := range g.results {
		e := &g.evaluators[i]
		e.batch, e.columns, e.seen = groups, groups.Columns, 0
		c, err := e.column(n)
		if err != nil {
			return nil, err
		}
		result.Columns = append(result.Columns, c.named(g.names[i]))
		e.report("The column "+quote(g.names[i])+", or what it sums up,", g.names[i])
	}
	return result, nil
}

// Counts gives a column's values and how often each occurs, commonest first.
func (p *Plan) Counts(name string) (*Plan, error) {
	const counts = "count"
	if c, err := p.columns.Column(name); err == nil && c.Name == counts {
		return nil, errors.New(`the counts go in a column "count", so rename that one first`)
	}
	counted, err := p.Summarize([]string{name}, []string{counts}, []*Expr{{op: "count"}})
	if err != nil {
		return nil, err
	}
	counted.text = ""
	return counted.sort(verbText("counts", quoted(name)...), []int{1}, []bool{true})
}
