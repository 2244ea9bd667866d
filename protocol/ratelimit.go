package protocol

import (
	"context"
	"time"
)

// By default jupyter_server discards a cell's output beyond 3,000 messages or 3 MB of stream messages in any three
// seconds. These bounds stay under both, with room for delays on the way and for what follows an interrupt.
const (
	rateWindow      = 3500 * time.Millisecond
	windowMessages  = 2500
	windowTextBytes = 2_700_000
	// headerBytes allows for the frames besides the content, which the server counts too.
	headerBytes = 600
)

// A rateLimit delays a cell that would otherwise lose output in jupyter_server. Other cells never wait.
type rateLimit struct {
	sent      []sentMessage // within the window, oldest first
	textBytes int
}

type sentMessage struct {
	at        time.Time
	textBytes int
}

// wait returns when the message fits in the window, or at once if the cell has been interrupted.
func (l *rateLimit) wait(ctx context.Context, kind string, contentBytes int) {
	textBytes := 0
	if kind == "stream" {
		textBytes = contentBytes + headerBytes
	}
	for len(l.sent) > 0 {
		oldest := l.sent[0]
		if rest := rateWindow - time.Since(oldest.at); rest > 0 {
			fits := len(l.sent) < windowMessages && l.textBytes+textBytes <= windowTextBytes
			if fits || !sleep(ctx, rest) {
				break
			}
		}
		l.sent = l.sent[1:]
		l.textBytes -= oldest.textBytes
	}
	l.sent = append(l.sent, sentMessage{time.Now(), textBytes})
	l.textBytes += textBytes
}
