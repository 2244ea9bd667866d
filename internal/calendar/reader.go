package calendar

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// A Reader reads texts in one of strftime's formats, as Python's strptime does.
// It does not use strftime.Parse, which goes through Go's layouts: those take any unknown zone for UTC, want %f to have
// six digits and PM to be in capitals, and cannot hold a digit as plain text.
type Reader struct {
	format string
	steps  steps
	digits int // of every text, if the format has nothing but numbers
}

// widths has the most digits of each directive that is a plain number.
var widths = [128]int{
	'Y': 4, 'G': 4, 'j': 3, 'y': 2, 'm': 2, 'd': 2, 'e': 2, 'U': 2, 'W': 2, 'V': 2, 'u': 1, 'w': 1,
	'H': 2, 'k': 2, 'I': 2, 'l': 2, 'M': 2, 'S': 2,
}

// NewReader checks a format.
func NewReader(format string) (*Reader, error) {
	all, err := stepsOf(format)
	if err != nil {
		return nil, err
	}
	if err := all.checkReadable(); err != nil {
		return nil, badFormat(format, err)
	}
	r, onlyNumbers := &Reader{format: format, steps: all}, true
	for i, s := range all {
		width := widths[s.directive]
		if i > 0 && width > 0 && widths[all[i-1].directive] > 0 {
			all[i-1].padded, all[i].padded = true, true
		}
		if s.directive == 0 {
			all[i].text = strings.TrimSpace(s.text)
		}
		r.digits, onlyNumbers = r.digits+width, onlyNumbers && width > 0
	}
	if !onlyNumbers {
		r.digits = 0
	}
	return r, nil
}

// checkReadable refuses a format that would leave part of a text unused, or a part of the result to chance.
func (all steps) checkReadable() error {
	has := func(directives string) bool { return all.count(directives) > 0 }
	for _, part := range [][2]string{
		{"year", yearDirectives}, {"month (the minute is %M)", monthDirectives + weekDirectives + "j"},
		{"day", dayDirectives + weekDirectives + "j"}, {"weekday", weekdayDirectives}, {"hour", "HkIl"},
		{"minute (the month is %m)", "M"}, {"second", "S"}, {"fraction", "fLN"}, {"offset", "z"}, {"half of the day", "pP"},
	} {
		if all.count(part[1]) > 1 {
			return errors.New("it has more than one " + part[0])
		}
	}
	switch {
	case has("Il") != has("pP"):
		return errors.New("%I, the hour from 1 to 12, goes with %p for AM or PM; %H, from 0 to 23, goes alone")
	case has("G") != has("V"):
		return errors.New("%G and %V, the year and the week of ISO 8601, go together")
	case has(epochDirectives) && all.count(allDirectives) > 1:
		return errors.New("%s and %Q tell the whole time, and go alone")
	case has(yearDirectives) && has(dayDirectives) && !has(monthDirectives):
		return errors.New("it has a year and a day, but no month, which is %m")
	}
	return nil
}

// Parse reads a text. What the format leaves out is as in 1900-01-01 00:00. A time with a zone becomes UTC, and is zoned.
func (r *Reader) Parse(text string) (t Time, zoned bool, err error) {
	s, f := scanner{text: strings.TrimSpace(text)}, fields{moment: moment{year: 1900, month: 1, day: 1}}
	for i := 0; i < len(r.steps) && !s.failed; i++ {
		f.read(&s, &r.steps[i])
	}
	why := notFormat
	if !s.failed && s.atEnd() {
		t, why = f.resolve()
	}
	return t, f.zoned, newError(text, r.format, why)
}

// ParseNumber reads a number such as 20210304. It puts back the zeros that the number lost from its start.
func (r *Reader) ParseNumber(n int64) (t Time, zoned bool, err error) {
	var buffer [32]byte
	digits := strconv.AppendInt(buffer[:0], n, 10)
	// A year of fewer than four digits is more likely a mistake, such as a month without its day.
	for n >= 0 && len(digits) < r.digits && widths[r.steps[0].directive] < 4 {
		digits = slices.Insert(digits, 0, '0')
	}
	return r.Parse(string(digits))
}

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
		} else {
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
	monthNames   = strings.Fields("January February March April May June July August September October November December")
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
