package ml

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
	"aner-kernel/internal/table"
)

// A Dataset is a set of rows, each with features and a class. It never changes, and is safe for concurrent use.
type Dataset struct {
	*datasetCells
	rows    []int            // positions in the cells
	labels  []int            // a class number for each row; nil in a file read for prediction
	dropped []report.Warning // what missing: "drop" left out
	train   *Dataset         // in a part of a split, the rows that medians and categories are learnt from

	fingerprintOnce sync.Once
	fingerprintText string
}

// datasetCells is what a dataset shares with the parts that are split from it.
type datasetCells struct {
	name     string
	target   string
	classes  []string
	features []feature
	carried  []*table.Column // ids and the like, which go into saved predictions
	locate   func(position int) string

	memory        *memory.Budget
	impute        bool
	missingValues []string  // as the user gave them
	matrix        []float64 // all the features by row, if that is how they came
}

// A feature is one input column: numbers, or text with its categories.
type feature struct {
	*table.Column
	stride     int      // between the numbers of two rows; more than 1 in a view of a matrix
	categories []string // sorted; "" stands for a missing cell
}

func (f feature) number(position int) float64 { return f.Float(position * f.stride) }

// Rows counts the rows.
func (d *Dataset) Rows() int { return len(d.rows) }

// Classes lists the class names in the order of their numbers. The parts of a split list them all.
func (d *Dataset) Classes() []string { return slices.Clone(d.classes) }

// ClassCounts gives the number of rows in each class.
func (d *Dataset) ClassCounts() []int {
	counts := make([]int, len(d.classes))
	for _, label := range d.labels {
		counts[label]++
	}
	return counts
}

// FeatureNames names the network's inputs. A text column gives one "column=category" for each category.
// The parts of a split all have the same.
func (d *Dataset) FeatureNames() []string { return d.plainEncoding().featureNames() }

// String gives the dataset's name and size.
func (d *Dataset) String() string {
	return fmt.Sprintf("Dataset(%s: %d rows, %d features, %d classes)",
		d.name, d.Rows(), d.plainEncoding().width(), len(d.classes))
}

// subset takes rows by their number in d, in d's order.
func (d *Dataset) subset(rows []int) *Dataset {
	slices.Sort(rows)
	part := &Dataset{datasetCells: d.datasetCells, rows: make([]int, len(rows)), labels: make([]int, len(rows))}
	for i, row := range rows {
		part.rows[i], part.labels[i] = d.rows[row], d.labels[row]
	}
	return part
}

// labelsFor numbers the rows' classes as a model does, matching them by name.
func (d *Dataset) labelsFor(classes []string) ([]int, error) {
	if slices.Equal(classes, d.classes) {
		return d.labels, nil
	}
	numbers := make([]int, len(d.classes))
	for i, name := range d.classes {
		numbers[i] = indexOfName(classes, name)
	}
	labels := make([]int, len(d.labels))
	for row, label := range d.labels {
		if labels[row] = numbers[label]; labels[row] < 0 {
			return nil, fmt.Errorf("%s: the class %s is not one of the model's, which are %s",
				d.locate(d.rows[row]), table.Quote(d.classes[label]), table.QuoteAll(classes))
		}
	}
	return labels, nil
}

// indexOfName also finds "true" as "TRUE", which is how a spreadsheet saves it again, and 1 as "01" or "1.0":
// a file with no other values reads such a column as numbers.
func indexOfName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	if lower := strings.ToLower(name); lower == "true" || lower == "false" {
		return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	}
	value, ok := table.ParseNumber(name)
	if !ok || value >= 1<<53 || value <= -1<<53 {
		return -1
	}
	return slices.IndexFunc(names, func(other string) bool {
		otherValue, ok := table.ParseNumber(other)
		return ok && otherValue == value
	})
}

// sortedNames lists the different values of a column in some rows: by value if all are numbers, else by code point.
func sortedNames(c *table.Column, positions []int) []string {
	values := map[string]float64{}
	var names []string
	numeric := true
	for _, position := range positions {
		name := c.Format(position)
		if _, seen := values[name]; !seen {
			value, ok := table.ParseNumber(name)
			values[name], numeric = value, numeric && ok
			names = append(names, name)
		}
	}
	slices.Sort(names)
	if numeric {
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(values[a], values[b]) })
	}
	return names
}

func countTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func locateRow(position int) string { return "row " + strconv.Itoa(position) }

// fingerprint differs between datasets whose rows, row order or classes differ. It guards against mistakes, not forgery.
func (d *Dataset) fingerprint() string {
	d.fingerprintOnce.Do(func() {
		ieee, castagnoli := crc32.NewIEEE(), crc32.New(crc32.MakeTable(crc32.Castagnoli))
		var line []byte
		numbers := make([]float64, len(d.features))
		for row, position := range d.rows {
			line = appendText(line[:0], d.classes[d.labels[row]])
			values := numbers
			if d.matrix != nil {
				values = d.matrix[position*len(numbers):][:len(numbers)]
			} else {
				line = d.gatherRow(position, numbers, line)
			}
			// Every platform that we build for is little-endian.
			raw := unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 8*len(values))
			for _, part := range [...][]byte{line, raw} {
				_, _ = ieee.Write(part) // a hash cannot fail
				_, _ = castagnoli.Write(part)
			}
		}
		d.fingerprintText = fmt.Sprintf("%08x%08x", ieee.Sum32(), castagnoli.Sum32())
	})
	return d.fingerprintText
}

// gatherRow puts a row's numbers in numbers, and appends its texts and the places of its missing cells to rest.
func (d *Dataset) gatherRow(position int, numbers []float64, rest []byte) []byte {
	for i, f := range d.features {
		numbers[i] = 0
		switch {
		case f.IsMissing(position):
			rest = binary.AppendVarint(rest, int64(-1-i))
		case f.Kind == table.Text:
			rest = appendText(rest, f.Texts[position])
		default:
			numbers[i] = f.number(position)
		}
	}
	return rest
}

func appendText(line []byte, text string) []byte {
	return append(binary.AppendVarint(line, int64(len(text))), text...)
}
