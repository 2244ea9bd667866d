// Package sockettest connects tests to a listening ZeroMQ socket.
package sockettest

import (
	"net"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

// Patience bounds every wait. It is long because only a failing test reaches it.
const Patience = 30 * time.Second

// Connect opens a bare connection, which is closed when the test ends.
func Connect(t *testing.T, address net.Addr) net.Conn {
	t.Helper()
	conn, err := net.Dial(address.Network(), address.String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	if err := conn.SetDeadline(time.Now().Add(Patience)); err != nil {
		t.Fatal(err)
	}
	return conn
}

// A Client is a connection that has completed its handshake.
type Client struct {
	net.Conn
	t    *testing.T
	zmtp *zmq4.Conn
}

// Dial connects as a socket of the given type.
func Dial(t *testing.T, address net.Addr, kind zmq4.SocketType, identity string) *Client {
	t.Helper()
	conn := Connect(t, address)
	zmtp, err := zmq4.Open(conn, null.Security(), kind, zmq4.SocketIdentity(identity), false, nil)
	if err != nil {
		t.Fatal(err)
	}
	return &Client{Conn: conn, t: t, zmtp: zmtp}
}

// Send sends one message.
func (c *Client) Send(frames ...[]byte) {
	c.t.Helper()
	if err := c.zmtp.SendMsg(zmq4.NewMsgFrom(frames...)); err != nil {
		c.t.Fatal(err)
	}
}

// Receive waits for one message.
func (c *Client) Receive() [][]byte {
	c.t.Helper()
	message, err := c.zmtp.RecvMsg()
	if err != nil {
		c.t.Fatal(err)
	}
	return message.Frames
}

// Await polls until the condition holds.
func Await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(Patience); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
