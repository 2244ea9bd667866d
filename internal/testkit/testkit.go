// Package testkit holds what the tests of several packages share.
package testkit

import (
	"context"
	"runtime"
	"sync/atomic"
)

// A Countdown is a context that is cancelled once it has been looked at so many more times.
type Countdown struct {
	context.Context
	Looks atomic.Int64
}

// CancelAfter starts a Countdown.
func CancelAfter(ctx context.Context, looks int) *Countdown {
	c := &Countdown{Context: ctx}
	c.Looks.Store(int64(looks))
	return c
}

// Err counts one look.
func (c *Countdown) Err() error {
	if c.Looks.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

// LiveHeap gives the bytes in use after a collection.
func LiveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
