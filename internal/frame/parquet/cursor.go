package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unsafe"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"

	"github.com/parquet-go/parquet-go/format"
)

// stepRows is how many cells are made at a time: few enough to stay in the cache from one pass to the next.
const stepRows = 1024

// cursorBytes is what a cursor takes besides its page and its dictionary.
const cursorBytes = int(unsafe.Sizeof(cursor{}))

// A cursor makes the cells of one column of one row group, in order. It can start again on another.
type cursor struct {
	pages
	*field
	apart bool // as fromPlain has it
	tally *tally

	row, endRow int // in the file
	pageRows    int // left
	textBytes   int // allocated so far

	dictionary        cells
	dictionaryRemarks []remark // nil if it has none

	levels  runs   // of the page: 1 for a value, 0 for none
	indexed bool   // the page has numbers, and else plain
	numbers runs   // into the dictionary
	plain   []byte // left

	remarks [stepRows]remark // of a step's values; all none between steps
}

func (c *cursor) start(file *io.SectionReader, f *field, group rowGroup, firstRow int, tally *tally) error {
	c.field, c.tally, c.row, c.endRow, c.pageRows = f, tally, firstRow, firstRow+int(group.Rows), 0
	c.dictionary, c.dictionaryRemarks = cells{}, nil
	if f.made != nil {
		return nil
	}
	if f.physical == format.Boolean {
		c.dictionary.words = []int64{0, 1}
	}
	return c.explain(c.pages.start(file, group.Columns[f.leaf].Chunk))
}

func (c *cursor) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the column %s: %w", report.Quote(c.name), err)
}

// read fills rows of a block, and gives where it stopped: before end only at a fault, or if texts pass mostText bytes.
func (c *cursor) read(b *block, start, end, mostText int) (int, error) {
	for c.textBytes = 0; start < end && c.textBytes <= mostText; {
		n, step := min(end-start, stepRows), c.makeCells
		if c.made == nil {
			if err := c.findRows(); err != nil {
				return start, c.explain(err)
			}
			n, step = min(n, c.pageRows), c.decodeCells
		}
		if err := cmp.Or(c.env.Context.Err(), step(b, start, n)); err != nil {
			if refused, is := errors.AsType[refusedValue](err); is {
				return start + refused.row - c.row, fmt.Errorf("in row %d, the column %s %s; %s",
					refused.row, report.Quote(c.name), remarks[refused.remark].text, leaveItOut)
			}
			return start, c.explain(err)
		}
		start, c.row, c.pageRows = start+n, c.row+n, c.pageRows-n
	}
	return start, nil
}

// A refusedValue is a sound one that no cell can hold.
type refusedValue struct {
	row    int
	remark remark
}

func (r refusedValue) Error() string { return remarks[r.remark].text }

func (c *cursor) makeCells(b *block, start, n int) error {
	c.tally[c.note].Add(int64(n))
	to := b.slice(start, start+n)
	fill(to.texts, c.made.text)
	for i := range to.words {
		to.words[i] = c.made.word + c.made.step*int64(c.row+i)
	}
	if !c.made.missing {
		return nil
	}
	missing, err := b.missingFlags(c.env)
	if err == nil {
		fill(missing[start:start+n], true)
	}
	return err
}

// decodeCells decodes the values into the first of the rows, and then moves them apart if some rows have none.
func (c *cursor) decodeCells(b *block, start, n int) error {
	values, err := c.readLevels(b, start, n)
	if err != nil {
		return err
	}
	to := b.slice(start, start+n)
	remarked, err := c.readValues(to.slice(0, values))
	if c.note != none {
		c.tally[c.note].Add(int64(values))
	}
	if err != nil || values == n && !remarked {
		return err
	}
	missing, err := b.missingFlags(c.env)
	if err != nil {
		return err
	}
	if missing = missing[start : start+n]; to.texts != nil {
		spread(to.texts, values, missing)
	} else {
		spread(to.words, values, missing)
	}
	if !remarked {
		return nil
	}
	defer clear(c.remarks[:])
	spread(c.remarks[:n], values, missing)
	var counts [len(c.tally)]int64
	for i, r := range c.remarks[:n] {
		if r.isError() {
			return refusedValue{c.row + i, r}
		}
		counts[r]++
		missing[i] = missing[i] || r.makesMissing()
	}
	for r, count := range counts {
		c.tally[r].Add(count)
	}
	return nil
}

// readLevels flags the rows that have no value, and counts the others.
func (c *cursor) readLevels(b *block, start, n int) (values int, err error) {
	if !c.optional {
		return n, nil
	}
	if all, err := c.levels.skipOnes(n); all || err != nil {
		return n, err
	}
	missing, err := b.missingFlags(c.env)
	for end := start + n; start < end && err == nil; {
		var levels []uint32
		levels, err = c.levels.next(end - start)
		for i, level := range levels {
			missing[start+i] = level&1 == 0
			values += int(level & 1)
		}
		start += len(levels)
	}
	return values, err
}

func (c *cursor) readValues(to cells) (remarked bool, err error) {
	if !c.indexed {
		return c.takePlain(to, c.remarks[:])
	}
	for done := 0; done < to.len(); {
		numbers, err := c.numbers.next(to.len() - done)
		if err != nil {
			return false, err
		}
		if to.texts != nil && !gather(to.texts[done:], c.dictionary.texts, numbers) ||
			to.texts == nil && !gather(to.words[done:], c.dictionary.words, numbers) {
			return false, damaged("a page names a value that its dictionary does not have")
		}
		if c.dictionaryRemarks != nil {
			remarked = gather(c.remarks[done:], c.dictionaryRemarks, numbers)
		}
		done += len(numbers)
	}
	return remarked, nil
}

func (c *cursor) takePlain(to cells, remarks []remark) (remarked bool, err error) {
	size, err := c.plainSize(c.plain, to.len())
	if err == nil && to.texts != nil {
		const mostAdded = 32 // by rounding an allocation up, or by spelling a value out
		c.textBytes += size
		err = c.env.Budget.Reserve(size + mostAdded*to.len())
	}
	if err != nil {
		return false, err
	}
	data := c.plain[:size]
	c.plain = c.plain[size:]
	return c.fromPlain(to, remarks, data, c.apart), nil
}

// findRows goes on to a page that has rows left.
func (c *cursor) findRows() error {
	for c.pageRows == 0 {
		header, page, err := c.next()
		switch {
		case err != nil:
		case header.Type == format.DictionaryPage && c.physical != format.Boolean:
			err = c.startDictionary(page, int(header.DictionaryPageHeader.V.NumValues))
		case header.Type == format.DataPage && header.DataPageHeader.Valid:
			err = c.startPageV1(header.DataPageHeader.V, page)
		case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid:
			h := header.DataPageHeaderV2.V
			page = page[h.RepetitionLevelsByteLength:]
			c.levels.start(page[:h.DefinitionLevelsByteLength], 1)
			err = c.startValues(h.Encoding, page[h.DefinitionLevelsByteLength:], int(h.NumValues))
		case header.Type != format.IndexPage:
			err = damaged("a page is of no known kind")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) startDictionary(page []byte, n int) error {
	if n < 0 || n > len(page) {
		return errShortPage
	}
	if err := c.env.Budget.Reserve(n * (c.kind.CellBytes() + 1)); err != nil {
		return err
	}
	c.dictionary, c.dictionaryRemarks, c.plain = makeCells(c.kind, n), make([]remark, n), page
	remarked, err := c.takePlain(c.dictionary, c.dictionaryRemarks)
	if !remarked {
		c.dictionaryRemarks = nil
	}
	return err
}

func (c *cursor) startPageV1(h format.DataPageHeader, page []byte) error {
	if c.optional {
		if h.DefinitionLevelEncoding != format.RLE {
			return fmt.Errorf("the encoding of its missing cells, %s, is not supported", h.DefinitionLevelEncoding)
		}
		levels, rest, err := cutSized(page)
		if page = rest; err != nil {
			return err
		}
		c.levels.start(levels, 1)
	}
	return c.startValues(h.Encoding, page, int(h.NumValues))
}

func (c *cursor) startValues(encoding format.Encoding, data []byte, rows int) (err error) {
	if rows < 0 || rows > c.endRow-c.row {
		return damaged("its pages have too many rows")
	}
	c.pageRows, c.indexed = rows, true
	switch {
	case len(data) == 0: // all are missing
		c.numbers.start(nil, 0)
	case c.physical == format.Boolean && encoding == format.Plain:
		c.numbers.start(data, 1)
		c.numbers.packed = 8 * len(data)
	case c.physical == format.Boolean && encoding == format.RLE:
		data, _, err = cutSized(data)
		c.numbers.start(data, 1)
	case encoding == format.RLEDictionary || encoding == format.PlainDictionary: //nolint:staticcheck // Spark writes it
		if c.numbers.start(data[1:], int(data[0])); data[0] > 32 {
			err = damaged("a page's numbers are %d bits wide", data[0])
		}
	default:
		c.plain, c.indexed = nil, false
		c.plain, err = asPlain(c.env, c.field, encoding, data, rows)
	}
	return err
}

// cutSized splits off bytes that follow their length.
func cutSized(data []byte) (first, rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

func newCursor(env frame.Env, apart bool) *cursor {
	return &cursor{pages: pages{env: env}, apart: apart}
}
