package learn

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aner-kernel/internal/dataset"
	"aner-kernel/internal/report"
)

// ClassWeights make the rows of some classes count for more in the loss. The zero value counts all alike.
type ClassWeights struct {
	// Balanced gives each class that has rows the weight rows / (such classes · its rows), as scikit-learn does.
	Balanced bool
	// ByName holds weights by class. One that it leaves out has the weight 1.
	ByName map[string]float64
}

// of gives a weight for each class, or nil for none. The labels are those of the training rows.
func (w ClassWeights) of(classes []string, labels []int) ([]float64, error) {
	switch {
	case !w.Balanced && w.ByName == nil:
		return nil, nil
	case classes == nil:
		return nil, errors.New("class_weights is for a classifier, and the plan predicts a number")
	}
	weights := slices.Repeat([]float64{1}, len(classes))
	if w.Balanced {
		counts := dataset.CountByClass(labels, len(classes))
		present := len(slices.DeleteFunc(slices.Clone(counts), func(count int) bool { return count == 0 }))
		for class, count := range counts {
			if count > 0 {
				weights[class] = ratio(len(labels), present*count)
			}
		}
	}
	find, named := dataset.ClassFinder(classes), map[int]string{}
	for _, name := range slices.Sorted(maps.Keys(w.ByName)) {
		class := find(name)
		switch other, twice := named[class]; {
		case class < 0:
			return nil, fmt.Errorf("class_weights: %w", noSuchClass(classes, name))
		case twice:
			return nil, fmt.Errorf("class_weights: %s and %s are one class", report.Quote(other), report.Quote(name))
		case !isWeight(w.ByName[name]):
			return nil, fmt.Errorf("class_weights: the weight of %s must be from %v to %v, not %s",
				report.Quote(name), 1/mostWeight, mostWeight, report.Number(w.ByName[name]))
		}
		weights[class], named[class] = w.ByName[name], name
	}
	return weights, nil
}

// mostWeight keeps a batch's sum of weights, which its loss is divided by, well within Float32.
const mostWeight = 1e12

func isWeight(weight float64) bool { return weight >= 1/mostWeight && weight <= mostWeight }

// weightsText is how a fit's record holds them, so that records can be compared.
func weightsText(weights []float64) string { return strings.Trim(fmt.Sprint(weights), "[]") }
