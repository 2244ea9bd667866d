package render

import (
	"math"
	"strings"
)

// barsShare is how much of its place a group of bars takes.
const barsShare = 0.78

// fill draws bars. The variants are pale, with an outline that has a line's dashes.
func (c *canvas) fill(path string, look look) {
	if look.variant == 0 {
		c.add(`<path d="%s" fill="%s" fill-opacity="0.88"/>`, path, look.colour)
		return
	}
	c.add(`<path d="%s" fill="%[2]s" fill-opacity="0.3" stroke="%[2]s" stroke-dasharray="%s"/>`,
		path, look.colour, [variants]string{1: "none", 2: "4 2", 3: "1 2"}[look.variant])
}

func (p *plot) barSeries() (count int) {
	for _, series := range p.Series {
		if series.Kind == Bars {
			count++
		}
	}
	return count
}

// arrangeBars makes the axes. Bars stand if their labels fit under them, or some can be left out. Otherwise they lie,
// and the chart is as tall as its labels need.
func (p *plot) arrangeBars(xs interval, ys scale, ticks int) {
	const tallest, roomAbove, roomBeside = 3000, 0.08, 0.2 // the rooms are for the figures
	fewestPlaces := 3 / float64(max(1, p.barSeries()))     // lest one bar fill the chart
	places := max(float64(len(p.Categories)), xs.high+1)   // a line may be longer
	ys.room = roomAbove
	p.x, p.y = namedAxis(p.XLabel, int(places), p.Categories, 1), ys.axis(p.YLabel, ticks)
	p.across, p.up = p.x, p.y
	spare := max(0, fewestPlaces-places) / 2
	if p.place(p.canvas); p.x.fitLabels((p.right-p.left)/(places+2*spare)) || p.Ordered {
		p.x.span.low, p.x.span.high = p.x.span.low-spare, p.x.span.high+spare
		return
	}
	ys.room = roomBeside
	p.y = ys.axis(p.YLabel, ticks)
	p.across, p.up, p.downwards, p.turned = p.y, p.x, true, true
	longest, row, lines := 0.36*p.width, max(lineHeight+3, float64(p.barSeries())*13/barsShare), 1
	if twoLines := max(row, 2*lineHeight+2); widestLabel(p.x.ticks) > longest && places*twoLines < tallest {
		row, lines = twoLines, 2
	}
	p.x.wrapLabels(longest, lines)
	p.height = min(max(places*row, min(p.height, 1.6*places*row)), tallest)
}

// bars draws the bins of a histogram, and the Bars side by side in their places.
func (p *plot) bars(looks [][]look) {
	width := barsShare / float64(max(1, p.barSeries()))
	offset := -barsShare / 2
	var figures []figure
	for i, series := range p.Series {
		if series.Kind != Bins && series.Kind != Bars {
			continue
		}
		var path strings.Builder
		for j, height := range series.heights {
			from, to := series.x(j), series.x(j+1)
			if series.Kind == Bars {
				from, to = from+offset, from+offset+width
				figures = append(figures, figure{(from + to) / 2, height})
			}
			if height != 0 && drawable(height, p.LogY) && drawable(to, p.LogX) {
				path.WriteString(p.barPath(p.x.clamped(from), p.x.clamped(to), height))
			}
		}
		if p.fill(path.String(), looks[i][0]); series.Kind == Bars {
			offset += width
		}
	}
	if figures != nil && !p.LogY && p.y.span.low < 0 && p.y.span.high >= 0 {
		from, to := p.at(p.x.start, p.y.pixel(0)), p.at(p.x.end, p.y.pixel(0))
		p.add(`<path d="M%g %gL%g %g" stroke="%s"/>`, from.x, from.y, to.x, to.y, axisColour)
	}
	p.writeFigures(figures, p.x.pixel(width)-p.x.pixel(0))
}

func (p *plot) barPath(from, to, height float64) string {
	if to-from > 4 {
		from, to = from+0.5, to-0.5 // a gap between neighbours
	}
	base, end := p.at(from, p.y.clamped(0)), p.at(to, p.y.clamped(height))
	return markup("M%g %gV%gH%gV%gz", base.x, base.y, end.y, end.x, base.y)
}

// A figure is the value of the bar at x.
type figure struct{ x, value float64 }

// writeFigures writes each bar's value at its end, if all of them fit.
func (p *plot) writeFigures(figures []figure, barWidth float64) {
	style := noteStyle
	for _, f := range figures {
		if p.turned && barWidth < style.size || !p.turned && barWidth+2 < textWidth(brief(f.value))*style.zoom() {
			return
		}
	}
	for _, f := range figures {
		end, outwards, text := f.value, math.Copysign(1, f.value), brief(f.value)
		if !drawable(end, p.LogY) {
			end, outwards = 0, 1
		} else if p.YRange.excludes(end) {
			continue
		}
		at := p.at(p.x.pixel(f.x), p.y.clamped(end))
		if p.turned {
			at.x += outwards * (textWidth(text)*style.zoom()/2 + 3)
		} else {
			at.y -= outwards * 8
		}
		style.anchor = "middle"
		p.text(at.x, at.y, text, style)
	}
}
