package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
)

// A layout is what the footers of a file or a folder say about the chosen columns.
type layout struct {
	path   string
	schema frame.Schema
	index  []bool // for each column, as frame.Column has it
	parts  []*part
	rows   int
}

// open reads the footers. With nil for columns it chooses all.
func open(env frame.Env, path string, columns []string) (*layout, error) {
	members, err := listFiles(env, nil, member{path: path})
	if err != nil {
		return nil, err
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("the folder %s has no Parquet files", path)
	}
	l, types := &layout{path: path}, keyTypes(members)
	for _, m := range members {
		p := &part{path: m.path}
		if err := p.use(func(file *io.SectionReader) error { return p.readFooter(env, file) }); err != nil {
			return nil, err
		}
		for _, key := range m.keys {
			if !slices.ContainsFunc(p.fields, func(f *field) bool { return f.name == key.name }) {
				cells, _ := key.cells(types[key.name])
				p.fields = append(p.fields, &field{name: key.name, reading: reading{kind: types[key.name]}, made: cells})
			}
		}
		l.parts, l.rows = append(l.parts, p), l.rows+p.rows
	}
	names, err := l.choose(columns)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if err := env.Budget.Reserve(len(names) * (2*frame.ColumnBytes + 8*len(l.parts))); err != nil {
		return nil, err
	}
	return l, l.align(names)
}

// choose gives the exact names of the columns to read.
func (l *layout) choose(columns []string) ([]string, error) {
	var all []string
	seen := map[string]bool{}
	for _, p := range l.parts {
		for _, f := range p.fields {
			if !seen[f.name] && !f.dispensable {
				all, seen[f.name] = append(all, f.name), true
			}
		}
	}
	switch {
	case len(all) == 0:
		return nil, errors.New("it has no columns")
	case columns == nil:
		return all, nil
	case len(columns) == 0:
		return nil, errors.New("columns is empty; leave it out to read them all")
	}
	var chosen []string
	finder, taken := frame.NewFinder(all), make([]bool, len(all))
	for _, name := range columns {
		i, err := finder.Find(name)
		if err != nil {
			return nil, err
		}
		if taken[i] {
			return nil, fmt.Errorf("columns names %s twice", report.Quote(all[i]))
		}
		chosen, taken[i] = append(chosen, all[i]), true
	}
	return chosen, nil
}

// align settles each column's type, and gives every part one field for each column, in their order.
func (l *layout) align(names []string) error {
	l.schema, l.index = make(frame.Schema, len(names)), make([]bool, len(names))
	places, typedBy := map[string]int{}, make([]*part, len(names))
	for i, name := range names {
		places[name], l.schema[i] = i, frame.Field{Name: name, Type: frame.String, Nullable: true}
	}
	absent := &field{reading: reading{note: absentFromPart}, made: &madeCells{missing: true}}
	for _, p := range l.parts {
		aligned := slices.Repeat([]*field{absent}, len(names))
		for _, f := range p.fields {
			i, chosen := places[f.name]
			switch {
			case !chosen:
				continue
			case f.refusal != "":
				return p.explain(fmt.Errorf("the column %s %s; %s", report.Quote(f.name), f.refusal, leaveItOut))
			case aligned[i] != absent:
				return p.explain(fmt.Errorf("two columns are named %s; %s", report.Quote(f.name), leaveItOut))
			case f.kind == nil:
			case typedBy[i] == nil:
				l.schema[i].Type, typedBy[i] = f.kind, p
			case f.kind != l.schema[i].Type:
				return fmt.Errorf("the column %s is %s in %s, but %s in %s; read the files one by one, or %s",
					report.Quote(f.name), l.schema[i].Type, typedBy[i].path, f.kind, p.path, leaveItOut)
			}
			aligned[i], l.index[i] = f, l.index[i] || f.index
		}
		p.fields = aligned
	}
	return nil
}

// origin is that of a table that the reader made with that columns argument.
func (l *layout) origin(reader string, columns []string) frame.Origin {
	origin := frame.Origin{Path: l.path, Reader: reader, Files: &frame.Files{}}
	if columns != nil {
		origin.Options = map[string]any{"columns": columns}
	}
	for _, p := range l.parts {
		origin.Files.Add(p.path, p.state)
	}
	return origin
}
