package table

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"aner-kernel/internal/memory"
)

const utf8Mark = "\xef\xbb\xbf"

// openFile names the absolute path in its error, since the working directory of a notebook is easy to mistake.
func openFile(path string) (*os.File, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		absolute = path
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read %q: %w (looked for %s)", path, fs.ErrNotExist, absolute)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", absolute, pathErr.Err)
	}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		_ = file.Close()
		return nil, fmt.Errorf("cannot read %s: it is a folder, not a CSV file", absolute)
	}
	return file, nil
}

// A source is the content of a file, which can be read several times as UTF-8.
type source struct {
	path     string
	content  io.ReaderAt
	size     int64
	encoding encoding.Encoding // nil for UTF-8
	markSize int64             // of a UTF-8 byte-order mark
	lines    int               // at least as many as there are
}

// newSource keeps in memory what cannot be read twice, such as a pipe.
func newSource(ctx context.Context, file *os.File, budget *memory.Budget) (*source, error) {
	s := &source{path: file.Name(), content: file}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		s.size = info.Size()
		return s, nil
	}
	var content []byte
	err := eachBlock(ctx, file, func(block []byte) error {
		content = append(content, block...)
		return budget.Reserve(len(block))
	})
	if err != nil {
		return nil, err
	}
	s.content, s.size = bytes.NewReader(content), int64(len(content))
	return s, nil
}

func (s *source) raw() io.Reader { return io.NewSectionReader(s.content, 0, s.size) }

func (s *source) text() io.Reader {
	if s.encoding != nil {
		return s.encoding.NewDecoder().Reader(s.raw())
	}
	return io.NewSectionReader(s.content, s.markSize, s.size-s.markSize)
}

// digest gives the SHA-256 of the file as it is stored.
func (s *source) digest(ctx context.Context) (string, error) {
	digest := sha256.New()
	err := eachBlock(ctx, s.raw(), func(block []byte) error {
		_, err := digest.Write(block)
		return err
	})
	return hex.EncodeToString(digest.Sum(nil)), err
}

// survey finds the encoding and counts the lines.
func (s *source) survey(ctx context.Context) error {
	head := make([]byte, min(s.size, 1024))
	if _, err := io.ReadFull(s.raw(), head); err != nil {
		return fmt.Errorf("cannot read %s: %w", s.path, err)
	}
	if format := otherFormat(head); format != "" {
		return fmt.Errorf("%s is not a CSV file: it is %s", s.path, format)
	}
	s.encoding = wideEncoding(head)
	if bytes.HasPrefix(head, []byte(utf8Mark)) {
		s.markSize = int64(len(utf8Mark))
	}
	var count census
	if err := eachBlock(ctx, s.text(), count.add); err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	s.lines = count.breaks + 1
	switch {
	case count.invalid == 0:
		return nil
	case s.markSize > 0 || 10*count.valid > count.invalid:
		return fmt.Errorf("%s, line %d: the file mixes UTF-8 with another encoding; save it again as UTF-8",
			s.path, count.firstInvalidLine)
	case count.foreign > count.invalid/4:
		return fmt.Errorf("%s, line %d: the encoding is not UTF-8, UTF-16 or Windows-1252; save the file as UTF-8",
			s.path, count.firstInvalidLine)
	}
	s.encoding = charmap.Windows1252
	return nil
}

// eachBlock passes on the input in blocks that end between UTF-8 characters.
func eachBlock(ctx context.Context, in io.Reader, use func([]byte) error) error {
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

// A census counts the line breaks of a text, and the evidence for its encoding.
type census struct {
	breaks           int
	valid, invalid   int // characters outside ASCII
	foreign          int // invalid bytes that Western European text would not have
	firstInvalidLine int
	afterReturn      bool
}

func (c *census) add(block []byte) error {
	if i := bytes.IndexByte(block, 0); i >= 0 {
		return fmt.Errorf("line %d has a zero byte, so this is not a text file", c.lineAt(block, i))
	}
	if !isASCII(block) {
		c.addCharacters(block)
	}
	c.breaks = c.lineAt(block, len(block)) - 1
	c.afterReturn = bytes.HasSuffix(block, []byte("\r"))
	return nil
}

func (c *census) lineAt(block []byte, i int) int {
	before := block[:i]
	line := c.breaks + 1 + bytes.Count(before, []byte("\n"))
	if returns := bytes.Count(before, []byte("\r")); returns > 0 {
		line += returns - bytes.Count(before, []byte("\r\n"))
	}
	if c.afterReturn && bytes.HasPrefix(before, []byte("\n")) {
		line--
	}
	return line
}

func (c *census) addCharacters(block []byte) {
	run := 0
	for i := 0; i < len(block); {
		_, size := utf8.DecodeRune(block[i:])
		switch {
		case block[i] < utf8.RuneSelf:
			run = 0
		case size > 1:
			c.valid++
		default:
			if c.invalid == 0 {
				c.firstInvalidLine = c.lineAt(block, i)
			}
			c.invalid++
			if run++; run > 2 || charmap.Windows1252.DecodeByte(block[i]) == utf8.RuneError {
				c.foreign++
			}
		}
		i += size
	}
}

func isASCII(block []byte) bool {
	var bits uint64
	for ; len(block) >= 8; block = block[8:] {
		bits |= binary.LittleEndian.Uint64(block)
	}
	for _, c := range block {
		bits |= uint64(c)
	}
	return bits&0x8080808080808080 == 0
}

// wideEncoding recognises UTF-16 and UTF-32 by their marks, and unmarked UTF-16 by the zero half of ASCII characters.
func wideEncoding(head []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\xff\xfe"), starts("\xfe\xff"), zeros[1] > len(head)/8 && zeros[1] > 4*zeros[0]:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case zeros[0] > len(head)/8 && zeros[0] > 4*zeros[1]:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// otherFormat names the kinds of file that are often mistaken for CSV, with what to do about each.
func otherFormat(head []byte) string {
	head = bytes.TrimLeft(bytes.TrimPrefix(head, []byte(utf8Mark)), " \r\n")
	starts := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) })
	}
	switch {
	case starts("PK\x03\x04"):
		return "a workbook or a zip archive; export the sheet as CSV, or unpack the archive"
	case starts("\xd0\xcf\x11\xe0"):
		return "an Excel workbook; export the sheet as CSV"
	case starts("\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd7zXZ"):
		return "compressed; unpack it first"
	case starts("PAR1\x15"):
		return "a Parquet file; export it as CSV"
	case starts("<!DOCTYPE", "<!doctype", "<html", "<?xml"):
		return "HTML or XML; if it came from the web, download the raw file"
	case starts(`{"`, `[{`, "{\n", "[\n", "{\r\n", "[\r\n"):
		return "JSON; export it as CSV"
	}
	return ""
}
