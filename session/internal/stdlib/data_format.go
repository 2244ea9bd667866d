package stdlib

import (
	"errors"
	"fmt"

	"aner-kernel/ml"
	"aner-kernel/session/internal/lang/builtin"
)

// csvFormatParams are the parameters that csvFormat reads.
const csvFormatParams = "separator?: String, decimal?: String, missing_values?: List, header_line?: Int64"

// csvFormat reads the arguments of csvFormatParams, which start at first.
func csvFormat(c *builtin.Call, first int) (format ml.CSVFormat, err error) {
	format = ml.CSVFormat{Separator: c.Str(first), Decimal: c.Str(first + 1)}
	switch {
	case c.Has(first) && format.Separator == "" || c.Has(first+1) && format.Decimal == "":
		return format, errors.New("separator and decimal cannot be empty; leave them out to have them worked out")
	case c.Has(first + 3):
		if format.HeaderLine = c.Int(first + 3); format.HeaderLine < 1 {
			return format, fmt.Errorf("header_line counts from 1, so it cannot be %d", format.HeaderLine)
		}
	}
	if !c.Has(first + 2) {
		return format, nil
	}
	format.MissingValues = []string{}
	for _, item := range c.List(first + 2).Items() {
		if _, isNumber := item.Number(); !isNumber && item.Type() != builtin.StringType {
			return format, fmt.Errorf("missing_values must hold Strings or numbers, not a %s", item.Type())
		}
		word, err := c.Text(item)
		if err != nil {
			return format, err
		}
		format.MissingValues = append(format.MissingValues, word)
	}
	return format, nil
}

func optionalStrings(c *builtin.Call, i int, parameter string) ([]string, error) {
	if !c.Has(i) {
		return nil, nil
	}
	texts, err := c.List(i).Strings()
	if err != nil {
		return nil, fmt.Errorf("%s must be a List of column names: %w", parameter, err)
	}
	return texts, nil
}
