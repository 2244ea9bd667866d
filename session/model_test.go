package session_test

import (
	"testing"

	"aner-kernel/session"
)

const flatsProgram = `import aner.data
import aner.dataset
import aner.files
import aner.math
import aner.ml
files.write_text("flats.csv", "flat;area;kind;rent\n" + "a;30;old;400,5\n\nb;50;new;700\nc;70;old;800,5\nd;90;new;1100\n")
let flats = dataset.csv("flats.csv", target: "rent", task: "regression", ignore: List("flat"))
let regressor = ml.regressor(nn.sequential(seed: 1).dense(inputs: 3, outputs: 1))
let rents = regressor.fit(flats, epochs: 1500, rate: 0.02)
let classifier = ml.classifier(nn.sequential(seed: 1).dense(inputs: 4, outputs: 3))
let flowers = classifier.fit(dataset.iris(), epochs: 2, rate: 0.1)
`

func modelNotebook(t *testing.T) *notebook {
	t.Chdir(t.TempDir())
	n := newNotebook(t, session.Options{})
	n.ok(flatsProgram)
	return n
}

func TestARegressionSpeaksInItsTargetsUnit(t *testing.T) {
	n := modelNotebook(t)
	n.ok(`let errors = regressor.fit(flats, epochs: 3, rate: 0.02, validation: flats)
let e = errors.evaluate(flats)
assert(math.abs(e.loss() / errors.history().validation_loss()[2] - 1) < 1e-12)
assert(math.abs(e.rmse() / errors.history().validation_rmse()[2] - 1) < 1e-12)
assert(math.abs(e.rmse() * e.rmse() / e.loss() - 1) < 1e-12)`)
	n.gives(`flats.labels().to_list()`, "List(400.5, 700, 800.5, 1100)")
	// The rents are 10 for each unit of area, and 100.5 or 200 by kind. Their mean is 750.25.
	wantParts(t, n.ok(`print(rents.evaluate(flats))`).printed, "always the training mean", "249.9", "200", "R²", "1.000", "0.000")
	for _, predictions := range []string{"predict(flats)", `predict_csv("flats.csv")`, `predict(data.read_csv("flats.csv"))`} {
		n.ok(`let table = rents.` + predictions + `.table()`)
		n.gives(`(table.columns(), table["line"], table["rent"])`,
			`(List("line", "flat", "rent", "prediction"), List(2, 4, 5, 6), List(400.5, 700, 800.5, 1100))`)
		n.gives(`table.filter((data.col("prediction") - data.col("rent")).abs() < 1e-6).rows()`, "4")
	}
	n.gives(`rents.importance(flats, seed: 1)["column"]`, `List("area", "kind")`)
}

func TestAMethodOfTheOtherTaskNamesTheRightOne(t *testing.T) {
	n := modelNotebook(t)
	for code, want := range map[string]string{
		`rents.evaluate(flats).accuracy()`:                                    "use rmse()",
		`rents.evaluate(flats).f1("a")`:                                       "use rmse()",
		`rents.evaluate(flats).roc()`:                                         "use rmse()",
		`rents.evaluate(flats).best_threshold()`:                              "use rmse()",
		`rents.evaluate(flats, threshold: 0.5)`:                               "predicts a number",
		`rents.predict(flats).label(0)`:                                       "use values()",
		`rents.predict(flats).probabilities()`:                                "use values()",
		`rents.history().accuracy()`:                                          "use rmse()",
		`rents.with_threshold(0.5)`:                                           "is for a classifier",
		`flats.classes()`:                                                     "use labels()",
		`regressor.compare_precision(flats, flats, 1, 0.1).changed()`:         "use largest_change()",
		`regressor.cross_validate(flats, 1, 1, 0.1, 2).mean("accuracy")`:      `"rmse"`,
		`regressor.fit(flats, epochs: 1, rate: 1, class_weights: "balanced")`: "for a classifier",
		`flowers.evaluate(dataset.iris()).r2()`:                               "use accuracy()",
		`flowers.predict(dataset.iris()).values()`:                            "use label(row)",
		`flowers.history().rmse()`:                                            "use accuracy()",
		`flowers.evaluate(flats)`:                                             "use ml.regressor",
		`classifier.fit(flats, epochs: 1, rate: 0.1)`:                         "use ml.regressor",
		`regressor.fit(dataset.iris(), epochs: 1, rate: 0.1)`:                 `task: "regression"`,
		`regressor.warm_start(flowers)`:                                       "the plan's task",
	} {
		n.fails(code, "RuntimeError", want)
	}
}

func TestWhatDoesNotFitIsRefusedBeforeTraining(t *testing.T) {
	n := modelNotebook(t)
	n.ok(`let images = nn.sequential(seed: 1).reshape(2, 4, 6)
fn weighted(weights: Dictionary) -> Model {
    return classifier.fit(dataset.iris(), epochs: 1, rate: 0.1, class_weights: weights)
}`)
	for code, want := range map[string]string{
		`dataset.csv("flats.csv", target: "kind", task: "regression")`:           `line 2, column "kind": "old" is not a number`,
		`dataset.csv("flats.csv", target: "rent", task: "regress")`:              `"classification" or "regression"`,
		`dataset.from_tensors([[1]], [[0.5]])`:                                   `task: "regression"`,
		`flats.split(test: 0.5, seed: 1, ordered: true)`:                         "takes no seed",
		`flats.split(test: 0.5, ordered: false)`:                                 "needs a seed",
		`flats.split(test: 0.1, seed: 1)`:                                        "there are only 4",
		`regressor.fit(flats, epochs: 1, rate: 0.1, resume: true)`:               "pass checkpoint",
		`regressor.cross_validate(flats, 1, 1, 0.1, group: "kind")`:              "only 2 groups",
		`regressor.cross_validate(flats, 1, 1, 0.1, 4).mean("r2")`:               "at least two rows",
		`ml.regressor(classifier.fit(dataset.iris(), 1, 1).network())`:           "outputs: 1",
		`ml.classifier(images.conv2d(2, 3, 3))`:                                  "flatten().dense(inputs: 24",
		`ml.classifier(images.flatten().dense(48, 3)).fit(dataset.iris(), 1, 1)`: "width 4",
		`images.conv2d(inputs: 1, outputs: 3, size: 3)`:                          "write inputs: 2",
		`images.conv2d(2, 3, size: 7, padding: 1)`:                               "size: 6 or less",
		`images.conv2d(2, 3, size: 3, stride: 0)`:                                "stride of at least 1",
		`images.max_pool(5)`:                                                     "size: 4 or less",
		`images.dense(48, 3)`:                                                    "put .flatten() between them, and write inputs: 48",
		`images.conv2d(2, 3, 3, stride: 2).flatten().dense(9, 3)`:                "write inputs: 6",
		`images.flatten().reshape(1, 7, 7)`:                                      "width 48",
		`images.flatten().max_pool(2)`:                                           "needs images",
		`images.dropout(1)`:                                                      "below 1",
		`nn.sequential(seed: 1).conv2d(1, 1, 1)`:                                 "start the network with .reshape",
		`weighted({"rose": 2})`:                                                  `no class "rose"`,
		`weighted({"setosa": 0})`:                                                "must be from 1e-12",
		`weighted({"setosa": "2"})`:                                              "not a number",
	} {
		n.fails(code, "RuntimeError", want)
	}
}

func TestAModelKeepsItsThreshold(t *testing.T) {
	n := modelNotebook(t)
	n.ok(`let rows = dataset.breast_cancer()
let plan = ml.classifier(nn.sequential(seed: 1).dense(30, 2))
let model = plan.fit(rows, epochs: 5, rate: 0.05)
let threshold = model.evaluate(rows, positive: "benign").best_threshold("recall")
model.with_threshold(threshold, "benign").save("model", resumable: false)
let loaded = ml.load("model")
let confusion = model.evaluate(rows, positive: "benign", threshold: threshold).confusion().to_list()`)
	n.gives(`(loaded.evaluate(rows).recall(), model.evaluate(rows).recall("benign") < 1)`, "(1, true)")
	n.gives(`loaded.evaluate(rows, positive: "malignant").confusion().to_list() == confusion`, "true")
	n.gives(`loaded.evaluate(rows, positive: "malignant").precision()`, "1")
	n.gives(`loaded.evaluate(rows, threshold: 0).recall("malignant")`, "0")
	n.fails(`flowers.with_threshold(0.5)`, "RuntimeError", "two classes")
}

func TestAnExportSaysWhatFloat32Costs(t *testing.T) {
	n := modelNotebook(t)
	n.ok(`fn export(x: Tensor) {
    let rows = dataset.from_tensors(x, [[1], [2]], task: "regression")
    ml.regressor(nn.sequential(seed: 1).dense(1, 1)).fit(rows, epochs: 1, rate: 0.1).save_onnx("x.onnx", overwrite: true)
}`)
	wantParts(t, n.ok(`export([[1700000000], [1700000060]])`).Report.Text, "rounded to Float32", `few digits tell the values of "x0"`)
	n.fails(`export([[1e40], [2e40]])`, "RuntimeError", "overflows Float32")
	n.fails(`export([[1e-50], [2e-50]])`, "RuntimeError", "too small for Float32")
	n.fails(`rents.save_onnx("x.onnx")`, "RuntimeError", "overwrite")
}

func TestAFigureOfTheWrongClassOrTargetIsReported(t *testing.T) {
	n := modelNotebook(t)
	n.ok(`let rows = dataset.from_table(data.table({"x": List(1, 2, 3), "y": List("fraud", "ok", "ok")}), target: "y")
let model = ml.classifier(nn.sequential(seed: 1).dense(1, 2)).fit(rows, epochs: 1, rate: 0.1)
let costs = dataset.from_table(data.read_csv("flats.csv").rename("rent", "cost"), target: "cost", task: "regression",
    ignore: List("flat"))`)
	for code, want := range map[string]string{
		`model.evaluate(rows).average_precision()`: "positive_is_common",
		`model.evaluate(rows).best_threshold()`:    "positive_is_common",
		`model.with_threshold(0.5)`:                "positive_is_common",
		`rents.evaluate(costs)`:                    "target_differs",
	} {
		n.ok(code).report(t).entry(t, want)
	}
	if o := n.ok(`model.with_threshold(model.evaluate(rows, positive: "ok").best_threshold(), "ok")`); o.Report != nil {
		t.Errorf("naming the class gave %s", o.Report.Text)
	}
	n.ok(`files.write_text("new.csv", "area;kind;rent\n40;old;1.234\n")`)
	n.gives(`rents.predict_csv("new.csv").table()["rent"]`, `List("1.234")`)
}
