package calendar

import (
	"regexp"
	"slices"
	"strings"
)

// The pieces of a text that a guess at its format replaces: a time of day with its zone, a number, or a word.
var piecePattern = regexp.MustCompile(
	`(?i)\d\d?:\d\d(:\d\d([.,]\d+)?)?([\s\pZ]*[AP]M)?(\s*(?:Z\b|[+-]\d\d(?::?\d\d)?\b))?|\d+|[a-z]+|%`)

// formatsFor gives the formats that would read a text, for an error to offer.
func formatsFor(text string) (formats []string) {
	text = strings.TrimSpace(text)
	offer := func(candidates ...string) {
		for _, format := range candidates {
			if r, err := NewReader(format); err == nil && !slices.Contains(formats, format) {
				if _, _, err := r.Parse(text); err == nil {
					formats = append(formats, format)
				}
			}
		}
	}
	if strings.Trim(text, "0123456789") == "" {
		offer(formatsOfDigits[len(text)]...)
		return formats
	}
	for _, orders := range [...][]string{{"dmY", "mdY", "Ymd", "Ym", "mY", ""}, {"Ydm"}} {
		for _, order := range orders {
			offer(guessFormat(text, order))
		}
		if formats != nil {
			break
		}
	}
	return formats
}

var formatsOfDigits = map[int][]string{
	4: {"%Y"}, 6: {"%Y%m", "%y%m%d", "%d%m%y", "%m%d%y"}, 8: {"%Y%m%d", "%d%m%Y", "%m%d%Y"},
	9: {"%s"}, 10: {"%s"}, 12: {"%Y%m%d%H%M"}, 13: {"%Q"}, 14: {"%Y%m%d%H%M%S"},
}

// guessFormat takes the year, the month and the day of a text to come in the given order. It gives "" if they cannot.
func guessFormat(text, order string) string {
	fits := true
	next := func() (part byte) {
		if fits = fits && order != ""; fits {
			part, order = order[0], order[1:]
		}
		return part
	}
	format := piecePattern.ReplaceAllStringFunc(text, func(piece string) string {
		switch {
		case piece == "%":
			return "%%"
		case strings.Contains(piece, ":"):
			return guessClock(piecePattern.FindStringSubmatch(piece))
		case piece[0] <= '9':
			if part := next(); part != 'Y' || len(piece) != 2 {
				return "%" + string(part)
			}
			return "%y"
		case isName(piece, monthNames):
			fits = next() == 'm' && fits
			return nameDirective(piece, "%b")
		case isName(piece, weekdayNames):
			return nameDirective(piece, "%a")
		case piece == "UTC" || piece == "GMT":
			return "%Z"
		}
		// Any other word may be a zone or a month in another language, which plain text would silently pass over.
		fits = fits && slices.Contains([]string{"T", "at", "of"}, piece)
		return piece
	})
	if !fits || order != "" {
		return ""
	}
	return format
}

func guessClock(match []string) string {
	seconds, fraction, half, zone := match[1], match[2], match[3], match[4]
	format := "%H:%M"
	if half != "" {
		format = "%I:%M"
	}
	if seconds != "" {
		format += ":%S"
	}
	if fraction != "" {
		format += fraction[:1] + "%f"
	}
	for _, part := range [...][2]string{{half, "%p"}, {zone, "%z"}} {
		if text := part[0]; text != strings.TrimSpace(text) {
			format += " " + part[1]
		} else if text != "" {
			format += part[1]
		}
	}
	return format
}

func isName(word string, names []string) bool {
	s := scanner{text: word}
	s.name(names)
	return !s.failed && s.atEnd()
}

func nameDirective(word, short string) string {
	if len(word) > 3 {
		return strings.ToUpper(short)
	}
	return short
}
