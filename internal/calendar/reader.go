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
		{"minute (the month is %m)", "M"}, {"second", "S"}, {"fraction", "fLN"},
		{"offset", "z"}, {"half of the day", "pP"},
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

// Parse reads a text. What the format leaves out is as in 1900-01-01 00:00.
// A time with a zone becomes UTC, and is zoned.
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
