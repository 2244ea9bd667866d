// Package lsp is Aner's language server. It runs no code.
//
// The workspace holds the editor's texts. Checking a file or a notebook gives a snapshot, which is kept until a text
// that it read changes, and each feature is a function of one. A single goroutine handles the messages in order, and
// publishes diagnostics whenever none is waiting, so a burst of keystrokes costs one check.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
	"aner-kernel/internal/stdlib"
)

// ErrNoShutdown says that the client left without a shutdown request, for which the protocol wants the status 1.
var ErrNoShutdown = errors.New("the editor left without asking for a shutdown")

// backlog is how many messages are read ahead of the one being handled.
const backlog = 64

// ballast is never touched, so it takes no memory, but the collector counts it. Without it the heap is so small that
// one check of a long file sets off several collections.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 64<<20) })

type server struct {
	*workspace
	version string
	stream  jsonrpc2.Stream
	broken  error // of the stream
	// cancelled has the id of each request that waits for its turn, and whether the client has given it up.
	cancelled sync.Map

	client   *abilities // nil before initialize
	shutDown bool
	exited   bool
}

// An arrival is a message, or why none could be read.
type arrival struct {
	message jsonrpc2.Message
	err     error
}

// Serve speaks the protocol until the client says exit or its input ends.
func Serve(in io.Reader, out io.Writer, version string) error {
	library, err := stdlib.Library()
	if err != nil {
		return err
	}
	ballast()
	s := &server{
		workspace: newWorkspace(library, memory.NewBudget(0, nil)), version: version,
		stream: jsonrpc2.NewStream(struct {
			io.ReadCloser
			io.Writer
		}{io.NopCloser(in), out}),
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	arrivals := make(chan arrival, backlog)
	go s.read(ctx, arrivals)
	for !s.exited && s.broken == nil {
		if len(arrivals) > 0 || !s.publishNext() {
			s.receive(<-arrivals)
		}
	}
	switch {
	case s.shutDown:
		return nil
	case s.broken == nil || errors.Is(s.broken, io.EOF):
		return ErrNoShutdown
	}
	return s.broken
}

func (s *server) read(ctx context.Context, arrivals chan<- arrival) {
	for {
		message, _, err := s.stream.Read(ctx)
		switch m := message.(type) { // a request borrows the stream's buffer
		case *jsonrpc2.Call:
			s.cancelled.Store(m.ID(), false)
			message = jsonrpc2.NewCall(m.ID(), strings.Clone(m.Method()), slices.Clone(m.Params()))
		case *jsonrpc2.Notification:
			if m.Method() == protocol.MethodCancelRequest {
				s.cancel(m.Params())
			}
			message = jsonrpc2.NewNotification(strings.Clone(m.Method()), slices.Clone(m.Params()))
		}
		select {
		case arrivals <- arrival{message, err}:
		case <-ctx.Done():
			return
		}
		if err != nil && refusal(err) == nil {
			return
		}
	}
}

// cancel spares a waiting request its work. Editors cancel as the user types on, and each would cost a check.
func (s *server) cancel(encoded []byte) {
	var params protocol.CancelParams
	_ = protocol.Unmarshal(encoded, &params) // with no id, there is nothing to cancel
	switch id := params.ID.(type) {
	case protocol.Integer:
		s.cancelled.CompareAndSwap(jsonrpc2.NewNumberID(int64(id)), false, true)
	case protocol.String:
		s.cancelled.CompareAndSwap(jsonrpc2.NewStringID(string(id)), false, true)
	}
}

// refusal gives the reply to a message that could not be read, or nil if the fault is the stream's.
func refusal(err error) *jsonrpc2.Error {
	if errors.Is(err, jsonrpc2.ErrInvalidHeader) {
		return jsonrpc2.NewError(jsonrpc2.ParseError, "a message must start with Content-Length and an empty line")
	}
	refused, _ := errors.AsType[*jsonrpc2.Error](err)
	return refused
}

func (s *server) receive(next arrival) {
	switch m := next.message.(type) {
	case *jsonrpc2.Call:
		if cancelled, _ := s.cancelled.LoadAndDelete(m.ID()); cancelled == true {
			s.send(jsonrpc2.NewResponse(m.ID(), nil, protocol.ErrRequestCancelled))
			return
		}
		result, err := s.handle(requestHandler(m.Method()), m.Method(), m.Params())
		s.send(jsonrpc2.NewResponse(m.ID(), result, err))
	case *jsonrpc2.Notification:
		_, err := s.handle(notificationHandler(m.Method()), m.Method(), m.Params())
		if err != nil && s.client != nil && !errors.Is(err, jsonrpc2.ErrMethodNotFound) {
			s.log(m.Method() + ": " + err.Error())
		}
	case nil:
		if refused := refusal(next.err); refused != nil {
			s.send(jsonrpc2.NewResponse(jsonrpc2.ID{}, nil, refused))
		} else {
			s.broken = next.err
		}
	}
}

func (s *server) handle(answer handler, method string, params []byte) (result []byte, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = jsonrpc2.NewError(jsonrpc2.InternalError, fault(value))
		}
	}()
	switch {
	case method == protocol.MethodExit:
	case s.client == nil && method != protocol.MethodInitialize:
		return nil, jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "the first request must be initialize")
	case s.shutDown:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server has been shut down")
	}
	if answer == nil {
		return nil, jsonrpc2.Errorf(jsonrpc2.MethodNotFound, "there is no method %.80q", method)
	}
	value, err := answer(s, params)
	if err != nil {
		return nil, err
	}
	return protocol.Marshal(value)
}

// fault describes a recovered panic. It must be called from the deferred function, to see the panic's stack.
func fault(value any) string {
	return fmt.Sprintf("%v; this is a fault in Aner itself\n%s", value, debug.Stack())
}

func invalidParams(format string, args ...any) error {
	return jsonrpc2.NewError(jsonrpc2.InvalidParams, report.Brief(fmt.Sprintf(format, args...)))
}

func (s *server) log(problem string) {
	s.notify(protocol.MethodWindowLogMessage, &protocol.LogMessageParams{
		Type: protocol.MessageTypeError, Message: problem,
	})
}

func (s *server) notify(method string, params any) {
	encoded, err := protocol.Marshal(params)
	if err != nil {
		s.broken = err
	}
	s.send(jsonrpc2.NewNotification(method, encoded))
}

func (s *server) send(message jsonrpc2.Message) {
	if s.broken == nil {
		_, s.broken = s.stream.Write(context.Background(), message)
	}
}

// publishNext brings the diagnostics of one file or notebook up to date. It reports false if all were.
func (s *server) publishNext() (found bool) {
	if s.shutDown {
		return false
	}
	defer func() {
		if value := recover(); value != nil {
			found = true
			s.log(fault(value))
		}
	}()
	news, found := s.nextDiagnostics()
	for _, params := range news {
		s.notify(protocol.MethodTextDocumentPublishDiagnostics, params)
	}
	return found
}
