package render

import (
	"cmp"
	"slices"
)

// The series share a number of points, so that a chart stays a small part of a notebook.
const maxChartPoints, leastSeriesPoints = 24000, 1000

// A plot is a chart of series while it is drawn.
type plot struct {
	Chart
	*canvas
	panel
	x, y      *axis
	turned    bool // x runs down the page, for bars with long labels
	maxPoints int  // in one series
}

type point struct{ x, y float64 }

func (c Chart) plot(page *canvas) {
	const outsidePanel = 76 // the usual height of a title and the labels
	p := &plot{Chart: c, canvas: page, maxPoints: max(leastSeriesPoints, maxChartPoints/max(1, len(c.Series)))}
	p.height = float64(cmp.Or(c.Height, defaultHeight) - outsidePanel)
	p.makeAxes()
	looks := p.looks()
	p.legend(looks)
	p.draw(page, func() {
		p.clipped(func() {
			p.bars(looks)
			for i, series := range c.Series {
				if series.Kind == Line {
					p.line(series, looks[i][0])
				}
			}
		})
		for i, series := range c.Series {
			if series.Kind == Scatter {
				p.scatter(series, looks[i])
			}
		}
	})
}

func (p *plot) makeAxes() {
	const room = 1.0 / 24
	xs := scale{values: emptyInterval(), fixed: p.XRange, unit: p.XUnit, log: p.LogX, room: room}
	ys := scale{values: emptyInterval(), fixed: p.YRange, log: p.LogY, room: room}
	shades := scale{values: emptyInterval()}
	for _, series := range p.Series {
		x, y := series.extent(p.Chart)
		xs.values.join(x)
		ys.values.join(y)
		if (series.Kind == Bins || series.Kind == Bars) && !p.LogY {
			ys.values.add(0)
		}
		if values := series.shades(); !values.empty() {
			shades.values.join(values)
			shades.unit = series.By.Unit
		}
	}
	ticksAcross, ticksUp := max(3, int(p.width/pixelsPerTickAcross)), max(3, int(p.height/pixelsPerTickUp))
	if !shades.values.empty() {
		p.bar = &colourBar{shades.axis("", ticksUp), viridis}
	}
	if p.Categories != nil {
		p.arrangeBars(xs.values, ys, ticksUp)
		return
	}
	p.x, p.y = xs.axis(p.XLabel, ticksAcross), ys.axis(p.YLabel, ticksUp)
	p.across, p.up = p.x, p.y
}

// looks gives each series a look, or one for each of its groups. Groups of one name look alike in every series.
func (p *plot) looks() [][]look {
	looks, named, used := make([][]look, len(p.Series)), map[string]look{}, 0
	for i, series := range p.Series {
		if series.By == nil {
			looks[i], used = []look{nthLook(used)}, used+1
			continue
		}
		for _, group := range series.By.Groups {
			name := series.groupLabel(group)
			if _, known := named[name]; !known {
				named[name], used = nthLook(used), used+1
			}
			looks[i] = append(looks[i], named[name])
		}
	}
	return looks
}

func (s Series) groupLabel(group string) string {
	if group = cmp.Or(group, `""`); s.Label == "" {
		return group
	}
	return Shorten(s.Label, longestLabel) + ": " + Shorten(group, longestLabel)
}

// at gives where the pixels of x and y lie on the canvas.
func (p *plot) at(x, y float64) point {
	if p.turned {
		return point{y, x}
	}
	return point{x, y}
}

// clipped keeps what content draws within the panel, if a range may cut it.
func (p *plot) clipped(content func()) {
	if p.XRange != nil || p.YRange != nil {
		p.add(`<svg x="%[1]g" y="%[2]g" width="%[3]g" height="%[4]g" viewBox="%[1]g %[2]g %[3]g %[4]g">`,
			p.left, p.top, p.right-p.left, p.height)
		defer p.add(`</svg>`)
	}
	content()
}

type legendEntry struct {
	label  string
	kind   SeriesKind
	look   look
	dashed bool
}

func (p *plot) legendEntries(looks [][]look) (entries []legendEntry) {
	add := func(s Series, label string, look look) {
		if entry := (legendEntry{label, s.Kind, look, s.Dashed}); label != "" && !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	for i, series := range p.Series {
		if series.By == nil {
			add(series, series.Label, looks[i][0])
			continue
		}
		for group, name := range series.By.Groups {
			add(series, series.groupLabel(name), looks[i][group])
		}
		if series.By.Groups == nil {
			add(series, series.Label, look{colour: hex(viridis.at(0.5))})
		}
		add(series, series.By.Rest, greyLook)
	}
	return entries
}

// legend lists what has a label above the axes, where it hides no data: in one row if that fits, or else in columns.
func (p *plot) legend(looks [][]look) {
	const keyWidth, rowHeight, mostEntries = 28, lineHeight + 2, MaxGroups + 1
	entries, room := p.legendEntries(looks), p.width-2*margin
	unlisted := max(0, len(entries)-mostEntries)
	entries = entries[:len(entries)-unlisted]
	var widest, total float64
	for i, entry := range entries {
		entries[i].label = wrap(OneLine(Shorten(entry.label, longestLabel)), room-keyWidth-2*gap, 1)
		width := keyWidth + textWidth(entries[i].label) + 2*gap
		widest, total = max(widest, width), total+width
	}
	x := p.width
	for _, entry := range entries {
		width := widest
		if total <= room {
			width = keyWidth + textWidth(entry.label) + 2*gap
		}
		if x+width > p.width-margin+1 {
			x, p.canvas.bottom = margin, p.canvas.bottom+rowHeight
		}
		y := p.canvas.bottom - rowHeight/2
		switch entry.kind {
		case Scatter:
			p.marks([]point{{x + keyWidth - 12, y}}, entry.look, largestDot, 1)
		case Line:
			p.stroke(markup("M%g %gh22", x+1, y), entry.look, entry.dashed)
		default:
			p.fill(markup("M%g %gh11v11h-11z", x+keyWidth-17, y-6), entry.look)
		}
		p.text(x+keyWidth, y, entry.label, textStyle{})
		x += width
	}
	if unlisted > 0 {
		p.paragraph("and "+Integer(unlisted)+" more", noteStyle)
	}
}
