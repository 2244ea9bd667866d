package session_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aner-kernel/devices"
	"aner-kernel/internal/testkit"
	"aner-kernel/session"
)

func TestResultIsTheLastExpression(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.gives("let x = 20\nx * 2 + 2", "42")
	n.gives(`"a\nb"`, `"a\nb"`)
	for _, code := range []string{"x;", "let y = 1", "print(x)", "", "// nothing"} {
		if o := n.ok(code); o.Value != nil || o.Report != nil {
			t.Errorf("%q gave %+v", code, o.Result)
		}
	}
	if long := n.ok("nn.zeros(1000, 100).to_list()").Value.Text; len(long) > 30_000 || !strings.HasSuffix(long, "…") {
		t.Errorf("a long List showed %d bytes", len(long))
	}
}

func TestFailuresKeepWhatFinished(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.ok("var x = 1\nlet t = [[1.0]]")
	if o := n.fails("x = 2\nprint(x)\nx + \"a\"", "TypeError"); o.printed != "" {
		t.Errorf("a cell with a static error printed %q", o.printed)
	}
	n.gives("x", "1")
	n.fails("x = 3\nlet t = nn.matmul([1, 2], [1, 2])\nx = 4", "RuntimeError", "matmul", "1×2")
	n.gives("Float64(x) + t.item()", "4")
}

func TestTracebackShowsCallsAndCarets(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.ok("fn check(n: Int64) {\n\tlet s = \"한글\"; assert(n > 0, \"no\")\n}")
	failure := n.fails("\ncheck(0)", "RuntimeError", "no").Error
	got := failure.Traceback(false)
	if len(got) != 7 || got[0] != "cell 3, line 2" || got[1] != "    check(0)" || got[3] != "cell 2, line 2, in check" {
		t.Fatalf("traceback:\n%s", strings.Join(got, "\n"))
	}
	// Each of the two Hangul letters takes two columns.
	if column := strings.Index(got[5], "^"); column != len(`    let s = "1234"; `) {
		t.Errorf("the caret is in column %d:\n%s\n%s", column, got[4], got[5])
	}
	if failure.Line != 2 || got[6] != failure.Error() {
		t.Errorf("line %d, last line %q", failure.Line, got[6])
	}
	wantParts(t, strings.Join(failure.Traceback(true), "\n"), "\x1b[", "cell 3", "RuntimeError", "\x1b[0m")
}

func TestTracebacksStayShort(t *testing.T) {
	n := newNotebook(t, session.Options{})
	for code, part := range map[string]string{
		"fn f(n: Int64) -> Int64 { return f(n + 1) + 1 }\nf(0)":                "more calls",
		"List(" + strings.Repeat("1, ", 50_000) + "absent" + ", 1, 1, 1, 1)\n": "absent",
		strings.Repeat("absent\n", 300):                                        "290 more errors",
	} {
		text := strings.Join(n.run(code).Error.Traceback(false), "\n")
		wantParts(t, text, part)
		if len(text) > 3000 {
			t.Errorf("the traceback with %q has %d bytes", part, len(text))
		}
	}
}

func TestCheckListsEveryErrorAndChangesNothing(t *testing.T) {
	n := newNotebook(t, session.Options{})
	var lines []int
	for _, err := range n.Check(session.Cell{Code: "let a = 1\nb\nlet c: Int64 = \"\"\n"}) {
		lines = append(lines, err.Line)
	}
	if diff := cmp.Diff([]int{2, 3}, lines); diff != "" {
		t.Error(diff)
	}
	if errs := n.Check(session.Cell{Code: "let a = 1"}); errs != nil {
		t.Error(errs)
	}
	n.fails("a", "NameError")
}

func TestInterruptKeepsBindings(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.ok("import aner.time\nlet x = 7\nlet big = nn.ones(700, 700)")
	wait := func(ctx context.Context, _ string) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	}
	for _, work := range []string{"while true {}", "time.sleep(3600)", "input()", "while true { nn.matmul(big, big) }"} {
		ctx, cancel := context.WithCancel(t.Context())
		o := n.runWith(ctx, "print(1)\n"+work, session.Output{Print: func(string) { go cancel() }, Input: wait})
		if o.Error == nil || o.Error.Kind != "Interrupted" || !errors.Is(o.Error, context.Canceled) {
			t.Errorf("%s ended with %v", work, o.Error)
		}
		cancel()
		n.gives("Float64(x) + nn.sum(big).item()", "490007")
	}
}

func TestPanicIsAnInternalError(t *testing.T) {
	n := newNotebook(t, session.Options{})
	broken := session.Output{Print: func(string) { panic("broken front end") }}
	for _, code := range []string{"let t = [1, 2]\nprint(t * 2)", "%mode"} {
		o := n.runWith(t.Context(), code, broken)
		if o.Error == nil || o.Error.Kind != "InternalError" {
			t.Fatalf("%q ended with %v", code, o.Error)
		}
		wantParts(t, o.Error.Message, "broken front end")
		n.gives("nn.sum(t).item()", "3")
	}
}

func TestInput(t *testing.T) {
	n := newNotebook(t, session.Options{})
	echo := func(_ context.Context, prompt string) (string, error) { return "<" + prompt + ">", nil }
	if o := n.runWith(t.Context(), `print(input("name?"))`, session.Output{Input: echo}); o.printed != "<name?>\n" {
		t.Errorf("printed %q, with %v", o.printed, o.Error)
	}
	n.fails(`input("name?")`, "RuntimeError", "input", "does not accept input")
}

func TestLimitsEndInAnError(t *testing.T) {
	n := newNotebook(t, session.Options{MaxMemory: 48 << 20, MaxSteps: 3_000_000})
	n.ok("let x = 7")
	for code, part := range map[string]string{
		"fn f() { f() }\nf()":                                           "10",
		"if true { var s = \"ab\"\nwhile true { s += s } }":             "--max-memory",
		"if true { let l = List()\nwhile true { l.append(1) } }":        "--max-memory",
		"nn.zeros(10000, 10000)":                                        "--max-memory",
		"while true {}":                                                 "--max-steps",
		strings.Repeat("(", 100_000) + strings.Repeat(")", 100_000):     "nest",
		"if true { var t = [1]\nwhile true { t = nn.concat(t, t, 1) }}": "--max-memory",
	} {
		n.fails(code, "LimitError", part)
		n.gives("x", "7")
	}
	if o := n.run("nn.zeros(100000, 100000)"); o.Error == nil || !strings.Contains(o.Error.Message, "2^31") {
		t.Errorf("a huge tensor ended with %v", o.Error)
	}
	n.gives("let l = List(1)\nl.append(l)\nl", "List(1, …)")
}

func TestBoundedLimits(t *testing.T) {
	n := newNotebook(t, session.Options{Limits: "bounded"})
	for _, code := range []string{"nn.zeros(1001, 1000)", "nn.matmul(nn.ones(400, 400), nn.ones(400, 400))"} {
		if o := n.run(code); o.Error == nil || !strings.Contains(o.Error.Message, "--limits") {
			t.Errorf("%s ended with %v", code, o.Error)
		}
	}
	n.gives("nn.zeros(1000, 1000).rows()", "1000")
}

func TestOptionsAreValidated(t *testing.T) {
	for part, options := range map[string]session.Options{
		"tpu": {Device: "tpu"}, "Float16": {Precision: "Float16"}, "slow": {Policy: "slow"}, "debug": {Mode: "debug"},
		"tight": {Limits: "tight"}, "-1": {Threads: -1}, "-2": {MaxSteps: -2},
	} {
		if _, err := session.New(options); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%+v gave %v", options, err)
		}
	}
}

func TestEvaluate(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.ok("let x = 6")
	if value, err := n.Evaluate(t.Context(), "x * 7"); err != nil || value.Text != "42" {
		t.Errorf("got %v, %v", value, err)
	}
	if value, err := n.Evaluate(t.Context(), "y"); value != nil || err.Kind != "NameError" {
		t.Errorf("got %v, %v", value, err)
	}
}

func TestManyCellsLeaveMemoryFlat(t *testing.T) {
	n := newNotebook(t, session.Options{})
	runCells := func(count int) {
		for i := range count {
			n.ok(fmt.Sprintf("let x = %d\nfn f() -> Int64 { return x + 1 }\nlet l = List(f(), \"text\")\nl", i))
		}
	}
	runCells(100)
	before := testkit.LiveHeap()
	runCells(repeats(10_000))
	if grown := testkit.LiveHeap() - before; grown > 200_000 {
		t.Errorf("the cells left %d more bytes", grown)
	}
}

func TestRerunsReuseATensorsStorage(t *testing.T) {
	n := newNotebook(t, session.Options{})
	const cell = "let t = nn.zeros(1000, 1000)"
	n.ok(cell)
	n.ok(cell)
	before := devices.Memory()[0]
	for range 20 {
		n.ok(cell)
	}
	if after := devices.Memory()[0]; after.Live > before.Live || after.Live+after.Idle > before.Live+before.Idle {
		t.Errorf("storage went from %+v to %+v", before, after)
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		if _, err := session.New(session.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkTrivialCell(b *testing.B) {
	n := newNotebook(b, session.Options{})
	for b.Loop() {
		n.ok("1 + 1")
	}
}
