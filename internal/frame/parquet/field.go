package parquet

import (
	"fmt"
	"strings"
	"time"

	"aner-kernel/internal/frame"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// A field is one column of one file.
type field struct {
	name string
	reading
	index       bool // pandas's, which had no name
	dispensable bool // it only counts the rows

	made *madeCells // if it is not stored, and then the rest is unset

	leaf     int // its place in a row group
	physical format.Type
	width    int // of a stored value, or 0 if each starts with its length
	optional bool
}

// madeCells are those of a column that a file does not store: one text, or evenly spaced words.
type madeCells struct {
	text       string
	word, step int64
	missing    bool
}

func storedField(e format.SchemaElement, leaf int, duration time.Duration) *field {
	f := &field{
		name: strings.Clone(strings.ToValidUTF8(e.Name, "\uFFFD")), leaf: leaf,
		physical: e.Type.V, optional: e.RepetitionType.V == format.Optional,
	}
	switch f.physical {
	case format.Int32, format.Float:
		f.width = 4
	case format.Int64, format.Double:
		f.width = 8
	case format.Int96:
		f.width = 12
	case format.FixedLenByteArray:
		f.width = int(e.TypeLength.V)
	}
	logical := logicalType(e)
	_, isNull := logical.(*format.NullType)
	switch {
	case !e.Type.Valid || e.NumChildren.V > 0 || e.RepetitionType.V == format.Repeated:
		f.refusal = "is nested (a list, a struct or a map), which a table cannot hold"
	case f.physical == format.FixedLenByteArray && f.width <= 0:
		f.refusal = "has values of no length"
	case isNull:
		f.made = &madeCells{missing: true}
	case duration != 0 && f.physical == format.Int64:
		f.reading = durationReading(duration)
	case e.ConvertedType.V == deprecated.Interval && f.width == 12:
		f.reading = reading{kind: frame.Float64, word: intervalSeconds, note: durationAsSeconds}
	default:
		if f.reading = f.readingOf(logical); f.kind == nil {
			f.refusal = fmt.Sprintf("has a type that a table cannot hold, %s", f.physical)
			if logical != nil {
				f.refusal += " as " + logical.String()
			}
		}
	}
	return f
}

// logicalType also understands the annotations of older writers. It gives nil if there is none.
func logicalType(e format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	milli, micro := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &format.StringType{}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: milli}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micro}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: milli}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micro}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{}
	case deprecated.Bson:
		return &format.BsonType{}
	}
	return nil
}

// readingOf gives a reading of no kind for a type that has none.
func (f *field) readingOf(logical format.LogicalTypeValue) reading {
	integer := f.physical == format.Int32 || f.physical == format.Int64
	bytes := f.physical == format.ByteArray || f.physical == format.FixedLenByteArray
	switch t := logical.(type) {
	case nil:
		return plainReading(f.physical)
	case *format.StringType, *format.EnumType, *format.JsonType:
		if bytes {
			return reading{kind: frame.String}
		}
	case *format.IntType:
		if integer && t.IsSigned {
			return plainReading(f.physical)
		} else if integer {
			return reading{kind: frame.Int64, word: unsignedWord}
		}
	case *format.DecimalType:
		if (integer || bytes) && t.Scale >= 0 && t.Scale <= mostDecimalDigits {
			return decimalReading(int(t.Scale), integer)
		}
	case *format.Float16Type:
		if f.width == 2 {
			return reading{kind: frame.Float64, word: float16Word}
		}
	case *format.DateType:
		if integer {
			return reading{kind: frame.Date, word: dateWord}
		}
	case *format.TimestampType:
		if integer && t.Unit.Value != nil {
			return timestampReading(t.Unit.Value.Duration(), t.IsAdjustedToUTC)
		}
	case *format.TimeType:
		if integer && t.Unit.Value != nil {
			return clockReading(t.Unit.Value.Duration())
		}
	case *format.UUIDType:
		if f.width == 16 {
			return reading{kind: frame.String, text: uuidText}
		}
	}
	return reading{}
}

func plainReading(physical format.Type) reading {
	switch physical {
	case format.Boolean:
		return reading{kind: frame.Bool}
	case format.Int32:
		return reading{kind: frame.Int64, word: func(b []byte) (int64, remark) { return signed(b), none }}
	case format.Int64:
		return reading{kind: frame.Int64}
	case format.Int96:
		return reading{kind: frame.Time, word: int96Word, note: zoneToUTC}
	case format.Float:
		return reading{kind: frame.Float64, word: float32Word}
	case format.Double:
		return reading{kind: frame.Float64}
	case format.ByteArray, format.FixedLenByteArray:
		return reading{kind: frame.String, note: binaryAsText}
	}
	return reading{}
}
