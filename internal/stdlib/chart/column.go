package chart

import (
	"fmt"
	"math"
	"slices"

	"aner-kernel/internal/calendar"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
)

// A column is an argument with one item for each point: a List, a tuple, or a Tensor with one row or one column.
type column struct {
	call    *builtin.Call
	name    builtin.ParamName
	items   *builtin.Items
	numbers []float64 // of a Tensor
}

func columnOf(c *builtin.Call, name builtin.ParamName) (column, error) {
	col := column{call: c, name: name}
	if t := host.TensorArg(c, name); t != nil {
		if shape := t.Shape(); slices.Max(shape) != shape.Count() {
			return col, fmt.Errorf("%s must be one row or one column, not %s; "+
				"take one with slice_cols, or every element with to_list()", name, shape)
		}
		var err error
		col.numbers, err = host.NN(c).Values(t)
		return col, err
	}
	if list := c.List(name); list != nil {
		col.items = list.Items()
	} else {
		col.items = builtin.ItemsOf(c.Arg(name).Parts())
	}
	if col.len() == 0 {
		return col, fmt.Errorf("%s is an empty List, so there is nothing to draw", name)
	}
	return col, nil
}

// columnLike gives a column that must be as long as another, whose name and length are given.
func columnLike(c *builtin.Call, name builtin.ParamName, other string, length int) (column, error) {
	col, err := columnOf(c, name)
	if err == nil && col.len() != length {
		err = fmt.Errorf("%s and %s must have one length, but %[1]s has %[3]d values and %[2]s has %[4]d",
			name, other, col.len(), length)
	}
	return col, err
}

func (col column) len() int {
	if col.items == nil {
		return len(col.numbers)
	}
	return col.items.Len()
}

func (col column) at(i int) builtin.Value {
	if col.items == nil {
		return builtin.Float(col.numbers[i])
	}
	return col.items.At(i)
}

func (col column) hasText() bool { return col.at(0).Type() == builtin.StringType }

// each converts every item, to a result of so many bytes.
func each[T any](col column, bytes int, convert func(i int) (T, error)) ([]T, error) {
	const itemsPerLook = 1 << 12
	if err := col.call.Reserve(bytes * col.len()); err != nil {
		return nil, err
	}
	results := make([]T, col.len())
	for i := range results {
		var err error
		if results[i], err = convert(i); err == nil && i%itemsPerLook == 0 {
			err = col.call.Interrupted()
		}
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// quantityOf gives where a value lies on an axis. A Bool is 0 or 1.
func quantityOf(v builtin.Value) (value float64, unit render.Unit, ok bool) {
	if value, ok := v.Number(); ok {
		return value, render.Numbers, true
	}
	switch v.Type() {
	case builtin.BoolType:
		return float64(v.Bits()), render.Numbers, true
	case host.DateType:
		return float64(v.Object().(calendar.Date).Start()), render.Dates, true
	case host.TimeType:
		return float64(v.Object().(calendar.Time)), render.Times, true
	}
	return 0, 0, false
}

func sameAxis(a, b render.Unit) bool { return (a == render.Numbers) == (b == render.Numbers) }

func unitName(unit render.Unit) string {
	if unit == render.Numbers {
		return "numbers"
	}
	return "Dates or Times"
}

// quantities reads numbers, or else Dates and Times. A nan suits either.
func (col column) quantities() (values []float64, unit render.Unit, err error) {
	if col.items == nil {
		return col.numbers, render.Numbers, nil
	}
	known := false
	values, err = each(col, 8, func(i int) (float64, error) {
		value, itsUnit, ok := quantityOf(col.at(i))
		switch {
		case !ok || known && !sameAxis(unit, itsUnit) && !math.IsNaN(value):
			return 0, col.refuse(i, unitName(unit))
		case !math.IsNaN(value):
			unit, known = max(unit, itsUnit), true
		}
		return value, nil
	})
	return values, unit, err
}

func (col column) refuse(i int, wanted string) error {
	advice := ""
	if col.hasText() && (string(col.name) == "x" || col.call.Signature.Name == "histogram") {
		advice = "; chart.bar takes labels, and a column's to_date() or to_time() makes dates of text"
	}
	return fmt.Errorf("%s: the List must hold %s, but item %d has type %s%s",
		col.name, wanted, i, col.at(i).Type(), advice)
}

// heightsOf reads an argument that holds only numbers.
func heightsOf(c *builtin.Call, name builtin.ParamName) ([]float64, error) {
	col, err := columnOf(c, name)
	if err != nil {
		return nil, err
	}
	values, unit, err := col.quantities()
	if err == nil && unit != render.Numbers {
		err = fmt.Errorf("%s must hold numbers; Dates and Times go on the x axis", name)
	}
	return values, err
}

// missing is the label of a nan, which is what a table gives for a missing number.
const missing = "missing"

func (col column) label(i int) (string, error) {
	v := col.at(i)
	switch value, _, ok := quantityOf(v); {
	case v.Type() == builtin.StringType:
		return v.Str(), nil
	case !ok:
		return "", col.refuse(i, "Strings, numbers, Bools, Dates or Times")
	case math.IsNaN(value):
		return missing, nil
	case v.Type() == builtin.FloatType && value != math.Trunc(value):
		return render.Digits(value, 15), nil // so that 0.1 + 0.2 is 0.3
	}
	return col.call.Text(v)
}

const labelBytes = 48

func (col column) labels() ([]string, error) { return each(col, labelBytes, col.label) }
