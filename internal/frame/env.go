package frame

import (
	"context"
	"unsafe"

	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tasks"
)

// An Env is what work on tables runs in.
type Env struct {
	tasks.Host
	Budget *memory.Budget       // nil allows everything
	Warn   func(report.Warning) // if not nil, hears of all that the user should know, on the caller's goroutine
}

// BatchBytes is about how much a source should hand over at a time: enough to share among threads, and a small part
// of the memory limit.
func (e Env) BatchBytes() int {
	const least, most = 64 << 10, 8 << 20
	if e.Budget == nil {
		return most
	}
	return int(min(max(e.Budget.Limit()/32, least), most))
}

// In gives an Env with all threads, no limit and no report.
func In(ctx context.Context) Env { return Env{Host: tasks.Host{Context: ctx}} }

func (e Env) warn(w report.Warning) {
	if w.Kind = report.Data; e.Warn != nil {
		e.Warn(w)
	}
}

// rowsPerTask is how many rows a thread takes at a time, and so how many go between two looks at the context.
const rowsPerTask = 1 << 13

// eachPart shares rows among the threads.
func (e Env) eachPart(rows int, do func(start, end int)) error {
	return e.Blocks(rows, rowsPerTask, func(start, end int) error {
		do(start, end)
		return nil
	})
}

// inOrder is eachPart on one thread, for work in which a row depends on those before it.
func (e Env) inOrder(rows int, do func(start, end int) error) error {
	e.Threads = 1
	return e.Blocks(rows, rowsPerTask, do)
}

// allocate is make, within the budget.
func allocate[T any](e Env, length int) ([]T, error) {
	if err := e.Budget.Reserve(length * int(unsafe.Sizeof(*new(T)))); err != nil {
		return nil, err
	}
	return memory.InHugePages(make([]T, length)), nil
}

// extend gives a slice at least so many items, within the budget.
func extend[T any](e Env, items *[]T, length int) error {
	if length > cap(*items) {
		grown, err := allocate[T](e, max(length, cap(*items)*3/2))
		if err != nil {
			return err
		}
		*items = grown[:copy(grown, *items)]
	}
	*items = (*items)[:max(length, len(*items))]
	return nil
}
