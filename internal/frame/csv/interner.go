package csv

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"strings"
	"unsafe"

	"golang.org/x/text/unicode/norm"

	"aner-kernel/internal/memory"
)

// An interner lets the cells of a column share their text, as long as there are few different ones.
// It has a hash table of its own, since a map takes several times as long to find a short code.
type interner struct {
	slots       []slot // a power of two of them, at most half in use
	used        int
	bytes, room int  // about what the texts and their slots take, and may
	normalize   bool // make texts that look the same equal: compose accents, and make no-break spaces plain
	changed     bool // that has changed some text
}

// internerRoom holds 8,000 short texts.
const internerRoom = 960 << 10

type slot struct {
	key           uint64
	written, text string
}

var (
	seed       = maphash.MakeSeed()
	multiplier = maphash.String(seed, "multiplier") | 1
)

// keyOf is never 0. It has its high bit if it is a hash, and otherwise is the cell itself, with its length.
func keyOf(cell []byte) uint64 {
	if n := len(cell); n < wordBytes && cap(cell) >= wordBytes {
		return binary.LittleEndian.Uint64(cell[:wordBytes])&(1<<(8*n)-1) | uint64(n+1)<<56
	}
	return maphash.Bytes(seed, cell) | 1<<63
}

// slotOf finds the slot that has a cell, or else the free one where it belongs.
func (in *interner) slotOf(key uint64, cell string) *slot {
	for i, _ := bits.Mul64(key*multiplier, uint64(len(in.slots))); ; i++ {
		s := &in.slots[i&uint64(len(in.slots)-1)]
		if s.key == key && (key < 1<<63 || s.written == cell) || s.key == 0 {
			return s
		}
	}
}

func (in *interner) find(cell []byte) (string, bool) {
	if in.slots == nil {
		return "", false
	}
	s := in.slotOf(keyOf(cell), borrow(cell))
	return s.text, s.key != 0
}

// add gives the text of a cell that was not found.
func (in *interner) add(cell []byte, budget *memory.Budget) (string, error) {
	const slotBytes = int(unsafe.Sizeof(slot{}))
	written := string(cell)
	text := written
	if in.normalize {
		text = strings.ReplaceAll(norm.NFC.String(written), "\u00a0", " ")
		in.changed = in.changed || text != written
	}
	if in.bytes > in.room { // in a sorted column, the latest texts are those that come again
		clear(in.slots)
		in.used, in.bytes = 0, 0
	}
	// A small table can afford to have fewer collisions.
	if old := in.slots; 2*in.used >= len(old) || 6*in.used >= len(old) && len(old) < 512 {
		size := max(4, 2*len(old))
		if err := budget.Reserve(size * slotBytes); err != nil {
			return text, err
		}
		in.slots = make([]slot, size)
		for _, s := range old {
			*in.slotOf(s.key, s.written) = s
		}
	}
	key := keyOf(cell)
	*in.slotOf(key, written) = slot{key, written, text}
	in.used, in.bytes = in.used+1, in.bytes+len(text)+3*slotBytes
	return text, budget.Reserve(len(text))
}

// borrow gives a cell as a string, for a callee that does not keep it.
func borrow(cell []byte) string { return unsafe.String(unsafe.SliceData(cell), len(cell)) }
