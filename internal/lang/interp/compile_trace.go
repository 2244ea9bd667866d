package interp

import (
	"strings"

	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/types"
)

// Under a Debugger, each function is compiled a second time when it is first called. This traced twin has an opLine
// before each statement, and keeps the names of its locals. So other runs pay nothing, in time or in memory, and a
// function from before the Debugger came can be stopped in.

// A Line is a place in traced code at which a program can stop.
type Line struct {
	Site   *source.Site
	Number int
	Kind   LineKind
	locals *local
}

// A LineKind says how a Line is reached.
type LineKind uint8

// The kinds of Line.
const (
	Starts     LineKind = iota // the program comes to this line of the text
	StartsLoop                 // likewise, to a for whose variable has no value yet
	Continues                  // it comes from an earlier statement on the same line
	Returned                   // a call on the line has just returned
)

// A local is a variable in scope, with those that were declared before it.
type local struct {
	variable *types.Variable
	register int32
	outer    *local
}

// twin gives the traced form of a function that a program wrote with fn. Any other, such as a kernel's launch, a
// default or the function that makes a struct, is its own twin, so that steps pass over it.
func (f *function) twin() *function {
	from := f.origin
	if from == nil || from.kernel != nil || !strings.HasPrefix(f.source.Text[from.tree.Start:], "fn") {
		return f
	}
	if from.traced.Load() == nil {
		c := from.machine.newCompiler(f.source, f.returns)
		c.fn.traced = true
		from.traced.CompareAndSwap(nil, c.function(from.tree, from.captures))
	}
	return from.traced.Load()
}

func (c *compiler) markLocal(v *types.Variable, register int32) {
	if c.fn.traced && v.Name != "" && v.Key == "" {
		c.locals = &local{v, register, c.locals}
	}
}

// markInBlock passes over what the checker has added: the steps of an assignment, or those that unpack a loop's item.
func (c *compiler) markInBlock(stmt types.Stmt, block *types.Block) {
	if c.fn.traced && c.hasBraces(block) && stmt.Where().Start > block.Start {
		c.markStatement(stmt)
	}
}

func (c *compiler) hasBraces(block *types.Block) bool { return c.fn.source.Text[block.Start] == '{' }

func (c *compiler) markStatement(stmt types.Stmt) {
	if !c.fn.traced {
		return
	}
	switch stmt := stmt.(type) {
	case *types.Block:
		if len(stmt.Stmts) > 0 && !c.hasBraces(stmt) {
			c.markLine(stmt.Span, false)
		}
	case *types.ForRange, *types.ForEach:
		c.markLine(stmt.Where(), true)
	default:
		c.markLine(stmt.Where(), false)
	}
}

func (c *compiler) markLine(span source.Span, startsLoop bool) {
	if !c.fn.traced {
		return
	}
	site := c.fn.source.At(span)
	line := &Line{Site: site, Number: site.Line(), locals: c.locals}
	startsPass := len(c.fn.code) > 0 && c.fn.code[len(c.fn.code)-1].op == opStep
	if last := len(c.fn.lines) - 1; last >= 0 && c.fn.lines[last].Number == line.Number && !startsPass {
		line.Kind = Continues
	} else if startsLoop {
		line.Kind = StartsLoop
	}
	c.emitLine(span, line)
}

// markReturn has the scope of the statement's start, since a variable that it declares has no value yet.
func (c *compiler) markReturn(call source.Span) {
	if c.fn.traced {
		line := *c.fn.lines[len(c.fn.lines)-1]
		line.Kind = Returned
		c.emitLine(call, &line)
	}
}

func (c *compiler) emitLine(span source.Span, line *Line) {
	c.emit(span, instruction{op: opLine, k: int64(len(c.fn.lines))})
	c.fn.lines = append(c.fn.lines, line)
}
