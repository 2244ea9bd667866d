// Package types checks a syntax tree, and turns it into a typed Program.
//
// A file is checked in three passes: imports, structs and the heads of functions, which are visible everywhere; the
// other top-level statements in order; and last the bodies of functions, which thus see every top-level variable with
// its inferred type. An expression that has an error gets a nil type, which every rule accepts in silence, so that each
// mistake is reported once.
package types

import (
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// An Environment is what a file is checked against. Checking does not change it.
type Environment struct {
	Library *builtin.Library
	Earlier *Scope
	// Read gives the file that an import names.
	Read func(name string, importer *source.Source) (*source.Source, error)
}

// A compilation is what the checkers of a file and of the files that it imports share.
type compilation struct {
	env     Environment
	library *builtin.Library
	globals map[string]*Variable // by key
	hinted  map[*Variable]*builtin.Type
	// lenient is set for an editor, which wants the members even of an imported file that has errors.
	lenient bool
	loader
}

type checker struct {
	*compilation
	earlier *Scope // empty in a module
	home    string // starts the key of each global
	file    *syntax.File
	errors  source.Errors

	imports  []string
	files    []fileImport
	blocks   []map[string]*Variable // the top level first
	below    map[string]source.Span // every top-level let and var, to explain a use above one
	assumed  map[string]*Variable   // names that were assigned without a declaration
	unseen   map[string]string      // why a name that is declared nearby means nothing here
	bodies   []func()               // what the last pass checks
	within   *Variable              // the function being checked, or nil
	closures []*openClosure         // those around the place, the outermost first
	loops    int
	probe    probe
	info     *Info // nil unless an editor asks, and in an imported file

	comments  map[syntax.Expr]source.Span // by the operand that each follows
	divisions []*source.Site
	// asking is set for the expression of a question, in which every module and type can be named.
	asking bool
	// quiet is set for code that will not run, whose errors are only counted.
	quiet bool
}

// Check checks a file, and those that it imports. The Program is usable only if the file had no syntax errors and there
// are none of these. What the checker learns about the file goes into info, unless that is nil.
func Check(file *syntax.File, env Environment, info *Info) (*Program, []*source.Error) {
	c := newChecker(file, env)
	if info != nil {
		c.info, c.lenient = info, true
		info.mentions, info.callees = make([]Mention, 0, file.Names), make([]Callee, 0, file.Names/3)
	}
	program := c.program()
	if last := len(program.Stmts) - 1; last >= 0 && !file.HidesResult {
		if stmt, ok := program.Stmts[last].(*Evaluate); ok && stmt.X.Type() != builtin.UnitType {
			program.Stmts[last] = &Return{Span: stmt.Span, Value: convert(stmt.X, builtin.AnyType)}
		}
	}
	program.Modules, program.Hinted, program.Globals = c.toRun, c.hinted, c.globals
	for _, module := range c.toRun {
		program.Divisions = append(program.Divisions, module.Program.Divisions...)
	}
	return program, append(c.moduleErrors, c.errors.List...)
}

// TypeOf gives the type of an expression that a user asks about, or else its first error.
func TypeOf(e syntax.Expr, src *source.Source, env Environment) (*builtin.Type, error) {
	c := newChecker(&syntax.File{Source: src}, env)
	c.asking = true
	t := c.expr(e, nil).Type()
	if len(c.errors.List) > 0 {
		return nil, &source.Error{Kind: c.errors.List[0].Kind, Message: c.errors.List[0].Message}
	}
	return t, nil
}

func newChecker(file *syntax.File, env Environment) *checker {
	shared := &compilation{
		env: env, library: env.Library, globals: map[string]*Variable{}, hinted: map[*Variable]*builtin.Type{},
		loader: loader{modules: map[string]*Module{}, open: []*source.Source{file.Source}},
	}
	return shared.checkerOf(file, env.Earlier, "")
}

func (shared *compilation) checkerOf(file *syntax.File, earlier *Scope, home string) *checker {
	c := &checker{
		compilation: shared, earlier: earlier, home: home, file: file, errors: source.Errors{Source: file.Source},
		blocks: []map[string]*Variable{{}}, below: map[string]source.Span{}, assumed: map[string]*Variable{},
		probe: probe{offset: -1}, comments: make(map[syntax.Expr]source.Span, len(file.Comments)),
	}
	for _, comment := range file.Comments {
		c.comments[comment.After] = comment.Span
	}
	return c
}

func (c *checker) program() *Program {
	stmts, structs := make([][]Stmt, len(c.file.Stmts)), map[int]*Variable{}
	for i, stmt := range c.file.Stmts {
		switch stmt := stmt.(type) {
		case *syntax.Import:
			c.importModule(stmt)
			stmts[i] = []Stmt{&Block{Span: stmt.Span}}
		case *syntax.ImportFile:
			stmts[i] = []Stmt{c.importFile(stmt)}
		case *syntax.Struct:
			structs[i] = c.structName(stmt)
		case *syntax.Declare:
			c.noteBelow(stmt.Pattern)
		}
	}
	for i, stmt := range c.file.Stmts {
		switch stmt := stmt.(type) {
		case *syntax.Struct:
			stmts[i] = c.structMembers(stmt, structs[i])
		case *syntax.Function:
			stmts[i] = c.function(stmt)
		}
	}
	for i, stmt := range c.file.Stmts {
		if stmts[i] == nil {
			stmts[i] = []Stmt{c.statement(stmt)}
		}
	}
	for _, check := range c.bodies {
		check()
	}
	slices.SortFunc(c.divisions, func(x, y *source.Site) int { return x.Start - y.Start })
	return &Program{Source: c.file.Source, Imports: c.imports, Stmts: slices.Concat(stmts...), Divisions: c.divisions}
}

// fail reports an error, unless a syntax error in the same statement may be its cause.
func (c *checker) fail(kind string, span source.Span, format string, args ...any) Expr {
	around := func(broken source.Span) bool { return broken.Start <= span.Start && span.Start < broken.End }
	if !slices.ContainsFunc(c.file.Broken, around) {
		c.errors.Add(kind, span, format, args...)
	}
	return invalid
}

func (c *checker) text(span source.Span) string { return c.file.Source.Text[span.Start:span.End] }
