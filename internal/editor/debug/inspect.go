package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"

	"github.com/google/go-dap"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/interp"
	"aner-kernel/internal/lang/types"
	"aner-kernel/internal/report"
	"aner-kernel/internal/stdlib/host"
)

// maxFrames bounds a stack trace that asks for no number of them.
const maxFrames = 500

// A view is what clients have been shown of a program that is not running. It holds a reference to each value that
// they can open, since an evaluation may drop the program's own, and it is closed before the program goes on.
type view struct {
	*Debugger
	at      interp.Stop
	env     *host.Env
	console *console

	frames     []interp.Frame // the innermost first
	firstFrame int            // the id of that one
	children   map[int]lister // by reference
	retained   []builtin.Value
	lastListed map[string]listing // the latest under each name
	listed     bool               // the Debugger's globals are from this view
}

// A listing is a value that a client was shown, and the expression that gives it, if there is one.
type listing struct {
	path  string
	value builtin.Value
}

// A lister gives what is inside a scope or a value.
type lister func(*builtin.Call) []dap.Variable

// look gives the view of the stop, or of the session between cells.
func (d *Debugger) look() (*view, error) {
	switch {
	case d.view != nil:
		return d.view, nil
	case d.target.Machine == nil:
		return nil, errors.New("nothing has run yet")
	case d.running && d.stop == nil:
		return nil, errNotStopped
	}
	v := &view{
		Debugger: d, at: d.target.Machine.Idle(d.target.Env),
		children: map[int]lister{}, lastListed: map[string]listing{},
	}
	if d.stop != nil {
		v.at = d.stop.at
	}
	v.frames = slices.Collect(v.at.Frames)
	v.env, v.console = ownEnv(v.at)
	v.numberFrames()
	d.view = v
	return v, nil
}

func (v *view) numberFrames() { v.firstFrame, v.lastID = v.lastID+1, v.lastID+len(v.frames) }

func (d *Debugger) closeView() {
	if d.view != nil {
		for _, value := range d.view.retained {
			value.Release()
		}
		d.view.env.Reset()
		d.view = nil
	}
}

// call gives what is needed to read values. An interrupt of the request or of the program cancels it.
func (v *view) call(ctx context.Context) (c *builtin.Call, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	unlink := context.AfterFunc(v.at.Context(), cancel)
	return &builtin.Call{Context: ctx, Env: v.env, Memory: v.target.Memory}, func() { unlink(); cancel() }
}

func (v *view) frame(id int) (interp.Frame, error) {
	if id < v.firstFrame || id >= v.firstFrame+len(v.frames) {
		return interp.Frame{}, fmt.Errorf("there is no frame %d now", id)
	}
	return v.frames[id-v.firstFrame], nil
}

func (d *Debugger) stackTrace(_ context.Context, a dap.StackTraceArguments) (any, error) {
	body := dap.StackTraceResponseBody{StackFrames: []dap.StackFrame{}}
	if d.stop == nil {
		return body, nil // JupyterLab asks after every evaluation, and takes no refusal
	}
	v, err := d.look()
	if err != nil {
		return nil, err
	}
	body.TotalFrames = len(v.frames)
	for i := max(0, a.StartFrame); i < len(v.frames) && len(body.StackFrames) < cmp.Or(a.Levels, maxFrames); i++ {
		site := v.frames[i].Site()
		body.StackFrames = append(body.StackFrames, dap.StackFrame{
			Id: v.firstFrame + i, Name: cmp.Or(v.frames[i].Function(), "top level"), Source: d.describe(site.Source),
			Line:   toClient(site.Line(), d.client.LinesStartAt1),
			Column: toClient(column(site), d.client.ColumnsStartAt1),
		})
	}
	return body, nil
}

// column counts UTF-16 units from 1, as the protocol does.
func column(site *lang.Site) int {
	before := []rune(site.LineText())
	return len(utf16.Encode(before[:min(site.Column()-1, len(before))])) + 1
}

func (d *Debugger) scopes(_ context.Context, a dap.ScopesArguments) (any, error) {
	v, err := d.look()
	if err != nil {
		return nil, err
	}
	frame, err := v.frame(a.FrameId)
	if err != nil {
		return nil, err
	}
	var scopes []dap.Scope
	failure := d.stop.failure
	if variables, _ := frame.Locals(); len(variables) > 0 || frame.Function() != "" || failure != nil {
		scopes = append(scopes, dap.Scope{
			Name: "Locals", PresentationHint: "locals", VariablesReference: v.refer(v.locals(frame, failure)),
		})
	}
	scopes = append(scopes, dap.Scope{Name: "Globals", VariablesReference: v.refer(v.globalsIn(frame.Site().Source))})
	return dap.ScopesResponseBody{Scopes: scopes}, nil
}

// locals lists an error first, since JupyterLab shows it nowhere else.
func (v *view) locals(frame interp.Frame, failure *lang.Error) lister {
	return func(c *builtin.Call) (listed []dap.Variable) {
		if failure != nil && frame == v.frames[0] {
			message := report.Brief(failure.Message)
			listed = append(listed, dap.Variable{Name: failure.Kind, Value: message})
			v.lastListed[failure.Kind] = listing{value: builtin.String(message)}
		}
		variables, values := frame.Locals()
		for i, variable := range variables {
			listed = append(listed, v.variable(c, variable.Name, variable.Name, values[i]))
		}
		return listed
	}
}

// globalsIn lists the values first, and then the functions. It leaves out structs and imports.
func (v *view) globalsIn(src *lang.Source) lister {
	return func(c *builtin.Call) (listed []dap.Variable) {
		var functions []dap.Variable
		for _, b := range v.target.Machine.BindingsIn(src) {
			switch {
			case b.IsStruct || b.Type == types.ModuleType:
			case b.Type.Kind() == builtin.FunctionKind:
				functions = append(functions, v.variable(c, b.Name, b.Name, b.Value))
			default:
				listed = append(listed, v.variable(c, b.Name, b.Name, b.Value))
			}
		}
		return append(listed, functions...)
	}
}

func (v *view) refer(list lister) (reference int) {
	v.lastID++
	v.children[v.lastID] = list
	return v.lastID
}

func (d *Debugger) variables(ctx context.Context, a dap.VariablesArguments) (any, error) {
	v, err := d.look()
	if err != nil {
		return nil, err
	}
	list := v.children[a.VariablesReference]
	if list == nil {
		return nil, errors.New("the program has gone on since that value was shown")
	}
	c, done := v.call(ctx)
	defer done()
	return dap.VariablesResponseBody{Variables: append([]dap.Variable{}, list(c)...)}, nil
}
