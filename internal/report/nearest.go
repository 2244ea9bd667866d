package report

import (
	"slices"
	"strings"
)

// Nearest gives the name that a word may be a slip for, or "": that with the fewest edits, or else one that it starts.
func Nearest(word string, names []string) string {
	const longestTypo = 64
	if len(word) > longestTypo {
		return ""
	}
	word = strings.ToLower(word)
	typed := []rune(word)
	best, fewest := "", 1+min(2, len(typed)/3)
	for _, name := range names {
		if len(name) > 2*longestTypo {
			continue
		}
		if edits := editDistance(typed, []rune(strings.ToLower(name))); edits < fewest {
			best, fewest = name, edits
		}
	}
	if best != "" || len(typed) < 3 {
		return best
	}
	extends := func(name string) bool { return strings.HasPrefix(strings.ToLower(name), word) }
	if i := slices.IndexFunc(names, extends); i >= 0 {
		return names[i]
	}
	return ""
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(x, y []rune) int {
	older, previous, row := make([]int, len(y)+1), make([]int, len(y)+1), make([]int, len(y)+1)
	for j := range row {
		row[j] = j
	}
	for i := range x {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range y {
			replace := previous[j]
			if x[i] != y[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && x[i] == y[j-1] && x[i-1] == y[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(y)]
}
