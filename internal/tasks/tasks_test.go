package tasks

import (
	"errors"
	"runtime"
	"sync"
	"testing"
)

func TestTheFirstTasksErrorIsGiven(t *testing.T) {
	errs := []error{nil, errors.New("first"), nil, errors.New("second")}
	if err := Run(3, len(errs), func(task int) error { return errs[task] }); !errors.Is(err, errs[1]) {
		t.Errorf("error = %v", err)
	}
}

func TestAPanicOnAnyThreadReachesTheCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	defer func() {
		if reason := recover(); reason != "fault" {
			t.Errorf("recovered %v", reason)
		}
	}()
	var started sync.WaitGroup
	started.Add(2)
	_ = Run(2, 2, func(int) error {
		started.Done()
		started.Wait() // so that each thread has one
		panic("fault")
	})
}

func TestNoTaskStartsAfterAFailure(t *testing.T) {
	started := 0
	err := Run(1, 5, func(int) error {
		started++
		return errors.New("failed")
	})
	if err == nil || started != 1 {
		t.Errorf("%d tasks started, and the error is %v", started, err)
	}
}
