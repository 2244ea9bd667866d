// Package csv reads and writes tables as CSV.
//
// There are two ways in, over one tokenizer. Open and Read work out the form of a file as people save it (encoding,
// separator, header line, number style) and infer each column's type. Scan takes a schema and guesses nothing.
package csv

import (
	"fmt"
	"maps"
)

// A Format settles what a file leaves in doubt. Its zero value has everything worked out from the file.
type Format struct {
	Separator     string
	Decimal       string   // "." or ","
	MissingValues []string // what is missing in a column of numbers, besides an empty cell; nil for the usual words
	HeaderLine    int      // from 1
	Encoding      string   // a WHATWG label
	MissingText   []string // what is missing in a column of text, besides an empty cell
	KeepEmptyRows bool     // a row with no value is a row of missing cells
	Verbatim      bool     // text keeps its spaces, and no line or column is taken for something else than data
	Names         []string // of the columns; the file then has no header, or they replace the one at HeaderLine
}

func (f Format) check() error {
	switch {
	case len(f.Separator) > 1 || f.Separator != "" && !canSeparate(f.Separator[0]):
		return fmt.Errorf(`separator must be one character such as ",", ";", "|" or "\t", not %q`, f.Separator)
	case f.Decimal != "" && f.Decimal != "." && f.Decimal != ",":
		return fmt.Errorf(`decimal must be "." or ",", not %q`, f.Decimal)
	case f.HeaderLine < 0:
		return fmt.Errorf("header_line counts from 1, so it cannot be %d", f.HeaderLine)
	}
	return checkNames(f.Names)
}

// given lists the settings that were not left to be worked out.
func (f Format) given() map[string]any {
	given := map[string]any{
		"separator": f.Separator, "decimal": f.Decimal, "header_line": f.HeaderLine,
		"encoding": f.Encoding, "keep_empty_rows": f.KeepEmptyRows, "verbatim": f.Verbatim,
	}
	maps.DeleteFunc(given, func(_ string, value any) bool { return value == "" || value == 0 || value == false })
	if f.MissingValues != nil {
		given["missing_values"] = f.MissingValues
	}
	if f.MissingText != nil {
		given["missing_text"] = f.MissingText
	}
	if f.Names != nil {
		given["names"] = f.Names
	}
	return given
}
