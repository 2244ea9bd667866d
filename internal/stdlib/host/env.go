// Package host is what Aner's modules share: the state of a session that builtins see, Dev mode's watching, the
// descriptor of a host type, and the Tensor type.
package host

import (
	"context"
	"iter"
	"runtime"
	"runtime/debug"
	"slices"

	"aner-kernel/devices"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

// An Env is the state that builtins share. A session owns one, and each parallel worker has one of its own.
type Env struct {
	Session
	// NN holds the profile, and runs every tensor operation.
	NN *tensor.Context
	// Console receives the output of the running cell.
	Console Console
	// Dev is set in Dev mode. SetDev changes it.
	Dev bool
	// Interrupted is the model that the latest fit left when it failed, or absent.
	Interrupted builtin.Value
	// Debugger is nil unless the running cell has one.
	Debugger Debugger

	report *report.Report // of the running cell; nil in a worker
	// onWarning, if not nil, hears of each entry of the report as it first arises.
	onWarning func(report.Warning)
	// raised holds each code of level warning since the start or the last reset.
	raised  []string
	watched watched
}

// A Session is what builtins ask of the session that owns an Env.
type Session struct {
	// Bindings gives the top-level names with their borrowed values.
	Bindings iter.Seq2[string, builtin.Value]
	// Help describes a name, or everything if the name is empty.
	Help func(name string) (render.View, error)
	// Locate says where a site lies.
	Locate func(report.Site) report.Location
}

// A Debugger says what it is waiting for, so that builtins leave out the shortcuts that would hide it.
type Debugger interface {
	AwaitsLine() bool
	AwaitsError() bool
}

// A Console is where a cell meets its user.
type Console interface {
	Print(text string)
	Display(view render.View) error
	// Live gives a function that shows a view at its first call, and replaces it at each later one.
	Live() func(view render.View, final bool) error
	Input(ctx context.Context, prompt string) (string, error)
}

// NewEnv returns the state of a new session. It supplies the options' Report itself.
func NewEnv(session Session, options tensor.Options) *Env {
	e := &Env{Session: session}
	e.report = &report.Report{Locate: session.Locate, OnFirst: e.noteWarning}
	options.Report = e.report
	e.NN = tensor.NewContext(options)
	return e
}

func (e *Env) noteWarning(warning report.Warning) {
	if code := string(warning.Code); warning.Level == report.LevelWarning && !slices.Contains(e.raised, code) {
		e.raised = append(e.raised, code)
	}
	if e.onWarning != nil {
		e.onWarning(warning)
	}
}

// BeginCell directs output to a console. onWarning may be nil.
func (e *Env) BeginCell(console Console, onWarning func(report.Warning)) {
	e.Console, e.onWarning = console, onWarning
}

// EndCell gives the cell's warnings, and lets go of all that belongs to the cell.
func (e *Env) EndCell() []report.Warning {
	e.Console, e.onWarning = nil, nil
	e.watched.clear()
	e.NN.SetCancel(context.Background())
	e.NN.SetSite(nil)
	return e.withoutRebound(e.report.Take())
}

// Reset goes back to the starting profile, and forgets the warnings and the interrupted model.
func (e *Env) Reset() {
	e.NN.ResetProfile()
	e.Interrupted.Release()
	e.raised, e.Interrupted = nil, builtin.Value{}
}

// Print shows text as it is.
func (e *Env) Print(text string) { e.Console.Print(text) }

// Raised gives each code of level warning since the start or the last reset, in the order in which they arose.
func (e *Env) Raised() []string { return e.raised }

// EnvOf gives the Env of a call.
func EnvOf(c *builtin.Call) *Env { return c.Env.(*Env) }

// NN gives the context in which a call's tensor operations run.
func NN(c *builtin.Call) *tensor.Context {
	tensors := EnvOf(c).NN
	tensors.SetCancel(c.Context)
	tensors.SetSite(c.Site)
	tensors.SetCaller(c)
	return tensors
}

// CallOf gives the call whose operations a context is running.
func CallOf(tensors *tensor.Context) *builtin.Call { return tensors.Caller().(*builtin.Call) }

// ReleaseMemory gives back to the system whatever memory the process does not need.
func ReleaseMemory() {
	runtime.GC() // finds the tensors that only a cycle of containers held
	devices.ReleaseMemory()
	debug.FreeOSMemory()
}
