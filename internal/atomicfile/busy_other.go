//go:build !windows

package atomicfile

// isBusy is false here, because an open file can be renamed and removed.
func isBusy(error) bool { return false }
