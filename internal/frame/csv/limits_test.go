package csv

import (
	"strings"
	"testing"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/testkit"
)

func withRoomFor(bytes int64) *memory.Budget { return memory.NewBudget(testkit.LiveHeap()+bytes, nil) }

func TestARowPastTheLimitIsRefused(t *testing.T) {
	commas := strings.Repeat(",", 10_000_000) + "\n"
	for _, content := range []string{commas, "a,b\n" + commas, strings.Repeat("a;", 1_000_000) + "\n1\n"} {
		path := fileWith(t, content)
		_, err := Read(t.Context(), path, Options{Budget: withRoomFor(64 << 20)}, nil)
		if wantError(t, err, "more than 500000 cells"); !memory.IsLimit(err) {
			t.Errorf("%v is not the error of a limit", err)
		}
	}
	_, err := scanCounties(t, "fips,year,rate\n"+commas).Collect(frame.In(t.Context()), frame.Unbounded())
	wantError(t, err, "line 2", "more than 500000 cells")
	list := strings.Repeat("x,", mostCells)
	wantTable(t, "a\tb\n1\t"+list+"\n", Format{}, "a:Int64[1] b:String["+list+"]")
}

func TestColumnsAndFilledOutRowsAreCounted(t *testing.T) {
	wide := string(numbersFile(1, 40_000, "%.1f"))
	for _, content := range []string{wide, string(numbersFile(1, 1000, "%.1f")) + strings.Repeat("\"\"\n", 10_000)} {
		_, err := Read(t.Context(), fileWith(t, content), Options{Budget: withRoomFor(16 << 20)}, nil)
		wantError(t, err, "--max-memory")
	}
}
