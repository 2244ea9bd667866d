package session

import (
	"cmp"
	"context"
	"slices"
	"time"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/script"
	"aner-kernel/internal/render"
	"aner-kernel/internal/report"
	"aner-kernel/internal/stdlib/host"
	"aner-kernel/internal/tensor"
)

// A run is one execution of a cell.
type run struct {
	*Session
	ctx      context.Context
	console  *console
	debugger lang.Debugger // may be nil

	value        *Display
	observations []host.Observation
}

func (r *run) cell(cell script.Script) *Error {
	program, mistakes := r.check(cell)
	if mistakes != nil {
		return firstError(mistakes)
	}
	isFile := cell.Code.Name != ""
	if isFile && r.options.Device != "" {
		if _, err := r.env.NN.Execution(); err != nil {
			return errorAt(nil, err)
		}
	}
	if err := r.commands(cell.Before); err != nil {
		return err
	}
	if cell.Has("%reset") { // the program belongs to the machine that stood in for the emptied one
		if program, mistakes = r.machine.Check(cell.Code); mistakes != nil {
			return firstError(mistakes)
		}
	}
	r.noteDivisions(program)
	value, err := r.measured(cell, program)
	defer value.Release()
	if r.env.Dev {
		r.observations = r.env.Observations(r.ctx, r.boundTensors())
	}
	if err != nil {
		return err
	}
	if !isFile && value.Type() != builtin.UnitType {
		if err := r.keepValue(value); err != nil {
			return errorAt(nil, err)
		}
	}
	return r.commands(cell.After)
}

func (r *run) noteDivisions(program *lang.Program) {
	for _, site := range program.Divisions {
		r.env.NN.SetSite(site)
		r.env.NN.Warn(report.Warning{
			Kind: report.Language, Code: report.CommentLikeDivision, Level: report.LevelNote,
			Message: lang.DivisionAdvice,
		})
	}
}

// measured runs a program under the cell's %% commands, which also report on a run that fails.
func (r *run) measured(cell script.Script, program *lang.Program) (value builtin.Value, failure *Error) {
	start := time.Now()
	if cell.Has("%%profile") {
		stop := r.env.NN.Time()
		defer func() {
			timings, err := stop()
			err = cmp.Or(err, r.console.Display(profileView(timings, time.Since(start))))
			failure = cmp.Or(failure, errorAt(nil, err))
		}()
	}
	value, failure = r.program(program)
	elapsed := time.Since(start)
	r.console.finish()
	if cell.Has("%%time") {
		r.console.line("Wall time: " + render.Duration(elapsed))
	}
	return value, failure
}

// program runs the code and waits for the devices, which may only then tell of an operation that failed.
func (r *run) program(program *lang.Program) (builtin.Value, *Error) {
	options := lang.RunOptions{Env: r.env, MaxSteps: r.options.MaxSteps, Debugger: r.debugger}
	value, err := r.machine.Run(r.ctx, program, options)
	failure, late := errorAt(nil, err), errorAt(nil, r.env.NN.Sync())
	if failure != nil && late != nil && failure.Error() != late.Error() {
		failure.others = append(failure.others, late)
	}
	return value, cmp.Or(failure, late)
}

func (r *run) keepValue(value builtin.Value) error {
	view, err := host.View(r.call(r.ctx), value)
	if err == nil {
		r.value, err = newDisplay(view)
	}
	return err
}

// boundTensors lists the tensors that the cell gave a name, in the order of their declarations.
func (r *run) boundTensors() []host.BoundTensor {
	bindings := slices.DeleteFunc(r.machine.Bindings(), func(b lang.Binding) bool { return !b.Fresh })
	slices.SortStableFunc(bindings, func(a, b lang.Binding) int {
		return cmp.Or(a.Site.Source.Cell-b.Site.Source.Cell, a.Site.Start-b.Site.Start)
	})
	var bound []host.BoundTensor
	for _, binding := range bindings {
		if t, ok := binding.Value.Object().(*tensor.Tensor); ok {
			bound = append(bound, host.BoundTensor{Name: binding.Name, Site: binding.Site, Tensor: t})
		}
	}
	return bound
}

func (r *run) commands(commands []script.Command) *Error {
	for _, c := range commands {
		if err := r.command(c); err != nil {
			return errorAt(c.Site, err)
		}
	}
	return nil
}

func (r *run) command(c script.Command) error {
	switch {
	case c.Name == "?":
		view, err := r.help(c.Argument)
		if err != nil {
			return err
		}
		return r.console.Display(view)
	case c.Name == "%who":
		return r.console.Display(r.whoView(r.ctx))
	case c.Name == "%reset":
		r.Close()
		host.ReleaseMemory()
	case c.Name == "%mode" && c.Argument != "":
		dev, _ := script.ParseMode(c.Argument)
		r.env.SetDev(dev)
	case c.Name == "%mode" && r.env.Dev:
		r.console.line("dev")
	case c.Name == "%mode":
		r.console.line("prod")
	}
	return nil
}
