package frame

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"aner-kernel/internal/report"
)

// Concat gives the rows of the plans, one after another. Columns match by name, and come in the first plan's order.
func Concat(plans []*Plan) (*Plan, error) {
	if len(plans) == 0 {
		return nil, errors.New("there must be at least one table")
	}
	first := plans[0]
	names, positions := first.columns.Names(), make([][]int, len(plans))
	result := first.Schema().Empty()
	for i, p := range plans {
		var err error
		if positions[i], err = p.columns.positions(names); err != nil {
			return nil, fmt.Errorf("in table %d, %w", i, err)
		}
		if extra := p.columns.except(positions[i]); len(extra) > 0 {
			return nil, fmt.Errorf("table %d has the column %s, and table 0 has not; drop it, or derive it there",
				i, quote(p.columns.Columns[extra[0]].Name))
		}
		if len(p.columns.Columns) < len(names) { // two of the names differ only in case or spacing
			return nil, fmt.Errorf("table %d has only the columns %s, and table 0 has %s", i,
				report.QuoteAll(p.columns.Names()), report.QuoteAll(names))
		}
		for j, c := range p.columns.at(positions[i]) {
			before := result.Columns[j].Type
			if result.Columns[j].Type = commonType(before, c.Type); result.Columns[j].Type == nil {
				return nil, fmt.Errorf("the column %s holds %s values in table %d, but %s values before; cast it with derive",
					quote(c.Name), c.Type, i, before)
			}
		}
	}
	return first.then(concatText, result, func(r *run, wanted []bool, emit sink) (err error) {
		for i := 0; err == nil && i < len(plans); i++ {
			needed, use := wanted, emit
			// A loop nests each concat in the next, and its batches must not pass through them all.
			if plans[i].text != concatText || !slices.EqualFunc(plans[i].columns.Columns, result.Columns, sameHeading) {
				needed, use = r.conforming(plans[i], positions[i], result, wanted, emit)
			}
			if i == 0 {
				err = r.stream(first, needed, use)
			} else {
				err = r.other(first, plans[i], needed, use)
			}
		}
		return err
	}, plans[1:]...)
}

const concatText = "concat()"

func sameHeading(a, b *Column) bool { return a.Name == b.Name && a.Type == b.Type }

// conforming gives what to ask of a plan, and a sink that hands on its columns at the positions as those of the result.
func (r *run) conforming(p *Plan, positions []int, result *Table, wanted []bool, emit sink) ([]bool, sink) {
	needed, e := p.needs(nil), &evaluator{Env: r.Env}
	for i, position := range positions {
		needed[position] = wanted[i]
	}
	return needed, func(batch *Table) (err error) {
		e.use(batch)
		columns := make([]*Column, len(wanted))
		for i, like := range result.Columns {
			if wanted[i] {
				if columns[i], err = e.widened(positions[i], like); err != nil {
					return err
				}
			}
		}
		return emit(&Table{Columns: columns, Rows: batch.Rows})
	}
}

// widened gives a column of the batch with the name and the type of another.
func (e *evaluator) widened(position int, like *Column) (*Column, error) {
	c := e.columns[position]
	if c.Type == like.Type {
		return c.named(like.Name), nil
	}
	n, err := (&node{expr: Col(c.Name), t: c.Type, column: position}).converted(like.Type)
	if err != nil {
		return nil, err
	}
	if c, err = e.column(n); err != nil {
		return nil, err
	}
	return c.named(like.Name), nil
}

// Unpivot stacks the columns that are not kept, one after another, as "variable" and "value".
func (p *Plan) Unpivot(keep []string) (*Plan, error) {
	kept, err := p.columns.positions(keep)
	if err != nil {
		return nil, err
	}
	stacked := p.columns.except(kept)
	if len(stacked) == 0 {
		return nil, errors.New("all columns are kept, so there is none to stack")
	}
	first := p.columns.Columns[stacked[0]]
	variable, value := &Column{Name: "variable", Type: String}, &Column{Name: "value", Type: first.Type}
	for _, c := range p.columns.at(stacked) {
		if value.Type = commonType(value.Type, c.Type); value.Type == nil {
			return nil, fmt.Errorf("the columns %s and %s hold %s and %s values, which cannot share a column; "+
				"keep, drop or cast one", quote(first.Name), quote(c.Name), first.Type, c.Type)
		}
	}
	result, err := heading(append(p.columns.at(kept), variable, value), "; rename it first")
	if err != nil {
		return nil, err
	}
	return p.then(verbText("unpivot", listText(keep)), result, func(r *run, _ []bool, emit sink) error {
		t, err := r.whole(p, p.all())
		if err != nil {
			return err
		}
		e := &evaluator{Env: r.Env}
		e.use(t)
		for _, position := range stacked {
			names, err := e.column(&node{t: String, cells: &Column{Type: String, Texts: []string{t.Columns[position].Name}}})
			if err != nil {
				return err
			}
			values, err := e.widened(position, value)
			if err != nil {
				return err
			}
			if err := emit(&Table{Columns: append(t.at(kept), names.named(variable.Name), values), Rows: t.Rows}); err != nil {
				return err
			}
		}
		return nil
	})
}

// Pivot gives a row for each group of the index, and a column for each value of the column called across, both in the
// order of first appearance. Those names depend on the rows, so it runs the plan now.
func (p *Plan) Pivot(env Env, index []string, across, values string) (*Plan, error) {
	if len(index) == 0 {
		return nil, errors.New("index must name the columns that make the rows")
	}
	used, err := p.columns.positions(append(slices.Clip(index), across, values))
	if err != nil {
		return nil, err
	}
	r := &run{Env: env}
	long, err := r.whole(p, p.needs(nil, used...))
	if err != nil {
		return nil, err
	}
	wide, err := env.pivot(long, used[:len(index)], long.Columns[used[len(index)]], long.Columns[used[len(index)+1]])
	if err != nil {
		return nil, err
	}
	text := verbText("pivot", listText(index), strconv.Quote(across), strconv.Quote(values))
	wide.Origin = *r.originOf(&Plan{source: p.source, input: p, text: text})
	return &Plan{source: tableSource{table: wide, isResult: true}, columns: wide}, nil
}

func (e Env) pivot(long *Table, index []int, across, values *Column) (*Table, error) {
	rows, rowNames, err := e.distinctRows(long.at(index), long.Rows)
	if err != nil {
		return nil, err
	}
	columns, columnNames, err := e.distinctRows([]*Column{across}, long.Rows)
	if err != nil {
		return nil, err
	}
	height, width := rowNames.Rows, columnNames.Rows
	if err := e.Budget.Reserve(min(width*height, 1<<56)*(5+values.Type.CellBytes()) + width*ColumnBytes); err != nil {
		return nil, fmt.Errorf("the result would have %s and %d columns: %w", report.Rows(height), width, err)
	}
	sources := make([]int32, width*height)
	fill(sources, noRow)
	for row := range long.Rows {
		place := &sources[int(columns[row])*height+int(rows[row])]
		if *place != noRow {
			return nil, fmt.Errorf("%s and %s have the same index and the same %s, %s, so two values would share a cell; "+
				"group by both and summarize first", long.Locate(int(*place)), long.Locate(row), quote(across.Name),
				report.Cut(across.literal(row), 80))
		}
		*place = int32(row)
	}
	result := rowNames.Columns
	for i := range width {
		c, err := e.takeCells(values, sources[i*height:(i+1)*height], long.Rows < len(sources))
		if err != nil {
			return nil, err
		}
		name := "missing"
		if !columnNames.Columns[0].IsMissing(i) {
			name = columnNames.Columns[0].Format(i)
		}
		result = append(result, c.named(name))
	}
	wide, err := heading(result, "")
	if err != nil {
		return nil, fmt.Errorf("the values of %s cannot name columns: %w", quote(across.Name), err)
	}
	wide.Rows = height
	return wide, nil
}

// distinctRows numbers the rows by their keys, and gives each number's keys.
func (e Env) distinctRows(keys []*Column, rows int) ([]int32, *Table, error) {
	n := numbering{Env: e}
	numbers, err := n.add(keys, rows)
	return numbers, &Table{Columns: n.keys, Rows: n.count}, err
}
