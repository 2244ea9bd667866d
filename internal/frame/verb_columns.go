package frame

import "slices"

// Select keeps the named columns, in that order.
func (p *Plan) Select(names []string) (*Plan, error) {
	positions, err := p.columns.positions(names)
	if err != nil {
		return nil, err
	}
	return p.rearrange(verbText("select", quoted(names...)...), positions, p.columns.at(positions))
}

// Drop leaves out the named columns.
func (p *Plan) Drop(names []string) (*Plan, error) {
	dropped, err := p.columns.positions(names)
	if err != nil {
		return nil, err
	}
	kept := p.columns.except(dropped)
	return p.rearrange(verbText("drop", quoted(names...)...), kept, p.columns.at(kept))
}

// Rename gives a column another name.
func (p *Plan) Rename(old, name string) (*Plan, error) {
	i, err := p.columns.position(old)
	if err != nil {
		return nil, err
	}
	columns := slices.Clone(p.columns.Columns)
	columns[i] = &Column{Name: name, Type: columns[i].Type}
	return p.rearrange(verbText("rename", quoted(old, name)...), p.columns.except(nil), columns)
}

// rearrange gives the columns at the positions, under the names of others. It copies no cells.
func (p *Plan) rearrange(text string, positions []int, columns []*Column) (*Plan, error) {
	result, err := heading(columns, "")
	if err != nil {
		return nil, err
	}
	return p.then(text, result, func(r *run, wanted []bool, emit sink) error {
		needed := p.needs(nil)
		for i, position := range positions {
			needed[position] = wanted[i]
		}
		return r.stream(p, needed, func(batch *Table) error {
			moved := batch.with(batch.at(positions))
			for i, c := range moved.Columns {
				if wanted[i] {
					moved.Columns[i] = c.named(columns[i].Name)
				}
			}
			return emit(moved)
		})
	})
}

// Derive replaces the column of exactly that name, or the one that e reads by that name. Otherwise it adds one at the
// end, so that "T" can be made beside "t".
func (p *Plan) Derive(name string, e *Expr) (*Plan, error) {
	if name == "" {
		return nil, errNoName
	}
	b := &binder{columns: p.columns}
	n, err := b.bind(e, nil)
	if err != nil {
		return nil, err
	}
	if err := n.checkFinite(); err != nil {
		return nil, err
	}
	text := verbText("derive", append(quoted(name), e.String())...)
	if e.reads(name) {
		column, err := p.columns.Column(name)
		if err != nil {
			return nil, err
		}
		name = column.Name
	}
	return p.derive(text, name, b, n)
}

func (p *Plan) derive(text, name string, b *binder, n *node) (*Plan, error) {
	width := len(p.columns.Columns)
	position := slices.IndexFunc(p.columns.Columns, func(c *Column) bool { return c.Name == name })
	if position < 0 {
		position, width = width, width+1
	}
	put := func(t *Table, c *Column) *Table {
		columns := make([]*Column, width)
		copy(columns, t.Columns)
		columns[position] = c
		return t.with(columns)
	}
	return p.then(text, put(p.columns, &Column{Name: name, Type: n.t}), func(r *run, wanted []bool, emit sink) error {
		others := slices.Clone(wanted)
		if others[position] = false; !wanted[position] {
			return r.stream(p, p.needs(others), func(batch *Table) error { return emit(put(batch, nil)) })
		}
		e := &evaluator{Env: r.Env}
		defer e.report("The column "+quote(name), name)
		return r.evaluate(p, p.needs(others, b.reads...), b, e, func(batch *Table) error {
			c, err := e.column(n)
			if err != nil {
				return err
			}
			return emit(put(batch, c.named(name)))
		})
	})
}
