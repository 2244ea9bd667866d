package parquet

import (
	"fmt"
	"io"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/tasks"
)

// Scan reads the footers of a file or a folder, and gives a source of its rows. With nil for columns it has all.
func Scan(env frame.Env, path string, columns []string) (frame.Source, error) {
	l, err := open(env, path, columns)
	if err != nil {
		return nil, err
	}
	return &source{path, columns, l.schema}, nil
}

type source struct {
	path    string
	columns []string
	schema  frame.Schema
}

func (s *source) Path() string { return s.path }

func (s *source) Schema() frame.Schema { return s.schema }

// Read opens the files afresh, since a plan may outlive them.
func (s *source) Read(env frame.Env, wanted []bool, use func(*frame.Table) error) (frame.Origin, error) {
	l, err := open(env, s.path, s.columns)
	if err != nil {
		return frame.Origin{}, err
	}
	if !slices.Equal(l.schema, s.schema) {
		return frame.Origin{}, fmt.Errorf("the columns of %s have changed since data.scan_parquet; call it again", s.path)
	}
	r := &scanner{layout: l, env: env, use: use, tallies: make([]tally, len(wanted))}
	for i := range wanted {
		if wanted[i] {
			if err := env.Budget.Reserve(cursorBytes); err != nil {
				return frame.Origin{}, err
			}
			r.lanes = append(r.lanes, &lane{cursor: newCursor(env, true), column: i})
		}
	}
	err = r.readParts()
	l.noteKeysAbove(env, s.columns)
	warn(env, s.path, l.schema, r.tallies)
	origin := l.origin("scan_parquet", s.columns)
	origin.Scanned = r.scanned
	return origin, err
}

// A scanner hands over the rows of a layout in batches.
type scanner struct {
	*layout
	env      frame.Env
	use      func(*frame.Table) error
	useErr   error // is not about the file
	lanes    []*lane
	tallies  []tally
	rowBytes int // of all lanes
	scanned  int
}

// A lane is a wanted column, with the cells that are decoded and not yet handed over. One that meets texts far longer
// than its average stops short of the others, whose cells then wait for later batches.
type lane struct {
	*cursor
	column      int
	cellBytes   int // on average in this row group, with a text's own
	block       *block
	first, last int   // of the cells that wait
	fault       error // is reported when none does
}

func (s *scanner) readParts() error {
	for _, p := range s.parts {
		err := p.use(func(file *io.SectionReader) error {
			row := 0
			for _, group := range p.groups {
				s.startGroup(file, p, group, row)
				if err := s.readGroup(int(group.Rows)); err != nil {
					return err
				}
				row += int(group.Rows)
			}
			return nil
		})
		if s.useErr != nil {
			return s.useErr
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) startGroup(file *io.SectionReader, p *part, group rowGroup, firstRow int) {
	s.rowBytes = 0
	for _, l := range s.lanes {
		f := p.fields[l.column]
		l.fault = l.start(file, f, group, firstRow, &s.tallies[l.column])
		if l.cellBytes = s.schema[l.column].Type.CellBytes(); f.kind == frame.String && f.made == nil {
			l.cellBytes += int(min(max(group.Columns[f.leaf].Chunk.PlainSize/group.Rows, 0), longestText))
		}
		s.rowBytes += l.cellBytes
	}
}

func (s *scanner) readGroup(rows int) error {
	stride := max(s.env.BatchBytes()/max(s.rowBytes, 8), 1)
	for rows > 0 {
		// Lanes stop at the same rows where they can, which keeps batches large.
		ahead := min(rows, stride)
		for rows -= ahead; ahead > 0; {
			n, err := s.decode(ahead)
			if err != nil {
				return err
			}
			if s.useErr = s.use(s.batch(n)); s.useErr != nil {
				return s.useErr
			}
			ahead -= n
		}
	}
	return nil
}

// decode has each lane with no cells waiting decode up to so many, and gives how many all lanes have.
func (s *scanner) decode(most int) (int, error) {
	err := tasks.Run(s.env.Threads, len(s.lanes), func(i int) error {
		l := s.lanes[i]
		if l.first < l.last || l.fault != nil {
			return nil
		}
		kind := s.schema[l.column].Type
		if err := s.env.Budget.Reserve(most*kind.CellBytes() + frame.ColumnBytes); err != nil {
			return err
		}
		l.block, l.first = &block{cells: makeCells(kind, most)}, 0
		l.last, l.fault = l.read(l.block, 0, most, 2*s.env.BatchBytes()*l.cellBytes/s.rowBytes)
		return nil
	})
	if err != nil {
		return 0, err
	}
	for _, l := range s.lanes {
		if most = min(most, l.last-l.first); most == 0 {
			return 0, l.fault
		}
	}
	return most, s.env.Context.Err()
}

func (s *scanner) batch(rows int) *frame.Table {
	t := &frame.Table{Columns: make([]*frame.Column, len(s.schema)), Rows: rows, Origin: frame.Origin{Path: s.path}}
	for _, l := range s.lanes {
		t.Columns[l.column] = s.column(l.column, l.block, l.first, l.first+rows)
		l.first += rows
	}
	s.scanned += rows
	return t
}
