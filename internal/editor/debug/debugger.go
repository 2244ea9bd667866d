// Package debug is Aner's debugger. It speaks the Debug Adapter Protocol through two doors: Jupyter's control channel
// (jupyter.go), and a pair of streams (stream.go).
//
// A session finds the Debugger in the context of a cell, and hands it to the interpreter if a client is attached. The
// program then reports each line to it (follow.go), and stops by waiting there. Requests come one at a time on another
// goroutine. They may look at values (inspect.go) only while the program waits, or between cells.
package debug

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/google/go-dap"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/interp"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
)

// onlyThread is the one thread that clients see. A parallel task shows as a call within it.
const onlyThread = 1

// A Target is the session that is debugged.
type Target struct {
	Machine *lang.Machine
	Env     *host.Env
	Memory  builtin.Reserver
	// MIME gives the forms in which a notebook shows a view.
	MIME func(render.View) (map[string]any, error)
}

// A Debugger serves one session.
type Debugger struct {
	// A running program reads these at every line.
	breakpoints atomic.Pointer[map[int][]breakpoint] // by line; nil if there are none
	step        atomic.Pointer[step]                 // nil unless it is to stop soon
	onError     atomic.Bool

	// mu is held for the whole of a request. A program takes it to start, to stop and to end.
	mu       sync.Mutex
	attached bool
	client   client
	files    map[string]*file // by the key of each
	target   Target           // empty before the first cell
	running  bool             // a cell is, though it may be stopped
	stop     *stop
	view     *view          // of the stop, or of the idle session; nil until it is needed
	globals  []dap.Variable // as last listed, for when a cell is running
	imported []dap.Module   // likewise
	lastID   int            // no frame or value has the number of an earlier one
	seq      int
	publish  func(message []byte)
	held     []event // those that follow the response in progress
}

// A client is what an initialize request said.
type client struct {
	ID              string `json:"clientID"`
	LinesStartAt1   bool   `json:"linesStartAt1"`
	ColumnsStartAt1 bool   `json:"columnsStartAt1"`
}

var defaultClient = client{LinesStartAt1: true, ColumnsStartAt1: true}

// New makes a Debugger with no client.
func New() *Debugger { return &Debugger{client: defaultClient, files: map[string]*file{}} }

type contextKey struct{}

// With gives a context in which a session's cells run under d.
func With(ctx context.Context, d *Debugger) context.Context {
	return context.WithValue(ctx, contextKey{}, d)
}

// From gives the Debugger of a context, or nil.
func From(ctx context.Context) *Debugger {
	d, _ := ctx.Value(contextKey{}).(*Debugger)
	return d
}

// Begin comes before each cell. It gives what the interpreter reports to, which is nil if no client is attached.
func (d *Debugger) Begin(target Target) lang.Debugger {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closeView()
	if d.target, d.running = target, true; !d.attached {
		return nil
	}
	f := &follower{Debugger: d, conditions: map[condition]interp.Expression{}}
	target.Env.Debugger = f
	return f
}

// End comes after each cell.
func (d *Debugger) End() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running, d.target.Env.Debugger = false, nil
	d.step.Store(nil)
}

// KeepOut makes requests wait, while the session is used for something other than a cell.
func (d *Debugger) KeepOut() (release func()) {
	d.mu.Lock()
	return d.mu.Unlock
}

type request struct {
	dap.Request
	Arguments json.RawMessage `json:"arguments"`
}

type response struct {
	dap.Response
	Body any `json:"body"`
}

type event struct {
	dap.Event
	Body any `json:"body,omitempty"`
}

// A handler gives the body of the response to a request.
type handler func(ctx context.Context, arguments json.RawMessage) (any, error)

// handle makes a handler of a function that takes the arguments decoded.
func handle[Arguments any](answer func(context.Context, Arguments) (any, error)) handler {
	return func(ctx context.Context, text json.RawMessage) (any, error) {
		var arguments Arguments
		if err := decode(text, &arguments); err != nil {
			return nil, err
		}
		return answer(ctx, arguments)
	}
}

// decode leaves alone what the text does not give.
func decode(text json.RawMessage, arguments any) error {
	if err := json.Unmarshal(text, arguments); err != nil && len(text) > 0 {
		return fmt.Errorf("the arguments are malformed: %w", err)
	}
	return nil
}

// answer sends the response to a message, and then the events that it caused. The door has the handlers.
func (d *Debugger) answer(ctx context.Context, message []byte, door func(command string) handler, send func([]byte)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var r request
	body, err := protect(func() (any, error) {
		if err := json.Unmarshal(message, &r); err != nil {
			return nil, fmt.Errorf("the request is malformed: %w", err)
		}
		if answer := door(r.Command); answer != nil {
			return answer(ctx, r.Arguments)
		}
		return nil, fmt.Errorf("there is no request %.60q", r.Command)
	})
	out := response{dap.Response{ProtocolMessage: d.next("response"), RequestSeq: r.Seq, Command: r.Command}, body}
	if out.Success = err == nil; err != nil {
		out.Message = explain(err)
	}
	if err != nil || body == nil {
		out.Body = struct{}{}
	}
	send(encode(out))
	d.flush()
}

// protect turns a panic into an error, so that a fault of ours does not cost the user the session.
func protect(work func() (any, error)) (body any, err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = interp.PanicError(reason)
		}
	}()
	return work()
}

func explain(err error) string {
	if known, ok := errors.AsType[*lang.Error](err); ok {
		return known.Kind + ": " + err.Error()
	}
	return err.Error()
}

// encode is for messages made of strings, integers and Booleans, which always encode.
func encode(message any) []byte {
	text, err := json.Marshal(message)
	if err != nil {
		panic(err)
	}
	return text
}

func (d *Debugger) next(kind string) dap.ProtocolMessage {
	d.seq++
	return dap.ProtocolMessage{Seq: d.seq, Type: kind}
}

// emit holds an event until flush.
func (d *Debugger) emit(name string, body any) {
	d.held = append(d.held, event{dap.Event{Event: name}, body})
}

func (d *Debugger) flush() {
	for _, e := range d.held {
		e.ProtocolMessage = d.next("event")
		d.publish(encode(e))
	}
	d.held = nil
}

// announce sends an event that no request has caused.
func (d *Debugger) announce(name string, body any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.emit(name, body)
	d.flush()
}
