package parquet

import (
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"sync"

	"aner-kernel/internal/frame"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/format"
)

// A buffer is memory that is used again. It has the room after its end that bitpack.Unpack reads.
type buffer struct{ bytes []byte }

func (b *buffer) sized(env frame.Env, size int) ([]byte, error) {
	if room := size + bitpack.PaddingInt64; room > cap(b.bytes) {
		b.bytes, room = nil, room+room/16 // the next page is often a little larger
		if err := env.Budget.Reserve(room); err != nil {
			return nil, err
		}
		b.bytes = make([]byte, room)
	}
	return b.bytes[:size], nil
}

// packedBuffers hold pages only until they are decompressed, so columns share them.
var packedBuffers = sync.Pool{New: func() any { return new(buffer) }}

// pages reads a chunk's pages in order, and holds one at a time.
type pages struct {
	env     frame.Env
	file    io.ReaderAt
	codec   format.CompressionCodec
	at, end int64
	held    buffer
}

func (p *pages) start(file *io.SectionReader, c chunk) error {
	p.file, p.codec, p.at = file, c.Codec, c.DataStart
	if c.DictionaryStart > 0 && c.DictionaryStart < c.DataStart {
		p.at = c.DictionaryStart
	}
	if p.end = p.at + c.Size; p.at < int64(len(magic)) || c.Size < 0 || c.Size > file.Size()-p.at {
		return damaged("its pages lie outside the file")
	}
	return nil
}

// next gives a page's header and its bytes, checked and decompressed.
func (p *pages) next() (header format.PageHeader, page []byte, err error) {
	if header, err = p.header(); err != nil {
		return header, nil, err
	}
	v2 := header.DataPageHeaderV2.V
	stored, size := int(header.CompressedPageSize), int(header.UncompressedPageSize)
	levels := int(v2.RepetitionLevelsByteLength) + int(v2.DefinitionLevelsByteLength) // are never compressed
	isPacked := p.codec != format.Uncompressed && (!v2.IsCompressed.Valid || v2.IsCompressed.V) && size > levels
	if min(v2.RepetitionLevelsByteLength, v2.DefinitionLevelsByteLength) < 0 || levels > min(stored, size) ||
		int64(stored) > p.end-p.at {
		return header, nil, damaged("a page's header has impossible sizes")
	}
	into := &p.held
	if isPacked {
		into = packedBuffers.Get().(*buffer)
		defer packedBuffers.Put(into)
	}
	packed, err := p.read(into, stored)
	if err != nil {
		return header, nil, err
	}
	if header.CRC != 0 && crc32.ChecksumIEEE(packed) != uint32(header.CRC) {
		return header, nil, damaged("a page does not match its checksum")
	}
	if p.at += int64(stored); !isPacked {
		return header, packed[:min(stored, size)], nil
	}
	if page, err = p.held.sized(p.env, size); err != nil {
		return header, nil, err
	}
	copy(page, packed[:levels])
	return header, page, decompress(p.codec, page[levels:], packed[levels:])
}

// header reads more until it has it all, since nothing says how long a header is.
func (p *pages) header() (format.PageHeader, error) {
	for size := int64(256); ; size *= 16 {
		var header format.PageHeader
		data, err := p.read(&p.held, int(min(size, p.end-p.at)))
		if err = cmp.Or(err, p.env.Context.Err()); err != nil {
			return header, err
		}
		if len(data) == 0 {
			return header, damaged("its pages have too few rows")
		}
		length, err := decodeThrift(p.env, data, &header)
		if err == nil {
			p.at += int64(length)
			return header, nil
		}
		if size >= p.end-p.at || !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
			return header, damagedUnlessStopped("a page's header", err)
		}
	}
}

func (p *pages) read(into *buffer, size int) ([]byte, error) {
	data, err := into.sized(p.env, size)
	if err == nil {
		_, err = p.file.ReadAt(data, p.at)
	}
	return data, err
}
