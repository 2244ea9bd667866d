package table

import (
	"slices"
	"strings"
)

// missingWords are the texts that mean "no value" in a column of numbers.
type missingWords struct {
	given   []string // nil for the usual ones
	numeric bool     // one of them is a number, such as -999, so every cell has to be compared
	values  []float64
}

func newMissingWords(given []string) missingWords {
	words := missingWords{given: given}
	for _, word := range given {
		var n number
		words.numeric = words.numeric || isNumber(word)
		if n.parsePlain([]byte(word), '.') {
			words.values = append(words.values, n.value)
		}
	}
	return words
}

func (w *missingWords) has(cell []byte) bool {
	if w.given == nil {
		return isUsualMissing(cell)
	}
	return slices.ContainsFunc(w.given, func(word string) bool { return strings.EqualFold(word, string(cell)) })
}

func isUsualMissing(cell []byte) bool {
	if len(cell) > len("null") {
		return false
	}
	switch strings.ToLower(string(cell)) {
	case "na", "n/a", "#n/a", "nan", "null", "none", "?":
		return true
	}
	return false
}
