package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// findHeader gives the position in the sample of the row that names the columns.
// Rows above it are titles or notes: they are narrower than the table, or set off from it by an empty row.
// A name that the caller expects settles the matter.
func (s sample) findHeader(path, expected string) (int, error) {
	width, _ := mostCommon(s.rows, func(row sampleRow) int { return span(row.cells) })
	if i := s.rowNaming(expected, width); i >= 0 {
		return i, nil
	}
	i := slices.IndexFunc(s.rows, func(row sampleRow) bool { return span(row.cells) >= width && !isComment(row) })
	if i < 0 {
		i = 0
	}
	i = s.belowNotes(i)
	rival := i > 0 && s.couldName(i-1, width)
	switch {
	case len(s.broken) > 0 && s.broken[0].line < s.rows[i].line && !s.namesNumbers(i):
		return 0, s.broken[0].err // the line that could not be split may be the header
	case s.looksLikeData(i) && rival:
		return i - 1, nil
	case s.looksLikeData(i):
		return 0, fmt.Errorf("%s, line %d: the first row looks like data, not like column names (%s); "+
			"add a line of names, or pass header_line: %[2]d if these are the names",
			path, s.rows[i].line, QuoteAll(s.rows[i].cells))
	case rival && s.adjoinsNext(i-1) && !isComment(s.rows[i-1]) && !s.namesNumbers(i):
		return 0, fmt.Errorf("%s: the column names could be on line %d or on line %d, which has more cells; "+
			"pass header_line: to say which", path, s.rows[i-1].line, s.rows[i].line)
	}
	return i, nil
}

// rowNaming finds a row that has the name and is about as wide as the table, with nothing but titles above it.
func (s sample) rowNaming(name string, width int) int {
	if name == "" {
		return -1
	}
	key := NameKey(name)
	for i, row := range s.rows {
		if span(row.cells) < width {
			continue
		}
		if slices.ContainsFunc(row.cells, func(cell string) bool { return NameKey(cell) == key }) {
			return i
		}
		if s.looksLikeData(i) && s.adjoinsNext(i) {
			break
		}
	}
	return -1
}

// belowNotes passes a short block of notes that is as wide as the table, such as "Exported,2024-05-01", when
// an empty row and then a clear header follow it.
func (s sample) belowNotes(i int) int {
	const mostNotes = 10
	for j := i + 1; j < min(len(s.rows), i+mostNotes); j++ {
		startsBlock := !s.adjoinsNext(j-1) && s.adjoinsNext(j) && span(s.rows[j].cells) >= span(s.rows[i].cells)
		if !startsBlock || !s.namesNumbers(j) {
			continue
		}
		// Rows shaped like those below are not notes: they are data, and skipping them would lose them.
		isData := func(row sampleRow) bool { return sameShape(row.cells, s.rows[j+1].cells) }
		if !slices.ContainsFunc(s.rows[i+1:j], isData) {
			return j
		}
	}
	return i
}

// sameShape is true of rows that have their numbers in the same places.
func sameShape(a, b []string) bool {
	return slices.EqualFunc(a, b, func(x, y string) bool { return isNumber(x) == isNumber(y) })
}

func (s sample) adjoinsNext(i int) bool {
	if i+1 == len(s.rows) {
		return false
	}
	return s.rows[i+1].line == s.rows[i].line+1+strings.Count(strings.Join(s.rows[i].cells, ""), "\n")
}

// isComment tells "# made by a script" from a column called "#" or "#id".
func isComment(row sampleRow) bool { return strings.HasPrefix(row.cells[0], "# ") }

// couldName is true of a row of text that is narrower than the table, but too wide to be surely a title.
func (s sample) couldName(i, width int) bool {
	cells := s.rows[i].cells
	filled := len(slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" }))
	return filled >= 2 && 2*filled > width && countNumbers(cells) == 0
}

// namesNumbers is true of a row without numbers that has a word above a number.
func (s sample) namesNumbers(i int) bool {
	if i+1 == len(s.rows) || countNumbers(s.rows[i].cells) > 0 {
		return false
	}
	below := s.rows[i+1].cells
	for j, cell := range s.rows[i].cells {
		if j < len(below) && isNumber(below[j]) && cell != "" && !isUsualMissing([]byte(cell)) {
			return true
		}
	}
	return false
}

// looksLikeData is true of a row with numbers that has no word above a number, unless its numbers count off columns.
func (s sample) looksLikeData(i int) bool {
	cells := s.rows[i].cells
	if countNumbers(cells) == 0 || countsColumns(cells) {
		return false
	}
	if i+1 == len(s.rows) {
		return true
	}
	below := s.rows[i+1].cells
	for j, cell := range cells[:min(len(cells), len(below))] {
		if isNumber(below[j]) && cell != "" && !isNumber(cell) && !isUsualMissing([]byte(cell)) {
			return false
		}
	}
	return true
}

// countsColumns recognises the numbers that serve as names: 0, 1, 2… as pandas writes them, and rising years.
func countsColumns(cells []string) bool {
	var numbers []int
	for _, cell := range cells {
		if !isNumber(cell) {
			continue
		}
		n, err := strconv.Atoi(cell)
		if err != nil || len(numbers) > 0 && n <= numbers[len(numbers)-1] {
			return false
		}
		numbers = append(numbers, n)
	}
	first, last := numbers[0], numbers[len(numbers)-1]
	return len(numbers) >= 2 && (first == 0 && last == len(numbers)-1 || first >= 1800 && last <= 2200)
}

// hasRowNames is true of what R's write.table makes: every row starts with its own name, which has no header.
func (s sample) hasRowNames(header int) bool {
	seen := map[string]bool{}
	width := len(s.rows[header].cells) + 1
	full := false
	for _, row := range s.rows[header+1:] {
		if len(row.cells) != width || seen[row.cells[0]] {
			return false
		}
		seen[row.cells[0]] = true
		full = full || span(row.cells) == width
	}
	for i, row := range s.rows[header+1:] {
		if isNumber(row.cells[0]) && row.cells[0] != strconv.Itoa(i+1) {
			return false
		}
	}
	return full && len(seen) > 1
}
