package frame

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"aner-kernel/internal/input"
)

// Files are those that a table was read from without a look at every byte. They are hashed only if a receipt is asked
// for, so reading a few columns or rows of a large file stays quick.
type Files struct {
	paths  []string
	states []fs.FileInfo
	sum    atomic.Pointer[string]
}

// Add notes a file as it is when it is read.
func (f *Files) Add(path string, state fs.FileInfo) {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	f.paths, f.states = append(f.paths, path), append(f.states, state)
}

// digest gives the SHA-256 of the files, end to end.
func (f *Files) digest(ctx context.Context) (string, error) {
	if sum := f.sum.Load(); sum != nil {
		return *sum, nil
	}
	digest := sha256.New()
	for i, path := range f.paths {
		err := input.Regular(path, func(file *io.SectionReader) error {
			_, err := io.Copy(digest, input.Interruptible(ctx, file))
			return err
		})
		if err != nil {
			return "", fmt.Errorf("cannot hash the table's source: %w", err)
		}
		now, err := os.Stat(path)
		if err != nil || now.Size() != f.states[i].Size() || !now.ModTime().Equal(f.states[i].ModTime()) {
			return "", fmt.Errorf("%s has changed since the table was read from it, so its SHA-256 is unknown", path)
		}
	}
	sum := hex.EncodeToString(digest.Sum(nil))
	f.sum.Store(&sum)
	return sum, nil
}
