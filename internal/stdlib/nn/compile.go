package nn

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"aner-kernel/internal/kernels"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/interp"
	"aner-kernel/internal/stdlib/host"
	"aner-kernel/internal/tensor"
)

// A compiler decides, at each call of one function, whether the engine may replay an earlier call or must follow this
// one. [tensor.Compiler] explains both.
type compiler struct {
	plans   tensor.Compiler
	reached snapshot // for reuse
	refs    atomic.Int64
}

// compilerType is that of the part of a compiled function which no program sees.
var compilerType = &builtin.Type{Name: "compiler"}

func (cp *compiler) Retain() { cp.refs.Add(1) }

func (cp *compiler) Release() {
	if cp.refs.Add(-1) == 0 {
		cp.plans.Close()
	}
}

// A memo is a call that can be replayed: what it could reach, and what it gave.
type memo struct{ reached, result []atom }

func compileRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "compile(f: T) -> T",
		Help: "Gives a function like f, which plans its operations once for each set of shapes and then only launches " +
			"them. It always gives what f would. From where f prints or reads a value back, it runs as it is written.",
		Example: "let layer = nn.compile(fn(x: Tensor, w: Tensor) => nn.relu(nn.matmul(x, w) + 1))\n" +
			"layer([1, -2], [[1, 3], [2, 1]])",
		Check: func(args []*builtin.Type) error { return checkCompilable(args[0]) },
		Run: func(c *builtin.Call) (builtin.Value, error) {
			if err := checkCompilable(c.Arg("f").Type()); err != nil {
				return builtin.Value{}, err
			}
			state := compilerType.Wrap(new(compiler)).Retain()
			defer state.Release()
			return interp.Wrap(c, c.Arg("f"), state, callCompiled)
		},
	}}
}

func checkCompilable(t *builtin.Type) error {
	if t.Kind() != builtin.FunctionKind && t.Kind() != builtin.AnyKind {
		return fmt.Errorf("nn.compile needs a function, not %s; pass the function itself, without calling it",
			t.WithArticle())
	}
	return nil
}

func callCompiled(c *builtin.Call) (builtin.Value, error) {
	f, cp, arguments := c.Args[0], c.Args[1].Object().(*compiler), c.Args[2:]
	return cp.call(c, c.Args, func() (builtin.Value, error) { return c.Thread.Invoke(c.Context, c.Env, f, arguments...) })
}

// call gives what body does, which reads nothing but what the roots lead to.
func (cp *compiler) call(
	c *builtin.Call, roots []builtin.Value, body func() (builtin.Value, error),
) (result builtin.Value, err error) {
	engine := host.NN(c)
	if c.InTask || !engine.Compiles() { // tasks would contend for the plans
		return body()
	}
	if d := host.EnvOf(c).Debugger; d != nil && (d.AwaitsLine() || d.AwaitsError()) {
		return body()
	}
	reached := &cp.reached
	reached.reset() // of a call that is still running, but no longer compiled
	defer reached.reset()
	known := !slices.ContainsFunc(roots, func(root builtin.Value) bool { return !reached.add(root) })
	if known {
		result, err = cp.replay(c)
	}
	if result.Type() == nil && err == nil {
		result, err = cp.follow(c, body, known)
	}
	_, faulted := errors.AsType[*kernels.Fault](err)
	_, deferred := errors.AsType[tensor.DeferredError](err)
	if deferred && (faulted || errors.Is(err, tensor.ErrNotFinite)) {
		return body() // whose error has the values at fault, and the calls that led there
	}
	return result, err
}

// replay gives no value if it finds no call to repeat.
func (cp *compiler) replay(c *builtin.Call) (builtin.Value, error) {
	found, outputs, err := host.NN(c).Replay(&cp.plans, cp.reached.tensors, func(earlier any) bool {
		return slices.Equal(earlier.(*memo).reached, cp.reached.atoms)
	})
	if found == nil || err != nil {
		return builtin.Value{}, err
	}
	defer tensor.ReleaseAll(outputs...)
	return (&snapshot{atoms: found.(*memo).result, tensors: outputs}).rebuild(c)
}

// follow runs the body with its kernels deferred. Known says that the snapshot is whole.
func (cp *compiler) follow(c *builtin.Call, body func() (builtin.Value, error), known bool) (builtin.Value, error) {
	engine := host.NN(c)
	if err := engine.Defer(&cp.plans, cp.reached.tensors); err != nil {
		return builtin.Value{}, err
	}
	// Settling before an effect means that a failure or an interrupt leaves no tensor without values in a variable.
	c.Thread.Watch(func(effect string, site any) error {
		c.Thread.Watch(nil)
		return engine.Abandon(effect, site)
	})
	result, err := body()
	c.Thread.Watch(nil)

	var given snapshot
	var remembered any
	if known && engine.Deferring() && err == nil && given.addResult(result) {
		remembered = &memo{slices.Clone(cp.reached.atoms), given.atoms}
	}
	if failure := host.NN(c).Settle(given.tensors, remembered); failure != nil && (err == nil || c.Interrupted() == nil) {
		result.Release()
		return builtin.Value{}, failure
	}
	return result, err
}
