package ml

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"aner-kernel/internal/table"
)

// looksLikeIdentifier is true if so few values repeat that nothing could be learnt from them.
func looksLikeIdentifier(different, rows int) bool {
	return different == rows && rows >= 6 ||
		different >= 10 && 10*different > 9*rows ||
		different >= 50 && 2*different > rows
}

func (d *Dataset) findCategories(roles columnRoles) error {
	for i, f := range d.features {
		if f.Kind != table.Text {
			continue
		}
		d.features[i].categories = sortedNames(f.Column, d.rows)
		if roles.text[f.Name] {
			continue
		}
		if err := d.checkCategories(f, d.features[i].categories); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dataset) findClasses(target *table.Column, trusted bool) error {
	d.classes = sortedNames(target, d.rows)
	const manyClasses = 20
	measured := target.Kind == table.Number && slices.ContainsFunc(target.Numbers, isFractional)
	if len(d.classes) > manyClasses && !trusted && (measured || looksLikeIdentifier(len(d.classes), len(d.rows))) {
		return fmt.Errorf("%s: the target %q has %d different values in %d rows, so it does not look like a column of "+
			"classes; choose another, or pass text: List(%[2]q) if it is one",
			d.name, target.Name, len(d.classes), len(d.rows))
	}
	if target.Kind == table.Text && !trusted {
		if err := d.checkSpellings(target, d.classes); err != nil {
			return err
		}
	}
	numbers := make(map[string]int, len(d.classes))
	for i, name := range d.classes {
		numbers[name] = i
	}
	d.labels = make([]int, len(d.rows))
	for row, position := range d.rows {
		d.labels[row] = numbers[target.Format(position)]
	}
	return nil
}

func isFractional(x float64) bool { return x != math.Trunc(x) }

// checkCategories refuses text that would be taken for categories by mistake.
func (d *Dataset) checkCategories(f feature, categories []string) error {
	filled := len(d.rows) - countMissing(f.Column, d.rows)
	if filled < len(d.rows) {
		categories = categories[1:] // the "" of the missing cells
	}
	example := categories[len(categories)-1]
	if unit := sharedUnit(categories); unit != "" {
		return fmt.Errorf("%s, column %q: %s is a number with a unit, as are the other cells; move %q to the header, "+
			"or pass text: List(%[2]q) if they are categories",
			d.locateText(f.Column, example), f.Name, table.Quote(example), unit)
	}
	if looksLikeIdentifier(len(categories), filled) {
		return fmt.Errorf("%s: the column %q looks like an identifier, with %d different texts in %d rows, such as %s; "+
			"pass ignore: List(%[2]q), or text: List(%[2]q) if they are categories",
			d.name, f.Name, len(categories), filled, table.Quote(example))
	}
	return d.checkSpellings(f.Column, categories)
}

// sharedUnit gives the unit of texts such as "3.4 cm" and "2 cm". A few whole ones, like "36 months" and
// "60 months", serve well as categories, and have none.
func sharedUnit(texts []string) (unit string) {
	const few = 5
	measured := len(texts) > few
	for i, text := range texts {
		number := text[:strings.LastIndexAny(text, "0123456789")+1]
		_, isNumber := table.ParseNumber(strings.Replace(number, ",", ".", 1))
		suffix := strings.TrimSpace(text[len(number):])
		if !isNumber || i > 0 && suffix != unit {
			return ""
		}
		unit, measured = suffix, measured || strings.ContainsAny(number, ".,")
	}
	if !measured || len(texts) < 3 {
		return ""
	}
	return unit
}

// checkSpellings refuses "Setosa" beside "setosa.", which would split one class in two without a word.
// Short codes, such as the genotypes "Aa" and "aa", may well differ by case alone.
func (d *Dataset) checkSpellings(c *table.Column, names []string) error {
	first := make(map[string]string, len(names))
	for _, name := range names {
		key := strings.Join(strings.Fields(strings.ToLower(strings.TrimSuffix(norm.NFKC.String(name), "."))), " ")
		other, taken := first[key]
		if !taken {
			first[key] = name
		} else if len(key) > 2 && strings.ContainsFunc(key, unicode.IsLetter) {
			if d.countText(c, name) > d.countText(c, other) {
				name, other = other, name
			}
			return fmt.Errorf("%s, column %q: %s looks like another spelling of %s; write them alike, "+
				"or pass text: List(%[2]q) if they do differ",
				d.locateText(c, name), c.Name, table.Quote(name), table.Quote(other))
		}
	}
	return nil
}

func (d *Dataset) countText(c *table.Column, text string) (count int) {
	for _, position := range d.rows {
		if c.Texts[position] == text {
			count++
		}
	}
	return count
}

// locateText says where a text that is in the column first stands.
func (d *Dataset) locateText(c *table.Column, text string) string {
	return d.locate(d.rows[slices.IndexFunc(d.rows, func(position int) bool { return c.Texts[position] == text })])
}
