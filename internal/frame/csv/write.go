package csv

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"aner-kernel/internal/atomicfile"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/tasks"
)

// SaveFile makes a file of what write writes, compressed if its name ends in .gz or .zst. It appears whole or not at
// all, and replaces an existing file only if overwrite is set.
func SaveFile(ctx context.Context, path string, overwrite bool, write func(io.Writer) error) error {
	return atomicfile.Save(ctx, path, overwrite, func(file io.Writer) error { return compress(path, file, write) })
}

// Save writes the table with commas and LF, through SaveFile.
//
// Numbers have the shortest digits that read back the same, and a row with no value starts with "", which tells it
// from the empty rows that a spreadsheet leaves behind.
func Save(env frame.Env, t *frame.Table, path string, overwrite bool) error {
	return SaveFile(env.Context, path, overwrite, func(w io.Writer) error { return writeTable(env, w, t, true) })
}

// Digest gives the SHA-256 of a table's text.
func Digest(ctx context.Context, t *frame.Table) (string, error) {
	digest := sha256.New()
	// Digests never change, so wider empty rows have no quotes.
	err := writeTable(frame.Env{Host: tasks.Host{Context: ctx, Threads: 1}}, digest, t, len(t.Columns) == 1)
	return hex.EncodeToString(digest.Sum(nil)), err
}

// A part is rows that one thread turns into text.
type part struct {
	text      []byte
	next, end int // the rows that are not yet in it
}

// writeTable has the threads fill some parts while those before them are written.
func writeTable(env frame.Env, w io.Writer, t *frame.Table, quoteEmptyRows bool) error {
	const partCells, partBytes, mostParts = 1 << 13, 256 << 10, 16
	fill := func(p *part) error {
		text, row := p.text[:0], p.next
		for ; row < p.end && len(text) < partBytes; row++ {
			text = appendRow(text, t, row, quoteEmptyRows)
		}
		grown := cap(text) - cap(p.text)
		p.text, p.next = text, row
		return cmp.Or(env.Context.Err(), env.Budget.Reserve(2*grown)) // with what it grew out of
	}
	write := func(parts []part) error {
		for i := range parts {
			for p := &parts[i]; len(p.text) > 0; { // a part of long texts takes several turns
				if _, err := w.Write(p.text); err != nil {
					return err
				}
				if err := fill(p); err != nil {
					return err
				}
			}
		}
		return nil
	}
	count := min(4*cmp.Or(env.Threads, runtime.GOMAXPROCS(0)), mostParts)
	full, filling := make([]part, count), make([]part, count)
	full[0].text = appendRecord(nil, t.Names(), false)
	rows := max(1, partCells/max(1, len(t.Columns)))
	for start := 0; start < t.Rows; start, full, filling = start+count*rows, filling, full {
		err := tasks.Run(env.Threads, 1+min(count, (t.Rows-start+rows-1)/rows), func(task int) error {
			if task == 0 {
				return write(full)
			}
			p := &filling[task-1]
			p.next, p.end = start+(task-1)*rows, min(start+task*rows, t.Rows)
			return fill(p)
		})
		if err != nil {
			return err
		}
	}
	return write(full)
}

func appendRow(text []byte, t *frame.Table, row int, quoteIfEmpty bool) []byte {
	start := len(text)
	for i, c := range t.Columns {
		if i > 0 {
			text = append(text, ',')
		}
		switch {
		case c.IsMissing(row):
		case c.Type == frame.String:
			text = appendText(text, c.Texts[row])
		case c.Type == frame.Int64:
			text = strconv.AppendInt(text, c.Integers[row], 10)
		case c.Type == frame.Float64 && math.Abs(c.Numbers[row]) > 1e-5 && math.Abs(c.Numbers[row]) < 1e20:
			text = strconv.AppendFloat(text, c.Numbers[row], 'f', -1, 64) // as Format does, without a string between
		default:
			text = append(text, c.Format(row)...)
		}
	}
	return endRecord(text, start, len(t.Columns), quoteIfEmpty)
}

// endRecord ends the record of so many cells that starts at start.
func endRecord(text []byte, start, cells int, quoteIfEmpty bool) []byte {
	if quoteIfEmpty && len(text)-start < max(cells, 1) {
		text = slices.Insert(text, start, '"', '"')
	}
	return append(text, '\n')
}

// WriteRows writes a header, and so many rows, whose cells fill gives.
func WriteRows(ctx context.Context, w io.Writer, names []string, rows int, fill func(cells []string, row int)) error {
	cells, line := make([]string, len(names)), appendRecord(nil, names, false)
	for row := 0; ; row++ {
		if _, err := w.Write(line); err != nil || row == rows {
			return err
		}
		if frame.Interrupted(ctx, row) {
			return ctx.Err()
		}
		fill(cells, row)
		line = appendRecord(line[:0], cells, true)
	}
}

func appendRecord(text []byte, cells []string, quoteIfEmpty bool) []byte {
	start := len(text)
	for i, cell := range cells {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendText(text, cell)
	}
	return endRecord(text, start, len(cells), quoteIfEmpty)
}

// needsQuotes has the other separators too, so that no reader has to wonder which one the file uses.
var needsQuotes = [256]bool{'"': true, ',': true, ';': true, '|': true, '\t': true, '\r': true, '\n': true}

func appendText(text []byte, cell string) []byte {
	plain := len(strings.TrimSpace(cell)) == len(cell)
	for i := 0; plain && i < len(cell); i++ {
		plain = !needsQuotes[cell[i]]
	}
	if plain {
		return append(text, cell...)
	}
	return append(append(append(text, '"'), strings.ReplaceAll(cell, `"`, `""`)...), '"')
}

// EscapeFormula puts an apostrophe before text that a spreadsheet would run as a formula.
// A number such as -1 is left alone.
func EscapeFormula(text string) string {
	start := strings.TrimLeft(text, " \t\r\n")
	var n number
	if start == "" || !strings.ContainsRune("=+-@", rune(start[0])) || n.parsePlain([]byte(text), '.') {
		return text
	}
	return "'" + text
}
