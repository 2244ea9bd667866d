package interp

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"aner-kernel/internal/kernels"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/lower"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/types"
)

// A kernel has its functions and constants written into it. So each launch looks whether any global that it can reach
// has been declared again, and if so has it lowered anew.

// An origin is what a function was compiled from.
type origin struct {
	machine  *Machine
	tree     *types.Function
	captures []*types.Variable
	kernel   *types.Variable // if the function launches one, whose body is the tree
	lowered  atomic.Pointer[lowered]
	traced   atomic.Pointer[function]
}

// lowered is a kernel with the declarations that it was made from.
type lowered struct {
	kernel  *kernels.Kernel
	fixed   []declared
	numbers []declared // the globals that are its last parameters, of which only the type is fixed
}

type declared struct {
	global   *global
	variable *types.Variable
}

func (l *lowered) isCurrent() bool {
	return l != nil &&
		!slices.ContainsFunc(l.fixed, func(d declared) bool { return d.global.variable != d.variable }) &&
		!slices.ContainsFunc(l.numbers, func(d declared) bool { return d.global.typ != d.variable.Type })
}

// compileKernel gives a function that launches a kernel with no options, for when it is passed as a value.
func (m *Machine) compileKernel(src *source.Source, v *types.Variable) *function {
	body, parts := m.compileFunction(src, v.Function), v.Type.Parts()
	c := m.newCompiler(nil, v.Type.Last())
	fn := c.fn
	fn.name, fn.text, fn.params, fn.globals = v.Name, v.Signature.Text, parts[:len(parts)-1], body.globals
	fn.origin = &origin{machine: m, tree: v.Function, kernel: v}
	operands := make([]operand, len(v.Signature.Params)+1)
	copy(operands, c.receive(fn.params))
	operands[len(operands)-1].constant = v.Type.Wrap(fn)
	c.forward(&builtinSite{signature: v.Signature, site: v.Site, operands: operands, reuse: &reuse{}})
	return fn
}

// KernelOf gives the kernel that the last argument of a launch stands for, with its globals as they are now.
func KernelOf(v builtin.Value) (*kernels.Kernel, error) {
	fn, _ := codeOf(v)
	from := fn.origin
	if from == nil || from.kernel == nil {
		return nil, fmt.Errorf("%s was a kernel when this call was declared, but is one no longer; re-run the cell "+
			"that has the call", fn.name)
	}
	if known := from.lowered.Load(); known.isCurrent() {
		return known.kernel, nil
	}
	reached, err := from.machine.reach(fn)
	if err != nil {
		return nil, err
	}
	kernel, err := lower.Kernel(from.kernel, from.machine.current)
	if err == nil {
		from.lowered.Store(&lowered{kernel: kernel, fixed: reached})
	}
	return kernel, err
}

// Mapping gives the kernel of [lower.Map] for a function of a Real, and appends the values of its numbers: those that
// the function has copied, and the globals that it reads.
func Mapping(name string, f builtin.Value, numbers []uint64) (*kernels.Kernel, []uint64, error) {
	fn, copies := codeOf(f)
	from := fn.origin
	if from == nil {
		return nil, nil, errors.New(name + " makes a kernel of its function's text; pass it without nn.compile")
	}
	known := from.lowered.Load()
	if !known.isCurrent() {
		reached, err := from.machine.reach(fn)
		if err != nil {
			return nil, nil, err
		}
		if known, err = from.mapping(name, reached, true); err != nil { // it may need a constant, for an array's size
			if known, err = from.mapping(name, reached, false); err != nil {
				return nil, nil, err
			}
		}
		from.lowered.Store(known)
	}
	for i, v := range from.captures {
		if isNumber(v) {
			numbers = append(numbers, copies[i].Bits())
		}
	}
	for _, d := range known.numbers {
		numbers = append(numbers, uint64(d.global.word))
	}
	return known.kernel, numbers, nil
}

func isNumber(v *types.Variable) bool {
	_, ok := v.Type.KernelType()
	return ok
}

func (o *origin) mapping(name string, reached []declared, passConstants bool) (made *lowered, err error) {
	made = &lowered{}
	numbers := slices.DeleteFunc(slices.Clone(o.captures), func(v *types.Variable) bool { return !isNumber(v) })
	then := map[string]*types.Variable{} // a later variant must find the same parameters
	for _, d := range reached {
		if isNumber(d.variable) && (passConstants || d.variable.Constant == nil) {
			made.numbers, numbers = append(made.numbers, d), append(numbers, d.variable)
			then[d.variable.Key] = d.variable
		} else {
			made.fixed = append(made.fixed, d)
		}
	}
	made.kernel, err = lower.Map(name, o.tree, numbers, func(v *types.Variable) (*types.Variable, builtin.Value) {
		if number := then[v.Key]; number != nil {
			return number, builtin.Value{}
		}
		return o.machine.current(v)
	})
	return made, err
}

// current is the lower.Globals of a run.
func (m *Machine) current(v *types.Variable) (*types.Variable, builtin.Value) {
	g := m.globals[v.Key]
	return g.variable, g.value()
}

// reach lists the globals that a function and those it calls name. Each must be as its user expects it.
func (m *Machine) reach(first *function) (reached []declared, err error) {
	seen := map[*global]bool{}
	for queue := []*function{first}; len(queue) > 0; queue = queue[1:] {
		fn := queue[0]
		if err := m.verify(fn); err != nil {
			return nil, err
		}
		for _, use := range fn.globals {
			g := use.global
			if g.typ != use.typ {
				return nil, use.mismatch(fn)
			}
			if !seen[g] {
				seen[g], reached = true, append(reached, declared{g, g.variable})
				if g.function != nil {
					queue = append(queue, g.function)
				}
			}
		}
	}
	return reached, nil
}
