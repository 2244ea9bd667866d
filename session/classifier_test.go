package session_test

import (
	"strings"
	"testing"

	"aner-kernel/session"
)

const irisModel = `import aner.dataset
import aner.ml
import aner.nn
let split = dataset.iris().split(test: 0.2, validation: 0.2, seed: 7)
let plan = ml.classifier(nn.sequential(seed: 1).dense(4, 8).relu().dense(8, 3))
let model = plan.fit(split.train(), epochs: 40, rate: 0.05, validation: split.validation())`

// signModel tells positive numbers from negative ones, in classes called 0 and 1.
const signModel = `import aner.dataset
import aner.ml
import aner.nn
let signs = ml.classifier(nn.sequential(seed: 1).dense(1, 2))
	.fit(dataset.from_tensors([[-1], [1]], [[0], [1]]), epochs: 300, rate: 0.1)`

func TestAnEvaluationShowsItsCountsAndWhatIsUndefined(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.ok(signModel)
	n.ok("let e = signs.evaluate(dataset.from_tensors([[-3], [-2], [-1], [-4]], [[0], [0], [1], [0]]))")
	wantParts(t, n.ok("e").Value.Text, "75.0% (3 of 4); 95% interval 30.1% to 95.4%", "75.0%, by always choosing 0", `
true ↓ predicted →  0  1
0                   3  0
1                   1  0

class  rows  precision  recall     F1    AUC
0         3      0.750   1.000  0.857  1.000
1         1          –   0.000  0.000  1.000`)
	n.gives(`String(e.precision("0")) + " " + String(e.recall()) + " " + String(e.auc("1"))`, `"0.75 0.5 1"`)
	n.gives(`signs.predict([[-1]], positive: "1", threshold: 0).label(0)`, `"1"`)
}

func TestAModelPredictsForATableWithNoTarget(t *testing.T) {
	t.Chdir(t.TempDir())
	n := newNotebook(t, session.Options{})
	n.ok(signModel + `
import aner.data
let t = data.table({"id": List(7, 8, 9, 10), "x": List(-2, (), 1, 3), "code": List(1, 2, 1, 2),
	"soil": List("clay", "sand", (), "clay"), "wet": List(true, false, true, true), "y": List("p", "p", "q", "q")})
let rows = dataset.from_table(t, target: "y", ignore: List("id"), text: List("code"), missing: "impute")
let model = ml.classifier(nn.sequential(seed: 1).dense(rows.feature_names().len(), 2)).fit(rows, epochs: 5, rate: 0.1)
let later = t.select("wet", "soil", "id", "code", "x").rename("x", "X")
model.predict(later).save_csv("predicted.csv")`)
	n.gives("model.predict(later).probabilities().to_list() == model.predict(rows).probabilities().to_list()", "true")
	n.gives(`data.read_csv("predicted.csv")["id"]`, "List(7, 8, 9, 10)")
	n.fails(`model.predict(later.drop("soil"))`, "RuntimeError", "the table lacks", `"soil"`)
	n.fails(`model.predict(later.derive("X", "a"))`, "RuntimeError", "takes numbers", `"x"`)
	n.fails(`model.predict(later.derive("X", data.value("2024-01-01").to_date()))`, "RuntimeError", `"X" is a Date`)
	n.fails(`model.predict(later.head(0))`, "RuntimeError", "no rows")
}

func TestLargeResultsShowTheirCorners(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.ok(irisModel)
	n.ok(`let many = dataset.from_tensors(nn.random(500, 300, 1, 1), nn.permutation(500, 1))
var deep = nn.sequential(seed: 1).dense(300, 2)
for i in 0..100 { deep = deep.tanh().dense(2, 2) }
let big = ml.classifier(deep.dense(2, 500)).fit(many, epochs: 1, rate: 0.01)`)
	for _, code := range []string{"deep", "big", "big.evaluate(many)", "big.predict(many)"} {
		if text := n.ok(code).Value.Text; len(text) > 5000 || !strings.Contains(text, "…") {
			t.Errorf("%s shows as %d bytes:\n%s", code, len(text), text)
		}
	}
}

func TestWhatACheckpointLacksShowsAsNotRecorded(t *testing.T) {
	t.Chdir(t.TempDir())
	n := newNotebook(t, session.Options{})
	n.ok(irisModel)
	n.ok(`model.save("m", resumable: false)
let loaded = ml.load("m")`)
	wantParts(t, n.ok("loaded").Value.Text, "optimizer: not recorded", "40 epochs", "history: not recorded")
	n.gives("loaded.history()", "History not recorded")
	n.gives("loaded.execution().policy()", `"not recorded"`)
	n.fails("loaded.training_seconds()", "RuntimeError", "not recorded")
	n.fails("loaded.history().best_epoch()", "RuntimeError", "not recorded")
	resumed := n.ok("plan.warm_start(loaded).fit(split.train(), epochs: 2, rate: 0.05, progress: true).history()")
	wantParts(t, resumed.Value.Text, "2 epochs", "41", "42", "before 41 are not recorded")
}

func TestMistakesWithAModelNameTheFix(t *testing.T) {
	t.Chdir(t.TempDir())
	n := newNotebook(t, session.Options{})
	n.ok(irisModel)
	n.ok("let tensors = Dictionary()\ntensors.set(\"w\", [1])\nnn.save(\"plain\", tensors)")
	for code, want := range map[string]string{
		"model.weights(2)":                                   "numbered 0 to 1",
		"model.predict([[1, 2]])":                            "4 features, but the tensor is 1×2",
		"model.predict(split.test()).label(30)":              "numbered 0 to 29",
		`model.evaluate(split.test()).f1("rose")`:            `no class "rose"`,
		"model.evaluate(dataset.wine())":                     "sepal_length",
		"plan.fit(split.train(), 1, 0.1, batch_size: 0)":     "leave it out",
		"plan.fit(split.train(), 1, 0.1, patience: 0)":       "leave it out",
		`plan.fit(split.train(), 1, 0.1, checkpoint: "")`:    "needs a path",
		`plan.fit(split.train(), 9, 0.1, checkpoint: ".")`:   "ml.interrupted() gives the model of epoch 1",
		`plan.on("gpu")`:                                     `unknown device "gpu"`,
		"ml.classifier(nn.sequential(seed: 1))":              "add .dense",
		`ml.classifier(model.network(), optimizer: "adamw")`: `use "adam", "momentum" or "sgd"`,
		`ml.load("plain")`:                                   "nn.load reads plain",
		"tensors.set(\"n\", 1)\nnn.save(\"x\", tensors)":     `the type of "n" is Int64`,
	} {
		n.fails(code, "RuntimeError", want)
	}
}
