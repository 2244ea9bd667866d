package frame

import (
	"context"
	"slices"
	"unsafe"

	"aner-kernel/internal/memory"
)

// A cell is what a column stores for a row.
type cell interface{ string | int64 | float64 }

// A storage is one of a Column's slices. Types share them, so work that only moves cells or tells them apart is
// written once, here, for all types. None of its methods but the last three looks at Missing.
type storage interface {
	cellBytes() int
	allocate(c *Column, length, capacity int)
	appendZero(c *Column)
	appendRows(c, source *Column, rows []int)
	// view makes c share some rows of source.
	view(c, source *Column, start, end int)
	// copyTo copies all of source to c's rows from start on.
	copyTo(c *Column, start int, source *Column)
	// gather copies the listed rows of source to c's rows from start on, and passes over a negative one.
	gather(c *Column, start int, source *Column, rows []int32)
	// repeat fills c with the first cell of source.
	repeat(c, source *Column)
	choose(c *Column, takesFormer []bool, former, latter *Column)
	// extend gives c at least so many cells, within the budget.
	extend(e Env, c *Column, length int) error
	equal(c *Column, row int, other *Column, otherRow int) bool
	// agree reports whether c's rows from start on are the listed rows of other, as far as those are not negative.
	agree(c *Column, start int, other *Column, rows []int32) bool
	zeroMissing(c *Column)
	count(ctx context.Context, c *Column) (present, distinct int)
}

// sliceOf is the storage of one sort of cell.
type sliceOf[T cell] struct{}

func (sliceOf[T]) in(c *Column) *[]T {
	switch any((*T)(nil)).(type) {
	case *string:
		return any(&c.Texts).(*[]T)
	case *int64:
		return any(&c.Integers).(*[]T)
	}
	return any(&c.Numbers).(*[]T)
}

func cellsOf[T cell](c *Column) []T { return *sliceOf[T]{}.in(c) }

func (sliceOf[T]) cellBytes() int { return int(unsafe.Sizeof(*new(T))) }

func (s sliceOf[T]) allocate(c *Column, length, capacity int) {
	*s.in(c) = memory.InHugePages(make([]T, length, capacity))
}

func (s sliceOf[T]) appendZero(c *Column) { *s.in(c) = append(*s.in(c), *new(T)) }

func (s sliceOf[T]) appendRows(c, source *Column, rows []int) {
	to, from := slices.Grow(*s.in(c), len(rows)), cellsOf[T](source)
	for _, row := range rows {
		to = append(to, from[row])
	}
	*s.in(c) = to
}

func (s sliceOf[T]) view(c, source *Column, start, end int) {
	*s.in(c) = cellsOf[T](source)[start:end:end]
}

func (sliceOf[T]) copyTo(c *Column, start int, source *Column) {
	copy(cellsOf[T](c)[start:], cellsOf[T](source))
}

func (sliceOf[T]) gather(c *Column, start int, source *Column, rows []int32) {
	to, from := cellsOf[T](c)[start:][:len(rows)], cellsOf[T](source)
	for i, row := range rows {
		if uint(row) < uint(len(from)) {
			to[i] = from[row]
		}
	}
}

func (sliceOf[T]) repeat(c, source *Column) { fill(cellsOf[T](c), cellsOf[T](source)[0]) }

func (sliceOf[T]) choose(c *Column, takesFormer []bool, former, latter *Column) {
	to, from := cellsOf[T](c), [2][]T{cellsOf[T](latter), cellsOf[T](former)}
	for row, takes := range takesFormer {
		to[row] = from[truthOf(takes)&1][row]
	}
}

func (s sliceOf[T]) extend(e Env, c *Column, length int) error { return extend(e, s.in(c), length) }

func (sliceOf[T]) equal(c *Column, row int, other *Column, otherRow int) bool {
	return cellsOf[T](c)[row] == cellsOf[T](other)[otherRow]
}

func (sliceOf[T]) agree(c *Column, start int, other *Column, rows []int32) bool {
	cells, others := cellsOf[T](c)[start:][:len(rows)], cellsOf[T](other)
	for i, row := range rows {
		if row >= 0 && cells[i] != others[row] {
			return false
		}
	}
	for i := 0; len(c.Missing)+len(other.Missing) > 0 && i < len(rows); i++ {
		if rows[i] >= 0 && c.IsMissing(start+i) != other.IsMissing(int(rows[i])) {
			return false
		}
	}
	return true
}

func (sliceOf[T]) zeroMissing(c *Column) {
	cells := cellsOf[T](c)
	for row, missing := range c.Missing {
		if missing {
			cells[row] = *new(T)
		}
	}
}

func (sliceOf[T]) count(ctx context.Context, c *Column) (present, distinct int) {
	sorted := sortedPresent(ctx, c, cellsOf[T](c))
	return len(sorted), len(slices.Compact(sorted))
}

func fill[T any](cells []T, value T) {
	for i := range cells {
		cells[i] = value
	}
}
