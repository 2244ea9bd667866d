package frame

import (
	"context"
	"slices"
	"strconv"

	"aner-kernel/internal/memory"
)

// A Column is a named run of values. Only the slice that its Type is stored in is filled, with zeros in missing cells.
type Column struct {
	Name     string
	Type     *Type
	Texts    []string
	Integers []int64
	Numbers  []float64
	Missing  []bool // is empty or ends in true: the rows after it are present
	Index    bool   // it numbers or names the rows, and had no name of its own

	// FirstMissingWord is the text of the first missing cell of a column of numbers, such as "NA".
	FirstMissingWord string
}

// ColumnBytes is about what a column takes before it has any cell, with its name and its place in an index.
const ColumnBytes = 256

// NewColumn makes an empty column with room for so many rows.
func NewColumn(name string, t *Type, capacity int) *Column {
	c := &Column{Name: name, Type: t}
	t.storage.allocate(c, 0, capacity)
	return c
}

// Len counts the column's cells.
func (c *Column) Len() int { return len(c.Texts) + len(c.Integers) + len(c.Numbers) }

// IsMissing reports whether a cell has no value.
func (c *Column) IsMissing(row int) bool { return row < len(c.Missing) && c.Missing[row] }

// Float gives a cell of a column of a numeric type.
func (c *Column) Float(row int) float64 {
	if row < len(c.Numbers) {
		return c.Numbers[row]
	}
	return float64(c.Integers[row])
}

// Format gives a cell as Aner prints it, and "" for a missing one.
func (c *Column) Format(row int) string {
	if c.IsMissing(row) {
		return ""
	}
	return c.Type.format(c, row)
}

// AsText gives the column with each cell as Format gives it, and every empty one missing.
func (c *Column) AsText(ctx context.Context, budget *memory.Budget) (*Column, error) {
	text := &Column{Name: c.Name, Type: String, Texts: c.Texts}
	if c.Type != String {
		const longestNumber = 24
		if err := budget.Reserve(c.Len() * (String.CellBytes() + longestNumber)); err != nil {
			return nil, err
		}
		text.Texts = make([]string, c.Len())
	}
	for row := range text.Texts {
		if Interrupted(ctx, row) {
			return nil, ctx.Err()
		}
		if c.Type != String {
			text.Texts[row] = c.Format(row)
		}
		if text.Texts[row] == "" {
			text.MarkMissing(row)
		}
	}
	return text, nil
}

// MarkMissing flags a row after all that are flagged so far.
func (c *Column) MarkMissing(row int) {
	c.Missing = append(c.Missing, make([]bool, row+1-len(c.Missing))...)
	c.Missing[row] = true
}

// AppendMissing adds a cell with no value.
func (c *Column) AppendMissing() {
	c.MarkMissing(c.Len())
	c.Type.storage.appendZero(c)
}

// AppendRows copies cells of another column of the same type.
func (c *Column) AppendRows(source *Column, rows []int) {
	for i, row := range rows {
		if source.IsMissing(row) {
			c.MarkMissing(c.Len() + i)
		}
	}
	c.Type.storage.appendRows(c, source, rows)
}

// SetMissing takes flags that may end in false.
func (c *Column) SetMissing(flags []bool) {
	for len(flags) > 0 && !flags[len(flags)-1] {
		flags = flags[:len(flags)-1]
	}
	if c.Missing = nil; len(flags) > 0 {
		c.Missing = slices.Clip(flags)
	}
}

// flagsOf gives Missing from start on, up to end at most.
func (c *Column) flagsOf(start, end int) []bool {
	return c.Missing[min(start, len(c.Missing)):min(end, len(c.Missing))]
}

// named shares the cells.
func (c *Column) named(name string) *Column {
	if c.Name == name {
		return c
	}
	renamed := *c
	renamed.Name, renamed.Index = name, false
	return &renamed
}

// literal gives a cell as it stands in an expression.
func (c *Column) literal(row int) string {
	switch {
	case c.IsMissing(row):
		return "()"
	case c.Type == String || c.Type == Date || c.Type == Time:
		return strconv.Quote(c.Format(row))
	}
	return c.Format(row)
}

func (c *Column) textBytes() (bytes int) {
	for _, text := range c.Texts {
		bytes += len(text)
	}
	return bytes
}
