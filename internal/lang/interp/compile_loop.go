package interp

import (
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/types"
)

// loopBody compiles one pass of a loop, and gives the jumps out of it.
func (c *compiler) loopBody(span source.Span, body *types.Block) (exit label) {
	outer, inner := c.loop, &loop{body: c.mark()}
	c.loop = inner
	c.emit(span, instruction{op: opStep})
	c.statement(body)
	c.place(inner.next, c.here())
	c.markLine(span, false)
	c.loop = outer
	return inner.exit
}

func (c *compiler) jumpStatement(stmt *types.Jump) {
	to := &c.loop.next
	if stmt.Break {
		to = &c.loop.exit
	}
	c.drop(c.loop.body)
	c.jump(stmt.Span, instruction{op: opJump}, to)
}

// head gives the part of a loop before its body, to which an interrupt points.
func head(loop types.Stmt, body *types.Block) source.Span {
	return source.Span{Start: loop.Where().Start, End: body.Start + 1}
}

// while puts the test after the body, so that a pass takes one jump.
func (c *compiler) while(stmt *types.While) {
	var test, again label
	c.jump(stmt.Span, instruction{op: opJump}, &test)
	top := c.here()
	exit := c.loopBody(head(stmt, stmt.Body), stmt.Body)
	c.place(test, c.here())
	c.branch(stmt.Condition, true, &again)
	c.place(again, top)
	c.place(exit, c.here())
}

func (c *compiler) forRange(stmt *types.ForRange) {
	var empty label
	counter, limit := c.declare(stmt.Variable), c.allocate(builtin.IntType)
	c.into(stmt.From, counter)
	c.into(stmt.To, limit)
	again := instruction{op: opCount, a: counter, b: limit}
	if stmt.Step == nil {
		c.jump(stmt.Span, instruction{op: opIfLess, a: counter, b: limit}, &empty)
	} else {
		step := c.allocate(builtin.IntType)
		c.into(stmt.Step, step)
		c.emit(stmt.Step.Where(), instruction{op: opStrides, a: limit, b: counter, c: step})
		c.jump(stmt.Span, instruction{op: opIfEqualK, a: limit, sense: true}, &empty)
		again.op, again.k = opStride, int64(step)
	}
	again.c = c.here()
	exit := c.loopBody(head(stmt, stmt.Body), stmt.Body)
	c.emit(stmt.Span, again)
	c.place(append(exit, empty...), c.here())
}

func (c *compiler) forEach(stmt *types.ForEach) {
	var done label
	list, index, v := c.allocate(builtin.ListType), c.allocate(builtin.IntType), stmt.Variable
	over := stmt.Over.Type().Kind()
	if c.into(stmt.Over, list); over != builtin.ListKind {
		c.emit(stmt.Over.Where(), instruction{op: opItems, a: list})
	}
	c.emit(stmt.Span, instruction{op: opConst, a: index})
	top := c.here()
	next := instruction{op: byType(v.Type, opNextWord, opNext), a: c.declare(v), b: list, k: int64(index)}
	if over != builtin.ListKind && over != builtin.DictionaryKind {
		next.op = opNext
	} else if v.Type == builtin.StringType {
		next.op = opNextText
	}
	next.typ, next.sense = v.Type, stmt.Cast
	c.jump(v.Site.Span, next, &done)
	exit := c.loopBody(head(stmt, stmt.Body), stmt.Body)
	c.emit(stmt.Span, instruction{op: opJump, c: top})
	c.place(append(exit, done...), c.here())
}
