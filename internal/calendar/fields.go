package calendar

import "strings"

// fields is a moment with the other ways that a format has to tell its day and its hour.
type fields struct {
	moment
	counting  byte // the directive that gave count
	count     int  // of days or weeks in the year, or of seconds or milliseconds since 1970
	weekday   int  // Monday is 1; 0 if not told
	afternoon bool
}

func (f *fields) read(s *scanner, step *step) {
	n := 0
	if most := widths[step.directive]; most == 4 || step.padded {
		if step.directive == 'e' && s.skip(' ') {
			most--
		}
		n = s.number(most, most)
	} else if most > 0 {
		s.skip(' ')
		n = s.number(1, most)
	}
	switch step.directive {
	case 0:
		if step.text == "" {
			s.spaces()
		} else if len(step.text) > 1 || !s.skip(step.text[0]) {
			s.require(s.word(step.text))
		}
	case 'Y', 'G':
		f.year = n
	case 'y':
		f.year = 1969 + (n+100-69)%100
	case 'm':
		f.month = n
	case 'b', 'B', 'h':
		f.month = s.name(monthNames)
	case 'd', 'e':
		f.day = n
	case 'j', 'U', 'W', 'V':
		f.counting, f.count = step.directive, n
	case 'a', 'A':
		f.weekday = s.name(weekdayNames)
	case 'u', 'w':
		s.require(n <= 7)
		f.weekday = (n+6)%7 + 1
	case 'H', 'k':
		f.hour = n
	case 'I', 'l':
		s.require(1 <= n && n <= 12)
		f.hour = n % 12
	case 'p', 'P':
		f.afternoon = s.word("PM")
		s.require(f.afternoon || s.word("AM"))
	case 'M':
		f.minute = n
	case 'S':
		f.second = n
	case 'f', 'L', 'N':
		f.readFraction(s)
	case 'z':
		f.readZone(s)
	case 'Z':
		f.zoned = true
		s.require(s.word("UTC") || s.word("GMT"))
	case 's', 'Q':
		sign := 1
		if s.skip('-') {
			sign = -1
		}
		f.counting, f.count = step.directive, sign*s.number(1, 18)
	}
}

var (
	monthNames = strings.Fields(`January February March April May June July August September October November
		December`)
	weekdayNames = strings.Fields("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
)

func (f *fields) resolve() (Time, cause) {
	switch f.counting {
	case 's':
		return fromEpoch(f.count, 1e6)
	case 'Q':
		return fromEpoch(f.count, 1e3)
	case 'j', 'U', 'W', 'V':
		if !f.findDay() {
			return 0, noSuchCount
		}
	}
	if f.afternoon {
		f.hour += 12
	}
	t, why := f.time()
	if why == none && f.weekday != 0 && f.weekday != dateOf(f.year, f.month, f.day).Weekday() {
		return 0, wrongWeekday
	}
	return t, why
}

func fromEpoch(count int, unit Time) (Time, cause) {
	if n := Time(count); n < FirstDate.Start()/unit || n >= (LastDate+1).Start()/unit {
		return 0, outOfRange
	}
	return Time(count) * unit, none
}

// findDay turns a count of days or weeks into a month and a day. A week with no weekday stands for its first day.
func (f *fields) findDay() (exists bool) {
	first := dateOf(f.year, 1, 1)
	day := first + Date(f.count-1)
	if f.counting != 'j' {
		start, inWeekOne := 1, first+6 // the first week that starts in the year has its seventh day
		switch f.counting {
		case 'U':
			start = 7
		case 'V':
			inWeekOne = first + 3
		}
		day = inWeekOne + Date(7*(f.count-1)-(inWeekOne.Weekday()+7-start)%7)
		if f.weekday != 0 {
			day += Date((f.weekday + 7 - start) % 7)
		} else if f.count == 0 {
			day = first
		}
	}
	utc := day.Start().UTC()
	year, month, dayOfMonth := utc.Date()
	if exists = year == f.year; f.counting == 'V' {
		isoYear, _ := utc.ISOWeek()
		exists = isoYear == f.year
	}
	f.year, f.month, f.day = year, int(month), dayOfMonth
	return exists
}
