package protocol

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/go-zeromq/zmq4"
	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	"go.uber.org/goleak"

	"aner-kernel/protocol/internal/sockettest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const testKey = "a secret"

// A client drives a server over loopback. It signs and parses messages without the server's codec.
type client struct {
	t                            *testing.T
	server                       *Server
	stopped                      chan struct{}
	shell, control, stdin, iopub *sockettest.Client
}

type received struct {
	header, parent header
	content        object
}

type cellFunc = func(ctx context.Context, e *Execution) (Bundle, error)

// cells is a language whose only programs are the map's keys. Any other code is its own result.
func cells(programs map[string]cellFunc) Kernel {
	return Kernel{Execute: func(ctx context.Context, e *Execution) (Bundle, error) {
		if run, ok := programs[e.Code]; ok {
			return run(ctx, e)
		}
		return plain(e.Code), ctx.Err()
	}}
}

func plain(text string) Bundle { return Bundle{"text/plain": text} }

func fail(context.Context, *Execution) (Bundle, error) {
	return nil, &Error{Name: "Oops", Message: "it broke"}
}

func waitForInterrupt(ctx context.Context, e *Execution) (Bundle, error) {
	if err := e.Display("", plain("waiting")); err != nil {
		return nil, err
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

func start(t *testing.T, kernel Kernel) *client {
	t.Helper()
	server, err := Listen(Connection{Key: testKey}, kernel)
	if err != nil {
		t.Fatal(err)
	}
	c := &client{t: t, server: server, stopped: make(chan struct{})}
	go func() {
		defer close(c.stopped)
		server.Serve(t.Context())
	}()
	t.Cleanup(func() { <-c.stopped })
	c.shell = c.dial(shellChannel, zmq4.Dealer, "me")
	c.control = c.dial(controlChannel, zmq4.Dealer, "me")
	c.stdin = c.dial(stdinChannel, zmq4.Dealer, "me")
	c.iopub = c.dial(iopubChannel, zmq4.Sub, "")
	c.iopub.Send([]byte{subscribeByte})
	equal(t, c.read(c.iopub).header.Type, "iopub_welcome")
	return c
}

func (c *client) dial(channel int, kind zmq4.SocketType, identity string) *sockettest.Client {
	return sockettest.Dial(c.t, c.server.listeners[channel].Addr(), kind, identity)
}

func signature(key string, parts [][]byte) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(slices.Concat(parts...))
	return []byte(hex.EncodeToString(mac.Sum(nil)))
}

func signed(key string, own, parent header, content any) [][]byte {
	parts := [][]byte{mustMarshal(own), mustMarshal(parent), []byte("{}"), mustMarshal(content)}
	return append([][]byte{[]byte("<IDS|MSG>"), signature(key, parts)}, parts...)
}

func newHeader(kind string) header { return header{ID: uuid.NewString(), Type: kind, Version: "5.3"} }

func (c *client) send(channel *sockettest.Client, kind string, content any) (id string) {
	own := newHeader(kind)
	channel.Send(signed(testKey, own, header{}, content)...)
	return own.ID
}

func (c *client) read(channel *sockettest.Client) received {
	c.t.Helper()
	frames := channel.Receive()
	parts := frames[len(frames)-4:]
	equal(c.t, frames[len(frames)-5], signature(testKey, parts))
	var m received
	for i, into := range map[int]any{0: &m.header, 1: &m.parent, 3: &m.content} {
		if err := json.Unmarshal(parts[i], into); err != nil {
			c.t.Fatal(err)
		}
	}
	return m
}

func (c *client) reply(channel *sockettest.Client, id string) object {
	c.t.Helper()
	m := c.read(channel)
	equal(c.t, m.parent.ID, id)
	equal(c.t, m.header.Type, strings.Replace(m.parent.Type, "_request", "_reply", 1))
	return m.content
}

// outputs returns what was published between a request's busy and idle.
func (c *client) outputs(id string) []received {
	c.t.Helper()
	var all []received
	for len(all) == 0 || all[len(all)-1].content["execution_state"] != "idle" {
		if m := c.read(c.iopub); m.parent.ID == id {
			all = append(all, m)
		}
	}
	equal(c.t, all[0].content, object{"execution_state": "busy"})
	return all[1 : len(all)-1]
}

func (c *client) awaitOutput(kind string) received {
	for {
		if m := c.read(c.iopub); m.header.Type == kind {
			return m
		}
	}
}

func (c *client) ask(kind string, content any) (reply object, outputs []received) {
	c.t.Helper()
	id := c.send(c.shell, kind, content)
	outputs = c.outputs(id)
	return c.reply(c.shell, id), outputs
}

func (c *client) run(code string) (reply object, outputs []received) {
	c.t.Helper()
	return c.ask(executeRequest, object{"code": code})
}

func (c *client) enqueue(code string) (id string) {
	return c.send(c.shell, executeRequest, object{"code": code, "allow_stdin": true})
}

func kinds(messages []received) []string {
	var names []string
	for _, m := range messages {
		names = append(names, m.header.Type)
	}
	return names
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

// equalJSON compares decoded JSON with its expected text.
func equalJSON(t *testing.T, got any, want string) {
	t.Helper()
	var decoded any
	if err := json.Unmarshal([]byte(want), &decoded); err != nil {
		t.Fatal(err)
	}
	equal(t, got, decoded)
}
