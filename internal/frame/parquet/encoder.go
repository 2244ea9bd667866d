package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"slices"
	"unicode/utf8"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/memory"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Pages are small, because whoever streams a file holds one of each column.
const (
	pageBytes   = 128 << 10
	pageRows    = pageBytes / 8
	longestText = 1 << 30 // a page's size is an int32
)

// An encoder makes one chunk at a time.
type encoder struct {
	env   frame.Env
	chunk []byte
	meta  format.ColumnMetaData // with offsets from the chunk's start

	present                    cells   // the chunk's values, if some rows have none
	numbers                    []int32 // of the values in the dictionary; empty if there is none
	levels, runs, page, packed []byte
	wordNumbers                map[int64]int32
	textNumbers                map[string]int32
}

func (e *encoder) encode(env frame.Env, c *frame.Column, physical format.Type, start, end int) error {
	const rowBytes = 32 // for the values that are present, their numbers and the dictionary
	if err := env.Budget.Reserve((end - start) * rowBytes); err != nil {
		return err
	}
	rows := cellsOf(c).slice(start, end)
	missing := c.Missing[min(start, len(c.Missing)):min(end, len(c.Missing))]
	values := e.withoutMissing(rows, missing)
	e.env, e.chunk, e.meta = env, e.chunk[:0], format.ColumnMetaData{
		Type: physical, PathInSchema: []string{c.Name}, Codec: format.Snappy, NumValues: int64(rows.len()),
		Encoding: []format.Encoding{format.Plain, format.RLE},
	}
	e.meta.Statistics = e.statistics(values, rows.len())
	if err := e.putDictionary(values); err != nil {
		return err
	}
	for row, value := 0, 0; row < rows.len(); {
		n := min(pageRows, rows.len()-row)
		if rows.texts != nil && len(e.numbers) == 0 {
			n = textsWithin(rows.texts[row:row+n], pageBytes)
		}
		count := e.startPage(missing[min(row, len(missing)):min(row+n, len(missing))], n)
		if err := e.putValues(values, value, value+count, n); err != nil {
			return err
		}
		row, value = row+n, value+count
	}
	e.meta.TotalCompressedSize = int64(len(e.chunk))
	return nil
}

func (e *encoder) withoutMissing(rows cells, missing []bool) cells {
	switch {
	case len(missing) == 0:
		return rows
	case rows.texts != nil:
		e.present.texts = appendPresent(slices.Grow(e.present.texts[:0], rows.len()), rows.texts, missing)
		return cells{texts: e.present.texts}
	}
	e.present.words = appendPresent(slices.Grow(e.present.words[:0], rows.len()), rows.words, missing)
	return cells{words: e.present.words}
}

func appendPresent[T any](to, rows []T, missing []bool) []T {
	for i, isMissing := range missing {
		if !isMissing {
			to = append(to, rows[i])
		}
	}
	return append(to, rows[len(missing):]...)
}

// statistics let other readers pass over a row group that a filter rules out.
func (e *encoder) statistics(values cells, rows int) format.Statistics {
	s := format.Statistics{NullCount: int64(rows - values.len())}
	if len(values.words) == 0 {
		return s
	}
	var least, most int64
	if e.meta.Type == format.Double {
		low, high := bounds(unsafecast.Slice[float64](values.words))
		// The format wants a least zero to be negative, and a greatest one positive.
		least, most = int64(math.Float64bits(-(0 - low))), int64(math.Float64bits(high+0))
	} else {
		least, most = bounds(values.words)
	}
	s.MinValue, s.MaxValue = e.appendWords(nil, []int64{least}), e.appendWords(nil, []int64{most})
	return s
}

func bounds[T int64 | float64](values []T) (least, most T) {
	least, most = values[0], values[0]
	for _, x := range values {
		if x < least {
			least = x
		} else if x > most {
			most = x
		}
	}
	return least, most
}

// putDictionary writes one if values repeat enough.
func (e *encoder) putDictionary(values cells) error {
	var dictionary cells
	switch e.numbers = e.numbers[:0]; {
	case values.texts != nil:
		dictionary.texts, e.numbers = number(&e.textNumbers, e.numbers, values.texts, values.len()/4)
	case e.meta.Type != format.Boolean:
		dictionary.words, e.numbers = number(&e.wordNumbers, e.numbers, values.words, values.len()/16)
	}
	if len(e.numbers) == 0 {
		return nil
	}
	e.page = e.page[:0]
	header := format.PageHeader{
		Type:                 format.DictionaryPage,
		DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(dictionary.len())}),
	}
	if err := e.appendPlain(dictionary); err != nil {
		return err
	}
	err := e.putPage(header)
	e.meta.DataPageOffset, e.meta.Encoding = int64(len(e.chunk)), append(e.meta.Encoding, format.RLEDictionary)
	return err
}

// number lists the distinct values, and appends each value's place among them. It gives neither if they pass most.
func number[T comparable](places *map[T]int32, numbers []int32, values []T, most int) ([]T, []int32) {
	if clear(*places); *places == nil {
		*places = map[T]int32{}
	}
	var distinct []T
	numbers = slices.Grow(numbers, len(values))
	for _, value := range values {
		place, known := (*places)[value]
		if !known {
			if len(distinct) == most {
				return nil, numbers[:0]
			}
			place = int32(len(distinct))
			(*places)[value], distinct = place, append(distinct, value)
		}
		numbers = append(numbers, place)
	}
	return distinct, numbers
}

// startPage begins a page with its levels, and counts its values.
func (e *encoder) startPage(missing []bool, rows int) (values int) {
	e.levels, values = slices.Grow(e.levels[:0], rows)[:rows], rows
	fill(e.levels, 1)
	for i, isMissing := range missing {
		if isMissing {
			e.levels[i] = 0
			values--
		}
	}
	e.runs, _ = (&rle.Encoding{BitWidth: 1}).EncodeLevels(e.runs, e.levels) // only a wrong width fails
	e.page = append(binary.LittleEndian.AppendUint32(e.page[:0], uint32(len(e.runs))), e.runs...)
	return values
}

func (e *encoder) putValues(values cells, start, end, rows int) (err error) {
	header := format.DataPageHeader{
		NumValues: int32(rows), DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(rows - (end - start))},
	}
	if len(e.numbers) > 0 {
		header.Encoding = format.RLEDictionary
		e.runs, err = new(rle.DictionaryEncoding).EncodeInt32(e.runs, e.numbers[start:end])
		e.page = append(e.page, e.runs...)
	} else {
		err = e.appendPlain(values.slice(start, end))
	}
	if err != nil {
		return err
	}
	return e.putPage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)})
}

func (e *encoder) appendPlain(values cells) error {
	size := 8 * len(values.words)
	for _, text := range values.texts {
		if size += 4 + len(text); len(text) > longestText {
			return memory.TooLarge("a text in a Parquet file has at most %s", memory.Format(longestText))
		}
		if !utf8.ValidString(text) {
			return errors.New("it has a text that is not UTF-8")
		}
	}
	if err := e.grow(&e.page, size); err != nil {
		return err
	}
	e.page = e.appendWords(e.page, values.words)
	for _, text := range values.texts {
		e.page = append(binary.LittleEndian.AppendUint32(e.page, uint32(len(text))), text...)
	}
	return nil
}

func (e *encoder) appendWords(to []byte, words []int64) []byte {
	switch e.meta.Type {
	case format.Boolean:
		for eight := range slices.Chunk(words, 8) {
			var bits byte
			for i, word := range eight {
				bits |= byte(word) << i
			}
			to = append(to, bits)
		}
	case format.Int32:
		for _, word := range words {
			to = binary.LittleEndian.AppendUint32(to, uint32(word))
		}
	default:
		to = append(to, unsafecast.Slice[byte](words)...)
	}
	return to
}

func (e *encoder) putPage(header format.PageHeader) error {
	e.packed = e.packed[:0]
	if err := cmp.Or(e.env.Context.Err(), e.grow(&e.packed, s2.MaxEncodedLen(len(e.page)))); err != nil {
		return err
	}
	e.packed = s2.EncodeSnappy(e.packed[:cap(e.packed)], e.page)
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(e.page)), int32(len(e.packed))
	header.CRC = int32(crc32.ChecksumIEEE(e.packed))
	encoded, err := thrift.Marshal(compact, &header)
	if err = cmp.Or(err, e.grow(&e.chunk, len(encoded)+len(e.packed))); err != nil {
		return err
	}
	e.chunk = append(append(e.chunk, encoded...), e.packed...)
	e.meta.TotalUncompressedSize += int64(len(encoded) + len(e.page))
	return nil
}

// grow makes room for more bytes, within the budget.
func (e *encoder) grow(bytes *[]byte, more int) error {
	if size := len(*bytes) + more; size > cap(*bytes) {
		size += len(*bytes) / 2
		if err := e.env.Budget.Reserve(size); err != nil {
			return err
		}
		*bytes = append(make([]byte, 0, size), *bytes...)
	}
	return nil
}
