package interp

import (
	"context"
	"maps"
	"slices"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/types"
)

// A run is one program on its way through a Machine.
type run struct {
	*thread
	source *source.Source
	// displaced holds what the names of the program's functions meant before. The functions can be called from the
	// start, but replace those for good only when the run reaches them.
	displaced map[string]binding
}

// Run runs a program, and gives its result as an owned value. With an error, which is a *source.Error, the statements
// before the one that failed keep their effects. A maxSteps of 0 is no limit, and the debugger may be nil.
func (m *Machine) Run(
	ctx context.Context, program *types.Program, env any, maxSteps int64, debugger Debugger,
) (builtin.Value, error) {
	m.runs++
	m.generation++
	t := &thread{machine: m, ctx: ctx, env: env, heap: &m.heap, steps: &allowance{limit: max(0, maxSteps)}, depth: -1}
	t.debugger, m.debugged = debugger, debugger != nil
	for v, hinted := range program.Hinted {
		v.Type = hinted
	}
	if err := t.runModules(program.Modules); err != nil {
		return builtin.Unit, err
	}
	for _, module := range program.Imports {
		m.scope.Imports[module] = true
	}
	result, failure := t.runProgram(program)
	if failure != nil {
		return builtin.Unit, failure
	}
	return result, nil
}

// runModules replaces all that some imported files declare, or if one of them fails, none of it.
func (t *thread) runModules(modules []*types.Module) (err *source.Error) {
	if len(modules) == 0 {
		return nil
	}
	m, earlierModules := t.machine, maps.Clone(t.machine.scope.Modules)
	unbindAll := func() map[string]binding {
		taken := map[string]binding{}
		for key := range m.scope.Variables {
			declares := func(module *types.Module) bool { return strings.HasPrefix(key, module.Home) }
			if slices.ContainsFunc(modules, declares) {
				taken[key] = m.bind(key, binding{})
			}
		}
		return taken
	}
	unwanted := unbindAll()
	for _, module := range modules {
		_, err = t.runProgram(module.Program)
		m.generation++
		if err != nil {
			earlier := unwanted
			unwanted, m.scope.Modules, err.Stack = unbindAll(), earlierModules, slices.Concat(module.Via, err.Stack)
			for key, b := range earlier {
				m.bind(key, b)
			}
			break
		}
		m.scope.Modules[module.Program.Source.Path] = module
	}
	for _, b := range unwanted {
		b.value.Release()
	}
	return err
}

func (t *thread) runProgram(program *types.Program) (builtin.Value, *source.Error) {
	r := &run{thread: t, source: program.Source, displaced: map[string]binding{}}
	r.hoist(program)
	defer r.abandon(program)
	result := builtin.Unit
	for _, stmt := range program.Stmts {
		var err error
		if result, err = r.statement(stmt); err != nil {
			failure := Classify(err)
			if failure.Site == nil {
				failure.Site = r.source.At(stmt.Where())
			}
			return builtin.Unit, failure
		}
	}
	return result, nil
}

func (r *run) hoist(program *types.Program) {
	m := r.machine
	for _, stmt := range program.Stmts {
		switch stmt := stmt.(type) {
		case *types.Function:
			v := stmt.Variable
			r.displaced[v.Key] = m.bind(v.Key, binding{v, v.Type.Wrap(m.compileFunction(r.source, stmt)), m.runs})
		case *types.Import:
			v := stmt.Variable
			r.displaced[v.Key] = m.bind(v.Key, binding{v, v.Type.Wrap(m.scope.Modules[v.Module]), m.runs})
		}
		for _, v := range declaredBy(stmt) {
			m.global(v.Key).pending = v.Type.Erased()
		}
	}
}

// declaredBy gives the variables of a let or a var.
func declaredBy(stmt types.Stmt) []*types.Variable {
	switch stmt := stmt.(type) {
	case *types.Declare:
		return []*types.Variable{stmt.Variable}
	case *types.Unpack:
		return stmt.Variables
	}
	return nil
}

// abandon undoes what hoist did for the declarations that the run did not reach.
func (r *run) abandon(program *types.Program) {
	for key, old := range r.displaced {
		r.machine.bind(key, old)
	}
	for _, stmt := range program.Stmts {
		for _, v := range declaredBy(stmt) {
			r.machine.global(v.Key).pending = nil
		}
	}
}

func (r *run) statement(stmt types.Stmt) (builtin.Value, error) {
	if err := r.ctx.Err(); err != nil {
		return builtin.Unit, err
	}
	switch stmt := stmt.(type) {
	case *types.Function:
		r.commit(stmt.Variable.Key, r.displaced[stmt.Variable.Key])
	case *types.Import:
		r.commit(stmt.Variable.Key, r.displaced[stmt.Variable.Key])
	case *types.Declare:
		v, err := r.evaluate(stmt.Span, stmt.Value)
		if err != nil {
			return builtin.Unit, err
		}
		r.declare(stmt.Variable, v)
	case *types.Unpack:
		all, err := r.evaluate(stmt.Span, stmt.Together(), stmt)
		defer all.Release()
		for i, v := range all.Parts() {
			r.declare(stmt.Variables[i], v.Retain())
		}
		return builtin.Unit, err
	case *types.Return:
		return r.evaluate(stmt.Span, stmt.Value)
	default:
		return builtin.Unit, r.perform(stmt)
	}
	return builtin.Unit, nil
}

func (r *run) declare(variable *types.Variable, v builtin.Value) {
	r.commit(variable.Key, r.machine.bind(variable.Key, binding{variable, v, r.machine.runs}))
}

// commit finishes a declaration. The defaults and methods of the old one go with it, unless they are declared again.
func (r *run) commit(key string, old binding) {
	old.value.Release()
	if old.variable != nil {
		for _, v := range old.variable.Dependents() {
			if r.machine.global(v.Key).variable == v {
				r.machine.bind(v.Key, binding{})
			}
		}
	}
	delete(r.displaced, key)
	r.machine.global(key).pending = nil
	if imports := r.machine.scope.Imports; imports[key] {
		imports[key] = false
	}
}

// evaluate gives the owned value of an expression of the statement at span, after any other statements.
func (r *run) evaluate(span source.Span, e types.Expr, stmts ...types.Stmt) (builtin.Value, error) {
	stmts = append(stmts, &types.Return{Span: span, Value: e})
	return r.run(r.compiler(e.Type()).finish(stmts...), nil, nil)
}

func (r *run) compiler(returns *builtin.Type) *compiler {
	c := r.machine.newCompiler(r.source, returns)
	c.fn.traced = r.debugger != nil
	return c
}

// perform runs a statement. If it loops, and nothing else can see its scalar globals meanwhile, they are passed to it
// as parameters, which are as fast as any local, and copied back however it ends.
func (r *run) perform(stmt types.Stmt) error {
	c := r.compiler(builtin.UnitType)
	if fn := c.finish(stmt); fn.traced || !loopsInPrivate(fn) {
		_, err := r.run(fn, nil, nil)
		return err
	}
	again := r.machine.newCompiler(r.source, builtin.UnitType)
	var held []*global
	var args []builtin.Value
	for v := range c.globals {
		if g := r.machine.global(v.Key); v.Type.IsScalar() && g.typ == v.Type {
			again.declare(v)
			again.fn.params = append(again.fn.params, v.Type)
			held, args = append(held, g), append(args, g.value())
		}
	}
	fn := again.finish(stmt)
	if err := r.prepare(fn, 0, 0); err != nil {
		return err // the registers never held the globals
	}
	_, err := r.run(fn, nil, args)
	for i, g := range held {
		if g.word != r.words[i] {
			g.word, g.changedIn = r.words[i], r.machine.runs
		}
	}
	return err
}

func loopsInPrivate(fn *function) bool {
	has := func(op opcode) bool {
		return slices.ContainsFunc(fn.code, func(in instruction) bool { return in.op == op })
	}
	return has(opStep) && !has(opCall) && !has(opCallRef) && !slices.ContainsFunc(fn.builtins, seesGlobals)
}

// seesGlobals reports whether a builtin may call back into the program, or look at the session.
func seesGlobals(site *builtinSite) bool {
	return site.signature.Record.Serial || slices.ContainsFunc(site.signature.Params, func(p builtin.Param) bool {
		return p.Types[0].Kind() == builtin.FunctionKind || p.Types[0] == builtin.NameType
	})
}
