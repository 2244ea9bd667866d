package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

// An Encoding turns named columns into a network's inputs. A model keeps the one that it learnt from its training
// rows, and its JSON form is a checkpoint's "columns".
type Encoding []column

// The types of column.
const (
	numberColumn   = "number"
	boolColumn     = "bool"
	categoryColumn = "category"
)

// A column of numbers or Bools gives one input. One of categories gives an input for each, of which at most one is 1.
type column struct {
	Name string `json:"name"`
	Kind string `json:"kind"`

	Categories []string `json:"categories,omitempty"` // "" stands for a missing cell
	// Unseen are the categories that only held-out rows had. They keep their inputs, so that the number of inputs
	// does not depend on the split, but those stay 0: no weight was trained for them.
	Unseen []string `json:"unseen,omitempty"`

	Fill          *float64 `json:"fill,omitempty"`          // takes the place of a missing number
	MissingValues []string `json:"missing_values,omitzero"` // as given for the training file
	MissingText   []string `json:"missing_text,omitzero"`   // likewise
}

func (c column) width() int { return max(1, len(c.Categories)) }

// PlainEncoding has the dataset's columns and categories, and nothing learnt from its rows.
func (d *Dataset) PlainEncoding() Encoding {
	e := make(Encoding, len(d.features))
	for i, f := range d.features {
		e[i] = column{Name: f.Name, Kind: numberColumn, MissingValues: d.missingValues}
		switch f.Type {
		case frame.Bool:
			e[i].Kind = boolColumn
		case frame.String:
			e[i] = column{Name: f.Name, Kind: categoryColumn, Categories: f.categories, MissingText: d.missingText}
		}
	}
	return e
}

// FitEncoding learns from the dataset's rows which categories occur and, if it imputes, each column's median.
func (d *Dataset) FitEncoding(c *tensor.Context) (Encoding, error) {
	if err := c.Budget().Reserve(frame.ColumnBytes * len(d.features)); err != nil {
		return nil, err
	}
	ctx := c.Host().Context
	if d.Rows() == 0 {
		return nil, errors.New("the dataset has no rows")
	}
	e := d.PlainEncoding()
	for i, f := range d.features {
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case f.Type == frame.String:
			e[i].Unseen = f.absentCategories(d.rows)
		case d.impute:
			values := f.presentNumbers(d.rows)
			if err := frame.Sort(ctx, values, cmp.Compare[float64]); err != nil {
				return nil, err
			}
			if len(values) == 0 {
				return nil, fmt.Errorf("the column %q has no value in the training rows, so it has no median to impute; "+
					"pass ignore: List(%[1]q)", f.Name)
			}
			e[i].Fill = new(frame.Median(values))
		}
	}
	return e, nil
}

func (f feature) absentCategories(positions []int) (absent []string) {
	seen := make(map[string]bool, len(f.categories))
	for _, position := range positions {
		seen[f.Texts[position]] = true
	}
	for _, category := range f.categories {
		if !seen[category] {
			absent = append(absent, category)
		}
	}
	return absent
}

func (f feature) presentNumbers(positions []int) []float64 {
	values := make([]float64, 0, len(positions))
	for _, position := range positions {
		if !f.IsMissing(position) {
			values = append(values, f.number(position))
		}
	}
	return values
}

// Width counts the network's inputs.
func (e Encoding) Width() int {
	width := 0
	for _, c := range e {
		width += c.width()
	}
	return width
}

// Spans yields each column's name, and how many inputs it has.
func (e Encoding) Spans(yield func(name string, width int) bool) {
	for _, c := range e {
		if !yield(c.Name, c.width()) {
			return
		}
	}
}

// HasLaterParts reports whether a column has what a reader of version 5 checkpoints would refuse, or pass over.
func (e Encoding) HasLaterParts() bool {
	return slices.ContainsFunc(e, func(c column) bool { return c.Kind == boolColumn || len(c.MissingText) > 0 })
}

func (e Encoding) names() []string {
	names := make([]string, len(e))
	for i, c := range e {
		names[i] = c.Name
	}
	return names
}

// FeatureNames names the inputs.
func (e Encoding) FeatureNames() []string {
	names := make([]string, 0, e.Width())
	for _, c := range e {
		if c.Kind != categoryColumn {
			names = append(names, c.Name)
		}
		for _, category := range c.Categories {
			if category == "" {
				category = "(missing)"
			}
			names = append(names, c.Name+"="+category)
		}
	}
	return names
}

// Validate checks an encoding that came from a file.
func (e Encoding) Validate() error {
	if len(e) == 0 {
		return errors.New("it lists no columns")
	}
	if name, found := firstRepeat(e.names()); found {
		return fmt.Errorf("it lists the column %s twice", report.Quote(name))
	}
	for _, c := range e {
		category, repeated := firstRepeat(c.Categories)
		switch {
		case c.Kind != numberColumn && c.Kind != boolColumn && c.Kind != categoryColumn:
			return fmt.Errorf("the column %s has the unknown kind %s", report.Quote(c.Name), report.Quote(c.Kind))
		case (c.Kind == categoryColumn) != (len(c.Categories) > 0):
			return fmt.Errorf("the %s column %s has %d categories", c.Kind, report.Quote(c.Name), len(c.Categories))
		case repeated:
			return fmt.Errorf("the column %s lists the category %s twice", report.Quote(c.Name), report.Quote(category))
		case c.Fill != nil && (math.IsNaN(*c.Fill) || math.IsInf(*c.Fill, 0)):
			return fmt.Errorf("the fill of the column %s is not finite", report.Quote(c.Name))
		}
	}
	return nil
}

func firstRepeat(names []string) (string, bool) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return name, true
		}
		seen[name] = true
	}
	return "", false
}

// find gives the position among names of each column. One name cannot stand for two, as "x1" could for "x1" and "X1".
func (e Encoding) find(names []string) ([]int, error) {
	finder := frame.NewFinder(names)
	positions, takenBy := make([]int, len(e)), map[int]string{}
	for i, c := range e {
		at, err := finder.Find(c.Name)
		if err != nil {
			return nil, err
		}
		if other, taken := takenBy[at]; taken {
			return nil, fmt.Errorf("there is only the column %q for both %q and %q", names[at], other, c.Name)
		}
		positions[i], takenBy[at] = at, c.Name
	}
	return positions, nil
}

// SameColumns checks that other, the encoding of new data, has the columns of a model's e, in any order.
// Its categories may differ: the model's are kept, and a new one is reported when it is encoded.
func (e Encoding) SameColumns(other Encoding) error {
	names := other.names()
	if _, err := e.find(names); err != nil {
		return fmt.Errorf("the model was trained on other columns: in the data %w", err)
	}
	if len(other) != len(e) {
		return fmt.Errorf("the model was trained on other columns: it has %s, and the data has %s",
			report.QuoteAll(e.names()), report.QuoteAll(names))
	}
	return nil
}
