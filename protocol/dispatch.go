package protocol

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"aner-kernel/protocol/internal/socket"
)

const (
	executeRequest = "execute_request"
	debugRequest   = "debug_request"
)

// A request is a message on the shell or control channel, with the way back to its sender.
type request struct {
	*message
	channel  int
	from     *socket.Peer
	received time.Time

	// The queue sets these.
	number  int
	aborted bool
}

// A handler gives the content of the reply to a request, or nil if it has none.
type handler func(s *Server, ctx context.Context, r *request) (object, error)

// handlerFor also says whether the handler needs the language or its history, and so has to wait for the running cell.
func handlerFor(kind string) (handle handler, waits bool) {
	switch kind {
	case executeRequest:
		return (*Server).execute, true
	case "complete_request":
		return (*Server).complete, true
	case "inspect_request":
		return (*Server).inspect, true
	case "is_complete_request":
		return (*Server).isComplete, true
	case "history_request":
		return (*Server).recall, true
	case debugRequest:
		return (*Server).debug, false
	case "kernel_info_request":
		return (*Server).kernelInfo, false
	case "comm_info_request":
		return (*Server).commInfo, false
	case "comm_open":
		return (*Server).refuseComm, false
	case "interrupt_request":
		return (*Server).interrupt, false
	case "shutdown_request":
		return (*Server).shutdown, false
	default:
		return (*Server).ignore, false
	}
}

// receive runs on the sender's own goroutine, so a control request waits for nothing.
func (s *Server) receive(ctx context.Context, channel int, from *socket.Peer, frames [][]byte) {
	m := s.decode(frames)
	if m == nil {
		return
	}
	r := &request{message: m, channel: channel, from: from, received: time.Now()}
	switch _, waits := handlerFor(r.kind); {
	case r.kind == debugRequest:
		s.debugQueue.add(r)
	case waits || channel == shellChannel:
		s.queue.add(r)
	default:
		s.answer(ctx, r)
	}
}

func (s *Server) answer(ctx context.Context, r *request) {
	s.publishStatus(r, "busy")
	handle, _ := handlerFor(r.kind)
	var reply []byte
	err := s.protect(func() error {
		content, err := handle(s, ctx, r)
		if err == nil && content != nil {
			reply, err = marshal(content)
		}
		return err
	})
	name, wantsReply := strings.CutSuffix(r.kind, "_request")
	if err != nil && wantsReply {
		reply = mustMarshal(errorReply(err))
	}
	if reply != nil {
		frames := s.codec.encode(outgoing{envelope: r.envelope, kind: name + "_reply", parent: r.message, content: reply})
		s.sockets[r.channel].Reply(r.from, r.received, frames)
	}
	s.publishStatus(r, "idle")
	if r.kind == "shutdown_request" && err == nil {
		s.stop()
	}
}

// protect turns a panic into an error, so that a fault in one request does not cost the user the whole kernel.
func (s *Server) protect(run func() error) (err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		stack := string(debug.Stack())
		s.kernel.Log.Error("internal error", "panic", cause, "stack", stack)
		failure := &Error{Name: "InternalError", Message: fmt.Sprint(cause)}
		failure.Traceback = []string{failure.Error(), "This is a fault in the kernel, which is still running.", stack}
		err = failure
	}()
	return run()
}

func (s *Server) kernelInfo(context.Context, *request) (object, error) {
	info, features := s.kernel.Info, []string{}
	if s.kernel.Debug != nil {
		features = append(features, "debugger")
	}
	return object{
		"status":                 "ok",
		"protocol_version":       protocolVersion,
		"implementation":         info.Implementation,
		"implementation_version": info.Version,
		"language_info":          info.Language,
		"banner":                 info.Banner,
		"help_links":             []object{},
		"debugger":               s.kernel.Debug != nil,
		"supported_features":     features,
	}, nil
}

func (s *Server) commInfo(context.Context, *request) (object, error) {
	return object{"status": "ok", "comms": object{}}, nil
}

// refuseComm closes the comm at once, which is how the protocol says that its target is unknown.
func (s *Server) refuseComm(_ context.Context, r *request) (object, error) {
	var comm struct {
		ID string `json:"comm_id"`
	}
	if err := r.readContent(&comm); err != nil {
		return nil, err
	}
	s.publish(r.message, "comm_close", mustMarshal(object{"comm_id": comm.ID, "data": object{}}))
	return nil, nil
}

func (s *Server) interrupt(context.Context, *request) (object, error) {
	s.Interrupt()
	return object{"status": "ok"}, nil
}

func (s *Server) shutdown(_ context.Context, r *request) (object, error) {
	var fields struct {
		Restart bool `json:"restart"`
	}
	if err := r.readContent(&fields); err != nil {
		return nil, err
	}
	reply := object{"status": "ok", "restart": fields.Restart}
	// The other clients learn of it on iopub.
	s.publish(r.message, "shutdown_reply", mustMarshal(reply))
	return reply, nil
}

func (s *Server) ignore(_ context.Context, r *request) (object, error) {
	s.kernel.Log.Debug("ignored a message", "type", r.kind)
	return nil, nil
}
