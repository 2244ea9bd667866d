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

// findFirstRow settles where the rows of a file with no header start. Only lines that cannot be rows are left out.
func (f *File) findFirstRow(s sample) error {
	names := f.options.Names
	f.separator, f.header, f.firstLine = s.separator, sampleRow{cells: names}, s.firstLine
	if err := f.nameColumns(names); err != nil || f.options.Verbatim {
		return err
	}
	var skipped witness
	if first := slices.IndexFunc(s.rows, func(row sampleRow) bool { return !isTitle(row, len(names)) }); first > 0 &&
		(len(s.broken) == 0 || s.broken[0].line > s.rows[first].line) {
		for _, row := range s.rows[:first] {
			skipped.see([]byte(s.text(row)), row.line)
		}
		f.firstLine, s.rows = s.rows[first-1].next, s.rows[first:]
		f.guess(report.LevelWarning, skipped.count, nil, "lines above the rows were taken for titles and left out (%d), "+
			"such as %s; give a line a separator for each empty cell if it is a row", skipped.count, skipped)
	}
	if len(s.rows) == 0 {
		return nil
	}
	first := s.rows[0]
	f.firstRow = first.line
	fix := fmt.Sprintf("%s, or pass verbatim: true to confirm that it is a row", f.ifHeader())
	switch {
	case sameNames(first.cells[:usedWidth(first.cells)], names):
		return fmt.Errorf("%s, line %d has the names themselves; %s", f.source.path, first.line, fix)
	case s.namesNumbers(0):
		f.guess(report.LevelWarning, 0, nil, "line %d, %s, was read as a row, but it looks like a header; %s",
			first.line, report.Quote(s.text(first)), fix)
	case len(names) > 1 && usedWidth(first.cells) == 1 && !isNumber(first.cells[0]) && !slices.ContainsFunc(s.rows[1:],
		func(row sampleRow) bool { return usedWidth(row.cells) == 1 }):
		f.guess(report.LevelWarning, 0, nil, "line %d, %s, was read as a row, but it looks like a title; pass "+
			"header_line: with the last line above the rows if it is one, or verbatim: true to confirm that it is a row",
			first.line, report.Quote(s.text(first)))
	}
	return nil
}

// isTitle is true of a lone text or a comment that has not the cells of a row.
func isTitle(row sampleRow, width int) bool {
	return len(row.cells) != width && (isComment(row) || len(row.cells) == 1 && !isNumber(row.cells[0]))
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
