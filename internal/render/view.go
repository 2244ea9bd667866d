// Package render lays out tables, charts and notes as plain text and as HTML.
//
// The HTML has no scripts and no style sheet, and takes its text colour and background from the page, so it suits
// light and dark themes alike. Every string that is given to this package is shown as text.
package render

import (
	"context"
	"slices"
	"strings"
)

// A View is how a value shows: blocks, from top to bottom, except that HTML has the charts last.
type View []Block

// A Block is a Title, Note, Paragraph, Code, Fields, Table, Notice, Progress, Chart, Row, View or HTMLOnly.
type Block interface {
	// lines gives the plain-text form.
	lines() []string
	// template names the template that gives the HTML form.
	template() string
}

// Text gives the view as plain text, with no final newline.
func (v View) Text() string { return printable(strings.Join(v.lines(), "\n")) }

// Until applies Chart.Until to every chart in the view.
func (v View) Until(ctx context.Context) View {
	v = slices.Clone(v)
	for i, block := range v {
		switch block := block.(type) {
		case Chart:
			v[i] = block.Until(ctx)
		case View:
			v[i] = block.Until(ctx)
		case Row:
			v[i] = Row(View(block).Until(ctx))
		case HTMLOnly:
			v[i] = HTMLOnly(View(block).Until(ctx))
		}
	}
	return v
}

// charts lists the charts at any depth of the view.
func (v View) charts() (charts []Chart) {
	for _, block := range v {
		switch block := block.(type) {
		case Chart:
			charts = append(charts, block)
		case View:
			charts = append(charts, block.charts()...)
		case Row:
			charts = append(charts, View(block).charts()...)
		case HTMLOnly:
			charts = append(charts, View(block).charts()...)
		}
	}
	return charts
}

func (v View) lines() []string {
	var lines []string
	afterTable := false
	for _, block := range v {
		more := block.lines()
		if len(more) == 0 {
			continue
		}
		_, isTitle := block.(Title)
		_, isNote := block.(Note)
		if len(lines) > 0 && (isTitle || afterTable && !isNote) {
			lines = append(lines, "")
		}
		lines = append(lines, more...)
		_, afterTable = block.(Table)
	}
	return lines
}

func (View) template() string { return "view" }

// A Row sets blocks side by side where there is room. In plain text they follow one another.
type Row []Block

func (r Row) lines() []string { return View(r).lines() }

func (Row) template() string { return "row" }

// HTMLOnly holds blocks that the plain text leaves out, such as a chart of figures that a table already gives.
type HTMLOnly []Block

func (HTMLOnly) lines() []string { return nil }

func (HTMLOnly) template() string { return "view" }

// A Title heads what follows it. Detail is set beside it, less prominently.
type Title struct{ Text, Detail string }

func (t Title) lines() []string { return []string{strings.TrimSpace(t.Text + " " + t.Detail)} }

func (Title) template() string { return "title" }

// A Paragraph is running text.
type Paragraph string

func (p Paragraph) lines() []string { return splitLines(string(p)) }

func (Paragraph) template() string { return "paragraph" }

// A Note is a quiet remark, such as how many rows a table leaves out.
type Note string

func (n Note) lines() []string { return splitLines(string(n)) }

func (Note) template() string { return "note" }

// Code is text that keeps its spacing.
type Code string

func (c Code) lines() []string { return splitLines(string(c)) }

func (Code) template() string { return "code" }

// Fields are named values. In plain text each is a line "name: value".
type Fields []Field

// A Field is one named value.
type Field struct{ Name, Value string }

func (f Fields) lines() []string {
	lines := make([]string, len(f))
	for i, field := range f {
		lines[i] = field.Name + ": " + field.Value
	}
	return lines
}

func (Fields) template() string { return "fields" }

// A Notice is a message that stands out from the output around it.
type Notice struct {
	Warning bool   // otherwise it is a note
	Label   string // a short name for the kind of message
	Where   string
	Text    string
	Details []string
}

// Level is "warning" or "note".
func (n Notice) Level() string {
	if n.Warning {
		return "warning"
	}
	return "note"
}

func (n Notice) lines() []string {
	head := n.Level() + " [" + n.Label + "]"
	if n.Where != "" {
		head += " " + n.Where
	}
	lines := []string{head + ": " + n.Text}
	for _, detail := range n.Details {
		lines = append(lines, "  "+detail)
	}
	return lines
}

func (Notice) template() string { return "notice" }

// Progress is a bar with a label after it.
type Progress struct {
	Fraction float64 // from 0 to 1
	Label    string
}

// Percent is the filled share of the bar.
func (p Progress) Percent() int { return int(100 * unitInterval(p.Fraction)) }

func (p Progress) lines() []string {
	const width = 20
	filled := p.Percent() * width / 100
	return []string{"[" + strings.Repeat("#", filled) + strings.Repeat("-", width-filled) + "] " + p.Label}
}

func (Progress) template() string { return "progress" }

// unitInterval clamps x to [0, 1], and takes NaN as 0.
func unitInterval(x float64) float64 {
	if x > 0 {
		return min(x, 1)
	}
	return 0
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}
