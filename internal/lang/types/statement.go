package types

import (
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

func (c *checker) statement(stmt syntax.Stmt) Stmt {
	switch stmt := stmt.(type) {
	case *syntax.Declare:
		return c.declaration(stmt)
	case *syntax.Assign:
		return c.assignment(stmt)
	case *syntax.Evaluate:
		c.probe.startsStatement = stmt.Start == c.probe.offset
		x := c.expr(stmt.X, nil)
		if _, isName := x.(*Load); isName && x.Type() == builtin.IntType {
			c.noteDivision(stmt.X, true)
		}
		return &Evaluate{Span: stmt.Span, X: x}
	case *syntax.Block:
		return c.block(stmt)
	case *syntax.If:
		return c.ifStatement(stmt)
	case *syntax.While:
		condition := c.expect(stmt.Condition, builtin.BoolType, "a condition")
		return &While{Span: stmt.Span, Clause: Clause{condition, c.loopBody(stmt.Body)}}
	case *syntax.For:
		return c.forStatement(stmt)
	case *syntax.Jump:
		if c.loops == 0 {
			c.fail(source.SyntaxError, stmt.Span, "%s must be inside a loop", stmt.Keyword)
		}
		return &Jump{Span: stmt.Span, Break: stmt.Keyword == "break"}
	case *syntax.Return:
		return c.returnStatement(stmt)
	case *syntax.Import:
		c.fail(source.SyntaxError, stmt.Span, "an import must be at the top level, outside every block")
		c.importModule(stmt)
	case *syntax.ImportFile:
		c.fail(source.SyntaxError, stmt.Span, "an import must be at the top level, outside every block")
		c.importFile(stmt)
	case *syntax.Function:
		c.fail(source.SyntaxError, stmt.Name.Span, "a function must be declared at the top level, outside every "+
			"block; here, write let %s = fn(…) { … }", stmt.Name.Text)
		c.atOnce(func() { c.function(stmt) })
	case *syntax.Struct:
		c.fail(source.SyntaxError, stmt.Name.Span, "a struct must be declared at the top level, outside every block")
		c.atOnce(func() { c.structMembers(stmt, c.structName(stmt)) })
	}
	return &Block{Span: stmt.Where()}
}

// atOnce checks a misplaced declaration, and its bodies while the names around it are in scope.
func (c *checker) atOnce(declare func()) {
	waiting := len(c.bodies)
	declare()
	for _, check := range c.bodies[waiting:] {
		check()
	}
	c.bodies = c.bodies[:waiting]
}

// block checks a block. The variables that come with it have a scope of their own around it, so it may hide them.
func (c *checker) block(block *syntax.Block, variables ...*Variable) *Block {
	defer c.leave(c.enter(variables...))
	c.enter()
	checked := &Block{Span: block.Span}
	for _, stmt := range block.Stmts {
		checked.Stmts = append(checked.Stmts, c.statement(stmt))
	}
	return checked
}

// reusedNames is the size up to which the map of a scope that has ended serves the next one.
const reusedNames = 8

// enter opens a scope, and gives what leave needs.
func (c *checker) enter(variables ...*Variable) (depth int) {
	depth = len(c.blocks)
	if c.blocks = slices.Grow(c.blocks, 1)[:depth+1]; c.blocks[depth] == nil || len(c.blocks[depth]) > reusedNames {
		c.blocks[depth] = map[string]*Variable{}
	}
	clear(c.blocks[depth])
	for _, v := range variables {
		c.declare(v)
	}
	return depth
}

func (c *checker) leave(depth int) { c.blocks = c.blocks[:depth] }

func (c *checker) loopBody(block *syntax.Block, variables ...*Variable) *Block {
	for _, v := range variables {
		v.inLoop = true
	}
	c.loops++
	defer func() { c.loops-- }()
	return c.block(block, variables...)
}

func (c *checker) ifStatement(stmt *syntax.If) Stmt {
	checked := &If{Span: stmt.Span}
	for _, clause := range stmt.Clauses {
		condition := c.expect(clause.Condition, builtin.BoolType, "a condition")
		checked.Clauses = append(checked.Clauses, Clause{condition, c.block(clause.Body)})
	}
	if stmt.Else != nil {
		checked.Else = c.block(stmt.Else)
	}
	return checked
}

func (c *checker) forStatement(stmt *syntax.For) Stmt {
	var from, to, step Expr
	item := builtin.IntType
	if stmt.To != nil {
		from = c.expect(stmt.From, builtin.IntType, "the start of a range")
		to = c.expect(stmt.To, builtin.IntType, "the end of a range")
	} else {
		from = byHint(c.expr(stmt.From, nil))
		item = c.itemType(from, stmt.From.Where())
	}
	t := item
	if stmt.Type != nil {
		t = c.typ(stmt.Type)
	}
	switch {
	case to != nil && conversionCost(t, item) != exact:
		c.fail(source.TypeError, stmt.Type.Span, "the variable of a loop over a range is an Int64")
	case !is(item, builtin.AnyKind) && conversionCost(item, t) == impossible:
		c.fail(source.TypeError, stmt.Type.Span, "each item is %s, not %s; leave the type out", a(item), a(t))
	case t == builtin.IntType && to == nil:
		from, to, step = rangeBounds(from)
	}
	v, body := c.forBody(stmt, t)
	if to != nil {
		return &ForRange{Span: stmt.Span, Variable: v, From: from, To: to, Step: step, Body: body}
	}
	return &ForEach{Span: stmt.Span, Variable: v, Over: from, Cast: stmt.Type != nil, Body: body}
}

func (c *checker) itemType(over Expr, span source.Span) *builtin.Type {
	switch t := over.Type(); {
	case t == nil:
	case t.Kind() == builtin.ListKind:
		return t.Last()
	case t.Kind() == builtin.DictionaryKind, t == builtin.StringType:
		return builtin.StringType
	case t.Kind() == builtin.AnyKind:
		return builtin.AnyType
	default:
		c.fail(source.TypeError, span, "for goes over a List, a Dictionary's keys, a String's characters or a range "+
			"such as 0..10, but this is %s%s", a(t), c.conversionAdvice(t, builtin.ListType, span))
	}
	return nil
}

// rangeBounds spares a loop the List that range(…) would make. For any other value it gives that, and nil.
func rangeBounds(over Expr) (from, to, step Expr) {
	call, ok := over.(*BuiltinCall)
	byPosition := func(x, y Argument) int { return x.Position - y.Position }
	if !ok || call.Signature.QualifiedName() != "range" || !slices.IsSortedFunc(call.Args, byPosition) {
		return over, nil, nil
	}
	return call.Args[0].Value, call.Args[1].Value, call.Args[2].Value
}

// forBody gives the variable that holds each item, which the body may first take apart.
func (c *checker) forBody(stmt *syntax.For, item *builtin.Type) (*Variable, *Block) {
	if name, ok := stmt.Pattern.(*syntax.Name); ok {
		v := c.variable(name, item, false)
		return v, c.loopBody(stmt.Body, v)
	}
	span := stmt.Pattern.Where()
	if item == builtin.StringType || isNumber(item) {
		c.fail(source.TypeError, span, "each item is %s, not a tuple; a Dictionary's .items() and a List's "+
			".enumerate() give pairs", a(item))
		item = nil
	}
	v := &Variable{Type: item, Site: c.file.Source.At(span)}
	unpack := c.unpack(stmt.Pattern, v.Read(span), false)
	body := c.loopBody(stmt.Body, unpack.Variables...)
	body.Stmts = slices.Insert(body.Stmts, 0, Stmt(unpack))
	return v, body
}
