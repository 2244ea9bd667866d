package stdlib

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"aner-kernel/session/internal/lang/builtin"
)

// maxDecimals is the most digits that String(x, decimals:) writes after the point.
const maxDecimals = 100

func coreModules() []builtin.Module {
	return []builtin.Module{{
		Types:         []*builtin.Type{bytesType, dateType},
		Unimplemented: []string{"NDArray", "ndarray", "geo", "plot", "llm"},
		Records: slices.Concat(
			coreFunctions(), conversionRecords(),
			stringSearchRecords(), stringEditRecords(), listItemRecords(), listWholeRecords(), dictionaryRecords(),
			resultRecords(), bytesRecords(), dateRecords(),
		),
	}, mathModule(), timeModule()}
}

func coreFunctions() []builtin.Record {
	return []builtin.Record{{
		Signature: "print(x: ...Any)",
		Help:      "Prints its arguments, joined by spaces, and ends the line.",
		Example:   `print("a third is", 1 / 3)`,
		Run:       printValues,
	}, {
		Signature: "assert(condition: Bool)\nassert(condition: Bool, message: String)",
		Help:      "Stops the run with an error unless the condition holds.",
		Example:   `assert(1 + 1 == 2, "arithmetic is broken")`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			switch {
			case c.Bool(0):
				return builtin.Unit, nil
			case len(c.Args) == 1:
				return builtin.Unit, errors.New("assertion failed")
			}
			return builtin.Unit, errors.New("assertion failed: " + c.Str(1))
		},
	}, {
		Signature: "integer_div(a: Int64, b: Int64) -> Int64",
		Help:      "Divides two integers and truncates toward zero. The operator / gives a Float64.",
		Example:   "print(integer_div(7, 2))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			a, b := c.Int64(0), c.Int64(1)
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
	line, err := joinValues(c, c.Args, " ", "\n")
	if err == nil {
		envOf(c).Print(line)
	}
	return builtin.Unit, err
}

// joinValues joins the texts of values within the memory limit.
func joinValues(c *builtin.Call, values []builtin.Value, separator, ending string) (string, error) {
	var joined strings.Builder
	for i, value := range values {
		text, err := c.Text(value)
		if more := len(separator) + len(text) + len(ending); err == nil && joined.Len()+more > joined.Cap() {
			if err = c.Reserve(2*joined.Cap() + more); err == nil {
				joined.Grow(more)
			}
		}
		if err != nil {
			return "", err
		}
		if err := c.Context.Err(); err != nil {
			return "", err
		}
		if i > 0 {
			joined.WriteString(separator)
		}
		joined.WriteString(text)
	}
	joined.WriteString(ending)
	return joined.String(), nil
}

func conversionRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "String(x: Any) -> String\nString(x: Float64, decimals: Int64) -> String",
		Help:      "Gives a value as print shows it, or a number rounded to so many decimals.",
		Example:   `print("pi is about " + String(22 / 7, decimals: 2))`,
		Run:       convertToString,
	}, {
		Signature: "Float64(n: Float64) -> Float64\nFloat64(text: String) -> Float64",
		Help:      "Widens an Int64 to the nearest Float64, or reads a decimal number from text.",
		Example:   `print(Float64(3), Float64("2.5e3"))`,
		Run:       convertToFloat,
	}, {
		Signature: "Int64(x: Int64) -> Int64\nInt64(x: Float64) -> Int64\nInt64(text: String) -> Int64",
		Help:      "Truncates a number toward zero, or reads a whole number from text.",
		Example:   `print(Int64(-2.9), Int64("42"))`,
		Run:       convertToInt,
	}}
}

func convertToString(c *builtin.Call) (builtin.Value, error) {
	if len(c.Args) == 1 {
		text, err := c.Text(c.Args[0])
		if err == nil && c.Args[0].Type().Kind() == builtin.HostKind {
			err = c.Reserve(len(text))
		}
		return builtin.String(text), err
	}
	x, decimals := c.Float(0), c.Int(1)
	if decimals < 0 || decimals > maxDecimals {
		return builtin.Value{}, fmt.Errorf("String: decimals must be from 0 to %d, but is %d", maxDecimals, decimals)
	}
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return builtin.String(builtin.FormatFloat(x)), nil
	}
	return builtin.String(strconv.FormatFloat(x, 'f', decimals, 64)), nil
}

func convertToFloat(c *builtin.Call) (builtin.Value, error) {
	if c.Args[0].Type() == builtin.FloatType {
		return c.Args[0], nil
	}
	text := strings.TrimSpace(c.Str(0))
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.ContainsAny(text, "xX") {
		return builtin.Value{}, fmt.Errorf("cannot read %s as a Float64", briefly(c, c.Args[0]))
	}
	return builtin.Float(x), nil
}

func convertToInt(c *builtin.Call) (builtin.Value, error) {
	switch c.Args[0].Type() {
	case builtin.FloatType:
		if x := c.Float(0); x >= -0x1p63 && x < 0x1p63 {
			return builtin.Int(int64(x)), nil
		}
		return builtin.Value{}, fmt.Errorf("%s does not fit in an Int64", briefly(c, c.Args[0]))
	case builtin.StringType:
		n, err := strconv.ParseInt(strings.TrimSpace(c.Str(0)), 10, 64)
		if err != nil {
			return builtin.Value{}, fmt.Errorf("cannot read %s as an Int64", briefly(c, c.Args[0]))
		}
		return builtin.Int(n), nil
	}
	return c.Args[0], nil
}

// briefly gives a value for an error message.
func briefly(c *builtin.Call, v builtin.Value) string {
	const shownBytes = 60
	text, err := c.Preview(v, shownBytes)
	if err != nil {
		return v.Type().Name
	}
	return text
}

// indexArg gives a method's first argument if it is an index below length. The container is named as in "a List".
func indexArg(c *builtin.Call, length int, container string) (int, error) {
	index := c.Int(1)
	switch {
	case index >= 0 && index < length:
		return index, nil
	case length == 0:
		return 0, fmt.Errorf("index %d is out of range for %s of length 0", index, container)
	}
	return 0, fmt.Errorf("index %d is out of range for %s of length %d, whose indices are 0 to %d",
		index, container, length, length-1)
}
