package data

import (
	"cmp"
	"errors"
	"fmt"

	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/lang/builtin"
)

// CSVFormatParams are the parameters that CSVFormat reads.
const CSVFormatParams = "separator?: String, decimal?: String, missing_values?: List, header_line?: Int64, " +
	"encoding?: String, missing_text?: List, keep_empty_rows?: Bool, verbatim?: Bool, names?: List"

// CSVGuessHelp belongs in the help of each builtin that works out the form of a file.
const CSVGuessHelp = "The file may be gzip or zstd. names is for one with no header. " +
	"Each guess that alters or leaves out something is reported as file_guess, with the argument that overrules it."

// CSVFormat reads the arguments of CSVFormatParams.
func CSVFormat(c *builtin.Call) (format csv.Format, err error) {
	format = csv.Format{
		Separator: c.Str("separator"), Decimal: c.Str("decimal"),
		Encoding: c.Str("encoding"), KeepEmptyRows: c.Bool("keep_empty_rows"), Verbatim: c.Bool("verbatim"),
	}
	switch {
	case c.Has("separator") && format.Separator == "" || c.Has("decimal") && format.Decimal == "":
		return format, errors.New("separator and decimal cannot be empty; leave them out to have them worked out")
	case c.Has("header_line"):
		if format.HeaderLine = c.Int("header_line"); format.HeaderLine < 1 {
			return format, fmt.Errorf("header_line counts from 1, so it cannot be %d", format.HeaderLine)
		}
	}
	if format.MissingValues, err = optionalWords(c, "missing_values"); err != nil {
		return format, err
	}
	if format.Names, err = csvNames(c); err != nil {
		return format, err
	}
	format.MissingText, err = optionalWords(c, "missing_text")
	return format, err
}

// csvNames tells an empty List from one that was left out.
func csvNames(c *builtin.Call) ([]string, error) {
	names, err := OptionalStrings(c, "names")
	if names == nil && c.Has("names") {
		names = []string{}
	}
	return names, err
}

// optionalWords gives nil for an argument that was left out, and numbers as they print.
func optionalWords(c *builtin.Call, parameter builtin.ParamName) ([]string, error) {
	if !c.Has(parameter) {
		return nil, nil
	}
	const bytesPerWord = 128 // in a list and two sets
	words := []string{}
	for _, item := range c.List(parameter).Items().All() {
		if _, isNumber := item.Number(); !isNumber && item.Type() != builtin.StringType {
			return nil, fmt.Errorf("%s must hold Strings or numbers, not a %s", parameter, item.Type())
		}
		word, err := c.Text(item)
		if err := cmp.Or(err, c.Reserve(bytesPerWord+len(word)), c.Interrupted()); err != nil {
			return nil, err
		}
		words = append(words, word)
	}
	return words, nil
}

// OptionalStrings gives the column names in an argument, or nil if it was left out.
func OptionalStrings(c *builtin.Call, parameter builtin.ParamName) ([]string, error) {
	if !c.Has(parameter) {
		return nil, nil
	}
	texts, err := c.List(parameter).Strings(c)
	if err != nil {
		return nil, fmt.Errorf("%s must be a List of column names: %w", parameter, err)
	}
	return texts, nil
}
