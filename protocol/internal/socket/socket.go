// Package socket provides listening ZeroMQ sockets that no peer can block, exhaust or crash.
//
// zmq4's own socket types let one stalled or malformed peer stop all the others, so this package uses zmq4 only to
// speak ZMTP on a single connection. Each connection has a goroutine that reads, behind a guard that checks frame
// lengths, and one that writes from a bounded queue. Sending never waits for a peer.
package socket

import (
	"errors"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
)

// Kind is the ZeroMQ socket type announced to peers.
type Kind zmq4.SocketType

// The socket types that a kernel needs.
const (
	Router    = Kind(zmq4.Router)
	Publisher = Kind(zmq4.XPub)
)

const (
	defaultHandshakeTimeout = 10 * time.Second
	firstAcceptRetry        = 5 * time.Millisecond
	lastAcceptRetry         = 500 * time.Millisecond
)

// Options configure a Socket.
type Options struct {
	Kind Kind
	// Receive gets each incoming message on its sender's goroutine. It owns the frames.
	Receive func(from *Peer, frames [][]byte)
	Log     *slog.Logger
	// HandshakeTimeout is how long a connection may take to greet. Zero means ten seconds.
	HandshakeTimeout time.Duration
}

// A Socket serves the peers that connect to one listener.
type Socket struct {
	listener net.Listener
	options  Options
	closing  chan struct{}
	running  sync.WaitGroup

	mu       sync.Mutex
	greeting map[net.Conn]struct{}
	peers    []*Peer // oldest first; replaced rather than changed, so that a snapshot needs no copy
}

// Serve starts accepting connections. The Socket owns the listener.
func Serve(listener net.Listener, options Options) *Socket {
	if options.HandshakeTimeout == 0 {
		options.HandshakeTimeout = defaultHandshakeTimeout
	}
	s := &Socket{
		listener: listener,
		options:  options,
		closing:  make(chan struct{}),
		greeting: map[net.Conn]struct{}{},
	}
	s.running.Go(s.accept)
	return s
}

// Peers returns the connected peers, oldest first. The caller must not change the slice.
func (s *Socket) Peers() []*Peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peers
}

// Find returns the newest peer that announced the identity, or nil.
func (s *Socket) Find(identity string) *Peer {
	if identity == "" {
		return nil
	}
	for _, peer := range slices.Backward(s.Peers()) {
		if peer.identity == identity {
			return peer
		}
	}
	return nil
}

// Reply answers a message that came from a peer at the given time. A connection that has taken over the peer's
// identity since then, or outlived the peer, gets the answer instead.
func (s *Socket) Reply(to *Peer, asked time.Time, frames [][]byte) {
	if heir := s.Find(to.identity); heir != nil && (heir.joined.After(asked) || to.outbox.isClosed()) {
		to = heir
	}
	to.Send(frames)
}

// Close stops accepting, lets queued messages leave until the deadline, and waits for every goroutine to end.
func (s *Socket) Close(deadline time.Time) {
	s.mu.Lock()
	close(s.closing)
	greeting := slices.Collect(maps.Keys(s.greeting))
	peers := s.peers
	s.mu.Unlock()

	_ = s.listener.Close()
	for _, conn := range greeting {
		_ = conn.Close()
	}
	for _, peer := range peers {
		peer.outbox.finish(deadline)
	}
	s.running.Wait()
}

func (s *Socket) accept() {
	retry := firstAcceptRetry
	for {
		conn, err := s.listener.Accept()
		if err == nil {
			retry = firstAcceptRetry
			s.running.Go(func() { s.serve(conn) })
			continue
		}
		if errors.Is(err, net.ErrClosed) {
			return
		}
		// Typically no descriptor is left, which lasts until some connection ends.
		if retry == firstAcceptRetry {
			s.options.Log.Warn("cannot accept a connection", "error", err)
		}
		select {
		case <-s.closing:
			return
		case <-time.After(retry):
			retry = min(2*retry, lastAcceptRetry)
		}
	}
}

func (s *Socket) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	if !s.whileOpen(func() { s.greeting[conn] = struct{}{} }) {
		return
	}
	peer, err := greet(conn, s.options)
	joined := s.whileOpen(func() {
		delete(s.greeting, conn)
		if err == nil {
			s.peers = append(slices.Clone(s.peers), peer)
		}
	})
	if err != nil || !joined {
		// Clients probe ports with bare connections, so this is routine.
		s.options.Log.Debug("no handshake", "error", err)
		return
	}
	defer s.remove(peer)
	s.running.Go(peer.outbox.deliver)
	if err := peer.receive(s.options.Receive); errors.Is(err, errTooLarge) || peer.outbox.overflowed() {
		s.options.Log.Warn("dropped a client that sent too large a message or stopped reading", "error", err)
	}
}

// whileOpen runs change under the lock, unless Close has begun.
func (s *Socket) whileOpen(change func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.closing:
		return false
	default:
		change()
		return true
	}
}

func (s *Socket) remove(peer *Peer) {
	peer.outbox.abandon()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peers = slices.DeleteFunc(slices.Clone(s.peers), func(p *Peer) bool { return p == peer })
}
