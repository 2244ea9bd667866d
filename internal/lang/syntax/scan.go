// Package syntax scans and parses Aner source.
package syntax

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"aner-kernel/internal/lang/source"
)

// The kinds of token that have a varying text. The kind of a keyword or a symbol is its spelling.
const (
	NameToken    = "a name"
	IntToken     = "an integer"
	FloatToken   = "a number"
	StringToken  = "a string"
	IllegalToken = "illegal"
	// PieceToken is a string's text up to the backslash of \(…). After that parenthesis comes another piece, or a
	// StringToken for the last.
	PieceToken = "a string with values"
	EndToken   = "the end of the input"
)

// Keywords are the reserved words.
var Keywords = []string{
	"import", "fn", "let", "var", "if", "else", "while", "for", "in", "break", "continue", "return", "true", "false",
}

// symbols is ordered so that none follows its own prefix.
var symbols = []string{
	"(", ")", ",", "..", ".", "->", "=>", "==", "!=", "<=", ">=", "&&", "||", "+=", "-=", "*=", "/=", "%=",
	"+", "-", "*", "/", "%", "=", "<", ">", "!", ":", ";", "[", "]", "{", "}",
}

// A Token is one word or symbol.
type Token struct {
	source.Span
	Kind string
	// Text is the spelling; for a string its value, and for an illegal token what is wrong with it.
	Text        string
	FirstOnLine bool
	Indent      int // the bytes before the first token of its line
}

// A Scanner splits text into tokens, and skips spaces and comments.
type Scanner struct {
	text      string
	offset    int
	lineStart int
	indent    int
	newLine   bool

	lastKind    string
	lastEnd     int
	parentheses int
	open        *openString // never changed, so that a copy of a Scanner can look ahead
}

// NewScanner makes a Scanner.
func NewScanner(text string) *Scanner {
	start := len(text) - len(strings.TrimPrefix(text, source.ByteOrderMark))
	s := &Scanner{text: text, offset: start, lineStart: start, newLine: true}
	if strings.HasPrefix(text, "#!") {
		s.skipLine()
	}
	return s
}

// Next gives the next token, and EndToken for ever at the end.
func (s *Scanner) Next() Token {
	if !s.resumesString() {
		s.skipSpace()
	}
	if s.newLine {
		s.indent = s.offset - s.lineStart
	}
	token := Token{FirstOnLine: s.newLine, Indent: s.indent, Span: source.Span{Start: s.offset}}
	s.newLine = false
	token.Kind, token.Text = s.scan()
	token.End = s.offset
	switch s.lastKind, s.lastEnd = token.Kind, token.End; token.Kind {
	case "(":
		s.parentheses++
	case ")":
		s.parentheses--
	}
	return token
}

func (s *Scanner) rest() string { return s.text[s.offset:] }

// peek gives the byte so far ahead, or 0 past the end.
func (s *Scanner) peek(ahead int) byte {
	if s.offset+ahead >= len(s.text) {
		return 0
	}
	return s.text[s.offset+ahead]
}

func (s *Scanner) skipWhile(match func(rune) bool) {
	for i, r := range s.rest() {
		if !match(r) {
			s.offset += i
			return
		}
	}
	s.offset = len(s.text)
}

func (s *Scanner) skipLine() { s.skipWhile(func(r rune) bool { return r != '\n' }) }

func (s *Scanner) skipSpace() {
	for {
		for s.peek(0) == ' ' {
			s.offset++
		}
		if next := s.peek(0); next > ' ' && next < utf8.RuneSelf && next != '/' {
			return
		}
		s.skipWhile(func(r rune) bool { return r != '\n' && unicode.IsSpace(r) })
		switch {
		case s.peek(0) == '\n' && s.open == nil:
			s.offset++
			s.lineStart, s.newLine = s.offset, true
		case strings.HasPrefix(s.rest(), "//") && s.open == nil:
			s.skipLine()
		default:
			return
		}
	}
}

// IsNamePart reports whether a character can continue a name.
func IsNamePart(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// touches reports whether the last token ends here, and is of one of the kinds.
func (s *Scanner) touches(kinds ...string) bool {
	return s.lastEnd == s.offset && slices.Contains(kinds, s.lastKind)
}

func (s *Scanner) scan() (kind, text string) {
	start := s.offset
	first, size := utf8.DecodeRuneInString(s.rest())
	switch {
	case s.resumesString():
		return s.stringPiece(s.open.outer)
	case s.open != nil && (size == 0 || first == '\n'):
		s.open = nil
		return IllegalToken, unclosedValue
	case size == 0:
		return EndToken, ""
	case isDigit(s.peek(0)) && s.touches("."): // t.0.1 holds no 0.1
		s.skipWhile(IsNamePart)
		return IntToken, s.text[start:s.offset]
	case isDigit(s.peek(0)):
		return s.number()
	case first == '"':
		s.offset++
		return s.stringPiece(s.open)
	case first == '_' || unicode.IsLetter(first):
		for 'a' <= s.peek(0) && s.peek(0) <= 'z' {
			s.offset++
		}
		s.skipWhile(IsNamePart)
		word := s.text[start:s.offset]
		if slices.Contains(Keywords, word) {
			return word, word
		}
		return NameToken, word
	case s.open != nil && (first == '#' || strings.HasPrefix(s.rest(), "//")):
		s.offset++
		return IllegalToken, commentInValue
	case first == '#' || strings.HasPrefix(s.rest(), "/*"):
		s.skipLine() // another language's comment, whose rest is not code
		return IllegalToken, "a comment starts with //"
	case strings.HasPrefix(s.rest(), "++"):
		s.offset += len("++")
		return IllegalToken, "there is no ++ operator"
	case first == '.' && isDigit(s.peek(1)) && !s.touches(NameToken, IntToken, ")", "]"):
		s.offset++
		return IllegalToken, "a number needs a digit before its point, as in 0.5"
	}
	for _, symbol := range symbols {
		if rune(symbol[0]) == first && strings.HasPrefix(s.rest(), symbol) {
			s.offset += len(symbol)
			return symbol, symbol
		}
	}
	s.offset += size
	return IllegalToken, fmt.Sprintf("unexpected character %q (%U)", first, first)
}

func (s *Scanner) number() (kind, text string) {
	start, kind := s.offset, IntToken
	s.digits()
	if s.peek(0) == '.' && isDigit(s.peek(1)) {
		s.offset++
		s.digits()
		kind = FloatToken
	}
	signed := s.peek(1) == '+' || s.peek(1) == '-'
	if (s.peek(0) == 'e' || s.peek(0) == 'E') && (isDigit(s.peek(1)) || signed && isDigit(s.peek(2))) {
		s.offset += 2
		s.digits()
		kind = FloatToken
	}
	end := s.offset
	if s.skipWhile(IsNamePart); s.offset != end {
		return IllegalToken, fmt.Sprintf("%.40s is not a number; write one like 12, 1_000, 0.5 or 1e-3",
			s.text[start:s.offset])
	}
	if kind == IntToken && s.peek(0) == '.' && strings.IndexByte(" \t\r\n,)];+-*/\x00", s.peek(1)) >= 0 {
		s.offset++
		return IllegalToken, fmt.Sprintf("a number needs a digit after its point, as in %.40s.0", s.text[start:end])
	}
	return kind, strings.ReplaceAll(s.text[start:end], "_", "")
}

func (s *Scanner) digits() {
	for isDigit(s.peek(0)) || s.peek(0) == '_' && isDigit(s.peek(1)) {
		s.offset++
	}
}
