package table

import (
	"strings"

	"golang.org/x/text/unicode/norm"

	"aner-kernel/internal/memory"
)

// An interner lets the cells of a column share their text, as long as there are few different ones.
type interner struct {
	known     map[string]string
	normalize bool // make texts that look the same equal: compose accents, and make no-break spaces plain
}

func (in *interner) text(cell []byte, budget *memory.Budget) (string, error) {
	const most = 4096
	if text, ok := in.known[string(cell)]; ok {
		return text, nil
	}
	written := string(cell)
	text := written
	if in.normalize {
		text = strings.ReplaceAll(norm.NFC.String(written), "\u00a0", " ")
	}
	if in.known == nil {
		in.known = map[string]string{}
	}
	if len(in.known) < most {
		in.known[written] = text
	}
	return text, budget.Reserve(len(text))
}
