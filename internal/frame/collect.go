package frame

import (
	"context"
	"fmt"
	"math"
	"slices"

	"aner-kernel/internal/memory"
)

// Bounds limit what a plan may return, inclusively. A number counts as 8 bytes and a text as its length in UTF-8.
type Bounds struct {
	Rows, Bytes int64
}

// Unbounded sets no limit.
func Unbounded() Bounds { return Bounds{Rows: math.MaxInt64, Bytes: math.MaxInt64} }

// Collect runs the plan. A file is streamed: only the rows that are returned are kept.
func (p *Plan) Collect(env Env, bounds Bounds) (*Table, error) {
	// The table itself and its origin take about two columns' worth, and a source may have a batch of its own.
	if err := env.Budget.Reserve(2 * (1 + len(p.columns.Columns)) * ColumnBytes); err != nil {
		return nil, err
	}
	c := &collector{budget: env.Budget, condition: p.Condition, bounds: bounds, result: p.Schema().Empty()}
	origin, err := p.source.Read(env, slices.Repeat([]bool{true}, len(p.columns.Columns)),
		func(batch *Table) error { return c.add(env.Context, batch) })
	if err != nil {
		return nil, err
	}
	origin.condition = p.Condition
	c.result.Origin = origin
	return c.result, nil
}

// A collector gathers the rows that satisfy a condition, within bounds.
type collector struct {
	budget    *memory.Budget
	condition *Condition
	bounds    Bounds
	bytes     int64
	result    *Table

	batch *Table    // the latest
	keep  predicate // on its columns
	kept  []int     // the rows to take next
}

func (c *collector) add(ctx context.Context, batch *Table) (err error) {
	if batch != c.batch {
		if c.keep, err = c.condition.bind(batch); err != nil {
			return err
		}
		c.batch = batch
		for i, column := range batch.Columns {
			c.result.Columns[i].Index = column.Index
		}
	}
	for start := 0; start < batch.Rows; start += rowsPerLook {
		c.kept = c.kept[:0]
		for row := start; row < min(start+rowsPerLook, batch.Rows); row++ {
			if c.keep(row) {
				c.kept = append(c.kept, row)
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := c.take(c.kept); err != nil {
			return err
		}
	}
	return nil
}

// take copies rows of the batch, a column at a time.
func (c *collector) take(rows []int) error {
	if len(rows) == 0 {
		return nil
	}
	for _, row := range rows {
		if err := c.admit(row); err != nil {
			return err
		}
	}
	// Twice a cell's size, for the copy that is made when a column grows.
	if err := c.budget.Reserve(2 * String.CellBytes() * len(rows) * len(c.batch.Columns)); err != nil {
		return err
	}
	for i, column := range c.batch.Columns {
		c.result.Columns[i].AppendRows(column, rows)
	}
	return nil
}

// admit makes a row of the batch the result's next, if the bounds allow it.
func (c *collector) admit(row int) error {
	if int64(c.result.Rows) >= c.bounds.Rows {
		return fmt.Errorf("the result has more rows than max_rows: %d allows; raise it, or filter more", c.bounds.Rows)
	}
	for _, column := range c.batch.Columns {
		if column.Type == String {
			c.bytes += int64(len(column.Texts[row]))
		} else {
			c.bytes += 8
		}
	}
	if c.bytes > c.bounds.Bytes {
		return fmt.Errorf("the result passes max_bytes: %d at its row %d, with %d bytes; raise it, or filter more",
			c.bounds.Bytes, c.result.Rows+1, c.bytes)
	}
	if len(c.batch.Lines) > 0 {
		c.result.Lines.Add(c.result.Rows, c.batch.Lines.line(row))
	}
	c.result.Rows++
	return nil
}
