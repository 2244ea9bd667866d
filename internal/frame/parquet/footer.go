package parquet

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/input"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	magic    = "PAR1"
	mostRows = 1 << 36 // in one file; far beyond any real one, and sums of it do not overflow
)

// A footer has the parts of format.FileMetaData that reading needs, which are a tenth of its size.
type footer struct {
	Schema     []format.SchemaElement `thrift:"2,required"`
	Rows       int64                  `thrift:"3,required"`
	Groups     []rowGroup             `thrift:"4,required"`
	Pairs      []format.KeyValue      `thrift:"5,optional"`
	Encryption thrift.Null[struct{}]  `thrift:"8,optional"`
}

type rowGroup struct {
	Columns []struct {
		Chunk chunk `thrift:"3,optional"`
	} `thrift:"1,required"`
	Rows int64 `thrift:"3,required"`
}

func (g rowGroup) has(fields []*field) bool {
	return !slices.ContainsFunc(fields, func(f *field) bool {
		return f.kind != nil && (g.Columns[f.leaf].Chunk.Type != f.physical || g.Columns[f.leaf].Chunk.Values != g.Rows)
	})
}

// A chunk is one column's pages in one row group.
type chunk struct {
	Type            format.Type             `thrift:"1,required"`
	Codec           format.CompressionCodec `thrift:"4,required"`
	Values          int64                   `thrift:"5,required"`
	PlainSize       int64                   `thrift:"6,required"`
	Size            int64                   `thrift:"7,required"`
	DataStart       int64                   `thrift:"9,required"`
	DictionaryStart int64                   `thrift:"11,optional"`
}

// A part is one file.
type part struct {
	path   string
	state  fs.FileInfo
	rows   int
	groups []rowGroup
	fields []*field // those that it has; once columns are chosen, one for each of those
}

var errEncrypted = errors.New("it is encrypted; save it again without encryption")

func damaged(format string, args ...any) error {
	return fmt.Errorf("it is damaged: "+format, args...)
}

// damagedUnlessStopped describes the error of a decoder, which may be no fault of the file.
func damagedUnlessStopped(what string, err error) error {
	if exceeded, is := errors.AsType[*memory.ExceededError](err); is {
		return exceeded
	}
	for _, stop := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, stop) {
			return stop
		}
	}
	return damaged("%s cannot be decoded (%s)", what, report.Cut(err.Error(), 120))
}

// use opens the file, which must be the same each time, and names it in any error.
func (p *part) use(do func(file *io.SectionReader) error) error {
	return p.explain(input.Regular(p.path, func(file *io.SectionReader) error {
		opened, _, _ := file.Outer()
		now, err := opened.(*os.File).Stat()
		switch {
		case err != nil:
			return err
		case p.state == nil:
			p.state = now
		case !os.SameFile(now, p.state) || now.Size() != p.state.Size() || !now.ModTime().Equal(p.state.ModTime()):
			return errors.New("it changed while it was read")
		}
		return do(file)
	}))
}

func (p *part) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot read %s: %w", p.path, err)
}

func (p *part) readFooter(env frame.Env, file *io.SectionReader) error {
	data, err := footerBytes(env, file)
	if err != nil {
		return err
	}
	var f footer
	if _, err := decodeThrift(env, data, &f); err != nil {
		return damagedUnlessStopped("its footer", err)
	}
	if f.Encryption.Valid {
		return errEncrypted
	}
	if err := env.Budget.Reserve(len(f.Schema) * 2 * frame.ColumnBytes); err != nil {
		return err
	}
	fields, leaves, err := f.fields()
	if err != nil {
		return err
	}
	if f.Rows > mostRows {
		return damaged("its footer counts %d rows", f.Rows)
	}
	for _, group := range f.Groups {
		if group.Rows < 0 || group.Rows > f.Rows-int64(p.rows) || len(group.Columns) != leaves || !group.has(fields) {
			return damaged("a row group does not agree with the rest of its footer")
		}
		if p.rows += int(group.Rows); group.Rows > 0 {
			p.groups = append(p.groups, group)
		}
	}
	if int64(p.rows) != f.Rows {
		return damaged("its footer counts %d rows, but its row groups have %d", f.Rows, p.rows)
	}
	p.fields = withPandasIndex(fields, f.value("pandas"), p.rows)
	return nil
}

func footerBytes(env frame.Env, file *io.SectionReader) ([]byte, error) {
	const tailSize = 8
	size, start := file.Size(), input.Start(file, len(magic))
	switch {
	case size == 0:
		return nil, errors.New("it is empty")
	case start == "PARE":
		return nil, errEncrypted
	case !strings.HasPrefix(magic, start):
		return nil, errors.New(`it is not a Parquet file, which starts with "PAR1"; data.read_csv reads text`)
	}
	var tail [tailSize]byte
	if _, err := file.ReadAt(tail[:], max(size-tailSize, 0)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(tail[4:]) != magic {
		return nil, errors.New("it is cut short, or is still being written: it does not end in a footer")
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if length > size-tailSize-int64(len(magic)) {
		return nil, damaged("its footer claims %s of a file of %s", memory.Format(length), memory.Format(size))
	}
	if err := cmp.Or(env.Context.Err(), env.Budget.Reserve(int(length))); err != nil {
		return nil, err
	}
	data := make([]byte, length)
	_, err := file.ReadAt(data, size-tailSize-length)
	return data, err
}

func (f *footer) value(key string) string {
	for _, pair := range f.Pairs {
		if pair.Key == key {
			return pair.Value
		}
	}
	return ""
}

// fields lists the top level of the schema, which is a tree in depth-first order, and counts its leaves.
func (f *footer) fields() (fields []*field, leaves int, err error) {
	if len(f.Schema) == 0 {
		return nil, 0, damaged("it has no schema")
	}
	durations := arrowDurations(f.value("ARROW:schema"), len(f.Schema))
	below := 0 // elements still to come under the last field
	for _, element := range f.Schema[1:] {
		if below == 0 {
			element.Name = cmp.Or(element.Name, fmt.Sprint("column_", len(fields)+1))
			fields = append(fields, storedField(element, leaves, durations[len(fields)]))
			below++
		}
		if below += int(max(element.NumChildren.V, 0)) - 1; element.NumChildren.V <= 0 && element.Type.Valid {
			leaves++
		}
	}
	if below != 0 || len(fields) != int(f.Schema[0].NumChildren.V) {
		return nil, 0, damaged("its schema is not whole")
	}
	return fields, leaves, nil
}
