//go:build unix

package main

import (
	"errors"
	"os"
	"syscall"
	"time"
)

const parentPoll = time.Second

// awaitExit returns true once the process has ended.
func awaitExit(pid int) bool {
	// A process that nobody has reaped still takes signals, but its children have a new parent at once.
	// With a wrapper script in between, signalling is the only way to tell.
	isParent := os.Getppid() == pid
	for {
		time.Sleep(parentPoll)
		if isParent && os.Getppid() != pid || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			return true
		}
	}
}
