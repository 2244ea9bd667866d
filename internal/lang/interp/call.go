package interp

import (
	"fmt"
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
)

func (t *thread) call(f *frame, in *instruction) error {
	var callee builtin.Value
	if in.op == opCallRef {
		callee = t.refs[f.refs+int(in.k)]
	} else if use := in.use; use.global.typ == use.typ {
		callee = use.global.ref
	} else {
		return use.mismatch(f.fn)
	}
	if err := t.step(); err != nil {
		return err
	}
	fn, copies := codeOf(callee)
	return t.push(fn, copies, f.words+int(in.b), f.refs+int(in.c))
}

// codeOf gives the code of a function value, and what it has copied.
func codeOf(v builtin.Value) (*function, []builtin.Value) {
	if closure, ok := v.Object().(*builtin.Bundle); ok {
		return closure.Code().(*function), closure.Parts()
	}
	return v.Object().(*function), nil
}

func (t *thread) callBuiltin(f *frame, in *instruction) error {
	site := f.fn.builtins[in.k]
	if err := t.ctx.Err(); err != nil {
		return err
	}
	if t.parent != nil && site.signature.Record.Serial {
		return fmt.Errorf("%s cannot be used inside a parallel task; call it before or after the tasks",
			site.signature.QualifiedName())
	}
	if t.watcher != nil && !site.signature.Pure {
		if err := t.announce("calls " + site.signature.QualifiedName()); err != nil {
			return err
		}
	}
	for i := 0; t.watcher != nil && site.reuse != nil && i < len(site.reuse.destinations); i++ {
		if err := t.announceStore(f, &site.reuse.destinations[i].store); err != nil { // so that it can work in place
			return err
		}
	}
	call := t.prepareCall(f, site)
	if site.reuse != nil {
		t.countSpent(f, site, call)
	}
	t.nesting++
	result, err := site.signature.Record.Run(call)
	t.nesting--
	if err != nil {
		site.nameOperands(err, call.Args)
	}
	for _, position := range site.refs {
		call.Args[position] = builtin.Value{} // or it would keep the value from the collector
	}
	if err != nil {
		return err
	}
	if t.debugger != nil {
		if err := t.debugger.AfterBuiltin(t.env); err != nil {
			result.Release()
			return err
		}
	}
	if result.Type() != site.returns {
		if result, err = site.admit(result); err != nil {
			return err
		}
	}
	t.store(in.a, site.returns, result)
	if in.b < in.c {
		t.dropRefs(in.b, in.c)
	}
	if !site.returns.IsScalar() && site.reuse == nil { // a failure now would come after an argument has changed
		return t.countResult()
	}
	return nil
}

// admit checks an owned result whose type is not the static one. That may be so for the item of a container.
func (s *builtinSite) admit(result builtin.Value) (builtin.Value, error) {
	switch v, ok := as(result, s.returns); {
	case v.Type() != nil && ok:
		return v, nil
	case v.Type() != nil && s.signature.Returns.Kind() == builtin.VariableKind:
		defer result.Release()
		return builtin.Value{}, castError(v, s.returns, false)
	}
	return builtin.Value{}, errorOf(source.InternalError, "internal error: %s gave %v", s.signature.Text, result.Type())
}

// countResult spares each builtin from reserving the few bytes of a small result, such as a plan or a date.
func (t *thread) countResult() error {
	const resultsPerCheck = 512
	if t.results++; t.results%resultsPerCheck != 0 || t.machine.memory == nil {
		return nil
	}
	return t.machine.memory.Check()
}

func (t *thread) prepareCall(f *frame, site *builtinSite) *builtin.Call {
	if t.nesting == len(t.calls) {
		t.calls = append(t.calls, &builtin.Call{Memory: t.machine.memory, Heap: t.heap, Thread: t, InTask: t.parent != nil})
	}
	call := t.calls[t.nesting]
	call.Context, call.Env, call.Site = t.ctx, t.env, site.site
	call.Signature, call.Returns = site.signature, site.returns
	args := slices.Grow(call.Args[:0], len(site.operands))[:len(site.operands)]
	for i := range args {
		switch from := &site.operands[i]; from.place {
		case inWord:
			args[i] = builtin.Scalar(from.scalar, uint64(t.words[f.words+int(from.register)]))
		case inRef:
			args[i] = t.refs[f.refs+int(from.register)]
		default:
			args[i] = from.constant
		}
	}
	call.Args = args
	return call
}
