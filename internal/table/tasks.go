package table

import (
	"cmp"
	"sync"
	"sync/atomic"
)

// runTasks does every task on at most that many threads, the caller's among them, and gives the error of the first task
// that has one. A panic is raised again in the caller once all have stopped, where a session can survive it.
func runTasks(threads, tasks int, do func(task int) error) error {
	var claimed atomic.Int64
	var panicked atomic.Pointer[any]
	errs := make([]error, tasks)
	work := func() {
		defer func() {
			if reason := recover(); reason != nil {
				panicked.Store(&reason)
			}
		}()
		for task := int(claimed.Add(1)) - 1; task < tasks; task = int(claimed.Add(1)) - 1 {
			errs[task] = do(task)
		}
	}
	var helpers sync.WaitGroup
	for range min(threads, tasks) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	if reason := panicked.Load(); reason != nil {
		panic(*reason)
	}
	return cmp.Or(errs...)
}
