package types

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// A Scope holds what earlier cells left.
type Scope struct {
	// Variables holds every global by its key.
	Variables map[string]*Variable
	// Imports has a key for each imported module. It is true while the import is newer than a variable of that name.
	Imports map[string]bool
	// Modules holds, by its path, each imported file that has run.
	Modules map[string]*Module

	hinted map[*Variable]*builtin.Type // what Assume keeps, where a run changes the variables themselves
}

// NewScope makes an empty Scope.
func NewScope() *Scope {
	return &Scope{
		Variables: map[string]*Variable{}, Imports: map[string]bool{}, Modules: map[string]*Module{},
		hinted: map[*Variable]*builtin.Type{},
	}
}

// Assume adds what a program would leave if it ran to its end. The program may have errors, and does not change.
func (s *Scope) Assume(program *Program) {
	for _, module := range program.Modules {
		s.Modules[module.Program.Source.Path] = module
	}
	for _, name := range program.Imports {
		s.Imports[name] = true
	}
	for key, v := range program.Globals {
		if s.Variables[key] = v; s.Imports[key] {
			s.Imports[key] = false
		}
	}
	maps.Copy(s.hinted, program.Hinted)
}

// A Variable is a declared name: a let, a var, a parameter, a function, a struct or an imported file.
type Variable struct {
	Name    string
	Type    *builtin.Type // nil after an error in the declaration
	Mutable bool
	Site    *source.Site
	// Key tells a global from every other, and is empty for a local. It is the Name, unless the global belongs to a
	// module, is a method or is a default.
	Key string

	// Signature is set for a declared function, whose parameters have names.
	Signature *builtin.Signature
	// Struct is set for the function that makes a struct.
	Struct *Struct
	// Kernel is set for a kernel.
	Kernel *Kernel
	// Function is the code of a declared function or kernel, or of the closure that a top-level let names.
	Function *Function
	// Constant is the value of a top-level let, if that is computed from constants alone.
	Constant Expr
	// Assigned is set for a local that some statement assigns.
	Assigned bool
	// Module is the path of the file that an import has named so.
	Module string

	defaults map[int]*Variable // by position, the function that gives each
	isField  bool              // of a struct, or it is a part of a tuple
	isLabel  bool              // it is a field, or a parameter of a declared function
	inLoop   bool              // it is the variable of a for
	block    int               // the index of its block
	shares   *Variable         // an earlier name of the same container, which keeps the hint for both
}

// Read gives the expression that reads the variable.
func (v *Variable) Read(span source.Span) Expr { return &Load{node: node{v.Type, span}, Variable: v} }

// Listed reports whether a cell can name a global as it is.
func (v *Variable) Listed() bool { return v.Key == v.Name }

// CanBeImported reports whether another file could name it: as a global, a member, or the label of an argument.
func (v *Variable) CanBeImported() bool { return v.Module == "" && (v.Key != "" || v.isLabel) }

// Dependents gives the globals that were declared with this one: its defaults, and its methods with theirs.
func (v *Variable) Dependents() []*Variable {
	all := slices.Collect(maps.Values(v.defaults))
	if v.Struct != nil {
		for _, method := range v.Struct.methods {
			all = append(append(all, method), method.Dependents()...)
		}
	}
	return all
}

func (c *checker) variable(name *syntax.Name, t *builtin.Type, mutable bool) *Variable {
	v := &Variable{Name: name.Text, Type: t, Mutable: mutable, Site: c.file.Source.At(name.Span)}
	c.mention(name, Referent{Variable: v})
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
		if block[v.Name].Struct != nil && v.Struct == nil {
			return // its methods and its uses would be further errors
		}
	}
	if block[v.Name], v.block = v, len(c.blocks)-1; v.block == 0 {
		v.Key = c.home + v.Name
		c.globals[v.Key] = v
	}
}

// topLevel finds a name whatever locals hide it.
func (c *checker) topLevel(name string) *Variable {
	return cmp.Or(c.blocks[0][name], c.earlier.Variables[name])
}

// load reads a variable, which each closure between here and its declaration must copy.
func (c *checker) load(v *Variable, span source.Span) Expr {
	if v.Site.Source != c.file.Source && !c.isCurrent(v.Type, v, span) {
		return invalid
	}
	for _, closure := range c.closures {
		if closure.copies(v) && !closure.copied[v] {
			closure.Captures, closure.copied[v] = append(closure.Captures, v), true
			closure.Copies = append(closure.Copies, v.Read(closure.Function.Span))
		}
	}
	return &Load{node: node{c.typeOf(v), span}, Variable: v}
}

func (c *checker) lookup(name string) *Variable {
	for _, block := range slices.Backward(c.blocks) {
		if v := block[name]; v != nil {
			return v
		}
	}
	return cmp.Or(c.earlier.Variables[name], c.assumed[name])
}

// declaredBelow reports whether a variable's declaration comes after a use, as it can for a use in a function.
func (c *checker) declaredBelow(v *Variable, use source.Span) bool {
	return v.Site.Source == c.file.Source && v.Site.Start > use.Start
}

func (c *checker) imported(module string) bool {
	_, earlier := c.earlier.Imports[module]
	return earlier || slices.Contains(c.imports, module)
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
	c.mention(last, Referent{Module: c.library.Module(last.Text)})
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
		c.fail(source.NameError, last.Span, "there is no module %s%s", strings.Join(names, "."), c.whyNoModule(names))
	}
}

func (c *checker) whyNoModule(names []string) string {
	path := strings.TrimSuffix(strings.Join(names, "/"), "/aner")
	first, last := names[0], path[strings.LastIndexByte(path, '/')+1:]
	own := `a file of your own is imported as in import "` + strings.TrimPrefix(path, "aner/") + `.aner"`
	fix := cmp.Or(habit(first, ""), habit(last, ""), c.suggest(last, c.moduleCandidates))
	if _, err := c.env.Read(path+".aner", c.file.Source); err == nil {
		fix = "; " + own
	} else if fix != "" {
		return fix
	}
	c.assumed[last] = &Variable{Name: last, Site: c.file.Source.At(source.Span{})} // its uses are no further errors
	return cmp.Or(fix, "; the modules are aner."+strings.Join(c.library.ModuleNames(), ", aner.")+", and "+own)
}

func (c *checker) unimplemented(span source.Span, name string) {
	c.fail(source.NameError, span, "%s is part of Aner, but is not implemented here%s",
		name, habit(strings.TrimPrefix(name, "aner."), ""))
}
