package session_test

import (
	"os"
	"strings"
	"testing"

	"aner-kernel/internal/testkit"
	"aner-kernel/session"
)

func TestEachCSVReaderReportsItsGuessesAndTakesTheirArguments(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("mac.csv", []byte("x,place,y\n1,caf\x8e,p\n,,\n2,-,q\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	n := newNotebook(t, session.Options{})
	n.ok("import aner.data\nimport aner.dataset\nimport aner.ml")
	const told = `encoding: "macintosh", missing_text: List("-"), keep_empty_rows: true, verbatim: true`
	n.ok(`let rows = dataset.csv("mac.csv", target: "y", missing: "impute", ` + told + `)
ml.classifier(nn.sequential(seed: 1).dense(inputs: 3, outputs: 2)).fit(rows, epochs: 1, rate: 0.1).save("m.safetensors")
let model = ml.load("m.safetensors")`)
	n.gives("model.feature_names()", `List("x", "place=(missing)", "place=café")`)
	n.gives(`model.predict_csv("mac.csv", encoding: "mac").probabilities().get(1, 0) == `+
		`model.predict(rows).probabilities().get(1, 0)`, "true")
	for _, call := range []string{
		`data.read_csv("mac.csv"`, `dataset.csv("mac.csv", target: "y", missing: "impute"`, `model.predict_csv("mac.csv"`,
	} {
		guessed := n.ok(call + ")")
		if entry := guessed.report(t).entry(t, "file_guess"); entry.Level != "note" || entry.Kind != "data" {
			t.Errorf("%s: %+v", call, entry)
		}
		wantParts(t, guessed.Report.Text, "encoding:", "keep_empty_rows: true")
		if o := n.ok(call + ", " + told + ")"); o.Report != nil && strings.Contains(o.Report.Text, "file_guess") {
			t.Errorf("%s: %s", call, o.Report.Text)
		}
	}
	n.gives(`data.is_missing(data.read_csv("mac.csv", `+told+`), 2, "place")`, "true")
	n.ok(`var schema = data.schema()
for name: String in List("x", "place", "y") { schema = data.column(schema, name, "String", true) }
let scanned = data.collect(data.scan_csv("mac.csv", schema, "", encoding: "macintosh"))`)
	n.gives(`data.text(scanned, 0, "place") == "café"`, "true")
}

func TestEachStepOfASchemaCanBeKeptAndIsCounted(t *testing.T) {
	n := newNotebook(t, session.Options{MaxMemory: testkit.LiveHeap() + 16<<20})
	n.ok(`import aner.data
fn grow(steps: Int64) {
    let kept = List()
    var s = data.schema()
    for i in 0..steps {
        s = data.column(s, "c" + String(i), "Int64", false)
        kept.append(s)
    }
}
grow(6000)`)
	n.fails("grow(200000)", "LimitError", "--max-memory")
}

func TestEachCSVReaderTakesNamesAndEachWriterCompresses(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "bare.csv", "1,p\n2,q\n")
	n := newNotebook(t, session.Options{})
	n.ok(`import aner.data
import aner.dataset
import aner.ml
import aner.parallel
let names = List("x", "y")
let rows = dataset.csv("bare.csv", target: "y", names: names)
let model = ml.classifier(nn.sequential(seed: 1).dense(inputs: 1, outputs: 2)).fit(rows, epochs: 1, rate: 0.1)
data.read_csv("bare.csv", names: names).save_csv("table.csv.gz")
model.predict_csv("bare.csv", names: names).save_csv("predictions.csv.zst")
let schema = data.column(data.column(data.schema(), "x", "Int64", false), "y", "String", false)`)
	n.gives(`data.collect(data.scan_csv("bare.csv", schema, "", names: names))["x"]`, "List(1, 2)")
	n.gives(`data.collect(data.scan_csv("table.csv.gz", schema, ""))["x"]`, "List(1, 2)")
	n.gives(`dataset.csv("table.csv.gz", target: "y").classes()`, `List("p", "q")`)
	n.gives(`model.predict_csv("table.csv.gz").rows()`, "2")
	n.gives(`data.read_csv("predictions.csv.zst")["y"]`, `List("p", "q")`)
	n.fails(`model.predict_csv("bare.csv")`, "RuntimeError", "pass names:")
	n.fails(`data.read_csv("bare.csv", names: List())`, "RuntimeError", "names is empty")
	n.ok(`fn roll(parameters: List, iteration: Int64, seed: Int64) -> List { return List(iteration) }
let rolls = parallel.repeat(iterations: 2, task: roll, parameters: List(), execution: parallel.local(workers: 1),
    seed: 7, max_bytes: 1024)
rolls.save_csv("rolls.csv.gz")`)
	n.gives(`data.read_csv("rolls.csv.gz")["value_0"]`, "List(0, 1)")
	for name, mark := range map[string]string{
		"table.csv.gz": "\x1f\x8b", "rolls.csv.gz": "\x1f\x8b", "predictions.csv.zst": "\x28\xb5\x2f\xfd",
	} {
		if stored, _ := os.ReadFile(name); !strings.HasPrefix(string(stored), mark) {
			t.Errorf("%s starts with %.8q", name, stored)
		}
	}
}
