// Package core has what needs no import: print, conversions, Strings, containers, Bytes, Dates and Times.
package core

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"aner-kernel/internal/kernels"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/stdlib/host"
)

// maxMessageBytes is how much an error keeps of a program's own message.
const maxMessageBytes = 16 << 10

// Module gives the types and the builtins.
func Module() builtin.Module {
	return builtin.Module{
		Types:         []*builtin.Type{host.BytesType, host.DateType, host.TimeType},
		Aliases:       aliases(),
		Pure:          true,
		Unimplemented: []string{"ndarray", "geo", "plot", "llm"},
		Records: slices.Concat(
			functions(), conversionRecords(),
			stringSearchRecords(), stringEditRecords(), listItemRecords(), listWholeRecords(), derivedListRecords(), orderRecords(), sumRecords(),
			dictionaryRecords(),
			resultRecords(), bytesRecords(), dateRecords(), timeRecords(), layoutRecords(), unicodeRecords(),
		),
	}
}

// aliases is generous, because Aner fixes the order of these parameters but not what they are called.
func aliases() map[string][]string {
	return map[string][]string{
		"a":         {"dividend", "numerator", "left", "lhs", "x"},
		"b":         {"divisor", "denominator", "right", "rhs", "y"},
		"end":       {"stop", "to", "b"},
		"error":     {"message", "value", "e"},
		"index":     {"position", "i"},
		"key":       {"name"},
		"n":         {"value", "x"},
		"new":       {"replacement", "to", "with"},
		"old":       {"pattern", "needle", "search", "target", "from"},
		"other":     {"text", "value"},
		"prefix":    {"text", "value"},
		"separator": {"delimiter", "sep"},
		"start":     {"begin", "from", "a"},
		"suffix":    {"text", "value"},
		"text":      {"needle", "substring", "pattern", "value", "x"},
		"value":     {"item", "element", "v", "x"},
		"values":    {"list", "items", "bytes"},
		"x":         {"value", "text", "n"},
	}
}

func functions() []builtin.Record {
	return []builtin.Record{{
		Signature: "print(x: ...Any)",
		Help:      "Prints its arguments, joined by spaces, and ends the line.",
		Example:   `print("a third is", 1 / 3)`,
		Impure:    true,
		Run:       printValues,
	}, {
		Signature: "assert(condition: Bool)\nassert(condition: Bool, message: String)",
		Help:      "Stops the run with an error unless the condition holds.",
		Example:   `assert(1 + 1 == 2, "arithmetic is broken")`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			switch {
			case c.Bool("condition"):
				return builtin.Unit, nil
			case !c.Has("message"):
				return builtin.Unit, errors.New("assertion failed")
			}
			return builtin.Unit, errors.New("assertion failed: " + builtin.Shorten(c.Str("message"), maxMessageBytes))
		},
	}, {
		Signature: "integer_div(a: Int64, b: Int64) -> Int64",
		Help:      "Divides two integers and truncates toward zero. The operator / gives a Float64.",
		Example:   "print(integer_div(7, 2))",
		Lower:     builtin.Applying(kernels.Divide),
		Run: func(c *builtin.Call) (builtin.Value, error) {
			a, b := c.Int64("a"), c.Int64("b")
			if b == 0 {
				return builtin.Value{}, fmt.Errorf("division by zero: integer_div(%d, 0)", a)
			}
			if a == math.MinInt64 && b == -1 {
				return builtin.Value{}, fmt.Errorf("integer overflow: integer_div(%d, -1) does not fit in an Int64", a)
			}
			return builtin.Int(a / b), nil
		},
	}}
}

func printValues(c *builtin.Call) (builtin.Value, error) {
	line, err := joinValues(c, builtin.ItemsOf(c.Rest()), " ", "\n")
	if err != nil {
		return builtin.Unit, err
	}
	for chunk := range builtin.Chunks(line.Str()) {
		if err := c.Interrupted(); err != nil {
			return builtin.Unit, err
		}
		host.EnvOf(c).Print(chunk)
	}
	return builtin.Unit, nil
}

// joinValues makes one String of the texts of values.
func joinValues(c *builtin.Call, values *builtin.Items, separator, ending string) (builtin.Value, error) {
	joined := c.NewBuilder()
	for i := 0; i < values.Len() && joined.Err() == nil; i++ {
		text, err := c.Text(values.At(i))
		if err != nil {
			return builtin.Value{}, err
		}
		if i > 0 {
			joined.Write(separator)
		}
		joined.Write(text)
	}
	joined.Write(ending)
	return joined.Finish()
}

// indexArg gives the argument index if it is below length. The container is named as in "a List".
func indexArg(c *builtin.Call, length int, container string) (int, error) {
	index := c.Int("index")
	return index, builtin.CheckIndex(int64(index), length, container)
}

func sliceArgs(c *builtin.Call, length int) (start, end int, err error) {
	if start, end = c.Int("start"), c.Int("end"); start < 0 || start > end || end > length {
		err = fmt.Errorf("slice(%d, %d) is out of range for %s of length %d; it needs 0 <= start <= end <= %[4]d",
			start, end, c.Receiver().Type().WithArticle(), length)
	}
	return start, end, err
}
