package table

import (
	"context"
	"strings"
)

// indexReadBack is pandas's name for an index that it saved and read again. Further ones get ".1", ".2" and so on.
const indexReadBack = "Unnamed: 0"

// isIndex is true of an unnamed first column of row numbers, or of row names that are all different.
func isIndex(ctx context.Context, c *Column, unnamedFirst bool) bool {
	if c.Kind == Integer {
		return unnamedFirst || c.Name == indexReadBack || strings.HasPrefix(c.Name, indexReadBack+".")
	}
	if c.Kind != Text || !unnamedFirst {
		return false
	}
	seen := map[string]bool{}
	for row, text := range c.Texts {
		if seen[text] || Interrupted(ctx, row) {
			return false
		}
		seen[text] = true
	}
	return true
}

// countsRows is true of 0, 1, 2… and 1, 2, 3…, which say nothing that the order of the rows does not.
func countsRows(c *Column) bool {
	for row, n := range c.Integers {
		if n != c.Integers[0]+int64(row) {
			return false
		}
	}
	return len(c.Integers) > 0 && (c.Integers[0] == 0 || c.Integers[0] == 1)
}
