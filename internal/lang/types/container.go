package types

import (
	"cmp"
	"slices"
	"strconv"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// typedContainer checks List<T>(…) or Dictionary<T>().
func (c *checker) typedContainer(written *syntax.Type, e *syntax.Call) Expr {
	name := written.Name
	if c.lookup(name.Text) != nil {
		return c.fail(source.TypeError, name.Span, "%s is declared by the program, which hides the type of that name; "+
			"give it another name", name.Text)
	}
	t := c.typ(written)
	if made := c.callTo(c.builtinNamed(name.Text, name.Span), e, t); t != nil {
		return made
	}
	return invalid
}

func (c *checker) dictionary(e *syntax.Dictionary, want *builtin.Type) Expr {
	var item *builtin.Type
	if is(want, builtin.DictionaryKind) && want.Last().Kind() != builtin.AnyKind {
		item = settled(want.Last())
	}
	literal, keys := &Dictionary{}, map[string]bool{}
	common, isUniform := builtin.Unseen, true
	for i, written := range e.Keys {
		errors := len(c.errors.List)
		key := c.dictionaryKey(written)
		if len(c.errors.List) > errors && c.probe.offset < 0 {
			return invalid // its other keys are likely to be wrong in the same way
		}
		if text, ok := key.(*Constant); ok && keys[text.Value.Str()] {
			c.fail(source.TypeError, written.Where(), "the key %.40s is given twice", c.text(written.Where()))
		} else if ok {
			keys[text.Value.Str()] = true
		}
		value := c.expr(e.Values[i], item)
		common = joined(common, value.Type())
		isUniform = isUniform && !is(value.Type(), builtin.AnyKind) && value.Type() != builtin.UnitType
		value = c.coerce(value, e.Values[i].Where(), cmp.Or(item, builtin.AnyType), "each value of the Dictionary")
		literal.Keys, literal.Values = append(literal.Keys, key), append(literal.Values, value)
	}
	if isUniform && !is(want, builtin.DictionaryKind) {
		common = likely(common)
	}
	literal.node = node{builtin.DictionaryType.Of(cmp.Or(item, common)), e.Span}
	return literal
}

func (c *checker) dictionaryKey(e syntax.Expr) Expr {
	if name, ok := e.(*syntax.Name); ok && c.lookup(name.Text) == nil && name.Start != c.probe.offset {
		return c.fail(source.NameError, name.Span, `%s is not declared; a key is a String, so write "%[1]s"`, name.Text)
	}
	return c.expect(e, builtin.StringType, "a Dictionary's key")
}

func (c *checker) index(e *syntax.Index) Expr {
	if t := c.typeNamed(e.X); isContainer(t) {
		return c.fail(source.TypeError, e.Span, "the type of the items goes in angle brackets, as in %s<Int64>()", t)
	}
	x := byHint(c.expr(e.X, nil))
	t, subject, indices := x.Type(), c.subject(e.X.Where()), e.Indices.Items
	if signatures := c.library.Operator("[i,j]"); len(signatures) > 0 {
		reads := func(s *builtin.Signature) bool { return t != nil && s.Params[0].Types[0] == t.Erased() }
		if i := slices.IndexFunc(signatures, reads); i >= 0 {
			return c.hostElement(signatures[i:i+1], x, e, i == 0 && t.Kind() == builtin.HostKind)
		} else if is(t, builtin.AnyKind) && len(indices) > 1 {
			return c.hostElement(signatures[:1], x, e, true)
		}
	}
	for _, signature := range c.library.Operator("[name]") {
		if signature.Params[0].Types[0] == t {
			return c.namedPart(signature, x, e)
		}
	}
	if t != nil && !isContainer(t) && t != builtin.StringType && t.Kind() != builtin.AnyKind {
		return c.fail(source.TypeError, e.Indices.Span, "%s cannot be indexed with […]%s",
			a(t), habit(topic(t)+"[]", subject))
	}
	keys := make([]Expr, len(indices))
	for i, written := range indices {
		keys[i] = c.expr(written, nil)
	}
	wanted, item := builtin.IntType, t
	switch {
	case t == nil:
		return invalid
	case t.Kind() == builtin.ListKind:
		item = t.Last()
	case t.Kind() == builtin.DictionaryKind:
		wanted, item = builtin.StringType, t.Last()
	case t.Kind() == builtin.AnyKind:
		if item = builtin.AnyType; len(keys) > 0 && keys[0].Type() != builtin.IntType {
			wanted = builtin.StringType
		}
	}
	if len(keys) != 1 {
		return c.fail(source.TypeError, e.Indices.Span, "%s takes one index, but was given %d; reach an item of an item "+
			"as in %s[i][j]", a(t), len(keys), subject)
	}
	key := keys[0]
	if t.Kind() != builtin.AnyKind || !is(key.Type(), builtin.AnyKind) {
		key = c.coerce(key, indices[0].Where(), wanted, "the index of "+a(t))
	}
	return &Index{node: node{item, e.Span}, X: x, Key: key}
}

// hostElement checks x[i, j, …], which calls the host's operator.
func (c *checker) hostElement(signatures []*builtin.Signature, x Expr, e *syntax.Index, isTensor bool) Expr {
	if t := x.Type(); isTensor && len(e.Indices.Items) < 2 {
		return c.fail(source.TypeError, e.Indices.Span, "%s takes an index for each of its two or more axes%s",
			a(t), habit(topic(t)+"[]", c.subject(e.X.Where())))
	}
	args := []argument{{value: x, span: e.X.Where()}}
	for _, written := range e.Indices.Items {
		args = append(args, argument{value: c.expect(written, builtin.IntType, "each index"), span: written.Where()})
	}
	return c.apply(meaning{signatures: signatures}, args, e.Span, nil)
}

// namedPart checks x[name], which calls the host's operator.
func (c *checker) namedPart(signature *builtin.Signature, x Expr, e *syntax.Index) Expr {
	if indices := e.Indices.Items; len(indices) == 1 && !isBrackets(indices[0]) {
		if name := c.operand(indices[0], nil); isInvalid(name) {
			return invalid
		} else if converts(name.value, builtin.StringType) {
			args := []argument{{value: x, span: e.X.Where()}, name}
			return c.apply(meaning{signatures: []*builtin.Signature{signature}}, args, e.Span, nil)
		}
	}
	return c.fail(source.TypeError, e.Indices.Span, "%s takes one name in […]%s",
		a(x.Type()), habit(topic(x.Type())+"[]", c.subject(e.X.Where())))
}

func (c *checker) tuple(e *syntax.Tuple, want *builtin.Type) Expr {
	tuple, types := &Bundle{}, make([]*builtin.Type, len(e.Parts))
	for i, written := range e.Parts {
		var wanted *builtin.Type
		if is(want, builtin.TupleKind) && len(want.Parts()) == len(e.Parts) {
			wanted = want.Parts()[i]
		}
		part := c.expr(written, wanted)
		switch {
		case !converts(part, builtin.AnyType):
			part = c.coerce(part, written.Where(), builtin.AnyType, "each part of a tuple")
		case !is(wanted, builtin.AnyKind) && converts(part, settled(wanted)):
			part = convert(part, settled(wanted))
		}
		tuple.Parts, types[i] = append(tuple.Parts, part), part.Type()
	}
	if slices.Contains(types, nil) || c.tooLarge(e.Span, types...) {
		return invalid
	}
	tuple.node = node{builtin.TupleOf(types...), e.Span}
	return tuple
}

func (c *checker) tuplePart(tuple Expr, e *syntax.Select) Expr {
	parts := tuple.Type().Parts()
	c.offer(e.Member, func() (candidates []Candidate) {
		for i, t := range parts {
			candidates = append(candidates, c.candidate(&Variable{Name: strconv.Itoa(i), Type: t, isField: true}))
		}
		return candidates
	})
	position, err := strconv.Atoi(e.Member.Text)
	if err != nil || position >= len(parts) {
		return c.fail(source.NameError, e.Member.Span, "%s has no part %.40s; its parts are %s.0 to %[3]s.%d",
			a(tuple.Type()), e.Member.Text, c.subject(e.X.Where()), len(parts)-1)
	}
	if c.info != nil {
		c.mention(e.Member, Referent{Variable: &Variable{Name: e.Member.Text, Type: parts[position], isField: true}})
	}
	return &Part{node: node{parts[position], e.Span}, X: tuple, Position: position}
}
