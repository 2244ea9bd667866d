package cpu

import (
	"unsafe"

	"aner-kernel/internal/backend/cpu/internal/kernel"
)

// An arena hands out a task's working memory in pieces that start on cache lines.
type arena[T kernel.Float] []T

// roomFor returns the size of an arena that can hand out pieces of these sizes.
func roomFor(sizes ...int) (total int) {
	for _, size := range sizes {
		total += roundUp(size, linePadding)
	}
	return total
}

func (a *arena[T]) take(n int) []T {
	taken := (*a)[:n]
	*a = (*a)[roundUp(n, linePadding):]
	return taken
}

func (a *arena[T]) matrix(rows, stride int) kernel.View[T] {
	return kernel.Dense(a.take(rows*stride), stride)
}

// roomOf returns how many elements hold n items, which have no pointers.
func roomOf[Item any, T kernel.Float](n int) int {
	return ceilDiv(n*int(unsafe.Sizeof(*new(Item))), sizeOf[T]())
}

func recast[Item any, T kernel.Float](room []T) []Item {
	return unsafe.Slice((*Item)(unsafe.Pointer(&room[0])), len(room)*sizeOf[T]()/int(unsafe.Sizeof(*new(Item))))
}

// paddedStride is a row stride at which rows start on cache lines and do not compete for the cache's sets.
func paddedStride(cols int) int { return roundUp(cols, linePadding) | linePadding }
