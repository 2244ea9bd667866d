package csv

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"aner-kernel/internal/memory"
)

// widestWindow is the most that the zstd program keeps of a stream unless it is told otherwise.
const widestWindow = 128 << 20

// compression gives "gzip", "zstd" or "" for the first bytes of a file.
func compression(head []byte) string {
	switch mark := string(head[:min(len(head), 4)]); {
	case strings.HasPrefix(mark, "\x1f\x8b"):
		return "gzip"
	case mark == "\x28\xb5\x2f\xfd", len(mark) == 4 && mark[0]>>4 == 5 && mark[1:] == "\x2a\x4d\x18": // or a frame to skip
		return "zstd"
	}
	return ""
}

// decompress gives a file's content, whether it is compressed or not. It starts no goroutine, so it needs no closing.
func decompress(file io.Reader, budget *memory.Budget) (io.Reader, error) {
	in := bufio.NewReaderSize(file, 32<<10)
	head, err := in.Peek(zstd.HeaderMaxSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	s := &stream{format: compression(head)}
	switch s.format {
	case "":
		return in, nil
	case "gzip":
		s.in, err = gzip.NewReader(in)
		return s, s.explain(err)
	}
	widest := int64(widestWindow)
	if budget != nil {
		widest = max(min(widest, budget.Limit()/2), zstd.MinWindowSize)
	}
	var first zstd.Header
	_ = first.Decode(head) // reading will meet the error again
	if window := cmp.Or(first.WindowSize, first.FrameContentSize); window <= uint64(widest) {
		if err := budget.Reserve(int(window)); err != nil {
			return nil, err
		}
	}
	s.in, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(uint64(widest)))
	return s, err
}

// A stream is decompressed content. It rewords io.ErrUnexpectedEOF, which callers of io.ReadFull take for the end.
type stream struct {
	in     io.Reader
	format string
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.in.Read(p)
	return n, s.explain(err)
}

func (s *stream) explain(err error) error {
	_, ofTheFile := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil, errors.Is(err, io.EOF), ofTheFile,
		errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s data is cut short; copy or download the file again", s.format)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return memory.TooLarge("the zstd data needs a larger window than the limit, which is %s and at most half of "+
			"--max-memory; unpack the file first", memory.Format(widestWindow))
	}
	return fmt.Errorf("the %s data is damaged (%w); copy or download the file again", s.format, err)
}

// compress passes on what write writes, compressed if the path ends in .gz or .zst.
func compress(path string, file io.Writer, write func(io.Writer) error) (err error) {
	// On tables, slower levels take twice the time to save a few percent.
	var out io.WriteCloser
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		out, err = gzip.NewWriterLevel(file, 2)
	case ".zst":
		const window = 1 << 20 // rows repeat little that is further back, and a reader has to keep as much
		out, err = zstd.NewWriter(file,
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window))
	default:
		return write(file)
	}
	if err != nil {
		return err
	}
	if err := write(out); err != nil {
		return err
	}
	return out.Close()
}
