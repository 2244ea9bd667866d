package render

import (
	"fmt"
	"html"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sizes in pixels.
const (
	defaultWidth, defaultHeight = 560, 320
	fontSize, lineHeight        = 12, 15
	margin, gap                 = 12, 6
)

// longestLabel is more code points than any label has room for.
const longestLabel = 400

const ink, paper, axisColour = "#24292f", "#fff", "#8c959f"

// A canvas is an SVG image that grows downwards. It has no style sheet and no ids, which would reach into a page.
type canvas struct {
	body          strings.Builder
	width, bottom float64
}

func newCanvas(width int) *canvas { return &canvas{width: float64(width), bottom: margin} }

// markup is Sprintf with every float64, which is a position or a length, to a tenth of a pixel.
func markup(format string, args ...any) string {
	for i, arg := range args {
		if pixels, ok := arg.(float64); ok {
			args[i] = math.Round(10*pixels) / 10
		}
	}
	return fmt.Sprintf(format, args...)
}

func (c *canvas) add(format string, args ...any) { c.body.WriteString(markup(format, args...) + "\n") }

// finish gives the image. The font is one whose widths textWidth knows.
func (c *canvas) finish(description string) string {
	return printable(markup(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]g" height="%[2]g" `+
		`viewBox="0 0 %[1]g %[2]g" role="img" style="max-width:100%%;height:auto" fill="%[3]s" `+
		`font-family="Helvetica,Arial,'Liberation Sans',sans-serif" font-size="%[4]d">`+"\n"+
		`<desc>%[5]s</desc>`+"\n"+`<rect width="%[1]g" height="%[2]g" rx="4" fill="%[6]s"/>`+"\n%[7]s</svg>",
		c.width, math.Ceil(c.bottom+gap), ink, fontSize, html.EscapeString(Shorten(description, 4000)), paper,
		c.body.String()))
}

// A textStyle says how text is set. Its zero value is a label that starts at its position.
type textStyle struct {
	anchor string // "middle" or "end"
	colour string
	size   float64
	angle  float64 // anticlockwise, in degrees
	bold   bool
}

var (
	titleStyle = textStyle{size: 15, bold: true}
	noteStyle  = textStyle{size: 11, colour: "#59636e"}
	centred    = textStyle{anchor: "middle"}
)

// zoom gives how much wider than a label the text is.
func (s textStyle) zoom() float64 {
	switch {
	case s.bold:
		return 1.07 * s.size / fontSize
	case s.size != 0:
		return s.size / fontSize
	}
	return 1
}

// text writes lines, the first of which has its middle at the height y.
func (c *canvas) text(x, y float64, text string, style textStyle) {
	var attributes string
	attribute := func(wanted bool, format string, args ...any) {
		if wanted {
			attributes += markup(format, args...)
		}
	}
	attribute(style.anchor != "", ` text-anchor="%s"`, style.anchor)
	attribute(style.colour != "", ` fill="%s"`, style.colour)
	attribute(style.size != 0, ` font-size="%g"`, style.size)
	attribute(style.bold, ` font-weight="bold"`)
	attribute(style.angle != 0, ` transform="rotate(%g %g %g)"`, -style.angle, x, y)
	for i, line := range splitLines(text) {
		baseline := y + (4+float64(i)*lineHeight)*style.zoom()
		c.add(`<text x="%g" y="%g"%s>%s</text>`, x, baseline, attributes, html.EscapeString(line))
	}
}

// paragraph adds text across the canvas.
func (c *canvas) paragraph(text string, style textStyle) {
	if text = wrap(text, (c.width-2*margin)/style.zoom(), 4); text != "" {
		c.text(margin, c.bottom+lineHeight*style.zoom()/2, text, style)
		c.bottom += textHeight(text)*style.zoom() + gap/2
	}
}

func textHeight(text string) float64 { return float64(len(splitLines(text))) * lineHeight }

// textWidth estimates the widest line of a label, generously.
func textWidth(text string) (widest float64) {
	for line := range strings.SplitSeq(text, "\n") {
		width := 0.0
		for _, r := range line {
			width += runeWidth(r)
		}
		widest = max(widest, width)
	}
	return widest
}

func runeWidth(r rune) float64 {
	ems := 0.57
	switch {
	case strings.ContainsRune("cksvxyz", r):
		ems = 0.51
	case strings.ContainsRune(" !'(),-./:;I[]fijlrt|", r):
		ems = 0.32
	case r >= utf8.RuneSelf && Width(string(r)) == 0:
		ems = 0
	case r >= utf8.RuneSelf && unicode.IsSymbol(r) && isWide(r): // emoji
		ems = 1.3
	case strings.ContainsRune("%@MWmw", r):
		ems = 0.92
	case isWide(r) || r >= 0x2000:
		ems = 1.02
	case unicode.IsUpper(r):
		ems = 0.73
	case r > unicode.MaxLatin1:
		ems = 0.66
	}
	return ems * fontSize
}

func isWide(r rune) bool { return r >= utf8.RuneSelf && Width(string(r)) == 2 }

// wrap breaks text into at most so many lines of a width, and marks the cut if there is more.
func wrap(text string, width float64, most int) string {
	var lines []string
	for text = strings.TrimSpace(Shorten(text, longestLabel)); text != ""; {
		end, fits := lineEnd(text, width)
		if len(lines) == most-1 && end < len(text) {
			_, fits = lineEnd(text[:fits], width-textWidth(Ellipsis))
			return strings.Join(append(lines, strings.TrimSpace(text[:fits])+Ellipsis), "\n")
		}
		lines, text = append(lines, strings.TrimSpace(text[:end])), strings.TrimSpace(text[end:])
	}
	return strings.Join(lines, "\n")
}

// lineEnd gives where the first line had best end, and the most that fits. Chinese and Japanese have no spaces, and
// break between any two characters, except before closing marks and small kana, and after opening marks.
func lineEnd(text string, width float64) (end, fits int) {
	const neverFirst = "、。，．・：；？！ー々ぁぃぅぇぉっゃゅょァィゥェォッャュョ,.:;?!"
	var before rune
	for i, r := range text {
		if r == '\n' {
			return i, i
		}
		tied := unicode.In(r, unicode.Pe, unicode.Mn) || unicode.Is(unicode.Ps, before) ||
			strings.ContainsRune(neverFirst, r)
		if r == ' ' || strings.ContainsRune("-_/", before) || (isWide(r) || isWide(before)) && !tied {
			end = i
		}
		if width -= runeWidth(r); width < 0 && i > 0 && runeWidth(r) > 0 {
			if end == 0 {
				end = i
			}
			return end, i
		}
		before = r
	}
	return len(text), len(text)
}
