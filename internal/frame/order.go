package frame

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"aner-kernel/internal/tasks"
)

// A keyedRow is a row with a key that orders as its cell does. The key is in halves, which saves the padding.
type keyedRow struct {
	high, low uint32
	row       int32
}

func (r keyedRow) key() uint64 { return uint64(r.high)<<32 | uint64(r.low) }

// order lists the rows as the keys sort them: stably, and with missing cells last.
func (e Env) order(keys []*Column, descending []bool, count int) ([]int32, error) {
	rows, err := e.rowsFrom(0, count)
	if err != nil {
		return nil, err
	}
	for i, c := range slices.Backward(keys) {
		sorted, err := e.sorted(c, rows, descending[i])
		if err != nil {
			return nil, err
		}
		last := len(rows)
		for j := len(rows) - 1; last > len(sorted); j-- {
			if c.IsMissing(int(rows[j])) {
				last--
				rows[last] = rows[j]
			}
		}
		err = e.eachPart(len(sorted), func(start, end int) {
			for j := start; j < end; j++ {
				rows[j] = sorted[j].row
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// sorted sorts those of the rows whose cell is not missing, stably.
func (e Env) sorted(c *Column, rows []int32, descending bool) (items []keyedRow, err error) {
	if len(c.Missing) > 0 {
		if err := e.Budget.Reserve(4 * len(rows)); err != nil {
			return nil, err
		}
		rows = slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return c.IsMissing(int(row)) })
	}
	keyOf, err := e.sortKeys(c)
	if err != nil {
		return nil, err
	}
	both, err := allocate[keyedRow](e, 2*len(rows))
	if err != nil {
		return nil, err
	}
	items, flip := both[:len(rows)], uint64(-truthOf(descending))
	err = e.eachPart(len(rows), func(start, end int) {
		for i := start; i < end; i++ {
			key := keyOf(rows[i]) ^ flip
			items[i] = keyedRow{uint32(key >> 32), uint32(key), rows[i]}
		}
	})
	if err != nil {
		return nil, err
	}
	return items, e.radixSort(items, both[len(rows):], false)
}

// sortKeys gives whole numbers that order as the cells do. For texts they are ranks, so each is compared only once.
func (e Env) sortKeys(c *Column) (func(row int32) uint64, error) {
	const sign = 1 << 63
	if c.Type == Float64 {
		return func(row int32) uint64 {
			key := math.Float64bits(c.Numbers[row] + 0)
			return key ^ (uint64(int64(key)>>63) | sign)
		}, nil
	}
	if c.Type != String {
		return func(row int32) uint64 { return uint64(c.Integers[row]) ^ sign }, nil
	}
	distinct := numbering{Env: e}
	numbers, err := distinct.add([]*Column{c}, c.Len())
	if err != nil {
		return nil, err
	}
	ranks, err := e.rankTexts(distinct.keys[0].Texts)
	return func(row int32) uint64 { return uint64(ranks[numbers[row]]) }, err
}

// rankTexts sorts by the first eight bytes that the texts do not share, and compares only those that are then tied.
func (e Env) rankTexts(texts []string) ([]int32, error) {
	both, err := allocate[keyedRow](e, 2*len(texts))
	if err != nil || len(texts) == 0 {
		return nil, err
	}
	shared := texts[0]
	for _, text := range texts {
		for !strings.HasPrefix(text, shared) {
			shared = shared[:len(shared)*7/8]
		}
	}
	items := both[:len(texts)]
	for i, text := range texts {
		var key uint64
		for j := len(shared); j < len(shared)+8; j++ {
			if key <<= 8; j < len(text) {
				key |= uint64(text[j])
			}
		}
		items[i] = keyedRow{uint32(key >> 32), uint32(key), int32(i)}
	}
	err = e.radixSort(items, both[len(texts):], false)
	for start, end := 0, 1; err == nil && start < len(items); start, end = end, end+1 {
		for end < len(items) && items[end].key() == items[start].key() {
			end++
		}
		err = Sort(e.Context, items[start:end], func(a, b keyedRow) int { return strings.Compare(texts[a.row], texts[b.row]) })
	}
	if err != nil {
		return nil, err
	}
	ranks, err := allocate[int32](e, len(texts))
	for rank := range ranks {
		ranks[items[rank].row] = int32(rank)
	}
	return ranks, err
}

// radixSort is stable. It deals the items into buckets by the leading bits of their keys' range, and then sorts each
// bucket, so that all but the first pass or two stay in the cache. The result is in spare if toSpare is set.
func (e Env) radixSort(items, spare []keyedRow, toSpare bool) error {
	const worthSharing = 8 * rowsPerTask
	if len(items) < worthSharing {
		sortInCache(items, spare, toSpare)
		return e.Context.Err()
	}
	const partCount = 16
	var parts [partCount]struct {
		items  []keyedRow
		digits digits
		next   [mostBuckets]int32
	}
	eachPart := func(do func(part int)) {
		_ = tasks.Run(e.Threads, partCount, func(part int) error { // the buckets look at the context
			do(part)
			return nil
		})
	}
	eachPart(func(i int) {
		parts[i].items = items[len(items)*i/partCount : len(items)*(i+1)/partCount]
		parts[i].digits = rangeOf(parts[i].items)
	})
	d := parts[0].digits
	for i := range parts {
		d.least, d.most = min(d.least, parts[i].digits.least), max(d.most, parts[i].digits.most)
	}
	buckets := d.fit(len(items))
	eachPart(func(i int) { d.count(parts[i].items, parts[i].next[:]) })
	starts := make([]int32, buckets+1)
	for bucket := range buckets {
		end := starts[bucket]
		for i := range parts {
			parts[i].next[bucket], end = end, end+parts[i].next[bucket]
		}
		starts[bucket+1] = end
	}
	eachPart(func(i int) { d.deal(parts[i].items, spare, parts[i].next[:]) })
	if d.shift == 0 { // each bucket has one key
		if !toSpare {
			copy(items, spare)
		}
		return e.Context.Err()
	}
	// Large buckets share their own work, and the others are shared out.
	for _, large := range []bool{true, false} {
		threads := e.Threads
		if large {
			threads = 1
		}
		err := tasks.Run(threads, buckets, func(bucket int) error {
			start, end := starts[bucket], starts[bucket+1]
			if end-start >= worthSharing != large {
				return nil
			}
			return e.radixSort(spare[start:end], items[start:end], !toSpare)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func sortInCache(items, spare []keyedRow, toSpare bool) {
	const few = 24
	if len(items) > few {
		if d := rangeOf(items); d.least != d.most {
			var counts [mostBuckets]int32
			next := counts[:d.fit(len(items))]
			d.count(items, next)
			sum := int32(0)
			for bucket, count := range next {
				next[bucket], sum = sum, sum+count
			}
			d.deal(items, spare, next)
			start := int32(0)
			for _, end := range next {
				if end-start > few {
					sortInCache(spare[start:end], items[start:end], false)
				}
				start = end
			}
			items, spare, toSpare = spare, items, !toSpare // only small buckets are now out of order
		}
	}
	sorted := items
	if toSpare {
		sorted = spare
	}
	for i, item := range items {
		for key := item.key(); i > 0 && sorted[i-1].key() > key; i-- {
			sorted[i] = sorted[i-1]
		}
		sorted[i] = item
	}
}

const mostBuckets = 1 << 11

// digits map the keys from least to most to buckets.
type digits struct {
	least, most uint64
	shift       uint
}

func rangeOf(items []keyedRow) digits {
	d := digits{least: math.MaxUint64}
	for _, item := range items {
		d.least, d.most = min(d.least, item.key()), max(d.most, item.key())
	}
	return d
}

// fit chooses about a bucket for each item, and gives their number.
func (d *digits) fit(items int) int {
	d.shift = uint(max(0, bits.Len64(d.most-d.least)-bits.Len(uint(min(items, mostBuckets-1)))))
	return int((d.most-d.least)>>d.shift) + 1
}

func (d digits) count(items []keyedRow, counts []int32) {
	for _, item := range items {
		counts[(item.key()-d.least)>>(d.shift&63)]++
	}
}

func (d digits) deal(items, to []keyedRow, next []int32) {
	for _, item := range items {
		place := &next[(item.key()-d.least)>>(d.shift&63)]
		to[*place] = item
		*place++
	}
}
