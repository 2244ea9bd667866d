package types

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// A meaning is what an expression refers to: a value, or the signatures of a builtin that is yet to be called.
type meaning struct {
	value      Expr
	signatures []*builtin.Signature
	receiver   Expr // of a method, which in a struct is a value
	// undeclared is a name that means nothing. Its user reports it, since the advice on a call depends on the arguments.
	undeclared *syntax.Name
}

var meaningless = meaning{value: invalid}

// resolve gives the meaning of an expression. If that is called, call says how.
func (c *checker) resolve(e syntax.Expr, call *syntax.Call) meaning {
	switch e := e.(type) {
	case *syntax.Name:
		return c.name(e)
	case *syntax.Select:
		if name, ok := e.X.(*syntax.Name); ok {
			if space, owner := c.qualifier(name, e.Member.Text, call); space != nil {
				return c.member(space, owner, e)
			}
			if space := c.builtinQualifier(name, e.Member, call != nil); space != nil {
				c.offer(name, c.qualifierCandidates)
				c.mention(name, Referent{Module: space})
				return c.member(space, name.Text, e)
			}
			if v := c.lookup(name.Text); v != nil && v.Module != "" {
				c.offer(name, c.nameCandidates)
				c.mention(name, Referent{Variable: v})
				return c.moduleMember(v, e)
			}
			if fix := c.foreignMember(name.Text, e.Member.Text); fix != "" {
				c.fail(source.NameError, name.Span, "%s is not declared%s", name.Text, fix)
				return meaningless
			}
		}
		return c.method(c.expr(e.X, nil), e)
	}
	return meaning{value: c.expr(e, nil)}
}

// builtinNamed is for syntax that stands for a builtin.
func (c *checker) builtinNamed(name string, span source.Span) meaning {
	signatures := c.library.Module("").Lookup(name)
	if signatures == nil {
		return meaning{value: c.fail(source.NameError, span, "this needs the builtin %s, which is not there", name)}
	}
	return meaning{signatures: signatures}
}

func builtinMeaning(signatures []*builtin.Signature, span source.Span) meaning {
	if first := signatures[0]; first.Form == builtin.ConstantForm {
		return meaning{value: &BuiltinCall{node: node{first.Returns, span}, Signature: first}}
	}
	return meaning{signatures: signatures}
}

func (c *checker) name(name *syntax.Name) meaning {
	c.offer(name, c.nameCandidates)
	v := c.lookup(name.Text)
	c.mentionName(name, v)
	if v != nil && v.Module == "" {
		return meaning{value: c.load(v, name.Span)}
	}
	universe := c.library.Module("")
	if signatures := universe.Lookup(name.Text); signatures != nil && v == nil {
		return builtinMeaning(signatures, name.Span)
	}
	switch t := c.library.Type(name.Text); {
	case v != nil || c.imported(name.Text):
		c.fail(source.TypeError, name.Span, "%s is a module, not a value; help(%[1]s) lists its members", name.Text)
	case c.library.Qualifier(name.Text) != nil && c.inKernel():
		c.fail(source.TypeError, name.Span, "%s is not a value; it has %s", name.Text,
			strings.Join(c.library.Qualifier(name.Text).Names(), ", "))
	case t != nil:
		advice := habit(t.Name, "")
		if statics := c.library.Statics(t).Names(); statics != nil {
			advice = fmt.Sprintf("; make one with %s.%s(…)", t, statics[0])
		}
		c.fail(source.TypeError, name.Span, "%s is a type, not a value%s", name.Text, advice)
	case universe.Unimplemented(name.Text):
		c.unimplemented(name.Span, name.Text)
	default:
		return meaning{value: invalid, undeclared: name}
	}
	return meaningless
}

func (c *checker) undeclared(name *syntax.Name, args []argument) Expr {
	return c.fail(source.NameError, name.Span, "%s is not declared%s", name.Text, c.whyUnknown(name.Text, args))
}

// qualifier gives the members of the module or the type that a name before a dot means, if it means one.
func (c *checker) qualifier(name *syntax.Name, member string, call *syntax.Call) (_ *builtin.Namespace, owner string) {
	module, t := c.library.Module(name.Text), c.library.Type(name.Text)
	if v := c.lookup(name.Text); v != nil && !c.reachesPast(v, name, member, call) {
		return nil, ""
	}
	switch {
	case module != nil:
		c.offer(name, c.moduleCandidates)
		c.mention(name, Referent{Module: module})
		if !c.imported(name.Text) && !c.asking {
			c.fail(source.NameError, name.Span, "%s is not imported; add import aner.%[1]s", name.Text)
		}
		return module, "the module " + name.Text
	case t != nil:
		c.offer(name, c.typeCandidates)
		c.mention(name, Referent{Type: t})
		if c.asking && c.library.Statics(t).Signatures == nil {
			return c.library.Methods(t), "the type " + name.Text
		}
		return c.library.Statics(t), "the type " + name.Text
	}
	return nil, ""
}

// reachesPast reports whether name.member means a module, though a variable has that name.
func (c *checker) reachesPast(v *Variable, name *syntax.Name, member string, call *syntax.Call) bool {
	if c.library.Module(name.Text) == nil {
		return false
	}
	functions := c.library.Module(name.Text).Lookup(member)
	inModule, isMethod := functions != nil, c.answers(v, member, call)
	suitsModule := inModule && (call == nil || slices.ContainsFunc(functions, func(function *builtin.Signature) bool {
		return c.suits(function, call)
	}))
	// Importing a module again takes its members back from an earlier cell's variable, without dropping that.
	if v == c.earlier.Variables[v.Name] && (c.earlier.Imports[v.Name] || slices.Contains(c.imports, v.Name)) {
		return suitsModule || !isMethod
	}
	// "let data = load()" does not break a function load above it that uses aner.data.
	return c.declaredBelow(v, name.Span) && inModule && (!isMethod || suitsModule && c.takesAnyCount(v, member))
}

// takesAnyCount reports whether a variable has a variadic method, which would suit any call by its count alone.
func (c *checker) takesAnyCount(v *Variable, member string) bool {
	t := likely(c.typeOf(v))
	return t != nil && slices.ContainsFunc(c.library.Methods(t).Lookup(member), func(method *builtin.Signature) bool {
		return method.Params[len(method.Params)-1].Variadic
	})
}

// suits reports whether a call fits a signature, as far as that shows before its arguments are checked: by their count,
// their names, and which are string literals.
func (c *checker) suits(signature *builtin.Signature, call *syntax.Call) bool {
	var args []argument
	if signature.Form == builtin.MethodForm {
		args = append(args, argument{value: invalid})
	}
	for _, arg := range call.Args {
		known := argument{label: arg.Label, value: invalid}
		if literal, ok := arg.Value.(*syntax.Literal); ok && literal.Kind == syntax.StringToken {
			known.value = constant(builtin.String(""), literal.Span)
		}
		args = append(args, known)
	}
	return c.bind(signature, args, call.Span, nil, false).problems == nil
}

// answers reports whether a variable has a member for a use. A builtin method must suit the arguments, so that a new
// List.filter(f) does not take data.filter(table, condition) away from the module.
func (c *checker) answers(v *Variable, member string, call *syntax.Call) bool {
	t := likely(c.typeOf(v))
	if v.Module != "" || t == nil || t.Kind() == builtin.StructKind {
		return slices.ContainsFunc(c.membersOf(v), func(found Candidate) bool { return found.Name == member })
	}
	if t != v.Type && v.Type.Kind() == builtin.AnyKind && c.library.Module(v.Name).Lookup(member) != nil {
		return false
	}
	return slices.ContainsFunc(c.library.Methods(t).Lookup(member), func(method *builtin.Signature) bool {
		if call == nil {
			return method.Record.Property || !c.imported(v.Name)
		}
		return c.suits(method, call) || !c.imported(v.Name)
	})
}

func (c *checker) member(space *builtin.Namespace, owner string, e *syntax.Select) meaning {
	candidates := func() []Candidate { return members(space) }
	c.offer(e.Member, candidates)
	name := e.Member.Text
	switch signatures := space.Lookup(name); {
	case signatures != nil:
		c.mention(e.Member, Referent{Signatures: signatures})
		return builtinMeaning(signatures, e.Span)
	case space.Unimplemented(name):
		c.unimplemented(e.Span, space.Name+"."+name)
	case name != "":
		advice := cmp.Or(habit(space.Name+"."+name, "x"), c.suggestOrList(space.Name, name, candidates))
		if t := c.library.Type(space.Name); t != nil && c.library.Methods(t).Lookup(name) != nil {
			advice = "; it is a method of each value, as in x." + name + "(…), or in a closure fn(x) => x." + name + "(…)"
		}
		c.fail(source.NameError, e.Member.Span, "%s has no member %s%s", owner, name, advice)
	}
	return meaningless
}

func (c *checker) method(receiver Expr, e *syntax.Select) meaning {
	receiver = byHint(receiver)
	t, name := receiver.Type(), e.Member.Text
	switch load, _ := receiver.(*Load); {
	case t == nil || name == "":
		return meaningless
	case load != nil && load.Variable.Struct != nil:
		return c.memberWithoutValue(load.Variable, e)
	case t.Kind() == builtin.AnyKind:
		return meaning{value: c.dynamicMember(e)}
	case t.Kind() == builtin.TupleKind:
		return meaning{value: c.tuplePart(receiver, e)}
	case t.Kind() == builtin.StructKind:
		return c.structMember(receiver, e)
	}
	methods := c.library.Methods(t)
	candidates := func() []Candidate { return members(methods) }
	c.offer(e.Member, candidates)
	if signatures := methods.Lookup(name); signatures != nil {
		c.mention(e.Member, Referent{Signatures: signatures})
		return meaning{signatures: signatures, receiver: receiver}
	}
	advice := c.whyNoMethod(receiver, e)
	if advice == "" {
		advice = c.suggestOrList(t.Erased().Name, name, candidates)
		if !strings.HasSuffix(advice, "?") {
			advice += habit(topicOf(receiver)+".*", c.subject(e.X.Where()))
		}
	}
	c.fail(source.NameError, e.Member.Span, "%s has no method %s%s", a(t), name, advice)
	return meaningless
}

// asValue turns a meaning into a value. A builtin is one where a function is wanted, or if its type is plain to see.
func (c *checker) asValue(m meaning, span source.Span, want *builtin.Type) Expr {
	switch load, _ := m.value.(*Load); {
	case m.undeclared != nil:
		return c.undeclared(m.undeclared, nil)
	case m.receiver != nil && m.value == nil && m.signatures[0].Record.Property:
		return c.apply(m, []argument{{value: m.receiver, span: span}}, span, nil)
	case m.receiver != nil && is(want, builtin.FunctionKind):
		return c.adapter(m, span, want)
	case m.receiver != nil:
		name := m.signatures[0].Name
		span.Start = span.End - len(name)
		return c.fail(source.TypeError, span, "%s is a method; call it, as in .%[1]s()", name)
	case load != nil && len(load.Variable.defaults) > 0 && is(want, builtin.FunctionKind) && load.typ != nil &&
		len(want.Parts()) < len(load.typ.Parts()):
		return c.adapter(meaning{value: load, signatures: []*builtin.Signature{load.Variable.Signature}}, span, want)
	case m.value != nil:
		return m.value
	}
	if !is(want, builtin.FunctionKind) {
		want = plainType(m.signatures)
	}
	if want == nil {
		return c.fail(source.TypeError, span, "%s is a function; call it, as in %s",
			m.signatures[0].QualifiedName(), m.signatures[0].Text)
	}
	return c.adapter(m, span, want)
}
