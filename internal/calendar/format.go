package calendar

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/ncruces/go-strftime"
)

const maxFormatBytes = 200

// A step is one directive of a format, or the text between two.
type step struct {
	directive byte // 0 for text
	text      string
	padded    bool // it touches another number, so only its width tells where it ends
}

var (
	stepPattern = regexp.MustCompile(`(?s)%[-:]?.?|[^%\s]+|\s+`)
	shorthands  = map[byte]string{
		'F': "%Y-%m-%d", 'D': "%m/%d/%y", 'x': "%m/%d/%y", 'v': "%e-%b-%Y", 'c': "%a %b %e %H:%M:%S %Y",
		'T': "%H:%M:%S", 'X': "%H:%M:%S", 'R': "%H:%M", 'r': "%I:%M:%S %p", 't': " ", 'n': " ",
	}
)

// The directives, by what they tell.
const (
	yearDirectives    = "YyG"
	monthDirectives   = "mbBh"
	dayDirectives     = "de"
	weekDirectives    = "UWV"
	weekdayDirectives = "aAuw"
	epochDirectives   = "sQ"
	zoneDirectives    = "zZ"
	clockDirectives   = "HkIlMSfLNpP"
	allDirectives     = yearDirectives + monthDirectives + dayDirectives + weekDirectives + weekdayDirectives +
		epochDirectives + zoneDirectives + clockDirectives + "j"
)

// steps is a format with its shorthands spelt out.
type steps []step

func stepsOf(format string) (all steps, err error) {
	if len(format) > maxFormatBytes {
		return nil, fmt.Errorf("a format may have %d bytes, and this one has %d", maxFormatBytes, len(format))
	}
	if err = all.add(format); err == nil && all.count(allDirectives) == 0 {
		err = errors.New(`it has no directive; write it as for strftime, such as "%d/%m/%Y %H:%M"`)
	}
	return all, badFormat(format, err)
}

func badFormat(format string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the format %q cannot be used: %w", format, err)
}

func (all *steps) add(format string) error {
	for _, text := range stepPattern.FindAllString(format, -1) {
		last := text[len(text)-1]
		switch {
		case text[0] != '%':
			*all = append(*all, step{text: text})
		case text == "%%":
			*all = append(*all, step{text: "%"})
		case shorthands[last] != "":
			_ = all.add(shorthands[last]) // they are well formed
		case strings.IndexByte(allDirectives, last) >= 0:
			*all = append(*all, step{directive: last})
		case text == "%.":
			return errors.New("%. is no directive; a fraction of a second is .%f")
		default:
			return errors.New(text + " is no directive; the usual ones are %Y %m %d %H %M %S, and %% is a percent sign")
		}
	}
	return nil
}

func (all steps) count(directives string) (n int) {
	for _, s := range all {
		if strings.IndexByte(directives, s.directive) >= 0 {
			n++
		}
	}
	return n
}

// A Writer writes times in one of strftime's formats.
type Writer struct {
	format string
	// Daily is whether all the times of one day give the same text.
	Daily bool
}

// NewWriter checks a format.
func NewWriter(format string) (*Writer, error) {
	all, err := stepsOf(format)
	if err != nil {
		return nil, err
	}
	if all.count(zoneDirectives) > 0 {
		return nil, badFormat(format, errors.New("a Time has no zone; write the zone as plain text"))
	}
	return &Writer{format, all.count(clockDirectives+epochDirectives) == 0}, nil
}

// Append adds the text of t to b.
func (w *Writer) Append(b []byte, t Time) []byte { return strftime.AppendFormat(b, w.format, t.UTC()) }
