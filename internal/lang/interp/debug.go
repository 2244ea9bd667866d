package interp

import (
	"context"
	"errors"
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/types"
)

// A Debugger follows a run, and stops it by not returning. Parallel tasks call it at the same time. An error that it
// gives is the program's.
type Debugger interface {
	Reach(at Stop, line *Line) error
	// AfterBuiltin comes before a builtin's result is stored.
	AfterBuiltin(env any) error
	// Fail hears of an error before any frame is dropped, and gives the error to go on with.
	Fail(at Stop, failure *source.Error) error
}

// fail locates an error, and shows it to the Debugger if it has just arisen.
func (t *thread) fail(err error) error {
	earlier, _ := errors.AsType[*source.Error](err)
	if t.debugger == nil || earlier != nil && earlier.Site != nil {
		return t.locate(err)
	}
	return t.locate(t.debugger.Fail(Stop{t}, Classify(t.locate(err))))
}

// A Stop is a thread that is not running. One other goroutine at a time may use it, until the thread goes on.
type Stop struct{ t *thread }

// Idle gives a Stop without frames, for use between runs.
func (m *Machine) Idle(env any) Stop {
	return Stop{&thread{machine: m, ctx: context.Background(), env: env, heap: &m.heap, depth: -1}}
}

// Context gives the context of the thread.
func (s Stop) Context() context.Context { return s.t.ctx }

// Env gives what the thread's builtins find in Call.Env.
func (s Stop) Env() any { return s.t.env }

// InTask reports whether the thread is a worker of parallel tasks.
func (s Stop) InTask() bool { return s.t.parent != nil }

// Depth counts the calls in progress.
func (s Stop) Depth() (depth int) {
	for t := s.t; t != nil; t = t.parent {
		depth += t.depth + 1
	}
	return depth
}

// Settle must come before values are read. Under nn.compile it gives tensors their values, as before any effect.
func (s Stop) Settle() error {
	if s.t.watcher == nil {
		return nil
	}
	return s.t.announce("is looked at by the debugger")
}

// A Frame is a call in progress at a Stop.
type Frame struct {
	t     *thread
	index int
}

// Frames gives the calls of the program's own functions, from the innermost.
func (s Stop) Frames(yield func(Frame) bool) {
	for t := s.t; t != nil; t = t.parent {
		for i := t.depth; i >= 0; i-- {
			if t.frames[i].fn.traced && !yield(Frame{t, i}) {
				return
			}
		}
	}
}

// Function gives the function's name, or "" at the top level.
func (f Frame) Function() string { return f.t.frames[f.index].fn.name }

// Site gives the place that the call has come to.
func (f Frame) Site() *source.Site { return f.t.frames[f.index].site() }

// line gives the last Line before the instruction in progress, whose scope is that instruction's too.
func (f Frame) line() *Line {
	fn, at := f.t.frames[f.index].fn, f.t.frames[f.index].at
	if at.op == opLine {
		return fn.lines[at.k]
	}
	line := new(Line)
	for i := 0; &fn.code[i] != at; i++ {
		if fn.code[i].op == opLine {
			line = fn.lines[fn.code[i].k]
		}
	}
	return line
}

// Locals gives the variables in scope that no other hides, in the order of declaration, and their borrowed values.
func (f Frame) Locals() (variables []*types.Variable, values []builtin.Value) {
	for l := f.line().locals; l != nil; l = l.outer {
		if !slices.ContainsFunc(variables, func(inner *types.Variable) bool { return inner.Name == l.variable.Name }) {
			variables = append(variables, l.variable)
			values = append(values, f.t.read(&f.t.frames[f.index], l.register, l.variable.Type))
		}
	}
	slices.Reverse(variables)
	slices.Reverse(values)
	return variables, values
}

// An Expression is compiled code that reads the locals of one Line.
type Expression struct{ fn *function }

// Compile takes what types.CheckInFrame gives.
func (m *Machine) Compile(src *source.Source, checked *types.Function) Expression {
	return Expression{m.compileFunction(src, checked)}
}

// Evaluate gives the owned value of an expression. It runs on stacks of its own, where nothing stops it, and can do
// only what a function could that the program called at this point.
func (s Stop) Evaluate(ctx context.Context, env any, e Expression, locals []builtin.Value) (builtin.Value, error) {
	t := &thread{
		machine: s.t.machine, ctx: ctx, env: env, parent: s.t.parent, heap: s.t.heap, steps: new(allowance), depth: -1,
	}
	return t.run(e.fn, nil, locals)
}
