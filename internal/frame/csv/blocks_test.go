package csv

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
)

// cellSorts make columns of one sort each, and oddCells are what turns up among them.
var cellSorts = []func(*rand.Rand) string{
	func(r *rand.Rand) string { return fmt.Sprint(int64(r.Uint64()) >> (14 + r.IntN(50))) },
	func(r *rand.Rand) string { return fmt.Sprint(r.IntN(4)) },
	func(r *rand.Rand) string { return fmt.Sprintf("%.*f", r.IntN(21), r.NormFloat64()*10) },
	func(r *rand.Rand) string { return fmt.Sprintf("%.3f", r.Float64()*1200) },
	func(r *rand.Rand) string { return fmt.Sprintf("%d,%d", r.IntN(3), r.IntN(1200)) },
	func(r *rand.Rand) string {
		return []string{"a", "b c", "né", "2020-01-02", "1.2.3.4", "7"}[r.IntN(1+r.IntN(6))]
	},
}

var oddCells = []string{
	"", "", "NA", "?", " 1", "2 ", "\u00a0x", "e\u0301", "007", "-0", "+1", "1e3", "1.", ".5", "-", "$5", "12%",
	"1.234", "1,234", "9007199254740993", "x", `a"b`, "a\nb", "a\r\nb", "```", "c0", "1;2", "\t",
}

func randomFile(random *rand.Rand) string {
	separator, end := []string{",", ";", "\t"}[random.IntN(3)], []string{"\n", "\r\n", "\n", "\r"}[random.IntN(4)]
	sorts, rare, quoting := make([]int, 1+random.IntN(4)), 10<<random.IntN(8), random.IntN(4)
	cells := make([]string, len(sorts))
	for i := range sorts {
		sorts[i], cells[i] = random.IntN(len(cellSorts)), fmt.Sprint("c", i)
	}
	if random.IntN(5) == 0 {
		end = separator + end
	}
	header := strings.Join(cells, separator) + end
	lines := []string{header}
	for range 100 {
		for i, sort := range sorts {
			if cells[i] = cellSorts[sort](random); random.IntN(rare) == 0 {
				cells[i] = oddCells[random.IntN(len(oddCells))]
			}
			if strings.ContainsAny(cells[i], separator+"\n") || quoting == 0 && random.IntN(2) == 0 {
				cells[i] = `"` + strings.ReplaceAll(cells[i], `"`, `""`) + `"`
			}
		}
		if lines = append(lines, strings.Join(cells, separator)+end); random.IntN(2*rare) == 0 {
			lines = append(lines, []string{end, header, strings.Repeat(separator, len(sorts)-1) + end}[random.IntN(3)])
		}
	}
	return strings.Join(lines, "")
}

// carefulRule leaves every record to the tokenizer.
type carefulRule struct{ rowRule }

func (carefulRule) isPlainRow([]byte, []span) bool { return false }

func TestPlainRowsAreSplitAsAnyOthers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		content := randomFile(random)
		f, err := OpenBytes(t.Context(), "f.csv", []byte(content), Options{Format: Format{HeaderLine: 1}})
		if err != nil {
			continue
		}
		strict := &scanner{strictFile: &strictFile{schema: make(frame.Schema, len(f.Names))}}
		split := func(rule rowRule, isStrict bool) string {
			var rows strings.Builder
			r := newRecords(t.Context(), nil, strings.NewReader(content), "f.csv", f.separator)
			f.passed, strict.records, r.strict, r.leastBuffer = passedOver{}, r, isStrict, 1000
			err := splitter{r, rule, len(f.Names)}.eachBlock(1, 0, nil, func(b *block) error {
				for i, cell := range b.cells {
					fmt.Fprintf(&rows, "%d%q", b.lines[i/b.width], cell.in(b.text))
				}
				return nil
			})
			return fmt.Sprint(rows.String(), err, f.passed)
		}
		for rule, isStrict := range map[rowRule]bool{f: false, strict: true} {
			if got, want := split(rule, isStrict), split(carefulRule{rule}, isStrict); got != want {
				t.Fatalf("%q\n got %s\nwant %s", content, got, want)
			}
		}
	}
}

func TestSimpleCellsLeaveTheSameEvidenceAsAnyOthers(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		b, sort := &block{width: 1}, cellSorts[random.IntN(len(cellSorts))]
		for line := range 30 {
			cell := sort(random)
			if random.IntN(30) == 0 {
				cell = oddCells[random.IntN(len(oddCells))]
			}
			b.cells = append(b.cells, span{uint32(len(b.text)), uint32(len(b.text) + len(cell))})
			b.text, b.lines = append(b.text, cell...), append(b.lines, line)
		}
		var readers [2]columnReader
		decimal := ".,"[random.IntN(2)]
		for i := range readers {
			readers[i] = columnReader{readState: &readState{}, wanted: frame.Float64, decimal: decimal}
			readers[i].start("x", frame.Float64, 0)
		}
		_ = (&File{}).readColumn(&readers[0], b)
		for row, line := range b.lines {
			_ = readers[1].add(b.cell(row, 0), line)
		}
		state := func(r *columnReader) string {
			return fmt.Sprintf("%#v %v %v %d", r.evidence, r.column, r.odd, r.present)
		}
		if got, want := state(&readers[0]), state(&readers[1]); got != want {
			t.Fatalf("%s\n got %s\nwant %s", report.Quote(string(b.text)), got, want)
		}
	}
}
