package types

import (
	"slices"
	"strings"

	"aner-kernel/internal/lang/advice"
	"aner-kernel/internal/report"
)

const (
	// maxListed is the most members that an error lists in full.
	maxListed = 16
	// maxSuggestions is how many errors get a suggestion, each of which looks at every name in scope.
	maxSuggestions = 50
)

// suggests reports whether the next error is worth a search for what was meant.
func (c *checker) suggests() bool {
	return !c.quiet && c.probe.offset < 0 && len(c.errors.List) < maxSuggestions
}

func (c *checker) candidateNames(candidates func() []Candidate) []string {
	if !c.suggests() {
		return nil
	}
	var names []string
	for _, candidate := range candidates() {
		names = append(names, candidate.Name)
	}
	return names
}

// suggest gives "; did you mean …?" for a misspelt word, or "".
func (c *checker) suggest(word string, candidates func() []Candidate) string {
	return didYouMean(word, c.candidateNames(candidates))
}

// suggestOrList is for a word that is no member of the module or type owner.
func (c *checker) suggestOrList(owner, word string, candidates func() []Candidate) string {
	names := c.candidateNames(candidates)
	if match := closestName(word, names); match != "" {
		if c.asking {
			match = owner + "." + match
		}
		return "; did you mean " + match + "?"
	}
	switch {
	case len(names) == 0:
		return ""
	case len(names) > maxListed:
		return "; help(" + owner + ") lists what it has"
	}
	return "; it has " + strings.Join(names, ", ")
}

func didYouMean(word string, names []string) string {
	if match := closestName(word, names); match != "" {
		return "; did you mean " + match + "?"
	}
	return ""
}

// closestName prefers a known synonym to the nearest spelling.
func closestName(word string, names []string) string {
	if name := advice.Synonym(strings.ToLower(word)); name != "" && slices.Contains(names, name) {
		return name
	}
	return report.Nearest(word, names)
}
