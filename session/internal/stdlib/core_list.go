package stdlib

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"aner-kernel/session/internal/lang/builtin"
)

func listItemRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "List(items: ...Any) -> List",
		Help:      "Makes a List of its arguments, which may have different types.",
		Example:   `print(List(1, 2.5, "three"))`,
		Run:       func(c *builtin.Call) (builtin.Value, error) { return c.NewList(slices.Clone(c.Args)) },
	}, {
		Signature: "List.get(index: Int64) -> Any",
		Help:      "Gives the item at an index, counted from 0, as a dynamic value for cast<T>(…) to unwrap.",
		Example:   "print(cast<Int64>(List(10, 20).get(1)) + 1)",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			items := c.List(0).Items()
			i, err := indexArg(c, len(items), "a List")
			if err != nil {
				return builtin.Value{}, err
			}
			return items[i].Retain(), nil
		},
	}, {
		Signature: "List.set(index: Int64, value: Any)",
		Help:      "Replaces the item at an index.",
		Example:   "let scores = List(1, 2)\nscores.set(0, 5)\nprint(scores)",
		Run:       listSet,
	}, {
		Signature: "List.append(value: Any)",
		Help:      "Adds an item at the end.",
		Example:   "let scores = List()\nscores.append(0.5)\nprint(scores)",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return builtin.Unit, c.List(0).Append(c, c.Args[1])
		},
	}, {
		Signature: "List.pop() -> Any",
		Help:      "Removes the last item, and gives it as a dynamic value.",
		Example:   "print(List(1, 2, 3).pop())",
		Run:       listPop,
	}}
}

func listWholeRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "List.len() -> Int64",
		Help:      "Gives the number of items.",
		Example:   "print(List(1, 2, 3).len())",
		Run:       func(c *builtin.Call) (builtin.Value, error) { return builtin.Int(c.List(0).Len()), nil },
	}, {
		Signature: "List.sort()",
		Help:      "Sorts a List of only numbers, only Strings or only Dates in place, ascending, with nan last.",
		Example:   "let scores = List(3, 1.5, 2)\nscores.sort()\nprint(scores)",
		Run:       listSort,
	}, {
		Signature: "List.contains(value: Any) -> Bool",
		Help:      "Reports whether an item equals the value. A List, a Dictionary or a Tensor equals only itself.",
		Example:   `print(List(1, "two").contains("two"))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			matches := func(item builtin.Value) bool { return sameValue(item, c.Args[1]) }
			return builtin.Bool(slices.ContainsFunc(c.List(0).Items(), matches)), nil
		},
	}, {
		Signature: "List.join(separator: String) -> String",
		Help:      "Gives the items as print shows them, with the separator between them.",
		Example:   `print(List("a", 1, 2.5).join(","))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			text, err := joinValues(c, c.List(0).Items(), c.Str(1), "")
			return builtin.String(text), err
		},
	}}
}

func listSet(c *builtin.Call) (builtin.Value, error) {
	items, err := c.List(0).Edit(c)
	if err != nil {
		return builtin.Unit, err
	}
	i, err := indexArg(c, len(items), "a List")
	if err == nil {
		items[i] = c.Args[2].Retain()
	}
	return builtin.Unit, err
}

func listPop(c *builtin.Call) (builtin.Value, error) {
	items := c.List(0).Items()
	if len(items) == 0 {
		return builtin.Value{}, errors.New("cannot pop from an empty List")
	}
	last := items[len(items)-1]
	if err := c.List(0).Truncate(c, len(items)-1); err != nil {
		return builtin.Value{}, err
	}
	return last.Retain(), nil
}

func sameValue(a, b builtin.Value) bool {
	x, isNumber := a.Number()
	if _, both := b.Number(); isNumber && both {
		return !math.IsNaN(x) && compareNumbers(a, b) == 0
	}
	if a.Type() != b.Type() || a.Bits() != b.Bits() {
		return false
	}
	return a.Type().IsScalar() || reflect.ValueOf(a.Object()).Comparable() && a.Object() == b.Object()
}

// compareNumbers orders two numbers exactly, with nan last.
func compareNumbers(a, b builtin.Value) int {
	x, _ := a.Number()
	y, _ := b.Number()
	if x != y {
		return cmp.Compare(-y, -x) // cmp puts nan first
	}
	if a.Type() == builtin.FloatType && b.Type() == builtin.FloatType {
		return 0
	}
	// Different integers can round to one Float64, which is then whole.
	wholeA, wholeB := a.Int(), b.Int()
	switch {
	case a.Type() == builtin.FloatType && x == 0x1p63:
		return 1
	case b.Type() == builtin.FloatType && y == 0x1p63:
		return -1
	case a.Type() == builtin.FloatType:
		wholeA = int64(x)
	case b.Type() == builtin.FloatType:
		wholeB = int64(y)
	}
	return cmp.Compare(wholeA, wholeB)
}

// orderOf gives the family of values among which v can be sorted, and their order.
func orderOf(v builtin.Value) (*builtin.Type, func(a, b builtin.Value) int) {
	switch v.Type() {
	case builtin.IntType, builtin.FloatType:
		return builtin.FloatType, compareNumbers
	case builtin.StringType:
		return builtin.StringType, func(a, b builtin.Value) int { return strings.Compare(a.Str(), b.Str()) }
	case dateType:
		return dateType, compareDates
	}
	return nil, nil
}

func listSort(c *builtin.Call) (builtin.Value, error) {
	items, err := c.List(0).Edit(c)
	if err != nil || len(items) == 0 {
		return builtin.Unit, err
	}
	family, compare := orderOf(items[0])
	const rule = "sort needs a List of only numbers, only Strings or only Dates"
	if family == nil {
		return builtin.Unit, fmt.Errorf("%s, but item 0 has type %s", rule, items[0].Type())
	}
	for i, item := range items {
		if other, _ := orderOf(item); other != family {
			return builtin.Unit, fmt.Errorf("%s, but item 0 has type %s and item %d has type %s",
				rule, items[0].Type(), i, item.Type())
		}
	}
	// Once interrupted, all items count as equal, which ends the sort quickly and loses none.
	slices.SortFunc(items, func(a, b builtin.Value) int {
		if c.Context.Err() != nil {
			return 0
		}
		return compare(a, b)
	})
	return builtin.Unit, c.Context.Err()
}
