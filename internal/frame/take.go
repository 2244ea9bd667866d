package frame

import (
	"math"
	"slices"

	"aner-kernel/internal/memory"
)

// mostRows lets a row's number be an int32.
const mostRows = math.MaxInt32

// noRow in a list of rows stands for one whose cells are all missing.
const noRow = -1

func checkRows(rows int) error {
	if rows > mostRows {
		return memory.TooLarge("a table holds at most %d rows, and this would have %d", mostRows, rows)
	}
	return nil
}

// newColumn makes a column of zeros, within the budget.
func (e Env) newColumn(t *Type, rows int) (*Column, error) {
	if err := e.Budget.Reserve(ColumnBytes + rows*t.CellBytes()); err != nil {
		return nil, err
	}
	c := &Column{Type: t}
	t.storage.allocate(c, rows, rows)
	return c, e.Context.Err()
}

// takeCells copies the listed rows of a column. Only with gaps may noRow be among them.
func (e Env) takeCells(source *Column, rows []int32, gaps bool) (*Column, error) {
	c, err := e.newColumn(source.Type, len(rows))
	if err != nil {
		return nil, err
	}
	c.Name, c.Index = source.Name, source.Index
	var missing []bool
	if len(source.Missing) > 0 || gaps {
		if missing, err = allocate[bool](e, len(rows)); err != nil {
			return nil, err
		}
	}
	err = e.eachPart(len(rows), func(start, end int) {
		c.Type.storage.gather(c, start, source, rows[start:end])
		for i := start; i < end && missing != nil; i++ {
			missing[i] = rows[i] == noRow || source.IsMissing(int(rows[i]))
		}
	})
	c.SetMissing(missing)
	return c, err
}

// take copies the listed rows of the wanted columns. It keeps the list.
func (e Env) take(t *Table, wanted []bool, rows []int32) (taken *Table, err error) {
	taken = &Table{Columns: make([]*Column, len(t.Columns)), Rows: len(rows)}
	for i, c := range t.Columns {
		if wanted[i] {
			if taken.Columns[i], err = e.takeCells(c, rows, false); err != nil {
				return nil, err
			}
		}
	}
	return taken, taken.takeLines(e, t, rows)
}

// view shares some rows.
func (t *Table) view(start, end int) *Table {
	if end-start == t.Rows {
		return t
	}
	part := t.with(make([]*Column, len(t.Columns)))
	part.Rows, part.picked = end-start, t.picked.from(start)
	for i, c := range t.Columns {
		if c != nil {
			part.Columns[i] = &Column{Name: c.Name, Type: c.Type, Index: c.Index}
			c.Type.storage.view(part.Columns[i], c, start, end)
			part.Columns[i].SetMissing(c.flagsOf(start, end))
		}
	}
	return part
}

// rowsWhere lists the rows that are flagged.
func (e Env) rowsWhere(flags []bool) ([]int32, error) {
	count := 0
	for _, flag := range flags {
		count += int(truthOf(flag))
	}
	rows, err := allocate[int32](e, count+1)
	if err != nil {
		return nil, err
	}
	next := 0
	for row, flag := range flags { // without a branch, which would be mispredicted
		rows[next] = int32(row)
		next += int(truthOf(flag))
	}
	return rows[:count], nil
}

// rowsFrom lists the rows from start up to end.
func (e Env) rowsFrom(start, end int) ([]int32, error) {
	rows, err := allocate[int32](e, end-start)
	for i := range rows {
		rows[i] = int32(start + i)
	}
	return rows, err
}

// A pile holds batches until they are made one table.
type pile struct {
	columns *Table // for their names and types
	wanted  []bool
	batches []*Table
	rows    int
}

func (p *pile) add(batch *Table) error {
	if batch.Rows > 0 || len(p.batches) == 0 {
		kept := batch.with(slices.Clone(batch.Columns))
		for i := range kept.Columns {
			if !p.wanted[i] {
				kept.Columns[i] = nil
			}
		}
		if p.rows == 0 {
			p.batches = nil
		}
		p.batches, p.rows = append(p.batches, kept), p.rows+batch.Rows
	}
	return checkRows(p.rows)
}

// table empties the pile. It lets go of each column's batches as it joins them, so the rows are not held twice.
func (p *pile) table(e Env) (*Table, error) {
	batches, t := p.batches, &Table{Columns: make([]*Column, len(p.wanted)), Rows: p.rows}
	if p.batches, p.rows = nil, 0; len(batches) == 1 {
		return batches[0], nil
	}
	starts := make([]int, len(batches)+1)
	for i, batch := range batches {
		starts[i+1] = starts[i] + batch.Rows
	}
	for i, like := range p.columns.Columns {
		if !p.wanted[i] {
			continue
		}
		c, err := e.newColumn(like.Type, t.Rows)
		if err != nil {
			return nil, err
		}
		c.Name, c.Index, t.Columns[i] = like.Name, len(batches) > 0 && batches[0].Columns[i].Index, c
		for j, batch := range slices.Backward(batches) {
			if flags := batch.Columns[i].Missing; len(flags) > 0 && c.Missing == nil {
				if c.Missing, err = allocate[bool](e, starts[j]+len(flags)); err != nil {
					return nil, err
				}
			}
		}
		err = e.Blocks(len(batches), 1, func(j, _ int) error {
			part := batches[j].Columns[i]
			c.Type.storage.copyTo(c, starts[j], part)
			copy(c.flagsOf(starts[j], starts[j+1]), part.Missing)
			batches[j].Columns[i] = nil
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return t, t.joinLines(e, batches)
}
