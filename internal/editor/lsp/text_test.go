package lsp

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"go.lsp.dev/protocol"
	"pgregory.net/rapid"
)

var lineEnd = regexp.MustCompile("\r\n|\r|\n")

func someText(t *rapid.T) string {
	pieces := []string{"a", "é", "€", "😀", "\n", "\r", "\r\n", strings.Repeat("x😀", 51)}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "text"), "")
}

func somePosition(t *rapid.T) protocol.Position {
	return protocol.Position{
		Line:      rapid.Uint32Range(0, 5).Draw(t, "line"),
		Character: rapid.OneOf(rapid.Uint32Range(0, 4), rapid.Uint32Range(0, 400)).Draw(t, "character"),
	}
}

// plainOffset is the specification's rule, without any index. It takes the middle of a character for its start.
func plainOffset(text string, at protocol.Position) int {
	lines, ends := lineEnd.Split(text, -1), lineEnd.FindAllStringIndex(text, -1)
	if int(at.Line) > len(ends) {
		return len(text)
	}
	line, start := []rune(lines[at.Line]), 0
	if at.Line > 0 {
		start = ends[at.Line-1][1]
	}
	for len(utf16.Encode(line)) > int(at.Character) {
		line = line[:len(line)-1]
	}
	return start + len(string(line))
}

func TestPositionsCountUTF16(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content, at := someText(t), somePosition(t)
		indexed, offset := newText(content, 0), plainOffset(content, at)
		if got := indexed.offset(at); got != offset {
			t.Fatalf("%v is at the offset %d, want %d", at, got, offset)
		}
		lines := lineEnd.Split(content[:offset], -1)
		want := protocol.Position{
			Line: uint32(len(lines) - 1), Character: uint32(len(utf16.Encode([]rune(lines[len(lines)-1])))),
		}
		if got := indexed.position(offset); got != want {
			t.Fatalf("the offset %d is at %v, want %v", offset, got, want)
		}
	})
}

func TestChangesApplyInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := someText(t)
		want, changes := original, []protocol.TextDocumentContentChangeEvent{}
		for range rapid.IntRange(0, 5).Draw(t, "changes") {
			added, ends := someText(t), []protocol.Position{somePosition(t), somePosition(t)}
			if rapid.IntRange(0, 9).Draw(t, "kind") == 9 {
				want, changes = added, append(changes, &protocol.TextDocumentContentChangeWholeDocument{Text: added})
				continue
			}
			if precedes(ends[1], ends[0]) {
				slices.Reverse(ends)
			}
			want = want[:plainOffset(want, ends[0])] + added + want[plainOffset(want, ends[1]):]
			changes = append(changes, &protocol.TextDocumentContentChangePartial{
				Range: protocol.Range{Start: ends[0], End: ends[1]}, Text: added,
			})
		}
		if got, err := newText(original, 0).edited(changes); err != nil || got.content != want {
			t.Fatalf("the result is %+v, %v; want %q", got, err, want)
		}
	})
}
