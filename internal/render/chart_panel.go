package render

import (
	"math"
	"strings"
)

// A panel is the area of a canvas between two axes.
type panel struct {
	across, up *axis
	downwards  bool // the upright axis starts at the top
	height     float64
	bar        *colourBar

	left, right, top, bottom float64
}

// pixelsPerTick are the distances that ticks aim for.
const pixelsPerTickAcross, pixelsPerTickUp = 90, 48

// slantedSpacing is the least distance between slanted labels.
const slantedSpacing = 16

// draw places the axes at the bottom of the canvas, and draws them and their labels around what content draws.
func (p *panel) draw(c *canvas, content func()) {
	name := p.place(c)
	p.up.thin(func(label string) float64 { return textHeight(label) - 2 })
	p.across.thin(func(label string) float64 {
		if p.across.slanted {
			return slantedSpacing
		}
		return textWidth(label) + gap + p.across.spacing
	})
	var grid, ticks strings.Builder
	below := 0.0
	for _, tick := range p.across.ticks {
		x := p.across.pixel(tick.value)
		if ticks.WriteString(markup("M%g %gv4", x, p.bottom)); p.across.gridded {
			grid.WriteString(markup("M%g %gV%g", x, p.bottom, p.top))
		}
		below = max(below, p.labelBelow(c, x, tick.label))
	}
	for _, tick := range p.up.ticks {
		y := p.up.pixel(tick.value)
		if ticks.WriteString(markup("M%g %gh-4", p.left, y)); p.up.gridded {
			grid.WriteString(markup("M%g %gH%g", p.left, y, p.right))
		}
		c.text(p.left-gap-1, y-(textHeight(tick.label)-lineHeight)/2, tick.label, textStyle{anchor: "end"})
	}
	c.add(`<path d="%s" stroke="#e6e8eb"/>`, grid.String())
	c.add(`<path d="M%g %gV%gH%g%s" fill="none" stroke="%s"/>`,
		p.left, p.top, p.bottom, p.right, ticks.String(), axisColour)
	content()
	if p.bar != nil {
		p.bar.draw(c, p.right+2*gap, p.top, p.bottom)
	}
	c.text(margin+lineHeight/2, (p.top+p.bottom)/2, name, textStyle{anchor: "middle", angle: 90})
	c.bottom = p.bottom + below + 2*gap
	if name := wrap(p.across.name, p.right-p.left, 2); name != "" {
		c.text((p.left+p.right)/2, c.bottom+gap, name, centred)
		c.bottom += textHeight(name) + gap/2
	}
}

// place leaves room for the labels at both sides, and gives the name of the upright axis as it fits.
func (p *panel) place(c *canvas) (name string) {
	p.top = c.bottom + gap
	p.bottom = p.top + p.height
	name = wrap(p.up.name, p.height+gap, 2)
	p.left, p.right = margin+textHeight(name)+widestLabel(p.up.ticks)+gap+1, c.width-margin-gap
	if name != "" {
		p.left += gap
	}
	if p.bar != nil {
		p.right -= p.bar.width()
	}
	p.across.start, p.across.end, p.up.start, p.up.end = p.left, p.right, p.bottom, p.top
	if p.downwards {
		p.up.start, p.up.end = p.top, p.bottom
	}
	return name
}

// labelBelow writes a tick's label, within the canvas, and gives the height that it takes.
func (p *panel) labelBelow(c *canvas, x float64, label string) float64 {
	const longestSlanted = 160
	if p.across.slanted {
		label = wrap(label, min(longestSlanted, (x-gap)*math.Sqrt2), 1)
		c.text(x+1, p.bottom+gap+3, label, textStyle{anchor: "end", angle: 45})
		return textWidth(label)/math.Sqrt2 + gap
	}
	half := textWidth(label)/2 + 2
	c.text(max(half, min(x, c.width-half)), p.bottom+2*gap+1, label, centred)
	return textHeight(label)
}

func widestLabel(ticks []tick) (widest float64) {
	for _, tick := range ticks {
		widest = max(widest, textWidth(tick.label))
	}
	return widest
}

// wrapLabels fits the labels of an axis in a width and so many lines.
func (a *axis) wrapLabels(width float64, lines int) {
	for i, tick := range a.ticks {
		a.ticks[i].label = wrap(tick.label, width, lines)
	}
}

// fitLabels wraps the labels under places of a width, if each then has two lines at most and no word is broken.
// Otherwise it sets further apart those that will be kept.
func (a *axis) fitLabels(place float64) bool {
	width := place - gap - 1
	for _, tick := range a.ticks {
		if strings.ReplaceAll(wrap(tick.label, width, 2), "\n", " ") != strings.TrimSpace(tick.label) {
			a.spacing = 3 * gap
			return false
		}
	}
	a.wrapLabels(width, 2)
	return true
}
