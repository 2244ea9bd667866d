package protocol

import (
	"context"
	"sync"
	"time"
)

const (
	// burstGap is the longest pause between execute requests that a client sent together, as in "Run All".
	burstGap = 50 * time.Millisecond
	maxBurst = time.Second
)

// A queue holds the requests that wait their turn, and knows which cell an interrupt is meant for.
type queue struct {
	arrived chan struct{}

	mu          sync.Mutex
	waiting     []*request
	added       int
	lastExecute time.Time
	cancelCell  context.CancelFunc // nil between cells
	// interrupted is the number of the last request that had arrived at an interrupt that no cell has acted on.
	// It carries an interrupt that falls between two queued cells to the second, and never to a later request.
	interrupted int
}

func newQueue() *queue { return &queue{arrived: make(chan struct{}, 1)} }

func (q *queue) add(r *request) {
	q.mu.Lock()
	q.added++
	r.number = q.added
	q.waiting = append(q.waiting, r)
	if r.kind == executeRequest {
		q.lastExecute = r.received
	}
	q.mu.Unlock()
	select {
	case q.arrived <- struct{}{}:
	default:
	}
}

// next waits for a request. It returns nil once the context has ended.
func (q *queue) next(ctx context.Context) *request {
	for ctx.Err() == nil {
		if r := q.pop(); r != nil {
			return r
		}
		select {
		case <-q.arrived:
		case <-ctx.Done():
		}
	}
	return nil
}

func (q *queue) pop() *request {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return nil
	}
	r := q.waiting[0]
	q.waiting[0] = nil
	q.waiting = q.waiting[1:]
	return r
}

// beginCell returns the context that an interrupt cancels, until endCell.
func (q *queue) beginCell(ctx context.Context, r *request) context.Context {
	q.mu.Lock()
	defer q.mu.Unlock()
	ctx, q.cancelCell = context.WithCancel(ctx)
	if r.number <= q.interrupted {
		q.cancelCell()
	}
	return ctx
}

func (q *queue) endCell(stoppedByInterrupt bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.cancelCell()
	q.cancelCell = nil
	if stoppedByInterrupt {
		q.interrupted = 0
	}
}

func (q *queue) interrupt() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.interrupted = q.added
	if q.cancelCell != nil {
		q.cancelCell()
	}
}

// abortWaiting marks the queued requests as aborted. A cell can fail sooner than the client can send the next one,
// so it first lets the burst end. Call it before the failure is announced: then nothing sent in response is aborted.
func (q *queue) abortWaiting(ctx context.Context) {
	giveUp := time.Now().Add(maxBurst)
	for rest := q.restOfBurst(); rest > 0 && time.Now().Before(giveUp); rest = q.restOfBurst() {
		if !sleep(ctx, rest) {
			break
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, r := range q.waiting {
		r.aborted = true
	}
}

func (q *queue) restOfBurst() time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	return burstGap - time.Since(q.lastExecute)
}

// sleep reports false if the context ended first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
