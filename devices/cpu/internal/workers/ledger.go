package workers

import "time"

const (
	maxCredit  = 5 * time.Millisecond // old savings do not excuse more loss than this
	maxDebt    = 500 * time.Microsecond
	restFactor = 10 // working alone for ten times the loss holds the losses to about a tenth
	maxRest    = 100 * time.Millisecond
)

// A ledger weighs the time that helpers save against the time that they cost. When another process wants a core, a
// helper may lose it in the middle of a task and keep the caller waiting; the team then rests for a while.
type ledger struct {
	balance   time.Duration
	restUntil time.Duration
}

func (l *ledger) worthSharing(now time.Duration) bool { return now >= l.restUntil }

func (l *ledger) book(now, saved time.Duration) {
	l.balance = min(l.balance+saved, maxCredit)
	if l.balance < -maxDebt {
		l.restUntil = now + min(-l.balance*restFactor, maxRest)
		l.balance = 0
	}
}
