package csv

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"aner-kernel/internal/report"
)

const (
	utf8Mark     = "\xef\xbb\xbf"
	undecodable  = "\ufffd" // what a decoder gives for bytes that mean nothing to it
	someEncoding = `such as "macintosh", "windows-1250" or "shift_jis"`
)

// A decoder turns a file's bytes into UTF-8.
type decoder func(io.Reader) io.Reader

func decoderOf(e encoding.Encoding) decoder {
	return func(in io.Reader) io.Reader { return e.NewDecoder().Reader(in) }
}

// namedDecoder gives nil for UTF-8 and for no label. As in a browser, a byte-order mark outranks the label.
func namedDecoder(label string) (decoder, error) {
	e, err := htmlindex.Get(label)
	switch {
	case label == "" || e == unicode.UTF8:
		return nil, nil
	case err != nil || e == encoding.Replacement:
		return nil, fmt.Errorf(`encoding must be a WHATWG label, such as "utf-8", "latin1", "macintosh", `+
			`"windows-1250" or "shift_jis", not %s`, report.Quote(label))
	}
	return func(in io.Reader) io.Reader { return transform.NewReader(in, unicode.BOMOverride(e.NewDecoder())) }, nil
}

// wideDecoder recognises UTF-16 and UTF-32 by their marks, and unmarked UTF-16 by the zero half of ASCII characters.
func wideDecoder(head []byte) decoder {
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return decoderOf(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM))
	case starts("\xff\xfe"), starts("\xfe\xff"), zeros[1] > len(head)/8 && zeros[1] > 4*zeros[0]:
		return decoderOf(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))
	case zeros[0] > len(head)/8 && zeros[0] > 4*zeros[1]:
		return decoderOf(unicode.UTF16(unicode.BigEndian, unicode.UseBOM))
	}
	return nil
}

// survey settles the encoding and counts the lines.
func (f *File) survey(ctx context.Context) (err error) {
	s := f.source
	head := make([]byte, min(s.content.Size(), 1024))
	if _, err := io.ReadFull(s.raw(), head); err != nil {
		return fmt.Errorf("cannot read %s: %w", s.path, err)
	}
	if format := otherFormat(head); format != "" {
		return fmt.Errorf("%s is not a CSV file: it is %s", s.path, format)
	}
	if s.decode, err = namedDecoder(f.options.Encoding); err != nil {
		return err
	}
	if bytes.HasPrefix(head, []byte(utf8Mark)) {
		s.decode, s.markSize = nil, int64(len(utf8Mark))
	} else if s.decode == nil {
		s.decode = wideDecoder(head)
	}
	var lost witness
	valid := true
	s.lines, err = s.eachText(ctx, func(block []byte, lineAt func(int) int) error {
		if i := bytes.IndexByte(block, 0); i >= 0 {
			return fmt.Errorf("line %d has a zero byte, so this is not a text file", lineAt(i))
		}
		if s.decode == nil {
			valid = valid && utf8.Valid(block)
		} else if i := bytes.Index(block, []byte(undecodable)); i >= 0 {
			lost.see(around(block, i), lineAt(i))
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case !valid:
		return f.assumeCodePage(ctx)
	case lost.count > 0:
		f.guess(report.LevelWarning, 0, nil, "bytes that could not be decoded stand as %s, as in %s; "+
			"pass encoding: with the file's own, %s", undecodable, lost, someEncoding)
	}
	return nil
}

// assumeCodePage takes a file that is not UTF-8 for Windows-1252, unless its bytes speak against that.
func (f *File) assumeCodePage(ctx context.Context) error {
	s := f.source
	var first witness
	var valid, invalid, foreign, undefined int // outside ASCII; Western European text has no foreign bytes
	_, err := s.eachText(ctx, func(block []byte, lineAt func(int) int) error {
		run := 0
		for i, r := range string(block) {
			switch {
			case r < utf8.RuneSelf:
				run = 0
			case r != utf8.RuneError || bytes.HasPrefix(block[i:], []byte(undecodable)):
				valid++
			default:
				if invalid++; invalid == 1 {
					example, _ := charmap.Windows1252.NewDecoder().Bytes(around(block, i)) // it takes any byte
					first.see(example, lineAt(i))
				}
				if run++; charmap.Windows1252.DecodeByte(block[i]) == utf8.RuneError {
					undefined++
				} else if run > 2 {
					foreign++
				}
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case s.markSize > 0 || 10*valid > invalid && f.options.Encoding == "":
		return fmt.Errorf("%s, line %d: the file mixes UTF-8 with another encoding; save it again as UTF-8, "+
			"or if it has just one, pass encoding: with that, %s", s.path, first.line, someEncoding)
	case f.options.Encoding != "" || foreign+undefined > invalid/4:
		return fmt.Errorf("%s, line %d: the text is not UTF-8; save the file as UTF-8, "+
			"or pass encoding: with its own, %s", s.path, first.line, someEncoding)
	}
	s.decode = decoderOf(charmap.Windows1252)
	f.guess(warningIf(undefined > 0), invalid, nil, "the text is not UTF-8, so Windows-1252 was assumed, which gives %s; "+
		"if that is garbled, pass encoding: with the file's own, %s", first, someEncoding)
	return nil
}

// around gives a little of the line on each side of a position.
func around(block []byte, i int) []byte {
	const reach = 20
	before, after := block[max(0, i-reach):i], block[i:min(len(block), i+reach)]
	if end := bytes.IndexAny(after, "\r\n"); end >= 0 {
		after = after[:end]
	}
	return block[i-len(before)+bytes.LastIndexAny(before, "\r\n")+1 : i+len(after)]
}
