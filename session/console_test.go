package session_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"aner-kernel/session"
)

func TestPrintedTextIsCappedWithItsLastLines(t *testing.T) {
	n := newNotebook(t, session.Options{MaxOutput: 1024})
	for range 2 {
		o := n.ok("for i in 0..100000 { print(1000000 + i) }\n7")
		lines := strings.Split(strings.TrimSuffix(o.printed, "\n"), "\n")
		// 128 lines of 8 bytes fill the limit.
		if len(lines) != 128+2+20 || lines[127] != "1000127" || lines[130] != "1099980" || o.Value.Text != "7" {
			t.Fatalf("printed %d lines:\n%s", len(lines), o.printed)
		}
		wantParts(t, o.printed, "1 KiB", "--max-output", "780.1 KiB left out", "1099999\n")
	}
	if o := n.ok("for i in 0..128 { print(1000000 + i) }"); len(o.printed) != 1024 {
		t.Errorf("text that just fits became:\n%s", o.printed)
	}
}

func TestOneHugeLineIsCutBetweenCharacters(t *testing.T) {
	n := newNotebook(t, session.Options{MaxOutput: 10_000})
	o := n.ok("var s = \"한\"\nfor i in 0..16 { s += s }\nprint(s + \"end\")")
	wantParts(t, o.printed, "한한\n[", "left out]\n한", "end\n")
	if !utf8.ValidString(o.printed) || len(o.printed) > 15_000 {
		t.Errorf("printed %d bytes; valid: %v", len(o.printed), utf8.ValidString(o.printed))
	}
}

func TestDisplaysAreCapped(t *testing.T) {
	o := newNotebook(t, session.Options{MaxOutput: 2 << 20}).ok("for i in 0..5000 { display(i) }")
	wantParts(t, o.printed, "3,976 more displays left out")
	if len(o.displays) != 1024 || o.displays[1023].Text != "1023" {
		t.Errorf("%d displays were shown", len(o.displays))
	}
}

func TestChart(t *testing.T) {
	t.Chdir(t.TempDir())
	n := newNotebook(t, session.Options{})
	n.ok("import aner.chart\n" + `let first = chart.line(List(3, 2, 0), label: "<a>").axes(title: "T", log_y: true)`)
	value := n.ok(`let both = first.scatter([1, 2], [[5], [6]]).axes(x: "epoch")` + "\nboth.save(\"c.svg\")\nboth").Value
	wantParts(t, value.Text, "Chart T", `line "<a>": 3 points, x from 0 to 2, y from 0 to 3`,
		"scatter: 2 points, x from 1 to 2, y from 5 to 6", "1 point not shown")
	wantParts(t, value.SVG, "<svg xmlns", "&lt;a&gt;", "epoch")
	if saved, err := os.ReadFile("c.svg"); err != nil || strings.TrimSpace(string(saved)) != value.SVG {
		t.Errorf("the file differs from the image (%v)", err)
	}
	if text := n.ok("first").Value.Text; strings.Contains(text, "scatter") {
		t.Errorf("extending a chart changed it:\n%s", text)
	}
	n.gives("chart.histogram([1, 1, 1, 5], bins: 2)", "Chart\n  histogram: 2 bins, x from 1 to 5, y from 1 to 3")
	for code, part := range map[string]string{
		"chart.line(nn.ones(2, 2))":  "one row or one column, not 2×2",
		"chart.scatter([1], [1, 2])": "x has 1 values and y has 2",
		"chart.line(List())":         "empty", `chart.line(List("a"))`: "String", "chart.histogram([1], bins: 0)": "not 0",
		"chart.histogram(List(0.0 / 0.0))": "nan", `first.save("c.png")`: ".svg",
	} {
		n.fails(code, "RuntimeError", part)
	}
}

func TestProgressIsOneDisplayThatIsUpdated(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.ok("import aner.ml\nimport aner.dataset")
	ids := map[string]bool{}
	for range 2 {
		shown := n.ok(smallPlan + ".fit(dataset.iris(), epochs: 3, rate: 0.1, progress: true);").displays
		for i, d := range shown {
			if ids[d.ID] = true; d.ID == "" || d.Update != (i > 0) || d.Final != (i == len(shown)-1) {
				t.Errorf("display %d of %d has ID %q, Update %v and Final %v", i, len(shown), d.ID, d.Update, d.Final)
			}
		}
	}
	if len(ids) != 2 {
		t.Errorf("two fits used the IDs %v", ids)
	}
}

func TestLongOutputOfTasksArrivesWholeAndInOrder(t *testing.T) {
	printed := newNotebook(t, session.Options{}).ok(`import aner.parallel
fn task(parameters: List, iteration: Int64, seed: Int64) -> List {
    for i in 0..30000 { print(30000 * iteration + i) }
    return List(0)
}
parallel.repeat(3, task, List(), parallel.local(2), seed: 1, max_bytes: 24)`).printed
	var want strings.Builder
	for i := range 90000 {
		fmt.Fprintln(&want, i)
	}
	if printed != want.String() {
		t.Errorf("the %d bytes printed are not the %d of the numbers in order", len(printed), want.Len())
	}
}
