package calendar

// A moment is what a text says, not yet checked against the calendar.
type moment struct {
	year, month, day            int
	hour, minute, second, micro int
	finer                       bool // than a microsecond
	zoned                       bool
	offset                      int // seconds east of UTC
}

func (m *moment) date() (Date, cause) {
	t, why := m.time()
	switch {
	case why != none:
		return 0, why
	case m.hour|m.minute|m.second|m.micro != 0:
		return 0, hasClock
	case m.offset != 0:
		return 0, hasZone
	}
	return t.Date(), none
}

func (m *moment) time() (Time, cause) {
	switch {
	case m.month < 1 || m.month > 12:
		return 0, noSuchMonth
	case m.day < 1 || m.day > 28 && m.day > int(dateOf(m.year, m.month+1, 1)-dateOf(m.year, m.month, 1)):
		return 0, noSuchDay
	case m.hour > 24 || m.minute > 59 || m.second > 59 || m.hour == 24 && m.minute|m.second|m.micro != 0:
		return 0, noSuchClock // 24:00 is ISO 8601's end of the day
	case m.finer:
		return 0, tooFine
	}
	t := dateOf(m.year, m.month, m.day).Start() + Time(((m.hour*60+m.minute)*60+m.second-m.offset)*1e6+m.micro)
	if t < FirstDate.Start() || t >= (LastDate+1).Start() {
		return 0, outOfRange
	}
	return t, none
}
