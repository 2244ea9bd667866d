package frame

import (
	"cmp"
	"context"
	"math"
	"slices"

	"aner-kernel/internal/memory"
	"aner-kernel/internal/moments"
)

// DescribeBytes is what describing takes for each row.
const DescribeBytes = 24

// Describe gives a table with a row for each column: its type, how many cells are present, missing and different,
// and for numbers and Bools their mean, sample standard deviation, minimum, median and maximum.
func (t *Table) Describe(ctx context.Context, budget *memory.Budget) (*Table, error) {
	if err := budget.Reserve(t.Rows*DescribeBytes + (len(t.Columns)+10)*ColumnBytes); err != nil {
		return nil, err
	}
	return Describe(ctx, len(t.Columns), func(i int) *Column { return t.Columns[i] })
}

// Describe is Table.Describe for columns that are made one at a time.
func Describe(ctx context.Context, columns int, column func(i int) *Column) (*Table, error) {
	d := &Table{Rows: columns, Columns: []*Column{
		{Name: "column", Type: String}, {Name: "type", Type: String},
		{Name: "count", Type: Int64}, {Name: "missing", Type: Int64}, {Name: "distinct", Type: Int64},
		{Name: "mean", Type: Float64}, {Name: "std", Type: Float64},
		{Name: "min", Type: Float64}, {Name: "median", Type: Float64}, {Name: "max", Type: Float64},
	}}
	for row := range columns {
		c := column(row)
		count, distinct, figures := summarize(ctx, c)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i, text := range []string{c.Name, c.Type.String()} {
			d.Columns[i].Texts = append(d.Columns[i].Texts, text)
		}
		for i, n := range []int{count, c.Len() - count, distinct} {
			d.Columns[2+i].Integers = append(d.Columns[2+i].Integers, int64(n))
		}
		for i, figure := range figures {
			if math.IsNaN(figure) || math.IsInf(figure, 0) {
				d.Columns[5+i].MarkMissing(row)
				figure = 0
			}
			d.Columns[5+i].Numbers = append(d.Columns[5+i].Numbers, figure)
		}
	}
	return d, nil
}

// summarize gives NaN for a figure that the column does not have. After an interrupt its results mean nothing.
func summarize(ctx context.Context, c *Column) (count, distinct int, figures [5]float64) {
	nan := math.NaN()
	figures = [5]float64{nan, nan, nan, nan, nan}
	if c.Type != Float64 { // whose cells are sorted below
		count, distinct = c.Type.storage.count(ctx, c)
	}
	if !c.Type.CountsAsNumber() {
		return count, distinct, figures
	}
	values := make([]float64, c.Len())
	for row := range values {
		values[row] = c.Float(row)
	}
	values = sortedPresent(ctx, c, values)
	if count = len(values); count > 0 && ctx.Err() == nil {
		m := moments.Of(values)
		figures = [5]float64{m.Mean, m.SampleDeviation(), values[0], Median(values), values[count-1]}
	}
	if c.Type == Float64 {
		distinct = len(slices.Compact(values))
	}
	return count, distinct, figures
}

func sortedPresent[T cmp.Ordered](ctx context.Context, c *Column, values []T) []T {
	present := make([]T, 0, len(values))
	for row, value := range values {
		if !c.IsMissing(row) {
			present = append(present, value)
		}
	}
	_ = Sort(ctx, present, cmp.Compare[T]) // Describe looks at the context
	return present
}

// Median gives the middle of sorted values, of which there is at least one.
func Median(sorted []float64) float64 {
	low, high := sorted[(len(sorted)-1)/2], sorted[len(sorted)/2]
	if sum := low + high; !math.IsInf(sum, 0) {
		return sum / 2
	}
	return low/2 + high/2
}
