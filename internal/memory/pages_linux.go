package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// hugeBlock is the size from which a block is sure to cover a whole huge page.
const hugeBlock = 4 << 20

// InHugePages spares a large new slice most of its page faults and TLB misses, and gives it back.
func InHugePages[T any](items []T) []T {
	if size := cap(items) * int(unsafe.Sizeof(*new(T))); size >= hugeBlock {
		start, page := unsafe.Pointer(unsafe.SliceData(items)), os.Getpagesize()
		block := unsafe.Slice((*byte)(start), size)[-uintptr(start)%uintptr(page):]
		_ = unix.Madvise(block[:len(block)/page*page], unix.MADV_HUGEPAGE) // it is only advice
	}
	return items
}
