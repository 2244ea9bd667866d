package training

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Host is what work outside a back end, such as scaling and saving, needs from the context that it runs in.
type Host struct {
	Context context.Context
	Threads int // 0 means all
}

// Blocks calls do for each range of at most size in 0 to length, on several goroutines if there is enough to share.
// It returns the error of the first range that failed, whichever goroutine met it.
func (h Host) Blocks(length, size int, do func(start, end int) error) error {
	const blocksPerWorker = 4 // fewer do not repay waking a thread
	failures := make([]error, (length+size-1)/size)
	var next atomic.Int64
	work := func() {
		for {
			block := int(next.Add(1)) - 1
			if block >= len(failures) {
				return
			}
			err := h.Context.Err()
			if err == nil {
				err = do(block*size, min((block+1)*size, length))
			}
			if err != nil {
				failures[block] = err
				next.Store(int64(len(failures)))
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(cmp.Or(h.Threads, runtime.GOMAXPROCS(0)), len(failures)/blocksPerWorker) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return cmp.Or(failures...)
}
