package types

import (
	"cmp"
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// An openClosure is one whose body is being checked.
type openClosure struct {
	*Closure
	outside int // how many blocks are around it
	copied  map[*Variable]bool
}

func (closure *openClosure) copies(v *Variable) bool { return v.block > 0 && v.block < closure.outside }

type closureOptions struct {
	// afterError is set where the place would have given the types, but for an error.
	afterError bool
	// named is set for the value of a top-level declaration. If its type is plain to see, its body waits as that of a
	// function does, so it may call itself.
	named bool
	// givenTo is the builtin whose argument it is, if any.
	givenTo string
}

func (c *checker) closure(e *syntax.Closure, want *builtin.Type, options closureOptions) Expr {
	head := source.Span{Start: e.Start, End: e.Start + len("fn")}
	signature := &builtin.Signature{Name: "the closure"}
	function := &Function{
		Span: e.Span, Variable: &Variable{Name: signature.Name, Site: c.file.Source.At(head), Signature: signature},
	}
	wanted := c.closureParams(e, function, want, options)
	params, isInferred := typesOf(function.Params), false
	misfits := is(want, builtin.FunctionKind) && len(want.Parts()) != len(params)+1
	switch {
	case e.Returns != nil:
		signature.Returns = c.typ(e.Returns)
	case wanted != nil && wanted != builtin.Unseen:
		signature.Returns = annotated(wanted, nil)
	case e.Body != nil && !slices.Contains(params, nil):
		signature.Returns = builtin.UnitType
	default:
		isInferred = e.Body == nil
	}
	closure := &Closure{Function: function}
	check := func() {
		c.closures = append(c.closures, &openClosure{closure, len(c.blocks), map[*Variable]bool{}})
		if e.Body != nil {
			c.functionBody(&e.Function, function)
			if e.Returns == nil && is(want, builtin.FunctionKind) && signature.Returns == builtin.UnitType &&
				wanted != builtin.UnitType && endsInValue(function.Body) {
				c.fail(source.TypeError, e.Body.Stmts[len(e.Body.Stmts)-1].Where(), "this value is lost, since a block "+
					"gives only what it returns; write fn(…) => value, or give the result's type after -> and return it")
			}
		} else {
			c.closureValue(e.Value, function, isInferred)
		}
		c.closures = c.closures[:len(c.closures)-1]
	}
	if options.named && !isInferred {
		c.bodies = append(c.bodies, check)
	} else {
		check()
	}
	if misfits {
		return invalid
	}
	t := functionType(params, signature.Returns)
	if closure.node, function.Variable.Type = (node{t, e.Span}), t; t != nil {
		signature.Text = t.Name
	}
	return closure
}

// closureParams gives a closure its parameters, and gives the result that its place wants, if that is known.
func (c *checker) closureParams(
	e *syntax.Closure, function *Function, want *builtin.Type, options closureOptions,
) *builtin.Type {
	wanted := make([]*builtin.Type, len(e.Params)+1)
	if is(want, builtin.FunctionKind) && len(want.Parts()) == len(wanted) {
		wanted = want.Parts()
	} else if is(want, builtin.FunctionKind) {
		advice := "; it must be " + a(gaps.fill(want))
		if params := want.Parts()[:len(want.Parts())-1]; len(params) == 1 && is(likely(params[0]), builtin.TupleKind) {
			advice = "; that is a tuple, so write fn(pair), and then pair.0 and pair.1"
		} else if len(e.Params) > len(params) {
			advice = cmp.Or(habit(options.givenTo+"(fn)", ""), advice)
		}
		c.fail(source.TypeError, function.Variable.Site.Span, "this function takes %s, but will be given %d%s",
			count(len(e.Params), "argument"), len(want.Parts())-1, advice)
	}
	for i, param := range e.Params {
		t := settled(wanted[i])
		switch {
		case is(want, builtin.FunctionKind) && len(want.Parts()) != len(wanted):
		case param.Type != nil:
			t = annotated(c.typ(param.Type), t)
		case t != nil || options.afterError:
		case habit(options.givenTo+"(fn)", "") != "" && !is(want, builtin.FunctionKind):
			c.fail(source.TypeError, function.Variable.Site.Span, "%s takes no function%s", options.givenTo,
				habit(options.givenTo+"(fn)", ""))
			options.afterError = true
		default:
			c.fail(source.TypeError, param.Name.Span, "nothing here gives the type of %s; write it, as in "+
				"fn(%[1]s: Float64)", param.Name.Text)
		}
		function.Params = append(function.Params, c.variable(param.Name, t, true))
	}
	return settled(wanted[len(e.Params)])
}

// closureValue checks what follows =>.
func (c *checker) closureValue(e syntax.Expr, function *Function, isInferred bool) {
	defer c.leave(c.enter(function.Params...))
	signature := function.Variable.Signature
	x := c.expr(e, signature.Returns)
	switch {
	case isInferred:
		signature.Returns, function.Body = x.Type(), returning(x)
	case signature.Returns == builtin.UnitType:
		function.Body = &Block{Span: e.Where(), Stmts: []Stmt{&Evaluate{Span: e.Where(), X: x}}}
	default:
		function.Body = returning(c.coerce(x, e.Where(), signature.Returns, "the result of the closure"))
	}
}

// plainType gives the function type of a builtin that has just one, by its required parameters, or else nil. One that
// needs no argument has none, since its name alone is most likely a forgotten call.
func plainType(signatures []*builtin.Signature) *builtin.Type {
	var params []*builtin.Type
	for _, param := range signatures[0].Params {
		if len(param.Types) > 1 || param.Types[0] == builtin.NameType {
			return nil
		} else if param.Required() {
			params = append(params, param.Types[0])
		}
	}
	if len(signatures) > 1 || params == nil {
		return nil
	}
	return settled(builtin.FunctionOf(params, signatures[0].Returns))
}

// adapter wraps a builtin, a method with its receiver, or a function that has defaults, in a function of the wanted type.
func (c *checker) adapter(callee meaning, span source.Span, want *builtin.Type) Expr {
	first, site := callee.signatures[0], c.file.Source.At(span)
	params, returns := want.Parts()[:len(want.Parts())-1], settled(want.Last())
	function := &Function{Span: span, Variable: &Variable{Name: first.QualifiedName(), Site: site, Signature: first}}
	closure := &Closure{Function: function}
	var args []argument
	if callee.receiver != nil {
		self := &Variable{Type: callee.receiver.Type(), Site: site}
		closure.Captures, closure.Copies = []*Variable{self}, []Expr{callee.receiver}
		args = append(args, argument{value: self.Read(span), span: span})
	}
	for _, t := range params {
		param := &Variable{Type: settled(t), Site: site}
		function.Params = append(function.Params, param)
		args = append(args, argument{value: param.Read(span), span: span})
	}
	best := c.choose(callee.signatures, args, span, returns)
	if best == nil || conversionCost(best.returns, returns) == impossible {
		return c.fail(source.TypeError, span, "%s cannot be used as %s; it is %s",
			first.QualifiedName(), a(gaps.fill(want)), first.Text)
	}
	result := best.call(callee, span)
	if returns == nil || returns == builtin.Unseen {
		returns = result.Type()
	}
	closure.node = node{functionType(typesOf(function.Params), returns), span}
	function.Variable.Type, function.Body = closure.typ, returning(convert(result, returns))
	return closure
}
