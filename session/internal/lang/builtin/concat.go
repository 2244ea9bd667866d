package builtin

import (
	"sync/atomic"
	"unsafe"
)

// longStringBytes is the length from which a String is given room to grow.
const longStringBytes = 1024

// A longString is the start of a buffer that has room after it. Adding to the longest String in a buffer fills that
// room and changes no other String, so a loop of text += piece takes linear time.
type longString struct {
	text   string
	buffer *stringBuffer
}

type stringBuffer struct {
	bytes []byte
	used  atomic.Int64 // parallel tasks may all add to one String, and only the first gets the room
}

// Concat joins two Strings within a memory limit, which may be nil.
func Concat(a, b Value, memory Reserver) (Value, error) {
	left, right := a.Str(), b.Str()
	length := len(left) + len(right)
	joined := Value{typ: StringType, bits: a.bits + b.bits}
	if long, ok := a.ref.(*longString); ok && long.buffer.claim(len(left), length) {
		joined.ref = long.buffer.fill(len(left), right)
		return joined, nil
	}
	room := length
	if len(left) >= longStringBytes {
		room += length / 4
	}
	if memory != nil {
		if err := memory.Reserve(room); err != nil {
			return Value{}, err
		}
	}
	if room == length {
		joined.ref = left + right
		return joined, nil
	}
	buffer := &stringBuffer{bytes: make([]byte, room)}
	buffer.used.Store(int64(length))
	joined.ref = buffer.fill(copy(buffer.bytes, left), right)
	return joined, nil
}

func (b *stringBuffer) claim(start, end int) bool {
	return end <= len(b.bytes) && b.used.CompareAndSwap(int64(start), int64(end))
}

// fill writes into claimed room, and gives the String that ends there.
func (b *stringBuffer) fill(start int, text string) *longString {
	end := start + copy(b.bytes[start:], text)
	return &longString{text: unsafe.String(&b.bytes[0], end), buffer: b}
}
