// Package dataset holds labelled rows: it loads them from files, tables and tensors, refuses what could not be learnt
// from, splits them, and encodes them as a network's inputs.
package dataset

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/report"
)

// A Dataset is a set of rows, each with features and a class or a number to predict. It never changes, and is
// safe for concurrent use.
type Dataset struct {
	*datasetCells
	rows   []int    // positions in the cells, rising
	labels []int    // a class number for each row; nil in a regression, and in a file read for prediction
	train  *Dataset // in a part of a split, the rows that medians and categories are learnt from
	inFold bool     // what encoding does to the cells is told once for all the folds

	knownFingerprint atomic.Pointer[string]
}

// datasetCells is what a dataset shares with the parts that are split from it.
type datasetCells struct {
	name     string
	target   string
	classes  []string
	values   *frame.Column // a regression's target
	features []feature
	carried  []*frame.Column // ids and the like, which go into saved predictions
	locate   func(position int) string
	line     func(position int) int // nil if the rows are not lines of a file

	impute        bool
	missingValues []string  // as the user gave them
	missingText   []string  // likewise
	matrix        []float64 // all the features by row, if that is how they came
}

// A feature is one input column: numbers, or text with its categories.
type feature struct {
	*frame.Column
	stride     int      // between the numbers of two rows; more than 1 in a view of a matrix
	categories []string // sorted; "" stands for a missing cell
}

func (f feature) number(position int) float64 { return f.Float(position * f.stride) }

// Name says where the rows came from: a file's name, or that of an embedded set.
func (d *Dataset) Name() string { return d.name }

// Target names the column of classes or of numbers to predict. It is empty in rows that were read for prediction.
func (d *Dataset) Target() string { return d.target }

// Rows counts the rows.
func (d *Dataset) Rows() int { return len(d.rows) }

// Classes lists the class names in the order of their numbers. The parts of a split list them all.
func (d *Dataset) Classes() []string { return slices.Clone(d.classes) }

// ClassCounts gives the number of rows in each class.
func (d *Dataset) ClassCounts() []int { return CountByClass(d.labels, len(d.classes)) }

// CountByClass counts how often each class number occurs.
func CountByClass(labels []int, classes int) []int {
	counts := make([]int, classes)
	for _, label := range labels {
		counts[label]++
	}
	return counts
}

// FeatureNames names the network's inputs. A text column gives one "column=category" for each category.
// The parts of a split all have the same.
func (d *Dataset) FeatureNames() []string { return d.PlainEncoding().FeatureNames() }

// String gives the dataset's name and size.
func (d *Dataset) String() string {
	target := fmt.Sprint(len(d.classes), " classes")
	if d.Regression() {
		target = "predicting " + d.target
	}
	return fmt.Sprintf("Dataset(%s: %d rows, %d features, %s)", d.name, d.Rows(), d.PlainEncoding().Width(), target)
}

// Locate says where a row stands in its file, for a message.
func (d *Dataset) Locate(row int) string { return d.locate(d.rows[row]) }

// CarriedNames names the columns that are neither features nor the target, such as ids.
func (d *Dataset) CarriedNames() []string {
	names := make([]string, len(d.carried))
	for i, column := range d.carried {
		names[i] = column.Name
	}
	return names
}

// CarriedCell gives a row's text in one of those columns.
func (d *Dataset) CarriedCell(row, column int) string { return d.carried[column].Format(d.rows[row]) }

// LabelsFor numbers the rows' classes as a model does, matching them by name.
func (d *Dataset) LabelsFor(classes []string) ([]int, error) {
	if slices.Equal(classes, d.classes) {
		return d.labels, nil
	}
	numbers := make([]int, len(d.classes))
	known := indexNames(classes)
	for i, name := range d.classes {
		numbers[i] = known.find(name)
	}
	labels := make([]int, len(d.labels))
	for row, label := range d.labels {
		if labels[row] = numbers[label]; labels[row] < 0 {
			return nil, fmt.Errorf("%s: the class %s is not one of the model's, which are %s",
				d.Locate(row), report.Quote(d.classes[label]), report.QuoteAll(classes))
		}
	}
	return labels, nil
}

// A nameIndex finds classes and categories. It also finds "true" as "TRUE", which is how a spreadsheet saves it again,
// and 1 as "01" or "1.0": a file with no other values reads such a column as numbers.
type nameIndex map[any]int

func indexNames(names []string) nameIndex {
	index := make(nameIndex, len(names))
	for i, name := range slices.Backward(names) {
		index[meaningOf(name)] = i
	}
	for i, name := range slices.Backward(names) {
		index[name] = i
	}
	return index
}

// find gives -1 for a name that is not there.
func (index nameIndex) find(name string) int {
	if i, found := index[name]; found {
		return i
	}
	if i, found := index[meaningOf(name)]; found {
		return i
	}
	return -1
}

// meaningOf gives the bool or the float64 that a name spells, or else the name with plain line breaks.
func meaningOf(name string) any {
	if strings.EqualFold(name, "true") || strings.EqualFold(name, "false") {
		return strings.EqualFold(name, "true")
	}
	if value, ok := csv.ParseNumber(name); ok && math.Abs(value) < 1<<53 {
		return value
	}
	return strings.ReplaceAll(name, "\r\n", "\n")
}

func countTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func locateRow(position int) string { return "row " + strconv.Itoa(position) }
