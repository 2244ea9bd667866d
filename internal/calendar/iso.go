package calendar

import "strings"

// ParseDate reads a day in ISO 8601. It refuses a time of day or a zone that would be lost.
func ParseDate(text string) (Date, error) {
	var m moment
	if !m.readISO(text) {
		return 0, newError(text, "", notISO)
	}
	day, why := m.date()
	return day, newError(text, "", why)
}

// ParseTime reads a moment in ISO 8601; a bare day is its midnight. A time with a zone becomes UTC, and is zoned.
func ParseTime(text string) (t Time, zoned bool, err error) {
	var m moment
	if !m.readISO(text) {
		return 0, false, newError(text, "", notISO)
	}
	t, why := m.time()
	return t, m.zoned, newError(text, "", why)
}

func (m *moment) readISO(text string) bool {
	s := scanner{text: strings.TrimSpace(text)}
	m.year = s.number(4, 4)
	if s.skip('-') {
		m.month = s.number(1, 2)
		s.require(s.skip('-'))
		m.day = s.number(1, 2)
	} else {
		m.month, m.day = s.number(2, 2), s.number(2, 2)
	}
	if s.skip('T') || s.skip(' ') || s.skip('t') {
		m.readClock(&s)
		if s.skip(' '); !s.atEnd() {
			m.readZone(&s)
		}
	}
	return !s.failed && s.atEnd()
}

func (m *moment) readClock(s *scanner) {
	start := s.at
	m.hour = s.number(1, 2)
	switch {
	case s.skip(':'):
		if m.minute = s.number(2, 2); !s.skip(':') {
			return
		}
	case s.atDigit():
		if m.minute = s.number(2, 2); !s.atDigit() {
			return
		}
	default:
		s.require(s.at-start == 2)
		return
	}
	if m.second = s.number(2, 2); s.skip('.') || s.skip(',') {
		m.readFraction(s)
	}
}

func (m *moment) readFraction(s *scanner) {
	start := s.at
	m.micro = s.number(1, 6)
	for range 6 - (s.at - start) {
		m.micro *= 10
	}
	for s.atDigit() {
		m.finer = s.number(1, 1) != 0 || m.finer
	}
}

func (m *moment) readZone(s *scanner) {
	m.zoned = true
	if s.word("UTC") || s.word("GMT") || s.word("Z") {
		return
	}
	west := s.skip('-')
	if !west {
		s.require(s.skip('+'))
	}
	hours, minutes, seconds := s.number(2, 2), 0, 0
	if colon := s.skip(':'); colon || s.atDigit() {
		if minutes = s.number(2, 2); colon && s.skip(':') || !colon && s.atDigit() {
			seconds = s.number(2, 2)
		}
	}
	s.require(hours < 24 && minutes < 60 && seconds < 60)
	if m.offset = (hours*60+minutes)*60 + seconds; west {
		m.offset = -m.offset
	}
}
