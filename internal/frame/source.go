package frame

import "cmp"

// A Source has the rows that a plan reads: a table, or a file of some format.
type Source interface {
	// Path is that of the file, or "".
	Path() string
	Schema() Schema
	// Read hands the rows to use, in order, in batches of about Env.BatchBytes, and then says where they came from. A
	// batch has a place for each of the schema's columns, which may be nil if that column is not wanted, and its
	// Origin.Path. It never changes afterwards, since use may keep it. Rows before a fault are handed over before it is
	// reported. An error from use ends the reading, and comes back with the Origin so far: a plan may have enough rows.
	Read(env Env, wanted []bool, use func(batch *Table) error) (Origin, error)
}

// A tableSource is its own only batch.
type tableSource struct {
	table *Table
	// isResult says that the table is what the plan's earlier steps gave, and not a parent that the program has.
	isResult bool
}

func (tableSource) Path() string { return "" }

func (s tableSource) Schema() Schema { return s.table.Schema() }

func (s tableSource) Read(env Env, _ []bool, use func(*Table) error) (Origin, error) {
	// A concat may read a table millions of times, and keeps the batch and the origin of each.
	const batchBytes = 4 * ColumnBytes
	if err := cmp.Or(env.Context.Err(), env.Budget.Reserve(batchBytes+16*len(s.table.Columns))); err != nil {
		return Origin{}, err
	}
	parent := s.table.fullOrigin()
	if s.isResult {
		return parent, use(s.table)
	}
	origin := Origin{
		Path: parent.Path, SHA256: parent.SHA256, Files: parent.Files, Scanned: s.table.Rows,
		MissingValues: parent.MissingValues, MissingText: parent.MissingText, made: parent.made, parent: &parent,
	}
	return origin, cmp.Or(checkRows(s.table.Rows), use(s.table))
}
