package render

import (
	"math"
	"strings"

	"aner-kernel/internal/frame"
)

const (
	dataRowsShown    = 20
	dataColumnsShown = 12
	dataCellWidth    = 40
	classesShown     = 20
)

// DataTable shows a table with its size and its columns' types. A large one shows its corners.
func DataTable(t *frame.Table, detail string) View {
	if detail != "" {
		detail = ", " + detail
	}
	title := Title{Text: "DataTable", Detail: Count(t.Rows, "row") + " × " + Count(len(t.Columns), "column") + detail}
	// A summary has a row for each column, and few enough to be worth showing whole.
	const shownWhole = 3*dataRowsShown + 10
	limit := dataRowsShown
	if t.Rows <= shownWhole {
		limit = shownWhole
	}
	return View{title, dataCells(t, Corners(t.Rows, limit))}
}

// A DatasetSummary is what is shown of a dataset.
type DatasetSummary struct {
	Name           string
	Rows, Features int
	Head           *frame.Table // its first rows, with the target last
	Classes        []string
	Counts         []int
	Values         []float64 // a regression's target, in place of those two
}

// Dataset shows a dataset's first rows and how many rows each class has, or how its target is spread.
func Dataset(d DatasetSummary) View {
	sizes := []string{Count(d.Rows, "row"), Count(d.Features, "feature"), classCount(len(d.Classes))}
	target := d.Head.Columns[len(d.Head.Columns)-1].Name
	if d.Values != nil {
		sizes[2] = "predicting " + cellText(target)
	}
	detail := d.Name + ": " + strings.Join(sizes, ", ")
	view := View{Title{Text: "Dataset", Detail: detail}, dataCells(d.Head, Corners(d.Head.Rows, d.Head.Rows))}
	if more := d.Rows - d.Head.Rows; more > 0 {
		view = append(view, Note("and "+Count(more, "more row")))
	}
	if d.Values != nil {
		return append(view, ValueSpreads(target, []string{"all"}, [][]float64{d.Values}))
	}
	counts := ClassCounts(d.Classes, []string{"rows"}, [][]int{d.Counts})
	counts.Columns = append(counts.Columns, Column{Name: "share", Numeric: true})
	for i, class := range Corners(len(d.Classes), classesShown) {
		if class >= 0 && d.Rows > 0 {
			counts.Rows[i] = append(counts.Rows[i], Percent(float64(d.Counts[class])/float64(d.Rows)))
		}
	}
	return append(view, counts)
}

func classCount(n int) string {
	if n == 1 {
		return "1 class"
	}
	return Integer(n) + " classes"
}

// ClassCounts is a table with a row for each class, and a column of counts for each part.
func ClassCounts(classes, parts []string, counts [][]int) Table {
	shown := Table{Columns: []Column{{Name: "class"}}, RowHeaders: true}
	for _, part := range parts {
		shown.Columns = append(shown.Columns, Column{Name: part, Numeric: true})
	}
	for _, class := range Corners(len(classes), classesShown) {
		row := []string{Ellipsis}
		if class >= 0 {
			row[0] = dataText(classes[class])
			for _, part := range counts {
				row = append(row, Integer(part[class]))
			}
		}
		shown.Rows = append(shown.Rows, row)
	}
	return shown
}

// dataCells shows some rows under their numbers; -1 stands for those left out.
func dataCells(t *frame.Table, rows []int) Table {
	columns := Corners(len(t.Columns), dataColumnsShown)
	shown := Table{Columns: []Column{{Numeric: true}}, RowHeaders: true}
	for _, i := range columns {
		head := Column{Name: Ellipsis}
		if i >= 0 {
			c := t.Columns[i]
			head = Column{Name: dataText(c.Name), Detail: c.Type.String(), Numeric: c.Type.Numeric()}
		}
		shown.Columns = append(shown.Columns, head)
	}
	for _, row := range rows {
		cells := []string{Ellipsis}
		if row >= 0 {
			cells[0] = Integer(row)
		}
		for _, i := range columns {
			cell := Ellipsis
			if row >= 0 && i >= 0 {
				cell = dataCell(t.Columns[i], row)
			}
			cells = append(cells, cell)
		}
		shown.Rows = append(shown.Rows, cells)
	}
	return shown
}

func dataCell(c *frame.Column, row int) string {
	switch {
	case c.IsMissing(row):
		return missingCell
	case c.Type == frame.String:
		return dataText(c.Texts[row])
	}
	// A value as people write it shows as it is; a computed one is rounded.
	const longest = 12
	if text := c.Format(row); c.Type != frame.Float64 || len(text) <= longest {
		return text
	}
	if size := math.Abs(c.Numbers[row]); size >= 999_999.5 && size < 1e12 { // a total of money needs no exponent
		return Fixed(c.Numbers[row], 2)
	}
	return Number(c.Numbers[row])
}

func dataText(text string) string {
	return strings.ReplaceAll(Shorten(text, dataCellWidth), "\n", "↵")
}
