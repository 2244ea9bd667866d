package calendar

import "strings"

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

func (s *scanner) need(b byte) {
	if !s.skip(b) {
		s.failed = true
	}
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
	if at-s.at < least {
		s.failed = true
	}
	s.at = at
	return n
}
