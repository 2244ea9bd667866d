// Package frame holds tables: typed columns, expressions on them, and plans that stream rows from a [Source] through
// verbs. Work goes a column at a time on all threads, and no result depends on their number or on a source's batches.
// It knows no file format. Each of those is a package below this one.
package frame

import (
	"sync"
	"sync/atomic"
)

// A Table is a set of columns of one length. It never changes once it is made.
type Table struct {
	Columns []*Column
	Rows    int
	Origin  Origin
	Lines   Lines // empty if the rows did not come from lines of text

	picked selection
	schema Schema // as declared, if it was

	searches atomic.Int64
	indexed  sync.Once
	finder   *Finder
}

// Empty gives a table with the schema's columns and no rows, for its maker to fill.
func (s Schema) Empty() *Table {
	t := &Table{Columns: make([]*Column, len(s)), schema: s}
	for i, field := range s {
		t.Columns[i] = &Column{Name: field.Name, Type: field.Type}
	}
	return t
}

// Names lists the columns in order.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Column finds a column as a Finder does.
func (t *Table) Column(name string) (*Column, error) {
	i, err := t.position(name)
	if err != nil {
		return nil, err
	}
	return t.Columns[i], nil
}

func (t *Table) position(name string) (int, error) {
	const few = 16 // columns are compared, and searches made, sooner than an index
	searched := t.Columns
	if len(searched) > few && t.searches.Add(1) > few {
		searched = searched[:few]
	}
	for i, c := range searched {
		if c.Name == name {
			return i, nil
		}
	}
	t.indexed.Do(func() { t.finder = NewFinder(t.Names()) })
	return t.finder.Find(name)
}

func (t *Table) positions(names []string) (positions []int, err error) {
	positions = make([]int, len(names))
	for i := 0; err == nil && i < len(names); i++ {
		positions[i], err = t.position(names[i])
	}
	return positions, err
}

// except lists the other positions.
func (t *Table) except(positions []int) (others []int) {
	listed := make([]bool, len(t.Columns))
	for _, i := range positions {
		listed[i] = true
	}
	for i := range t.Columns {
		if !listed[i] {
			others = append(others, i)
		}
	}
	return others
}

func (t *Table) at(positions []int) []*Column {
	columns := make([]*Column, len(positions))
	for i, position := range positions {
		columns[i] = t.Columns[position]
	}
	return columns
}

// with gives other columns for the same rows.
func (t *Table) with(columns []*Column) *Table {
	return &Table{Columns: columns, Rows: t.Rows, Origin: Origin{Path: t.Origin.Path}, Lines: t.Lines, picked: t.picked}
}

// Path is the file that the rows came from, or "".
func (t *Table) Path() string { return t.Origin.Path }
