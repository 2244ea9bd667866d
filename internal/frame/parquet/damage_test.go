package parquet

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"aner-kernel/internal/frame"

	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/brotli"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/lz4"
	"github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A onePage describes a file of one required column, as no writer at hand would make it.
type onePage struct {
	element    format.SchemaElement
	rows, size int // size is the page's, decompressed, if that is not len(data)
	codec      format.CompressionCodec
	encoding   format.Encoding
	data       []byte
}

func typed(physical format.Type) format.SchemaElement {
	return format.SchemaElement{Name: "c", Type: thrift.New(physical)}
}

func withFooter(body, footer []byte) []byte {
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))
	return slices.Concat([]byte(magic), body, footer, length, []byte(magic))
}

func (p onePage) file() []byte {
	body := append(must(thrift.Marshal(compact, &format.PageHeader{
		UncompressedPageSize: int32(cmp.Or(p.size, len(p.data))), CompressedPageSize: int32(len(p.data)),
		DataPageHeader: thrift.New(format.DataPageHeader{NumValues: int32(p.rows), Encoding: p.encoding}),
	})), p.data...)
	chunk := format.ColumnChunk{MetaData: format.ColumnMetaData{
		Type: p.element.Type.V, Codec: p.codec, NumValues: int64(p.rows),
		TotalCompressedSize: int64(len(body)), DataPageOffset: int64(len(magic)),
	}}
	return withFooter(body, must(thrift.Marshal(compact, &format.FileMetaData{
		Schema:    []format.SchemaElement{{NumChildren: thrift.New[int32](1)}, p.element},
		NumRows:   int64(p.rows),
		RowGroups: []format.RowGroup{{NumRows: int64(p.rows), Columns: []format.ColumnChunk{chunk}}},
	})))
}

var codecs = []compress.Codec{&snappy.Codec{}, &gzip.Codec{Level: 1}, &zstd.Codec{}, &brotli.Codec{}, &lz4.Codec{}}

// rareFiles gives sound files of forms that Spark and older writers have, by their cells.
func rareFiles() map[string]onePage {
	annotated := func(physical format.Type, converted deprecated.ConvertedType) format.SchemaElement {
		e := typed(physical)
		e.ConvertedType, e.Scale, e.TypeLength = thrift.New(converted), thrift.New[int32](2), thrift.New[int32](2)
		return e
	}
	seven := []byte{7, 0, 0, 0}
	block := must(new(lz4.Codec).Encode(nil, seven))
	hadoop := append([]byte{0, 0, 0, 4, 0, 0, 0, byte(len(block))}, block...)
	int32s := typed(format.Int32)
	return map[string]onePage{
		"7":   {element: int32s, rows: 1, size: 4, codec: format.Lz4, data: block},
		"7 7": {element: int32s, rows: 2, size: 8, codec: format.Lz4, data: slices.Concat(hadoop, hadoop)},
		"-2147483648 2147483647 0": {
			element: int32s, rows: 3, encoding: format.DeltaBinaryPacked,
			data: must(new(delta.BinaryPackedEncoding).EncodeInt32(nil, []int32{math.MinInt32, math.MaxInt32, 0})),
		},
		"-0.01 2.56": {
			element: annotated(format.ByteArray, deprecated.Decimal), rows: 2,
			data: []byte{1, 0, 0, 0, 255, 2, 0, 0, 0, 1, 0},
		},
		"2.57 2.58": {
			element: annotated(format.FixedLenByteArray, deprecated.Decimal), rows: 2, encoding: format.DeltaByteArray,
			data: must(new(delta.ByteArrayEncoding).EncodeFixedLenByteArray(nil, []byte{1, 1, 1, 2}, 2)),
		},
		"4294967295":   {element: annotated(format.Int32, deprecated.Uint32), rows: 1, data: []byte{255, 255, 255, 255}},
		"00:00:00.007": {element: annotated(format.Int32, deprecated.TimeMillis), rows: 1, data: seven},
		"1970-01-08":   {element: annotated(format.Int32, deprecated.Date), rows: 1, data: seven},
	}
}

func TestRareForms(t *testing.T) {
	for want, page := range rareFiles() {
		table, err := Read(limited(t), onDisk(t, filepath.Join(t.TempDir(), "t"), page.file()), nil)
		if err != nil {
			t.Fatalf("%s: %v", want, err)
		}
		var got []string
		for row := range table.Rows {
			got = append(got, table.Columns[0].Format(row))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestClaimsAndSwellingAreRefused(t *testing.T) {
	numbers, texts := typed(format.Int64), typed(format.ByteArray)
	deltasOf := func(values ...int32) []byte { return must(new(delta.BinaryPackedEncoding).EncodeInt32(nil, values)) }
	const long = 1 << 20
	repeated := slices.Concat(deltasOf(append([]int32{0}, slices.Repeat([]int32{long}, 999)...)...),
		deltasOf(append([]int32{long}, make([]int32, 999)...)...), make([]byte, long))
	manyItems := binary.AppendUvarint([]byte{0x29, 0xFC}, long)
	type refused struct {
		file []byte
		want string
	}
	cases := []refused{
		{nil, "is empty"},
		{[]byte("a,b\n1,2\n"), "data.read_csv"},
		{[]byte("PARE....PARE"), "encrypted"},
		{[]byte("PAR1\xff\xff\xff\xffPAR1"), "footer claims 4.0 GiB"},
		{withFooter(nil, append([]byte{0xFC}, bytes.Repeat([]byte{0x1C}, long)...)), "does not use"},
		{withFooter(nil, append([]byte{0xF9}, bytes.Repeat([]byte{0x19}, long)...)), "does not use"},
		{withFooter(nil, manyItems), "damaged"},
		{withFooter(nil, append(manyItems, make([]byte, long)...)), "out of memory"},
		{onePage{element: numbers, rows: 1 << 60}.file(), "counts 1152921504606846976 rows"},
		{onePage{element: numbers, rows: 1 << 32}.file(), "at most 2147483647 rows"},
		{onePage{element: numbers, rows: 1 << 30}.file(), "out of memory"},
		{onePage{element: numbers, rows: 2, data: make([]byte, 15)}.file(), "fewer values"},
		{onePage{element: texts, rows: 1, data: []byte{255, 255, 255, 255}}.file(), "fewer values"},
		{onePage{element: numbers, rows: 1, codec: format.LZO, data: make([]byte, 8)}.file(), "LZO, is not supported"},
		{onePage{element: numbers, rows: 1, encoding: format.RLEDictionary, data: []byte{1, 2, 0}}.file(), "dictionary"},
		{onePage{element: numbers, rows: 1, codec: format.Snappy, size: math.MaxInt32}.file(), "out of memory"},
		{onePage{element: numbers, rows: 1, encoding: format.DeltaBinaryPacked, data: deltasOf(1, 2)}.file(),
			"impossible"},
		{onePage{element: texts, rows: 1000, encoding: format.DeltaByteArray, data: repeated}.file(), "out of memory"},
	}
	for _, codec := range codecs {
		for _, size := range []int{8, long + 1} {
			page := onePage{element: numbers, rows: 1, size: size, codec: codec.CompressionCodec()}
			page.data = must(codec.Encode(nil, make([]byte, long)))
			cases = append(cases, refused{page.file(), "a page cannot be decoded"})
		}
	}
	path := filepath.Join(t.TempDir(), "t")
	for i, c := range cases {
		_, err := Read(limited(t), onDisk(t, path, c.file), nil)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d gives %v, want %q", i, err, c.want)
		}
	}
}

func TestACutOrChangedFileNeverGivesOtherCells(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 0))
	table, path := randomTable(r, 40), filepath.Join(t.TempDir(), "t")
	sound := encoded(limited(t), table)
	pagesEnd := len(sound) - 8 - int(binary.LittleEndian.Uint32(sound[len(sound)-8:]))
	for at := range sound {
		if _, err := Read(limited(t), onDisk(t, path, sound[:at]), nil); err == nil ||
			at > 0 && !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("%d bytes give %v", at, err)
		}
		changed := slices.Clone(sound)
		changed[at] ^= 1 << r.IntN(8)
		// The format has no checksum for a footer, so a changed one may describe another table.
		if got := readAnything(t, onDisk(t, path, changed)); got != nil && at < pagesEnd && !sameCells(got, table) {
			t.Fatalf("a change of byte %d goes unnoticed", at)
		}
	}
}

// readAnything gives nil for a file that is refused, and holds any other table to the rules of all tables.
func readAnything(t *testing.T, path string) *frame.Table {
	table, err := Read(limited(t), path, nil)
	if err != nil {
		return nil
	}
	for _, c := range table.Columns {
		cells := cellsOf(c)
		if cells.len() != table.Rows || len(c.Missing) > 0 && !c.Missing[len(c.Missing)-1] {
			t.Fatalf("%q has %d cells of %d, or flags after its last missing one", c.Name, cells.len(), table.Rows)
		}
		for row := range table.Rows {
			zero := c.Texts != nil && c.Texts[row] == "" || c.Texts == nil && cells.words[row] == 0
			if c.IsMissing(row) && !zero || c.Texts != nil && !utf8.ValidString(c.Texts[row]) ||
				c.Numbers != nil && math.IsNaN(c.Numbers[row]*0) || c.Type == frame.Bool && c.Integers[row]>>1 != 0 {
				t.Fatalf("%q has an impossible cell in row %d", c.Name, row)
			}
		}
	}
	if scanned, err := streamed(frame.In(t.Context()), path, nil); err != nil || !sameCells(scanned, table) {
		t.Fatalf("a scan gives other cells, or %v", err)
	}
	return table
}

func FuzzRead(f *testing.F) {
	for _, page := range rareFiles() {
		f.Add(page.file())
	}
	for _, codec := range codecs {
		data := must(codec.Encode(nil, make([]byte, 24)))
		page := onePage{element: typed(format.Int96), rows: 2, size: 24, codec: codec.CompressionCodec(), data: data}
		f.Add(page.file())
	}
	for physical := range format.FixedLenByteArray {
		e := typed(physical)
		e.RepetitionType = thrift.New(format.Optional)
		data := append([]byte{2, 0, 0, 0, 3, 0b101}, make([]byte, 24)...)
		f.Add(onePage{element: e, rows: 3, data: data}.file())
	}
	f.Add(encoded(limited(f), randomTable(rand.New(rand.NewPCG(3, 0)), 40)))
	path := filepath.Join(f.TempDir(), "t")
	f.Fuzz(func(t *testing.T, data []byte) {
		arrowDurations(base64.StdEncoding.EncodeToString(data), 10)
		readAnything(t, onDisk(t, path, data))
	})
}
