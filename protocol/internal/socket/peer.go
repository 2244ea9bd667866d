package socket

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

// maxTopics bounds what a subscriber, who needs no key, can make the socket remember.
const (
	maxTopics     = 256
	maxTopicBytes = 1024
)

// A Peer is one connection that has completed its handshake.
type Peer struct {
	identity string
	joined   time.Time
	zmtp     *zmq4.Conn
	outbox   *outbox

	mu      sync.Mutex
	encoded bytes.Buffer // the message that zmtp is encoding
	topics  [][]byte
}

// filteredConn lets zmq4 read through the guard and write somewhere other than the network.
type filteredConn struct {
	net.Conn
	in  io.Reader
	out io.Writer
}

func (c *filteredConn) Read(p []byte) (int, error)  { return c.in.Read(p) }
func (c *filteredConn) Write(p []byte) (int, error) { return c.out.Write(p) }

func greet(conn net.Conn, options Options) (peer *Peer, err error) {
	// zmq4 panics on an unknown socket type and on cut metadata.
	defer func() {
		if cause := recover(); cause != nil {
			peer, err = nil, fmt.Errorf("malformed handshake: %v", cause)
		}
	}()
	if err := conn.SetDeadline(time.Now().Add(options.HandshakeTimeout)); err != nil {
		return nil, err
	}
	peer = &Peer{outbox: newOutbox(conn)}
	filtered := &filteredConn{Conn: conn, in: newGuard(conn, peer.outbox.push), out: conn}
	peer.zmtp, err = zmq4.Open(filtered, null.Security(), zmq4.SocketType(options.Kind), nil, true, nil)
	if err != nil {
		return nil, err
	}
	filtered.out = &peer.encoded
	peer.identity = peer.zmtp.Peer.Meta["Identity"]
	peer.joined = time.Now()
	return peer, conn.SetDeadline(time.Time{})
}

func (p *Peer) receive(handle func(*Peer, [][]byte)) error {
	for {
		message, err := p.zmtp.RecvMsg()
		if err != nil {
			return err
		}
		handle(p, message.Frames)
	}
}

// Identity is the routing identity that the peer announced, or "".
func (p *Peer) Identity() string { return p.identity }

// Send queues one whole message and returns at once. A message to a peer that has gone is discarded.
func (p *Peer) Send(frames [][]byte) {
	size := 0
	for _, frame := range frames {
		size += longHeaderBytes + len(frame)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.encoded.Grow(size)
	if err := p.zmtp.SendMsg(zmq4.NewMsgFrom(frames...)); err == nil {
		p.outbox.push(p.encoded.Bytes())
	}
	p.encoded = bytes.Buffer{}
}

// Lagging reports whether the peer is still reading but has fallen behind, so that a producer should wait for it.
// A peer that has stopped reading is not worth waiting for.
func (p *Peer) Lagging() bool { return p.outbox.lagging() }

// Subscribe adds a topic prefix. It reports false for a topic that is too long, or one too many.
func (p *Peer) Subscribe(topic []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.topics) == maxTopics || len(topic) > maxTopicBytes {
		return false
	}
	p.topics = append(p.topics, topic)
	return true
}

// Unsubscribe removes a topic prefix.
func (p *Peer) Unsubscribe(topic []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.topics = slices.DeleteFunc(p.topics, func(t []byte) bool { return bytes.Equal(t, topic) })
}

// Wants reports whether the peer has subscribed to a prefix of the topic.
func (p *Peer) Wants(topic []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.topics, func(prefix []byte) bool { return bytes.HasPrefix(topic, prefix) })
}
