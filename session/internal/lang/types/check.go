// Package types checks a syntax tree, and turns it into a typed Program.
//
// A file is checked in three passes: imports and the heads of functions, which are visible everywhere; the other
// top-level statements in order; and last the bodies of functions, which thus see every top-level variable with its
// inferred type. An expression that has an error gets a nil type, which every rule accepts in silence, so that each
// mistake is reported once.
package types

import (
	"slices"
	"strings"

	"aner-kernel/session/internal/lang/builtin"
	"aner-kernel/session/internal/lang/source"
	"aner-kernel/session/internal/lang/syntax"
)

type checker struct {
	library *builtin.Library
	earlier *Scope
	file    *syntax.File
	errors  source.Errors

	imports []string
	blocks  []map[string]*Variable // the top level first
	below   map[string]source.Span // every top-level let and var, to explain a use above one
	within  *Variable              // the function being checked, or nil
	loops   int
	probe   probe
}

// Check checks a file against what earlier cells left, which it does not change. The Program is usable only if the
// file had no syntax errors and there are none of these.
func Check(file *syntax.File, library *builtin.Library, earlier *Scope) (*Program, []*source.Error) {
	c := newChecker(file, library, earlier)
	return c.program(), c.errors.List
}

func newChecker(file *syntax.File, library *builtin.Library, earlier *Scope) *checker {
	return &checker{
		library: library, earlier: earlier, file: file, errors: source.Errors{Source: file.Source},
		blocks: []map[string]*Variable{{}}, below: map[string]source.Span{}, probe: probe{offset: -1},
	}
}

func (c *checker) program() *Program {
	stmts := make([]Stmt, len(c.file.Stmts))
	for i, stmt := range c.file.Stmts {
		switch stmt := stmt.(type) {
		case *syntax.Import:
			c.importModule(stmt)
			stmts[i] = &Block{Span: stmt.Span}
		case *syntax.Function:
			stmts[i] = c.functionHead(stmt)
		case *syntax.Declare:
			c.below[stmt.Name.Text] = stmt.Name.Span
		}
	}
	for i, stmt := range c.file.Stmts {
		if stmts[i] == nil {
			stmts[i] = c.statement(stmt)
		}
	}
	for i, stmt := range c.file.Stmts {
		if declaration, ok := stmt.(*syntax.Function); ok {
			c.functionBody(declaration, stmts[i].(*Function))
		}
	}
	if last := len(stmts) - 1; last >= 0 && !c.file.HidesResult {
		if stmt, ok := stmts[last].(*Evaluate); ok && stmt.X.Type() != builtin.UnitType {
			stmts[last] = &Return{Span: stmt.Span, Value: convert(stmt.X, builtin.AnyType)}
		}
	}
	return &Program{Source: c.file.Source, Imports: c.imports, Stmts: stmts}
}

// fail reports an error, unless a syntax error in the same statement may be its cause.
func (c *checker) fail(kind string, span source.Span, format string, args ...any) Expr {
	around := func(broken source.Span) bool { return broken.Start <= span.Start && span.Start < broken.End }
	if !slices.ContainsFunc(c.file.Broken, around) {
		c.errors.Add(kind, span, format, args...)
	}
	return invalid
}

func (c *checker) importModule(stmt *syntax.Import) {
	names := make([]string, len(stmt.Path))
	for i, name := range stmt.Path {
		names[i] = name.Text
	}
	c.offer(stmt.Path[0], func() []Candidate { return []Candidate{{Name: "aner", Kind: "keyword"}} })
	last := stmt.Path[len(stmt.Path)-1]
	if len(names) == 2 {
		c.offer(last, c.moduleCandidates)
	}
	exists := last.Text != "" && c.library.Module(last.Text) != nil
	if exists && !slices.Contains(c.imports, last.Text) {
		c.imports = append(c.imports, last.Text)
	}
	switch wellFormed := len(names) == 2 && names[0] == "aner"; {
	case exists && wellFormed:
	case exists:
		c.fail(source.NameError, stmt.Span, "write import aner.%s", last.Text)
	case c.library.Module("").Unimplemented(last.Text):
		c.unimplemented(last.Span, "aner."+last.Text)
	default:
		advice := c.suggest(last.Text, c.moduleCandidates)
		if advice == "" {
			advice = "; the modules are aner." + strings.Join(c.library.ModuleNames(), ", aner.")
		}
		c.fail(source.NameError, last.Span, "there is no module %s%s", strings.Join(names, "."), advice)
	}
}

func (c *checker) unimplemented(span source.Span, name string) {
	c.fail(source.NameError, span, "%s is part of Aner, but is not implemented here", name)
}

func (c *checker) functionHead(declaration *syntax.Function) *Function {
	name := declaration.Name
	signature := &builtin.Signature{Name: name.Text, Returns: builtin.UnitType}
	function := &Function{Span: declaration.Span}
	var paramTypes []*builtin.Type
	var paramTexts []string
	for _, param := range declaration.Params {
		t := c.typ(param.Type)
		paramTypes = append(paramTypes, t)
		paramTexts = append(paramTexts, param.Name.Text+": "+c.text(param.Type.Span))
		signature.Params = append(signature.Params, builtin.Param{Name: param.Name.Text, Types: []*builtin.Type{t}})
		function.Params = append(function.Params, c.variable(param.Name, t, true))
	}
	signature.Text = "fn " + name.Text + "(" + strings.Join(paramTexts, ", ") + ")"
	if declaration.Returns != nil {
		signature.Returns = c.typ(declaration.Returns)
		signature.Text += " -> " + c.text(declaration.Returns.Span)
	}
	function.Variable = c.variable(name, functionType(paramTypes, signature.Returns), false)
	if declaration.Body == nil {
		function.Variable.Type = nil
	} else {
		function.Variable.Signature = signature
	}
	c.declare(function.Variable)
	return function
}

func (c *checker) functionBody(declaration *syntax.Function, function *Function) {
	if declaration.Body == nil {
		return
	}
	outerFunction, outerLoops := c.within, c.loops
	c.within, c.loops = function.Variable, 0
	function.Body = c.block(declaration.Body, function.Params...)
	c.within, c.loops = outerFunction, outerLoops

	returns := function.Variable.Signature.Returns
	brokenInside := slices.ContainsFunc(c.file.Broken, func(b source.Span) bool {
		return declaration.Start <= b.Start && b.Start < declaration.End
	})
	if returns != nil && returns != builtin.UnitType && !brokenInside && !terminates(function.Body) {
		c.fail(source.TypeError, declaration.Name.Span,
			"%s must return %s, but can reach its end without a return statement", declaration.Name.Text, a(returns))
	}
}

func (c *checker) text(span source.Span) string { return c.file.Source.Text[span.Start:span.End] }

func (c *checker) variable(name *syntax.Name, t *builtin.Type, mutable bool) *Variable {
	v := &Variable{Name: name.Text, Type: t, Mutable: mutable, Site: c.file.Source.At(name.Span)}
	if name.Start == c.probe.offset {
		c.probe.found.Declared = v
	}
	return v
}

// declare adds a variable to the innermost block.
func (c *checker) declare(v *Variable) {
	if v.Name == "" {
		return
	}
	block := c.blocks[len(c.blocks)-1]
	if first := block[v.Name]; first != nil {
		second := v
		if second.Site.Start < first.Site.Start {
			first, second = second, first
		}
		c.fail(source.NameError, second.Site.Span,
			"%s is already declared in this block, on line %d; choose another name, or assign to a var",
			v.Name, first.Site.Line())
	}
	v.Global = len(c.blocks) == 1
	block[v.Name] = v
}

// lookup finds a variable, and says whether an earlier cell declared it.
func (c *checker) lookup(name string) (v *Variable, earlier bool) {
	for _, block := range slices.Backward(c.blocks) {
		if v := block[name]; v != nil {
			return v, false
		}
	}
	return c.earlier.Variables[name], true
}

func (c *checker) imported(module string) bool {
	_, earlier := c.earlier.Imports[module]
	return earlier || slices.Contains(c.imports, module)
}
