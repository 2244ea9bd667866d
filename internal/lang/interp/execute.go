package interp

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"aner-kernel/internal/lang/builtin"
)

// execute runs until the frame at baseDepth returns, doing the instructions that runWords leaves.
func (t *thread) execute() (builtin.Value, error) {
	for next := t.frames[t.depth].at; ; {
		in := next
		if !in.op.usesRefs() {
			in = t.runWords(in)
		}
		f := &t.frames[t.depth]
		f.at, next = in, in.next
		var err error
		switch in.op {
		case opBuiltin:
			err = t.callBuiltin(f, in)
		case opCall, opCallRef:
			err = t.call(f, in)
			next = t.frames[t.depth].at
		case opReturn, opReturnRef:
			result := t.read(f, in.a, f.fn.returns).Retain()
			if t.depth == t.baseDepth {
				return result, nil
			}
			returns := f.fn.returns
			t.pop()
			call := t.frames[t.depth].at
			t.store(call.a, returns, result)
			next = call.next
		case opDrop:
			t.dropRefs(in.a, in.b)
		case opLoadRef:
			err = t.loadRef(f, in)
		case opCast:
			err = t.unwrap(in, t.refs[f.refs+int(in.b)], in.sense)
		case opNext, opNextWord, opNextText:
			if item, ok := advance(t.refs[f.refs+int(in.b)], &t.words[f.words+int(in.k)]); ok {
				err = t.unwrap(in, item, in.sense)
			} else {
				next = in.target
			}
		case opIndex, opIndexWord, opEntryWord, opSetItem, opSetWord, opUpdateEntry, opAppendWord, opLength, opPart,
			opPartWord:
			err = t.reachInside(f, in)
		default:
			err = t.operate(f, in)
		}
		if err != nil {
			return builtin.Value{}, t.fail(err)
		}
	}
}

// store puts an owned value in the running frame's word or ref, as its static type decides.
func (t *thread) store(register int32, typ *builtin.Type, v builtin.Value) {
	if f := &t.frames[t.depth]; typ.IsScalar() {
		t.words[f.words+int(register)] = v.Int()
	} else {
		set(&t.refs[f.refs+int(register)], v)
	}
}

// dropRefs empties some refs of the running frame.
func (t *thread) dropRefs(from, to int32) { drop(t.refs[t.frames[t.depth].refs:][from:to]) }

func (t *thread) operate(f *frame, in *instruction) error {
	words, refs := t.words[f.words:], t.refs[f.refs:]
	switch in.op {
	case opStep:
		return t.step()
	case opLine:
		return t.debugger.Reach(Stop{t}, f.fn.lines[in.k])
	case opFloatRemainder:
		words[in.a] = word(math.Mod(float(words[in.b]), float(words[in.c])))
	case opConstRef:
		set(&refs[in.a], f.fn.constants[in.k])
	case opCopyRef:
		set(&refs[in.a], refs[in.b].Retain())
	case opBox:
		set(&refs[in.a], builtin.Scalar(in.typ, uint64(words[in.b])))
	case opLoad, opStore, opStoreRef:
		return t.accessGlobal(f, in)
	case opConcat:
		return t.keep(in, func(c *builtin.Call) (builtin.Value, error) { return c.Concat(refs[in.b], refs[in.c]) })
	case opDynamic:
		return t.keep(in, func(c *builtin.Call) (builtin.Value, error) { return dynamic(c, in, refs) })
	case opDictionary:
		return t.keep(in, (*builtin.Call).NewDictionary)
	case opItems:
		return t.keep(in, func(c *builtin.Call) (builtin.Value, error) { return itemsOf(c, refs[in.a]) })
	case opBundle:
		return t.keep(in, func(c *builtin.Call) (builtin.Value, error) {
			if in.sense {
				return c.NewClosure(f.fn.constants[in.k], refs[in.b:in.c])
			}
			return c.NewBundle(in.typ, refs[in.b:in.c]...)
		})
	case opWithPart:
		return t.keep(in, func(c *builtin.Call) (builtin.Value, error) {
			return c.WithPart(refs[in.b], int(in.k), refs[in.c], in.a == in.b)
		})
	case opStrides:
		length, err := builtin.RangeLength(words[in.b], words[in.a], words[in.c])
		words[in.a] = int64(length)
		return err
	case opCompare:
		words[in.a] = int64(strings.Compare(refs[in.b].Str(), refs[in.c].Str()))
		return t.ctx.Err()
	default:
		return arithmeticError(in, words)
	}
	return nil
}

// keep stores the owned value that some work gives, within the limits of the run.
func (t *thread) keep(in *instruction, work func(*builtin.Call) (builtin.Value, error)) error {
	if err := t.ctx.Err(); err != nil {
		return err
	}
	v, err := work(t.limits())
	if err == nil {
		t.store(in.a, cmp.Or(in.typ, builtin.AnyType), v)
	}
	return err
}

func (t *thread) limits() *builtin.Call {
	t.ownCall.Context, t.ownCall.Memory, t.ownCall.Heap = t.ctx, t.machine.memory, t.heap
	return &t.ownCall
}

// unwrap stores a borrowed value, which must have the instruction's type.
func (t *thread) unwrap(in *instruction, v builtin.Value, isCast bool) error {
	v, ok := as(v, in.typ)
	if !ok {
		return castError(v, in.typ, isCast)
	}
	t.store(in.a, in.typ, v.Retain())
	return nil
}

// as reports whether a value has a static type, and widens it if need be.
func as(v builtin.Value, t *builtin.Type) (builtin.Value, bool) {
	if v.Type() == builtin.IntType && t == builtin.FloatType {
		return builtin.Float(float64(v.Int())), true
	}
	return v, v.Type() == t.Erased() || t.Kind() == builtin.AnyKind
}

func (t *thread) loadRef(f *frame, in *instruction) error {
	g := in.use.global
	if g.typ != in.use.typ {
		return in.use.mismatch(f.fn)
	}
	set(&t.refs[f.refs+int(in.a)], g.ref.Retain())
	return nil
}

// accessGlobal writes a global, or says why runWords could not read or write a word.
func (t *thread) accessGlobal(f *frame, in *instruction) error {
	use, g := in.use, in.use.global
	switch {
	case g.typ != use.typ:
		return use.mismatch(f.fn)
	case t.mayAssign(use):
		if t.watcher != nil {
			if err := t.announceStore(f, in); err != nil {
				return err
			}
		}
		g.replace(t.read(f, in.a, use.typ).Retain()).Release()
		g.changedIn = t.machine.runs
	case t.parent != nil:
		return fmt.Errorf("a parallel task cannot assign the global %s; return what it computes instead", use.variable.Name)
	default:
		return fmt.Errorf("%s assigns %s, which is no longer a var; declare it with var again, or re-run the cell "+
			"that declares %[1]s", f.fn.name, use.variable.Name)
	}
	return nil
}
