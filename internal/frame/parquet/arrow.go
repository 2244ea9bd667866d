package parquet

import (
	"encoding/base64"
	"time"
)

// arrowDurations gives the unit of each top-level column that is a duration, by position. Parquet has no such type:
// pandas and Polars store bare integers, and say what they are only in the Arrow schema that they put in the footer.
func arrowDurations(encoded string, mostFields int) map[int]time.Duration {
	// From Arrow's Message.fbs and Schema.fbs.
	const messageHeader, schemaFields, fieldTypeKind, fieldType, durationKind, durationUnit = 2, 1, 2, 3, 18, 0
	units := [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}

	data, _ := base64.StdEncoding.DecodeString(encoded) // Arrow's own readers also go on without it
	b, start := flatBuffer(data), 4                     // after its length
	if b.number(0, 4) == 0xFFFFFFFF {
		start += 4
	}
	fields := b.follow(b.member(b.follow(b.member(b.follow(start), messageHeader)), schemaFields))
	durations := map[int]time.Duration{}
	for i := range min(b.number(fields, 4), mostFields) {
		field := b.follow(fields + 4 + 4*i)
		if b.number(b.member(field, fieldTypeKind), 1) == durationKind {
			durations[i] = time.Millisecond
			if unit := b.member(b.follow(b.member(field, fieldType)), durationUnit); unit >= 0 {
				durations[i] = units[b.number(unit, 2)%len(units)]
			}
		}
	}
	return durations
}

// A flatBuffer is read by position. What is absent is at -1, and all that lies outside it is zero.
type flatBuffer []byte

func (b flatBuffer) number(at, size int) int {
	if at < 0 || at+size > len(b) {
		return 0
	}
	return int(littleEndian(b[at : at+size]))
}

func (b flatBuffer) follow(at int) int { return offsetFrom(at, b.number(at, 4)) }

func (b flatBuffer) member(table, index int) int {
	offsets := table - int(int32(b.number(table, 4)))
	if 4+2*index >= b.number(offsets, 2) {
		return -1
	}
	return offsetFrom(table, b.number(offsets+4+2*index, 2))
}

func offsetFrom(at, offset int) int {
	if offset == 0 {
		return -1
	}
	return at + offset
}
