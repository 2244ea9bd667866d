package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

func (d *Dataset) findCategories(c *tensor.Context, roles columnRoles) error {
	for i := range d.features {
		f := &d.features[i]
		if f.Type != frame.String {
			continue
		}
		found, err := tallyOf(c, f.Column, d.rows)
		if err == nil && !roles.text[f.Name] {
			err = d.checkCategories(f.Column, found)
		}
		if err != nil {
			return err
		}
		f.categories = found.names
	}
	return nil
}

// findClasses numbers the rows' classes. A trusted target is taken as it is written.
func (d *Dataset) findClasses(c *tensor.Context, target *frame.Column, trusted bool) error {
	found, err := tallyOf(c, target, d.rows)
	if err == nil && !trusted {
		err = d.checkClasses(target, found)
	}
	if err != nil {
		return err
	}
	d.classes = found.names
	d.labels, err = found.number(c, target, d.rows)
	return err
}

// manyClasses is the most that a target may have without a look at whether they are classes.
const manyClasses = 20

func (d *Dataset) checkClasses(target *frame.Column, found tally) error {
	classes := len(found.names)
	measured := target.Type == frame.Float64 && slices.ContainsFunc(target.Numbers, isFractional)
	if classes > manyClasses && (measured || looksLikeIdentifier(classes, len(d.rows))) {
		fix := "choose another"
		if target.Type.Numeric() {
			fix = `pass task: "regression" to predict its numbers`
		}
		return fmt.Errorf("%s: the target %q has %d different values in %d rows, so it does not look like a column of "+
			"classes; %s, or pass text: List(%[2]q) if it is one", d.name, target.Name, classes, len(d.rows), fix)
	}
	if target.Type != frame.String {
		return nil
	}
	return d.checkSpellings(target, found)
}

// warnIfMeasured is for a target of numbers. Many classes are in order if they are numbered from 0 or 1 without a gap,
// as in CIFAR-100, and have several rows each. ifClasses says how to confirm that they are classes.
func (d *Dataset) warnIfMeasured(c *tensor.Context, ifClasses string) {
	const mostNumbered, rowsEach = 1000, 5
	classes := len(d.classes)
	if classes <= manyClasses {
		return
	}
	first, last := d.classes[0], d.classes[classes-1]
	numbered := first == "0" && last == strconv.Itoa(classes-1) || first == "1" && last == strconv.Itoa(classes)
	if numbered && classes <= mostNumbered && d.Rows() >= rowsEach*classes {
		return
	}
	c.Warn(warnOf(d.target, classes, "The target %s has %d different numbers in %d rows, from %s to %s, and each becomes a "+
		"class of its own. This looks like a regression problem, which a classifier does not solve: "+
		`pass task: "regression", or if they are classes, %s.`,
		report.Quote(d.target), classes, d.Rows(), first, last, ifClasses,
	).entry(report.TargetLooksMeasured))
}

func isFractional(x float64) bool { return x != math.Trunc(x) }

// A tally has the different values of a column in some rows. A missing cell has the value "".
type tally struct {
	names []string // by value if all are numbers, else by code point
	rows  map[string]int
}

func tallyOf(c *tensor.Context, column *frame.Column, positions []int) (tally, error) {
	const bytesPerName = 160 // in a list and two maps, with their room to grow
	t, values := tally{rows: map[string]int{}}, map[string]float64{}
	for row, position := range positions {
		if frame.Interrupted(c.Host().Context, row) {
			return t, c.Err()
		}
		name := column.Format(position)
		if t.rows[name]++; len(t.rows) == len(t.names) {
			continue
		}
		if err := c.Budget().Reserve(bytesPerName); err != nil {
			return t, err
		}
		t.names = append(t.names, name)
		if value, ok := csv.ParseNumber(name); ok {
			values[name] = value
		}
	}
	order := strings.Compare
	if len(values) == len(t.names) {
		order = func(a, b string) int { return cmp.Or(cmp.Compare(values[a], values[b]), strings.Compare(a, b)) }
	}
	return t, frame.Sort(c.Host().Context, t.names, order)
}

// number gives the place among the names of each cell that was tallied.
func (t tally) number(c *tensor.Context, column *frame.Column, positions []int) ([]int, error) {
	places := make(map[string]int, len(t.names))
	for i, name := range t.names {
		places[name] = i
	}
	numbers := make([]int, len(positions))
	for row, position := range positions {
		if frame.Interrupted(c.Host().Context, row) {
			return nil, c.Err()
		}
		numbers[row] = places[column.Format(position)]
	}
	return numbers, nil
}

// FindClass gives the position of a name among a model's classes, or -1. It knows the spellings of a [nameIndex].
func FindClass(classes []string, name string) int {
	if class := slices.Index(classes, name); class >= 0 {
		return class
	}
	return indexNames(classes).find(name)
}

// ClassFinder is FindClass for many names.
func ClassFinder(classes []string) func(name string) int { return indexNames(classes).find }

// SameClasses checks that the dataset has a model's classes, in any order.
func (d *Dataset) SameClasses(classes []string) error {
	known := indexNames(classes)
	unknown := func(class string) bool { return known.find(class) < 0 }
	if len(d.classes) != len(classes) || slices.ContainsFunc(d.classes, unknown) {
		return fmt.Errorf("the model was trained on other classes: it has %s, and the data has %s",
			report.QuoteAll(classes), report.QuoteAll(d.classes))
	}
	return nil
}

// ValidateClasses checks class names that came from a file.
func ValidateClasses(classes []string) error {
	if class, repeated := firstRepeat(classes); repeated || slices.Contains(classes, "") {
		return fmt.Errorf("the class %s is repeated or has no name", report.Quote(class))
	}
	return nil
}
