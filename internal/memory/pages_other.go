//go:build !linux

package memory

// InHugePages only gives the slice back where the system takes no such advice.
func InHugePages[T any](items []T) []T { return items }
