package protocol

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWrappingKeepsSourceLinesLongWordsAndColours(t *testing.T) {
	source, word := "    "+strings.Repeat("x + ", 40), strings.Repeat("é", 74)
	equal(t, wrapTraceback([]string{source, "", "\x1b[1mOops\x1b[0m: " + word + " a b\nc " + word + word + " d"}),
		[]string{source, "", "\x1b[1mOops\x1b[0m: " + word, "a b", "c", word + word, "d"})
}

func TestWrappingLosesNoWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.StringMatching(`([a😀]{1,30} {1,2}){0,20}`).Draw(t, "line")
		wrapped := wrapTraceback([]string{line})
		if strings.Join(strings.Fields(strings.Join(wrapped, " ")), " ") != strings.Join(strings.Fields(line), " ") {
			t.Fatalf("the words changed: %q", wrapped)
		}
		for _, part := range wrapped {
			if len([]rune(strings.TrimRight(part, " "))) > errorColumns {
				t.Fatalf("%q is too long", part)
			}
		}
	})
}

func TestUTF16Offsets(t *testing.T) {
	const code = "é😀x"
	for units, points := range []int{0, 1, 1, 2, 3, 3} {
		equal(t, codePointOffset(code, units), points)
	}
	for points, units := range []int{0, 1, 3, 4, 4} {
		equal(t, utf16Offset(code, points), units)
	}
}
