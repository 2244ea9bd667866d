package types

import (
	"strconv"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
)

// mismatch words a type error, with the usual fix.
func (c *checker) mismatch(subject string, span source.Span, got *builtin.Type, accepted ...*builtin.Type) string {
	names := make([]string, len(accepted))
	for i, t := range accepted {
		names[i] = a(t)
	}
	found := "this is " + a(got)
	if got == builtin.UnitType {
		found = "this gives no value (Unit)"
	}
	if accepted[0] == builtin.AnyType {
		names[0] = "a value"
	}
	fix := c.conversionAdvice(got, accepted[0], span)
	if last := len(names) - 1; last > 1 {
		names = []string{strings.Join(names[:last], ", "), names[last]}
	}
	return subject + " must be " + strings.Join(names, " or ") + ", but " + found + fix
}

func a(t *builtin.Type) string { return t.WithArticle() }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
