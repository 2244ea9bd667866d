package types

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

func (c *checker) call(e *syntax.Call, want *builtin.Type) Expr {
	if written, ok := e.Callee.(*syntax.Type); ok {
		return c.typedContainer(written, e)
	}
	called := c.callTo(c.callee(e), e, want)
	if e.Items != nil {
		return c.withItems(called, e.Items)
	}
	return called
}

func (c *checker) callTo(callee meaning, e *syntax.Call, want *builtin.Type) Expr {
	if read, ok := callee.value.(*BuiltinCall); ok && read.Signature.Form == builtin.ConstantForm && e.Args == nil {
		return read // math.pi() is math.pi
	}
	if callee.value != nil && callee.receiver == nil {
		callee.value = byHint(callee.value)
		callee.signatures = c.signatureOf(callee.value, e.Callee)
	}
	args := make([]argument, 0, len(e.Args)+1)
	span := e.Span
	if callee.receiver != nil {
		// A chain may span several lines, and an error belongs on the line of its method.
		method := e.Callee.(*syntax.Select)
		span.Start = method.Member.Start
		args = append(args, argument{value: callee.receiver, span: span, receiver: method.X.Where()})
	}
	known := make([]inference, len(callee.signatures))
	for i, signature := range callee.signatures {
		known[i] = newInference(signature, args, want)
	}
	for _, arg := range e.Args {
		args = append(args, c.argument(arg, len(args), callee.signatures, known))
	}
	c.offerArguments(e, callee.signatures, len(args)-len(e.Args))
	if callee.undeclared != nil {
		return c.undeclared(callee.undeclared, args)
	}
	if callee.signatures == nil {
		return invalid
	}
	called := c.apply(callee, args, span, want)
	c.noteCall(e, callee, called)
	return called
}

// apply calls the signature that suits the arguments, or says why none does.
func (c *checker) apply(callee meaning, args []argument, span source.Span, want *builtin.Type) Expr {
	best := c.choose(callee.signatures, args, span, want)
	if best == nil {
		return c.explain(c.bindAll(callee.signatures, args, span, want, true), args, span)
	}
	return best.call(callee, span)
}

// choose gives the binding that fits best, or nil. A dynamic argument that the signatures would unwrap to different
// types is first unwrapped by its hint.
func (c *checker) choose(
	signatures []*builtin.Signature, args []argument, span source.Span, want *builtin.Type,
) *binding {
	for {
		bindings := c.bindAll(signatures, args, span, want, false)
		best := cheapest(bindings)
		if best == nil {
			return nil
		} else if best.unwraps == nil {
			return cmp.Or(bindings[0].favoredOverGeneric(args), best)
		}
		i, choices := undecided(bindings)
		switch {
		case choices == nil:
			return best
		case bindings[0].isFavored(args[i].value.Type().Hint(), choices):
			return bindings[0]
		case args[i].value.Type().Hint() == builtin.IntType && !slices.Contains(choices, builtin.IntType) &&
			slices.Contains(choices, builtin.FloatType):
			args[i].value = convert(args[i].value, builtin.FloatType) // which takes either kind of number
		case args[i].value.Type().Hint() != nil:
			args[i].value = byHint(args[i].value)
		default:
			args[i].value = c.unknown(args[i].span, args[i].span, choices...)
		}
	}
}

// isFavored reports whether b, the first binding, gets a dynamic argument that could be unwrapped to several types.
func (b *binding) isFavored(hint *builtin.Type, choices []*builtin.Type) bool {
	suits := func(t *builtin.Type) bool { return hint != nil && builtin.Consistent(hint, t) }
	return b.problems == nil && b.signature.Record != nil && b.signature.Record.FavorsFirst &&
		!slices.ContainsFunc(choices, suits)
}

// favoredOverGeneric gives b, the first binding, if it gets a dynamic argument that another would take as it is.
func (b *binding) favoredOverGeneric(args []argument) *binding {
	for i := range b.unwraps {
		hint := args[i].value.Type().Hint()
		if b.isFavored(nil, nil) && (hint == nil || hint.Kind() == builtin.HostKind) {
			return b
		}
	}
	return nil
}

// undecided finds the first argument that the bindings which fit would unwrap to more than one type.
func undecided(bindings []*binding) (index int, choices []*builtin.Type) {
	all := map[int][]*builtin.Type{}
	for _, b := range bindings {
		for i, types := range b.unwraps {
			for _, t := range types {
				if b.problems == nil && !slices.Contains(all[i], t) {
					all[i] = append(all[i], t)
				}
			}
		}
	}
	for _, i := range slices.Sorted(maps.Keys(all)) {
		if len(all[i]) > 1 {
			return i, all[i]
		}
	}
	return 0, nil
}

// callee resolves what is called. A variable declared further down hides a builtin from a function only if it can be
// called too, so "let input = ask()" does not break ask.
func (c *checker) callee(e *syntax.Call) meaning {
	resolved := c.resolve(e.Callee, e)
	if load, ok := resolved.value.(*Load); ok && c.declaredBelow(load.Variable, load.Span) {
		signatures := c.library.Module("").Lookup(load.Variable.Name)
		if signatures != nil && !is(load.Type(), builtin.FunctionKind) {
			c.mention(&syntax.Name{Span: load.Span, Text: load.Variable.Name}, Referent{Signatures: signatures})
			return meaning{signatures: signatures}
		}
	}
	return resolved
}

// signatureOf gives the signature of a value that is called, or nil after an error.
func (c *checker) signatureOf(callee Expr, written syntax.Expr) []*builtin.Signature {
	load, isVariable := callee.(*Load)
	t := callee.Type()
	switch {
	case isVariable && load.Variable.Struct != nil && load.Variable.Struct.incomplete:
		return nil
	case isVariable && load.Variable.Kernel != nil && c.inKernel():
		c.fail(source.TypeError, written.Where(), "a kernel cannot launch another; move what they share into a fn")
		return nil
	case isVariable && load.Variable.Signature != nil:
		return []*builtin.Signature{load.Variable.Signature}
	case t == nil:
		return nil
	case t.Kind() == builtin.AnyKind:
		c.unknown(written.Where(), written.Where(), builtin.FunctionOf([]*builtin.Type{builtin.FloatType}, builtin.FloatType))
		return nil
	case t.Kind() != builtin.FunctionKind:
		advice := habit(topic(t)+"()", c.subject(written.Where()))
		if isVariable && c.library.Module("").Lookup(load.Variable.Name) != nil {
			advice = "; it hides the builtin of that name"
		}
		c.fail(source.TypeError, written.Where(), "%.40s is %s, not a function%s", c.text(written.Where()), a(t), advice)
		return nil
	}
	last := len(t.Parts()) - 1
	signature := &builtin.Signature{Name: "the function", Returns: t.Parts()[last], Text: t.Name}
	if isVariable {
		signature.Name = load.Variable.Name
	}
	for _, param := range t.Parts()[:last] {
		signature.Params = append(signature.Params, builtin.Param{Types: []*builtin.Type{param}})
	}
	return []*builtin.Signature{signature}
}

// argument checks an argument. Its type picks the overload, so it is guided only by what all of them want, or by the
// function that one of them wants.
func (c *checker) argument(
	arg syntax.Arg, position int, signatures []*builtin.Signature, known []inference,
) argument {
	wants := make([]*builtin.Type, 0, 4)
	for i, signature := range signatures {
		if at := parameterIndex(signature, position, arg.Label); at >= 0 {
			for _, t := range signature.Params[at].Types {
				if t = known[i].fill(t); !slices.Contains(wants, t) {
					wants = append(wants, t)
				}
			}
		}
	}
	var want *builtin.Type
	if i := slices.IndexFunc(wants, func(t *builtin.Type) bool { return is(t, builtin.FunctionKind) }); i >= 0 {
		want = wants[i]
	} else if len(wants) == 1 {
		want = settled(wants[0])
	}
	checked := argument{label: arg.Label, span: arg.Value.Where()}
	if want == builtin.NameType && dottedName(arg.Value) != "" {
		c.probeOnly(arg.Value)
		checked.value = constant(builtin.String(dottedName(arg.Value)), checked.span)
	} else if closure, ok := arg.Value.(*syntax.Closure); ok && (len(wants) == 0 || slices.Contains(wants, nil)) {
		checked.value = c.closure(closure, nil, closureOptions{afterError: true})
	} else if ok && signatures[0].Record != nil {
		checked.value = c.bounded(c.closure(closure, want, closureOptions{givenTo: signatures[0].QualifiedName()}))
	} else {
		checked.value = c.expr(arg.Value, want)
	}
	return checked
}

func isInvalid(arg argument) bool { return arg.value.Type() == nil }

// dottedName gives the text of a.b.c, or "" for any other expression.
func dottedName(e syntax.Expr) string {
	var names []string
	for {
		switch link := e.(type) {
		case *syntax.Select:
			names, e = append(names, link.Member.Text), link.X
		case *syntax.Name:
			names = append(names, link.Text)
			slices.Reverse(names)
			return strings.Join(names, ".")
		default:
			return ""
		}
	}
}
