package parquet

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/memory"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/format"
)

// asPlain rewrites a page of at most so many values in the plain encoding, which is the one that cells are made from.
func asPlain(env frame.Env, f *field, encoding format.Encoding, data []byte, most int) ([]byte, error) {
	switch integer := f.physical == format.Int32 || f.physical == format.Int64; {
	case encoding == format.Plain:
		return data, nil
	case encoding == format.ByteStreamSplit && f.width > 0:
		return joinStreams(env, data, f.width)
	case encoding == format.DeltaBinaryPacked && integer:
		numbers, _, err := deltas(env, data, most)
		if err = cmp.Or(err, env.Budget.Reserve(8*len(numbers))); err != nil {
			return nil, err
		}
		plain := make([]byte, 0, f.width*len(numbers)+8)
		for i, n := range numbers {
			plain = binary.LittleEndian.AppendUint64(plain[:i*f.width], uint64(n))
		}
		return plain[:f.width*len(numbers)], nil
	case encoding == format.DeltaLengthByteArray && f.physical == format.ByteArray:
		return joinSuffixes(env, f, nil, data, most)
	case encoding == format.DeltaByteArray && f.physical >= format.ByteArray:
		prefixes, rest, err := deltas(env, data, most)
		if err != nil {
			return nil, err
		}
		return joinSuffixes(env, f, prefixes, rest, len(prefixes))
	}
	return nil, fmt.Errorf("its encoding, %s of %s, is not supported", encoding, f.physical)
}

func joinStreams(env frame.Env, data []byte, width int) ([]byte, error) {
	if len(data)%width != 0 {
		return nil, errShortPage
	}
	if err := env.Budget.Reserve(len(data)); err != nil {
		return nil, err
	}
	plain, count := make([]byte, len(data)), len(data)/width
	for stream := range min(width, len(data)) {
		for i, b := range data[stream*count:][:count] {
			plain[i*width+stream] = b
		}
	}
	return plain, nil
}

// joinSuffixes reads lengths and then bytes. Each value starts with so much of the one before as prefixes says, if any.
func joinSuffixes(env frame.Env, f *field, prefixes []int64, data []byte, most int) ([]byte, error) {
	lengths, data, err := deltas(env, data, most)
	if err != nil {
		return nil, err
	}
	var plain, last []byte
	for i, length := range lengths {
		prefix, suffix := 0, int(int32(length))
		if prefixes != nil {
			prefix = int(int32(prefixes[i]))
		}
		if min(prefix, suffix) < 0 || prefix > len(last) || suffix > len(data) || f.width > 0 && prefix+suffix != f.width {
			return nil, damaged("a page has a value of an impossible length")
		}
		var size [4]byte
		binary.LittleEndian.PutUint32(size[:], uint32(prefix+suffix))
		pieces := [][]byte{size[:], last[:prefix], data[:suffix]}
		for _, piece := range pieces[min(f.width, 1):] {
			if plain, err = memory.Append(env.Budget, plain, piece...); err != nil {
				return nil, err
			}
		}
		if last, data = plain[len(plain)-prefix-suffix:], data[suffix:]; i%stepRows == 0 && env.Context.Err() != nil {
			return nil, env.Context.Err()
		}
	}
	return plain, nil
}

// deltas decodes DELTA_BINARY_PACKED, and gives what follows it. The data is in a buffer.
func deltas(env frame.Env, data []byte, most int) (numbers []int64, rest []byte, err error) {
	varint := func() uint64 {
		n, size := binary.Uvarint(data)
		if size <= 0 {
			err = errShortPage
		}
		data = data[max(size, 0):]
		return n
	}
	zigzag := func() int64 {
		n := varint()
		return int64(n>>1) ^ -int64(n&1)
	}
	block, parts, count, first := varint(), varint(), varint(), zigzag()
	if err != nil || count > uint64(most) || block > 1<<24 || parts == 0 || block < parts || block/parts%8 != 0 {
		return nil, nil, damaged("a page of differences has an impossible header")
	}
	if err := env.Budget.Reserve(8 * int(count)); err != nil {
		return nil, nil, err
	}
	numbers = make([]int64, count)
	partLength, done := int(block/parts), copy(numbers, []int64{first})
	for done < len(numbers) {
		least := zigzag()
		if err != nil || int(parts) > len(data) {
			return nil, nil, errShortPage
		}
		widths := data[:parts]
		for data = data[parts:]; len(widths) > 0 && done < len(numbers); widths = widths[1:] {
			width, part := int(widths[0]), numbers[done:min(done+partLength, len(numbers))]
			if width > 64 || len(part)*width > 8*len(data) {
				return nil, nil, errShortPage
			}
			if width > 0 {
				bitpack.Unpack(part, data, uint(width))
			}
			for range part {
				numbers[done] += numbers[done-1] + least
				done++
			}
			data = data[min(partLength*width/8, len(data)):]
		}
	}
	return numbers, data, nil
}
