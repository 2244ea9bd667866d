package csv

import (
	"bytes"
	standard "encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"aner-kernel/internal/frame"
)

// FuzzRead checks that any bytes give an error or a whole table, and that a saved table scans back the same.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		counties, "Title\n\nsep;x\n1,5;\"a\nb\"\n1.234,5;c\n", "sep=|\n|a\n0|($1)\n", "\xff\xfea\x00\n\x001\x00",
		"a\tb\n1.234\t12%\r9007199254740993\tNA\n", "a b\n1 2\n", "0,1\n\"1,234\",\xe9\n",
		randomFile(rand.New(rand.NewPCG(1, 2))),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		form := Format{Verbatim: len(content)%3 == 1, KeepEmptyRows: len(content)%5 == 1}
		file, err := OpenBytes(t.Context(), "f.csv", content, Options{Format: form})
		if err != nil {
			return
		}
		read, err := file.Read(t.Context(), nil)
		if err != nil {
			if strings.Contains(err.Error(), "changed while") {
				t.Fatal("the two passes disagree:", err)
			}
			return
		}
		for _, c := range read.Columns {
			if c.Len() != read.Rows || slices.ContainsFunc(c.Numbers, func(x float64) bool { return x-x != 0 }) {
				t.Fatalf("the column %q has %d of %d cells, or one that is not finite", c.Name, c.Len(), read.Rows)
			}
		}
		checkScansBack(t, read)
	})
}

func checkScansBack(t *testing.T, read *frame.Table) {
	var saved bytes.Buffer
	if err := writeTable(frame.In(t.Context()), &saved, read, true); err != nil {
		t.Fatal(err)
	}
	if otherFormat(saved.Bytes()) != "" || compression(saved.Bytes()) != "" {
		return
	}
	rows, all := 0, slices.Repeat([]bool{true}, len(read.Columns))
	err := (&strictFile{schema: read.Schema()}).scan(frame.In(t.Context()), &saved, all, func(batch *frame.Table) error {
		for i, c := range batch.Columns {
			for row := range batch.Rows {
				if want := read.Columns[i].Format(rows + row); c.Format(row) != want {
					t.Fatalf("%q reads back as %q", want, c.Format(row))
				}
			}
		}
		rows += batch.Rows
		return nil
	}, new(string))
	if err != nil || rows != read.Rows {
		t.Fatalf("%d of %d rows read back: %v", rows, read.Rows, err)
	}
}

// FuzzRecords compares the tokenizer with encoding/csv on what that accepts.
func FuzzRecords(f *testing.F) {
	f.Add("first,second,third\n1.5,-2,#3\n,,\nlong enough,é,!\nthe last line")
	f.Add("a,\"b\"\"\n,\",\n\n c ,\"\"")
	f.Fuzz(func(t *testing.T, text string) {
		reference := standard.NewReader(strings.NewReader(text))
		reference.FieldsPerRecord = -1
		want, err := reference.ReadAll()
		if err != nil || strings.Contains(text, "\r") { // encoding/csv drops a CR inside quotes
			return
		}
		r := newRecords(t.Context(), nil, strings.NewReader(text), "f.csv", ',')
		r.strict = true
		var got [][]string
		for err := r.next(); !errors.Is(err, io.EOF); err = r.next() {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, r.texts())
		}
		isBlank := func(cells []string) bool { return len(cells) == 1 && cells[0] == "" }
		if !slices.EqualFunc(slices.DeleteFunc(got, isBlank), slices.DeleteFunc(want, isBlank), slices.Equal) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

// FuzzNumber compares plain numbers with strconv, to the bit.
func FuzzNumber(f *testing.F) {
	for _, seed := range []string{
		"0.1", "-0", "999999999999999", "0.000000000000001", "9007199254740993", "1.e5", ".5",
		"", "-", "1.", "1.2.3", "--1", "1-", "1:", "/1", "1234567890123456", "18446744073709.551616",
		"0.0000000000000000000000001",
	} {
		f.Add(seed)
	}
	f.Fuzz(checkNumber)
}

func checkNumber(t *testing.T, text string) {
	got, ok := ParseNumber(text)
	want, err := strconv.ParseFloat(text, 64)
	isPlain := err == nil && strings.Trim(text, "0123456789.eE+-") == ""
	if ok != isPlain || ok && math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q gives %v, %v; strconv gives %v, %v", text, got, ok, want, err)
	}
	const margin = "-1234567890.1234567890.1234567890.12"
	padded, cell := []byte(margin+text+margin), span{uint32(len(margin)), uint32(len(margin + text))}
	var fast [1]simple
	parseSimples(fast[:], padded, []span{cell}, 1, '.')
	for _, s := range []simple{fast[0], parseSimple(cell.in(padded), '.')} {
		whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
		if s.digits == 0 && simplePattern.MatchString(text) || s.digits > 0 && (!isPlain ||
			math.Float64bits(s.value()) != math.Float64bits(want) ||
			int(s.digits) != len(whole) || int(s.places) != len(fraction)) {
			t.Fatalf("%q gives %+v; strconv gives %v, %v", text, s, want, err)
		}
	}
}

var simplePattern = regexp.MustCompile(`^-?(\d{1,15}|\d{1,9}\.\d{1,10})$`)

func TestNumbersRoundAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		checkNumber(t, fmt.Sprintf("%de-%d", random.Uint64()>>random.IntN(64), random.IntN(30)))
		checkNumber(t, fmt.Sprintf("%.*f", random.IntN(26), random.NormFloat64()*math.Pow10(random.IntN(12)-8)))
		checkNumber(t, fmt.Sprint(int64(random.Uint64())>>random.IntN(64)))
		// Halfway between two Float64 values, and just to each side.
		whole := 1<<52 + random.Uint64N(1<<52)
		for _, fraction := range []string{"5", "499", "501"} {
			checkNumber(t, fmt.Sprintf("%d.%s", whole, fraction))
		}
	}
}
