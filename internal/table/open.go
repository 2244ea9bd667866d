package table

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"aner-kernel/internal/memory"
)

// A Form settles what a file leaves in doubt. Its zero value has everything worked out from the file.
type Form struct {
	Separator     string
	Decimal       string
	MissingValues []string // what is missing in a column of numbers, besides an empty cell; nil for the usual words
	HeaderLine    int      // from 1

	// Expected is the name of a column that the caller needs. It helps to tell the header from what stands above it.
	Expected string
	Budget   *memory.Budget
	Threads  int // 0 means all
}

// A File is a CSV file whose form and column names are known, and whose rows are not yet read.
type File struct {
	// Names has one for each column. One that the header leaves out is "index" in first place, else "column_N".
	Names []string

	form      Form
	source    *source
	closer    io.Closer
	separator byte
	header    sampleRow
	unnamed   []bool
}

// Open reads enough of a file to name its columns. The caller closes it.
func Open(ctx context.Context, path string, form Form) (*File, error) {
	f, err := openUnread(ctx, path, form)
	if err != nil {
		return nil, err
	}
	if err := f.findLayout(ctx); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func openUnread(ctx context.Context, path string, form Form) (*File, error) {
	if err := form.check(); err != nil {
		return nil, err
	}
	file, err := openFile(path)
	if err != nil {
		return nil, err
	}
	f := &File{form: form, closer: file}
	if f.source, err = newSource(ctx, file, form.Budget); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// OpenBytes is Open for content in memory, which messages call name.
func OpenBytes(ctx context.Context, name string, content []byte, form Form) (*File, error) {
	if err := form.check(); err != nil {
		return nil, err
	}
	f := &File{form: form, source: &source{path: name, content: bytes.NewReader(content), size: int64(len(content))}}
	return f, f.findLayout(ctx)
}

// Close lets go of the file.
func (f *File) Close() {
	if f.closer != nil {
		_ = f.closer.Close() // nothing was written
	}
}

// Find gives the position of a column, as the function Find does.
func (f *File) Find(name string) (int, error) {
	i, err := Find(f.Names, name)
	if err != nil {
		return 0, fmt.Errorf("%s, line %d: %w", f.source.path, f.header.line, err)
	}
	return i, nil
}

func (form Form) check() error {
	switch {
	case len(form.Separator) > 1 || form.Separator != "" && !canSeparate(form.Separator[0]):
		return fmt.Errorf(`separator must be one character such as ",", ";", "|" or "\t", not %q`, form.Separator)
	case form.Decimal != "" && form.Decimal != "." && form.Decimal != ",":
		return fmt.Errorf(`decimal must be "." or ",", not %q`, form.Decimal)
	case form.HeaderLine < 0:
		return fmt.Errorf("header_line counts from 1, so it cannot be %d", form.HeaderLine)
	}
	return nil
}

// given lists the settings that were not left to be worked out.
func (form Form) given() map[string]any {
	given := map[string]any{"separator": form.Separator, "decimal": form.Decimal, "header_line": form.HeaderLine}
	maps.DeleteFunc(given, func(_ string, value any) bool { return value == "" || value == 0 })
	if form.MissingValues != nil {
		given["missing_values"] = form.MissingValues
	}
	return given
}

func (f *File) findLayout(ctx context.Context) error {
	if err := f.source.survey(ctx); err != nil {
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
	case f.form.HeaderLine > 0 && (len(s.rows) == 0 || s.rows[0].line != f.form.HeaderLine):
		return fmt.Errorf("%s: header_line is %d, but that line has no column names", path, f.form.HeaderLine)
	case len(s.rows) == 0:
		return fmt.Errorf("%s is empty; a CSV file starts with a line of column names", path)
	}
	header := 0
	if f.form.HeaderLine == 0 {
		if header, err = s.findHeader(path, f.form.Expected); err != nil {
			return err
		}
	}
	f.separator, f.header = s.separator, s.rows[header]
	cells := f.header.cells[:span(f.header.cells)]
	if s.hasRowNames(header) {
		cells = slices.Insert(slices.Clone(cells), 0, "")
	}
	return f.nameColumns(cells)
}

// sample splits the start of the file at the separator that the caller gave, that the file declares, or that fits best.
func (f *File) sample(ctx context.Context) (sample, error) {
	head, err := readHead(ctx, f.source, 1)
	if err != nil {
		return sample{}, err
	}
	firstLine := max(1, f.form.HeaderLine)
	separator, known := declaredSeparator(head)
	if known && f.form.HeaderLine == 0 {
		firstLine = 2
	}
	if firstLine > 1 {
		if head, err = readHead(ctx, f.source, firstLine); err != nil {
			return sample{}, err
		}
	}
	if f.form.Separator != "" {
		separator, known = f.form.Separator[0], true
	}
	if known {
		return takeSample(head, f.source.path, firstLine, separator), nil
	}
	return chooseSeparator(head, f.source.path, firstLine), nil
}

func (f *File) nameColumns(cells []string) error {
	f.Names, f.unnamed = make([]string, len(cells)), make([]bool, len(cells))
	positions := map[string]int{}
	for i, cell := range cells {
		name := cleanName(cell)
		if name == "" || i == 0 && name == indexReadBack {
			f.unnamed[i] = true
			continue
		}
		if earlier, taken := positions[name]; taken {
			return fmt.Errorf("%s, line %d: columns %d and %d are both called %s; rename one",
				f.source.path, f.header.line, earlier, i+1, Quote(name))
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
	return nil
}
