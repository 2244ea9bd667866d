package ml

import (
	"fmt"
	"math"
	"slices"

	"aner-kernel/internal/rng"
)

// SplitOptions give the fractions of each class that are held out, and the seed that picks their rows.
type SplitOptions struct {
	Test, Validation float64
	Seed             int64
}

// A Split is a dataset in three parts, each with its rows in their original order.
type Split struct{ train, validation, test *Dataset }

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

// Split holds out round(fraction · n) of the n rows of each class. A seed picks the same rows on every machine.
func (d *Dataset) Split(options SplitOptions) (*Split, error) {
	if !(options.Test >= 0 && options.Validation >= 0 && options.Test+options.Validation < 1) {
		return nil, fmt.Errorf("split: test and validation are fractions such as 0.2, from 0 and together below 1; "+
			"got test: %v and validation: %v", options.Test, options.Validation)
	}
	byClass := make([][]int, len(d.classes))
	for row, label := range d.labels {
		byClass[label] = append(byClass[label], row)
	}
	var train, validation, test []int
	for class, rows := range byClass {
		order := make([]int, len(rows))
		rng.Permute(rng.Stream{Seed: uint64(options.Seed), Use: rng.Split, Lane: uint32(class)}, order)
		for i := range order {
			order[i] = rows[order[i]]
		}
		testEnd := shareOf(len(rows), options.Test)
		validationEnd := min(len(rows), testEnd+shareOf(len(rows), options.Validation))
		test = append(test, order[:testEnd]...)
		validation = append(validation, order[testEnd:validationEnd]...)
		train = append(train, order[validationEnd:]...)
	}
	switch {
	case len(train) == 0:
		return nil, fmt.Errorf("split: none of the %d rows is left for training; hold out less", d.Rows())
	case len(test) == 0 && options.Test > 0:
		return nil, d.tooSmall("test", options.Test)
	case len(validation) == 0 && options.Validation > 0:
		return nil, d.tooSmall("validation", options.Validation)
	}
	s := &Split{train: d.subset(train), validation: d.subset(validation), test: d.subset(test)}
	s.validation.train, s.test.train = s.train, s.train
	return s, nil
}

func shareOf(rows int, fraction float64) int { return int(math.Round(fraction * float64(rows))) }

func (d *Dataset) tooSmall(part string, fraction float64) error {
	return fmt.Errorf("split: %s: %v holds out no row, since the largest class has only %d; raise the fraction",
		part, fraction, slices.Max(d.ClassCounts()))
}
