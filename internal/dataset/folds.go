package dataset

import (
	"fmt"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

// Folds gives each row's fold, from 0. The rows of a group, if a column of groups is named, share one. Each fold has
// about as many rows of each class as the others.
func (d *Dataset) Folds(c *tensor.Context, count int, seed int64, group string) ([]int, error) {
	if count < 2 {
		return nil, fmt.Errorf("cross_validate needs at least 2 folds, not %d", count)
	}
	groups, err := d.groups(c, group, seed)
	switch {
	case err != nil:
		return nil, err
	case len(groups) < count && group != "":
		return nil, fmt.Errorf("cross_validate needs a group for each of its %d folds, but %s has only %s",
			count, report.Quote(group), groupCount(len(groups)))
	case len(groups) < count:
		return nil, fmt.Errorf("cross_validate needs a row for each of its %d folds, but there are only %d", count, d.Rows())
	}
	if group != "" { // small groups come last, and even out what the large ones left
		slices.SortStableFunc(groups, func(a, b []int) int { return bySize(b, a) })
	}
	strata, sizes := d.strata()
	if err := c.Budget().Reserve(8 * (count*(len(sizes)+1) + d.Rows())); err != nil {
		return nil, err
	}
	folds, filled, held := make([]int, d.Rows()), make([]int, count), make([]int, count*len(sizes))
	// crowding is what a group would add to the squares of a fold's shares of the classes, but for a constant.
	crowding := func(fold int, rows []int) (sum float64) {
		for _, row := range rows {
			size := float64(sizes[strata[row]])
			sum += float64(held[fold*len(sizes)+strata[row]]) / (size * size)
		}
		return sum
	}
	for _, rows := range groups {
		if err := c.Err(); err != nil {
			return nil, err
		}
		best, least := 0, crowding(0, rows)
		for fold := 1; fold < count; fold++ {
			if cost := crowding(fold, rows); cost < least || cost == least && filled[fold] < filled[best] {
				best, least = fold, cost
			}
		}
		filled[best] += len(rows)
		for _, row := range rows {
			folds[row] = best
			held[best*len(sizes)+strata[row]]++
		}
	}
	var scarce []string
	for class, name := range d.classes {
		for fold := 0; fold < count && sizes[class] > 0; fold++ {
			if held[fold*len(sizes)+class] == 0 {
				scarce = append(scarce, name)
				break
			}
		}
	}
	if len(scarce) > 0 {
		c.Warn(warnOf(d.target, len(scarce), "Some folds have no rows of %s, so their figures by class measure different "+
			"things. Use fewer folds, or the figures of evaluation().", report.QuoteAll(scarce)).entry(report.UnevenSplit))
	}
	return folds, nil
}

// HoldOut gives the rows of all the other folds, and those of one.
func (d *Dataset) HoldOut(c *tensor.Context, folds []int, fold int) (train, heldOut *Dataset, err error) {
	const bytesPerRow = 32
	if err := c.Budget().Reserve(bytesPerRow * d.Rows()); err != nil {
		return nil, nil, err
	}
	parts, err := d.divide(c, 2, func(row int) int {
		if folds[row] == fold {
			return validationPart
		}
		return trainPart
	})
	if err != nil {
		return nil, nil, err
	}
	parts[trainPart].inFold, parts[validationPart].inFold = true, true
	d.warnOfUnlearnt(c, parts[trainPart], "The training rows of a fold")
	return parts[trainPart], parts[validationPart], nil
}

// WarnOfEncoding tells what becomes of missing cells and rare categories when each fold is encoded as the others are.
func (d *Dataset) WarnOfEncoding(c *tensor.Context, folds []int) error {
	var imputed, unseen []columnWarning
	for _, f := range d.features {
		if f.Type != frame.String && len(f.Missing) == 0 {
			continue
		}
		if err := c.Err(); err != nil {
			return err
		}
		missing, lonely := d.rarities(f, folds)
		switch {
		case missing > 0 && f.Type == frame.String:
			imputed = append(imputed, warnOf(f.Name, missing, missingAsCategory, f.Name, report.Rows(missing)))
		case missing > 0:
			imputed = append(imputed, warnOf(f.Name, missing,
				"%q is missing in %s, where the median of each fit's training rows takes its place.",
				f.Name, report.Rows(missing)))
		}
		if lonely > 0 {
			unseen = append(unseen, warnOf(f.Name, lonely,
				"%q has a value that no other fold has in %s; it is encoded as all zeros.", f.Name, report.Rows(lonely)))
		}
	}
	for _, warning := range encodingEntries(imputed, unseen) {
		c.Warn(warning)
	}
	return nil
}

// rarities counts a feature's missing cells, and the rows whose category is in one fold alone.
func (d *Dataset) rarities(f feature, folds []int) (missing, lonely int) {
	const several = -1
	type sighting struct{ fold, rows int }
	seen := make(map[string]sighting, len(f.categories))
	for row, position := range d.rows {
		if f.IsMissing(position) {
			missing++
		}
		if f.Type == frame.String {
			s := seen[f.Texts[position]]
			if s.rows > 0 && s.fold != folds[row] {
				s.fold = several
			} else {
				s.fold = folds[row]
			}
			s.rows++
			seen[f.Texts[position]] = s
		}
	}
	for _, s := range seen {
		if s.fold != several {
			lonely += s.rows
		}
	}
	return missing, lonely
}

// SharesRows reports whether two parts of one file or table have a row in common, also if it was read twice.
func (d *Dataset) SharesRows(other *Dataset) bool {
	return slices.ContainsFunc(other.rows, func(position int) bool {
		_, found := slices.BinarySearch(d.rows, position)
		return found && slices.EqualFunc(d.features, other.features, func(a, b feature) bool {
			return a.Format(position*a.stride) == b.Format(position*b.stride)
		})
	})
}
