package protocol

import (
	"encoding/json"
	"slices"
	"sync"
	"time"
)

const (
	// The time between frames is a tenth of the cell's time so far, within these bounds.
	shortestFrame, longestFrame = time.Second, 5 * time.Second
	// A cell that has shown more than this is not drawn again.
	maxRedrawnOutputs, maxRedrawnBytes = 1000, 2 << 20
)

// A pacer passes one cell's outputs to VS Code, which has two troubles with a display that changes.
//
// It is slow to draw, and skips no frame. So a frame waits for its turn, and gives way to a newer one.
//
// And it clears the cell's old outputs in its own time, and on finishing forgets the latest display's id, even a new
// one's. So the first frame waits too. Since no wait is sure to be enough, and the loss cannot be seen from here, a
// cell that has sent updates ends by replacing all of its outputs with their last states.
type pacer struct {
	send    func(kind string, content []byte)
	started time.Time

	mu        sync.Mutex
	held      *frame // goes out on the timer, or before any other output
	timer     *time.Timer
	nextFrame time.Time

	shown      []frame // what the cell should be showing
	shownBytes int
	updated    bool
}

// A frame is an output, with its display's id if it has one.
type frame struct {
	kind, id string
	content  []byte
}

func newPacer(send func(kind string, content []byte)) *pacer {
	now := time.Now()
	return &pacer{send: send, started: now, nextFrame: now.Add(shortestFrame)}
}

func (p *pacer) publish(kind string, content []byte) {
	var fields struct {
		Transient struct {
			ID string `json:"display_id"`
		} `json:"transient"`
	}
	_ = json.Unmarshal(content, &fields) // it was encoded here
	next := frame{kind, fields.Transient.ID, content}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held != nil && p.held.id == next.id && kind == "update_display_data" {
		p.held.content = content
		return
	}
	p.release()
	if next.id == "" || !time.Now().Before(p.nextFrame) {
		p.show(next)
		return
	}
	p.held = &next
	p.timer = time.AfterFunc(time.Until(p.nextFrame), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.held == &next {
			p.release()
		}
	})
}

func (p *pacer) release() {
	if p.held != nil {
		p.timer.Stop()
		p.show(*p.held)
		p.held = nil
	}
}

func (p *pacer) show(f frame) {
	p.send(f.kind, f.content)
	if f.id != "" {
		p.nextFrame = time.Now().Add(min(max(time.Since(p.started)/10, shortestFrame), longestFrame))
	}
	if p.tooMuchToRedraw() {
		return
	}
	if f.kind != "update_display_data" {
		p.shown, p.shownBytes = append(p.shown, f), p.shownBytes+len(f.content)
	} else if i := slices.IndexFunc(p.shown, func(old frame) bool { return old.id == f.id }); i >= 0 && f.id != "" {
		p.shownBytes += len(f.content) - len(p.shown[i].content)
		p.shown[i].content, p.updated = f.content, true
	}
}

func (p *pacer) tooMuchToRedraw() bool {
	return len(p.shown) > maxRedrawnOutputs || p.shownBytes > maxRedrawnBytes
}

// close follows the cell's last output.
func (p *pacer) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.release()
	if !p.updated || p.tooMuchToRedraw() {
		return
	}
	p.send("clear_output", []byte(`{"wait":true}`))
	for _, f := range p.shown {
		p.send(f.kind, f.content)
	}
}
