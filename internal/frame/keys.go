package frame

import (
	"hash/maphash"
	"math"
	"math/bits"
	"slices"

	"aner-kernel/internal/memory"
)

// A numbering numbers the distinct keys of one or more columns from 0, in the order in which they first appear. Groups,
// joins and unique rest on it.
//
// All threads look rows up in the table as it stands, and then one adds those that were not found, in order. So the
// numbers depend on neither threads nor batches. Several columns are numbered one by one, and then their pairs of
// numbers are.
type numbering struct {
	Env
	tables  []keyTable // the first column's, and then two for each further one: its own, and that of the pairs
	numbers []int32
	count   int
}

// add numbers the rows. A missing cell is a key like any other. The result lasts until the next call.
func (n *numbering) add(keys []*Column, rows int) ([]int32, error) {
	numbers, err := n.resolve(keys, rows, (*keyTable).add)
	if n.count = min(n.count+rows, 1); len(keys) > 0 && err == nil {
		n.count = n.tables[len(n.tables)-1].count
	}
	return numbers, err
}

// find gives noRow for a key that was never added, or that has a missing cell.
func (n *numbering) find(keys []*Column, rows int) ([]int32, error) {
	return n.resolve(keys, rows, func(t *keyTable, e Env, c *Column, numbers []int32) error {
		return e.eachPart(rows, func(start, end int) { t.find(c, start, numbers[start:end], noRow) })
	})
}

func (n *numbering) resolve(keys []*Column, rows int, number func(*keyTable, Env, *Column, []int32) error) (
	numbers []int32, err error,
) {
	if len(n.numbers) < rows {
		if n.numbers, err = allocate[int32](n.Env, rows); err != nil {
			return nil, err
		}
	}
	numbers = n.numbers[:rows]
	if len(keys) == 0 {
		return numbers, nil
	}
	if n.tables == nil {
		if n.tables, err = allocate[keyTable](n.Env, 2*len(keys)-1); err != nil {
			return nil, err
		}
	}
	if err := number(&n.tables[0], n.Env, keys[0], numbers); err != nil || len(keys) == 1 {
		return numbers, err
	}
	pairs, err := n.newColumn(Int64, rows)
	if err != nil {
		return nil, err
	}
	for i, key := range keys[1:] {
		for row, earlier := range numbers {
			pairs.Integers[row] = int64(earlier) << 32
		}
		if err := number(&n.tables[2*i+1], n.Env, key, numbers); err != nil {
			return nil, err
		}
		for row, own := range numbers {
			pairs.Integers[row] |= int64(own) // negative, and so never found, if either is noRow
		}
		if err := number(&n.tables[2*i+2], n.Env, pairs, numbers); err != nil {
			return nil, err
		}
	}
	return numbers, nil
}

// firstRows lists the rows at which the numbers from known on first appear.
func (n *numbering) firstRows(numbers []int32, known int) ([]int32, error) {
	rows, err := allocate[int32](n.Env, n.count-known)
	for row, found := 0, 0; found < len(rows); row++ {
		if int(numbers[row]) == known+found {
			rows[found] = int32(row)
			found++
		}
	}
	return rows, err
}

// A keyTable is a hash table with linear probing, for the cells of one column.
type keyTable struct {
	slots   []keySlot // a power of two of them
	texts   []string  // by number. Other keys are told apart by their hash alone, which loses nothing.
	count   int
	missing int32 // 1 + the number of a missing cell, or 0
}

type keySlot struct {
	hash   uint64
	number int32 // 1 + the key's, or 0 in a free slot
}

var textSeed = maphash.MakeSeed()

// scramble is one to one, and leaves no pattern in the high bits.
func scramble(key uint64) uint64 {
	key *= 0x9E3779B97F4A7C15
	return (key ^ key>>32) * 0xD6E8FEB86659FD93
}

func hashNumber(x float64) uint64 { return scramble(math.Float64bits(x + 0)) } // -0 + 0 is 0

func hashOf(c *Column, row int) uint64 {
	switch c.Type {
	case String:
		return maphash.String(textSeed, c.Texts[row])
	case Float64:
		return hashNumber(c.Numbers[row])
	}
	return scramble(uint64(c.Integers[row]))
}

// slotOf gives the slot that has the hash, or the free one where it belongs.
func slotOf(slots []keySlot, hash uint64) *keySlot {
	for i, _ := bits.Mul64(hash, uint64(len(slots))); ; i = (i + 1) & uint64(len(slots)-1) {
		if slot := &slots[i]; slot.hash == hash || slot.number == 0 {
			return slot
		}
	}
}

// slotOfText also compares the texts. One whose hash is taken moves on to another hash.
func (t *keyTable) slotOfText(text string, hash uint64) (*keySlot, uint64) {
	for ; ; hash = scramble(hash + 1) {
		if slot := slotOf(t.slots, hash); slot.number == 0 || t.texts[slot.number-1] == text {
			return slot, hash
		}
	}
}

// find looks up the cells from start on, and gives ofMissing for a missing one.
func (t *keyTable) find(c *Column, start int, numbers []int32, ofMissing int32) {
	switch slots, end := t.slots, start+len(numbers); {
	case slots == nil:
		fill(numbers, noRow)
	case c.Type == String:
		for i, text := range c.Texts[start:end] {
			slot, _ := t.slotOfText(text, maphash.String(textSeed, text))
			numbers[i] = slot.number - 1
		}
	case c.Type == Float64:
		for i, x := range c.Numbers[start:end] {
			numbers[i] = slotOf(slots, hashNumber(x)).number - 1
		}
	default:
		for i, key := range c.Integers[start:end] {
			numbers[i] = slotOf(slots, scramble(uint64(key))).number - 1
		}
	}
	for i, missing := range c.flagsOf(start, start+len(numbers)) {
		if missing {
			numbers[i] = ofMissing
		}
	}
}

// add works in growing stretches, since the early rows are mostly new and the later ones mostly known.
func (t *keyTable) add(e Env, c *Column, numbers []int32) error {
	const longest = 64 * rowsPerTask
	for start, length := 0, 0; start < len(numbers); start += length {
		length = min(max(rowsPerTask, 4*start, 4*t.count), longest, len(numbers)-start)
		if t.count > 0 && start == 0 {
			length = min(longest, len(numbers))
		}
		stretch := numbers[start : start+length]
		err := e.eachPart(length, func(from, to int) { t.find(c, start+from, stretch[from:to], t.missing-1) })
		if err != nil {
			return err
		}
		first := slices.Index(stretch, noRow)
		for i := first; first >= 0 && i < length; i++ {
			if stretch[i] == noRow {
				if stretch[i], err = t.insert(e, c, start+i); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (t *keyTable) insert(e Env, c *Column, row int) (number int32, err error) {
	if err := t.makeRoom(e); err != nil {
		return 0, err
	}
	var text string
	found := &t.missing
	if !c.IsMissing(row) {
		hash := hashOf(c, row)
		slot := slotOf(t.slots, hash)
		if c.Type == String {
			text = c.Texts[row]
			slot, hash = t.slotOfText(text, hash)
		}
		slot.hash, found = hash, &slot.number
	}
	if *found == 0 {
		t.count++
		if *found = int32(t.count); c.Type == String {
			t.texts, err = memory.Append(e.Budget, t.texts, text)
		}
	}
	return *found - 1, err
}

// makeRoom keeps a table sparse while it fits the cache, where a collision costs more than its size does.
func (t *keyTable) makeRoom(e Env) error {
	const sparseSlots = 1 << 14
	if t.count*2 < len(t.slots) && (len(t.slots) >= sparseSlots || t.count*8 < len(t.slots)) {
		return nil
	}
	slots, err := allocate[keySlot](e, max(16, 2*len(t.slots)))
	if err != nil {
		return err
	}
	for _, slot := range t.slots {
		if slot.number != 0 {
			*slotOf(slots, slot.hash) = slot
		}
	}
	t.slots = slots
	return checkRows(t.count + 1)
}

// members lists the rows of each group, in order: those of group g are rows[starts[g]:starts[g+1]].
type members struct{ starts, rows []int32 }

func (m members) of(group int32) []int32 { return m.rows[m.starts[group]:m.starts[group+1]] }

func (e Env) membersOf(groups []int32, count int) (members, error) {
	rows, starts, err := byGroup(e, groups, count, func(row int) int32 { return int32(row) })
	return members{starts, rows}, err
}

// byGroup sorts what item gives for each row by the row's group, and says where each group starts.
func byGroup[T any](e Env, groups []int32, count int, item func(row int) T) (items []T, starts []int32, err error) {
	if starts, err = allocate[int32](e, count+2); err != nil {
		return nil, nil, err
	}
	if items, err = allocate[T](e, len(groups)); err != nil {
		return nil, nil, err
	}
	for _, group := range groups {
		starts[int(group)+2]++
	}
	for group := range count {
		starts[group+2] += starts[group+1]
	}
	next := starts[1:]
	return items, starts[:count+1], e.inOrder(len(groups), func(start, end int) error {
		for row := start; row < end; row++ {
			items[next[groups[row]]] = item(row)
			next[groups[row]]++
		}
		return nil
	})
}
