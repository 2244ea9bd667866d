package builtin

import (
	"fmt"
	"iter"
	"slices"
)

// containerBytes is about what an empty container or one Dictionary entry costs, for the memory limit.
const containerBytes = 96

// A List is a growable sequence of values.
type List struct {
	items []Value
	// private marks a List made by a parallel task. No other task can reach it, and it is the only kind that a task
	// may change.
	private bool
}

// NewList makes a List that takes over the slice, and retains its items.
func (c *Call) NewList(items []Value) (Value, error) {
	if err := c.Reserve(containerBytes + cap(items)*valueBytes); err != nil {
		return Value{}, err
	}
	for _, item := range items {
		item.Retain()
	}
	return ListType.Wrap(&List{items: items, private: c.InTask}), nil
}

// ListOf makes a List from a Go slice, as in ListOf(c, losses, builtin.Float).
func ListOf[T any](c *Call, items []T, wrap func(T) Value) (Value, error) {
	if err := c.Reserve(containerBytes + len(items)*valueBytes); err != nil {
		return Value{}, err
	}
	values := make([]Value, len(items))
	for i, item := range items {
		values[i] = wrap(item).Retain()
	}
	return ListType.Wrap(&List{items: values, private: c.InTask}), nil
}

// Len gives the number of items.
func (l *List) Len() int { return len(l.items) }

// Items gives the items, borrowed and for reading only.
func (l *List) Items() []Value { return l.items }

// Edit gives the items for changing in place. A value stored there must be retained.
func (l *List) Edit(c *Call) ([]Value, error) {
	return l.items, c.checkWritable(l.private, ListType)
}

// Append retains an item and adds it at the end.
func (l *List) Append(c *Call, item Value) error {
	if err := c.checkWritable(l.private, ListType); err != nil {
		return err
	}
	if len(l.items) == cap(l.items) {
		more := max(4, len(l.items)/2)
		if err := c.ReserveValues(len(l.items) + more); err != nil {
			return err
		}
		l.items = slices.Grow(l.items, more)
	}
	l.items = append(l.items, item.Retain())
	return nil
}

// Truncate keeps the first length items.
func (l *List) Truncate(c *Call, length int) error {
	if err := c.checkWritable(l.private, ListType); err != nil {
		return err
	}
	clear(l.items[length:])
	l.items = l.items[:length]
	return nil
}

// Floats gives a List of numbers as a slice. The error names the first item that is not one.
func (l *List) Floats() ([]float64, error) {
	numbers := make([]float64, len(l.items))
	for i, item := range l.items {
		number, ok := item.Number()
		if !ok {
			return nil, fmt.Errorf("the List must hold numbers, but item %d has type %s", i, item.typ)
		}
		numbers[i] = number
	}
	return numbers, nil
}

// Strings gives a List of Strings as a slice. The error names the first item that is not one.
func (l *List) Strings() ([]string, error) {
	texts := make([]string, len(l.items))
	for i, item := range l.items {
		if item.typ != StringType {
			return nil, fmt.Errorf("the List must hold Strings, but item %d has type %s", i, item.typ)
		}
		texts[i] = item.Str()
	}
	return texts, nil
}

// A Dictionary maps Strings to values, and remembers the order in which keys were added.
type Dictionary struct {
	index   map[string]int
	entries []entry // a removed entry stays, with an absent value, until half of them are such
	private bool    // as in List
}

type entry struct {
	key   string
	value Value
}

// NewDictionary makes an empty Dictionary.
func (c *Call) NewDictionary() (Value, error) {
	if err := c.Reserve(containerBytes); err != nil {
		return Value{}, err
	}
	return DictionaryType.Wrap(&Dictionary{index: map[string]int{}, private: c.InTask}), nil
}

// Len gives the number of keys.
func (d *Dictionary) Len() int { return len(d.index) }

// Get gives the value of a key, borrowed.
func (d *Dictionary) Get(key string) (Value, bool) {
	i, ok := d.index[key]
	if !ok {
		return Value{}, false
	}
	return d.entries[i].value, true
}

// All gives the keys and their borrowed values in insertion order.
func (d *Dictionary) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, e := range d.entries {
			if e.value.typ != nil && !yield(e.key, e.value) {
				return
			}
		}
	}
}

// Set retains a value and stores it. A key that is already there keeps its place.
func (d *Dictionary) Set(c *Call, key string, value Value) error {
	if err := c.checkWritable(d.private, DictionaryType); err != nil {
		return err
	}
	if i, ok := d.index[key]; ok {
		d.entries[i].value = value.Retain()
		return nil
	}
	if len(d.entries) == cap(d.entries) {
		more := max(4, len(d.entries)/2)
		if err := c.Reserve((len(d.entries) + more) * containerBytes); err != nil {
			return err
		}
		d.entries = slices.Grow(d.entries, more)
	}
	d.index[key] = len(d.entries)
	d.entries = append(d.entries, entry{key, value.Retain()})
	return nil
}

// Remove deletes a key, and reports whether it was there.
func (d *Dictionary) Remove(c *Call, key string) (bool, error) {
	if err := c.checkWritable(d.private, DictionaryType); err != nil {
		return false, err
	}
	i, ok := d.index[key]
	if !ok {
		return false, nil
	}
	delete(d.index, key)
	d.entries[i] = entry{}
	if len(d.entries) > 2*len(d.index) {
		d.entries = slices.DeleteFunc(d.entries, func(e entry) bool { return e.value.typ == nil })
		for i, e := range d.entries {
			d.index[e.key] = i
		}
	}
	return true, nil
}

func (c *Call) checkWritable(private bool, container *Type) error {
	if private || !c.InTask {
		return nil
	}
	return fmt.Errorf("a parallel task cannot change a %s that existed before the tasks started; "+
		"make a new one inside the task", container)
}

// A Result holds a value or an error.
type Result struct {
	OK    bool
	Value Value // the error, unless OK
}

// Ok makes the successful Result that the call's signature promises, and retains the value.
func (c *Call) Ok(value Value) (Value, error) { return c.newResult(true, value) }

// Err makes the failed Result that the call's signature promises, and retains the error.
func (c *Call) Err(failure Value) (Value, error) { return c.newResult(false, failure) }

func (c *Call) newResult(ok bool, value Value) (Value, error) {
	if err := c.Reserve(containerBytes); err != nil {
		return Value{}, err
	}
	return c.Returns.Wrap(&Result{OK: ok, Value: value.Retain()}), nil
}
