package frame

import (
	"fmt"
	"math"
)

// Bounds limit what a plan may return, inclusively. A text counts as its length in UTF-8, and any other cell as 8 bytes.
type Bounds struct{ Rows, Bytes int64 }

// Unbounded sets no limit.
func Unbounded() Bounds { return Bounds{Rows: math.MaxInt64, Bytes: math.MaxInt64} }

// Collect runs the plan. A file is streamed: only what the steps need is kept.
func (p *Plan) Collect(env Env, bounds Bounds) (*Table, error) {
	// The table itself and its origin take about two columns' worth, and a source may have a batch of its own.
	if err := env.Budget.Reserve(2 * (1 + len(p.columns.Columns)) * ColumnBytes); err != nil {
		return nil, err
	}
	r, rows := &run{Env: env}, pile{columns: p.columns, wanted: p.all()}
	var used Bounds
	err := r.stream(p, rows.wanted, func(batch *Table) error {
		if err := bounds.admit(&used, batch); err != nil {
			return err
		}
		return rows.add(batch)
	})
	if err != nil {
		return nil, err
	}
	t, err := rows.table(env)
	if err != nil {
		return nil, err
	}
	t.Origin = *r.originOf(p)
	if p.onlyFilters() {
		t.schema = p.source.Schema()
	}
	return t, env.Budget.Reserve(t.Origin.textBytes())
}

// admit counts a batch among what is used, if the bounds allow it.
func (b Bounds) admit(used *Bounds, batch *Table) error {
	rows := min(int64(batch.Rows), b.Rows-used.Rows)
	for row := 0; b.Bytes < math.MaxInt64 && int64(row) < rows; row++ {
		for _, c := range batch.Columns {
			if c.Type == String {
				used.Bytes += int64(len(c.Texts[row]))
			} else {
				used.Bytes += 8
			}
		}
		if used.Bytes > b.Bytes {
			return fmt.Errorf("the result passes max_bytes: %d at its row %d, with %d bytes; raise it, or filter more",
				b.Bytes, used.Rows+int64(row)+1, used.Bytes)
		}
	}
	if used.Rows += int64(batch.Rows); used.Rows > b.Rows {
		return fmt.Errorf("the result has more rows than max_rows: %d allows; raise it, or filter more", b.Rows)
	}
	return nil
}
