package csv

import (
	"errors"
	"fmt"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
)

var errNoNames = errors.New("names is empty; give a name for each column, or leave it out if the file has a header")

func checkNames(names []string) error {
	if names != nil && len(names) == 0 {
		return errNoNames
	}
	if i := slices.IndexFunc(names, func(name string) bool { return cleanName(name) == "" }); i >= 0 {
		return fmt.Errorf("names has no name for column %d", i+1)
	}
	return nil
}

// sameNames is true of names that differ at most in letter case and spacing.
func sameNames(a, b []string) bool {
	return slices.EqualFunc(a, b, func(x, y string) bool { return frame.NameKey(x) == frame.NameKey(y) })
}

// repeatsNames is true of a first line that is surely a header. One of numbers may equal the names by chance.
func repeatsNames(cells, names []string) bool {
	return sameNames(cells[:usedWidth(cells)], names) && countNumbers(names) < len(names)
}

// findFirstRow settles where the rows of a file with no header start, and looks whether the first is one.
func (f *File) findFirstRow(s sample) error {
	names := f.options.Names
	f.separator, f.header, f.firstLine = s.separator, sampleRow{cells: names}, s.firstLine
	if err := f.nameColumns(names); err != nil || f.options.Verbatim {
		return err
	}
	s.rows = f.skipTitles(s)
	first := s.rows[0]
	f.firstRow = first.line
	isLone := func(row sampleRow) bool { return usedWidth(row.cells) == 1 && !isNumber(row.cells[0]) }
	const confirm = "or pass verbatim: true to confirm that it is a row"
	switch {
	case repeatsNames(first.cells, names):
		return fmt.Errorf("%s, line %d has the names themselves; %s, %s", f.source.path, first.line, f.ifHeader(), confirm)
	case s.namesNumbers(0):
		f.guess(report.LevelWarning, 0, nil, "line %d, %s, was read as a row, but it looks like a header; %s, %s",
			first.line, report.Quote(s.text(first)), f.ifHeader(), confirm)
	case len(names) > 1 && isLone(first) && !slices.ContainsFunc(s.rows[1:], isLone):
		f.guess(report.LevelWarning, 0, nil, "line %d, %s, was read as a row, but it looks like a title; "+
			"add header_line: %[1]d to pass over it, %[3]s", first.line, report.Quote(s.text(first)), confirm)
	}
	return nil
}

// skipTitles passes over the first lines that cannot be rows, and gives the rest of the sample.
func (f *File) skipTitles(s sample) []sampleRow {
	width, startsWithNumbers := len(f.Names), isNumber(s.rows[len(s.rows)-1].cells[0])
	first := slices.IndexFunc(s.rows, func(row sampleRow) bool {
		text := row.cells[0]
		isLone := usedWidth(row.cells) == 1 && width > 1 && !isNumber(text) && !isUsualMissing([]byte(text))
		isTitle := len(row.cells) != width && isComment(row) || isLone && (len(row.cells) < width || startsWithNumbers)
		return !isTitle
	})
	if first <= 0 || len(s.broken) > 0 && s.broken[0].line < s.rows[first].line {
		return s.rows
	}
	f.firstLine = s.rows[first-1].next
	f.guess(report.LevelWarning, first, nil, "lines above the rows were taken for titles and left out (%d), such as %s; "+
		"pass verbatim: true if they are rows", first, witness{1, s.rows[0].line, s.text(s.rows[0])})
	return s.rows[first:]
}

// ifHeader is the advice for a first row that may be a header after all.
func (f *File) ifHeader() string {
	return fmt.Sprintf("if the line is a header, leave out names or add header_line: %d to replace it", f.firstRow)
}

// namesAt says where the names of the columns come from, for the start of a message.
func (f *File) namesAt() string {
	if f.options.Names != nil {
		return f.source.path + ", names"
	}
	return fmt.Sprintf("%s, line %d", f.source.path, f.header.line)
}
