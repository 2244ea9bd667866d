// Package session runs Aner cells and holds what they share: the bindings, the profile and the mode.
// It knows nothing of Jupyter; the kernel and the command line are both front ends to it.
package session

import (
	"context"

	"aner-kernel/devices"
	"aner-kernel/internal/editor/debug"
	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/script"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/render"
	"aner-kernel/internal/report"
	"aner-kernel/internal/stdlib"
	"aner-kernel/internal/stdlib/host"
	"aner-kernel/internal/tensor"
)

// A Session is the state of one notebook, prompt or program. It is not safe for concurrent use, but any number of
// sessions may run at once.
type Session struct {
	options Options
	library *builtin.Library
	budget  *memory.Budget
	machine *lang.Machine
	env     *host.Env
}

// New starts a session. It opens no device.
func New(options Options) (*Session, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	library, err := stdlib.Library()
	if err != nil {
		return nil, err
	}
	s := &Session{options: options, library: library, budget: memory.NewBudget(options.MaxMemory, devices.ReleaseMemory)}
	s.machine = lang.NewMachine(library, s.budget)
	overrides, _ := options.overrides()
	s.env = host.NewEnv(
		host.Session{Bindings: s.bindings, Help: s.help, Locate: locate},
		tensor.Options{Overrides: overrides, Threads: options.Threads, Bounded: options.bounded(), Memory: s.budget},
	)
	dev, _ := script.ParseMode(options.Mode)
	s.env.SetDev(dev)
	return s, nil
}

// Close releases the session's tensors at once, instead of leaving them to the garbage collector.
func (s *Session) Close() {
	s.machine.Reset()
	s.env.Reset()
}

// Check gives every static error of a cell, and changes nothing.
func (s *Session) Check(cell Cell) (errs []*Error) {
	if failure := guard(func() *Error {
		_, mistakes := s.check(splitCell(cell))
		for _, mistake := range mistakes {
			errs = append(errs, newError(mistake))
		}
		return nil
	}); failure != nil {
		return []*Error{failure}
	}
	return errs
}

func splitCell(cell Cell) script.Script {
	return script.Split(&lang.Source{Name: cell.File, Cell: cell.Count, Text: cell.Code})
}

// check judges the code against the bindings that it will meet.
func (s *Session) check(cell script.Script) (*lang.Program, []*lang.Error) {
	if mistakes := cell.Mistakes(); mistakes != nil {
		return nil, mistakes
	}
	machine := s.machine
	if cell.Has("%reset") {
		machine = lang.NewMachine(s.library, s.budget)
	}
	program, mistakes := machine.Check(cell.Code)
	for _, mistake := range mistakes {
		script.ExplainMisplaced(mistake)
	}
	return program, mistakes
}

// Execute checks a cell and runs it. Cancelling ctx interrupts it. The session outlives every failure: a static error
// changes nothing, and after any other the statements that finished keep their effects.
func (s *Session) Execute(ctx context.Context, cell Cell) Result {
	r := &run{Session: s, ctx: ctx, console: &console{output: cell.Output, limit: s.options.MaxOutput}}
	if debugger := debug.From(ctx); debugger != nil {
		r.debugger = debugger.Begin(debug.Target{Machine: s.machine, Env: s.env, Memory: s.budget, MIME: mimeOf})
		defer debugger.End()
	}
	var onWarning func(report.Warning)
	if warn := cell.Output.Warn; warn != nil {
		onWarning = func(w report.Warning) { warn(render.View{notice(w)}.Text()) }
	}
	s.env.BeginCell(r.console, onWarning)

	var result Result
	result.Error = guard(func() *Error { return r.cell(splitCell(cell)) })
	if result.Error == nil {
		result.Value = r.value
	}
	failure := guard(func() *Error {
		r.console.finish()
		warnings := s.env.EndCell()
		if onWarning != nil {
			warnings = nil
		}
		var err error
		result.Report, err = newReport(warnings, r.observations)
		return errorAt(nil, err)
	})
	if result.Error == nil {
		result.Error = failure
	}
	return result
}

// Evaluate gives the value of an expression, and shows nothing else. Exactly one of its results is nil.
func (s *Session) Evaluate(ctx context.Context, expression string) (*Display, *Error) {
	result := s.Execute(ctx, Cell{Code: expression})
	switch {
	case result.Error != nil:
		return nil, result.Error
	case result.Value == nil:
		return &Display{Text: "()"}, nil
	}
	return result.Value, nil
}

// guard turns a panic into an error, so that a fault of ours does not cost the user the session.
func guard(work func() *Error) (err *Error) {
	defer func() {
		if value := recover(); value != nil {
			err = panicError(value)
		}
	}()
	return work()
}

func (s *Session) bindings(yield func(string, builtin.Value) bool) {
	for _, binding := range s.machine.Bindings() {
		if binding.Value.Type() != nil && !yield(binding.Name, binding.Value) {
			return
		}
	}
}

// call gives what showing a value needs outside a builtin.
func (s *Session) call(ctx context.Context) *builtin.Call {
	return &builtin.Call{Context: ctx, Env: s.env, Memory: s.budget}
}
