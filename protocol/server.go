package protocol

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/google/uuid"

	"aner-kernel/protocol/internal/socket"
)

const (
	// stopGrace is how long an interrupted cell may take to finish when the server stops.
	stopGrace = time.Second
	// drainGrace is how long clients may then take to read the last messages.
	drainGrace = time.Second
)

// A Server connects a [Kernel] to Jupyter's clients.
type Server struct {
	kernel     Kernel
	connection Connection
	codec      codec
	listeners  [channelCount]net.Listener
	sockets    [channelCount]*socket.Socket
	started    chan struct{} // closed once all the sockets are there
	stop       context.CancelFunc

	publishing sync.Mutex // gives all subscribers one order
	queue      *queue
	debugQueue *queue // apart, since its requests must pass a paused cell, and an interrupt must pass them
	prompts    prompts

	// Only the goroutine that works through the queue uses these.
	count   int
	history history
	vsCode  string // the session of the latest VS Code that ran a cell
}

// Listen binds the connection's five ports. A tcp port of zero is chosen by the system.
// Clients are answered, and the ports released, by [Server.Serve].
func Listen(connection Connection, kernel Kernel) (*Server, error) {
	if kernel.Execute == nil {
		return nil, errors.New("a kernel needs an Execute function")
	}
	if kernel.Log == nil {
		kernel.Log = slog.New(slog.DiscardHandler)
	}
	signer, err := newSigner(connection.SignatureScheme, connection.Key)
	if err != nil {
		return nil, err
	}
	listeners, err := connection.listen()
	if err != nil {
		return nil, err
	}
	return &Server{
		kernel:     kernel,
		connection: connection,
		codec:      codec{signer: signer, session: uuid.NewString()},
		listeners:  listeners,
		started:    make(chan struct{}),
		queue:      newQueue(),
		debugQueue: newQueue(),
	}, nil
}

// Connection returns the connection with the ports that were bound.
func (s *Server) Connection() Connection { return s.connection }

// Interrupt cancels the running cell, as an interrupt request does. It does nothing while the kernel is idle.
func (s *Server) Interrupt() {
	s.queue.interrupt()
	s.debugQueue.interrupt()
}

// Serve answers clients until one asks for a shutdown or the context ends. It then interrupts the running cell,
// gives it a second to finish, sends what is queued and closes the ports. Call it once.
func (s *Server) Serve(ctx context.Context) {
	ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	s.openSockets(ctx)

	finished := make(chan struct{})
	go func() {
		defer close(finished)
		var debugging sync.WaitGroup
		debugging.Go(func() { s.work(ctx, s.debugQueue) })
		s.work(ctx, s.queue)
		debugging.Wait()
	}()

	<-ctx.Done()
	select {
	case <-finished:
	case <-time.After(stopGrace):
		s.kernel.Log.Warn("stopping without waiting for the running cell")
	}
	deadline := time.Now().Add(drainGrace)
	var closing sync.WaitGroup
	for _, open := range s.sockets {
		closing.Go(func() { open.Close(deadline) })
	}
	closing.Wait()
}

func (s *Server) work(ctx context.Context, q *queue) {
	for r := q.next(ctx); r != nil; r = q.next(ctx) {
		s.answer(ctx, r)
	}
}

func (s *Server) openSockets(ctx context.Context) {
	receivers := [channelCount]func(*socket.Peer, [][]byte){
		shellChannel:     func(from *socket.Peer, frames [][]byte) { s.receive(ctx, shellChannel, from, frames) },
		controlChannel:   func(from *socket.Peer, frames [][]byte) { s.receive(ctx, controlChannel, from, frames) },
		iopubChannel:     s.receiveSubscription,
		stdinChannel:     s.receiveInput,
		heartbeatChannel: (*socket.Peer).Send,
	}
	for channel, receive := range receivers {
		options := socket.Options{Kind: socket.Router, Log: s.kernel.Log}
		if channel == iopubChannel {
			options.Kind = socket.Publisher
		}
		options.Receive = func(from *socket.Peer, frames [][]byte) {
			<-s.started
			receive(from, frames)
		}
		s.sockets[channel] = socket.Serve(s.listeners[channel], options)
	}
	close(s.started)
}

// decode returns nil for a message that must be dropped.
func (s *Server) decode(frames [][]byte) *message {
	m, err := s.codec.decode(frames)
	if err != nil {
		s.kernel.Log.Warn("dropped a message", "reason", err)
	}
	return m
}
