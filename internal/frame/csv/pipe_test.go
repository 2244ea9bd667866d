//go:build unix

package csv

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/testkit"
)

func newPipe(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAPipeIsRead(t *testing.T) {
	path := newPipe(t)
	go func() { _ = os.WriteFile(path, []byte("a;b\n1;x\n"), 0) }()
	if got, err := Read(t.Context(), path, Options{}, nil); err != nil || dump(got) != "a:Int64[1] b:String[x]" {
		t.Errorf("error = %v, or the table is wrong", err)
	}
}

func TestACompressedPipeIsRead(t *testing.T) {
	for _, pack := range packers {
		path := newPipe(t)
		write := func() { _ = os.WriteFile(path, []byte(pack("a,b\n")+pack("1,x\n")), 0) }
		go write()
		read, err := Read(t.Context(), path, Options{}, nil)
		testkit.Check(t, err)
		go write()
		plan, _ := Strict{}.Scan(path, read.Schema())
		scanned := collected(t, plan)
		if dump(read) != "a:Int64[1] b:String[x]" || dump(scanned) != dump(read) ||
			scanned.Origin.SHA256 != read.Origin.SHA256 {
			t.Errorf("read %s and scanned %s, or their digests differ", dump(read), dump(scanned))
		}
	}
}

func TestTheWaitForAPipeCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	plan, _ := Strict{}.Scan(newPipe(t), frame.Schema{{Name: "a", Type: frame.String}})
	scanned := make(chan error)
	go func() {
		_, err := plan.Collect(frame.In(ctx), frame.Unbounded())
		scanned <- err
	}()
	_, err := Read(ctx, newPipe(t), Options{}, nil)
	for _, err := range []error{err, <-scanned} {
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("error = %v", err)
		}
	}
}
