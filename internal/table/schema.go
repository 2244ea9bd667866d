package table

import (
	"errors"
	"fmt"
	"slices"
)

// A Field declares one column.
type Field struct {
	Name     string `json:"name"`
	Kind     Kind   `json:"type"`
	Nullable bool   `json:"nullable"`
}

// MarshalText gives the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// A Schema declares a table's columns, in order.
type Schema []Field

// With gives a schema with one more column, and leaves s as it is.
func (s Schema) With(name, typeName string, nullable bool) (Schema, error) {
	if name == "" {
		return nil, errors.New("a column needs a name")
	}
	if slices.Contains(s.Names(), name) {
		return nil, fmt.Errorf("the schema already has a column %q", name)
	}
	for _, kind := range []Kind{Text, Integer, Number} {
		if kind.String() == typeName {
			return append(slices.Clip(s), Field{name, kind, nullable}), nil
		}
	}
	return nil, fmt.Errorf(`the type of the column %q must be "String", "Int64" or "Float64", not %q`, name, typeName)
}

// Names lists the columns in order.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, field := range s {
		names[i] = field.Name
	}
	return names
}

func (s Schema) emptyColumns() []*Column {
	columns := make([]*Column, len(s))
	for i, field := range s {
		columns[i] = &Column{Name: field.Name, Kind: field.Kind}
	}
	return columns
}

// Schema gives the schema that the table was scanned with, or else one in which a column with a missing cell is nullable.
func (t *Table) Schema() Schema {
	if t.schema != nil {
		return t.schema
	}
	schema := make(Schema, len(t.Columns))
	for i, c := range t.Columns {
		schema[i] = Field{c.Name, c.Kind, len(c.Missing) > 0}
	}
	return schema
}
