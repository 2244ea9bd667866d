// Package tasks shares work outside a back end, such as reading and scaling, among short-lived goroutines.
package tasks

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// Run does the tasks on at most that many threads (0 for all), the caller's among them. It starts none after one has
// failed, and gives the error of the first by number. A panic is raised again in the caller once all have stopped,
// where a session can survive it.
func Run(threads, tasks int, do func(task int) error) error {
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
			if errs[task] = do(task); errs[task] != nil {
				claimed.Store(int64(tasks))
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(cmp.Or(threads, tasks), tasks, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	if reason := panicked.Load(); reason != nil {
		panic(*reason)
	}
	return cmp.Or(errs...)
}
