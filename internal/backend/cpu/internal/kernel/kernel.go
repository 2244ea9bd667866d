// Package kernel holds the CPU's inner loops: one [Set] for each precision and instruction set.
//
// A kernel runs on one thread, allocates nothing, cannot be cancelled and checks no bounds; its caller cuts the work
// into pieces. No dimension is zero. An assembly routine has a plain Go twin in the portable set, unless its field says
// that it may be nil.
package kernel

import (
	"math"
	"unsafe"

	"aner-kernel/internal/backend"
)

// Float is a type that kernels compute in.
type Float interface{ float32 | float64 }

// A View locates a matrix whose shape is given separately. Strides count elements, and 0 repeats a row or a column.
type View[T Float] struct {
	First                *T
	RowStride, ColStride int
}

// Dense views elements as consecutive rows of cols.
func Dense[T Float](elements []T, cols int) View[T] { return View[T]{&elements[0], cols, 1} }

// Repeat views one value as a matrix of any shape.
func Repeat[T Float](value *T) View[T] { return View[T]{First: value} }

// At returns the view that starts at an element of this one. An absent view, which has no strides, stays absent.
func (v View[T]) At(row, col int) View[T] {
	v.First = (*T)(unsafe.Add(unsafe.Pointer(v.First), (row*v.RowStride+col*v.ColStride)*int(unsafe.Sizeof(*v.First))))
	return v
}

// Shifted returns the view that starts so many elements further on.
func (v View[T]) Shifted(elements int) View[T] {
	v.First = (*T)(unsafe.Add(unsafe.Pointer(v.First), elements*int(unsafe.Sizeof(*v.First))))
	return v
}

// Row returns the first cols elements of a row, which must be adjacent.
func (v View[T]) Row(row, cols int) []T { return unsafe.Slice(v.At(row, 0).First, cols) }

// Transposed exchanges rows and columns.
func (v View[T]) Transposed() View[T] { return View[T]{v.First, v.ColStride, v.RowStride} }

// A Map computes an elementwise function of as many of a, b and c as it needs, and reports whether every result is
// finite. An input's ColStride is 0 or 1, and the output's is 1. An input may be the output itself.
type Map[T Float] func(out, a, b, c View[T], rows, cols int) bool

// A Reduce writes one value for each row, or for each column, of x, whose ColStride is 1, into adjacent elements.
type Reduce[T Float] func(out *T, x View[T], rows, cols int)

// A Reduction says what a Reduce computes.
type Reduction int

// The reductions.
const (
	Sum Reduction = iota
	SumOfSquares
	Max
	reductions
)

// ExpOfDifference is exp(a - b): one more elementwise code, which only the kernels know.
const ExpOfDifference backend.Code = math.MaxUint8

// The work in one element of a Map.
const (
	Cheap  = 1  // an addition
	Costly = 4  // an exponential, a logarithm or a square root
	scalar = 32 // a function with no assembly
)

// Step holds the arrays and the rounded settings of one update of N parameters. SGD ignores the moments.
type Step[T Float] struct {
	NewW, NewM, NewV *T
	W, G, M, V       *T
	N                int

	Keep, Rate                   T
	Gain1, Beta2, Gain2          T // a gain is 1 - beta
	Correction, Epsilon, Minimum T // a moment below Minimum in size becomes 0
}

// MaxDepth is the most terms in one element of a Panel.
const MaxDepth = 256

// A Panel is a product of at most the set's PanelWidth columns. Each element of A·B is summed from zero, in order,
// with fused multiply-adds; then come Accumulate, Bias, the check for being finite, Relu and Gate.
type Panel[T Float] struct {
	Out, A, B View[T] // only A may have a ColStride other than 1

	Packed *T // if not nil, room for Depth × PanelWidth elements, where a compact copy of B may be kept

	Bias              *T // if not nil, a row to add to each row
	Gate              *T // if not nil, a matrix laid out like Out: where it is not positive, the result is 0
	Rows, Cols, Depth int
	Accumulate        bool // add what Out holds
	Relu              bool
}

// PoolSlack is how many elements past the end of each array of a Pool may be read or written.
const PoolSlack = 16

// A Pool is Rows × Cols windows of Height × Width elements, which lie Down rows and Across columns apart in X.
type Pool[T Float] struct {
	Out    *T     // one result for each window, row after row
	Places *int32 // if not nil, where each first maximum is: Origin + its row·PlaceStride + its column
	X      View[T]

	Rows, Cols, Height, Width int
	Down, Across              int // Across is 1 or 2
	Origin, PlaceStride       int
}

// A Set is every kernel for one precision.
type Set[T Float] struct {
	// Multiply reports whether the panel is finite. The portable set has none, and leaves products to gonum.
	Multiply   func(Panel[T]) bool
	PanelWidth int

	// MultiplyLines, which a set may lack, is Multiply for a B whose row k starts lines[k] elements after its first.
	// The bias has an element for each row, and there is no Packed, Relu or Gate.
	MultiplyLines func(p Panel[T], lines *int) bool

	// Dots, which a set may lack, multiplies w, whose ColStride is 1, by the vector x. It sums as Multiply does, and
	// needs [DotsFit].
	Dots func(out, x *T, w View[T], rows, depth int)

	// Correlate, which a set may lack, multiplies n elements of each row by those of each line, lane by lane, and adds
	// each pair's vector of sums to its own Lanes elements of sums, where the pairs lie by line and then by row.
	// The lines start so many elements after x, and come in whole tiles.
	Correlate func(sums, row0, row1, row2, x *T, lines []int, n int)

	// Route moves vectors of so many Lanes.
	Route func(Route[T])
	Lanes int

	// Weigh replaces each score by its weight, and writes each column's sum, taken in order, into Total.
	// WeighBack replaces it by p = weight·Inverse, and each slope by (slope - Along)·p·Scale, or by 0 where p is 0.
	Weigh, WeighBack func(Scores[T])

	Map  [math.MaxUint8 + 1]Map[T] // by code
	Cost [math.MaxUint8 + 1]uint8

	EachRow    [reductions]Reduce[T]
	EachColumn [reductions]Reduce[T] // adds the rows in order

	// LayerNorm gives the bits of the same steps taken by Map and EachRow, and is nil where there is no assembly for it.
	// It writes each row's scale too, and reports whether all is finite. Its out is not x.
	LayerNorm func(scales *T, x View[T], rows, cols int, out View[T], epsilon T) bool

	// Transpose writes the transpose of the rows × cols matrix x into out. Both have a ColStride of 1.
	Transpose func(out, x View[T], rows, cols int)

	// Convert rounds or widens n elements of the other precision.
	Convert func(out *T, in unsafe.Pointer, n int)

	// Dropout reports whether every result is finite.
	Dropout func(Drop[T]) bool

	// These are nil where there is no assembly for them. SumPool adds each row of a window, and then those sums.
	MaxPool, SumPool func(Pool[T])

	// Unpool, which a set may lack, is MaxPoolBack for one plane of rows × cols, under unpadded windows of 2×2 that lie
	// side by side. Besides the PoolSlack, it may read one more row of y and of the places.
	Unpool func(x, y *T, places *int32, rows, cols int)

	// SGD and Adam report whether every result is finite.
	SGD, Adam func(step Step[T]) bool
}

// CorrelateTile is how many rows, and how many lines, Correlate takes at a time.
const CorrelateTile = 3

// DotsRows is the most rows that Dots takes at a time.
const DotsRows = 16

// DotsFit reports whether Dots takes a matrix.
func (set *Set[T]) DotsFit(w View[T], rows, depth int) bool {
	return set.Dots != nil && w.ColStride == 1 && rows >= DotsRows && depth >= 4
}

// A Provider is the kernels for one instruction set.
type Provider struct {
	Name    string
	Float32 Set[float32]
	Float64 Set[float64]
}

func newProvider(name string, narrow Set[float32], wide Set[float64]) *Provider {
	p := &Provider{name, narrow, wide}
	p.Float32.complete(&p.Float64)
	p.Float64.complete(&p.Float64)
	return p
}

// Portable returns the kernels that are written in Go.
func Portable() *Provider {
	return newProvider("portable Go with gonum", portable[float32](), portable[float64]())
}

// Supported returns the providers that this processor can run, the fastest first.
func Supported() []*Provider { return append(native(), Portable()) }

// Finite reports whether no value is an infinity or a NaN.
func Finite[T Float](values []T) bool {
	for ; len(values) >= 4; values = values[4:] {
		if times(values[0], 0)+times(values[1], 0)+(times(values[2], 0)+times(values[3], 0)) != 0 {
			return false
		}
	}
	for _, value := range values {
		if value*0 != 0 {
			return false
		}
	}
	return true
}

// SmallestNormal returns the least positive value that is not subnormal.
func SmallestNormal[T Float]() T {
	if unsafe.Sizeof(T(0)) == 4 {
		return 0x1p-126
	}
	smallest := 0x1p-1022
	return T(smallest)
}
