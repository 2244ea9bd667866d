// Package mps is the back end for Apple's GPUs: Metal for the kernels, Metal Performance Shaders for products.
// It computes in Float32 only, because Metal has no wider type.
package mps

import (
	"fmt"
	"runtime"

	"aner-kernel/internal/backend"
)

// Open returns the process's Metal device, or the reason why there is none.
func Open() (backend.Backend, error) {
	if runtime.GOOS != "darwin" {
		return nil, fmt.Errorf("only macOS has Metal, and this is %s", runtime.GOOS)
	}
	return nil, fmt.Errorf("this build for %s has no Metal kernels", runtime.GOOS)
}
