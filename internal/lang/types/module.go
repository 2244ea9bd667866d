package types

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// A Module is an imported file that has been checked.
type Module struct {
	Program *Program
	// Home starts the key of each of its globals.
	Home string
	// Via lists the imports that first led to it, the outermost first.
	Via []source.Frame

	members map[string]*Variable
	imports []fileImport
	flawed  bool // it has errors, and only an editor sees it
}

func homeOf(src *source.Source) string { return src.Path + "\x00" }

func (m *Module) String() string { return m.Program.Source.Name }

type fileImport struct {
	name   string
	site   *source.Site
	module *Module
}

// unreadable stands for the path of a file that could not be imported.
const unreadable = "?"

// ImportFailed reports whether it names a file that could not be imported.
func (v *Variable) ImportFailed() bool { return v.Module == unreadable }

// ModuleType is the type of an imported file's name, whose value is its Module. No expression has it.
var ModuleType = &builtin.Type{Name: "module"}

// A loader reads each imported file once.
type loader struct {
	modules      map[string]*Module // by path; nil for one that has errors
	open         []*source.Source   // the files being checked, the outermost first
	via          []source.Frame     // the imports among those
	toRun        []*Module
	moduleErrors []*source.Error
}

func (c *checker) importFile(stmt *syntax.ImportFile) Stmt {
	name := stmt.Alias
	if name == nil {
		base := filepath.Base(stmt.File.Text)
		name = &syntax.Name{Span: stmt.File.Span, Text: strings.TrimSuffix(base, filepath.Ext(base))}
	}
	site := c.file.Source.At(stmt.Span)
	module, err := c.loadModule(stmt.File.Text, site)
	v := c.variable(name, ModuleType, false)
	c.mention(&syntax.Name{Span: stmt.File.Span, Text: name.Text}, Referent{Variable: v})
	switch token := syntax.NewScanner(name.Text).Next(); {
	case err != nil && c.isLibrary(stmt.File.Text):
		c.fail(source.NameError, stmt.File.Span, "quotes are for a file of your own; write import aner.%s",
			strings.TrimPrefix(stmt.File.Text, "aner."))
	case err != nil:
		kind := source.NameError
		if known, ok := errors.AsType[*source.Error](err); ok {
			kind = known.Kind
		}
		c.fail(kind, stmt.File.Span, "%v", err)
	case token.Kind != syntax.NameToken || token.Text != name.Text:
		c.fail(source.NameError, stmt.File.Span, "%.40q cannot be a name; give the module one, as in import %.80s as helpers",
			name.Text, c.text(stmt.File.Span))
	}
	if v.Module = unreadable; module != nil {
		v.Module, c.files = module.Program.Source.Path, append(c.files, fileImport{stmt.File.Text, site, module})
	}
	if first := c.blocks[0][v.Name]; first != nil && first.Module == v.Module {
		return &Block{Span: stmt.Span}
	}
	c.declare(v)
	return &Import{Span: stmt.Span, Variable: v}
}

func (c *checker) isLibrary(name string) bool {
	return slices.Contains(c.library.ModuleNames(), strings.TrimPrefix(name, "aner."))
}

// loadModule gives the module that has run before, unless it or anything that it imports has changed. It gives nil for
// one whose errors it has recorded.
func (shared *compilation) loadModule(name string, site *source.Site) (*Module, error) {
	shared.via = append(shared.via, source.Frame{Site: site})
	defer func() { shared.via = shared.via[:len(shared.via)-1] }()
	src, err := shared.env.Read(name, site.Source)
	if err != nil {
		return nil, err
	}
	if first := slices.IndexFunc(shared.open, func(s *source.Source) bool { return s.Path == src.Path }); first >= 0 {
		var names []string
		for _, file := range append(slices.Clone(shared.open[first:]), src) {
			names = append(names, file.Name)
		}
		return nil, errors.New("the imports go round in a cycle: " + strings.Join(names, " → ") +
			"; move what they share into a file of its own")
	}
	module, isLoaded := shared.modules[src.Path]
	if !isLoaded {
		shared.open = append(shared.open, src)
		if module = shared.env.Earlier.Modules[src.Path]; !shared.isUnchanged(module, src) {
			module = shared.checkModule(src)
		}
		shared.open, shared.modules[src.Path] = shared.open[:len(shared.open)-1], module
	}
	return module, nil
}

func (shared *compilation) isUnchanged(module *Module, src *source.Source) bool {
	if module == nil || module.flawed || module.Program.Source.Text != src.Text {
		return false
	}
	for _, imported := range module.imports {
		if now, _ := shared.loadModule(imported.name, imported.site); now != imported.module {
			return false
		}
	}
	return true
}

func (shared *compilation) checkModule(src *source.Source) *Module {
	file, mistakes := syntax.Parse(src)
	c := shared.checkerOf(file, &Scope{}, homeOf(src))
	module := &Module{Program: c.program(), Home: c.home, Via: slices.Clone(shared.via), members: c.blocks[0], imports: c.files}
	mistakes = append(mistakes, c.errors.List...)
	slices.SortStableFunc(mistakes, func(x, y *source.Error) int { return x.Site.Start - y.Site.Start })
	for _, mistake := range mistakes {
		mistake.Stack = module.Via
	}
	shared.moduleErrors = append(shared.moduleErrors, mistakes...)
	if module.flawed = mistakes != nil; module.flawed && !shared.lenient {
		return nil
	}
	shared.toRun = append(shared.toRun, module)
	return module
}

// module gives the latest version of a file that has been imported, or nil after an error.
func (c *checker) module(path string) *Module {
	if module, isLoaded := c.modules[path]; isLoaded {
		return module
	}
	return c.env.Earlier.Modules[path]
}

// exported finds a member of the module that a variable names. It gives nil after an error.
func (c *checker) exported(alias *Variable, name *syntax.Name) *Variable {
	module := c.module(alias.Module)
	if module == nil || name.Text == "" {
		return nil
	}
	candidates := func() []Candidate { return c.moduleMemberCandidates(module) }
	c.offer(name, candidates)
	v := module.members[name.Text]
	c.mention(name, Referent{Variable: v})
	if v == nil && module.flawed {
		return nil
	} else if v == nil {
		c.fail(source.NameError, name.Span, "the module %s has no member %s%s", alias.Name, name.Text,
			c.suggestOrList(alias.Name, name.Text, candidates))
	} else if why := whyPrivate(v); why != "" {
		c.fail(source.NameError, name.Span, "%s.%s is private to its file, since %s", alias.Name, name.Text, why)
		return nil
	}
	return v
}

func whyPrivate(v *Variable) string {
	switch {
	case strings.HasPrefix(v.Name, "_"):
		return "its name starts with _"
	case v.Mutable:
		return "it is a var; declare it with let, or add a function there that gives it"
	case v.Module != "":
		return "it is an import; import that file here too"
	}
	return ""
}

func (c *checker) moduleMember(alias *Variable, e *syntax.Select) meaning {
	if v := c.exported(alias, e.Member); v != nil {
		return meaning{value: c.load(v, e.Span)}
	}
	return meaningless
}

func (c *checker) moduleType(alias *Variable, name *syntax.Name) *builtin.Type {
	v := c.exported(alias, name)
	c.offer(name, func() []Candidate {
		return slices.DeleteFunc(c.membersOf(alias), func(member Candidate) bool { return member.Kind != "type" })
	})
	if v != nil && v.Struct != nil {
		return v.Struct.Type
	} else if v != nil && v.Type != nil {
		c.fail(source.TypeError, name.Span, "%s.%s is %s, not a type", alias.Name, name.Text, a(v.Type))
	}
	return nil
}

func (c *checker) moduleMemberCandidates(module *Module) (candidates []Candidate) {
	if module == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(module.members)) {
		if v := module.members[name]; whyPrivate(v) == "" {
			candidates = append(candidates, c.candidate(v))
		}
	}
	return candidates
}

// inOwnModules is the fix for a member of an imported file that is named without its module.
func (c *checker) inOwnModules(name string) string {
	if !c.suggests() {
		return ""
	}
	for _, found := range c.variableCandidates() {
		if module := c.module(found.Variable.Module); module != nil && module.members[name] != nil {
			return "; did you mean " + found.Name + "." + name + "?"
		}
	}
	return ""
}

// asOwnModule is the fix for the name of a file that is not imported, or is by another name.
func (c *checker) asOwnModule(name string) string {
	if !c.suggests() {
		return ""
	}
	src, err := c.env.Read(name+".aner", c.file.Source)
	if err != nil || src.Path == c.file.Source.Path {
		return ""
	}
	for _, found := range c.variableCandidates() {
		if found.Variable.Module == src.Path {
			return "; " + name + ".aner is imported as " + found.Name
		}
	}
	return `; add import "` + name + `.aner"`
}
