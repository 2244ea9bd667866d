package interp

import (
	"context"
	"slices"
	"sync/atomic"
	"unsafe"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
)

const (
	maxCallDepth = 10_000
	// stepsPerCheck is how many loop passes and calls a thread makes between two looks for an interrupt.
	stepsPerCheck = 1024
	// initialWords also keeps the stacks of different threads off each other's cache lines.
	initialWords = 64
)

// A thread runs functions on one goroutine.
type thread struct {
	machine *Machine
	ctx     context.Context
	env     any
	parent  *thread // of a parallel task; it waits in a builtin meanwhile
	watcher func(effect string, site any) error

	words     []int64
	refs      []builtin.Value
	frames    []frame
	depth     int // the index of the running frame, or -1
	baseDepth int // the frame whose return ends the innermost run

	stepsLeft int64 // steps taken from the allowance and not yet used
	steps     *allowance

	entry *uint64 // the word that opEntryWord last read, if it may be changed

	heap    *builtin.Heap
	results int // how many the builtins have given, other than scalars

	calls   []*builtin.Call // one for each builtin in progress, kept for reuse
	nesting int
	ownCall builtin.Call // for the instructions that make values

	debugger Debugger // may be nil
}

type frame struct {
	fn          *function
	at          *instruction // the one in progress; runWords updates it only at a call
	words, refs int          // where its registers start
}

// An allowance is the limit on steps that the threads of one run share.
type allowance struct {
	limit int64 // 0 for none
	taken atomic.Int64
}

// take gives up to stepsPerCheck steps.
func (a *allowance) take() int64 {
	if a.limit == 0 {
		return stepsPerCheck
	}
	for {
		taken := a.taken.Load()
		if share := min(stepsPerCheck, a.limit-taken); a.taken.CompareAndSwap(taken, taken+share) {
			return share
		}
	}
}

// Fork implements builtin.Thread.
func (t *thread) Fork() builtin.Thread {
	if !t.heap.Frozen() {
		panic("a thread is forked while its containers can change")
	}
	return &thread{machine: t.machine, parent: t, heap: new(builtin.Heap), steps: t.steps, depth: -1, debugger: t.debugger}
}

// Invoke implements builtin.Thread.
func (t *thread) Invoke(ctx context.Context, env any, fn builtin.Value, args ...builtin.Value) (builtin.Value, error) {
	outerContext, outerEnv := t.ctx, t.env
	t.ctx, t.env = ctx, env
	defer func() {
		t.ctx, t.env = outerContext, outerEnv
		if t.steps.limit != 0 {
			t.steps.taken.Add(-t.stepsLeft)
			t.stepsLeft = 0
		}
	}()
	if err := t.step(); err != nil {
		return builtin.Value{}, err
	}
	code, copies := codeOf(fn)
	return t.run(code, copies, args)
}

// run calls a function above whatever is running, and leaves the stacks as it found them.
func (t *thread) run(fn *function, copies, args []builtin.Value) (result builtin.Value, err error) {
	words, refs := 0, 0
	if t.depth >= 0 {
		f := &t.frames[t.depth]
		words, refs = f.words+f.fn.words, f.refs+f.fn.refs
	}
	for i, arg := range args {
		if _, ok := as(arg, fn.params[i]); !ok {
			return builtin.Value{}, castError(arg, fn.params[i], false)
		}
	}
	if err := t.push(fn, copies, words, refs); err != nil {
		return builtin.Value{}, err
	}
	for i, arg := range args {
		if arg, _ = as(arg, fn.params[i]); fn.params[i].IsScalar() {
			t.words[words] = arg.Int()
			words++
		} else {
			set(&t.refs[refs], arg.Retain())
			refs++
		}
	}
	outerBase, nesting := t.baseDepth, t.nesting
	t.baseDepth = t.depth
	defer func() {
		if reason := recover(); reason != nil {
			err = t.locate(PanicError(reason))
		}
		for t.depth >= t.baseDepth {
			t.pop()
		}
		t.baseDepth, t.nesting = outerBase, nesting
	}()
	return t.execute()
}

func (t *thread) push(fn *function, copies []builtin.Value, words, refs int) error {
	if t.debugger != nil {
		fn = fn.twin()
	}
	if err := t.prepare(fn, words, refs); err != nil {
		return err
	}
	t.depth++
	t.frames[t.depth] = frame{fn: fn, at: &fn.code[0], words: words, refs: refs}
	for i, into := range fn.captures {
		t.store(into.register, into.typ, copies[i].Retain())
	}
	return nil
}

func (t *thread) prepare(fn *function, words, refs int) (err error) {
	if t.depth >= maxCallDepth {
		return errorOf(source.LimitError, "calls are nested more than %d deep, which is the limit on call depth; "+
			"check that the recursion of %s ends, or use a loop", maxCallDepth, fn.name)
	}
	if err := t.machine.verify(fn); err != nil {
		return err
	}
	if t.words, err = grow(t.machine, t.words, max(initialWords, words+fn.words)); err != nil {
		return err
	}
	if t.refs, err = grow(t.machine, t.refs, refs+fn.refs); err != nil {
		return err
	}
	t.frames, err = grow(t.machine, t.frames, t.depth+2)
	t.frames = t.frames[:min(len(t.frames), maxCallDepth+1)]
	return err
}

// grow makes a stack at least so long, within the memory limit.
func grow[T any](m *Machine, stack []T, length int) ([]T, error) {
	if length <= len(stack) {
		return stack, nil
	}
	length = max(length, 2*len(stack))
	if err := m.reserve(length * int(unsafe.Sizeof(stack[0]))); err != nil {
		return stack, err
	}
	return slices.Grow(stack, length-len(stack))[:length], nil
}

func (t *thread) pop() {
	f := &t.frames[t.depth]
	drop(t.refs[f.refs : f.refs+f.fn.refs])
	t.depth--
}

// set stores an owned reference in a ref.
func set(ref *builtin.Value, v builtin.Value) {
	old := *ref
	*ref = v
	old.Release()
}

func drop(refs []builtin.Value) {
	for i := range refs {
		if refs[i].Type() != nil {
			set(&refs[i], builtin.Value{})
		}
	}
}

// step counts a loop pass or a call.
func (t *thread) step() error {
	if t.stepsLeft == 0 {
		if err := t.ctx.Err(); err != nil {
			return err
		}
		if t.stepsLeft = t.steps.take(); t.stepsLeft == 0 {
			return errorOf(source.LimitError, "the program took more than %d steps (loop passes and calls); "+
				"raise the limit with --max-steps", t.steps.limit)
		}
	}
	t.stepsLeft--
	return nil
}

func (t *thread) mayAssign(use *globalUse) bool {
	return use.global.typ == use.typ && use.global.mutable && t.parent == nil
}
