package interp

import (
	"fmt"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/types"
)

// A global is the one home of a top-level name, whatever cells declare it to be. Code records the type that it
// expects there, and compares it on every use. So declaring a name again costs nothing, earlier functions see the new
// value if its type is the same, and they can never read it as another.
type global struct {
	variable *types.Variable // nil while it is not declared
	typ      *builtin.Type   // the variable's, erased
	mutable  bool
	word     int64
	ref      builtin.Value
	function *function // what ref holds, if it is a function and no closure

	pending   *builtin.Type // the type of a declaration that the running cell has yet to reach
	changedIn int           // the run that last set it
}

// value gives the global's value, borrowed.
func (g *global) value() builtin.Value {
	if g.typ != nil && g.typ.IsScalar() {
		return builtin.Scalar(g.typ, uint64(g.word))
	}
	return g.ref
}

// replace stores an owned value, and hands back the reference that was there.
func (g *global) replace(v builtin.Value) builtin.Value {
	old := g.ref
	g.word, g.ref = v.Int(), v
	g.function, _ = v.Object().(*function)
	return old
}

// undeclared reports whether the declaration that the code expects has still to run.
func (use *globalUse) undeclared() bool {
	return use.global.typ == nil || use.global.pending == use.typ
}

// gone reports whether a method, a default or a module's name was left out when its owner was declared again.
func (use *globalUse) gone() bool {
	return use.global.typ == nil && use.global.pending == nil && !use.variable.Listed()
}

func (use *globalUse) mismatch(user *function) error {
	g, expected := use.global, use.variable
	again := "re-run the cell that declares " + user.name
	from := user.source
	if from == nil { // it launches a kernel
		from = user.origin.kernel.Site.Source
	}
	if from.Path != "" {
		again = "import " + from.Name + " again"
	}
	switch {
	case use.gone():
		return fmt.Errorf("%s relies on %s, which is no longer declared; %s", user.name, expected.Name, again)
	case use.undeclared():
		return fmt.Errorf("%s is used before its declaration has run", expected.Name)
	case g.variable.Type.Name == expected.Type.Name:
		return fmt.Errorf("%s relies on %s as it was before a struct's fields changed; %s", user.name, expected.Name, again)
	}
	return fmt.Errorf("%s relies on %s being %s, but it is now %s; %s",
		user.name, expected.Name, expected.Type, g.variable.Type, again)
}

func (m *Machine) global(key string) *global {
	g := m.globals[key]
	if g == nil {
		g = &global{}
		m.globals[key] = g
	}
	return g
}

// trusts reports whether nothing has been declared anew since the function was verified.
func (m *Machine) trusts(fn *function) bool { return fn.verified.Load() == m.generation }

// verify refuses a function that is out of date, before any of it runs.
func (m *Machine) verify(fn *function) error {
	if m.trusts(fn) {
		return nil
	}
	for _, use := range fn.globals {
		if use.gone() || !use.undeclared() && !builtin.Consistent(use.global.variable.Type, use.variable.Type) {
			return use.mismatch(fn)
		}
	}
	if fn.traced || !m.debugged { // or runWords would call it, and not its traced twin
		fn.verified.Store(m.generation)
	}
	return nil
}
