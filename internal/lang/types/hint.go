package types

import (
	"fmt"
	"slices"
	"strings"

	"aner-kernel/internal/lang/advice"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// A plain List may hold anything, but the checker notes what it sees stored in one. It keeps that in the type, as a
// hint on the Any of the items, which thus follows them through every generic method, tuple and closure. A hint never
// refuses what Any allows. It only says what to unwrap a dynamic value to, where nothing else does.

// likely gives the hint of a dynamic type that has one, and otherwise the type.
func likely(t *builtin.Type) *builtin.Type {
	if t != nil && t.Hint() != nil {
		return t.Hint()
	}
	return t
}

// byHint unwraps a dynamic value that has a hint.
func byHint(x Expr) Expr { return convert(x, likely(x.Type())) }

// joined gives the type into, with only those hints that still hold once it has taken a value of type got.
func joined(into, got *builtin.Type) *builtin.Type {
	if into == nil || got == nil || into == got || got == builtin.Unseen {
		return into
	}
	if into.Kind() != builtin.AnyKind {
		if got = likely(got); got == builtin.AnyType {
			return mapDynamic(into, builtin.AnyType)
		}
		return mapParts(into, func(i int, part *builtin.Type) *builtin.Type {
			if got.Erased() != into.Erased() {
				return part
			}
			return joined(part, got.Parts()[i])
		})
	}
	switch hint, seen := into.Hint(), likely(got); {
	case hint == seen:
		return into
	case seen == builtin.AnyType:
	case into == builtin.Unseen:
		return builtin.Hinted(seen)
	case hint != nil && alike(hint, seen):
		return builtin.Hinted(joined(hint, seen))
	}
	return builtin.AnyType
}

// alike reports whether two types differ only in their hints.
func alike(x, y *builtin.Type) bool { return x.Name == y.Name && builtin.Consistent(x, y) }

// annotated gives a written type the hints of its first value's, which may be nil for none.
func annotated(written, got *builtin.Type) *builtin.Type {
	if got == nil {
		return mapDynamic(written, builtin.AnyType)
	}
	return joined(mapDynamic(written, builtin.Unseen), got)
}

// mapDynamic puts one form of Any in the place of each that a type has among its items and parts.
func mapDynamic(t, dynamic *builtin.Type) *builtin.Type {
	if is(t, builtin.AnyKind) {
		return dynamic
	}
	return mapParts(t, func(_ int, part *builtin.Type) *builtin.Type { return mapDynamic(part, dynamic) })
}

// mapParts changes the item type of a container or the parts of a tuple or a Result, and leaves any other type.
func mapParts(t *builtin.Type, change func(int, *builtin.Type) *builtin.Type) *builtin.Type {
	if !isContainer(t) && !is(t, builtin.TupleKind) && !is(t, builtin.ResultKind) {
		return t
	}
	parts := slices.Clone(t.Parts())
	for i, part := range parts {
		parts[i] = change(i, part)
	}
	return t.With(parts...)
}

// typeOf gives a variable's type, with the hints that it has at this point.
func (c *checker) typeOf(v *Variable) *builtin.Type {
	if v.shares != nil {
		v = v.shares
	}
	if t, ok := c.hinted[v]; ok {
		return t
	}
	if t, ok := c.env.Earlier.hinted[v]; ok {
		return t
	}
	return v.Type
}

// share makes a new variable keep its hints with those of the one whose container it names too.
func share(v *Variable, value Expr) {
	if load, ok := value.(*Load); ok && isContainer(v.Type) && load.typ != nil && alike(v.Type, load.typ) {
		if v.shares = load.Variable.shares; v.shares == nil {
			v.shares = load.Variable
		}
	}
}

// noteStored records that a variable, or a container that is reached from one, now has a value of type got.
func (c *checker) noteStored(place Expr, got *builtin.Type) {
	if got == nil || c.quiet {
		return
	}
	switch place := place.(type) {
	case *Load:
		v := place.Variable
		if v.shares != nil {
			v = v.shares
		}
		if t := joined(c.typeOf(v), got); t != c.typeOf(v) {
			c.hinted[v] = t
		}
	case *Convert:
		c.noteStored(place.X, got)
	case *Index:
		c.noteItemStored(place.X, got)
	case *BuiltinCall:
		if place.Signature.Returns == builtin.VariableItem {
			c.noteItemStored(place.Args[0].Value, got)
		}
	case *Part:
		if t := place.X.Type(); t.Kind() == builtin.TupleKind {
			c.noteStored(place.X, t.With(slices.Replace(slices.Clone(t.Parts()), place.Position, place.Position+1, got)...))
		}
	}
}

func (c *checker) noteItemStored(container Expr, item *builtin.Type) {
	if isContainer(container.Type()) {
		c.noteStored(container, container.Type().Of(item))
	}
}

// unknown refuses a use of a dynamic value that has no hint. The choices are the types that would allow the use.
func (c *checker) unknown(value, blamed source.Span, choices ...*builtin.Type) Expr {
	const mostShown = 4
	t, others := "T", ", where T is its type"
	if len(choices) > 0 {
		t, others = choices[0].Name, ""
	}
	if choices = choices[:min(len(choices), mostShown)]; len(choices) > 1 {
		names := make([]string, len(choices)-1)
		for i, choice := range choices[1:] {
			names[i] = choice.Name
		}
		others = ", or the same with " + strings.Join(names, " or ")
	}
	return c.fail(source.TypeError, blamed, "this needs the type of a dynamic value, which is not known before the run; "+
		"write let value: %s = %s first, or cast<%[1]s>(%[2]s)%[3]s", t, c.subject(value), others)
}

// dynamicMember refuses a member of a dynamic value that has no hint.
func (c *checker) dynamicMember(e *syntax.Select) Expr {
	name := e.Member.Text
	if choices := c.typesWith(name); choices != nil || name[0] <= '9' {
		return c.unknown(e.X.Where(), e.Member.Span, choices...)
	}
	fix := fmt.Sprintf(`read a key as in %s["%s"], or give a struct's type first, as in cast<T>(%[1]s)`,
		c.subject(e.X.Where()), name)
	if meant := advice.Synonym(name); c.typesWith(meant) != nil {
		fix = "the method is " + meant + ", or " + fix
	}
	return c.fail(source.NameError, e.Member.Span, "a dynamic value has no member %s; %s", name, fix)
}

// typesWith lists the types that have a method, the language's own first.
func (c *checker) typesWith(method string) (types []*builtin.Type) {
	for _, candidate := range c.typeCandidates() {
		t := candidate.Type
		if v := candidate.Variable; v != nil && v.Struct != nil && v.Struct.has(method) {
			types = append(types, v.Struct.Type)
		} else if t != nil && t != builtin.ResultType && t.Name == candidate.Name &&
			c.library.Methods(t).Lookup(method) != nil {
			types = append(types, t)
		}
	}
	order := []builtin.Kind{builtin.DictionaryKind, builtin.StringKind, builtin.ListKind, builtin.StructKind}
	slices.SortStableFunc(types, func(x, y *builtin.Type) int {
		return slices.Index(order, y.Kind()) - slices.Index(order, x.Kind())
	})
	return types
}
