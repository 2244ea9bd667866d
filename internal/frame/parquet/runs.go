package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
)

var errShortPage = damaged("a page has fewer values than its header says")

// runs decodes Parquet's mix of repeated and bit-packed numbers, a few at a time: six bytes may stand for 2^31 of them.
type runs struct {
	data     []byte // in a buffer
	width    int    // in bits
	repeats  int    // left of the current run, if it repeats value
	value    uint32
	packed   int      // left of it, if it is bit-packed
	unpacked []uint32 // in room, and not yet given
	room     [512]uint32
}

func (r *runs) start(data []byte, width int) {
	r.data, r.width, r.repeats, r.packed, r.unpacked = data, width, 0, 0, nil
}

// next gives between 1 and most numbers.
func (r *runs) next(most int) ([]uint32, error) {
	if err := r.findRun(); err != nil {
		return nil, err
	}
	if r.repeats > 0 {
		numbers := r.room[:min(most, r.repeats, len(r.room))]
		fill(numbers, r.value)
		r.repeats -= len(numbers)
		return numbers, nil
	}
	if len(r.unpacked) == 0 {
		r.unpacked = r.room[:min(r.packed, len(r.room))]
		bitpack.Unpack(r.unpacked, r.data, uint(r.width))
		r.data, r.packed = r.data[(len(r.unpacked)*r.width+7)/8:], r.packed-len(r.unpacked)
	}
	numbers := r.unpacked[:min(most, len(r.unpacked))]
	r.unpacked = r.unpacked[len(numbers):]
	return numbers, nil
}

// skipOnes passes over the next n numbers if they are all in a run of ones.
func (r *runs) skipOnes(n int) (bool, error) {
	if err := r.findRun(); err != nil || r.repeats < n || r.value != 1 {
		return false, err
	}
	r.repeats -= n
	return true, nil
}

func (r *runs) findRun() error {
	for r.repeats == 0 && r.packed == 0 && len(r.unpacked) == 0 {
		header, size := binary.Uvarint(r.data)
		if size <= 0 || header >= 1<<33 {
			return errShortPage
		}
		r.data = r.data[size:]
		switch count, bytes := int(header>>1), (r.width+7)/8; {
		case header&1 == 1 && r.width == 0:
			r.repeats, r.value = 8*count, 0
		case header&1 == 1:
			r.packed = min(8*count, 8*len(r.data)/r.width) // some writers do not pad the last eight
		case bytes > len(r.data):
			return errShortPage
		default:
			r.repeats, r.value, r.data = count, uint32(littleEndian(r.data[:bytes])), r.data[bytes:]
		}
	}
	return nil
}

func fill[T any](cells []T, value T) {
	for i := range cells {
		cells[i] = value
	}
}
