package session_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aner-kernel/devices"
	"aner-kernel/internal/testkit"
	"aner-kernel/session"
)

const (
	fastProfile = `nn.configure(device: "auto", precision: "Float64", policy: "fast")` + "\n"
	smallPlan   = "ml.classifier(nn.sequential(1).dense(4, 3))"
)

func TestEarlierProfileSaysWhichProfileIsWhich(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.ok("let old = [1].place()\nlet gone = old\nlet older = old")
	text := n.ok(`nn.configure(device: "cpu", precision: "Float32", policy: "preserve")` + "\nlet gone = 1").Report.Text
	wantParts(t, text, "The new profile is Float32 on cpu", "Made earlier, and still Float64 on cpu: old, older.")
	if strings.Contains(text, "Reason") {
		t.Errorf("the note repeats itself:\n%s", text)
	}
}

func TestNewProfileLeavesEarlierValuesAndNamesThem(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.ok("import aner.ml\nimport aner.dataset\nlet old = [[0.1]].place()\nlet literal = [[0.1]]\nlet plan = " + smallPlan)
	o := n.ok("\n" + fastProfile + "let new = literal.place()")
	r := o.report(t)
	fast := r.entry(t, "fast")
	want := reportEntry{
		Kind: "dtype", Code: "fast", Level: "warning", Cell: 3, Line: 2, Count: 2,
		Requested: map[string]string{"device": "auto", "precision": "Float64", "policy": "fast"},
		Effective: map[string]string{"device": fast.Effective["device"], "precision": "Float32"},
	}
	if diff := cmp.Diff(want, fast); diff != "" || r.Version != 1 || r.entry(t, "auto_selected").Kind != "placement" {
		t.Errorf("%s\n%+v", diff, r)
	}
	earlier := r.entry(t, "earlier_profile")
	if earlier.Level != "note" || strings.Join(earlier.Names, " ") != "old plan" {
		t.Errorf("got %+v", earlier)
	}
	for _, form := range []string{o.Report.Text, o.Report.HTML} {
		wantParts(t, form, "auto_selected", "fast", "cell 3, line 2", "Float32", "earlier_profile", "old, plan")
	}
	n.gives("fn dtype(p: Plan) -> String { return p.fit(dataset.iris(), epochs: 1, rate: 0.1).weights(0).dtype() }\n"+
		"List(old.dtype(), dtype(plan), new.dtype(), dtype("+smallPlan+"))",
		`List("Float64", "Float64", "Float32", "Float32")`)
}

func TestNamesThatTheCellRebindsAreNotReportedAsEarlier(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.ok("let x = [[1]].place()")
	if o := n.ok(float32Profile + "let x = [[1]].place()"); o.Report != nil {
		t.Errorf("the report says:\n%s", o.Report.Text)
	}
}

func TestProfileSurvivesImportsLoadsAndRejectedCalls(t *testing.T) {
	t.Chdir(t.TempDir())
	n := newNotebook(t, session.Options{})
	const want = "requested_device: cpu\nrequested_precision: Float32\npolicy: preserve\ndevice: cpu\n" +
		"storage: Float32\ncompute: Float32\naccumulation: Float32\nreason: cpu computes in Float32, as requested\n"
	if o := n.ok(float32Profile + "print(nn.execution())"); o.printed != want || o.Report != nil {
		t.Errorf("printed %q with the report %v", o.printed, o.Report)
	}
	n.fails(`nn.configure("cpu", "Float16", "fast")`, "RuntimeError", "no back end computes in Float16")
	n.fails(`nn.configure("tpu", "Float64", "fast")`, "RuntimeError", "tpu", "cuda")
	n.ok("import aner.ml\nlet d = Dictionary()\nd.set(\"t\", [[1]])")
	n.ok("nn.save(\"t.safetensors\", d)\nnn.load(\"t.safetensors\")")
	if got := n.ok("print(nn.execution())").printed; got != want {
		t.Errorf("printed %q", got)
	}
}

func TestRepeatedWarningIsOneEntryInEachRun(t *testing.T) {
	n := newNotebook(t, session.Options{Precision: "Float32"})
	n.gives("nn.warnings()", "List()")
	for range 2 {
		r := n.ok("for i in 0..1000 { [[1e-50]].place() }").report(t)
		w := r.entry(t, "underflow")
		if len(r.Warnings) != 1 || w.Count != 1000 || w.Values != 1000 || w.Largest != 1e-50 || w.Cell != n.count {
			t.Errorf("got %+v", r)
		}
	}
	n.gives("nn.warnings()", `List("underflow")`)
	n.gives("%reset\nimport aner.nn\nnn.warnings()", "List()")
}

func TestLikeEntriesShowAsOneNotice(t *testing.T) {
	n := newNotebook(t, session.Options{Precision: "Float32"})
	o := n.ok("[1e-50].place()\n[1e-50].place()\n[1e-60].place()")
	wantParts(t, o.Report.Text, "line 1; cell 2, line 2", "1e-50", "line 3", "1e-60")
	notices, entries := strings.Count(o.Report.Text, "[underflow]"), o.report(t).Warnings
	if notices != 2 || len(entries) != 3 {
		t.Errorf("%d notices for %+v", notices, entries)
	}
}

func TestReportFollowsAnError(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.fails(fastProfile+"assert(false)", "RuntimeError").report(t).entry(t, "fast")
	if o := n.ok("1"); o.Report != nil {
		t.Errorf("the next cell reports:\n%s", o.Report.Text)
	}
}

func TestWarningsCanArriveAsTheyArise(t *testing.T) {
	n := newNotebook(t, session.Options{Policy: "fast"})
	var events []string
	note := func(text string) { events = append(events, text) }
	const code = "print(1)\nfor i in 0..3 { [1].place() }\nprint(2)"
	o := n.runWith(t.Context(), code, session.Output{Print: note, Warn: note})
	all := strings.Join(events, "")
	wantParts(t, all, "1\n", "warning [fast] cell 2, line 2", "2\n")
	if strings.Count(all, "[fast]") != 1 || o.Report != nil {
		t.Errorf("heard %q, and then the report %v", events, o.Report)
	}
}

func TestOverridesOutlastConfigureAndReset(t *testing.T) {
	n := newNotebook(t, session.Options{Precision: "float32"})
	o := n.ok(`nn.configure("cpu", "Float64", "adapt")`)
	if w := o.report(t).entry(t, "overridden"); w.Level != "note" || w.Kind != "dtype" {
		t.Errorf("got %+v", w)
	}
	const state = "List([1].place().dtype(), nn.execution().policy(), nn.warnings().len())"
	n.gives(state, `List("Float32", "adapt", 0)`)
	n.gives("%reset\nimport aner.nn\n"+state, `List("Float32", "preserve", 0)`)
}

func TestAbsentDeviceFailsAFileAtOnceAndACellAtFirstUse(t *testing.T) {
	for _, status := range devices.List() {
		if status.Err == nil {
			continue
		}
		n := newNotebook(t, session.Options{Device: string(status.Device)})
		n.gives("[[2]].item()", "2")
		n.fails("[[2]].place()", "RuntimeError", status.Err.Error())
		output := session.Output{Print: func(text string) { t.Errorf("the file printed %q", text) }}
		result := n.Execute(t.Context(), session.Cell{File: "a.aner", Code: "print(1)", Output: output})
		wantParts(t, fmt.Sprint(result.Error), status.Err.Error())
	}
}

const descent = `var w = nn.parameter([[3.0, -4.0]].place())
var last = 0.0
for step in 0..%d {
    let loss = nn.sum(nn.square(w)) / 2
    last = loss.item()
    w = nn.sgd(w, nn.grad(loss, w), rate: %v)
}
print(w)`

func TestDevModeObservesTensorsAndReadbacks(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.ok("let earlier = [1]\n%mode dev")
	o := n.ok(fmt.Sprintf(descent, 2, 0.5))
	backend := strings.Trim(n.ok("nn.backend()").Value.Text, `"`)
	// The gradient of the second step is (1.5, -2).
	want := []map[string]any{{
		"kind": "tensor", "name": "w", "cell": 3.0, "line": 1.0, "shape": []any{1.0, 2.0}, "dtype": "Float64",
		"device": "cpu", "backend": backend, "minimum": -1.0, "maximum": 0.75, "mean": -0.125,
		"corner": []any{[]any{0.75, -1.0}}, "gradient_norm": 2.5,
	}, {
		"kind": "readback", "from": "cpu", "count": 2.0, "cell": 3.0, "line": 5.0,
	}, {
		"kind": "readback", "from": "cpu", "count": 1.0, "cell": 3.0, "line": 8.0,
	}}
	if diff := cmp.Diff(want, o.report(t).Observations); diff != "" {
		t.Error(diff)
	}
	wantParts(t, string(o.Report.JSON), `"warnings":[]`)
	wantParts(t, o.Report.Text, "w", "1×2", "-0.125", "2.5", "line 5")
	if o := n.ok("%mode prod\nlet x = [1]"); o.Report != nil {
		t.Errorf("Prod reports:\n%s", o.Report.Text)
	}
}

func TestDevModeSummarisesTensorsLargerThanOneRead(t *testing.T) {
	n := newNotebook(t, session.Options{Mode: "dev"})
	code := "let tall = nn.permutation(200001, 1)\nlet wide = nn.concat(nn.transpose(tall), nn.transpose(tall), 0)"
	observations := n.ok(code).report(t).Observations
	for _, o := range observations {
		mean := o["mean"].(float64)
		if o["minimum"] != 0.0 || o["maximum"] != 200000.0 || mean < 99999.999 || mean > 100000.001 {
			t.Errorf("got %v", o)
		}
	}
	if len(observations) != 2 {
		t.Errorf("got %v", observations)
	}
}

func TestDevModeChangesNoBit(t *testing.T) {
	code := fmt.Sprintf(descent, 500, 0.003)
	for _, precision := range []string{"Float64", "Float32"} {
		prod := newNotebook(t, session.Options{Precision: precision}).ok(code)
		dev := newNotebook(t, session.Options{Precision: precision, Mode: "dev"}).ok(code)
		if dev.printed != prod.printed {
			t.Errorf("Dev printed %s and Prod %s", dev.printed, prod.printed)
		}
	}
}

func TestDevModeStaysBoundedOverAMillionOperations(t *testing.T) {
	// A step has three operations, their gradients, a read and an update.
	code := fmt.Sprintf(descent, repeats(125_000), 1e-5)
	for i := range 50 {
		code += fmt.Sprintf("\nlet t%d = w * %d\nt%d.get(0, 0);", i, i, i)
	}
	n := newNotebook(t, session.Options{Mode: "dev"})
	before := testkit.LiveHeap()
	var grown int64
	o := n.runWith(t.Context(), code, session.Output{Print: func(string) { grown = testkit.LiveHeap() - before }})
	if o.Error != nil {
		t.Fatal(o.Error)
	}
	if size := len(o.Report.JSON) + len(o.Report.Text); size > 20_000 || grown > 2<<20 {
		t.Errorf("the report has %d bytes, and the heap had grown by %d at the loop's end", size, grown)
	}
}

func TestRepeatedCallsShowTheRowsOfAll(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.ok("import aner.data\n" + `let t = data.table({"k": List(0, 0, 1, 2, 3)})`)
	for call, total := range map[string]string{
		`t.head(i).join(t.tail(1), on: "k")`:         "9 rows", // 2, 3 and 4 match nothing
		`t.head(i).join(t, on: "k")`:                 "6 rows", // each time, both zeros match twice
		`t.head(i).derive("q", data.col("k") / 0.0)`: "9 rows",
	} {
		wantParts(t, n.ok("for i in 2..5 { "+call+" }").Report.Text, "(3 times)", "2 rows", "all calls come to "+total)
		if once := n.ok("let i = 2\n" + call).Report.Text; strings.Contains(once, "all calls") {
			t.Errorf("one call gives %s", once)
		}
	}
}
