package render

import (
	"math"
	"slices"
	"strings"
)

// Ellipsis stands for the rows or columns that a table leaves out.
const Ellipsis = "…"

// missingCell stands for a cell that has no value.
const missingCell = "—"

// maxCellWidth is where the text of a table's cell is cut.
const maxCellWidth = 200

// A Table is rows of text under column heads. If no column has a name, it has no head.
type Table struct {
	Columns []Column
	Rows    [][]string // a short row is filled with empty cells
	// RowHeaders says that the first column names the rows.
	RowHeaders bool
	// Shade, if present, tints the cell in the same place of Rows, from 0 for none to 1 for the strongest.
	Shade [][]float64
}

// A Column describes one column of a Table.
type Column struct {
	Name    string
	Detail  string // a second, quieter line, such as the column's type
	Numeric bool   // aligned to the right
	Whole   bool   // its cells are never cut short
}

// Corners gives the indices to show of count rows or columns: all of them if there are at most limit, or else the
// first and the last few with a -1 between them.
func Corners(count, limit int) []int {
	var indices []int
	for i := 0; i < count; i++ {
		if count > limit && i == (limit+1)/2 {
			indices = append(indices, -1)
			i = count - limit/2 - 1
			continue
		}
		indices = append(indices, i)
	}
	return indices
}

// A grid is a Table with everything about each cell worked out.
type grid struct {
	Head []cell
	Body [][]cell
}

type cell struct {
	Text, Detail    string
	Numeric, Header bool
	Shade           float64 // the opacity of the tint
}

// Wraps reports whether the cell is long enough to be broken into lines. Short ones scroll instead.
func (c cell) Wraps() bool { return Width(c.Text) > 48 }

// Quiet reports whether the cell holds no data, and so is set less prominently.
func (c cell) Quiet() bool { return c.Header || c.Text == missingCell || c.Text == Ellipsis }

func (t Table) grid() grid {
	var g grid
	if slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Name != "" }) {
		for _, column := range t.Columns {
			g.Head = append(g.Head, cell{Text: cellText(column.Name), Detail: column.Detail, Numeric: column.Numeric})
		}
	}
	for r, row := range t.Rows {
		cells := make([]cell, len(t.Columns))
		for c, column := range t.Columns {
			cells[c] = cell{Numeric: column.Numeric, Header: t.RowHeaders && c == 0}
			if c < len(row) && column.Whole {
				cells[c].Text = OneLine(row[c])
			} else if c < len(row) {
				cells[c].Text = cellText(row[c])
			}
			if r < len(t.Shade) && c < len(t.Shade[r]) {
				cells[c].Shade = math.Round(50*unitInterval(t.Shade[r][c])) / 100
			}
		}
		g.Body = append(g.Body, cells)
	}
	return g
}

func cellText(text string) string { return Shorten(OneLine(text), maxCellWidth) }

// textRows gives the head, the columns' details and the body as rows alike.
func (g grid) textRows() [][]cell {
	var rows [][]cell
	if g.Head != nil {
		rows = append(rows, g.Head)
	}
	if slices.ContainsFunc(g.Head, func(c cell) bool { return c.Detail != "" }) {
		details := slices.Clone(g.Head)
		for i := range details {
			details[i].Text = details[i].Detail
		}
		rows = append(rows, details)
	}
	return append(rows, g.Body...)
}

func (t Table) lines() []string {
	rows := t.grid().textRows()
	widths := make([]int, len(t.Columns))
	for _, row := range rows {
		for c, cell := range row {
			widths[c] = max(widths[c], Width(cell.Text))
		}
	}
	lines := make([]string, len(rows))
	for r, row := range rows {
		padded := make([]string, len(row))
		for c, cell := range row {
			space := strings.Repeat(" ", widths[c]-Width(cell.Text))
			if cell.Numeric {
				padded[c] = space + cell.Text
			} else {
				padded[c] = cell.Text + space
			}
		}
		lines[r] = strings.TrimRight(strings.Join(padded, "  "), " ")
	}
	return lines
}

func (Table) template() string { return "table" }
