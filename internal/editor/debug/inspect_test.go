package debug_test

import (
	"fmt"
	runtime "runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-dap"

	"aner-kernel/devices"
	"aner-kernel/internal/stdlib/host"
)

func TestLocalsAreThoseInScopeWithAValue(t *testing.T) {
	const code = `fn one() -> Int64 { return 1 }
fn f(x: Int64) {
    var a = "outer" // stop
    {
        let a = one()
        let (b, c) = (a + 1, 0.5)
        x = b
    }
    a = "again"
}
f(7)`
	n := attached(t)
	n.start(code)
	equal(t, n.trail("stepIn", func() string { return "<" + n.locals() + ">" }), `<x=7> <x=7; a="outer"> <> `+
		`<x=7; a="outer"> <x=7; a=1> <x=7; a=1; b=2; c=0.5> <x=2; a="outer"> <> => `)
}

func TestValuesOpen(t *testing.T) {
	const code = `import aner.data
struct Layer { w: Tensor, tags: Dictionary }
let layer = Layer(w: [[1, -2.5], [3, 4]], tags: {"a b": (1, "two")})
let table = data.table({"a": List(1, 2), "b": List("x", "y")})
let long = range(0, 10001)
0 // stop`
	n := attached(t)
	n.start(code)
	n.stopped()
	at := func(names ...string) string { return show(n.scope(0, "Globals", names...)) }
	contains(t, at(), `layer=Layer(w: Tensor 2×2 Float64 cpu, tags: {"a b": (1, "two")}); long=List(0, 1, 2, `)
	equal(t, at("layer", "w"), "shape=2×2; dtype=Float64; device=cpu; bytes=32 B; range=-2.5 to 4; values=…")
	equal(t, at("layer", "w", "values"), "columns=0, 1; 0=1.0, -2.5; 1=3.0, 4.0")
	equal(t, n.scope(0, "Globals", "layer", "tags", `"a b"`)[1].EvaluateName, `layer.tags["a b"].1`)
	equal(t, at("table"), "columns=a, b; 0=1, x; 1=2, y")
	equal(t, at("long"), "0..10000=10,000 items; 10000..10001=1 item")
	equal(t, at("long", "10000..10001"), "10000=10000")
	equal(t, len(n.scope(0, "Globals", "long", "0..10000", "9900..10000")), 100)

	var rich struct{ Data map[string]string }
	n.ask("richInspectVariables", object{"variableName": "w", "frameId": n.frames()[0].Id}, &rich)
	contains(t, rich.Data["text/html"], "<table")
	contains(t, rich.Data["text/plain"], "-2.5")
}

func TestAListThatHoldsItselfOpens(t *testing.T) {
	n := attached(t)
	n.start("let ring: List = List(1)\nring.append(ring)\n0 // stop")
	n.stopped()
	contains(t, show(n.scope(0, "Globals", "ring", "1", "1")), "0=1; 1=List(1, …)")
}

func TestEvaluation(t *testing.T) {
	const code = `var calls = 0
fn inner(x: Int64) -> Int64 {
    calls += 1
    print("inner")
    return x // stop
}
fn outer(x: String) -> Int64 { return inner(4) }
(outer("abc"), calls)`
	n := attached(t)
	n.start(code)
	n.stopped()
	equal(t, n.evaluate(0, "x * x")+n.evaluate(1, `x + "d"`), `16"abcd"`)
	contains(t, n.evaluate(2, "x"), "NameError: x is not declared")
	contains(t, n.evaluate(0, "x +"), "SyntaxError")
	equal(t, n.evaluate(0, "math.sqrt(Float64(x))"), "2") // without an import
	contains(t, n.evaluate(0, `input("?")`), "cannot ask for input")
	equal(t, n.evaluateWith(object{"expression": "inner(9)", "context": "repl"}), "inner\n9")
	stale := n.frames()[0].Id
	equal(t, n.finish(), "inner\n(4, 2)")
	contains(t, n.evaluateWith(object{"expression": "x", "frameId": stale}), "there is no frame")
	contains(t, n.run("math.pi"), "math is not imported")
}

func TestGlobalsAreListedWithNoBreakpoint(t *testing.T) {
	n := attached(t, "let xs = List(1, 2)\nfn f() {}\nstruct S { a: Int64 }")
	list := func() []dap.Variable {
		var body dap.VariablesResponseBody
		n.ask("inspectVariables", nil, &body)
		return body.Variables
	}
	before := list()
	equal(t, show(before), "xs=List(1, 2); f=fn f()")
	equal(t, show(n.open(before[0].VariablesReference)), "0=1; 1=2")

	running := make(chan struct{})
	n.begin("xs.append(3)\nprint(1)\nwhile true {}", func() { close(running) })
	<-running
	equal(t, show(list()), show(before))
	equal(t, n.try("variables", object{"variablesReference": before[0].VariablesReference}).Success, false)
	n.interrupt()
	n.ended()
	equal(t, show(list()), "xs=List(1, 2, 3); f=fn f()")
}

func liveBytes() (bytes int64) {
	for _, usage := range devices.Memory() {
		bytes += usage.Live
	}
	return bytes
}

// withoutCollector leaves counting as the only way for a tensor's storage to come back.
func withoutCollector(t *testing.T) {
	host.ReleaseMemory()
	percent := runtime.SetGCPercent(-1)
	t.Cleanup(func() { runtime.SetGCPercent(percent) })
}

func TestAValueOutlivesAnEvaluationThatDropsIt(t *testing.T) {
	withoutCollector(t)
	n := attached(t)
	before := liveBytes()
	n.start("let ts = List(nn.zeros(1, 2) + 5)\n0 // stop")
	n.stopped()
	item := n.scope(0, "Globals", "ts")[0]
	equal(t, n.evaluate(0, "(ts.pop().rows(), nn.sum(nn.zeros(1, 2) + 1).item())"), "(1, 2)")
	contains(t, show(n.open(item.VariablesReference)), "range=5 to 5")
	n.finish()
	equal(t, liveBytes(), before)
}

const everything = `struct Net { w: Tensor, history: List<Tensor>
    fn apply(x: Tensor) -> Tensor { return nn.tanh(nn.matmul(x, self.w)) }
}
fn task(p: List, i: Int64, seed: Int64) -> List { return List(nn.sum(cast<Tensor>(p[0]) * i).item()) }
fn train(net: Net, x: Tensor) -> Net {
    let loss = nn.compile(fn(n: Net) -> Tensor {
        let y = n.apply(x)
        return nn.mean(y * y)
    })
    for step in 0..2 {
        let value = loss(net)
        net.history.append(value.detach())
        net.w = nn.adam(net.w, nn.grad(value, net.w), rate: 0.1)
    }
    return net
}
let x = nn.normal(3, 2, seed: 1) // stop
var (net, parts) = (Net(w: nn.parameter(nn.normal(2, 2, seed: 2)), history: List()), {"x": (x, 1)})
net = train(net, x)
let sums = parallel.repeat(iterations: 2, task: task, parameters: List(x), execution: parallel.local(workers: 2),
    seed: 1, max_bytes: 64)
print(net.w, net.history.map(fn(t) => t.item()), sums.column(0))
net.apply(nn.matmul(x, x))`

func TestLookingAtEverythingAtEveryLineChangesNothing(t *testing.T) {
	withoutCollector(t)
	start := liveBytes()
	plain := newNotebook(t)
	want, held := plain.run(everything), liveBytes()
	contains(t, want, ")\nRuntimeError: matmul")
	plain.close()

	n := attached(t)
	n.stopOnErrors()
	n.start(everything)
	evaluated := 0
	var openAll func(depth int, listed []dap.Variable)
	openAll = func(depth int, listed []dap.Variable) {
		for _, v := range listed {
			if v.EvaluateName != "" {
				evaluated++
				equal(t, fmt.Sprintf("%.30s", n.evaluate(depth, v.EvaluateName)), fmt.Sprintf("%.30s", v.Value))
			}
			if v.VariablesReference != 0 {
				openAll(depth, n.open(v.VariablesReference))
			}
		}
	}
	trail := n.trail("stepIn", func() string {
		for depth := range n.frames() {
			openAll(depth, n.scope(depth, "Locals"))
		}
		openAll(len(n.frames())-1, n.scope(0, "Globals"))
		return ""
	})
	equal(t, strings.TrimLeft(trail, " "), "=> "+want)
	equal(t, fmt.Sprint(evaluated > 300, liveBytes()), fmt.Sprint(true, held))
	n.close()
	equal(t, liveBytes(), start)
}

func TestALongKeyStaysOutOfTheReply(t *testing.T) {
	n := attached(t)
	n.start("var key = \"k\"\nfor i in 0..20 { key += key }\nlet d: Dictionary = {}\nd[key] = List(1)\n0 // stop")
	n.stopped()
	listed := n.scope(0, "Globals", "d")
	listed = append(listed, n.open(listed[0].VariablesReference)...)
	equal(t, len(fmt.Sprint(listed)) < 1000, true)
}

func TestJupyterLabsMagnifierShowsThePartThatWasClicked(t *testing.T) {
	n := attached(t, "struct S { w: Int64, b: Int64 }\nlet (one, two, w) = (S(1, 2), S(3, 4), 5)")
	n.ask("initialize", object{"clientID": "jupyterlab"}, nil)
	var globals dap.VariablesResponseBody
	n.ask("inspectVariables", nil, &globals)
	one, two := globals.Variables[0].VariablesReference, globals.Variables[1].VariablesReference
	listed := slices.Concat(n.open(one), n.open(two), n.open(one), globals.Variables[2:])
	equal(t, show(listed), "one.w=1; b=2; two.w=3; two.b=4; one.w=1; b=2; w=5")
	for _, v := range listed {
		var rich struct{ Data map[string]string }
		n.ask("richInspectVariables", object{"variableName": v.Name}, &rich)
		equal(t, rich.Data["text/plain"], v.Value)
	}
}

func TestAModelOpens(t *testing.T) {
	n := attached(t, `import aner.dataset
import aner.ml
let model = ml.classifier(nn.sequential(seed: 1).dense(inputs: 4, outputs: 3)).fit(dataset.iris(), 1, 0.1)`)
	n.start("0 // stop")
	n.stopped()
	equal(t, show(n.scope(0, "Globals")), "model=Model Float64 cpu")
	contains(t, show(n.scope(0, "Globals", "model")), "classes=setosa, versicolor, virginica")
}
