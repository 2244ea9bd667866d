package cpu

import (
	"aner-kernel/internal/backend"
	"aner-kernel/internal/backend/cpu/internal/kernel"
)

// A convolution is a product with the unfolded image, which has a row for each tap of each channel and a column for
// each pixel of y. Only a small piece of that matrix exists at a time: a strip of pixels, and a slice of rows.
// Where a piece's elements lie in the image is worked out once, as moves that serve every channel and every image.

// A piece is a strip's pixels under some taps, both numbered by row.
type piece struct{ pixel, pixels, tap, taps int }

// An unfolder plans the moves between a plane of x and a piece, or, if it folds, the moves that add a piece to a plane.
type unfolder struct {
	down, across backend.Slide
	folds        bool
	lanes        int
	width        int // the stride of a piece's rows
	tapStride    int // the width, or 0 if all the taps meet in one row

	// The lanes of a piece's vector whose elements lie within one vector of the image form a span.
	spanStart, spanEnd [kernel.MaxLanes]int
	pick               [kernel.MaxLanes]int32
	comb               uint16 // the lanes of the image that a span reaches
}

func newUnfolder(w *backend.Window, lanes, width int, folds bool) unfolder {
	u := unfolder{down: w.Down, across: w.Across, folds: folds, lanes: lanes, width: width, tapStride: width}
	step := w.Across.Stride
	for lane := range lanes {
		span := lane * step / lanes
		u.spanStart[lane], u.spanEnd[lane] = ceilDiv(span*lanes, step), min(lanes, ceilDiv((span+1)*lanes, step))
		if u.pick[lane] = int32(lane * step % lanes); folds {
			u.pick[lane] = int32(lane / step)
		}
		if lane%step == 0 {
			u.comb |= 1 << lane
		}
	}
	return u
}

func (u *unfolder) adds() bool { return u.folds || u.tapStride == 0 }

// movesRoom returns how many elements hold the moves of any piece of that size.
func movesRoom[T kernel.Float](pixels, taps int) int { return roomOf[kernel.Move, T](pixels * taps) }

func asMoves[T kernel.Float](room []T) []kernel.Move { return recast[kernel.Move](room) }

// inside returns the range of output places at which a tap lies over the input, and the input's place at output 0.
func inside(s *backend.Slide, tap int) (first, end, origin int) {
	origin = tap*s.Dilation - s.Padding
	return ceilDiv(max(0, -origin), s.Stride), min(s.Out, ceilDiv(max(0, s.In-origin), s.Stride)), origin
}

// plan overwrites moves with those of a piece. There is at most one for each element.
func (u *unfolder) plan(moves []kernel.Move, p piece) []kernel.Move {
	moves = moves[:0]
	top, bottom, size := p.pixel/u.across.Out, ceilDiv(p.pixel+p.pixels, u.across.Out), u.across.Size
	var above []kernel.Move // the moves of the row of taps above, if they are all in the piece
	var aboveRows [2]int
	for tap, end := p.tap, p.tap+p.taps; tap < end; {
		start, taps := len(moves), min(end-tap, size-tap%size)
		first, last, origin := inside(&u.down, tap/size)
		rows := [2]int{max(first, top), min(last, bottom)}
		if taps == size && len(above) > 0 && rows == aboveRows {
			moves = u.lower(append(moves, above...), start)
		} else {
			for t := tap; t < tap+taps; t++ {
				moves = u.planTap(moves, &p, t, rows, origin)
			}
		}
		if above, aboveRows = nil, rows; taps == size {
			above = moves[start:]
		}
		tap += taps
	}
	return moves
}

// lower turns the moves from start on into those of the next row of taps.
func (u *unfolder) lower(moves []kernel.Move, start int) []kernel.Move {
	to, from := u.across.Size*u.tapStride, u.down.Dilation*u.across.In
	if u.folds {
		to, from = from, to
	}
	for i := start; i < len(moves); i++ {
		m := &moves[i]
		m.Tap += uint8(u.across.Size)
		if m.To += to; m.Read != 0 {
			m.From += from
		}
	}
	return moves
}

func (u *unfolder) planTap(moves []kernel.Move, p *piece, tap int, rows [2]int, originRow int) []kernel.Move {
	first, last, origin := inside(&u.across, tap%u.across.Size)
	step, row := u.across.Stride, rows[0]
	place := (tap - p.tap) * u.tapStride
	for vector := p.pixel; vector < p.pixel+p.pixels; vector += u.lanes {
		start, end := len(moves), min(vector+u.lanes, p.pixel+p.pixels)
		for ; row < rows[1]; row++ {
			left := row * u.across.Out
			source := (row*u.down.Stride+originRow)*u.across.In + origin + (vector-left)*step // that of lane 0
			for lane, stop := max(0, left+first-vector), min(left+last, end)-vector; lane < stop; lane = u.spanEnd[lane] {
				m := u.move(place, source, lane, min(stop, u.spanEnd[lane]))
				if n := len(moves) - 1; n >= start && moves[n].To == m.To && moves[n].From == m.From {
					moves[n].Read, moves[n].Keep = moves[n].Read|m.Read, moves[n].Keep|m.Keep
					continue
				}
				m.Tap, m.Add = uint8(tap-p.tap), u.adds() || len(moves) > start
				moves = append(moves, m)
			}
			if left+last > end {
				break
			}
		}
		if len(moves) == start && !u.adds() {
			moves = append(moves, kernel.Move{To: place})
		}
		place += u.lanes
	}
	return moves
}

// move joins the lanes from first up to end of a piece's vector, which are in one span, to the image.
func (u *unfolder) move(place, source, first, end int) kernel.Move {
	mask := func(first, last int) uint16 { return uint16(2<<(last&31) - 1<<(first&31)) }
	step, last := u.across.Stride, end-1
	if u.folds {
		start := u.spanStart[first]
		first, last = first-start, last-start
		keep := mask(first*step, last*step) & u.comb
		return kernel.Move{To: source + start*step, From: place + start, Read: mask(first, last), Keep: keep}
	}
	skip := first * step &^ (u.lanes - 1)
	read := mask(first*step-skip, last*step-skip)
	return kernel.Move{To: place, From: source + skip, Read: read, Keep: mask(first, last)}
}
