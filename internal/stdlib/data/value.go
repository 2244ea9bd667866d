package data

import (
	"fmt"
	"math"

	"aner-kernel/internal/calendar"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/stdlib/host"
)

// This file turns the language's values into cells, and back.

var columnTypes = map[*builtin.Type]*frame.Type{
	builtin.StringType: frame.String, builtin.IntType: frame.Int64, builtin.FloatType: frame.Float64,
	builtin.BoolType: frame.Bool, host.DateType: frame.Date, host.TimeType: frame.Time,
}

// wider gives the type that a column takes when it has values of both.
var wider = map[*frame.Type]*frame.Type{frame.Int64: frame.Float64, frame.Date: frame.Time}

// cellsOf makes a column in which nan and () are missing. It words its errors to follow the column's name.
func cellsOf(c *builtin.Call, items *builtin.Items) (*frame.Column, error) {
	t, err := commonType(items)
	if err != nil {
		return nil, err
	}
	if err := c.Reserve(items.Len() * (t.CellBytes() + 1)); err != nil {
		return nil, fmt.Errorf("does not fit: %w", err)
	}
	column := frame.NewColumn("", t, items.Len())
	for row, item := range items.All() {
		if frame.Interrupted(c.Context, row) {
			return nil, c.Interrupted()
		}
		appendCell(column, item)
	}
	return column, nil
}

// commonType gives String if no item says otherwise.
func commonType(items *builtin.Items) (common *frame.Type, _ error) {
	var previous *builtin.Type
	for i, item := range items.All() {
		if item.Type() == previous || item.Type() == builtin.UnitType {
			continue
		}
		switch t := columnTypes[item.Type()]; {
		case t == nil:
			return nil, fmt.Errorf("must hold numbers, Strings, Bools, Dates or Times, but item %d is %s",
				i, item.Type().WithArticle())
		case common == nil || wider[common] == t:
			common = t
		case t != common && wider[t] != common:
			return nil, fmt.Errorf("must hold values of one type, but item %d is %s after %s; a missing cell is written ()",
				i, item.Type().WithArticle(), previous.WithArticle())
		}
		previous = item.Type()
	}
	if common == nil {
		return frame.String, nil
	}
	return common, nil
}

func appendCell(column *frame.Column, v builtin.Value) {
	switch x, isNumber := v.Number(); {
	case v.Type() == builtin.UnitType || isNumber && math.IsNaN(x):
		column.AppendMissing()
	case column.Type == frame.String:
		column.Texts = append(column.Texts, v.Str())
	case column.Type == frame.Float64:
		column.Numbers = append(column.Numbers, x)
	case v.Type() == host.TimeType:
		column.Integers = append(column.Integers, int64(v.Object().(calendar.Time)))
	case column.Type == frame.Time:
		column.Integers = append(column.Integers, int64(v.Object().(calendar.Date).Start()))
	case column.Type == frame.Date:
		column.Integers = append(column.Integers, int64(v.Object().(calendar.Date)))
	default:
		column.Integers = append(column.Integers, v.Int())
	}
}

// valueAt gives a cell that is not missing.
func valueAt(column *frame.Column, row int) builtin.Value {
	switch column.Type {
	case frame.String:
		return builtin.String(column.Texts[row])
	case frame.Float64:
		return builtin.Float(column.Numbers[row])
	case frame.Bool:
		return builtin.Bool(column.Integers[row] != 0)
	case frame.Date:
		return host.DateType.Wrap(calendar.Date(column.Integers[row]))
	case frame.Time:
		return host.TimeType.Wrap(calendar.Time(column.Integers[row]))
	}
	return builtin.Int(column.Integers[row])
}

// namesOf gives the names in arguments that are each a String or a List of them. It skips one that was left out.
func namesOf(c *builtin.Call, args ...builtin.Value) (names []string, _ error) {
	for _, arg := range args {
		switch arg.Type() {
		case nil:
		case builtin.StringType:
			names = append(names, arg.Str())
		case builtin.ListType:
			listed, err := arg.List().Strings(c)
			if err == nil {
				err = c.Reserve(len(listed) * frame.String.CellBytes())
			}
			if err != nil {
				return nil, err
			}
			names = append(names, listed...)
		default:
			return nil, fmt.Errorf("a column's name must be a String, not %s", arg.Type().WithArticle())
		}
	}
	return names, nil
}
