package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"

	"aner-kernel/internal/atomicfile"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tasks"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Save writes the table with Snappy and checksums. It refuses an existing file unless overwrite is set.
func Save(env frame.Env, t *frame.Table, path string, overwrite bool) error {
	if len(t.Columns) == 0 {
		return errors.New("a table with no columns cannot be saved as Parquet")
	}
	return atomicfile.Save(env.Context, path, overwrite, func(w io.Writer) error { return write(env, t, w) })
}

// A writer holds the footer so far, and a chunk for each thread.
type writer struct {
	env      frame.Env
	out      io.Writer
	written  int64
	footer   format.FileMetaData
	encoders []encoder
}

func write(env frame.Env, t *frame.Table, out io.Writer) error {
	const mostChunks = 8 // at a time, each of about Env.BatchBytes at most
	threads := min(cmp.Or(env.Threads, runtime.GOMAXPROCS(0)), mostChunks)
	w := &writer{env: env, out: out, encoders: make([]encoder, threads)}
	if err := cmp.Or(w.describe(t), w.put([]byte(magic))); err != nil {
		return err
	}
	for start, end := 0, 0; start < t.Rows; start = end {
		end = groupEnd(t, start, env.BatchBytes())
		if err := w.putGroup(t.Columns, start, end); err != nil {
			return err
		}
	}
	footer, err := thrift.Marshal(compact, &w.footer)
	if err != nil {
		return err
	}
	return w.put(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
}

func (w *writer) put(data []byte) error {
	n, err := w.out.Write(data)
	w.written += int64(n)
	return err
}

func (w *writer) describe(t *frame.Table) error {
	w.footer = format.FileMetaData{
		Version: 1, NumRows: int64(t.Rows), CreatedBy: "aner-kernel", RowGroups: []format.RowGroup{},
		Schema: []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(t.Columns)))}},
	}
	for _, c := range t.Columns {
		if err := w.env.Budget.Reserve(2 * (frame.ColumnBytes + len(c.Name))); err != nil {
			return err
		}
		w.footer.Schema = append(w.footer.Schema, schemaElement(c))
		w.footer.ColumnOrders = append(w.footer.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	return nil
}

func schemaElement(c *frame.Column) format.SchemaElement {
	e := format.SchemaElement{Name: c.Name, Type: thrift.New(format.Int64), RepetitionType: thrift.New(format.Optional)}
	switch c.Type {
	case frame.Float64:
		e.Type.V = format.Double
	case frame.Bool:
		e.Type.V = format.Boolean
	case frame.String:
		e.Type.V, e.LogicalType.Value = format.ByteArray, &format.StringType{}
		e.ConvertedType = thrift.New(deprecated.UTF8)
	case frame.Date:
		e.Type.V, e.LogicalType.Value = format.Int32, &format.DateType{}
		e.ConvertedType = thrift.New(deprecated.Date)
	case frame.Time:
		e.LogicalType.Value = &format.TimestampType{Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	}
	return e
}

// groupEnd ends a row group before any of its chunks is much more than so many bytes.
func groupEnd(t *frame.Table, start, bytes int) int {
	const groupRows = 1 << 17 // about what DuckDB and Polars write, and share among their threads
	end := min(t.Rows, start+min(groupRows, bytes/8))
	for _, c := range t.Columns {
		if c.Type == frame.String {
			end = start + textsWithin(c.Texts[start:end], bytes)
		}
	}
	return end
}

// textsWithin counts the first texts, up to the one that passes so many bytes.
func textsWithin(texts []string, bytes int) int {
	for i, text := range texts {
		if bytes -= len(text); bytes < 0 {
			return i + 1
		}
	}
	return len(texts)
}

func (w *writer) putGroup(columns []*frame.Column, start, end int) error {
	const footerBytes = 1 << 10 // for each chunk
	if err := w.env.Budget.Reserve(len(columns) * footerBytes); err != nil {
		return err
	}
	group := format.RowGroup{
		Columns: make([]format.ColumnChunk, len(columns)), NumRows: int64(end - start), FileOffset: w.written,
		Ordinal: int16(len(w.footer.RowGroups)),
	}
	for first := 0; first < len(columns); first += len(w.encoders) {
		encoders := w.encoders[:min(len(w.encoders), len(columns)-first)]
		err := tasks.Run(len(encoders), len(encoders), func(i int) error {
			c := columns[first+i]
			if err := encoders[i].encode(w.env, c, w.footer.Schema[1+first+i].Type.V, start, end); err != nil {
				return fmt.Errorf("the column %s: %w", report.Quote(c.Name), err)
			}
			return nil
		})
		for i := 0; i < len(encoders) && err == nil; i++ {
			meta := encoders[i].meta
			if meta.DataPageOffset > 0 {
				meta.DictionaryPageOffset = w.written
			}
			meta.DataPageOffset += w.written
			group.Columns[first+i].MetaData = meta
			group.TotalByteSize += meta.TotalUncompressedSize
			err = w.put(encoders[i].chunk)
		}
		if err != nil {
			return err
		}
	}
	group.TotalCompressedSize = w.written - group.FileOffset
	w.footer.RowGroups = append(w.footer.RowGroups, group)
	return nil
}
