package interp

import (
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/types"
)

// value gives a register that holds an expression: a variable's own, or a temporary for the caller to free.
// No expression can change a register variable, so reading it later is the same as reading it now.
func (c *compiler) value(e types.Expr) int32 {
	if load, ok := e.(*types.Load); ok {
		if register, ok := c.registers[load.Variable]; ok {
			return register
		}
	}
	temporary := c.allocate(e.Type())
	c.into(e, temporary)
	return temporary
}

// into computes an expression. It writes the target last, so the target may be a variable that the expression reads.
func (c *compiler) into(e types.Expr, target int32) {
	start := c.mark()
	switch e := e.(type) {
	case *types.Constant:
		c.constant(e, e.Value, target)
	case *types.Closure:
		c.closure(e, target)
	case *types.Bundle:
		c.bundle(e, instruction{a: target}, e.Parts)
	case *types.Part:
		c.part(e, target)
	case *types.WithPart:
		value := c.boxed(e.Value)
		c.emit(e.Span, instruction{op: opWithPart, a: target, b: c.value(e.Part.X), c: value, k: int64(e.Part.Position)})
	case *types.Dictionary:
		c.dictionary(e, target)
	case *types.Index:
		c.index(e, e.Type(), target)
	case *types.Conditional:
		c.conditional(e, target)
	case *types.Dynamic:
		c.dynamic(e, target)
	case *types.Load:
		c.load(e, target)
	case *types.Convert:
		c.convert(e, target)
	case *types.Call:
		c.call(e, target)
	case *types.BuiltinCall:
		if !c.containerMethod(e, target) {
			c.builtinCall(e, target)
		}
	default:
		c.operator(e, target)
	}
	c.free(start)
}

func (c *compiler) constant(e types.Expr, v builtin.Value, target int32) {
	if e.Type().IsScalar() {
		c.emit(e.Where(), instruction{op: opConst, a: target, k: v.Int()})
		return
	}
	c.emit(e.Where(), instruction{op: opConstRef, a: target, k: c.constantIndex(v)})
}

func (c *compiler) constantIndex(v builtin.Value) int64 {
	c.fn.constants = append(c.fn.constants, v)
	return int64(len(c.fn.constants) - 1)
}

func (c *compiler) load(e *types.Load, target int32) {
	if register, ok := c.registers[e.Variable]; ok {
		c.emit(e.Span, instruction{op: byType(e.Type(), opMove, opCopyRef), a: target, b: register})
		return
	}
	c.emit(e.Span, instruction{op: byType(e.Type(), opLoad, opLoadRef), a: target, use: c.global(e.Variable)})
}

func (c *compiler) convert(e *types.Convert, target int32) {
	start := c.mark()
	item, isItem := e.X.(*types.Index)
	switch from, to := e.X.Type(), e.Type(); {
	case from.Erased() == to.Erased():
		c.into(e.X, target)
	case from.Kind() == builtin.AnyKind && isItem && !e.Cast:
		c.index(item, to, target)
	case from.Kind() == builtin.AnyKind:
		c.emit(e.Span, instruction{op: opCast, a: target, b: c.value(e.X), typ: to, sense: e.Cast})
		if !to.NeedsRelease() {
			c.forget(start) // the cast has shown that the temporary is not counted
		}
	case to == builtin.FloatType:
		c.emit(e.Span, instruction{op: opWiden, a: target, b: c.value(e.X)})
	default:
		c.box(e.X, target)
	}
}

// box computes a value of any type into a ref, where it carries its type.
func (c *compiler) box(e types.Expr, target int32) {
	if !e.Type().IsScalar() {
		c.into(e, target)
		return
	}
	start := c.mark()
	c.emit(e.Where(), instruction{op: opBox, a: target, b: c.value(e), typ: e.Type()})
	c.forget(start)
}

// boxed is value, but always gives a ref.
func (c *compiler) boxed(e types.Expr) int32 {
	if !e.Type().IsScalar() {
		return c.value(e)
	}
	temporary := c.allocate(builtin.StringType) // as uncounted as a scalar
	c.box(e, temporary)
	return temporary
}

// unboxed gives an expression as it was before it was made dynamic.
func unboxed(e types.Expr) types.Expr {
	if conversion, ok := e.(*types.Convert); ok && e.Type().Kind() == builtin.AnyKind {
		return conversion.X
	}
	return e
}

func (c *compiler) conditional(e *types.Conditional, target int32) {
	var otherwise, end label
	c.branch(e.Condition, false, &otherwise)
	c.into(e.Then, target)
	c.jump(e.Span, instruction{op: opJump}, &end)
	c.place(otherwise, c.here())
	c.into(e.Else, target)
	c.place(end, c.here())
}

func (c *compiler) call(e *types.Call, target int32) {
	in := instruction{op: opCall, a: target}
	if load, ok := e.Callee.(*types.Load); ok && load.Variable.Signature != nil {
		in.use = c.global(load.Variable)
	} else {
		in.op, in.k = opCallRef, int64(c.value(e.Callee))
	}
	frame := c.mark()
	in.b, in.c = frame.words, frame.refs
	registers := make([]int32, len(e.Args))
	for i := range registers {
		registers[i] = c.allocate(e.Callee.Type().Parts()[i])
	}
	for _, arg := range e.Args {
		c.into(arg.Value, registers[arg.Position])
	}
	c.emit(e.Span, in)
	c.forget(frame) // the callee drops its arguments
	c.markReturn(e.Span)
}

func (c *compiler) builtinCall(e *types.BuiltinCall, target int32) {
	start := c.mark()
	site := &builtinSite{
		signature: e.Signature, site: c.fn.source.At(e.Span), returns: e.Type().Erased(),
		operands: make([]operand, e.Positions),
	}
	for _, arg := range e.Args {
		from := c.operand(arg.Value)
		from.written = arg.Written
		if site.operands[arg.Position] = from; from.place == inRef {
			site.refs = append(site.refs, arg.Position)
		}
	}
	if e.Signature.Record.Reuses {
		site.reuse = &reuse{start.refs, c.assigned[e]}
	}
	in := instruction{op: opBuiltin, a: target, k: int64(len(c.fn.builtins))}
	if c.mustDrop(start) {
		in.b, in.c = start.refs, c.mark().refs
	}
	c.emit(e.Span, in)
	c.forget(start)
	c.fn.builtins = append(c.fn.builtins, site)
}

func (c *compiler) operand(x types.Expr) operand {
	x = unboxed(x) // every argument is passed with its type
	if constant, ok := x.(*types.Constant); ok {
		return operand{constant: constant.Value}
	}
	if x.Type().IsScalar() {
		return operand{place: inWord, register: c.value(x), scalar: x.Type()}
	}
	return operand{place: inRef, register: c.value(x)}
}
