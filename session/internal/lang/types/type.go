package types

import (
	"slices"
	"strings"

	"aner-kernel/session/internal/lang/builtin"
	"aner-kernel/session/internal/lang/source"
	"aner-kernel/session/internal/lang/syntax"
)

// typ resolves a written type, or gives nil after an error.
func (c *checker) typ(written *syntax.Type) *builtin.Type {
	args := make([]*builtin.Type, len(written.Args))
	for i, arg := range written.Args {
		args[i] = c.typ(arg)
	}
	if written.Name == nil {
		if written.Returns == nil {
			return functionType(args, builtin.UnitType)
		}
		return functionType(args, c.typ(written.Returns))
	}
	t := c.namedType(written.Name)
	switch {
	case t == nil || slices.Contains(args, nil):
	case t == builtin.ResultType && len(args) == 2:
		return builtin.ResultOf(args[0], args[1])
	case t == builtin.ResultType:
		c.fail(source.TypeError, written.Span, "Result needs two types, as in Result<Int64, String>")
	case len(args) > 0:
		c.fail(source.TypeError, written.Span, "%s takes no types in <…>; write just %[1]s", t)
	default:
		return t
	}
	return nil
}

func (c *checker) namedType(name *syntax.Name) *builtin.Type {
	c.offer(name, c.typeCandidates)
	t := c.library.Type(name.Text)
	switch {
	case t != nil || name.Text == "":
	case c.library.Module("").Unimplemented(name.Text):
		c.unimplemented(name.Span, name.Text)
	default:
		c.fail(source.NameError, name.Span, "there is no type %s%s", name.Text, c.suggest(name.Text, c.typeCandidates))
	}
	return t
}

func functionType(params []*builtin.Type, returns *builtin.Type) *builtin.Type {
	if returns == nil || slices.Contains(params, nil) {
		return nil
	}
	return builtin.FunctionOf(params, returns)
}

// What it costs to use a value of one type as another. The cheapest overload wins.
const (
	exact = iota
	widened
	madeDynamic
	impossible
)

func conversionCost(from, to *builtin.Type) int {
	switch {
	case from == to || from == nil || to == nil, from == builtin.StringType && to == builtin.NameType:
		return exact
	case from == builtin.IntType && to == builtin.FloatType:
		return widened
	case to == builtin.AnyType && from != builtin.UnitType:
		return madeDynamic
	}
	return impossible
}

// convert makes a possible conversion explicit.
func convert(x Expr, to *builtin.Type) Expr {
	if x.Type() == to || x.Type() == nil || to == nil || to == builtin.NameType {
		return x
	}
	if integer, ok := x.(*Constant); ok && to == builtin.FloatType {
		return constant(builtin.Float(float64(integer.Value.Int())), x.Where())
	}
	return &Convert{node: node{to, x.Where()}, X: x}
}

// expect checks an expression that must have a type. The subject says what it is, as in "a condition".
func (c *checker) expect(e syntax.Expr, want *builtin.Type, subject string) Expr {
	return c.coerce(c.expr(e, want), e.Where(), want, subject)
}

func (c *checker) coerce(x Expr, span source.Span, want *builtin.Type, subject string) Expr {
	if conversionCost(x.Type(), want) == impossible {
		return c.fail(source.TypeError, span, "%s", c.mismatch(subject, x.Type(), want))
	}
	return convert(x, want)
}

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

// An inference holds what T and E stand for in one call.
type inference map[*builtin.Type]*builtin.Type

// learn binds the variables in a pattern that are still free to the matching parts of a type.
func (inferred inference) learn(pattern, actual *builtin.Type) {
	switch {
	case pattern == nil || actual == nil:
	case pattern.Kind() == builtin.VariableKind && inferred[pattern] == nil:
		inferred[pattern] = actual
	case pattern.Kind() == builtin.ResultKind && actual.Kind() == builtin.ResultKind:
		for i, part := range pattern.Parts() {
			inferred.learn(part, actual.Parts()[i])
		}
	}
}

// apply fills in a pattern. Where nothing says more, a Result holds no value and its error is a String.
func (inferred inference) apply(pattern *builtin.Type) *builtin.Type {
	switch {
	case pattern == nil:
		return nil
	case inferred[pattern] != nil:
		return inferred[pattern]
	case pattern == builtin.VariableT:
		return builtin.UnitType
	case pattern == builtin.VariableE:
		return builtin.StringType
	case pattern.Kind() == builtin.ResultKind:
		return builtin.ResultOf(inferred.apply(pattern.Parts()[0]), inferred.apply(pattern.Parts()[1]))
	}
	return pattern
}
