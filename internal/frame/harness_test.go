package frame_test

import (
	"context"
	"strings"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/frametest"
	"aner-kernel/internal/report"
	"aner-kernel/internal/testkit"
)

var (
	col, apply = frame.Col, frametest.Apply
	must       = testkit.Must[*frame.Plan]
)

func names(list string) []string { return strings.Fields(list) }

// column takes nil for a missing cell.
func column(name string, t *frame.Type, cells ...any) *frame.Column {
	c := &frame.Column{Name: name, Type: t}
	for _, cell := range cells {
		switch cell := cell.(type) {
		case nil:
			c.AppendMissing()
		case string:
			c.Texts = append(c.Texts, cell)
		case float64:
			c.Numbers = append(c.Numbers, cell)
		case int:
			c.Integers = append(c.Integers, int64(cell))
		}
	}
	return c
}

func tableOf(columns ...*frame.Column) *frame.Table {
	return &frame.Table{Columns: columns, Rows: columns[0].Len()}
}

// show writes "name: cells" for each column, with _ for a missing cell.
func show(columns ...*frame.Column) string {
	var text strings.Builder
	for _, c := range columns {
		text.WriteString("; " + c.Name + ":")
		for row := range c.Len() {
			if text.WriteByte(' '); c.IsMissing(row) {
				text.WriteByte('_')
			}
			text.WriteString(c.Format(row))
		}
	}
	return text.String()[2:]
}

// collect also gives the report.
func collect(ctx context.Context, p *frame.Plan) (t *frame.Table, warnings []report.Warning, err error) {
	env := frame.In(ctx)
	env.Warn = func(w report.Warning) { warnings = append(warnings, w) }
	t, err = p.Collect(env, frame.Unbounded())
	return t, warnings, err
}

// A batched source is a table that comes a few rows at a time, as a file does.
type batched struct {
	table  *frame.Table
	rows   int // in a batch
	passes int // over the table

	wanted  []bool
	batches int // that were handed over
}

func (*batched) Path() string { return "file" }

func (s *batched) Schema() frame.Schema { return s.table.Schema() }

func (s *batched) Read(_ frame.Env, wanted []bool, use func(*frame.Table) error) (frame.Origin, error) {
	origin := frame.Origin{Path: "file", Reader: "scan", SHA256: "sum"}
	s.wanted = wanted
	for range max(1, s.passes) {
		for start := 0; start < s.table.Rows; start += s.rows {
			var rows []int
			for row := start; row < min(start+s.rows, s.table.Rows); row++ {
				rows = append(rows, row)
			}
			batch := s.Schema().Empty()
			batch.Rows, batch.Origin.Path = len(rows), "file"
			batch.Lines.Add(0, start+2)
			for i, c := range s.table.Columns {
				if batch.Columns[i].AppendRows(c, rows); !wanted[i] {
					batch.Columns[i] = nil
				}
			}
			s.batches++
			if err := use(batch); err != nil {
				return origin, err
			}
		}
	}
	return origin, nil
}
