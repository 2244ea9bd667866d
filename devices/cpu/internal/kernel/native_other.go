//go:build !amd64

package kernel

func native() []*Provider { return nil }
