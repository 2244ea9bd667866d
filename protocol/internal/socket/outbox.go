package socket

import (
	"net"
	"sync"
	"time"
)

const (
	// maxQueuedBytes is large so that a client that pauses for a few seconds loses nothing.
	maxQueuedBytes = 64 << 20
	laggingBytes   = 1 << 20
	// stalledAfter is how long a peer may take nothing and still count as reading.
	stalledAfter = time.Second
	// batchBytes bounds one write, so that a slow reader's progress can be seen.
	batchBytes = 128 << 10
)

// An outbox queues encoded messages for a connection's only writer.
type outbox struct {
	conn net.Conn

	mu       sync.Mutex
	changed  sync.Cond
	messages [][]byte
	bytes    int       // queued or being written
	progress time.Time // when the peer last took something, or had nothing to take
	closed   bool
	overflow bool
}

func newOutbox(conn net.Conn) *outbox {
	o := &outbox{conn: conn}
	o.changed.L = &o.mu
	return o
}

// push queues a message, or drops the connection if the peer has left too much unread.
func (o *outbox) push(encoded []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	if o.bytes > maxQueuedBytes {
		o.overflow = true
		o.abandonLocked()
		return
	}
	if o.bytes == 0 {
		o.progress = time.Now()
	}
	o.messages = append(o.messages, encoded)
	o.bytes += len(encoded)
	o.changed.Signal()
}

// deliver writes until the outbox is closed and empty or a write fails, and then closes the connection.
func (o *outbox) deliver() {
	defer o.abandon()
	for batch := o.take(); len(batch) > 0; batch = o.take() {
		written, err := batch.WriteTo(o.conn)
		if err != nil {
			return
		}
		o.mu.Lock()
		o.bytes -= int(written)
		o.progress = time.Now()
		o.mu.Unlock()
	}
}

func (o *outbox) take() net.Buffers {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.messages) == 0 && !o.closed {
		o.changed.Wait()
	}
	var batch net.Buffers
	for room := batchBytes; room > 0 && len(o.messages) > 0; {
		first := o.messages[0]
		if len(first) > room {
			o.messages[0] = first[room:]
			return append(batch, first[:room])
		}
		batch = append(batch, first)
		room -= len(first)
		o.messages[0] = nil
		o.messages = o.messages[1:]
	}
	return batch
}

// finish refuses further messages and gives the queued ones until the deadline.
func (o *outbox) finish(deadline time.Time) {
	_ = o.conn.SetDeadline(deadline)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.changed.Signal()
}

// abandon discards what is queued and closes the connection.
func (o *outbox) abandon() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.abandonLocked()
}

func (o *outbox) abandonLocked() {
	o.closed = true
	o.messages = nil
	o.changed.Signal()
	_ = o.conn.Close()
}

func (o *outbox) isClosed() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.closed
}

func (o *outbox) overflowed() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.overflow
}

func (o *outbox) lagging() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return !o.closed && o.bytes > laggingBytes && time.Since(o.progress) < stalledAfter
}
