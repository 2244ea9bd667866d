package parquet

import (
	"errors"
	"io"

	"aner-kernel/internal/frame"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

var compact = new(thrift.CompactProtocol)

// decodeThrift fills a footer or a page's header from the start of data, and gives its length.
func decodeThrift(env frame.Env, data []byte, into any) (int, error) {
	r := &boundedReader{BytesReader: compact.NewReaderFromBytes(data), env: env, size: len(data), open: []int32{1}}
	err := thrift.NewDecoder(r).Decode(into)
	return r.BytesRead(), err
}

// A boundedReader keeps Thrift's decoder, which recurses and allocates as the data says, within the stack and the budget.
type boundedReader struct {
	thrift.BytesReader
	env  frame.Env
	size int
	open []int32 // at each depth, how many structs are yet to end
}

var errNotParquetThrift = errors.New("it has a structure that Parquet does not use")

func (r *boundedReader) ReadField() (thrift.Field, error) {
	field, err := r.BytesReader.ReadField()
	switch last := len(r.open) - 1; {
	case err != nil:
	case last < 0 || field.Type == thrift.MAP || field.Type == thrift.SET:
		err = errNotParquetThrift
	case field.Type == thrift.STRUCT:
		err = r.enter(1)
	case field.Type == thrift.STOP:
		if r.open[last]--; r.open[last] == 0 {
			r.open = r.open[:last]
		}
	}
	return field, err
}

func (r *boundedReader) ReadList() (thrift.List, error) {
	const itemBytes = 256 // the largest item, in a slice that doubles
	list, err := r.BytesReader.ReadList()
	switch {
	case err != nil || list.Size == 0:
	case int(list.Size) > r.size-r.BytesRead():
		err = io.ErrUnexpectedEOF
	case list.Type == thrift.LIST || list.Type == thrift.MAP || list.Type == thrift.SET:
		err = errNotParquetThrift
	case list.Type == thrift.STRUCT:
		err = errors.Join(r.enter(list.Size), r.env.Context.Err(), r.env.Budget.Reserve(int(list.Size)*itemBytes))
	}
	return list, err
}

func (r *boundedReader) enter(structs int32) error {
	const deepest = 32
	if r.open = append(r.open, structs); len(r.open) > deepest {
		return errNotParquetThrift
	}
	return nil
}

// Discard is how the decoder passes over a string.
func (r *boundedReader) Discard(n int) (int, error) {
	return r.BytesReader.(interface{ Discard(int) (int, error) }).Discard(n)
}
