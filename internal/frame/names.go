package frame

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"aner-kernel/internal/report"

	"golang.org/x/text/unicode/norm"
)

// A Finder looks columns up by name, in a time that does not depend on their number. It is safe for concurrent use.
type Finder struct {
	names []string
	exact map[string]int
	loose func() map[string][]int // by NameKey
}

// NewFinder indexes the names.
func NewFinder(names []string) *Finder {
	f := &Finder{names: names, exact: make(map[string]int, len(names))}
	for i, name := range slices.Backward(names) {
		f.exact[name] = i
	}
	f.loose = sync.OnceValue(func() map[string][]int {
		loose := make(map[string][]int, len(names))
		for i, name := range names {
			key := NameKey(name)
			loose[key] = append(loose[key], i)
		}
		return loose
	})
	return f
}

// Find gives the position of a column. An exact name wins; otherwise letter case, spaces, "_" and "-" are ignored.
func (f *Finder) Find(name string) (int, error) {
	if i, found := f.exact[name]; found {
		return i, nil
	}
	const longestLoose = 64 << 10 // a longer text is no variant of a name, and is slow to fold
	var found []int
	if len(name) <= longestLoose {
		found = f.loose()[NameKey(name)]
	}
	switch len(found) {
	case 0:
		nearest := report.Nearest(name, f.names)
		if nearest != "" {
			nearest = " (did you mean " + quote(nearest) + "?)"
		}
		return 0, fmt.Errorf("there is no column %s%s; the columns are %s", quote(name), nearest, report.QuoteAll(f.names))
	case 1:
		return found[0], nil
	default:
		return 0, fmt.Errorf("%s could be the column %s or %s; spell it exactly",
			report.Quote(name), report.Quote(f.names[found[0]]), report.Quote(f.names[found[1]]))
	}
}

func quote(text string) string { return report.Quote(text) }

// NameKey is equal for the spellings of a name that a Finder takes for one.
func NameKey(name string) string {
	return strings.Map(func(r rune) rune {
		if IsBlank(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(name))
}

// IsBlank includes the invisible characters that come along with text pasted from the web.
func IsBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }
