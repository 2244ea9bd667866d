package dataset

import (
	"fmt"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

// asBools reads the words or the numbers that stand where a model was trained on Bools, since a CSV file has none.
// Rows that are not the dataset's are left false.
func (d *Dataset) asBools(c *tensor.Context, f feature) (*frame.Column, error) {
	if err := c.Budget().Reserve(f.Len() * (frame.Bool.CellBytes() + 1)); err != nil {
		return nil, err
	}
	bools := &frame.Column{Name: f.Name, Type: frame.Bool, Integers: make([]int64, f.Len())}
	isMissing := csv.MissingTest(d.missingValues)
	for row, position := range d.rows {
		if frame.Interrupted(c.Host().Context, row) {
			return nil, c.Err()
		}
		text := f.Format(position)
		switch truth, ok := parseBool(text); {
		case f.IsMissing(position) || isMissing(text):
			bools.MarkMissing(position)
		case !ok:
			return nil, fmt.Errorf("%s, column %q: %s is neither true nor false, as the model needs; correct the cell",
				d.locate(position), f.Name, report.Quote(text))
		case truth:
			bools.Integers[position] = 1
		}
	}
	return bools, nil
}

// parseBool also knows 1.0, as pandas writes a column with a gap.
func parseBool(text string) (truth, ok bool) {
	if truth, ok := frame.ParseBool(text); ok {
		return truth == 1, true
	}
	number, ok := csv.ParseNumber(text)
	return number == 1, ok && (number == 0 || number == 1)
}
