package cpu

import (
	"fmt"
	"math"
	"testing"

	"aner-kernel/internal/backend"
)

func poolSlide(in, size, stride, padding int) backend.Slide {
	out := (in+2*padding-size)/stride + 1
	return backend.Slide{In: in, Out: out, Size: size, Stride: stride, Padding: padding, Dilation: 1}
}

func poolWindow(planes int, down, across backend.Slide) backend.Window {
	return backend.Window{Images: 1, Channels: planes, Filters: planes, Groups: planes, Down: down, Across: across}
}

// pool returns an operation on planes, one in each row, whose values often tie.
func (r *rig) pool(code backend.Code, w backend.Window) *backend.Op {
	planes, in, out := w.Channels, w.Down.In*w.Across.In, w.Down.Out*w.Across.Out
	if code == backend.MaxPoolBack || code == backend.AvgPoolBack {
		in, out = out, in
	}
	x := r.filled(planes, in, func(int) float64 { return float64(r.random.IntN(17)-12) / 4 })
	op := with(r.op(code, r.blank(planes, out), x), w.Attributes()...)
	switch code {
	case backend.MaxPool:
		op.Out = append(op.Out, r.blankIndices(planes, out))
	case backend.MaxPoolBack:
		forward := r.pool(backend.MaxPool, w)
		r.run(forward)
		op.In = append(op.In, forward.Out[1])
	}
	return op
}

// under lists the places of a plane that lie under the window of an output place.
func under(w backend.Window, out int) (places []int) {
	for tap := range w.Down.Size * w.Across.Size {
		row := out/w.Across.Out*w.Down.Stride - w.Down.Padding + tap/w.Across.Size
		col := out%w.Across.Out*w.Across.Stride - w.Across.Padding + tap%w.Across.Size
		if row >= 0 && row < w.Down.In && col >= 0 && col < w.Across.In {
			places = append(places, row*w.Across.In+col)
		}
	}
	return places
}

func TestPoolsAndTheirTransposes(t *testing.T) {
	onEveryRig(t, func(r *rig) {
		slide := func(longest int) backend.Slide {
			size := 1 + r.random.IntN(5)
			padding := r.random.IntN(size)
			return poolSlide(max(1, size-2*padding)+r.random.IntN(longest), size, 1+r.random.IntN(4), padding)
		}
		windows := []backend.Window{
			poolWindow(1, poolSlide(150, 3, 2, 1), poolSlide(231, 3, 2, 1)),
			poolWindow(1, poolSlide(2, 2, 1, 0), poolSlide(17000, 2, 2, 0)),
			poolWindow(70, poolSlide(14, 2, 2, 0), poolSlide(14, 2, 2, 0)),
			poolWindow(50, poolSlide(27, 2, 2, 0), poolSlide(29, 2, 2, 0)),
			poolWindow(20, poolSlide(9, 3, 2, 0), poolSlide(11, 3, 2, 0)),
			poolWindow(70, poolSlide(7, 7, 7, 0), poolSlide(7, 7, 7, 0)),
		}
		for cols := 2; cols < 20; cols++ { // runs of planes
			windows = append(windows, poolWindow(30, poolSlide(2+cols%5, 2, 2, 0), poolSlide(cols, 2, 2, 0)))
		}
		for range 80 {
			windows = append(windows, poolWindow(1+r.random.IntN(3), slide(8), slide(70)))
		}
		for _, w := range windows {
			r.checkMaxPool(w)
			r.checkAvgPool(w)
		}
		overlapping := poolWindow(1, poolSlide(1, 2, 1, 1), poolSlide(1, 2, 1, 1))
		back := r.pool(backend.MaxPoolBack, overlapping)
		back.In[0] = r.matrix(1, 4, r.huge())
		r.expectNotFinite(back)
	})
}

func (r *rig) checkMaxPool(w backend.Window) {
	name, op := fmt.Sprintf("max of %+v", w), r.pool(backend.MaxPool, w)
	x, y, places := op.In[0], op.Out[0], op.Out[1]
	r.run(op)
	r.expect(name, places, func(plane, out int) (float64, float64) {
		best, first := math.Inf(-1), 0
		for _, place := range under(w, out) {
			if value := r.at(x, plane, place); value > best {
				best, first = value, place
			}
		}
		return float64(first), 0
	})
	maximum := func(plane, out int) (float64, float64) { return r.at(x, plane, int(r.at(places, plane, out))), 0 }
	r.expect(name, y, maximum)
	op.Out = []backend.Operand{r.blank(y.Rows, y.Cols)}
	r.run(op)
	r.expect(name, op.Out[0], maximum)

	back, want := r.pool(backend.MaxPoolBack, w), make([]float64, x.Len())
	for i := range y.Len() {
		plane, out := i/y.Cols, i%y.Cols
		want[plane*x.Cols+int(r.at(back.In[1], plane, out))] += r.at(back.In[0], plane, out)
	}
	r.run(back)
	r.expect(name, back.Out[0], func(plane, place int) (float64, float64) { return want[plane*x.Cols+place], 0 })
}

// checkAvgPool relies on the values' sums being exact.
func (r *rig) checkAvgPool(w backend.Window) {
	name, op, back := fmt.Sprintf("mean of %+v", w), r.pool(backend.AvgPool, w), r.pool(backend.AvgPoolBack, w)
	x, size, shares := op.In[0], float64(w.Down.Size*w.Across.Size), make([]exactSum, op.In[0].Len())
	r.run(op)
	r.expect(name, op.Out[0], func(plane, out int) (sum, allowed float64) {
		for _, place := range under(w, out) {
			sum += r.at(x, plane, place)
			shares[plane*x.Cols+place].add(r.at(back.In[0], plane, out) / size)
		}
		return r.round(sum / size), 0
	})
	r.run(back)
	r.expect(name, back.Out[0], func(plane, place int) (float64, float64) {
		sum := &shares[plane*x.Cols+place]
		return sum.value(), (size + 1) * r.unit() * sum.magnitude
	})
}
