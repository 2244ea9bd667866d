package frame

import (
	"cmp"
	"context"
	"slices"
	"unsafe"
)

// A Type is all that tables know about one type of column. Each is declared in a file of its own, and listed in types.
type Type struct {
	name    string // in Aner
	storage storage
	numeric bool
	// format gives a cell that is not missing, as Aner prints it.
	format func(c *Column, row int) string
	// order compares cells with a value, as cmp.Compare does. It gives nil for a value of another sort.
	order func(c *Column, value any) func(row int) int
}

var types = []*Type{String, Int64, Float64, Bool, Date, Time}

// String gives the type's name in Aner.
func (t *Type) String() string { return t.name }

// MarshalText gives the same.
func (t *Type) MarshalText() ([]byte, error) { return []byte(t.name), nil }

// Numeric reports whether the cells are quantities, which [Column.Float] reads.
func (t *Type) Numeric() bool { return t.numeric }

// CellBytes is what a column's slice takes for each row.
func (t *Type) CellBytes() int { return t.storage.cellBytes() }

// A storage is one of a Column's slices. Types share them, as a date would share the integers, so work that only moves
// cells or tells them apart is written once, here, for all types.
type storage interface {
	cellBytes() int
	allocate(c *Column, rows int)
	appendZero(c *Column)
	appendRows(c, source *Column, rows []int)
	count(ctx context.Context, c *Column) (present, distinct int)
}

var (
	inTexts    = sliceOf[string](func(c *Column) *[]string { return &c.Texts })
	inIntegers = sliceOf[int64](func(c *Column) *[]int64 { return &c.Integers })
	inNumbers  = sliceOf[float64](func(c *Column) *[]float64 { return &c.Numbers })
)

type sliceOf[T cmp.Ordered] func(*Column) *[]T

func (sliceOf[T]) cellBytes() int { return int(unsafe.Sizeof(*new(T))) }

func (cells sliceOf[T]) allocate(c *Column, rows int) { *cells(c) = make([]T, 0, rows) }

func (cells sliceOf[T]) appendZero(c *Column) { *cells(c) = append(*cells(c), *new(T)) }

func (cells sliceOf[T]) appendRows(c, source *Column, rows []int) {
	to, from := slices.Grow(*cells(c), len(rows)), *cells(source)
	for _, row := range rows {
		to = append(to, from[row])
	}
	*cells(c) = to
}

func (cells sliceOf[T]) count(ctx context.Context, c *Column) (present, distinct int) {
	sorted := sortedPresent(ctx, c, *cells(c))
	return len(sorted), len(slices.Compact(sorted))
}
