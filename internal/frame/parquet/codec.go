package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/dsnet/compress/brotli" // parquet-go's choice would link net/http and TLS, a megabyte more
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errWrongSize = errors.New("it does not have the size that its header says")

// decompress fills the page exactly, and stops at its end however much more the data would swell to.
func decompress(codec format.CompressionCodec, page, packed []byte) (err error) {
	page = page[:len(page):len(page)]
	var n int
	switch codec {
	case format.Snappy:
		if n, err = s2.DecodedLen(packed); err == nil && n == len(page) {
			_, err = s2.Decode(page, packed)
		}
	case format.Zstd:
		var filled []byte
		filled, err = zstdDecoder().DecodeAll(packed, page[:0])
		n = len(filled)
		copy(page, filled) // costs nothing, unless the decoder has moved them
	case format.Gzip:
		var r *gzip.Reader
		if r, err = gzip.NewReader(bytes.NewReader(packed)); err == nil {
			n, err = readToEnd(r, page)
		}
	case format.Brotli:
		var r *brotli.Reader
		if r, err = brotli.NewReader(bytes.NewReader(packed), nil); err == nil {
			n, err = readToEnd(r, page)
		}
	case format.Lz4, format.Lz4Raw:
		if n = len(page); codec == format.Lz4Raw || !hadoopLZ4(page, packed) {
			n, err = lz4.UncompressBlock(packed, page)
		}
	default:
		return fmt.Errorf("its compression, %s, is not supported; save it with Snappy or zstd", codec)
	}
	if err == nil && n != len(page) {
		err = errWrongSize
	}
	if err != nil {
		return damagedUnlessStopped("a page", err)
	}
	return nil
}

// zstdDecoder stops at the capacity that it is given.
var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true)) // valid options
	return decoder
})

func readToEnd(r io.Reader, page []byte) (int, error) {
	n, err := io.ReadFull(r, page)
	if err != nil {
		return n, err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(r, 1)) // the end is where a checksum is checked
	return n + int(more), err
}

// hadoopLZ4 reads the blocks that Spark writes, each after its two sizes. Others wrote one bare block under that code.
func hadoopLZ4(page, packed []byte) bool {
	for len(packed) >= 8 {
		plain, size := int(binary.BigEndian.Uint32(packed)), int(binary.BigEndian.Uint32(packed[4:]))
		if packed = packed[8:]; plain > len(page) || size > len(packed) {
			return false
		}
		if n, err := lz4.UncompressBlock(packed[:size], page[:plain]); err != nil || n != plain {
			return false
		}
		page, packed = page[plain:], packed[size:]
	}
	return len(page) == 0 && len(packed) == 0
}
