package frame

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"aner-kernel/internal/memory"
)

// Lines map rows to the lines of a file. There is an entry only where the two stop advancing together.
type Lines []struct{ row, line int }

const lineBytes = 16

// Add notes the line of a row after all that are noted so far.
func (x *Lines) Add(row, line int) {
	if n := len(*x); n == 0 || (*x)[n-1].line-(*x)[n-1].row != line-row {
		*x = append(*x, struct{ row, line int }{row, line})
	}
}

func (x Lines) line(row int) int {
	entry := x[sort.Search(len(x), func(i int) bool { return x[i].row > row })-1]
	return entry.line + row - entry.row
}

// A selection says which of the rows of its Lines a table has: those that are listed, or else those from first on.
type selection struct {
	rows  []int32
	first int
}

func (s selection) from(start int) selection {
	if s.rows != nil {
		return selection{rows: s.rows[start:]}
	}
	return selection{first: s.first + start}
}

func (s selection) at(row int) int {
	if s.rows != nil {
		return int(s.rows[row])
	}
	return s.first + row
}

// Locate says where a row came from, for an error message.
func (t *Table) Locate(row int) string { return t.locate(row, 0) }

// locate is for a batch that so many rows came before.
func (t *Table) locate(row, before int) string {
	if len(t.Lines) == 0 {
		return fmt.Sprintf("row %d", before+row)
	}
	return fmt.Sprintf("%s, line %d", t.Origin.Path, t.Line(row))
}

// Line gives that of a row, in a table that has Lines.
func (t *Table) Line(row int) int { return t.Lines.line(t.picked.at(row)) }

// takeLines gives t the lines of some rows of source.
func (t *Table) takeLines(e Env, source *Table, rows []int32) (err error) {
	if len(source.Lines) == 0 {
		return nil
	}
	t.Origin.Path = source.Origin.Path
	if len(rows) < len(source.Lines)/4 { // a few rows must not keep the lines of many alive
		for i, row := range rows {
			t.Lines.Add(i, source.Line(int(row)))
		}
		return e.Budget.Reserve(cap(t.Lines) * lineBytes)
	}
	t.Lines, t.picked.rows = source.Lines, rows
	if source.picked.rows == nil && source.picked.first == 0 {
		return nil
	}
	t.picked.rows, err = allocate[int32](e, len(rows))
	for i := range t.picked.rows {
		t.picked.rows[i] = int32(source.picked.at(int(rows[i])))
	}
	return err
}

// joinLines gives t the lines of the batches that it was made of, if they all have some.
func (t *Table) joinLines(e Env, batches []*Table) error {
	if slices.ContainsFunc(batches, func(batch *Table) bool { return len(batch.Lines) == 0 }) {
		return nil
	}
	next := 0
	for _, batch := range batches {
		t.Origin.Path = batch.Origin.Path
		var lines Lines
		for row := range batch.Rows {
			lines.Add(next+row, batch.Line(row))
		}
		joined, err := memory.Append(e.Budget, t.Lines, lines...)
		if err := cmp.Or(err, e.Context.Err()); err != nil {
			return err
		}
		t.Lines, next = joined, next+batch.Rows
	}
	return nil
}
