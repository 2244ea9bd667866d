package types

import (
	"cmp"
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// typ resolves a written type, or gives nil after an error.
func (c *checker) typ(written *syntax.Type) *builtin.Type {
	var named *builtin.Type
	if written.Name != nil {
		named = c.namedType(written.Module, written.Name)
	}
	if named == builtin.BufferType {
		return c.bufferType(written.Args, written.Span)
	}
	args := make([]*builtin.Type, len(written.Args))
	for i, arg := range written.Args {
		args[i] = c.typ(arg)
	}
	switch {
	case c.tooLarge(written.Span, args...):
		return nil
	case written.IsTuple:
		return tupleType(args)
	case written.Name == nil && written.Returns == nil:
		return functionType(args, builtin.UnitType)
	case written.Name == nil:
		if returns := c.typ(written.Returns); !c.tooLarge(written.Span, returns) {
			return functionType(args, returns)
		}
		return nil
	}
	switch t := named; {
	case t == nil || slices.Contains(args, nil):
	case t == builtin.ResultType && len(args) == 2:
		return builtin.ResultOf(args[0], args[1])
	case t == builtin.ResultType:
		c.fail(source.TypeError, written.Span, "Result needs two types, as in Result<Int64, String>")
	case len(args) == 0:
		return t
	case t.Generic:
		return t.Applied(args...)
	case isContainer(t) && len(args) == 1:
		return t.Of(args[0])
	case isContainer(t):
		c.fail(source.TypeError, written.Span, "%s", oneItemType(t, args[len(args)-1].Name))
	default:
		c.fail(source.TypeError, written.Span, "%s takes no types in <…>; write just %[1]s", t)
	}
	return nil
}

func isContainer(t *builtin.Type) bool {
	return t != nil && (t.Kind() == builtin.ListKind || t.Kind() == builtin.DictionaryKind)
}

// typeNamed gives the library's type that an expression names, or nil.
func (c *checker) typeNamed(e syntax.Expr) *builtin.Type {
	if name, ok := e.(*syntax.Name); ok && c.lookup(name.Text) == nil {
		return c.library.Type(name.Text)
	}
	return nil
}

// openedType gives the container of an unfinished List<… or List<List<…, which parses as a comparison, or nil.
func (c *checker) openedType(e *syntax.Binary) *builtin.Type {
	before := e.X
	if outer, ok := before.(*syntax.Binary); ok && outer.Op == "<" {
		before = outer.Y
	}
	if t := c.typeNamed(before); e.Op == "<" && isContainer(t) {
		return t
	}
	return nil
}

func oneItemType(container *builtin.Type, item string) string {
	if container == builtin.DictionaryType {
		return "a Dictionary's keys are always Strings, so it takes only the type of its values, as in Dictionary<" +
			item + ">()"
	}
	return "a List takes one type, that of its items, as in List<" + item + ">()"
}

func (c *checker) namedType(module, name *syntax.Name) *builtin.Type {
	if module != nil {
		if v := c.topLevel(module.Text); v != nil && v.Module != "" {
			c.mention(module, Referent{Variable: v})
			return c.moduleType(v, name)
		}
		c.mention(module, Referent{Module: c.library.Module(module.Text)})
		if c.library.Module(module.Text) == nil {
			c.fail(source.NameError, module.Span, "there is no module %s; a type's name needs none", module.Text)
		}
	}
	c.offer(name, c.typeCandidates)
	if v := c.topLevel(name.Text); module == nil && v != nil && v.Struct != nil {
		c.mention(name, Referent{Variable: v})
		return v.Struct.Type
	}
	t := c.library.Type(name.Text)
	c.mention(name, Referent{Type: t})
	switch {
	case t != nil || name.Text == "":
	case c.library.Module("").Unimplemented(name.Text):
		c.unimplemented(name.Span, name.Text)
	default:
		advice := cmp.Or(c.inOwnModules(name.Text), habit("type:"+name.Text, ""), c.suggest(name.Text, c.typeCandidates))
		c.fail(source.NameError, name.Span, "there is no type %s%s", name.Text, advice)
	}
	return t
}

// tupleType also serves () and a type in parentheses.
func tupleType(parts []*builtin.Type) *builtin.Type {
	switch {
	case len(parts) == 0:
		return builtin.UnitType
	case len(parts) == 1:
		return parts[0]
	case slices.Contains(parts, nil):
		return nil
	}
	return builtin.TupleOf(parts...)
}

func functionType(params []*builtin.Type, returns *builtin.Type) *builtin.Type {
	if returns == nil || slices.Contains(params, nil) {
		return nil
	}
	return builtin.FunctionOf(params, returns)
}

// is reports whether a type is known, and of a kind.
func is(t *builtin.Type, kind builtin.Kind) bool { return t != nil && t.Kind() == kind }

// maxTypeText bounds a type, which can otherwise double with every statement.
const maxTypeText = 20_000

// tooLarge refuses a type that has these parts, before its name is put together.
func (c *checker) tooLarge(span source.Span, parts ...*builtin.Type) bool {
	length := 0
	for _, part := range parts {
		if part != nil {
			length += len(part.Name)
		}
	}
	if length > maxTypeText {
		c.fail(source.LimitError, span, "the type here is nested too deeply or has too many parts: written out, it has "+
			"more than %d characters; use a List, a struct or Any for some of it", maxTypeText)
	}
	return length > maxTypeText
}

// bounded refuses a value whose type is too large.
func (c *checker) bounded(x Expr) Expr {
	if c.tooLarge(x.Where(), x.Type()) {
		return invalid
	}
	return x
}
