package stdlib

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"aner-kernel/session/internal/lang/builtin"
)

// stringHeaderBytes is what a piece of a String costs besides its text, for the memory limit.
const stringHeaderBytes = 32

func stringSearchRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "String.len() -> Int64",
		Help:      "Gives the number of code points.",
		Example:   `print("naïve".len())`,
		Run:       func(c *builtin.Call) (builtin.Value, error) { return builtin.Int(c.Args[0].CodePoints()), nil },
	}, {
		Signature: "String.find(text: String) -> Int64",
		Help:      "Gives the index at which text first occurs, or -1.",
		Example:   `print("banana".find("na"))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			before, _, found := strings.Cut(c.Str(0), c.Str(1))
			if !found {
				return builtin.Int(-1), nil
			}
			return builtin.Int(utf8.RuneCountInString(before)), nil
		},
	}, {
		Signature: "String.contains(text: String) -> Bool",
		Help:      "Reports whether text occurs in the String.",
		Example:   `print("banana".contains("nan"))`,
		Run:       stringTest(strings.Contains),
	}, {
		Signature: "String.starts_with(prefix: String) -> Bool",
		Help:      "Reports whether the String starts with prefix.",
		Example:   `print("iris.csv".starts_with("iris"))`,
		Run:       stringTest(strings.HasPrefix),
	}, {
		Signature: "String.ends_with(suffix: String) -> Bool",
		Help:      "Reports whether the String ends with suffix.",
		Example:   `print("iris.csv".ends_with(".csv"))`,
		Run:       stringTest(strings.HasSuffix),
	}, {
		Signature: "String.compare(other: String) -> Int64",
		Help:      "Gives -1, 0 or 1 as the String comes before, equals or comes after the other, by code point.",
		Example:   `print("apple".compare("banana"))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return builtin.Int(strings.Compare(c.Str(0), c.Str(1))), nil
		},
	}}
}

func stringTest(test func(s, other string) bool) func(*builtin.Call) (builtin.Value, error) {
	return func(c *builtin.Call) (builtin.Value, error) { return builtin.Bool(test(c.Str(0), c.Str(1))), nil }
}

func stringEditRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "String.get(index: Int64) -> String",
		Help:      "Gives the code point at an index, counted from 0.",
		Example:   `print("naïve".get(2))`,
		Run:       stringGet,
	}, {
		Signature: "String.slice(start: Int64, end: Int64) -> String",
		Help:      "Gives the code points from start up to but not including end.",
		Example:   `print("2001-02-03".slice(0, 4))`,
		Run:       stringSlice,
	}, {
		Signature: "String.split(separator: String) -> List",
		Help:      `Gives the pieces between the separators, empty ones too. The separator "" gives the code points.`,
		Example:   `print("a,,b".split(","))`,
		Run:       stringSplit,
	}, {
		Signature: "String.replace(old: String, new: String) -> String",
		Help:      "Replaces every occurrence of old.",
		Example:   `print("1,000,000".replace(",", ""))`,
		Run:       stringReplace,
	}, {
		Signature: "String.trim() -> String",
		Help:      "Removes the white space at both ends, as Unicode defines it.",
		Example:   `print("  padded \n".trim())`,
		Run:       stringMap(strings.TrimSpace),
	}, {
		Signature: "String.lower() -> String",
		Help:      "Gives the String in lower case.",
		Example:   `print("Setosa".lower())`,
		Run:       stringMap(strings.ToLower),
	}, {
		Signature: "String.upper() -> String",
		Help:      "Gives the String in upper case.",
		Example:   `print("Setosa".upper())`,
		Run:       stringMap(strings.ToUpper),
	}}
}

func stringMap(change func(string) string) func(*builtin.Call) (builtin.Value, error) {
	return func(c *builtin.Call) (builtin.Value, error) {
		if err := c.Reserve(len(c.Str(0))); err != nil {
			return builtin.Value{}, err
		}
		return builtin.String(change(c.Str(0))), nil
	}
}

func stringGet(c *builtin.Call) (builtin.Value, error) {
	i, err := indexArg(c, c.Args[0].CodePoints(), "a String")
	if err != nil {
		return builtin.Value{}, err
	}
	return substring(c, i, i+1)
}

func stringSlice(c *builtin.Call) (builtin.Value, error) {
	start, end, length := c.Int(1), c.Int(2), c.Args[0].CodePoints()
	if start < 0 || start > end || end > length {
		return builtin.Value{}, fmt.Errorf("slice(%d, %d) is out of range for a String of length %d; "+
			"it needs 0 <= start <= end <= %[3]d", start, end, length)
	}
	return substring(c, start, end)
}

// substring copies a range of the receiver's code points, so that a short piece does not keep a long String alive.
func substring(c *builtin.Call, start, end int) (builtin.Value, error) {
	s := c.Str(0)
	if len(s) != c.Args[0].CodePoints() {
		count := end - start
		start = bytesOfCodePoints(s, start)
		end = start + bytesOfCodePoints(s[start:], count)
	}
	if err := c.Reserve(end - start); err != nil {
		return builtin.Value{}, err
	}
	return builtin.String(strings.Clone(s[start:end])), nil
}

// bytesOfCodePoints gives the length of the first count code points of s.
func bytesOfCodePoints(s string, count int) int {
	for offset := range s {
		if count == 0 {
			return offset
		}
		count--
	}
	return len(s)
}

func stringSplit(c *builtin.Call) (builtin.Value, error) {
	if err := c.Reserve((strings.Count(c.Str(0), c.Str(1)) + 1) * stringHeaderBytes); err != nil {
		return builtin.Value{}, err
	}
	return builtin.ListOf(c, strings.Split(c.Str(0), c.Str(1)), builtin.String)
}

func stringReplace(c *builtin.Call) (builtin.Value, error) {
	const beyondAnyMemory = 1 << 60
	s, old, replacement := c.Str(0), c.Str(1), c.Str(2)
	size := float64(len(s)) + float64(strings.Count(s, old))*float64(len(replacement)-len(old))
	if err := c.Reserve(int(min(size, beyondAnyMemory))); err != nil {
		return builtin.Value{}, err
	}
	return builtin.String(strings.ReplaceAll(s, old, replacement)), nil
}
