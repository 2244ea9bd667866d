package csv

import (
	"bytes"
	"strings"
)

// missingWords are the texts that mean "no value" in a column of numbers.
type missingWords struct {
	given   map[string]bool // in lower case; nil for the usual ones
	longest int
	numeric bool // one of them is a number, such as -999, so every cell has to be compared
	values  map[float64]bool
}

func newMissingWords(given []string) (words missingWords) {
	if given != nil {
		words.given, words.values = map[string]bool{}, map[float64]bool{}
	}
	for _, word := range given {
		words.given[strings.ToLower(word)], words.longest = true, max(words.longest, len(word))
		words.numeric = words.numeric || isNumber(word)
		if value, ok := ParseNumber(word); ok {
			words.values[value] = true
		}
	}
	return words
}

func (w *missingWords) has(cell []byte) bool {
	if w.given == nil {
		return isUsualMissing(cell)
	}
	return len(cell) <= w.longest && w.given[strings.ToLower(string(cell))]
}

// MissingTest tells the texts that a column of numbers takes for missing, with these MissingValues.
func MissingTest(given []string) func(text string) bool {
	words := newMissingWords(given)
	return func(text string) bool { return words.has([]byte(text)) }
}

// isDoubtful is true of the usual missing words that may also be an answer.
func isDoubtful(cell []byte) bool {
	return string(cell) == "?" || bytes.EqualFold(cell, []byte("none"))
}

// setOf gives nil for nil.
func setOf(texts []string) (set map[string]bool) {
	if texts != nil {
		set = make(map[string]bool, len(texts))
	}
	for _, text := range texts {
		set[text] = true
	}
	return set
}

func isUsualMissing(cell []byte) bool {
	if len(cell) == 0 || len(cell) > len("null") || cell[0]|0x20 != 'n' && cell[0] > '?' {
		return false
	}
	var lower [len("null")]byte
	for i, c := range cell {
		if lower[i] = c; c-'A' < 26 {
			lower[i] += 'a' - 'A'
		}
	}
	switch string(lower[:len(cell)]) {
	case "na", "n/a", "#n/a", "nan", "null", "none", "?":
		return true
	}
	return false
}
