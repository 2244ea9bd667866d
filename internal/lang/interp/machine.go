package interp

import (
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/types"
)

// A Machine holds the globals of one notebook or program.
type Machine struct {
	memory     builtin.Reserver
	scope      types.Scope
	globals    map[string]*global
	runs       int
	generation int64 // grows whenever a function may have gone out of date
	heap       builtin.Heap
	debugged   bool // the latest run has a Debugger
}

// NewMachine makes a Machine with a memory limit, or nil for none.
func NewMachine(memory builtin.Reserver) *Machine {
	m := &Machine{memory: memory}
	m.Reset()
	return m
}

// Reset releases every global, and forgets the imports.
func (m *Machine) Reset() {
	for _, g := range m.globals {
		g.ref.Release()
	}
	m.globals = map[string]*global{}
	m.scope = types.Scope{
		Variables: map[string]*types.Variable{}, Imports: map[string]bool{}, Modules: map[string]*types.Module{},
	}
}

// Scope gives what the next program is checked against.
func (m *Machine) Scope() *types.Scope { return &m.scope }

// Value gives a declared global's value, borrowed, and whether the latest run set it.
func (m *Machine) Value(name string) (v builtin.Value, fresh bool) {
	g := m.globals[name]
	return g.value(), g.changedIn == m.runs
}

func (m *Machine) reserve(bytes int) error {
	if m.memory == nil {
		return nil
	}
	return m.memory.Reserve(bytes)
}

// A binding is a declaration with an owned value. Its variable is nil for a name that is not declared.
type binding struct {
	variable  *types.Variable
	value     builtin.Value
	changedIn int
}

// bind makes a global's key mean something new, and hands back what it meant.
func (m *Machine) bind(key string, b binding) (old binding) {
	g := m.global(key)
	old = binding{g.variable, g.value(), g.changedIn}
	g.replace(b.value)
	g.variable, g.typ, g.changedIn = b.variable, nil, b.changedIn
	delete(m.scope.Variables, key)
	if b.variable != nil {
		g.typ, g.mutable = b.variable.Type.Erased(), b.variable.Mutable
		m.scope.Variables[key] = b.variable
	}
	if old.variable != nil && (b.variable == nil || old.variable.Type != b.variable.Type) {
		m.generation++
	}
	return old
}
