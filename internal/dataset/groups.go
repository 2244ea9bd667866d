package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/report"
	"aner-kernel/internal/rng"
	"aner-kernel/internal/tensor"
)

// groups gives the rows of each group, in an order that the seed and the groups' names decide. Without a column each
// row is a group.
func (d *Dataset) groups(c *tensor.Context, name string, seed int64) ([][]int, error) {
	const bytesPerRow = 200
	if err := c.Budget().Reserve(bytesPerRow * d.Rows()); err != nil {
		return nil, err
	}
	numbers, count := countTo(d.Rows()), d.Rows()
	if name != "" {
		column, err := d.groupColumn(name)
		if err != nil {
			return nil, fmt.Errorf("group: %w", err)
		}
		if numbers, count, err = d.groupNumbers(c, column, numbers); err != nil {
			return nil, err
		}
	}
	places, err := Shuffle(c, count, rng.Stream{Seed: uint64(seed), Use: rng.Groups})
	if err != nil {
		return nil, err
	}
	groups := make([][]int, count)
	for row, number := range numbers {
		if frame.Interrupted(c.Host().Context, row) {
			return nil, c.Err()
		}
		groups[places[number]] = append(groups[places[number]], row)
	}
	return groups, nil
}

// groupNumbers takes texts that may be one name, such as "P01" and "p01" or "1" and "1.0", for one group. That can cost
// a little of the split's balance, but never lets a group through to both sides.
func (d *Dataset) groupNumbers(
	c *tensor.Context, column *frame.Column, rows []int,
) (numbers []int, count int, err error) {
	found, err := tallyOf(c, column, rows)
	if err != nil {
		return nil, 0, err
	}
	isMissing := csv.MissingTest(d.missingValues)
	if slices.ContainsFunc(found.names, func(name string) bool { return !isNumber(name) && !isMissing(name) }) {
		isMissing = func(name string) bool { return name == "" } // among words, "NA" may be one
	}
	if at := slices.IndexFunc(found.names, isMissing); at >= 0 {
		row := slices.IndexFunc(rows, func(row int) bool { return column.Format(row) == found.names[at] })
		return nil, 0, fmt.Errorf("%s, column %q: the group is missing, so the row could belong to any; "+
			"fill the cell, or leave out the row", d.Locate(row), column.Name)
	}
	groupOf, byMeaning := make([]int, len(found.names)), map[any]int{}
	err = c.InParts(len(groupOf), func(start, end int) error {
		for i := start; i < end; i++ {
			meaning := meaningOf(plainSpelling(found.names[i]))
			if _, known := byMeaning[meaning]; !known {
				byMeaning[meaning] = len(byMeaning)
			}
			groupOf[i] = byMeaning[meaning]
		}
		return nil
	})
	if err == nil {
		numbers, err = found.number(c, column, rows)
	}
	for row, name := range numbers {
		numbers[row] = groupOf[name]
	}
	return numbers, len(byMeaning), err
}

func isNumber(text string) bool {
	_, ok := csv.ParseNumber(text)
	return ok
}

// groupColumn copies the dataset's rows of a feature or an ignored column.
func (d *Dataset) groupColumn(name string) (*frame.Column, error) {
	at, err := frame.NewFinder(append(d.PlainEncoding().names(), append(d.CarriedNames(), d.target)...)).Find(name)
	switch {
	case err != nil:
		return nil, err
	case at < len(d.features):
		return d.column(at, d.Rows()), nil
	case at < len(d.features)+len(d.carried):
		return rowsOf(d.carried[at-len(d.features)], d.rows), nil
	}
	return nil, fmt.Errorf("%s is the target, so no held-out value of it could be learnt", report.Quote(d.target))
}

// dealGroups gives each row's part. A part takes every group in turn that brings it nearer to its share of the rows.
func (d *Dataset) dealGroups(c *tensor.Context, options SplitOptions) ([]int, error) {
	groups, err := d.groups(c, options.Group, options.Seed)
	if err != nil {
		return nil, err
	}
	parts, all := make([]int, d.Rows()), len(groups)
	for i, fraction := range []float64{options.Test, options.Validation} {
		if fraction == 0 {
			continue
		}
		var taken, left [][]int
		wanted := shareOf(d.Rows(), fraction)
		for place, group := range groups {
			if leavesOne := len(left) > 0 || place < len(groups)-1; leavesOne && len(group) < 2*wanted {
				taken, wanted = append(taken, group), wanted-len(group)
			} else {
				left = append(left, group)
			}
		}
		if len(taken) == 0 {
			slices.SortStableFunc(left, bySize)
			taken, left = left[:1], left[1:]
		}
		if groups = left; len(groups) == 0 {
			return nil, fmt.Errorf("split: %s has only %s, which leaves none for training",
				report.Quote(options.Group), groupCount(all))
		}
		rows := slices.Concat(taken...)
		for _, row := range rows {
			parts[row] = testPart - i
		}
		if share := float64(len(rows)) / float64(d.Rows()); math.Abs(share-fraction) > min(fraction, 1-fraction)/2 {
			c.Warn(warnOf(options.Group, len(rows), "The groups of %s are so large that %d of %d rows are held out, "+
				"where a share of %v was asked for.", report.Quote(options.Group), len(rows), d.Rows(), fraction,
			).entry(report.UnevenSplit))
		}
	}
	return parts, nil
}

func bySize(a, b []int) int { return cmp.Compare(len(a), len(b)) }

func groupCount(n int) string {
	if n == 1 {
		return "1 group"
	}
	return fmt.Sprint(n, " groups")
}
