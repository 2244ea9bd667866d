package builtin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Library is every builtin that a program can use, indexed. It never changes, and is safe for concurrent use.
type Library struct {
	modules    map[string]*Namespace
	types      map[string]*Type
	methods    map[*Type]*Namespace
	statics    map[*Type]*Namespace
	operators  *Namespace
	qualifiers map[string]*Namespace
	launcher   *Launcher
}

// A Namespace holds the members of a module, or the methods or static methods of a type. A nil one is empty.
type Namespace struct {
	Name string
	Help string
	// Types lists the types that a module declares.
	Types []*Type
	// Signatures lists what was declared in it, in order. A module's include its methods and operators.
	Signatures []*Signature

	members       map[string][]*Signature
	unimplemented []string
}

// Lookup gives the signatures of a member.
func (n *Namespace) Lookup(name string) []*Signature {
	if n == nil {
		return nil
	}
	return n.members[name]
}

// Names gives the names of the members, sorted.
func (n *Namespace) Names() []string {
	if n == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(n.members))
}

// Unimplemented reports whether Aner has a member of this name that this implementation lacks.
func (n *Namespace) Unimplemented(name string) bool {
	return n != nil && slices.Contains(n.unimplemented, name)
}

func newNamespace(name string) *Namespace {
	return &Namespace{Name: name, members: map[string][]*Signature{}}
}

// NewLibrary parses and indexes the records of the modules. An error is a mistake in a record.
func NewLibrary(modules ...Module) (*Library, error) {
	l := &Library{
		modules:    map[string]*Namespace{},
		types:      map[string]*Type{},
		methods:    map[*Type]*Namespace{},
		statics:    map[*Type]*Namespace{},
		operators:  newNamespace(""),
		qualifiers: map[string]*Namespace{},
	}
	language := Module{Types: []*Type{
		UnitType, IntType, FloatType, BoolType, StringType, ListType, DictionaryType, ResultType, AnyType,
	}, TypeAliases: map[string]*Type{"Real": FloatType}}
	for _, module := range append([]Module{language}, modules...) {
		if err := l.addModule(module); err != nil {
			return nil, err
		}
	}
	for _, module := range modules {
		for i := range module.Records {
			if err := l.addRecord(l.modules[module.Name], &module.Records[i], &module); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}

func (l *Library) addModule(module Module) error {
	space := l.modules[module.Name]
	if space == nil {
		space = newNamespace(module.Name)
		l.modules[module.Name] = space
	}
	if module.Qualifier != "" {
		space = newNamespace(module.Qualifier)
		l.qualifiers[space.Name] = space
	}
	space.Help, l.launcher = cmp.Or(space.Help, module.Help), cmp.Or(l.launcher, module.Launcher)
	space.unimplemented = append(space.unimplemented, module.Unimplemented...)
	space.Types = append(space.Types, module.Types...)
	for _, t := range module.Types {
		if l.types[t.Name] != nil {
			return fmt.Errorf("the type %s is declared twice", t)
		}
		l.types[t.Name] = t
		l.methods[t] = newNamespace(t.Name)
		l.statics[t] = newNamespace(t.Name)
	}
	maps.Copy(l.types, module.TypeAliases)
	return nil
}

func (l *Library) addRecord(module *Namespace, record *Record, declared *Module) error {
	if record.Run == nil {
		return fmt.Errorf("the builtin %q has no implementation", record.Signature)
	}
	first := len(module.Signatures)
	for overload, line := range strings.Split(strings.TrimSpace(record.Signature), "\n") {
		signature, err := parseSignature(strings.TrimSpace(line), cmp.Or(declared.Qualifier, module.Name), l.types)
		if err != nil {
			return fmt.Errorf("the signature %q: %w", line, err)
		}
		signature.Record, signature.Overload = record, overload
		if record.Items != nil {
			signature.Returns = signature.Returns.Of(Hinted(record.Items))
		}
		signature.Pure = declared.Pure && !record.Serial && !record.Impure
		for i, param := range signature.Params {
			signature.Params[i].Aliases = declared.Aliases[param.Name]
			signature.Pure = signature.Pure && param.Name != "path"
		}
		space := l.namespaceOf(signature, module)
		space.members[signature.Name] = append(space.members[signature.Name], signature)
		module.Signatures = append(module.Signatures, signature)
		if space != module {
			space.Signatures = append(space.Signatures, signature)
		}
	}
	indexParams(module.Signatures[first:])
	return nil
}

func (l *Library) namespaceOf(signature *Signature, module *Namespace) *Namespace {
	switch signature.Form {
	case MethodForm:
		return l.methods[l.types[signature.Owner]]
	case StaticForm:
		return l.statics[l.types[signature.Owner]]
	case OperatorForm:
		return l.operators
	default:
		return cmp.Or(l.qualifiers[signature.Owner], module)
	}
}

// Module gives the module of "import aner.name", or nil. The module "" holds what needs no import.
func (l *Library) Module(name string) *Namespace { return l.modules[name] }

// ModuleNames gives the names that can be imported, sorted.
func (l *Library) ModuleNames() []string { return slices.Sorted(maps.Keys(l.modules))[1:] }

// Qualifier gives the members of a name such as thread, or nil.
func (l *Library) Qualifier(name string) *Namespace { return l.qualifiers[name] }

// QualifierNames gives those names, sorted.
func (l *Library) QualifierNames() []string { return slices.Sorted(maps.Keys(l.qualifiers)) }

// Launcher gives nil if no module has one.
func (l *Library) Launcher() *Launcher { return l.launcher }

// Type gives the type of a name, or nil.
func (l *Library) Type(name string) *Type { return l.types[name] }

// TypeNames gives the names of all types, sorted.
func (l *Library) TypeNames() []string { return slices.Sorted(maps.Keys(l.types)) }

// Methods gives the methods of a type.
func (l *Library) Methods(t *Type) *Namespace {
	if t.kind == ResultKind {
		t = ResultType
	}
	return l.methods[t.Erased()]
}

// Statics gives the static methods of a type.
func (l *Library) Statics(t *Type) *Namespace { return l.statics[t] }

// Operator gives the signatures of an operator on host types, such as "+" or "[]".
func (l *Library) Operator(symbol string) []*Signature { return l.operators.Lookup(symbol) }
