package core

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/stdlib/host"
)

const orderRule = "only numbers, only Strings, only Dates or only Times, or else Bools or tuples of these"

func orderRecords() []builtin.Record {
	extreme := func(name, which string, sign int) builtin.Record {
		return builtin.Record{
			Signature: "List." + name + "() -> Item",
			Help:      "Gives the " + which + " item in the order of sort, or nan if there is one. The List must not be empty.",
			Example:   "print(List(3, 1.5, 2)." + name + "())",
			Check:     hasOrder,
			Run:       func(c *builtin.Call) (builtin.Value, error) { return listExtreme(c, sign) },
		}
	}
	return []builtin.Record{{
		Signature: "List.sort()",
		Help:      "Sorts a List in place, ascending, with nan last. It must hold " + orderRule + ".",
		Example:   "let scores = List(3, 1.5, 2)\nscores.sort()\nprint(scores)",
		Check:     hasOrder,
		Run:       listSort,
	}, {
		Signature: `List.sorted(descending: Bool = false) -> List<Item>
			List.sorted(by: fn(Item) -> T, descending: Bool = false) -> List<Item>`,
		Help:    "Gives a new List in the order of the items, or of what by gives for each. Equal ones keep their order.",
		Example: `print(List("fig", "apple", "yam").sorted(by: fn(word) => word.len(), descending: true))`,
		Check:   hasOrder,
		Run:     listSorted,
	}, extreme("min", "least", -1), extreme("max", "greatest", 1)}
}

func hasOrder(args []*builtin.Type) error {
	key := args[0].Last()
	if len(args) > 1 && args[1].Kind() == builtin.FunctionKind {
		key = args[1].Last()
	}
	if !isOrdered(key) {
		return fmt.Errorf("%s has no order; use sorted(by: fn(item) => …) with a number, a String, a Date, a Time "+
			"or a tuple of these", key.WithArticle())
	}
	return nil
}

func isOrdered(t *builtin.Type) bool {
	switch t.Kind() {
	case builtin.IntKind, builtin.FloatKind, builtin.BoolKind, builtin.StringKind, builtin.AnyKind:
		return true
	case builtin.TupleKind:
		return !slices.ContainsFunc(t.Parts(), func(part *builtin.Type) bool { return !isOrdered(part) })
	}
	return t == host.DateType || t == host.TimeType
}

// inOneOrder reports whether two values can be sorted among each other.
func inOneOrder(a, b builtin.Value) bool {
	_, isNumber := a.Number()
	if _, both := b.Number(); isNumber && both {
		return true
	}
	return a.Type() == b.Type() && isOrdered(a.Type()) && slices.EqualFunc(a.Parts(), b.Parts(), inOneOrder)
}

// maxOrderedParts bounds a tuple with those inside it, since a dynamic part can nest without end, and twice over at
// each level.
const maxOrderedParts = 1000

// roomAfter takes the parts of a tuple from room, and stops below 0.
func roomAfter(v builtin.Value, room int) int {
	for i := 0; v.Type().Kind() == builtin.TupleKind && i < len(v.Parts()) && room >= 0; i++ {
		room = roomAfter(v.Parts()[i], room-1)
	}
	return room
}

func checkOrder(c *builtin.Call, items *builtin.Items, noun string) error {
	if items.Len() > 0 && roomAfter(items.At(0), maxOrderedParts) < 0 {
		return fmt.Errorf("%s cannot order tuples of more than %d parts, with those of the tuples inside them",
			c.Signature.Name, maxOrderedParts)
	}
	for i, item := range items.All() {
		if err := c.Interrupted(); err != nil {
			return err
		}
		if inOneOrder(items.At(0), item) {
			continue
		}
		found := fmt.Sprintf("%s 0 has type %s", noun, items.At(0).Type())
		if item.Type().Kind() == builtin.TupleKind {
			found = fmt.Sprintf("%s 0 is %s and %[1]s %[3]d is %s", noun, host.Briefly(c, items.At(0)), i, host.Briefly(c, item))
		} else if i > 0 {
			found += fmt.Sprintf(" and %s %d has type %s", noun, i, item.Type())
		}
		return fmt.Errorf("%s needs a List of %s, but %s", c.Signature.Name, orderRule, found)
	}
	return nil
}

// compare orders two values that are in one order.
func compare(a, b builtin.Value) int {
	switch a.Type().Kind() {
	case builtin.StringKind:
		return strings.Compare(a.Str(), b.Str())
	case builtin.BoolKind:
		return cmp.Compare(a.Bits(), b.Bits())
	case builtin.TupleKind:
		return slices.CompareFunc(a.Parts(), b.Parts(), compare)
	case builtin.HostKind:
		return cmp.Compare(timeOf(a), timeOf(b))
	}
	return builtin.CompareNumbers(a, b)
}

func isNaN(v builtin.Value) bool { return v.Type() == builtin.FloatType && math.IsNaN(v.Float()) }

func listSort(c *builtin.Call) (builtin.Value, error) {
	list := c.Receiver().List()
	if err := cmp.Or(list.Writable(), checkOrder(c, list.Items(), "item")); err != nil {
		return builtin.Unit, err
	}
	return builtin.Unit, list.Sort(c, compare)
}

func listSorted(c *builtin.Call) (builtin.Value, error) {
	keyList, noun, err := c.Receiver(), "item", error(nil)
	if c.Has("by") {
		keyList, err = eachItem(c, func(item builtin.Value) (builtin.Value, error) { return c.Invoke("by", item) })
		if noun = "key"; err != nil {
			return builtin.Value{}, err
		}
		defer keyList.Release()
	}
	keys, items, descending := keyList.List().Items(), c.Receiver().List().Items(), c.Bool("descending")
	if err := cmp.Or(checkOrder(c, keys, noun), c.Reserve(keys.Len()*bits.UintSize/8)); err != nil {
		return builtin.Value{}, err
	}
	order := make([]int, keys.Len())
	for i := range order {
		order[i] = i
	}
	if err := builtin.Sort(c, order, func(i, j int) int {
		a, b := keys.At(i), keys.At(j)
		sign := compare(a, b)
		if descending && !isNaN(a) && !isNaN(b) {
			sign = -sign
		}
		return cmp.Or(sign, i-j)
	}); err != nil {
		return builtin.Value{}, err
	}
	return c.Generate(len(order), func(i int) (builtin.Value, error) { return items.At(order[i]).Retain(), nil })
}

func listExtreme(c *builtin.Call, sign int) (builtin.Value, error) {
	items := c.Receiver().List().Items()
	if items.Len() == 0 {
		return builtin.Value{}, errors.New("an empty List has no " + c.Signature.Name)
	}
	if err := checkOrder(c, items, "item"); err != nil {
		return builtin.Value{}, err
	}
	best := items.At(0)
	for _, item := range items.All() {
		if isNaN(item) {
			return item, nil
		} else if sign*compare(item, best) > 0 {
			best = item
		}
	}
	return best.Retain(), nil
}
