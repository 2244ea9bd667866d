package lsp

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf16"

	"go.lsp.dev/protocol"

	"aner-kernel/internal/lang/source"
)

// A text converts between byte offsets and the protocol's positions, which count UTF-16 units in lines that end in LF,
// CRLF or CR. It never changes.
type text struct {
	content string
	marks   []mark
}

// A mark is a known position: the start of a line, or a place in a long one, so that no conversion walks far.
type mark struct {
	offset int
	protocol.Position
}

const bytesPerMark = 256

// newText counts from the offset start, before which there is at most a byte-order mark that the editor hides.
func newText(content string, start int) *text {
	t := &text{content: content, marks: append(make([]mark, 0, strings.Count(content, "\n")+1), mark{offset: start})}
	var at protocol.Position
	marked := start
	for i, r := range content[start:] {
		i += start
		if i-marked >= bytesPerMark && r != '\n' {
			t.marks, marked = append(t.marks, mark{i, at}), i
		}
		at.Character += uint32(utf16.RuneLen(r))
		if r == '\n' || r == '\r' && !strings.HasPrefix(content[i:], "\r\n") {
			at, marked = protocol.Position{Line: at.Line + 1}, i+1
			t.marks = append(t.marks, mark{marked, at})
		}
	}
	return t
}

// savedText is for a file that is not open.
func savedText(content string) *text {
	return newText(content, len(content)-len(strings.TrimPrefix(content, source.ByteOrderMark)))
}

func units(s string) (count uint32) {
	for _, r := range s {
		count += uint32(utf16.RuneLen(r))
	}
	return count
}

func (t *text) position(offset int) protocol.Position {
	offset = min(max(offset, t.marks[0].offset), len(t.content))
	from := t.marks[sort.Search(len(t.marks), func(i int) bool { return t.marks[i].offset > offset })-1]
	from.Character += units(strings.TrimSuffix(t.content[from.offset:offset], "\r"))
	return from.Position
}

func (t *text) rangeOf(span source.Span) protocol.Range {
	return protocol.Range{Start: t.position(span.Start), End: t.position(max(span.Start, span.End))}
}

// offset takes a position past the end of its line, or of the text, for that end.
func (t *text) offset(at protocol.Position) int {
	from := t.marks[sort.Search(len(t.marks), func(i int) bool { return precedes(at, t.marks[i].Position) })-1]
	if from.Line < at.Line {
		return len(t.content)
	}
	for i, r := range t.content[from.offset:] {
		if from.Character += uint32(utf16.RuneLen(r)); from.Character > at.Character || r == '\n' || r == '\r' {
			return from.offset + i
		}
	}
	return len(t.content)
}

func precedes(a, b protocol.Position) bool {
	return a.Line < b.Line || a.Line == b.Line && a.Character < b.Character
}

// edited gives the text after some changes, each of which counts its positions in the result of those before it.
// Editors list the changes of one edit from the bottom up, and such a run takes one pass.
func (t *text) edited(changes []protocol.TextDocumentContentChangeEvent) (*text, error) {
	kept, tail := len(t.content), []string(nil) // the result is the first kept bytes, and then the tail in reverse
	join := func() *text {
		if tail == nil {
			return t
		}
		tail = append(tail, t.content[:kept])
		slices.Reverse(tail)
		return newText(strings.Join(tail, ""), 0)
	}
	for _, change := range changes {
		switch change := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			kept, tail = 0, []string{change.Text}
		case *protocol.TextDocumentContentChangePartial:
			if precedes(change.Range.End, change.Range.Start) {
				return nil, invalidParams("the range of a change ends before it starts")
			}
			if tail != nil && !t.isSettled(change.Range.End, kept) {
				t = join()
				kept, tail = len(t.content), nil
			}
			tail = append(tail, t.content[t.offset(change.Range.End):kept], change.Text)
			kept = t.offset(change.Range.Start)
		default:
			return nil, invalidParams("a change has no text")
		}
	}
	return join(), nil
}

// isSettled reports whether a position means the same whatever comes to follow the first kept bytes.
func (t *text) isSettled(at protocol.Position, kept int) bool {
	return !precedes(t.position(kept), at) && !strings.HasSuffix(t.content[:kept], "\r")
}
