package frame

import (
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A numbering numbers the distinct keys of some columns from 0, in the order in which they first appear. Groups, joins
// and unique rest on it.
//
// It is a hash table with linear probing. All threads look rows up in the table as it stands, a column at a time, and
// then one adds those that were not found, in order. So the numbers depend on neither threads nor batches.
type numbering struct {
	Env
	count int
	keys  []*Column // of each number
	slots []keySlot // a power of two of them

	numbers []int32
	hashes  []uint64 // of the stretch that is being added
	fresh   []int32  // its rows that have a new key, which keys does not have yet
}

// A keySlot is the only one with its hash. A key whose hash is taken by another moves on to the next hash.
type keySlot struct {
	hash   uint64
	number int32 // 1 + the key's, or 0 in a free slot
}

// start takes the names and types of the keys, if it has none yet.
func (n *numbering) start(like []*Column) error {
	if n.slots != nil {
		return nil
	}
	n.slots = make([]keySlot, 16)
	for _, c := range like {
		n.keys = append(n.keys, &Column{Name: c.Name, Type: c.Type})
	}
	return n.Budget.Reserve(len(like) * ColumnBytes)
}

// add numbers the rows. A missing cell is a key like any other. The result lasts until the next call.
func (n *numbering) add(keys []*Column, rows int) ([]int32, error) {
	if err := extend(n.Env, &n.numbers, rows); err != nil || len(keys) == 0 {
		n.count = min(n.count+rows, 1)
		return n.numbers[:min(rows, len(n.numbers))], err
	}
	if err := n.start(keys); err != nil {
		return nil, err
	}
	// The stretches grow, since the early rows are mostly new and the later ones mostly known.
	const longest = 32 * rowsPerTask
	for start, end := 0, 0; start < rows; start = end {
		end = min(rows, start+min(max(rowsPerTask, 4*len(n.hashes)), longest))
		if err := n.addStretch(keys, start, n.numbers[start:end]); err != nil {
			return nil, err
		}
	}
	return n.numbers[:rows], nil
}

func (n *numbering) addStretch(keys []*Column, start int, numbers []int32) error {
	if err := extend(n.Env, &n.hashes, len(numbers)); err != nil {
		return err
	}
	n.fresh = n.fresh[:0]
	err := n.eachPart(len(numbers), func(from, to int) { n.lookUp(keys, start+from, n.hashes[from:to], numbers[from:to]) })
	if err != nil || !slices.Contains(numbers, noRow) {
		return err
	}
	if err := n.Budget.Reserve(4 * max(0, len(numbers)-cap(n.fresh))); err != nil {
		return err
	}
	for i, number := range numbers {
		if number != noRow {
			continue
		}
		if err := n.makeRoom(); err != nil {
			return err
		}
		slot, hash := n.slotOfRow(keys, start+i, n.hashes[i])
		if slot.number == 0 {
			n.count, n.fresh = n.count+1, append(n.fresh, int32(start+i))
			*slot = keySlot{hash, int32(n.count)}
		}
		numbers[i] = slot.number - 1
	}
	return n.keepFresh(keys)
}

// keepFresh copies the new keys, since their batch will go.
func (n *numbering) keepFresh(keys []*Column) error {
	known := n.count - len(n.fresh)
	for i, c := range keys {
		kept := n.keys[i]
		if err := c.Type.storage.extend(n.Env, kept, n.count); err != nil {
			return err
		}
		c.Type.storage.gather(kept, known, c, n.fresh)
		for j := 0; len(c.Missing) > 0 && j < len(n.fresh); j++ {
			if c.IsMissing(int(n.fresh[j])) {
				kept.MarkMissing(known + j)
			}
		}
	}
	n.fresh = n.fresh[:0]
	return nil
}

// find gives noRow for a key that was never added, or that has a missing cell. The result lasts as add's does.
func (n *numbering) find(keys []*Column, rows int) ([]int32, error) {
	if err := extend(n.Env, &n.numbers, rows); err != nil {
		return nil, err
	}
	return n.numbers[:rows], n.eachPart(rows, func(start, end int) {
		var hashes [rowsPerTask]uint64
		n.lookUp(keys, start, hashes[:end-start], n.numbers[start:end])
		for _, c := range keys {
			for i, missing := range c.flagsOf(start, end) {
				if missing {
					n.numbers[start+i] = noRow
				}
			}
		}
	})
}

// lookUp hashes the rows from start on, and gives their numbers, or noRow.
func (n *numbering) lookUp(keys []*Column, start int, hashes []uint64, numbers []int32) {
	fill(hashes, hashStart)
	for _, c := range keys {
		mixIn(hashes, c, start)
	}
	for i, hash := range hashes {
		numbers[i] = slotOf(n.slots, hash).number - 1
	}
	if c := keys[0]; len(keys) == 1 && c.Type != String && len(c.Missing)+len(n.keys[0].Missing) == 0 {
		return // the hash of one number loses nothing
	}
	for k, c := range keys {
		if !c.Type.storage.agree(c, start, n.keys[k], numbers) {
			for i, hash := range hashes {
				slot, _ := n.slotOfRow(keys, start+i, hash)
				numbers[i] = slot.number - 1
			}
			return
		}
	}
}

// slotOf gives the slot that has the hash, or the free one where it belongs.
func slotOf(slots []keySlot, hash uint64) *keySlot {
	for i, _ := bits.Mul64(hash, uint64(len(slots))); ; i = (i + 1) & uint64(len(slots)-1) {
		if slot := &slots[i]; slot.hash == hash || slot.number == 0 {
			return slot
		}
	}
}

// slotOfRow also compares the cells, and gives the hash that the row ends up with.
func (n *numbering) slotOfRow(keys []*Column, row int, hash uint64) (*keySlot, uint64) {
	for ; ; hash = scramble(hash + 1) {
		if slot := slotOf(n.slots, hash); slot.number == 0 || n.isKey(slot.number-1, keys, row) {
			return slot, hash
		}
	}
}

func (n *numbering) isKey(number int32, keys []*Column, row int) bool {
	known, place := n.keys, int(number)
	if i := place - (n.count - len(n.fresh)); i >= 0 {
		known, place = keys, int(n.fresh[i])
	}
	for k, c := range keys {
		if c.IsMissing(row) != known[k].IsMissing(place) || !c.Type.storage.equal(c, row, known[k], place) {
			return false
		}
	}
	return true
}

// makeRoom keeps a table sparse while it fits the cache, where a collision costs more than its size does.
func (n *numbering) makeRoom() error {
	const sparseSlots = 1 << 14
	if n.count*2 < len(n.slots) && (len(n.slots) >= sparseSlots || n.count*8 < len(n.slots)) {
		return nil
	}
	slots, err := allocate[keySlot](n.Env, 2*len(n.slots))
	if err != nil {
		return err
	}
	for _, slot := range n.slots {
		if slot.number != 0 {
			*slotOf(slots, slot.hash) = slot
		}
	}
	n.slots = slots
	return checkRows(len(slots) / 2)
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

// The seeds change only the time that a numbering takes.
var hashStart, textSeed = rand.Uint64(), maphash.MakeSeed()

// scramble is one to one, and leaves no pattern in the high bits.
func scramble(key uint64) uint64 {
	key *= 0x9E3779B97F4A7C15
	return (key ^ key>>32) * 0xD6E8FEB86659FD93
}

// mixIn adds a column's cells, from start on, to the hashes of their rows.
func mixIn(hashes []uint64, c *Column, start int) {
	end := start + len(hashes)
	switch c.Type {
	case String:
		for i, text := range c.Texts[start:end] {
			hashes[i] = scramble(hashes[i]) ^ maphash.String(textSeed, text)
		}
	case Float64:
		for i, x := range c.Numbers[start:end] {
			hashes[i] = scramble(hashes[i] ^ math.Float64bits(x+0)) // -0 + 0 is 0
		}
	default:
		for i, key := range c.Integers[start:end] {
			hashes[i] = scramble(hashes[i] ^ uint64(key))
		}
	}
	for i, missing := range c.flagsOf(start, end) {
		hashes[i] ^= uint64(-truthOf(missing))
	}
}
