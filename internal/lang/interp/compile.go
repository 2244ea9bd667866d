package interp

import (
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/types"
)

// A compiler makes one function. It hands out registers like a stack.
type compiler struct {
	machine *Machine
	fn      *function

	registers map[*types.Variable]int32 // locals, and globals that are kept in registers
	globals   map[*types.Variable]*globalUse
	words     int32
	refs      []bool // for each ref in use, whether it must be dropped when freed
	loop      *loop
	locals    *local // those in scope, in traced code
	assigned  map[*types.BuiltinCall][]destination
}

// A mark remembers the registers in use.
type mark struct {
	words, refs int32
	locals      *local
}

// A label collects the jumps to a place that is yet to be compiled.
type label []int

type loop struct {
	body       mark
	next, exit label
}

func (m *Machine) newCompiler(src *source.Source, returns *builtin.Type) *compiler {
	return &compiler{
		machine: m, fn: &function{source: src, returns: returns},
		registers: map[*types.Variable]int32{}, globals: map[*types.Variable]*globalUse{},
		assigned: map[*types.BuiltinCall][]destination{},
	}
}

func (m *Machine) compileFunction(src *source.Source, declaration *types.Function, captures ...*types.Variable) *function {
	if declaration.Body == nil {
		return m.compileKernel(src, declaration.Variable)
	}
	return m.newCompiler(src, declaration.Variable.Type.Last()).function(declaration, captures)
}

func (c *compiler) function(declaration *types.Function, captures []*types.Variable) *function {
	v := declaration.Variable
	parts := v.Type.Parts()
	c.fn.name, c.fn.text, c.fn.params = v.Name, v.Signature.Text, parts[:len(parts)-1]
	c.fn.origin = &origin{machine: c.machine, tree: declaration, captures: captures}
	for _, param := range declaration.Params {
		c.declare(param)
	}
	for _, copied := range captures {
		c.fn.captures = append(c.fn.captures, capture{c.declare(copied), copied.Type})
	}
	// The return that ends every function drops its variables, so its body is not compiled as a block.
	return c.finish(declaration.Body.Stmts...)
}

func (c *compiler) finish(stmts ...types.Stmt) *function {
	for _, stmt := range stmts {
		c.markStatement(stmt)
		c.statement(stmt)
	}
	unit := c.allocate(builtin.UnitType)
	c.emit(source.Span{}, instruction{op: opConst, a: unit})
	c.emit(source.Span{}, instruction{op: opReturn, a: unit})
	link(c.fn.code)
	return c.fn
}

// link points instructions at each other, once they have stopped moving. The last one returns.
func link(code []instruction) {
	for i := range len(code) - 1 {
		in := &code[i]
		if in.next = &code[i+1]; in.op.jumps() {
			in.target = &code[in.c]
		}
		if in.next.op == opJump { // falling into a jump goes straight to its target
			in.next = &code[in.next.c]
		}
	}
}

func (c *compiler) emit(span source.Span, in instruction) {
	in.start, in.end = int32(span.Start), int32(span.End)
	c.fn.code = append(c.fn.code, in)
}

func (c *compiler) jump(span source.Span, in instruction, to *label) {
	*to = append(*to, len(c.fn.code))
	c.emit(span, in)
}

func (c *compiler) here() int32 { return int32(len(c.fn.code)) }

// place aims the jumps of a label at an instruction.
func (c *compiler) place(jumps label, target int32) {
	for _, i := range jumps {
		c.fn.code[i].c = target
	}
}

func (c *compiler) mark() mark { return mark{c.words, int32(len(c.refs)), c.locals} }

// allocate gives a register for a temporary. One that cannot hold a counted value is left for its next user to empty.
func (c *compiler) allocate(t *builtin.Type) int32 {
	if t.IsScalar() {
		c.words++
		c.fn.words = max(c.fn.words, int(c.words))
		return c.words - 1
	}
	c.refs = append(c.refs, t.NeedsRelease())
	c.fn.refs = max(c.fn.refs, len(c.refs))
	return int32(len(c.refs) - 1)
}

func (c *compiler) declare(v *types.Variable) int32 {
	register := c.allocate(v.Type)
	if !v.Type.IsScalar() {
		c.refs[register] = true
	}
	c.registers[v] = register
	c.markLocal(v, register)
	return register
}

func (c *compiler) mustDrop(since mark) bool { return slices.Contains(c.refs[since.refs:], true) }

// drop empties the refs allocated since a mark.
func (c *compiler) drop(since mark) {
	if c.mustDrop(since) {
		c.emit(source.Span{}, instruction{op: opDrop, a: since.refs, b: int32(len(c.refs))})
	}
}

// forget makes the registers allocated since a mark free for reuse, without dropping them.
func (c *compiler) forget(since mark) {
	c.words, c.refs, c.locals = since.words, c.refs[:since.refs], since.locals
}

func (c *compiler) free(since mark) {
	c.drop(since)
	c.forget(since)
}

func (c *compiler) global(v *types.Variable) *globalUse {
	if c.globals[v] == nil {
		c.globals[v] = &globalUse{c.machine.global(v.Key), v.Type.Erased(), v}
		c.fn.globals = append(c.fn.globals, c.globals[v])
	}
	return c.globals[v]
}

// byType picks the instruction for a word or for a ref.
func byType(t *builtin.Type, word, ref opcode) opcode {
	if t.IsScalar() {
		return word
	}
	return ref
}

func (c *compiler) statement(stmt types.Stmt) {
	start := c.mark()
	switch stmt := stmt.(type) {
	case *types.Declare:
		c.into(stmt.Value, c.declare(stmt.Variable))
		return
	case *types.Unpack:
		for _, v := range stmt.Variables {
			c.declare(v)
		}
		c.statement(stmt.Body)
		return
	case *types.Assign:
		c.assign(stmt)
	case *types.SetItem:
		c.setItem(stmt)
	case *types.Evaluate:
		c.value(stmt.X)
	case *types.Block:
		c.assigningParts(stmt.Stmts)
		for _, inner := range stmt.Stmts {
			c.markInBlock(inner, stmt)
			c.statement(inner)
		}
	case *types.If:
		c.ifStatement(stmt)
	case *types.While:
		c.while(stmt)
	case *types.ForRange:
		c.forRange(stmt)
	case *types.ForEach:
		c.forEach(stmt)
	case *types.Jump:
		c.jumpStatement(stmt)
	case *types.Return:
		c.emit(stmt.Span, instruction{op: byType(c.fn.returns, opReturn, opReturnRef), a: c.value(stmt.Value)})
		c.forget(start)
	}
	c.free(start)
}

func (c *compiler) assign(stmt *types.Assign) {
	store := c.storeIn(stmt.Variable)
	if !stmt.First {
		c.assigning(stmt.Value, store)
	}
	if store.use == nil {
		c.into(stmt.Value, store.b)
		return
	}
	store.a = c.value(stmt.Value)
	c.emit(stmt.Span, store)
}

// storeIn gives an instruction whose holder is a variable.
func (c *compiler) storeIn(v *types.Variable) instruction {
	if register, ok := c.registers[v]; ok {
		return instruction{op: opCopyRef, b: register}
	}
	return instruction{op: byType(v.Type, opStore, opStoreRef), use: c.global(v)}
}

func (c *compiler) ifStatement(stmt *types.If) {
	var end label
	for i, clause := range stmt.Clauses {
		var next label
		if i > 0 {
			c.markLine(clause.Condition.Where(), false)
		}
		c.branch(clause.Condition, false, &next)
		c.statement(clause.Body)
		if stmt.Else != nil || i < len(stmt.Clauses)-1 {
			c.jump(stmt.Span, instruction{op: opJump}, &end)
		}
		c.place(next, c.here())
	}
	if stmt.Else != nil {
		c.statement(stmt.Else)
	}
	c.place(end, c.here())
}
