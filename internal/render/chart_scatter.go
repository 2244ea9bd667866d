package render

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

const largestDot = 7

// marks draws points of a size as one path, in the shape of the look's variant: a disc, a triangle, a cross or a
// square. The first and the last are strokes of no length.
func (c *canvas) marks(points []point, look look, size, opacity float64) {
	if len(points) == 0 {
		return
	}
	shape, paint := "h0", markup(`stroke="%s" stroke-width="%g" stroke-linecap="round"`, look.colour, size)
	switch look.variant {
	case 1:
		shape, paint = markup("m0 %gl%g %gh%gz", -0.65*size, 0.6*size, 1.1*size, -1.2*size), `fill="`+look.colour+`"`
	case 2:
		shape = markup("m%[1]g %[1]gl%[2]g %[2]gm%[3]g 0l%[2]g %[3]g", -0.45*size, 0.9*size, -0.9*size)
		paint = markup(`fill="none" stroke="%s" stroke-width="%g"`, look.colour, 0.28*size)
	case 3:
		paint = markup(`stroke="%s" stroke-width="%g" stroke-linecap="square"`, look.colour, 0.85*size)
	}
	if opacity < 0.995 {
		paint += ` opacity="` + strconv.FormatFloat(opacity, 'g', 2, 64) + `"`
	}
	var path strings.Builder
	for _, at := range points {
		path.WriteString(markup("M%g %g%s", at.x, at.y, shape))
	}
	c.add(`<path d="%s" %s/>`, path.String(), paint)
}

// A dot stands for the points of one colour in one square of a grid.
type dot struct {
	at     point
	colour int // an index, or -1 for grey
	points int
}

// shadeCount is how many colours of a scale the points have.
const shadeCount = 24

// scatter shows density as if every point were drawn: a dot is as opaque as its points on top of each other. What
// overlaps within a path does not add up, so dots that may overlap go in different layers. These also mingle the
// colours, so that the last group does not hide the rest.
func (p *plot) scatter(s Series, looks []look) {
	if s.By != nil && s.By.Groups == nil {
		for i := range shadeCount {
			looks = append(looks, look{colour: hex(viridis.at((float64(i) + 0.5) / shadeCount))})
		}
	}
	dots, side := p.dots(s, 1), 1.0
	for ; dots == nil; dots = p.dots(s, side) {
		side *= 1.25
	}
	size := max(min(largestDot, 8.5-1.2*math.Log10(float64(len(s.Y)+1))), 4, min(largestDot, 1.5*side))
	type stack struct{ layer, colour, points int }
	stacks := map[stack][]point{}
	var order []stack
	opacity := cmp.Or(s.Opacity, 0.8)
	const unseen = 0.02                                                    // of what lies under a stack
	mostPoints := max(1, math.Ceil(math.Log(unseen)/math.Log1p(-opacity))) // that make a difference
	for _, d := range dots {
		points := math.Pow(1.5, math.Round(math.Log(min(float64(d.points), mostPoints))/math.Log(1.5)))
		key := stack{int(d.at.x)%largestDot*largestDot + int(d.at.y)%largestDot, d.colour, int(math.Round(points))}
		if stacks[key] == nil {
			order = append(order, key)
		}
		stacks[key] = append(stacks[key], d.at)
	}
	slices.SortStableFunc(order, func(a, b stack) int {
		return cmp.Or(min(a.colour, 0)-min(b.colour, 0), a.layer-b.layer) // grey lies under all else
	})
	for _, key := range order {
		look := greyLook
		if key.colour >= 0 {
			look = looks[key.colour]
		}
		p.marks(stacks[key], look, size, 1-math.Pow(1-opacity, float64(key.points)))
	}
}

// dots merges the points in each square of a side, so a lone outlier is never lost. It gives nil if too many are left.
func (p *plot) dots(s Series, side float64) []dot {
	dots, places := []dot{}, map[int]int{}
	for i, y := range s.heights {
		x := s.x(i)
		if !drawable(x, p.LogX) || !drawable(y, p.LogY) || p.XRange.excludes(x) || p.YRange.excludes(y) {
			continue
		}
		at, colour := p.at(p.x.clamped(x), p.y.clamped(y)), p.colourOf(s.By, i)
		square := (colour+1)<<32 | int(at.y/side)<<16 | int(at.x/side)
		place, known := places[square]
		if !known {
			if len(dots) == p.maxPoints {
				return nil
			}
			place, places[square], dots = len(dots), len(dots), append(dots, dot{at: at, colour: colour})
		}
		dots[place].points++
	}
	return dots
}

func (p *plot) colourOf(by *Colouring, i int) int {
	switch {
	case by == nil:
		return 0
	case !drawable(by.Values[i], false):
		return -1
	case by.Groups != nil:
		return int(by.Values[i])
	}
	return min(int(shadeCount*unitInterval(p.bar.span.share(by.Values[i]))), shadeCount-1)
}
