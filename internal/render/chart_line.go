package render

import (
	"math"
	"strings"
)

var dashes = [variants]string{"", "7 5", "0.1 4", "9 5 0.1 5"}

func (c *canvas) stroke(path string, look look, dashed bool) {
	if dashed {
		look.colour, look.variant = ink, 1
	}
	dash := ""
	if look.variant > 0 {
		dash = markup(` stroke-dasharray="%s"`, dashes[look.variant])
	}
	c.add(`<path d="%s" fill="none" stroke="%s" stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round"%s/>`,
		path, look.colour, dash)
}

// line has a gap at each point that cannot be drawn. A point between two gaps is a dot.
func (p *plot) line(s Series, look look) {
	var path strings.Builder
	var alone []point
	runs := p.runs(s, 1)
	for i, r := range runs {
		if r.points == 1 && !r.joined && (i+1 == len(runs) || !runs[i+1].joined) {
			alone = append(alone, r.first)
			continue
		}
		command := "M"
		if r.joined {
			command = "L"
		}
		path.WriteString(markup("%s%g %g", command, r.first.x, r.first.y))
		previous := r.first
		for j, at := range []point{r.top, r.bottom, r.last} {
			if at != previous && (at != r.first || j == 2) {
				path.WriteString(markup("L%g %g", at.x, at.y))
				previous = at
			}
		}
	}
	p.stroke(path.String(), look, s.Dashed)
	p.marks(alone, look, 5, 1)
}

// A run is a stretch of a line that is drawn by its ends and its extremes alone.
type run struct {
	first, top, bottom, last point
	points                   int
	joined                   bool // to the run before it
}

func (r *run) add(at point) {
	if r.points == 0 {
		r.first, r.top, r.bottom = at, at, at
	}
	if at.y < r.top.y {
		r.top = at
	}
	if at.y > r.bottom.y {
		r.bottom = at
	}
	r.last = at
	r.points++
}

// runs cuts a line wherever it leaves a column of pixels; all that lies to one side of the panel is one column. A line
// that doubles back too often for that to help is cut into runs of at least shortest points.
func (p *plot) runs(s Series, shortest int) (runs []run) {
	column := func(at point) float64 { return math.Floor(max(p.left-1, min(at.x, p.right+1))) }
	broken := true
	for x, y := range s.points() {
		if !drawable(x, p.LogX) || !drawable(y, p.LogY) {
			broken = true
			continue
		}
		at, last := p.at(p.x.pixel(x), p.y.pixel(y)), len(runs)-1
		if last < 0 || runs[last].points >= shortest && (p.turned || column(at) != column(runs[last].first)) {
			runs = append(runs, run{joined: !broken})
		}
		runs[len(runs)-1].add(at)
		broken = false
		if shortest == 1 && len(runs) > p.maxPoints {
			return p.runs(s, 1+4*len(s.Y)/p.maxPoints)
		}
	}
	return runs
}
