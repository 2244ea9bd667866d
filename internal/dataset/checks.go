package dataset

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

// checkCategories refuses text that would be taken for categories by mistake.
func (d *Dataset) checkCategories(c *frame.Column, found tally) error {
	categories, filled := found.names, len(d.rows)-found.rows[""]
	if categories[0] == "" {
		categories = categories[1:]
	}
	example := categories[len(categories)-1]
	if unit := sharedUnit(categories); unit != "" {
		return fmt.Errorf("%s, column %q: %s is a number with a unit, as are the other cells; move %q to the header, "+
			"or pass text: List(%[2]q) if they are categories",
			d.locateText(c, example), c.Name, report.Quote(example), unit)
	}
	if looksLikeIdentifier(len(categories), filled) {
		return fmt.Errorf("%s: the column %q looks like an identifier, with %d different texts in %d rows, such as %s; "+
			"pass ignore: List(%[2]q), or text: List(%[2]q) if they are categories",
			d.name, c.Name, len(categories), filled, report.Quote(example))
	}
	if words, numbers := wordsAmongNumbers(categories, found); len(words) > 0 {
		return fmt.Errorf("%s, column %q: %s is not a number, but %d of the column's %d cells are; correct the cells, "+
			"or pass missing_values: List(%s) if they mean no value, or text: List(%[2]q) if the column is text",
			d.locateText(c, words[0]), c.Name, report.Quote(words[0]), numbers, filled, report.QuoteAll(words))
	}
	return d.checkSpellings(c, found)
}

// calendarError refuses days and times, since no one number or set of categories suits every use of them.
func (d *Dataset) calendarError(c *frame.Column, isTarget bool) error {
	if isTarget {
		return fmt.Errorf("%s: the target %q is a %s, which is not a class; derive classes from it, "+
			`as with data.col(%[2]q).format("%%Y-%%m")`, d.name, c.Name, c.Type)
	}
	return fmt.Errorf("%s: the column %q is a %s, which is not a feature; pass ignore: List(%[2]q). To learn from it, "+
		"first derive numbers, as with data.col(%[2]q).month(), .weekday() or .days_since(…)", d.name, c.Name, c.Type)
}

// looksLikeIdentifier is true if so few values repeat that nothing could be learnt from them.
func looksLikeIdentifier(different, rows int) bool {
	return different == rows && rows >= 6 ||
		different >= 10 && 10*different > 9*rows ||
		different >= 50 && 2*different > rows
}

// wordsAmongNumbers finds answers such as "refused" and "<18" in a column that is mostly numbers of many values,
// and counts the rows that have a number.
func wordsAmongNumbers(categories []string, found tally) (words []string, numbers int) {
	const manyValues = 15 // fewer are a scale, which serves well as categories
	wordRows := 0
	for _, category := range categories {
		if isNumber(strings.Replace(category, ",", ".", 1)) {
			numbers += found.rows[category]
		} else {
			words, wordRows = append(words, category), wordRows+found.rows[category]
		}
	}
	if values := len(categories) - len(words); values < max(manyValues, 2*len(words)) || numbers <= wordRows {
		return nil, 0
	}
	return words, numbers
}

// sharedUnit gives the unit of texts such as "3.4 cm" and "2 cm". A few whole ones, like "36 months" and
// "60 months", serve well as categories, and have none.
func sharedUnit(texts []string) (unit string) {
	const few = 5
	measured := len(texts) > few
	for i, text := range texts {
		number := text[:strings.LastIndexAny(text, "0123456789")+1]
		suffix := strings.TrimSpace(text[len(number):])
		if !isNumber(strings.Replace(number, ",", ".", 1)) || i > 0 && suffix != unit {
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
func (d *Dataset) checkSpellings(c *frame.Column, found tally) error {
	first := make(map[string]string, len(found.names))
	for _, name := range found.names {
		key := plainSpelling(name)
		other, taken := first[key]
		if !taken {
			first[key] = name
		} else if len(key) > 2 && strings.ContainsFunc(key, unicode.IsLetter) || key == "no" {
			if found.rows[name] > found.rows[other] {
				name, other = other, name
			}
			return fmt.Errorf("%s, column %q: %s looks like another spelling of %s; write them alike, "+
				"or pass text: List(%[2]q) if they do differ",
				d.locateText(c, name), c.Name, report.Quote(name), report.Quote(other))
		}
	}
	return nil
}

func plainSpelling(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.TrimSuffix(norm.NFKC.String(name), "."))), " ")
}

// locateText says where a text that is in the column first stands.
func (d *Dataset) locateText(c *frame.Column, text string) string {
	return d.locate(d.rows[slices.IndexFunc(d.rows, func(position int) bool { return c.Texts[position] == text })])
}

// warnOfIdentifiers tells of a feature that numbers the rows. In a file that is sorted by class it gives the class
// away, in the held-out rows too, so the model would look better than it is.
func (d *Dataset) warnOfIdentifiers(c *tensor.Context) {
	const enoughRows = 20
	var found []columnWarning
	for _, f := range d.features {
		if f.Type == frame.Int64 && d.Rows() >= enoughRows && namesIdentifier(f.Name) && rises(f.Integers, d.rows) {
			found = append(found, warnOf(f.Name, d.Rows(),
				"%q seems to number the rows, and the model will learn from it; pass ignore: List(%[1]q).", f.Name))
		}
	}
	for _, warning := range asOneEntry(report.IdentifierFeature, "seem to number the rows", found) {
		c.Warn(warning)
	}
}

// warnOfDates tells of days that came as text, as they do from a CSV file, and so have become categories.
func (d *Dataset) warnOfDates(c *tensor.Context, roles columnRoles) {
	var found []columnWarning
	for _, f := range d.features {
		isOther := func(text string) bool { return text != "" && !startsLikeDate(text) }
		if len(f.categories) > manyClasses && !roles.text[f.Name] && !slices.ContainsFunc(f.categories, isOther) {
			found = append(found, warnOf(f.Name, len(f.categories), "%q seems to hold dates, and each of the %d becomes a "+
				"feature of its own; pass ignore: List(%[1]q), or derive numbers from it in a table.", f.Name, len(f.categories)))
		}
	}
	for _, warning := range asOneEntry(report.DatesAsCategories, "seem to hold dates", found) {
		c.Warn(warning)
	}
}

// startsLikeDate is true of three numbers with one of "-./" between them, of which the first or the last is a year.
func startsLikeDate(text string) bool {
	var first, month, last int
	var before, after rune
	n, _ := fmt.Sscanf(text, "%d%c%d%c%d", &first, &before, &month, &after, &last)
	return n == 5 && before == after && strings.ContainsRune("-./", before) && month <= 31 &&
		min(first, last) <= 31 && max(first, last) >= 1000
}

// noteIndexes tells of the columns that are no features because their file gave them no name.
func (d *Dataset) noteIndexes(c *tensor.Context, roles columnRoles) {
	var names []string
	fix := "read the file with verbatim: true to learn from it"
	for _, column := range d.carried {
		if roles.ignored[column.Name] {
			continue
		}
		if names = append(names, column.Name); column.Type == frame.String {
			fix = fmt.Sprintf("pass text: List(%s) to learn from it", report.Quote(column.Name))
		}
	}
	if len(names) > 0 {
		message := fmt.Sprintf("%s: a column with no name of its own that numbers or names the rows is not a feature (%s); %s.",
			d.name, report.QuoteAll(names), fix)
		c.Warn(report.Warning{
			Kind: report.Data, Code: report.FileGuess, Level: report.LevelNote, Message: message, Names: names, Subject: message,
		})
	}
}

func namesIdentifier(name string) bool {
	key := strings.TrimSuffix(frame.NameKey(name), ".")
	return slices.ContainsFunc([]string{"id", "index", "no", "nr", "number", "row", "rownames", "#", "...1"},
		func(ending string) bool { return strings.HasSuffix(key, ending) })
}

func rises(values []int64, positions []int) bool {
	for row := 1; row < len(positions); row++ {
		if values[positions[row]] <= values[positions[row-1]] {
			return false
		}
	}
	return true
}
