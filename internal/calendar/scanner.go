package calendar

import (
	"strings"
	"unicode"
)

// A scanner walks a text. It remembers a failure, so that its user checks once, at the end.
type scanner struct {
	text   string
	at     int
	failed bool
}

func (s *scanner) atEnd() bool { return s.at == len(s.text) }

func (s *scanner) atDigit() bool { return s.at < len(s.text) && s.text[s.at]-'0' <= 9 }

func (s *scanner) skip(b byte) bool {
	if s.at < len(s.text) && s.text[s.at] == b {
		s.at++
		return true
	}
	return false
}

func (s *scanner) require(ok bool) { s.failed = s.failed || !ok }

// spaces skips white space, of which there must be some between two other things.
func (s *scanner) spaces() {
	at := len(s.text) - len(strings.TrimLeftFunc(s.text[s.at:], unicode.IsSpace))
	s.require(at > s.at || at == 0 || at == len(s.text) || s.text[at-1] <= ' ')
	s.at = at
}

// name reads one of names, whole or as its first three letters, and gives its place from 1.
func (s *scanner) name(names []string) int {
	for i, name := range names {
		if s.word(name[:3]) {
			if !s.word(name[3:]) && name == "September" && !s.atEnd() && s.text[s.at] == 't' {
				s.at++ // as the British write it
			}
			return i + 1
		}
	}
	s.failed = true
	return 0
}

// word skips w, in any case, if it comes next.
func (s *scanner) word(w string) bool {
	if rest := s.text[s.at:]; len(rest) < len(w) || !strings.EqualFold(rest[:len(w)], w) {
		return false
	}
	s.at += len(w)
	return true
}

// number reads as many digits as there are, up to most.
func (s *scanner) number(least, most int) (n int) {
	at, end := s.at, min(s.at+most, len(s.text))
	for ; at < end && s.text[at]-'0' <= 9; at++ {
		n = n*10 + int(s.text[at]-'0')
	}
	s.require(at-s.at >= least)
	s.at = at
	return n
}
