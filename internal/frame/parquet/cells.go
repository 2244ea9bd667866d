package parquet

import (
	"encoding/binary"
	"math"
	"sync"
	"unicode/utf8"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/memory"

	"github.com/parquet-go/bitpack/unsafecast"
)

// cells are a stretch of a column. Only one of the slices is set.
type cells struct {
	words []int64 // integers, or the bits of Float64s
	texts []string
}

func makeCells(kind *frame.Type, n int) cells {
	if kind == frame.String {
		return cells{texts: memory.InHugePages(make([]string, n))}
	}
	return cells{words: memory.InHugePages(make([]int64, n))}
}

func cellsOf(c *frame.Column) cells {
	if c.Type == frame.Float64 {
		return cells{words: unsafecast.Slice[int64](c.Numbers)}
	}
	return cells{c.Integers, c.Texts}
}

func (c cells) len() int { return len(c.words) + len(c.texts) }

func (c cells) slice(start, end int) cells {
	if c.texts != nil {
		return cells{texts: c.texts[start:end:end]}
	}
	return cells{words: c.words[start:end:end]}
}

// A block is cells that threads fill, each its own rows.
type block struct {
	cells
	lock    sync.Mutex
	missing []bool // nil until a cell is
}

func (b *block) missingFlags(env frame.Env) ([]bool, error) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.missing == nil {
		if err := env.Budget.Reserve(b.len()); err != nil {
			return nil, err
		}
		b.missing = make([]bool, b.len())
	}
	return b.missing, nil
}

// give hands some rows to a column that has none.
func (b *block) give(to *frame.Column, start, end int) {
	if c := b.slice(start, end); to.Type == frame.Float64 {
		to.Numbers = unsafecast.Slice[float64](c.words)
	} else {
		to.Integers, to.Texts = c.words, c.texts
	}
	if b.missing != nil {
		to.SetMissing(b.missing[start:end])
	}
}

// plainSize gives the length of the first n values of the plain encoding.
func (f *field) plainSize(data []byte, n int) (int, error) {
	size := n * f.width
	if f.width == 0 {
		for ; n > 0 && size+4 <= len(data); n-- {
			size += 4 + int(binary.LittleEndian.Uint32(data[size:]))
		}
		size += 4 * n
	}
	if size > len(data) {
		return 0, errShortPage
	}
	return size, nil
}

// fromPlain makes cells of exactly as many values, and reports whether it has set any of their remarks. Texts that
// are to be apart each get their own memory; others share one piece, which is quicker, but is kept for any of them.
func (f *field) fromPlain(to cells, remarks []remark, data []byte, apart bool) (remarked bool) {
	if to.texts == nil && f.word == nil {
		return copyWords(to.words, remarks, data, f.kind == frame.Float64)
	}
	var shared string
	if to.texts != nil && f.text == nil && !apart {
		shared = string(data)
	}
	for i, start := 0, 0; i < to.len(); i++ {
		end := start + f.width
		if f.width == 0 {
			start += 4
			end = start + int(binary.LittleEndian.Uint32(data[end:]))
		}
		var r remark
		switch value := data[start:end]; {
		case f.word != nil:
			to.words[i], r = f.word(value)
		case f.text != nil:
			to.texts[i], r = f.text(value)
		case !utf8.Valid(value):
			r = notUTF8
		case apart:
			to.texts[i] = string(value)
		default:
			to.texts[i] = shared[start:end]
		}
		if start = end; r != none {
			remarks[i], remarked = r, true
		}
	}
	return remarked
}

// copyWords relies on the processor being little-endian, as all that Aner runs on are.
func copyWords(to []int64, remarks []remark, data []byte, areFloats bool) (remarked bool) {
	const exponent = 0x7FF << 52
	if copy(unsafecast.Slice[byte](to), data); !areFloats {
		return false
	}
	for i, word := range to {
		if word&exponent == exponent {
			to[i], remarks[i] = floatWord(math.Float64frombits(uint64(word)))
			remarked = true
		}
	}
	return remarked
}

// gather looks each number up, and reports whether it could.
func gather[T any](to, dictionary []T, numbers []uint32) bool {
	to = to[:len(numbers)]
	for i, n := range numbers {
		if uint(n) >= uint(len(dictionary)) {
			return false
		}
		to[i] = dictionary[n]
	}
	return true
}

// spread moves the first values to the rows that are not missing, and zeroes the others.
func spread[T any](cells []T, values int, missing []bool) {
	for row := len(cells) - 1; row >= values; row-- {
		if missing[row] {
			cells[row] = *new(T)
		} else {
			values--
			cells[row] = cells[values]
		}
	}
}
