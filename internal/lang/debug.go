package lang

import (
	"maps"
	"slices"
	"strings"

	"aner-kernel/internal/lang/interp"
	"aner-kernel/internal/lang/syntax"
	"aner-kernel/internal/lang/types"
)

// Idle gives what a debugger looks at between runs.
func (m *Machine) Idle(env any) interp.Stop { return m.globals.Idle(env) }

// Expression checks and compiles an expression as if it stood in a source, with some locals in scope.
func (m *Machine) Expression(text string, within *Source, locals []*types.Variable) (interp.Expression, error) {
	src := &Source{Text: text}
	if err := m.admitSource(src); err != nil {
		return interp.Expression{}, err
	}
	file, mistakes := syntax.Parse(src)
	if len(mistakes) > 0 {
		return interp.Expression{}, mistakes[0]
	}
	var only *syntax.Evaluate
	if len(file.Stmts) == 1 {
		only, _ = file.Stmts[0].(*syntax.Evaluate)
	}
	if only == nil {
		const message = "the debugger evaluates one expression; it does not declare or assign"
		return interp.Expression{}, &Error{Kind: SyntaxError, Message: message}
	}
	checked, mistake := types.CheckInFrame(file, only.X, m.environment(), within, locals)
	if mistake != nil {
		return interp.Expression{}, mistake
	}
	return m.globals.Compile(src, checked), nil
}

// BindingsIn lists the bindings of an imported file, or for any other source gives Bindings.
func (m *Machine) BindingsIn(src *Source) (bindings []Binding) {
	own := m.globals.Scope().GlobalsOf(src)
	if len(own) == 0 {
		return m.Bindings()
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		bindings = append(bindings, m.binding(own[name]))
	}
	return bindings
}

// Modules gives the imported files that have run, by path.
func (m *Machine) Modules() (files []*Source) {
	for _, module := range m.globals.Scope().Modules {
		files = append(files, module.Program.Source)
	}
	slices.SortFunc(files, func(a, b *Source) int { return strings.Compare(a.Path, b.Path) })
	return files
}
