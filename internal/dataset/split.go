package dataset

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/rng"
	"aner-kernel/internal/tensor"
)

// SplitOptions give the fractions of the rows that are held out, and how those are picked.
type SplitOptions struct {
	Test, Validation float64
	Seed             int64
	Group            string // if not empty, a column whose rows stay together where they have one value
	Ordered          bool   // the last rows are held out, and the seed plays no part
}

// A Split is a dataset in three parts, each with its rows in their original order.
type Split struct{ train, validation, test *Dataset }

// The parts of a split.
const (
	trainPart = iota
	validationPart
	testPart
)

// Train gives the rows that were not held out.
func (s *Split) Train() *Dataset { return s.train }

// Validation gives the rows held out for validation. There are none unless some were asked for.
func (s *Split) Validation() *Dataset { return s.validation }

// Test gives the rows held out for testing. They do not depend on the validation fraction.
func (s *Split) Test() *Dataset { return s.test }

// String gives the size of each part.
func (s *Split) String() string {
	return fmt.Sprintf("Split(%s: %d train, %d validation, %d test)",
		s.train.name, s.train.Rows(), s.validation.Rows(), s.test.Rows())
}

// Split holds out round(fraction · n) of the n rows of each class, or else of all the rows, or as near to that as whole
// groups come. A seed picks the same rows on every machine.
func (d *Dataset) Split(c *tensor.Context, options SplitOptions) (*Split, error) {
	if !(options.Test >= 0 && options.Validation >= 0 && options.Test+options.Validation < 1) {
		return nil, fmt.Errorf("split: test and validation are fractions such as 0.2, from 0 and together below 1; "+
			"got test: %s and validation: %s", report.Number(options.Test), report.Number(options.Validation))
	}
	const bytesPerRow = 48
	if err := c.Budget().Reserve(bytesPerRow * d.Rows()); err != nil {
		return nil, err
	}
	parts, err := d.deal(c, options)
	if err != nil {
		return nil, err
	}
	subsets, err := d.divide(c, 3, func(row int) int { return parts[row] })
	if err != nil {
		return nil, err
	}
	s := &Split{subsets[trainPart], subsets[validationPart], subsets[testPart]}
	stratified := !d.Regression() && !options.Ordered && options.Group == ""
	switch {
	case s.train.Rows() == 0:
		return nil, fmt.Errorf("split: none of the %d rows is left for training; hold out less", d.Rows())
	case s.test.Rows() == 0 && options.Test > 0:
		return nil, d.tooSmall("test", options.Test, stratified)
	case s.validation.Rows() == 0 && options.Validation > 0:
		return nil, d.tooSmall("validation", options.Validation, stratified)
	case !stratified:
		d.warnOfUnlearnt(c, s.train, "The training rows")
	}
	return s, nil
}

// deal gives each row's part.
func (d *Dataset) deal(c *tensor.Context, options SplitOptions) ([]int, error) {
	switch {
	case options.Ordered && options.Group != "":
		return nil, errors.New("split: ordered cuts at a row, which may lie within a group; pass ordered or group, not both")
	case options.Ordered:
		parts := cut(d.Rows(), options)
		slices.Reverse(parts)
		return parts, nil
	case options.Group != "":
		return d.dealGroups(c, options)
	}
	strata, sizes := d.strata()
	byStratum := make([][]int, len(sizes))
	for stratum, size := range sizes {
		order, err := Shuffle(c, size, rng.Stream{Seed: uint64(options.Seed), Use: rng.Split, Lane: uint32(stratum)})
		if err != nil {
			return nil, err
		}
		byStratum[stratum] = make([]int, size)
		for place, part := range cut(size, options) {
			byStratum[stratum][order[place]] = part
		}
	}
	parts := make([]int, d.Rows())
	for row, stratum := range strata {
		parts[row], byStratum[stratum] = byStratum[stratum][0], byStratum[stratum][1:]
	}
	return parts, nil
}

// strata gives each row's class and the size of each. A regression's rows are all of one.
func (d *Dataset) strata() (strata, sizes []int) {
	if d.Regression() {
		return make([]int, d.Rows()), []int{d.Rows()}
	}
	return d.labels, d.ClassCounts()
}

// cut gives the part of each of so many rows: first the test's, and then the validation's.
func cut(rows int, options SplitOptions) []int {
	test := shareOf(rows, options.Test)
	validation := min(rows-test, shareOf(rows, options.Validation))
	parts := make([]int, rows)
	for i := range test + validation {
		if parts[i] = validationPart; i < test {
			parts[i] = testPart
		}
	}
	return parts
}

// Shuffle gives the numbers below a count, in the order of some draws.
func Shuffle(c *tensor.Context, count int, draws rng.Stream) ([]int, error) {
	order := make([]int, count)
	return order, c.InParts(count, func(start, end int) error {
		rng.PermuteFrom(draws, order[:end], start)
		return nil
	})
}

// divide sorts the rows into parts, of which the first is the one that the others are encoded by.
func (d *Dataset) divide(c *tensor.Context, count int, partOf func(row int) int) ([]*Dataset, error) {
	parts := make([]*Dataset, count)
	for i := range parts {
		parts[i] = &Dataset{datasetCells: d.datasetCells, train: parts[trainPart]}
	}
	for row, position := range d.rows {
		if frame.Interrupted(c.Host().Context, row) {
			return nil, c.Err()
		}
		part := parts[partOf(row)]
		if part.rows = append(part.rows, position); !d.Regression() {
			part.labels = append(part.labels, d.labels[row])
		}
	}
	return parts, nil
}

// shareOf rounds a half up, with the fraction as it is written in decimal: in binary, 0.35 × 90 is below 31.5.
func shareOf(rows int, fraction float64) int {
	share, _ := new(big.Rat).SetString(report.Number(fraction))
	rounded, _ := strconv.Atoi(share.Mul(share, big.NewRat(int64(rows), 1)).FloatString(0))
	return rounded
}

func (d *Dataset) tooSmall(part string, fraction float64, stratified bool) error {
	cause := fmt.Sprint("there are only ", d.Rows())
	if stratified {
		cause = fmt.Sprint("the largest class has only ", slices.Max(d.ClassCounts()))
	}
	return fmt.Errorf("split: %s: %v holds out no row, since %s; raise the fraction", part, fraction, cause)
}

// warnOfUnlearnt tells of classes that only held-out rows have, as when a file that is sorted by class is cut in order.
func (d *Dataset) warnOfUnlearnt(c *tensor.Context, train *Dataset, whose string) {
	var unlearnt []string
	all := d.ClassCounts()
	for class, rows := range train.ClassCounts() {
		if rows == 0 && all[class] > 0 {
			unlearnt = append(unlearnt, d.classes[class])
		}
	}
	if len(unlearnt) > 0 {
		c.Warn(warnOf(d.target, len(unlearnt), "%s have none of %s, which a model therefore cannot learn.",
			whose, report.QuoteAll(unlearnt)).entry(report.UnevenSplit))
	}
}
