package csv

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"aner-kernel/internal/input"
	"aner-kernel/internal/memory"
)

// openFile names the absolute path in its error, since the working directory of a notebook is easy to mistake.
func openFile(ctx context.Context, path string) (io.ReadCloser, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		absolute = path
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("cannot read %s: it is a folder, not a CSV file", absolute)
	}
	file, err := input.Open(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read %q: %w (looked for %s)", path, fs.ErrNotExist, absolute)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", absolute, pathErr.Err)
	}
	return file, err
}

// A source is the content of a file, which can be read several times as UTF-8.
type source struct {
	path     string
	stored   *io.SectionReader
	content  *io.SectionReader // the same, decompressed
	decode   decoder           // nil for UTF-8
	markSize int64             // of a UTF-8 byte-order mark
	lines    int               // at least as many as there are
}

// newSource keeps in memory what cannot be read twice, or only slowly: a pipe, and what is compressed.
func newSource(ctx context.Context, path string, in io.Reader, budget *memory.Budget) (s *source, err error) {
	s = &source{path: path}
	if file, ok := in.(*os.File); ok {
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		s.stored = io.NewSectionReader(file, 0, info.Size())
	} else if s.stored, err = hold(ctx, in, budget); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if s.content = s.stored; compression([]byte(input.Start(s.stored, 4))) == "" {
		return s, nil
	}
	if in, err = decompress(input.Interruptible(ctx, s.raw()), budget); err == nil {
		s.content, err = hold(ctx, in, budget)
	}
	if _, exceeded := errors.AsType[*memory.ExceededError](err); exceeded {
		return nil, fmt.Errorf("cannot unpack %s: %w, and data.scan_csv reads a file a part at a time", path, err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot unpack %s: %w", path, err)
	}
	return s, nil
}

// pages are content in memory. Unlike one slice, they are not copied as they grow.
type pages [][]byte

const pageBytes = 64 << 10

func hold(ctx context.Context, in io.Reader, budget *memory.Budget) (*io.SectionReader, error) {
	var held pages
	for size := 0; ; {
		if err := cmp.Or(ctx.Err(), budget.Reserve(pageBytes)); err != nil {
			return nil, err
		}
		held = append(held, make([]byte, pageBytes))
		n, err := io.ReadFull(in, held[len(held)-1])
		if size += n; errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return io.NewSectionReader(held, 0, int64(size)), nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// ReadAt leaves it to a section to keep within the content.
func (p pages) ReadAt(to []byte, offset int64) (n int, err error) {
	for at := int(offset); n < len(to); at = int(offset) + n {
		n += copy(to[n:], p[at/pageBytes][at%pageBytes:])
	}
	return n, nil
}

func from(content *io.SectionReader, start int64) io.Reader {
	return io.NewSectionReader(content, start, content.Size()-start)
}

func (s *source) raw() io.Reader { return from(s.content, 0) }

func (s *source) text() io.Reader {
	if s.decode != nil {
		return s.decode(s.raw())
	}
	return from(s.content, s.markSize)
}

// digest gives the SHA-256 of the file as it is stored.
func (s *source) digest(ctx context.Context) (string, error) {
	digest := sha256.New()
	_, err := io.CopyBuffer(digest, input.Interruptible(ctx, from(s.stored, 0)), make([]byte, pageBytes))
	return hex.EncodeToString(digest.Sum(nil)), err
}

// eachText passes on the text in blocks, each with a way to find the line of a position in it, and counts the lines.
func (s *source) eachText(ctx context.Context, use func(block []byte, lineAt func(int) int) error) (int, error) {
	line, afterReturn := 1, false
	err := eachPiece(ctx, s.text(), func(block []byte) error {
		if afterReturn && bytes.HasPrefix(block, []byte("\n")) {
			line--
		}
		err := use(block, func(i int) int { return line + countBreaks(block[:i]) })
		line, afterReturn = line+countBreaks(block), bytes.HasSuffix(block, []byte("\r"))
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("%s: %w", s.path, err)
	}
	return line, nil
}

// countBreaks counts each LF, CRLF and CR.
func countBreaks(text []byte) int {
	breaks := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		breaks += returns - bytes.Count(text, []byte("\r\n"))
	}
	return breaks
}

// eachPiece passes on the input in pieces that end between UTF-8 characters.
func eachPiece(ctx context.Context, in io.Reader, use func([]byte) error) error {
	buffer := make([]byte, 64<<10)
	for kept := 0; ctx.Err() == nil; {
		n, err := io.ReadFull(in, buffer[kept:])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return use(buffer[:kept+n])
		}
		if err != nil {
			return err
		}
		end := len(buffer) - 1
		for end > len(buffer)-utf8.UTFMax && !utf8.RuneStart(buffer[end]) {
			end--
		}
		if err := use(buffer[:end]); err != nil {
			return err
		}
		kept = copy(buffer, buffer[end:])
	}
	return ctx.Err()
}

// otherFormat names the kinds of file that are often mistaken for CSV, with what to do about each.
func otherFormat(head []byte) string {
	if len(head) > 262 && string(head[257:262]) == "ustar" && slices.Contains(head[:257], 0) {
		return "a tar archive; unpack it first"
	}
	head = bytes.TrimLeft(bytes.TrimPrefix(head, []byte(utf8Mark)), " \r\n")
	starts := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) })
	}
	switch {
	case starts("PK\x03\x04"):
		return "a workbook or a zip archive; export the sheet as CSV, or unpack the archive"
	case starts("\xd0\xcf\x11\xe0"):
		return "an Excel workbook; export the sheet as CSV"
	case compression(head) != "":
		return "compressed twice; unpack it once first"
	case starts("\xfd7zXZ", "\x04\x22\x4d\x18"), starts("BZh") && bytes.Index(head, []byte("1AY&SY")) == 4:
		return "compressed, but not with gzip or zstd; unpack it first"
	case starts("PAR1\x15"):
		return "a Parquet file, which data.read_parquet reads"
	case starts("<!DOCTYPE", "<!doctype", "<html", "<?xml"):
		return "HTML or XML; if it came from the web, download the raw file"
	case starts(`{"`, `[{`, "{\n", "[\n", "{\r\n", "[\r\n"):
		return "JSON; export it as CSV"
	}
	return ""
}
