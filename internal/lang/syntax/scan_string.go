package syntax

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// An openString is a string that the scanner is inside of, since it met \( there.
type openString struct {
	parentheses int // how many were open before it
	outer       *openString
}

const unclosedValue = `a \( in this string is not closed on its line; end the value with ), or write a backslash as \\`

const commentInValue = `a comment cannot stand inside \(…); put it after the string, or divide with integer_div(n, 2)`

// resumesString reports whether the last token closed a \(.
func (s *Scanner) resumesString() bool {
	return s.open != nil && s.lastKind == ")" && s.parentheses == s.open.parentheses
}

// stringPiece scans text up to the closing quote or the next \(. It does so even when part of the text is wrong, so
// that its rest is not read as code.
func (s *Scanner) stringPiece(outer *openString) (kind, text string) {
	var value strings.Builder
	problem := ""
	for s.peek(0) != '"' && !strings.HasPrefix(s.rest(), `\(`) {
		r, size := utf8.DecodeRuneInString(s.rest())
		if size == 0 || r == '\n' {
			if s.open = nil; outer != nil {
				return IllegalToken, unclosedValue
			}
			return IllegalToken, `this string is not closed on its line; end it with ", and write a line break as \n`
		}
		s.offset += size
		if r == '\\' {
			if r = s.escape(); r < 0 {
				problem = `this string has an unknown escape; the escapes are \\ \" \n \r \t \u{1F600} and \(value), ` +
					`so write a backslash as \\`
			}
		}
		value.WriteRune(r)
	}
	kind, s.open = StringToken, outer
	if s.peek(0) != '"' {
		kind, s.open = PieceToken, &openString{s.parentheses, outer}
	}
	s.offset++
	if problem != "" {
		return IllegalToken, problem
	}
	return kind, value.String()
}

// escape reads what follows a backslash, and gives -1 if it is no escape.
func (s *Scanner) escape() rune {
	if i := strings.IndexByte(`\"nrt`, s.peek(0)); i >= 0 {
		s.offset++
		return rune("\\\"\n\r\t"[i])
	}
	rest, opened := strings.CutPrefix(s.rest(), "u{")
	digits, _, closed := strings.Cut(rest[:min(len(rest), len("10FFFF}"))], "}")
	code, err := strconv.ParseUint(digits, 16, 31)
	if !opened || !closed || err != nil || !utf8.ValidRune(rune(code)) {
		return -1
	}
	s.offset += len("u{}") + len(digits)
	return rune(code)
}
