package debug

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/google/go-dap"

	"aner-kernel/internal/report"
)

// errorFilter names the one kind of exception that a client can stop on.
const errorFilter = "error"

var errNotStopped = errors.New("the program is not stopped")

// handlerFor has the requests that both doors take. It gives nil for any other.
func (d *Debugger) handlerFor(command string) handler {
	switch command {
	case "initialize":
		return d.initialize
	case "configurationDone":
		return constant(nil)
	case "disconnect":
		return d.disconnect
	case "setBreakpoints":
		return handle(d.setBreakpoints)
	case "setExceptionBreakpoints":
		return handle(d.setExceptionBreakpoints)
	case "threads":
		return constant(dap.ThreadsResponseBody{Threads: []dap.Thread{{Id: onlyThread, Name: "Aner"}}})
	case "continue", "next", "stepIn", "stepOut":
		return func(context.Context, json.RawMessage) (any, error) { return d.proceed(command) }
	case "pause":
		return d.pause
	case "stackTrace":
		return handle(d.stackTrace)
	case "scopes":
		return handle(d.scopes)
	case "variables":
		return handle(d.variables)
	case "evaluate":
		return handle(d.evaluate)
	case "exceptionInfo":
		return d.exceptionInfo
	case "source":
		return handle(d.source)
	case "modules":
		return d.modules
	}
	return nil
}

func constant(body any) handler {
	return func(context.Context, json.RawMessage) (any, error) { return body, nil }
}

func (d *Debugger) initialize(_ context.Context, arguments json.RawMessage) (any, error) {
	c := defaultClient
	if err := decode(arguments, &c); err != nil {
		return nil, err
	}
	d.client, d.attached = c, true
	return dap.Capabilities{
		SupportsConfigurationDoneRequest: true,
		SupportsConditionalBreakpoints:   true,
		SupportsEvaluateForHovers:        true,
		SupportsExceptionInfoRequest:     true,
		SupportsModulesRequest:           true,
		SupportsDelayedStackTraceLoading: true,
		SupportsClipboardContext:         true,
		ExceptionBreakpointFilters: []dap.ExceptionBreakpointsFilter{{
			Filter: errorFilter, Label: "Errors", Description: "Stop where an error arises", Default: true,
		}},
	}, nil
}

// disconnect lets the program run on as if there had been no client.
func (d *Debugger) disconnect(context.Context, json.RawMessage) (any, error) {
	d.attached, d.globals = false, nil
	clear(d.files)
	d.breakpoints.Store(nil)
	d.step.Store(nil)
	d.onError.Store(false)
	d.resume()
	d.closeView()
	return nil, nil
}

func (d *Debugger) setExceptionBreakpoints(_ context.Context, a dap.SetExceptionBreakpointsArguments) (any, error) {
	if i := slices.IndexFunc(a.Filters, func(filter string) bool { return filter != errorFilter }); i >= 0 {
		return nil, fmt.Errorf("there is no filter %.60q; the only one is %q", a.Filters[i], errorFilter)
	}
	d.onError.Store(len(a.Filters) > 0)
	return nil, nil
}

func (d *Debugger) proceed(command string) (any, error) {
	if d.stop == nil {
		return nil, errNotStopped
	}
	d.step.Store(stepFor(command, d.stop.at))
	d.resume()
	return dap.ContinueResponseBody{AllThreadsContinued: true}, nil
}

func (d *Debugger) pause(context.Context, json.RawMessage) (any, error) {
	switch {
	case !d.running:
		return nil, errors.New("nothing is running")
	case d.target.Env.Debugger == nil:
		return nil, errors.New("this code started without the debugger, so it cannot be paused")
	case d.stop == nil:
		d.step.Store(anyLine("pause"))
	}
	return nil, nil
}

func (d *Debugger) exceptionInfo(context.Context, json.RawMessage) (any, error) {
	if d.stop == nil || d.stop.failure == nil {
		return nil, errors.New("the program is not stopped at an error")
	}
	failure := d.stop.failure
	return dap.ExceptionInfoResponseBody{
		ExceptionId: failure.Kind, Description: report.Brief(failure.Message), BreakMode: "always",
	}, nil
}
