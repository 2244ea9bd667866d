package csv

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
)

// findHeader gives the position in the sample of the row that names the columns.
// Rows above it are titles or notes: they are narrower than the table, or set off from it by an empty row.
// A name that the caller expects settles the matter.
func (s sample) findHeader(path, expected string) (int, error) {
	width, _ := mostCommon(s.rows, func(row sampleRow) int { return usedWidth(row.cells) })
	if i := s.rowNaming(expected, width); i >= 0 {
		return i, nil
	}
	i := slices.IndexFunc(s.rows, func(row sampleRow) bool { return usedWidth(row.cells) >= width && !isComment(row) })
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
	case s.looksLikeData(i) && !areFallingYears(s.rows[i].cells):
		return 0, fmt.Errorf("%s, line %d: the first row looks like data, not like column names (%s); "+
			"pass names: List(…) with a name for each column, or header_line: %[2]d if these are the names",
			path, s.rows[i].line, report.QuoteAll(s.rows[i].cells))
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
	key := frame.NameKey(name)
	for i, row := range s.rows {
		if usedWidth(row.cells) < width {
			continue
		}
		if slices.ContainsFunc(row.cells, func(cell string) bool { return frame.NameKey(cell) == key }) {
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
		startsBlock := !s.adjoinsNext(j-1) && s.adjoinsNext(j) && usedWidth(s.rows[j].cells) >= usedWidth(s.rows[i].cells)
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
	return i+1 < len(s.rows) && s.rows[i+1].line == s.rows[i].next
}

// isComment tells "# made by a script" from a column called "#" or "#id".
func isComment(row sampleRow) bool { return strings.HasPrefix(row.cells[0], "# ") }

// couldName is true of a row of text that is narrower than the table, but too wide to be surely a title.
func (s sample) couldName(i, width int) bool {
	cells := s.rows[i].cells
	filled := countFilled(cells)
	return filled >= 2 && 2*filled > width && countNumbers(cells) == 0
}

func countFilled(cells []string) int {
	return len(slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" }))
}

// rivalAbove finds a row above the header that may be the real one, or data. It gives -1 if all are surely titles.
func (s sample) rivalAbove(header int) int {
	width := usedWidth(s.rows[header].cells)
	for i, row := range s.rows[:header] {
		if isComment(row) && (s.namesNumbers(header) || len(row.cells) != width) {
			continue
		}
		touches := i == header-1 && s.adjoinsNext(i)
		if s.couldName(i, width) || len(row.cells) >= width && (touches || countFilled(row.cells) >= 2) {
			return i
		}
	}
	return -1
}

// mayBeOneColumn is true of a lone cell right above rows of text such as "a|b" or "Doe; J", which a file of commas
// does not quote.
func (s sample) mayBeOneColumn(header int) bool {
	return (s.separator == ';' || s.separator == '|') && header == 1 && len(s.rows[0].cells) == 1 &&
		s.adjoinsNext(0) && !isComment(s.rows[0]) && !s.namesNumbers(header)
}

// namesNumbers is true of a row without numbers that has a word above a number.
func (s sample) namesNumbers(i int) bool {
	return countNumbers(s.rows[i].cells) == 0 && s.hasWordAboveNumber(i)
}

func (s sample) hasWordAboveNumber(i int) bool {
	if i+1 == len(s.rows) {
		return false
	}
	cells, below := s.rows[i].cells, s.rows[i+1].cells
	for j, cell := range cells[:min(len(cells), len(below))] {
		if isNumber(below[j]) && cell != "" && !isNumber(cell) && !isUsualMissing([]byte(cell)) {
			return true
		}
	}
	return false
}

// looksLikeData is true of a row with numbers that has no word above a number, unless its numbers count off columns.
func (s sample) looksLikeData(i int) bool {
	cells := s.rows[i].cells
	return countNumbers(cells) > 0 && !countsColumns(cells) && !s.hasWordAboveNumber(i)
}

// resemblesRows is true of a header whose names are numbers, if half of the numbers below them are of the same sort:
// whole numbers of about a year's size below years, or any below 0, 1, 2… An empty corner marks a header.
func (s sample) resemblesRows(header int) bool {
	names := s.rows[header].cells
	if countNumbers(names) == 0 || names[0] == "" || s.hasWordAboveNumber(header) {
		return false
	}
	alike, numbers := 0, 0
	for _, row := range s.rows[header+1:] {
		for j, cell := range row.cells[:min(len(row.cells), len(names))] {
			name, err := strconv.Atoi(names[j])
			if err != nil || !isNumber(cell) {
				continue
			}
			numbers++
			n, _ := ParseNumber(cell)
			if year := float64(name); n == math.Trunc(n) && (name < firstYear || n >= year/3 && n <= 3*year) {
				alike++
			}
		}
	}
	return numbers > 0 && 2*alike >= numbers || header+1 == len(s.rows)
}

// The years that may serve as names.
const firstYear, lastYear = 1800, 2200

// countsColumns recognises the numbers that serve as names: 0, 1, 2… as pandas writes them, and rising years.
func countsColumns(cells []string) bool {
	numbers := risingNumbers(cells)
	return areYears(numbers) || len(numbers) >= 2 && numbers[0] == 0 && numbers[len(numbers)-1] == len(numbers)-1
}

func areFallingYears(cells []string) bool {
	cells = slices.Clone(cells)
	slices.Reverse(cells)
	return areYears(risingNumbers(cells))
}

func areYears(rising []int) bool {
	return len(rising) >= 2 && rising[0] >= firstYear && rising[len(rising)-1] <= lastYear
}

// risingNumbers gives the numbers among the cells if they are whole and rise, and otherwise nil.
func risingNumbers(cells []string) (numbers []int) {
	for _, cell := range cells {
		if !isNumber(cell) {
			continue
		}
		n, err := strconv.Atoi(cell)
		if err != nil || len(numbers) > 0 && n <= numbers[len(numbers)-1] {
			return nil
		}
		numbers = append(numbers, n)
	}
	return numbers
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
		full = full || usedWidth(row.cells) == width
	}
	for i, row := range s.rows[header+1:] {
		if isNumber(row.cells[0]) && row.cells[0] != strconv.Itoa(i+1) {
			return false
		}
	}
	return full && len(seen) > 1
}

// cleanName puts a header that was wrapped or padded on one line, with single spaces.
func cleanName(cell string) string {
	return strings.Join(strings.FieldsFunc(norm.NFC.String(cell), frame.IsBlank), " ")
}
