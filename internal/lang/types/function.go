package types

import (
	"slices"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

const maxSearchedParams = 64

// function declares a function, and gives it with the functions of its defaults.
func (c *checker) function(declaration *syntax.Function) []Stmt {
	v := c.variable(declaration.Name, nil, false)
	if c.declare(v); declaration.IsKernel {
		return c.kernel(v, declaration)
	}
	return c.define(v, declaration, &builtin.Signature{Name: v.Name, Text: "fn " + v.Name}, nil)
}

// define gives a variable the function that it is to hold. With self, that is a method.
func (c *checker) define(v *Variable, declaration *syntax.Function, signature *builtin.Signature, self *Variable) []Stmt {
	function := &Function{Span: declaration.Span, Variable: v}
	if v.Function = function; self != nil {
		function.Params = []*Variable{self}
		signature.Params = []builtin.Param{{Types: []*builtin.Type{self.Type}}}
	}
	stmts := c.parameters(function, signature, declaration.Params)
	if signature.Returns = builtin.UnitType; declaration.Returns != nil {
		signature.Returns = c.typ(declaration.Returns)
		signature.Text += " -> " + c.text(declaration.Returns.Span)
	}
	if declaration.Body != nil {
		v.Type, v.Signature = functionType(typesOf(function.Params), signature.Returns), signature
		c.bodies = append(c.bodies, func() { c.functionBody(declaration, function) })
	}
	return stmts
}

// parameters adds the written ones to a function and its signature. A default becomes a global function, so that it
// is computed at each call, and so that earlier callers get the new one when the function is declared again.
func (c *checker) parameters(function *Function, signature *builtin.Signature, params []syntax.Param) []Stmt {
	owner, stmts := function.Variable, []Stmt{function}
	owner.defaults = map[int]*Variable{}
	texts, unseen := make([]string, len(params)), map[string]string{}
	for i, param := range params {
		unseen[param.Name.Text] = " here; a default cannot use another parameter or field, so compute it in a function"
		name, t := param.Name.Text, c.typ(param.Type)
		if texts[i] = name + ": " + c.text(param.Type.Span); param.Default != nil {
			texts[i] += " = " + strings.TrimLeft(c.text(source.Span{Start: param.Type.End, End: param.Written.End}), " =")
			fallback := c.defaultOf(owner, param, t, unseen)
			owner.defaults[len(function.Params)], stmts = fallback.Variable, append(stmts, fallback)
		}
		if param.Out {
			if texts[i] = "out " + texts[i]; t != nil && t.Kind() != builtin.BufferKind {
				c.fail(source.TypeError, param.Type.Span, "only a Buffer can be out, but %s is %s", name, a(t))
			}
		}
		v := c.variable(param.Name, t, true)
		function.Params, v.isLabel = append(function.Params, v), true
		signature.Params = append(signature.Params,
			builtin.Param{Name: name, Types: []*builtin.Type{t}, Computed: param.Default != nil})
	}
	if len(params) > maxSearchedParams {
		signature.Places = make(map[string]int, len(params))
		for i, param := range slices.Backward(signature.Params) {
			signature.Places[param.Name] = i
		}
	}
	signature.Text += "(" + strings.Join(texts, ", ") + ")"
	return stmts
}

func (c *checker) defaultOf(owner *Variable, param syntax.Param, t *builtin.Type, unseen map[string]string) *Function {
	name := "the default of " + param.Name.Text
	function := &Function{Span: param.Written, Variable: &Variable{
		Name: name, Key: owner.Key + "=" + param.Name.Text, Type: functionType(nil, t),
		Site: c.file.Source.At(param.Written), Signature: &builtin.Signature{Text: name},
	}}
	function.Variable.Function = function
	c.bodies = append(c.bodies, func() {
		defer c.explainUnseen(unseen)()
		function.Body = returning(c.expect(param.Default, t, name))
	})
	return function
}

func returning(x Expr) *Block {
	return &Block{Span: x.Where(), Stmts: []Stmt{&Return{Span: x.Where(), Value: x}}}
}

func typesOf(variables []*Variable) []*builtin.Type {
	types := make([]*builtin.Type, len(variables))
	for i, v := range variables {
		types[i] = v.Type
	}
	return types
}

func (c *checker) functionBody(declaration *syntax.Function, function *Function) {
	outerFunction, outerLoops := c.within, c.loops
	c.within, c.loops = function.Variable, 0
	function.Body = c.block(declaration.Body, function.Params...)
	c.within, c.loops = outerFunction, outerLoops

	v := function.Variable
	brokenInside := slices.ContainsFunc(c.file.Broken, func(b source.Span) bool {
		return declaration.Start <= b.Start && b.Start < declaration.End
	})
	if returns := v.Signature.Returns; returns != nil && returns != builtin.UnitType && !brokenInside &&
		!terminates(function.Body) {
		advice := ""
		if endsInValue(function.Body) {
			advice = "; write return before its last value, or before an if that gives it"
		}
		c.fail(source.TypeError, v.Site.Span,
			"%s must return %s, but can reach its end without a return statement%s", v.Name, a(returns), advice)
	}
}

func endsInValue(block *Block) bool {
	if block == nil || len(block.Stmts) == 0 {
		return false
	}
	switch last := block.Stmts[len(block.Stmts)-1].(type) {
	case *Evaluate:
		return last.X.Type() != builtin.UnitType
	case *If:
		return endsInValue(last.Else)
	}
	return false
}

func (c *checker) returnStatement(stmt *syntax.Return) Stmt {
	checked := &Return{Span: stmt.Span, Value: constant(builtin.Unit, stmt.Span)}
	var returns *builtin.Type
	if c.within == nil {
		c.fail(source.SyntaxError, stmt.Span, "return must be inside a function")
	} else {
		returns = c.within.Signature.Returns
	}
	if stmt.Value != nil {
		checked.Value = c.expr(stmt.Value, returns)
	}
	switch got := checked.Value.Type(); {
	case converts(checked.Value, returns) && (stmt.Value != nil || !is(returns, builtin.AnyKind)):
		checked.Value = convert(checked.Value, returns)
	case stmt.Value == nil:
		c.fail(source.TypeError, stmt.Span, "%s must return %s", c.within.Name, a(returns))
	case c.within.Kernel != nil:
		c.fail(source.TypeError, stmt.Value.Where(), "a kernel returns no value; write it to an out buffer")
	case returns == builtin.UnitType:
		c.fail(source.TypeError, stmt.Value.Where(),
			"%s returns no value, but this is %s; declare it with -> %s", c.within.Name, a(got), got)
	default:
		c.coerce(checked.Value, stmt.Value.Where(), returns, "the result of "+c.within.Name)
	}
	return checked
}

// terminates reports whether control can never pass the end of a statement.
func terminates(stmt Stmt) bool {
	switch stmt := stmt.(type) {
	case *Return:
		return true
	case *Block:
		return slices.ContainsFunc(stmt.Stmts, terminates)
	case *If:
		falls := func(clause Clause) bool { return !terminates(clause.Body) }
		return stmt.Else != nil && terminates(stmt.Else) && !slices.ContainsFunc(stmt.Clauses, falls)
	case *While:
		condition, ok := stmt.Condition.(*Constant)
		return ok && condition.Value.Bool() && !breaks(stmt.Body)
	}
	return false
}

// breaks reports whether a statement holds a break of the loop around it.
func breaks(stmt Stmt) bool {
	switch stmt := stmt.(type) {
	case *Jump:
		return stmt.Break
	case *Block:
		return slices.ContainsFunc(stmt.Stmts, breaks)
	case *If:
		leaves := func(clause Clause) bool { return breaks(clause.Body) }
		return stmt.Else != nil && breaks(stmt.Else) || slices.ContainsFunc(stmt.Clauses, leaves)
	}
	return false
}
