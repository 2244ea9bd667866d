package cpu

import (
	"bytes"
	"fmt"
	"testing"

	"aner-kernel/internal/backend"
)

var convolutionCodes = map[string]backend.Code{
	"convolve": backend.Convolve, "convolveBack": backend.ConvolveBack, "convolveWeights": backend.ConvolveWeights,
}

func slideOver(in, size, stride, padding, dilation int) backend.Slide {
	out := (in+2*padding-(size-1)*dilation-1)/stride + 1
	return backend.Slide{In: in, Out: out, Size: size, Stride: stride, Padding: padding, Dilation: dilation}
}

func window(images, channels, filters, groups int, down, across backend.Slide) backend.Window {
	return backend.Window{
		Images: images, Channels: channels, Filters: filters, Groups: groups, Down: down, Across: across,
	}
}

func square(images, channels, filters, side, size, stride, padding int) backend.Window {
	slide := slideOver(side, size, stride, padding, 1)
	return window(images, channels, filters, 1, slide, slide)
}

func (r *rig) convolution(code backend.Code, w backend.Window, biased bool, value func(int) float64) *backend.Op {
	x, y := w.Images*w.Channels*w.Down.In*w.Across.In, w.Images*w.Filters*w.Down.Out*w.Across.Out
	weights := w.Filters * w.Channels / w.Groups * w.Down.Size * w.Across.Size
	sizes := map[backend.Code][]int{
		backend.Convolve: {y, x, weights, w.Filters}, backend.ConvolveBack: {x, y, weights, w.Channels},
		backend.ConvolveWeights: {weights, x, y},
	}[code]
	op := with(r.op(code, r.blank(1, sizes[0])), w.Attributes()...)
	for i, size := range sizes[1:] {
		if i < 2 || biased {
			op.In = append(op.In, r.filled(1, size, value))
		}
	}
	return op
}

// eachTerm names the elements of x, of the weights and of y that meet in each term of a convolution.
func eachTerm(w backend.Window, visit func(x, weight, y int)) {
	channels, taps, pixels := w.Channels/w.Groups, w.Down.Size*w.Across.Size, w.Down.Out*w.Across.Out
	for pixel := range pixels {
		for tap := range taps {
			row := pixel/w.Across.Out*w.Down.Stride + tap/w.Across.Size*w.Down.Dilation - w.Down.Padding
			col := pixel%w.Across.Out*w.Across.Stride + tap%w.Across.Size*w.Across.Dilation - w.Across.Padding
			if row < 0 || row >= w.Down.In || col < 0 || col >= w.Across.In {
				continue
			}
			for plane := range w.Images * w.Filters {
				image, filter := plane/w.Filters, plane%w.Filters
				first := image*w.Channels + filter/(w.Filters/w.Groups)*channels
				for c := range channels {
					visit(((first+c)*w.Down.In+row)*w.Across.In+col, (filter*channels+c)*taps+tap, plane*pixels+pixel)
				}
			}
		}
	}
}

// checkConvolution takes small whole numbers, whose sums are exact in any order.
func (r *rig) checkConvolution(name string, w backend.Window) {
	op := r.convolution(convolutionCodes[name], w, r.random.IntN(2) == 0, func(int) float64 {
		return float64(r.random.IntN(9) - 4)
	})
	r.useThreads(1 + r.random.IntN(5))
	r.run(op)
	a, b, want := r.row(op.In[0], 0), r.row(op.In[1], 0), make([]float64, op.Out[0].Cols)
	eachTerm(w, map[backend.Code]func(x, weight, y int){
		backend.Convolve:        func(x, weight, y int) { want[y] += a[x] * b[weight] },
		backend.ConvolveBack:    func(x, weight, y int) { want[x] += a[y] * b[weight] },
		backend.ConvolveWeights: func(x, weight, y int) { want[weight] += a[x] * b[y] },
	}[op.Code])
	r.expect(fmt.Sprintf("%s %+v", name, w), op.Out[0], func(_, i int) (float64, float64) {
		if bias := op.Input(2); bias.Present() {
			return want[i] + r.at(*bias, 0, i/(len(want)/w.Images/bias.Cols)%bias.Cols), 0
		}
		return want[i], 0
	})
}

func (r *rig) checkConvolutions(w backend.Window) {
	for _, name := range []string{"convolve", "convolveBack", "convolveWeights"} {
		r.checkConvolution(name, w)
	}
}

func TestConvolutionsOfOddShapes(t *testing.T) {
	onEveryRig(t, func(r *rig) {
		upTo := func(n int) int { return 1 + r.random.IntN(n) }
		slide := func(longest int) backend.Slide {
			size, stride, padding, dilation := upTo(4), upTo(upTo(5)), upTo(upTo(7))-1, upTo(upTo(3))
			if upTo(20) == 1 {
				stride += 12
			}
			return slideOver(max(0, (size-1)*dilation-2*padding)+upTo(longest), size, stride, padding, dilation)
		}
		for range 200 {
			groups := upTo(upTo(3))
			if upTo(5) == 1 {
				groups += upTo(40)
				r.checkConvolutions(window(upTo(3), groups, groups, groups, slide(6), slide(upTo(70))))
				continue
			}
			r.checkConvolutions(window(upTo(2), groups*upTo(4), groups*upTo(9), groups, slide(12), slide(upTo(70))))
		}
	})
}

func TestConvolutionsAcrossBlocks(t *testing.T) {
	onEveryRig(t, func(r *rig) {
		one := slideOver(1, 1, 1, 0, 1)
		for _, w := range []backend.Window{
			square(1, 31, 270, 4, 3, 1, 1), square(2, 300, 20, 5, 1, 1, 0), square(1, 2, 3, 150, 3, 2, 1),
			square(1, 1, 2, 110, 5, 1, 2), square(1, 2, 2, 22, 17, 1, 3), square(70, 2, 9, 14, 3, 1, 1),
			square(1, 3, 5, 132, 4, 4, 0), window(3, 40, 40, 40, slideOver(19, 3, 1, 1, 1), slideOver(19, 3, 1, 1, 1)),
			window(1, 1, 2, 1, one, slideOver(70000, 3, 2, 0, 5000)), window(1, 2, 1, 1, one, slideOver(700, 600, 1, 9, 1)),
			window(1, 1, 1, 1, slideOver(9000, 2, 3, 40, 7), one), square(1, 9, 70, 7, 3, 1, 1),
			square(1, 13, 2, 16, 3, 1, 1), window(2, 9, 9, 9, slideOver(16, 17, 1, 2, 1), slideOver(16, 17, 1, 3, 1)),
		} {
			r.checkConvolutions(w)
		}
	})
}

// These are large enough to be reversed, turned or correlated, or lie just beside those that are.
func TestConvolutionsOfLayers(t *testing.T) {
	onEveryRig(t, func(r *rig) {
		for _, w := range []backend.Window{
			square(6, 17, 19, 14, 3, 1, 1), square(2, 8, 3, 27, 5, 1, 2), square(3, 70, 5, 9, 3, 2, 1),
			square(3, 7, 4, 17, 5, 1, 0), square(2, 4, 2, 25, 8, 2, 3), square(1, 1, 130, 12, 3, 1, 1),
			square(5, 9, 130, 4, 3, 1, 3), window(3, 18, 6, 2, slideOver(20, 2, 1, 1, 3), slideOver(19, 4, 1, 2, 1)),
			window(2, 6, 4, 2, slideOver(30, 3, 1, 2, 2), slideOver(45, 2, 2, 0, 3)),
		} {
			r.checkConvolutions(w)
		}
	})
}

// One image is shared out by its filters or its channels, in blocks that follow the number of threads.
func TestOneImageGivesTheSameBitsOnAnyThreads(t *testing.T) {
	onEveryRig(t, func(r *rig) {
		slide := slideOver(33, 3, 1, 1, 1)
		for _, w := range []backend.Window{
			square(1, 70, 100, 7, 3, 1, 1), window(1, 45, 45, 45, slide, slide), square(1, 50, 9, 33, 3, 1, 1),
			square(1, 3, 16, 90, 3, 1, 1),
		} {
			for name, code := range convolutionCodes {
				op := *r.convolution(code, w, true, r.noise)
				r.useThreads(1)
				want := r.outcome(op)
				if r.useThreads(7); !bytes.Equal(r.outcome(op), want) {
					r.Errorf("%s differs for %+v", name, w)
				}
			}
		}
	})
}

func TestConvolutionsReportOverflow(t *testing.T) {
	onEveryRig(t, func(r *rig) {
		for _, code := range convolutionCodes {
			for _, w := range []backend.Window{
				square(2, 3, 9, 11, 3, 1, 1), square(1, 1, 2, 16, 3, 1, 1), square(4, 8, 2, 16, 3, 1, 1),
			} {
				r.expectNotFinite(r.convolution(code, w, false, func(int) float64 { return r.huge() }))
			}
		}
		// Only the middle tap lies over x.
		op := r.convolution(backend.ConvolveBack, square(1, 1, 1, 1, 5, 1, 2), false, func(int) float64 { return 2 })
		r.set(op.In[1], 0, 0, r.huge())
		r.run(op)
		r.expect("beside an overflow in the padding", op.Out[0], func(int, int) (float64, float64) { return 4, 0 })
	})
}

func (r *rig) noise(int) float64 { return r.random.Float64() - 0.5 }

func convolutionSamples(rows, cols int) (all []sample) {
	w := window(1, 2, 3, 1, slideOver(rows/2, 3, 1, 1, 1), slideOver(cols, 3, 2, 1, 1))
	depthwise := window(1, 3, 3, 3, w.Down, w.Across)
	layer := square(1+rows/100, 8, 4, 32, 3, 1, 1)
	for name, code := range convolutionCodes {
		all = append(all,
			sample{name + "Layer", func(r *rig) *backend.Op { return r.convolution(code, layer, true, r.noise) }},
			sample{name, func(r *rig) *backend.Op { return r.convolution(code, w, true, r.noise) }},
			sample{name + "Depthwise", func(r *rig) *backend.Op { return r.convolution(code, depthwise, true, r.noise) }})
	}
	return all
}

func benchConvolution(b *testing.B, name string, w backend.Window) {
	terms := w.Images * w.Filters * w.Down.Out * w.Across.Out * w.Channels / w.Groups * w.Down.Size * w.Across.Size
	name, code := fmt.Sprintf("%s/%dx%dx%d-%dx%d-stride%d-groups%d", name, w.Images, w.Channels, w.Down.In, w.Filters,
		w.Down.Size, w.Down.Stride, w.Groups), convolutionCodes[name]
	onEveryBench(b, name, 2*terms, func(r *rig) *backend.Op { return r.convolution(code, w, true, r.noise) })
}

func BenchmarkConvolution(b *testing.B) {
	depthwise := square(1, 144, 144, 56, 3, 1, 1)
	depthwise.Groups = 144
	for _, w := range []backend.Window{
		square(8, 64, 64, 56, 3, 1, 1), square(8, 64, 64, 128, 4, 4, 0), square(64, 1, 16, 28, 3, 1, 1),
		square(64, 16, 32, 14, 3, 1, 1), square(1, 144, 24, 56, 1, 1, 0), square(8, 256, 256, 14, 3, 1, 1), depthwise,
		square(1, 32, 32, 128, 3, 1, 1),
		square(64, 1, 6, 28, 5, 1, 0), square(64, 6, 16, 12, 5, 1, 0), square(64, 16, 32, 14, 3, 2, 1),
	} {
		for _, name := range []string{"convolve", "convolveBack", "convolveWeights"} {
			benchConvolution(b, name, w)
		}
	}
}

// BenchmarkResNet18 times each distinct convolution. Those that keep their shape come three or four times.
func BenchmarkResNet18(b *testing.B) {
	benchConvolution(b, "convolve", square(1, 3, 64, 224, 7, 2, 3))
	benchConvolution(b, "convolve", square(1, 64, 64, 56, 3, 1, 1))
	for channels, side := 64, 56; channels < 512; channels, side = 2*channels, side/2 {
		benchConvolution(b, "convolve", square(1, channels, 2*channels, side, 3, 2, 1))
		benchConvolution(b, "convolve", square(1, channels, 2*channels, side, 1, 2, 0))
		benchConvolution(b, "convolve", square(1, 2*channels, 2*channels, side/2, 3, 1, 1))
	}
}
