// Package lang checks and runs Aner cells against globals that persist, and answers an editor's questions about
// them. It knows no tensor: host types, their methods and their operators all come from a builtin.Library.
//
// A cell passes through the packages syntax (scan, parse), types (check) and interp (compile, run). A kernel in it
// also passes through lower.
package lang

import (
	"context"
	"maps"
	"slices"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/interp"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
	"aner-kernel/internal/lang/types"
)

type (
	// A Source is the text of one file or cell.
	Source = source.Source
	// A Site is a place in a Source. A builtin's Call.Site is a *Site.
	Site = source.Site
	// An Error is a mistake in a program, or the reason why its run stopped.
	Error = source.Error
	// A Frame is a call that was in progress at an Error.
	Frame = source.Frame
	// A Program is a checked Source.
	Program = types.Program
	// A Debugger follows a run, and may stop it.
	Debugger = interp.Debugger
)

// The kinds of Error.
const (
	SyntaxError   = source.SyntaxError
	NameError     = source.NameError
	TypeError     = source.TypeError
	RuntimeError  = source.RuntimeError
	LimitError    = source.LimitError
	Interrupted   = source.Interrupted
	InternalError = source.InternalError
)

// A Machine holds the bindings of one notebook or program. It is not safe for concurrent use.
type Machine struct {
	Checker
	globals *interp.Machine
}

// NewMachine makes a Machine with no bindings. The memory limit may be nil.
func NewMachine(library *builtin.Library, memory builtin.Reserver) *Machine {
	globals := interp.NewMachine(memory)
	return &Machine{Checker: Checker{library: library, memory: memory, scope: globals.Scope()}, globals: globals}
}

// RunOptions are the settings of one Run.
type RunOptions struct {
	// Env is what builtins find in Call.Env.
	Env any
	// MaxSteps limits the loop passes and the calls of Aner functions; 0 is no limit.
	MaxSteps int64
	// Debugger follows the run, if it is not nil.
	Debugger Debugger
}

// Run runs the Program that Check last gave. The value is that of its last expression, which the caller must release,
// or Unit. The error is an *Error; the statements before the one that failed keep their effects.
func (m *Machine) Run(ctx context.Context, program *Program, options RunOptions) (builtin.Value, error) {
	return m.globals.Run(ctx, program, options.Env, options.MaxSteps, options.Debugger)
}

// Reset drops every binding and import.
func (m *Machine) Reset() { m.globals.Reset() }

// A Binding is a top-level variable, function, struct or imported file.
type Binding struct {
	Name     string
	Type     *builtin.Type
	Value    builtin.Value // borrowed until the binding changes
	Mutable  bool
	IsStruct bool  // the value is the function that makes one
	Fresh    bool  // the latest Run declared or changed it
	Site     *Site // of its declaration
}

// Bindings lists the bindings by name. A builtin may call it during a Run.
func (m *Machine) Bindings() []Binding {
	variables := m.globals.Scope().Variables
	bindings := make([]Binding, 0, len(variables))
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if v := variables[name]; v.Listed() {
			bindings = append(bindings, m.binding(v))
		}
	}
	return bindings
}

func (m *Machine) binding(v *types.Variable) Binding {
	value, fresh := m.globals.Value(v.Key)
	return Binding{
		Name: v.Name, Type: v.Type, Value: value, Mutable: v.Mutable, IsStruct: v.Struct != nil, Fresh: fresh, Site: v.Site,
	}
}

// Parses reports whether a text is free of syntax errors.
func Parses(text string) bool {
	if len(text) > MaxSourceBytes {
		return false
	}
	_, ok := syntax.ParseText(text)
	return ok
}

// Incomplete reports whether more lines could finish a text, and gives the indentation for the next one.
func Incomplete(text string) (incomplete bool, indent string) {
	if len(text) > MaxSourceBytes {
		return false, ""
	}
	if file, _ := syntax.ParseText(text); !file.Unfinished {
		return false, ""
	}
	// Brackets that open on one line, as in xs.map(fn(x) {, make one level.
	var open []int // the line of each
	scanner, line := syntax.NewScanner(text), 0
	for token := scanner.Next(); token.Kind != syntax.EndToken; token = scanner.Next() {
		if token.FirstOnLine {
			line++
		}
		switch token.Kind {
		case "(", "[", "{":
			open = append(open, line)
		case ")", "]", "}":
			open = open[:max(0, len(open)-1)]
		}
	}
	return true, strings.Repeat("    ", max(1, len(slices.Compact(open))))
}
