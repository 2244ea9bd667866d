package frame

import (
	"fmt"
	"hash/maphash"
	"slices"

	"aner-kernel/internal/report"
)

// A Field declares one column.
type Field struct {
	Name     string `json:"name"`
	Type     *Type  `json:"type"`
	Nullable bool   `json:"nullable"`
}

// A Schema declares a table's columns, in order.
type Schema []Field

// A SchemaDraft is a schema that a program builds a column at a time. It shares its parts with the draft that it
// came from, so that keeping every step does not take the square of their number. The zero value has no columns.
type SchemaDraft struct {
	last   Field
	before *SchemaDraft
	names  *nameTree
}

// With gives a draft with one more column, and leaves d as it is.
func (d *SchemaDraft) With(name, typeName string, nullable bool) (*SchemaDraft, error) {
	if name == "" {
		return nil, errNoName
	}
	names := d.names.with(name, maphash.String(nameSeed, name))
	if names == nil {
		return nil, fmt.Errorf("the schema already has a column %s", report.Quote(name))
	}
	t, err := typeNamed(typeName)
	if err != nil {
		return nil, fmt.Errorf("the type of the column %s %w", report.Quote(name), err)
	}
	return &SchemaDraft{Field{name, t, nullable}, d, names}, nil
}

// Schema lists the draft's columns.
func (d *SchemaDraft) Schema() (s Schema) {
	for ; d.before != nil; d = d.before {
		s = append(s, d.last)
	}
	slices.Reverse(s)
	return s
}

// A nameTree is a set that never changes. The bits of a name's hash lead to it from the root.
type nameTree struct {
	name  string
	below [2]*nameTree
}

var nameSeed = maphash.MakeSeed()

// with gives a tree that also has the name, or nil if this one has it.
func (t *nameTree) with(name string, hash uint64) *nameTree {
	if t == nil {
		return &nameTree{name: name}
	}
	if t.name == name {
		return nil
	}
	grown := *t
	if grown.below[hash&1] = t.below[hash&1].with(name, hash>>1); grown.below[hash&1] == nil {
		return nil
	}
	return &grown
}

// Names lists the columns in order.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, field := range s {
		names[i] = field.Name
	}
	return names
}

// Schema gives the schema that the table was scanned with, or else one in which a column with a missing cell is nullable.
func (t *Table) Schema() Schema {
	if t.schema != nil {
		return t.schema
	}
	schema := make(Schema, len(t.Columns))
	for i, c := range t.Columns {
		schema[i] = Field{c.Name, c.Type, len(c.Missing) > 0}
	}
	return schema
}
