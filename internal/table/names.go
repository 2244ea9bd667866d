package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Find gives the position of a column. An exact name wins; otherwise letter case, spaces, "_" and "-" are ignored.
func Find(names []string, name string) (int, error) {
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	key, found := NameKey(name), -1
	for i, candidate := range names {
		if NameKey(candidate) != key {
			continue
		}
		if found >= 0 {
			return 0, fmt.Errorf("%q could be the column %q or %q; spell it exactly", name, names[found], candidate)
		}
		found = i
	}
	if found < 0 {
		return 0, fmt.Errorf("there is no column %q; the columns are %s", name, QuoteAll(names))
	}
	return found, nil
}

// NameKey is equal for the spellings of a name that Find takes for one.
func NameKey(name string) string {
	return strings.Map(func(r rune) rune {
		if isBlank(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(name))
}

// isBlank includes the invisible characters that come along with text pasted from the web.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

// cleanName puts a header that was wrapped or padded on one line, with single spaces.
func cleanName(cell string) string {
	return strings.Join(strings.FieldsFunc(norm.NFC.String(cell), isBlank), " ")
}

// QuoteAll lists names for a message, cut short if they are many.
func QuoteAll(names []string) string {
	const most = 30
	quoted := make([]string, 0, most+1)
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

// Quote shows a cell in a message, cut short if it is long.
func Quote(cell string) string {
	const most = 80
	if len(cell) > most {
		cell = strings.ToValidUTF8(cell[:most], "") + "…"
	}
	return strconv.Quote(cell)
}
