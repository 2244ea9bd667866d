package debug_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-dap"
)

func TestSteps(t *testing.T) {
	const calls = `fn double(x: Int64) -> Int64 {
    let y = 2 * x
    return y
}
let a = double(1) + double(2) // stop
let (b, c) = (double(a), 0)
b`
	const loops = `var n = 0 // stop
while n < 2 {
    n += 1
}
for (i, x) in List(5, 6).enumerate() {
    if i == 0 {
        continue
    } else if x == 7 {
        n = 0
    } else {
        (n, _) = (x, i)
    }
}
for i in 0..2 { n += 1; if i == 1 { n += 1 } }
n`
	const unwritten = "struct P { x: Int64 }\nfn f(p: P = P(1)) {}\nf() // stop\nList(1, 2).map(nn.identity).len()"
	inside := strings.Replace(strings.Replace(calls, " // stop", "", 1), "2 * x", "2 * x // stop if x == 1", 1)
	for _, c := range []struct{ code, command, want string }{
		{calls, "next", "5 6 7 => 12"},
		{calls, "stepIn", "5 2 3 5 2 3 5 6 2 3 6 7 => 12"},
		{calls, "stepOut", "5 => 12"},
		{inside, "next", "2 3 5 6 7 => 12"},
		{inside, "stepOut", "2 5 => 12"},
		{loops, "next", "1 2 3 2 3 2 5 6 7 5 6 8 11 5 14 14 14 15 => 9"},
		{unwritten, "stepIn", "3 4 => 2"},
		{"%%time\nlet x = 1 // stop\nx\n%who", "next", "2 3 => Wall time"},
	} {
		n := attached(t)
		n.start(c.code)
		if got := n.trail(c.command, n.line); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s gives %s, not %s, in\n%s", c.command, got, c.want, c.code)
		}
		equal(t, n.run("1"), "1") // a step ends with its cell
	}
}

func TestFunctionsThatRanBeforeTheDebuggerStopAndRunFreeAfterIt(t *testing.T) {
	const fib = "fn fib(n: Int64) -> Int64 {\n if n < 2 {\n return n // stop\n }\n return fib(n - 1) + fib(n - 2)\n}"
	n := attached(t, fib, "fib(10)")
	n.arm(fib)
	n.start("fib(3)")
	equal(t, n.trail("continue", func() string { return n.locals() + "," + n.evaluate(0, "fib(6)") }),
		"n=1,8 n=0,8 n=1,8 => 2")

	n.start("fib(3)")
	n.stopped()
	equal(t, n.stack(), "fib:3 < fib:5 < fib:5 < top level:1")
	var text dap.SourceResponseBody
	n.ask("source", object{"source": n.frames()[0].Source}, &text)
	equal(t, text.Content, fib)
	n.ask("disconnect", nil, nil)
	equal(t, n.ended().text, "2")
	equal(t, n.run("fib(4)"), "3")
}

func TestConditions(t *testing.T) {
	for _, c := range []struct{ code, want string }{
		{"for i in 0..9 {\nlet j = i // stop if i % 4 == 3\n}", "i=3 i=7 => "},
		{"for i in 0..3 { // stop if i == 1\nlet j = i\n}", "i=1 => "},
		{"for i in 0..3 { let j = i } // stop if i == 0", "i=0 => "},
		{"var s = 0\nfor i in 0..9 {\ns += i // stop if s > 20\n}", "i=7 i=8 => "},
		{"for i in 0..9 {\n// stop if i == 1\n\nlet j = i // stop if i == 5\n}", "i=1 i=5 => "},
		{"for i in 0..3 {\nlet t = [1] * i\n0 // stop if t.item() == 2\n}", "i=2; t=Tensor 1×1 Float64 cpu => "},
	} {
		n := attached(t)
		n.start(c.code)
		equal(t, n.trail("continue", n.locals), c.want)
	}
}

func TestAConditionThatFailsStopsAndSaysWhy(t *testing.T) {
	for condition, want := range map[string]string{
		"y > 1": "y is not declared", "x": "must be a Bool",
		"x % 0 == 1": "division by zero", "x = 1": "does not declare",
	} {
		n := attached(t)
		n.start("let x = 1\nx + 1 // stop if " + condition)
		contains(t, n.stopped().Text, want)
		equal(t, n.finish(), "2")
	}
}

func TestBreakpointsMoveToWhereAProgramCanStop(t *testing.T) {
	const code = `%mode prod
fn f(xs: List<Int64>) -> List<Int64> { // stop
    return xs.map(fn(x) -> Int64 {
        // stop
        return x +
            1 // stop
    })
}
kernel k(out y: Buffer) {
    y[thread.id] = 1 // stop
}
f(List(1))
// stop`
	n := attached(t)
	var got []string
	for _, b := range n.arm(code) {
		got = append(got, fmt.Sprintf("%d %t %.8s", b.Line, b.Verified, b.Message))
	}
	equal(t, strings.Join(got, "|"), "3 true |5 true |5 true |10 false a kernel|13 false there is")
	n.start(code)
	equal(t, n.trail("continue", n.line), "3 5 => List(2)")
}

func TestMethodsAndClosures(t *testing.T) {
	const code = `struct Scale {
    by: Int64
    fn all(xs: List<Int64>) -> List<Int64> {
        let offset = 100
        return xs.map(fn(x) =>
            x * self.by + offset) // stop if x == 2
    }
}
Scale(by: 3).all(List(1, 2))`
	n := attached(t)
	n.start(code)
	n.stopped()
	equal(t, n.stack(), "the closure:6 < Scale.all:5 < top level:9")
	equal(t, n.locals(), "x=2; self=Scale(by: 3); offset=100")
	equal(t, n.evaluate(1, "self.all(xs.map(fn(y) => y + offset))"), "List(403, 406)")
	equal(t, n.finish(), "List(103, 106)")
}

func TestAnImportedFile(t *testing.T) {
	const code = "var _calls = 0\nlet unit = 10 // stop\nfn scaled(x: Int64) -> Int64 {\n" +
		"_calls += 1\nreturn x * unit // stop\n}"
	path, _ := filepath.EvalSymlinks(t.TempDir())
	path = filepath.Join(path, "helpers.aner")
	if err := os.WriteFile(path, []byte(code), 0o600); err != nil {
		t.Fatal(err)
	}
	n := attached(t, `let unit = "the cell's"`)
	n.setBreakpoints(path, marked(code))
	n.start(fmt.Sprintf("import %q\nhelpers.scaled(2)", path))
	equal(t, n.trail("continue", func() string { return n.stack() + " " + n.evaluate(0, "(_calls, unit)") + "," }),
		`top level:2 (0, "the cell's"), scaled:5 < top level:2 (1, 10), => 20`)

	n.start("helpers.scaled(3)")
	n.stopped()
	equal(t, n.frames()[0].Source.Path, path)
	equal(t, show(n.scope(0, "Globals")), "_calls=2; unit=10; scaled=fn scaled(x: Int64) -> Int64")
	equal(t, n.evaluate(1, "unit"), `"the cell's"`)
	var listed dap.ModulesResponseBody
	n.ask("modules", nil, &listed)
	equal(t, fmt.Sprint(len(listed.Modules), listed.Modules[0].Path), fmt.Sprint(1, path))
}

func TestPauseAndInterrupt(t *testing.T) {
	n := attached(t)
	equal(t, n.try("pause", nil).Message, "nothing is running")
	running := make(chan struct{})
	n.begin("var passes = 0\nprint(1)\nwhile true { passes += 1 }", func() { close(running) })
	<-running
	n.ask("pause", nil, nil)
	equal(t, n.stopped().Reason, "pause")
	for range 2 {
		n.ask("next", nil, nil)
		n.stopped()
	}
	passes := n.evaluate(0, "passes")
	n.interrupt()
	contains(t, n.ended().text, "Interrupted")
	equal(t, n.run("passes > 0 && passes == "+passes), "true")
}

func TestAnErrorStopsOnceWithItsFramesAlive(t *testing.T) {
	const code = `fn pick(xs: List<Int64>, i: Int64) -> Int64 {
    let w = nn.zeros(2, 2) + i
    let item = xs[i]
    return item
}
var kept = 1
List(0, 5).map(fn(i) => pick(List(7), i))`
	n := attached(t)
	want := n.run(code)
	n.stopOnErrors()
	n.start(code)
	stop := n.stopped()
	equal(t, stop.Reason+" "+stop.Text, "exception "+want)
	equal(t, n.stack(), "pick:3 < the closure:7 < top level:7")
	equal(t, n.locals(), strings.Replace(want, ": ", "=", 1)+"; xs=List(7); i=5; w=Tensor 2×2 Float64 cpu")
	equal(t, n.evaluate(0, "nn.sum(w).item()"), "20")
	contains(t, n.evaluate(0, "xs[i]"), "out of range") // which does not stop again
	var info dap.ExceptionInfoResponseBody
	n.ask("exceptionInfo", nil, &info)
	equal(t, info.ExceptionId+": "+info.Description, want)
	equal(t, n.finish(), want)
	equal(t, n.run("kept"), "1")
}

func TestEndlessRecursionShowsPartOfItsStack(t *testing.T) {
	n := attached(t)
	n.stopOnErrors()
	n.start("fn down(n: Int64) { down(n + 1) }\ndown(0)")
	contains(t, n.stopped().Text, "LimitError")
	var body dap.StackTraceResponseBody
	n.ask("stackTrace", object{"startFrame": 10_000, "levels": 5}, &body)
	equal(t, fmt.Sprint(len(n.frames()), body.TotalFrames, len(body.StackFrames)), "500 10001 1")
	equal(t, n.evaluate(0, "n"), "9999")
}

func TestCompiledFunctionsAndTrainersRunAsWritten(t *testing.T) {
	const code = `fn loss(w: Tensor, x: Tensor) -> Tensor {
    let y = nn.matmul(x, w) - 1
    return nn.sum(y * y) // stop
}
let fast = nn.compile(loss)
let trainer = nn.trainer(loss, nn.zeros(1, 1), optimizer: "sgd")
fn both() -> (Float64, Float64) { return (fast([[2]], [[3]]).item(), trainer.step([[1]], rate: 0.25).item()) }`
	// Each step halves w - 1. The first calls leave plans that could be replayed.
	n := attached(t, code, "both()\nboth()")
	n.arm(code)
	n.start("both()\nboth()")
	equal(t, n.trail("continue", func() string { return n.evaluate(0, "y.item()") }),
		"5 -0.25 5 -0.125 => (25, 0.015625)")

	n.setBreakpoints(n.dump(code), nil)
	equal(t, n.evaluateWith(object{"expression": "both()"})+n.run("both()"), "(25, 0.00390625)(25, 0.0009765625)")
	n.start("fast([[1]], [[1]]) // stop\n0")
	n.stopped()
	n.ask("stepIn", nil, nil)
	n.stopped()
	equal(t, n.stack(), "loss:2 < top level:1")
}

func TestAPauseInACompiledFunctionFindsValuesInItsTensors(t *testing.T) {
	n := attached(t, "let ran = List(0)\nfn f(x: Tensor) -> Tensor {\nlet y = x * 3\n"+
		"while ran.len() == 1 {}\nreturn y\n}")
	running := make(chan struct{})
	for inside := false; !inside; { // a pause may come before the call
		n.begin("print(1)\nnn.compile(f)([2]).item()", func() { running <- struct{}{} })
		<-running
		time.Sleep(time.Millisecond)
		n.ask("pause", nil, nil)
		n.stopped()
		if n.line() == "4" {
			equal(t, n.evaluate(0, "y.item()"), "6")
			n.evaluate(0, "ran.append(1)")
			n.ask("continue", nil, nil)
			o := n.ended()
			equal(t, o.text, "1\n6")
			if inside = strings.Contains(o.report, "looked at by the debugger"); !inside {
				n.run("ran.pop()")
			}
		} else {
			n.interrupt()
			n.ended()
		}
	}
}

func TestErrorsUnderCompileStopAtTheirOwnLine(t *testing.T) {
	for last, want := range map[string]string{"nn.log(y)": "not finite", "nn.matmul(y, y)": "matmul"} {
		n := attached(t)
		n.stopOnErrors()
		n.start("fn f(x: Tensor) -> Tensor {\nlet y = x - 2\nlet z = " + last +
			"\nreturn z + 1\n}\nnn.compile(f)([1, 5])")
		contains(t, n.stopped().Text, want)
		equal(t, n.stack(), "f:3 < top level:6")
		equal(t, show(n.scope(0, "Locals", "y", "values")), "columns=0, 1; 0=-1, 3")
		contains(t, n.finish(), want)
	}
}

const repeat = `
let results = parallel.repeat(iterations: 8, task: task, parameters: List(List(10)),
    execution: parallel.local(workers: 4), seed: 1, max_bytes: 1024)
results.column(0)`

func TestTasksStopInOrder(t *testing.T) {
	n := attached(t)
	n.start("fn task(p: List, i: Int64, seed: Int64) -> List {\nreturn List(i) // stop if i % 3 == 0\n}" + repeat)
	n.stopped()
	equal(t, n.stack(), "task:2 < top level:4")
	equal(t, show(n.scope(0, "Locals", "p", "0")), "0=10")
	contains(t, n.evaluate(0, "p.append(1)"), "cannot change a List")
	n.ask("continue", nil, nil)
	equal(t, n.trail("continue", func() string { return n.evaluate(0, "i") }),
		"3 6 => List(0, 1, 2, 3, 4, 5, 6, 7)")
}

func TestTasksThatAllFailStopOnce(t *testing.T) {
	n := attached(t)
	n.stopOnErrors()
	n.start("fn task(p: List, i: Int64, seed: Int64) -> List {\nlet zero = i - i\nreturn List(i % zero)\n}" + repeat)
	contains(t, n.stopped().Text, "division by zero")
	equal(t, n.evaluate(0, "zero"), "0")
	contains(t, n.finish(), "iteration 0 of parallel.repeat")
}

func TestAStepAfterAPauseStaysInItsTask(t *testing.T) {
	n := attached(t)
	running := make(chan struct{})
	n.begin("fn task(p: List, i: Int64, seed: Int64) -> List {\nprint(i)\nwhile i > 0 {}\nreturn List(0)\n}"+repeat,
		sync.OnceFunc(func() { close(running) }))
	<-running
	n.ask("pause", nil, nil)
	n.stopped()
	task := n.evaluate(0, "i")
	for range 20 {
		n.ask("next", nil, nil)
		n.stopped()
		equal(t, n.evaluate(0, "i"), task)
	}
	n.interrupt()
	contains(t, n.ended().text, "Interrupted")
}

func TestAKernelIsSteppedOverAndItsFaultStopsAtTheLaunch(t *testing.T) {
	const code = `kernel shift(x: Buffer, out y: Buffer, by: Int64) {
    y[thread.id] = x[thread.id + by]
}
fn run(x: Tensor, by: Int64) -> Tensor {
    let y = shift(x, nn.zeros_like(x), by, check: true) // stop
    return y
}
run([1, 2], 0)
run([1, 2], 1)`
	n := attached(t)
	n.stopOnErrors()
	n.start(code)
	got := n.trail("stepIn", n.line)
	contains(t, got, "5 6 8 9 5 5 => RuntimeError")
}

func TestLogPointsAndHitCountsAreNotTakenForBreakpoints(t *testing.T) {
	const code = "print(1)\nprint(2)\nprint(3)"
	n := attached(t)
	wanted := []dap.SourceBreakpoint{{Line: 1, LogMessage: "here"}, {Line: 2, HitCondition: "5"}, {Line: 3}}
	for _, b := range n.setBreakpoints(n.dump(code), wanted)[:2] {
		contains(t, fmt.Sprint(b.Verified, " ", b.Message), "false a breakpoint cannot")
	}
	n.begin(code, func() {})
	equal(t, n.trail("continue", n.line), "3 => 1\n2\n3\n")
}

func TestABreakpointInAChainOfCallsMovesToItsStart(t *testing.T) {
	const code = `let total = List(1, 2)
    .reversed() // stop
    .map(fn(x) -> Int64 {
        let y = List(x)
            .len() // stop
        return x + y
    })
    .reversed() // stop
    .map(fn(x) => x + 1)
    .len() // stop
total`
	var lines []int
	for _, b := range attached(t).arm(code) {
		lines = append(lines, b.Line)
	}
	equal(t, fmt.Sprint(lines), "[1 4 1 1]")
}
