package protocol

import (
	"fmt"
	"sync"
	"time"
	"unicode/utf8"
)

const (
	// mergeInterval is how long printed text waits for more.
	mergeInterval = 50 * time.Millisecond
	// maxStreamBytes bounds the text in one message: jupyter_server drops a very large one whole.
	maxStreamBytes = 64 << 10
)

// An output keeps one cell's messages in order and merges its printed text.
type output struct {
	publish func(kind string, content []byte)

	mu     sync.Mutex
	closed bool
	name   string // the stream that text belongs to
	text   []byte
	timer  *time.Timer // not nil while a flush is due
	last   []outgoing  // held until the cell has ended
}

type stream struct {
	output *output
	name   string
}

func (s stream) Write(text []byte) (int, error) {
	s.output.print(s.name, text)
	return len(text), nil
}

func (o *output) print(name string, text []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	if name != o.name {
		o.publishText(len(o.text))
		o.name = name
	}
	for len(text) > 0 {
		taken := min(len(text), maxStreamBytes-len(o.text))
		o.text, text = append(o.text, text[:taken]...), text[taken:]
		if len(o.text) == maxStreamBytes {
			o.publishText(wholeRunes(o.text))
		}
	}
	if o.timer == nil {
		o.timer = time.AfterFunc(mergeInterval, o.flushOnTimer)
	}
}

func (o *output) flushOnTimer() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.timer = nil
	o.publishText(wholeRunes(o.text))
}

// publishText sends the first bytes of the waiting text. The caller holds the lock.
func (o *output) publishText(length int) {
	if length == 0 {
		return
	}
	o.publish("stream", mustMarshal(object{"name": o.name, "text": string(o.text[:length])}))
	o.text = append(o.text[:0], o.text[length:]...)
}

// wholeRunes is the length of text without the unfinished character at its end, if any.
func wholeRunes(text []byte) int {
	for start := len(text) - 1; start >= 0 && start > len(text)-utf8.UTFMax; start-- {
		if utf8.RuneStart(text[start]) {
			if utf8.FullRune(text[start:]) {
				break
			}
			return start
		}
	}
	return len(text)
}

func (o *output) send(kind string, content object) error {
	encoded, err := marshal(content)
	if err != nil {
		return fmt.Errorf("cannot encode the %s: %w", kind, err)
	}
	o.sendEncoded(kind, encoded)
	return nil
}

// sendEncoded publishes a message after the text printed before it.
func (o *output) sendEncoded(kind string, content []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.publishText(len(o.text))
		o.publish(kind, content)
	}
}

func (o *output) sendAtClose(kind string, content []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.last = append(o.last, outgoing{kind: kind, content: content})
	}
}

func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.publishText(len(o.text))
}

// close sends what is still held. Nothing is published afterwards, so idle is the cell's last message.
func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.publishText(len(o.text))
	for _, m := range o.last {
		o.publish(m.kind, m.content)
	}
	o.closed = true
	if o.timer != nil {
		o.timer.Stop()
	}
}
