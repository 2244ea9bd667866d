package csv

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
)

// Options are a format, and what the reading may use.
type Options struct {
	Format
	// Expected is the name of a column that the caller needs. It helps to tell the header from what stands above it.
	Expected string
	Budget   *memory.Budget
	Threads  int                  // 0 means all
	Warn     func(report.Warning) // if not nil, hears of each guess
}

// A File is a CSV file whose form and column names are known, and whose rows are not yet read.
type File struct {
	// Names has one for each column. One that the header leaves out is "index" in first place, else "column_N".
	Names []string

	options   Options
	source    *source
	closer    io.Closer
	separator byte
	header    sampleRow // on line 0 if the file has none
	firstLine int       // of the header, or else where the rows may start
	firstRow  int       // its line, in a file with no header
	unnamed   []bool
	finder    *frame.Finder

	keepQuotedRows bool          // a row with no value is kept if it has quotes, as Save writes it
	passed         passedOver    // in the latest pass
	keptPoint      *columnReader // the first whose 1.500 has a decimal point, although other columns have decimal commas
}

// Open reads enough of a file to name its columns. The caller closes it.
func Open(ctx context.Context, path string, options Options) (*File, error) {
	f, err := openUnread(ctx, path, options)
	if err != nil {
		return nil, err
	}
	if err := f.findLayout(ctx); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func openUnread(ctx context.Context, path string, options Options) (*File, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	file, err := openFile(ctx, path)
	if err != nil {
		return nil, err
	}
	f := &File{options: options, closer: file}
	if f.source, err = newSource(ctx, path, file, options.Budget); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// OpenBytes is Open for content in memory, which messages call name.
func OpenBytes(ctx context.Context, name string, content []byte, options Options) (*File, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	text := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
	f := &File{options: options, source: &source{path: name, stored: text, content: text}}
	return f, f.findLayout(ctx)
}

// Close lets go of the file.
func (f *File) Close() {
	if f.closer != nil {
		_ = f.closer.Close() // nothing was written
	}
}

// Find gives the position of a column, as a Finder does.
func (f *File) Find(name string) (int, error) {
	i, err := f.finder.Find(name)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", f.namesAt(), err)
	}
	return i, nil
}

func (f *File) findLayout(ctx context.Context) error {
	if err := f.survey(ctx); err != nil {
		return err
	}
	s, err := f.sample(ctx)
	if err != nil {
		return err
	}
	path := f.source.path
	switch {
	case s.looksSpaced():
		return fmt.Errorf(`%s: the cells seem to be set apart by spaces; pass separator: " " if they are, `+
			`or separator: "," if this is one column`, path)
	case len(s.rows) == 0 && len(s.broken) > 0:
		return s.broken[0].err
	case f.options.HeaderLine > 0 && (len(s.rows) == 0 || s.rows[0].line != f.options.HeaderLine):
		return fmt.Errorf("%s: header_line is %d, but that line has no column names", path, f.options.HeaderLine)
	case len(s.rows) == 0 && f.options.Names != nil:
		return fmt.Errorf("%s is empty", path)
	case len(s.rows) == 0:
		return fmt.Errorf("%s is empty; a CSV file starts with a line of column names", path)
	case f.options.Names != nil && f.options.HeaderLine == 0:
		return f.findFirstRow(s)
	}
	header := 0
	if f.options.HeaderLine == 0 {
		if header, err = s.findHeader(path, f.options.Expected); err != nil {
			return err
		}
		f.reportHeader(s, header)
	}
	f.separator, f.header, f.firstLine = s.separator, s.rows[header], s.rows[header].line
	if f.options.Names != nil {
		return f.nameColumns(f.options.Names)
	}
	return f.nameColumns(f.namingCells(s, header))
}

// namingCells gives a cell for each column: the header's, and an empty one for a column that it passes over.
func (f *File) namingCells(s sample, header int) []string {
	width := usedWidth(f.header.cells)
	if s.hasRowNames(header) {
		cells, first := slices.Clone(f.header.cells[:width]), s.rows[header+1]
		switch {
		case isNumber(first.cells[0]): // they count the rows
		case f.options.Verbatim:
			return append(cells, "")
		default:
			f.guess(report.LevelWarning, 0, nil, "the rows have one cell more than the header, so their first, such as %s, "+
				`was taken for the row's name and put in the column "index"; `+
				"pass verbatim: true if it is the last column that has no name", witness{1, first.line, first.cells[0]})
		}
		return slices.Insert(cells, 0, "")
	}
	if f.options.HeaderLine > 0 {
		for _, row := range s.rows {
			width = max(width, min(usedWidth(row.cells), len(f.header.cells)))
		}
	}
	return f.header.cells[:width]
}

// sample splits the start of the file at the separator that the caller gave, that the file declares, or that fits best.
func (f *File) sample(ctx context.Context) (s sample, err error) {
	p := sampler{ctx: ctx, budget: f.options.Budget, path: f.source.path, firstLine: max(1, f.options.HeaderLine)}
	if p.head, err = f.readHead(ctx, 1); err != nil {
		return s, err
	}
	separator, known := declaredSeparator(p.head)
	if known && f.options.HeaderLine == 0 {
		p.firstLine = 2
	}
	if p.firstLine > 1 {
		if p.head, err = f.readHead(ctx, p.firstLine); err != nil {
			return s, err
		}
	}
	if f.options.Separator != "" {
		separator, known = f.options.Separator[0], true
	}
	if known {
		s = p.take(separator)
		return s, cmp.Or(p.err, s.tooWide)
	}
	s, rival, tied := p.chooseSeparator()
	if rival != noSeparator && p.err == nil {
		f.guess(warningIf(tied), 0, nil, "the lines were split at %q, as in %s, but %q splits them as evenly; "+
			"pass separator: %[3]q if that is the one", string(s.separator),
			witness{1, s.rows[0].line, s.text(s.rows[0])}, string(rival))
	}
	return s, cmp.Or(p.err, s.tooWide)
}

func (f *File) nameColumns(cells []string) error {
	const bytesPerName = 160 // in a list and two maps
	if err := f.options.Budget.Reserve(bytesPerName * len(cells)); err != nil {
		return fmt.Errorf("reading %s: %w", f.source.path, err)
	}
	f.Names, f.unnamed = make([]string, len(cells)), make([]bool, len(cells))
	positions := map[string]int{}
	for i, cell := range cells {
		name := cleanName(cell)
		if name == "" || i == 0 && name == indexReadBack {
			f.unnamed[i] = true
			continue
		}
		if earlier, taken := positions[name]; taken {
			fix := "rename one"
			if f.options.Names == nil {
				fix += fmt.Sprintf(", or pass names: List(…), with header_line: %d if that line is a header", f.header.line)
			}
			return fmt.Errorf("%s: columns %d and %d are both called %s; %s",
				f.namesAt(), earlier, i+1, report.Quote(name), fix)
		}
		f.Names[i], positions[name] = name, i+1
	}
	for i, unnamed := range f.unnamed {
		if !unnamed {
			continue
		}
		f.Names[i] = "index"
		if i > 0 {
			f.Names[i] = fmt.Sprintf("column_%d", i+1)
		}
		for positions[f.Names[i]] > 0 {
			f.Names[i] += "_"
		}
	}
	f.finder = frame.NewFinder(f.Names)
	return nil
}
