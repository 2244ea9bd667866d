// Package advice holds what errors say to someone who writes another language by habit, above all Python. It is
// consulted only about code that is already wrong, so it reserves no name.
//
// In an entry, backquotes mark Aner, which the tests run, and $ stands for the user's own text. The tests also fail
// on an entry whose habit has become Aner, so the feature that outdates an entry deletes it.
package advice

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// An entry says what to write when the user wrote something else.
type entry struct{ when, say string }

func (e entry) about(subject string) string {
	return strings.ReplaceAll(strings.ReplaceAll(e.say, "`", ""), "$", subject)
}

var byKey = sync.OnceValue(func() map[string]entry {
	index := map[string]entry{}
	for _, e := range slices.Concat(packages, functions, containers, tensors, kernels, tables, models, operands) {
		for key := range strings.FieldsSeq(e.when) {
			index[key] = e
		}
	}
	return index
})

// For gives the advice on a key, or "". The subject is the text of the receiver, the first argument or the operand.
// A key is one of:
//
//	None              a name that is not declared, or a module that does not exist
//	nn.eye, List.sum  a member that a module or a type lacks; List.* is any method that a List lacks
//	len(Tensor)       a call that fails, by the type of its first argument
//	List.pop/1        a call that fails, by the number of its arguments
//	List.map(fn)      a closure that a builtin cannot take
//	nn(dtype:)        an argument's name that a function lacks, or the members of a module or a type
//	Model()           a call of a value that is no function
//	List+             an operator that fails, by the type of an operand
//	List->Tensor      a value of one type where another is wanted
//	Tensor[]          a value that cannot be indexed
//	Tensor[]=         an assignment to a part of a value that never changes
//	type:Set          a type that does not exist
//
// Every tuple's type is "tuple", and every struct's "struct". The List that t["name"] gives is a "column".
func For(key, subject string) string {
	if e, ok := byKey()[key]; ok {
		return e.about(subject)
	}
	if rest, ok := strings.CutPrefix(key, "DataPlan"); ok { // a plan and its groups share a table's advice
		return cmp.Or(For("DataTable"+rest, subject), For("Data"+rest, subject))
	}
	return ""
}

// Synonym gives Aner's word for that of another language, or "". It holds only where Aner's word could stand.
func Synonym(word string) string { return find(synonyms, word) }

// ModuleFor gives the module that is nearest to a Python package, or "".
func ModuleFor(name string) string { return find(modules, name) }

func find(entries []entry, word string) string {
	for _, e := range entries {
		if slices.Contains(strings.Fields(e.when), word) {
			return e.say
		}
	}
	return ""
}

// stop marks, in the patterns of grammar, where the parser stopped.
const stop = "‸"

// leadIn is what a pattern may start with to find its place, and is no part of the habit.
var leadIn = regexp.MustCompile(`^(?:->|[=,:]) +`)

var patterns = sync.OnceValue(func() []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(grammar))
	for i, e := range grammar {
		compiled[i] = regexp.MustCompile(e.when)
	}
	return compiled
})

// ForSyntax gives the whole message for a statement that the parser could read only as far as the end of before, or
// "". The habit starts so many bytes back from there.
func ForSyntax(before, after string) (message string, back int) {
	const reach = 200
	if len(before) > reach {
		before = "…" + before[len(before)-reach:]
	}
	after, _, _ = strings.Cut(after[:min(len(after), reach)], "\n")
	text := strings.ReplaceAll(before, stop, "   ") + stop + strings.ReplaceAll(after, stop, " ")
	for i, pattern := range patterns() {
		if at := pattern.FindStringIndex(text); at != nil {
			subject := cmp.Or(pattern.FindStringSubmatch(text)[1:]...)
			start := at[0] + len(leadIn.FindString(text[at[0]:]))
			return grammar[i].about(subject), min(reach, max(0, len(before)-start))
		}
	}
	return "", 0
}
