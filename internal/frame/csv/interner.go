package csv

import (
	"strings"

	"golang.org/x/text/unicode/norm"

	"aner-kernel/internal/memory"
)

// An interner lets the cells of a column share their text, as long as there are few different ones.
type interner struct {
	known         map[string]string
	knownBytes    int
	written, last string // the latest cell and its text, since a sorted column repeats it
	normalize     bool   // make texts that look the same equal: compose accents, and make no-break spaces plain
	changed       bool   // that has changed some text
}

func (in *interner) find(cell []byte) (string, bool) {
	if string(cell) == in.written {
		return in.last, true
	}
	text, ok := in.known[string(cell)]
	return text, ok
}

// add gives the text of a cell that was not found.
func (in *interner) add(cell []byte, budget *memory.Budget) (string, error) {
	const mostBytes, mapBytes, entryBytes = 512 << 10, 320, 64
	written := string(cell)
	text := written
	if in.normalize {
		text = strings.ReplaceAll(norm.NFC.String(written), "\u00a0", " ")
		in.changed = in.changed || text != written
	}
	in.written, in.last = written, text
	size := len(text)
	if in.known == nil {
		size += mapBytes
		in.known = map[string]string{}
	}
	if in.knownBytes < mostBytes {
		in.known[written] = text
		size += entryBytes
		in.knownBytes += size
	}
	return text, budget.Reserve(size)
}
