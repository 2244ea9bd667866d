package types

import (
	"strconv"
	"strings"

	"aner-kernel/session/internal/lang/builtin"
)

// mismatch words a type error, with the usual fix.
func (c *checker) mismatch(subject string, got *builtin.Type, accepted ...*builtin.Type) string {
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
	return subject + " must be " + strings.Join(names, " or ") + ", but " + found + c.conversionAdvice(got, accepted[0])
}

func (c *checker) conversionAdvice(got, want *builtin.Type) string {
	number := got == builtin.IntType || got == builtin.FloatType
	switch {
	case got == builtin.AnyType:
		return "; unwrap it with cast<" + want.Name + ">(…)"
	case got.Kind() == builtin.ResultKind && got.Parts()[0] == want:
		return "; take its value with .unwrap()"
	case want.Kind() == builtin.ResultKind && want.Parts()[0] == got:
		return "; wrap it in Result.ok(…)"
	case got == builtin.FloatType && want == builtin.IntType:
		return "; truncate it with Int64(…), or divide with integer_div(a, b)"
	case (number || got == builtin.BoolType) && want == builtin.StringType:
		return "; convert it with String(…)"
	case number && want == builtin.BoolType:
		return "; compare it, as in x != 0"
	case got.Kind() == builtin.HostKind && want != builtin.IntType && want != builtin.StringType:
		return c.accessorAdvice(got, want) // an Int64 or a String describes a host value, and is no form of it
	}
	return ""
}

// accessorAdvice names the methods without arguments that lead from one type to another, such as Tensor.item.
func (c *checker) accessorAdvice(from, to *builtin.Type) string {
	var calls []string
	methods := c.library.Methods(from)
	for _, name := range methods.Names() {
		if method := methods.Lookup(name)[0]; len(method.Params) == 1 && method.Returns == to {
			calls = append(calls, "."+name+"()")
		}
	}
	if calls == nil {
		return ""
	}
	return "; " + strings.Join(calls, " or ") + " gives " + a(to)
}

// a gives a type's name with its article.
func a(t *builtin.Type) string {
	switch {
	case t == builtin.AnyType:
		return "a dynamic value"
	case t == builtin.UnitType:
		return "Unit"
	case t == builtin.NameType:
		return "a name or a String"
	case t.Kind() == builtin.FunctionKind:
		return "a function " + t.Name
	case strings.ContainsRune("AEIO", rune(t.Name[0])):
		return "an " + t.Name
	}
	return "a " + t.Name
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
