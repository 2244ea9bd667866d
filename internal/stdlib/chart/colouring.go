package chart

import (
	"cmp"
	"math"
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
)

// mostNumberedGroups is how many different numbers are taken for groups, such as digits or months, and not a scale.
const mostNumberedGroups = 12

func readColouring(c *builtin.Call, points int) (*render.Colouring, error) {
	by, err := columnLike(c, "by", "y", points)
	if err != nil {
		return nil, err
	}
	if by.hasText() {
		return colourByText(by)
	}
	values, unit, err := by.quantities()
	if err != nil {
		return nil, err
	}
	colouring := &render.Colouring{Values: values, Unit: unit}
	var firsts []int // where each value first occurs, in the order of the values
	find := func(value float64) (int, bool) {
		return slices.BinarySearchFunc(firsts, value, func(i int, v float64) int { return cmp.Compare(values[i], v) })
	}
	groups, err := each(by, 8, func(i int) (float64, error) {
		if math.IsNaN(values[i]) || math.IsInf(values[i], 0) {
			colouring.Rest = missing
			return math.NaN(), nil
		}
		if place, found := find(values[i]); !found && len(firsts) <= mostNumberedGroups {
			firsts = slices.Insert(firsts, place, i)
		}
		return 0, nil
	})
	if err != nil || len(firsts) > mostNumberedGroups {
		return colouring, err
	}
	for i, value := range values {
		if place, found := find(value); found {
			groups[i] = float64(place)
		}
	}
	colouring.Values = groups
	for _, i := range firsts {
		name, err := by.label(i)
		if err != nil {
			return nil, err
		}
		colouring.Groups = append(colouring.Groups, name)
	}
	return colouring, nil
}

// colourByText has the groups in the order of their first points. If there are too many to tell apart, it has the
// largest, from the largest down, and the rest are grey.
func colourByText(by column) (*render.Colouring, error) {
	const bytesPerGroup, keptOfMany = 96, 10
	var names []string
	sizes := map[string]int{}
	labels, err := each(by, 16, func(i int) (string, error) {
		label, err := by.label(i)
		if sizes[label]++; sizes[label] == 1 {
			names, err = append(names, label), cmp.Or(err, by.call.Reserve(bytesPerGroup))
		}
		return label, err
	})
	if err != nil {
		return nil, err
	}
	colouring := &render.Colouring{Groups: names}
	if len(names) > render.MaxGroups {
		colouring.Groups, colouring.Rest = nil, render.Integer(len(names)-keptOfMany)+" others"
		for range keptOfMany {
			largest := slices.MaxFunc(names, func(a, b string) int { return sizes[a] - sizes[b] })
			colouring.Groups, sizes[largest] = append(colouring.Groups, largest), 0
		}
	}
	colouring.Values, err = each(by, 8, func(i int) (float64, error) {
		if group := slices.Index(colouring.Groups, labels[i]); group >= 0 {
			return float64(group), nil
		}
		return math.NaN(), nil
	})
	return colouring, err
}
