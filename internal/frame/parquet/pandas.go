package parquet

import (
	"encoding/json"
	"slices"

	"aner-kernel/internal/frame"
)

// withPandasIndex gives an unnamed index the name that it has in a CSV file, and adds an index of evenly spaced
// numbers, which pandas describes in the footer and does not store.
func withPandasIndex(fields []*field, description string, rows int) []*field {
	const unnamed = "__index_level_0__"
	find := func(name string) int { return slices.IndexFunc(fields, func(f *field) bool { return f.name == name }) }
	var pandas struct {
		Ranges []struct {
			Kind, Name        string
			Start, Stop, Step int64
		} `json:"index_columns"`
	}
	// A stored index is listed by its name, which fails to decode as a range and leaves Kind empty.
	_ = json.Unmarshal([]byte(description), &pandas)
	if len(pandas.Ranges) == 1 {
		r := pandas.Ranges[0]
		beyond := r.Start + r.Step*int64(rows) - r.Stop // less than a step, unless this is a slice of what it describes
		f := &field{name: r.Name, reading: reading{kind: frame.Int64}, made: &madeCells{word: r.Start, step: r.Step}}
		if r.Name == "" {
			f.name, f.dispensable = unnamed, r.Start == 0 && r.Step == 1
		}
		if r.Kind == "range" && r.Step != 0 && beyond/r.Step == 0 && beyond*r.Step >= 0 && find(f.name) < 0 {
			fields = append(fields, f)
		}
	}
	if i := find(unnamed); i >= 0 {
		if fields[i].index = true; find("index") < 0 {
			fields[i].name = "index"
		}
	}
	return fields
}
