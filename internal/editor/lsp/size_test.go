package lsp_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// repeated joins so many copies of a text, in each of which # is its number.
func repeated(text string, count int) string {
	var out strings.Builder
	for i := range count {
		out.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return out.String()
}

// shapes are texts of about n parts, each of which strains another stage. The error is a part of the last diagnostic.
var shapes = []struct {
	name, error string
	text        func(n int) string
}{
	{"one line", "", func(n int) string { return "let é = 1;" + repeated("let v# = é + é;", n) + "é" }},
	{"names", "", func(n int) string { return repeated("fn f#(x: Int64) { }\n", n) + "let v = f0" }},
	{"structs", "", func(n int) string { return repeated("struct S# { x: Int64 }\nS#(x: 1).x\n", n) + "S0" }},
	{"arguments", "", func(n int) string { return "let x = 1\nprint(" + repeated("x, ", n) + "x)" }},
	{"parameters", "", func(n int) string { return "fn f(" + repeated("p#: Int64 = 0, ", n) + ") { }\nf()" }},
	{"labels", "the end of the input", func(n int) string {
		return "fn f(" + repeated("p#: Int64, ", n) + ") { }\nf(" + repeated("p#: 1, ", n)
	}},
	{"wrong labels", "has no parameter", func(n int) string {
		return "fn f(" + repeated("p#: Int64, ", n) + ") { }\nf(" + repeated("q#: 1, ", n) + ")\nf("
	}},
	{"comments", "", func(n int) string { return repeated("// line #\n", n) + "let x = 1\nx" }},
	{"misspellings", "more than 1000 errors", func(n int) string { return repeated("let v# = w#\n", n) }},
	{"broken lines", "more than 1000 errors", func(n int) string { return repeated("let v# = )\n", n) }},
	{"parentheses", "nested more than", func(n int) string { return repeated("print(", n) }},
	{"blocks", "nested more than", func(n int) string { return repeated("if true {", n) }},
	{"strings", "nested more than", func(n int) string { return repeated(`"\(`, n) }},
	{"types", "nested more than", func(n int) string { return "let x: " + repeated("List<", n) }},
	{"chain", "chains more than", func(n int) string { return `""` + repeated(".trim()", n+10_000) }},
}

func TestLargeAndDeepTexts(t *testing.T) {
	for _, shape := range shapes {
		t.Run(shape.name, func(t *testing.T) {
			c, text := start(t, t.TempDir()), shape.text(3000)
			c.open(fuzzedFile, text)
			c.askAll(fuzzedFile, text)
			got := c.awaited(fuzzedFile)
			if shape.error == "" && len(got) > 0 || shape.error != "" && !strings.Contains(fmt.Sprint(got), shape.error) {
				t.Errorf("the diagnostics are %.300s, want %q", fmt.Sprint(got), shape.error)
			}
		})
	}
}

func TestATextPastTheLimitIsRefusedUntilItShrinks(t *testing.T) {
	c, text := start(t, t.TempDir()), strings.Repeat("print(1)\n", 2<<20)
	c.open(fuzzedFile, text)
	c.askAll(fuzzedFile, text)
	if got := c.awaited(fuzzedFile); len(got) != 1 || !strings.Contains(got[0].Message, "limit of 16 MiB") {
		t.Errorf("the diagnostics are %+v", got)
	}
	c.change(fuzzedFile, object{"range": span{position{1, 0}, endOf(text)}, "text": ""})
	if got := c.awaited(fuzzedFile); len(got) > 0 {
		t.Errorf("the diagnostics are %+v", got)
	}
}

// A struct's type is kept for ever, and there is a new one for each keystroke in its declaration.
func TestTypingAStructKeepsNoOldTexts(t *testing.T) {
	const keystrokes, textBytes = 20, 1 << 20
	c, text := start(t, t.TempDir()), "struct S { a: Int64 }\n//"+strings.Repeat("x", textBytes)
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	for _, uri := range []string{fuzzedFile, cellURI(fuzzedBook, 0)} {
		if uri == fuzzedFile {
			c.open(uri, text)
		} else {
			c.openNotebook(fuzzedBook, text)
		}
		c.awaited(uri)
		before := live()
		for range keystrokes {
			c.change(uri, insertion(position{0, 11}, "a"))
			c.awaited(uri)
		}
		if grown := live() - before; grown > keystrokes*textBytes/4 {
			t.Errorf("%d keystrokes in %s keep %d bytes", keystrokes, uri, grown)
		}
	}
}

// BenchmarkGrowth opens each shape and asks for every feature. Four times the size should take four times as long.
func BenchmarkGrowth(b *testing.B) {
	for _, shape := range shapes {
		for _, n := range []int{20_000, 80_000} {
			b.Run(fmt.Sprint(shape.name, "/", n), func(b *testing.B) {
				c, text := start(b, b.TempDir()), shape.text(n)
				for b.Loop() {
					c.open(fuzzedFile, text)
					c.askAll(fuzzedFile, text)
				}
			})
		}
	}
}

// section is 20 lines of ordinary code, with no blank line or comment.
const section = `struct Layer# {
    weight: Tensor
    scale: Float64 = 1
    fn apply(x: Tensor) -> Tensor { return nn.relu(nn.matmul(x, self.weight)) * self.scale }
}
fn train#(layer: Layer#, steps: Int64, rate: Float64 = 0.01) -> List<Float64> {
    let losses = List<Float64>()
    var total = 0.0
    for step in 0..steps {
        let output = layer.apply(nn.zeros(rows: 4, cols: layer.weight.rows()))
        total += math.sqrt(output[0, 0] * rate + step)
        if total > 100 && step % 2 == 0 { break }
        losses.append(total / (step + 1))
    }
    return losses
}
let layer# = Layer#(weight: nn.identity(8), scale: 0.5)
let losses# = train#(layer#, steps: 10).filter(fn(loss) => loss > 0).sorted()
let summary# = {"count": losses#.len(), "name": "layer #".upper()}
print("layer # ends at \(losses#[-1], decimals: 3)", summary#["count"])
`

// BenchmarkDiagnostics measures from a keystroke in 5,000 lines to their diagnostics, through the protocol. The
// keystrokes make an error and mend it, in turn.
func BenchmarkDiagnostics(b *testing.B) {
	const imports, sections = "import aner.nn\nimport aner.math\n", 250
	measure := func(b *testing.B, c *client, uri string, change func(object)) {
		at := position{0, len("import aner.nn")}
		keystrokes := []object{{"range": span{at, position{0, 99}}, "text": ""}, insertion(at, ";x")}
		for errors := 0; b.Loop(); errors = 1 - errors {
			if change(keystrokes[errors]); len(c.awaited(uri)) != errors {
				b.Fatalf("the diagnostics are %+v", c.awaited(uri))
			}
		}
	}
	b.Run("file", func(b *testing.B) {
		c := start(b, b.TempDir())
		c.open(fuzzedFile, imports+repeated(section, sections))
		c.awaited(fuzzedFile)
		measure(b, c, fuzzedFile, func(change object) { c.change(fuzzedFile, change) })
	})
	b.Run("notebook", func(b *testing.B) {
		c, first := start(b, b.TempDir()), cellURI(fuzzedBook, 0)
		c.openNotebook(fuzzedBook, strings.Split(imports+repeated("\f"+section, sections), "\f")...)
		c.awaited(cellURI(fuzzedBook, sections))
		measure(b, c, first, func(change object) { c.changeCell(fuzzedBook, first, change) })
	})
}
