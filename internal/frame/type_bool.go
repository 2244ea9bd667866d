package frame

import "strconv"

// Bool is the type of a column of truths, stored as 0 and 1.
var Bool = &Type{
	name:    "Bool",
	storage: inIntegers,
	format:  func(c *Column, row int) string { return strconv.FormatBool(c.Integers[row] != 0) },
}
