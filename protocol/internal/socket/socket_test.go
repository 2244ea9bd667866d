package socket

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"go.uber.org/goleak"

	"aner-kernel/protocol/internal/sockettest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// An echo is a router that returns each message to its sender.
type echo struct {
	*Socket
	t     *testing.T
	close func()
}

func loopback(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func serveEcho(t *testing.T, listener net.Listener, handshake time.Duration) *echo {
	log := slog.New(slog.DiscardHandler)
	s := Serve(listener, Options{Kind: Router, Receive: (*Peer).Send, Log: log, HandshakeTimeout: handshake})
	e := &echo{s, t, sync.OnceFunc(func() { s.Close(time.Now().Add(sockettest.Patience)) })}
	t.Cleanup(e.close)
	return e
}

func newEcho(t *testing.T) *echo { return serveEcho(t, loopback(t), 0) }

// join connects a client, checks that it is answered, and returns both its ends.
func (e *echo) join(identity string) (*sockettest.Client, *Peer) {
	e.t.Helper()
	client := sockettest.Dial(e.t, e.listener.Addr(), zmq4.Dealer, identity)
	client.Send([]byte("hello"))
	expect(e.t, client, "hello")
	return client, e.Find(identity)
}

func expect(t *testing.T, client *sockettest.Client, want string) {
	t.Helper()
	if got := string(client.Receive()[0]); got != want {
		t.Fatalf("received %q, want %q", got, want)
	}
}

func expectDropped(t *testing.T, conn net.Conn) {
	t.Helper()
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the connection was kept open")
	}
}

func text(s string) [][]byte { return [][]byte{[]byte(s)} }

func TestStalledPeerBlocksNobodyAndIsDropped(t *testing.T) {
	e := newEcho(t)
	_, stalled := e.join("stalled")
	client, healthy := e.join("healthy")
	megabyte := make([]byte, 1<<20)
	for i := range 100 {
		frames := [][]byte{[]byte(strconv.Itoa(i)), megabyte}
		stalled.Send(frames)
		healthy.Send(frames)
		expect(t, client, strconv.Itoa(i))
		if i == 60 && stalled.outbox.isClosed() {
			t.Fatal("the peer was dropped with less than 64 MiB unread")
		}
	}
	sockettest.Await(t, "the stalled peer to be dropped", func() bool { return e.Find("stalled") == nil })
}

func TestPeerLagsOnlyWhileItReads(t *testing.T) {
	_, peer := newEcho(t).join("slow")
	peer.Send([][]byte{make([]byte, 32<<20)})
	sockettest.Await(t, "the peer to lag", peer.Lagging)
	sockettest.Await(t, "the peer to count as stalled", func() bool { return !peer.Lagging() })
	if peer.outbox.isClosed() {
		t.Error("a pause cost the peer its connection")
	}
}

func TestCloseDeliversEveryQueuedMessageInOrder(t *testing.T) {
	e := newEcho(t)
	client, peer := e.join("reader")
	const count = 20_000
	padding := make([]byte, 500)
	for i := range count {
		peer.Send([][]byte{[]byte(strconv.Itoa(i)), padding})
	}
	go e.close()
	for i := range count {
		expect(t, client, strconv.Itoa(i))
	}
	expectDropped(t, client)
}

func TestCloseDoesNotHangOnPeersThatNeitherReadNorGreet(t *testing.T) {
	s := Serve(loopback(t), Options{
		Kind: Router, Receive: (*Peer).Send, Log: slog.New(slog.DiscardHandler), HandshakeTimeout: time.Hour,
	})
	silent := sockettest.Connect(t, s.listener.Addr())
	_, stalled := (&echo{Socket: s, t: t}).join("stalled")
	stalled.Send([][]byte{make([]byte, 32<<20)})
	s.Close(time.Now().Add(20 * time.Millisecond))
	expectDropped(t, silent)
}

func TestSilentConnectionBlocksNobody(t *testing.T) {
	e := serveEcho(t, loopback(t), time.Hour)
	sockettest.Connect(t, e.listener.Addr())
	e.join("later")
}

func TestSilentConnectionTimesOut(t *testing.T) {
	e := serveEcho(t, loopback(t), 10*time.Millisecond)
	expectDropped(t, sockettest.Connect(t, e.listener.Addr()))
}

func greeting(mechanism string) []byte {
	g := make([]byte, greetingBytes)
	g[0], g[9], g[10] = 0xFF, 0x7F, 3
	copy(g[12:], mechanism)
	return g
}

func frame(flags byte, body string) []byte { return append([]byte{flags, byte(len(body))}, body...) }

func longHeader(flags byte, size uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{flags | flagLong}, size)
}

func ready(socketType string) []byte {
	length := binary.BigEndian.AppendUint32(nil, uint32(len(socketType)))
	return frame(flagCommand, "\x05READY\x0bSocket-Type"+string(length)+socketType)
}

func TestMalformedPeerIsDroppedAlone(t *testing.T) {
	hello := greeting("NULL")
	greeted := slices.Concat(hello, ready("DEALER"))
	twoHalves := slices.Concat(longHeader(flagMore, 1<<20), make([]byte, 1<<20), longHeader(0, maxMessageBytes-1))
	for name, sent := range map[string][]byte{
		"junk":                 bytes.Repeat([]byte("GET / HTTP/1.1\r\n"), 8),
		"another mechanism":    greeting("CURVE"),
		"unknown socket type":  slices.Concat(hello, ready("BANANA")),
		"wrong socket type":    slices.Concat(hello, ready("PUSH")),
		"cut metadata":         slices.Concat(hello, frame(flagCommand, "\x05READY\x0bSocket-Type\x00")),
		"message before ready": slices.Concat(hello, frame(0, "early")),
		"huge handshake":       slices.Concat(hello, longHeader(flagCommand, 1<<40)),
		"huge frame":           slices.Concat(greeted, longHeader(0, 1<<62)),
		"largest frame":        slices.Concat(greeted, frame(flagMore, "x"), longHeader(0, 1<<64-1)),
		"huge command":         slices.Concat(greeted, longHeader(flagCommand, maxCommandBytes+1)),
		"frames that add up":   slices.Concat(greeted, twoHalves),
		"endless empty frames": slices.Concat(greeted, bytes.Repeat(frame(flagMore, ""), maxMessageBytes/frameCost+2)),
	} {
		t.Run(name, func(t *testing.T) {
			e := serveEcho(t, loopback(t), time.Hour)
			conn := sockettest.Connect(t, e.listener.Addr())
			_, _ = conn.Write(sent) // the socket may hang up before the end
			expectDropped(t, conn)
			e.join("later")
		})
	}
}

func TestConnectionCutAtAnyByteLeavesNothingBehind(t *testing.T) {
	e := newEcho(t)
	whole := slices.Concat(greeting("NULL"), ready("DEALER"), frame(flagMore, "a"), longHeader(0, 3), []byte("abc"))
	for cut := range whole {
		conn := sockettest.Connect(t, e.listener.Addr())
		if _, err := conn.Write(whole[:cut]); err != nil {
			t.Fatal(err)
		}
		_ = conn.Close()
	}
	e.join("later")
	sockettest.Await(t, "the cut connections to be forgotten", func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		return len(e.greeting) == 0 && len(e.peers) == 1
	})
}

func TestPingIsAnsweredWithItsContext(t *testing.T) {
	client, _ := newEcho(t).join("pinger")
	if _, err := client.Write(frame(flagCommand, "\x04PING\x00\x0actx")); err != nil {
		t.Fatal(err)
	}
	want := frame(flagCommand, "\x04PONGctx")
	got := make([]byte, len(want))
	if _, err := io.ReadFull(client, got); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
	client.Send([]byte("still here"))
	expect(t, client, "still here")
}

func TestConcurrentSendersNeverInterleave(t *testing.T) {
	client, peer := newEcho(t).join("reader")
	const senders, each = 8, 200
	var sending sync.WaitGroup
	for sender := range senders {
		body := bytes.Repeat([]byte{byte(sender)}, 300)
		sending.Go(func() {
			for range each {
				peer.Send([][]byte{body, body})
			}
		})
	}
	for range senders * each {
		if frames := client.Receive(); len(frames) != 2 || !bytes.Equal(frames[0], frames[1]) {
			t.Fatalf("received a mixed message: %v", frames)
		}
	}
	sending.Wait()
}

func TestOneConnectionGetsEachReplyToASharedIdentity(t *testing.T) {
	e := newEcho(t)
	oldClient, oldPeer := e.join("same")
	beforeTakeover := time.Now().Add(-time.Minute)
	newClient, _ := e.join("same")

	e.Reply(oldPeer, beforeTakeover, text("asked before the takeover"))
	e.Reply(oldPeer, time.Now(), text("asked after the takeover"))
	expect(t, oldClient, "asked after the takeover")
	expect(t, newClient, "asked before the takeover")

	_ = oldClient.Close()
	sockettest.Await(t, "the old connection to end", func() bool { return len(e.Peers()) == 1 })
	e.Reply(oldPeer, time.Now(), text("inherited"))
	expect(t, newClient, "inherited")
}

// An exhaustedListener fails as Accept does when the process has no descriptor left.
type exhaustedListener struct {
	net.Listener
	until    time.Time
	attempts atomic.Int64
}

func (l *exhaustedListener) Accept() (net.Conn, error) {
	if time.Now().Before(l.until) {
		l.attempts.Add(1)
		return nil, errors.New("too many open files")
	}
	return l.Listener.Accept()
}

func TestAcceptBacksOffAndRecovers(t *testing.T) {
	listener := &exhaustedListener{Listener: loopback(t), until: time.Now().Add(100 * time.Millisecond)}
	serveEcho(t, listener, 0).join("patient")
	if attempts := listener.attempts.Load(); attempts > 6 {
		t.Errorf("accept was tried %d times, although each retry waits twice as long from 5 ms", attempts)
	}
}

func TestListenIPCReplacesOnlyAStaleSocket(t *testing.T) {
	t.Chdir(t.TempDir()) // a socket's path must be short
	dead, err := net.ListenUnix("unix", &net.UnixAddr{Name: "kernel-1"})
	if err != nil {
		t.Fatal(err)
	}
	dead.SetUnlinkOnClose(false)
	_ = dead.Close()

	listener, err := ListenIPC("kernel-1")
	if err != nil {
		t.Fatalf("a stale socket was not replaced: %v", err)
	}
	e := serveEcho(t, listener, 0)
	if _, err := ListenIPC("kernel-1"); err == nil {
		t.Error("a live socket was replaced")
	}
	e.join("client")

	const notes = "notes"
	if err := os.WriteFile(notes, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ListenIPC(notes); err == nil {
		t.Error("a file with content was replaced")
	}
}
