package frame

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
type tableSource struct{ table *Table }

func (tableSource) Path() string { return "" }

func (s tableSource) Schema() Schema { return s.table.Schema() }

func (s tableSource) Read(_ Env, _ []bool, use func(*Table) error) (Origin, error) {
	parent := s.table.fullOrigin()
	origin := parent
	origin.Reader, origin.Options, origin.Scanned, origin.parent = "", nil, s.table.Rows, &parent
	return origin, use(s.table)
}
