package dataset

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"

	"aner-kernel/internal/backend"
	"aner-kernel/internal/frame"
)

// Fingerprint differs between datasets whose rows, row order or targets differ. It guards against mistakes, not
// forgery. Checkpoints hold it, so it must never change.
func (d *Dataset) Fingerprint(ctx context.Context) (string, error) {
	if known := d.knownFingerprint.Load(); known != nil {
		return *known, nil
	}
	ieee, castagnoli := crc32.NewIEEE(), crc32.New(crc32.MakeTable(crc32.Castagnoli))
	var line []byte
	numbers := make([]float64, len(d.features))
	for row, position := range d.rows {
		if frame.Interrupted(ctx, row) {
			return "", ctx.Err()
		}
		if d.Regression() {
			line = binary.LittleEndian.AppendUint64(line[:0], math.Float64bits(d.values.Float(position)))
		} else {
			line = appendText(line[:0], d.classes[d.labels[row]])
		}
		values := numbers
		if d.matrix != nil {
			values = d.matrix[position*len(numbers):][:len(numbers)]
		} else {
			line = d.gatherRow(position, numbers, line)
		}
		for _, part := range [...][]byte{line, backend.Bytes(values)} { // every platform that we build for is little-endian
			_, _ = ieee.Write(part) // a hash cannot fail
			_, _ = castagnoli.Write(part)
		}
	}
	text := fmt.Sprintf("%08x%08x", ieee.Sum32(), castagnoli.Sum32())
	d.knownFingerprint.Store(&text)
	return text, nil
}

// gatherRow puts a row's numbers in numbers, and appends its texts and the places of its missing cells to rest.
func (d *Dataset) gatherRow(position int, numbers []float64, rest []byte) []byte {
	for i, f := range d.features {
		numbers[i] = 0
		switch {
		case f.IsMissing(position):
			rest = binary.AppendVarint(rest, int64(-1-i))
		case f.Type == frame.String:
			rest = appendText(rest, f.Texts[position])
		default:
			numbers[i] = f.number(position)
		}
	}
	return rest
}

func appendText(line []byte, text string) []byte {
	return append(binary.AppendVarint(line, int64(len(text))), text...)
}
