package ml

import (
	"errors"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/learn"
	"aner-kernel/internal/stdlib/data"
	"aner-kernel/internal/stdlib/host"
	"aner-kernel/internal/tensor"
)

// decisionParams are the parameters that decisionOf reads.
const decisionParams = "positive?: String, threshold?: Float64"

func decisionOf(c *builtin.Call) learn.Decision {
	decision := learn.Decision{Positive: c.Str("positive")}
	if c.Has("threshold") {
		decision.Threshold = new(c.Float("threshold"))
	}
	return decision
}

func inferenceRecords() []builtin.Record {
	const twoClasses = " With two classes, the positive one (by default the second) is chosen when its probability " +
		"reaches threshold."
	return []builtin.Record{{
		Signature: "Model.evaluate(data: Dataset, " + decisionParams + ") -> Evaluation",
		Help:      "Scores the model on data, whose columns and classes are matched by name." + twoClasses,
		Example:   modelExample + "print(model.evaluate(split.test()))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return evaluationType.Return(modelOf(c).Evaluate(host.NN(c), datasetArg(c, "data"), decisionOf(c)))
		},
	}, {
		Signature: "Model.predict(data: Dataset | Tensor | DataTable, " + decisionParams + ") -> Predictions",
		Help: "Classifies rows. A table has the model's columns, in any order, and needs no target. " +
			"A Tensor holds features that are encoded, but not standardized." + twoClasses,
		Example: modelExample + "print(model.predict([[5.1, 3.5, 1.4, 0.2]]))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			if features := host.TensorArg(c, "data"); features != nil {
				return predictionsType.Return(modelOf(c).PredictTensor(host.NN(c), features, decisionOf(c)))
			}
			if t, ok := c.Arg("data").Object().(*frame.Table); ok {
				return predictionsType.Return(modelOf(c).PredictTable(host.NN(c), t, decisionOf(c)))
			}
			return predictionsType.Return(modelOf(c).Predict(host.NN(c), datasetArg(c, "data"), decisionOf(c)))
		},
	}, {
		Signature: "Model.predict_csv(path: String, " + decisionParams + ", " + data.CSVFormatParams + ") -> Predictions",
		Help: "Classifies the rows of a file that has the model's columns, in any order. It needs no target, and its " +
			"other columns are carried into save_csv. " + data.CSVGuessHelp + twoClasses,
		Example: data.PlantsExample + `plants.save_csv("plants.csv")
let rows = dataset.csv("plants.csv", target: "species", ignore: List("id"))
let model = ml.classifier(nn.sequential(seed: 1).dense(inputs: 1, outputs: 2)).fit(rows, epochs: 50, rate: 0.1)
print(model.predict_csv("plants.csv"))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			format, err := data.CSVFormat(c)
			if err != nil {
				return builtin.Value{}, err
			}
			return predictionsType.Return(modelOf(c).PredictCSV(host.NN(c), c.Str("path"), format, decisionOf(c)))
		},
	}}
}

type classScore func(e *learn.Evaluation, c *tensor.Context, class string) (float64, error)

func evaluationRecords() []builtin.Record {
	const evaluation = "model.evaluate(split.test())"
	on := methods[*learn.Evaluation]{"Evaluation", modelExample, evaluation}
	byClass := func(name, help string, score classScore) builtin.Record {
		return builtin.Record{
			Signature: "Evaluation." + name + "(class: String) -> Float64\nEvaluation." + name + "() -> Float64",
			Help: help + " Without a class it is the positive class's, if evaluate was given positive or threshold, " +
				"and otherwise the plain mean over the classes.",
			Example: modelExample + "print(" + evaluation + "." + name + `("virginica"))`,
			Run:     func(c *builtin.Call) (builtin.Value, error) { return scoreOfClass(c, score) },
		}
	}
	ratio := func(name, help string, pick func(learn.ClassScores) float64) builtin.Record {
		help += " A share of no rows is 0."
		return byClass(name, help, func(e *learn.Evaluation, _ *tensor.Context, class string) (float64, error) {
			scores, err := e.Scores(class)
			return pick(scores), err
		})
	}
	return []builtin.Record{
		on.float("accuracy", "The share of the rows that were put in their true class.", (*learn.Evaluation).Accuracy),
		on.float("loss", "The mean over the rows of the loss that the model was trained on.", (*learn.Evaluation).Loss),
		on.record("confusion", "Tensor", "The counts, with the true class by row and the predicted class by column.",
			func(c *builtin.Call, e *learn.Evaluation) (builtin.Value, error) {
				return host.TensorType.Return(e.Confusion(host.NN(c)))
			}),
		ratio("precision", "Of the rows put in a class, the share that are of it.",
			func(s learn.ClassScores) float64 { return s.Precision }),
		ratio("recall", "Of the rows of a class, the share that were put in it.",
			func(s learn.ClassScores) float64 { return s.Recall }),
		ratio("f1", "The harmonic mean of a class's precision and recall.", func(s learn.ClassScores) float64 { return s.F1 }),
		byClass("auc", "The area under the ROC curve of a class against the others.", (*learn.Evaluation).AUC),
	}
}

func scoreOfClass(c *builtin.Call, score classScore) (builtin.Value, error) {
	class := c.Str("class")
	if c.Has("class") && class == "" {
		return builtin.Value{}, errors.New("no class has an empty name; leave it out for the mean over the classes")
	}
	value, err := score(builtin.Receiver[*learn.Evaluation](c), host.NN(c), class)
	return builtin.Float(value), err
}

func predictionRecords() []builtin.Record {
	const predictions = "model.predict(split.test())"
	on := methods[*learn.Predictions]{"Predictions", modelExample, predictions}
	self := func(c *builtin.Call) *learn.Predictions { return builtin.Receiver[*learn.Predictions](c) }
	return []builtin.Record{
		on.integer("rows", "The number of rows.", (*learn.Predictions).Rows),
		on.record("probabilities", "Tensor", "A row for each row and a column for each class, in Float64 on the CPU.",
			func(c *builtin.Call, p *learn.Predictions) (builtin.Value, error) {
				return host.TensorType.Return(p.Probabilities(host.NN(c)))
			}),
		{
			Signature: "Predictions.label(row: Int64) -> String",
			Help:      "The name of the class that was chosen for a row, counted from 0.",
			Example:   modelExample + "print(" + predictions + ".label(0))",
			Run: func(c *builtin.Call) (builtin.Value, error) {
				label, err := self(c).Label(c.Int("row"))
				return builtin.String(label), err
			},
		}, {
			Signature: "Predictions.save_csv(path: String, overwrite: Bool = false)",
			Help: "Writes the columns that the model does not use, such as ids, then prediction and a probability_CLASS " +
				"for each class. Text that a spreadsheet would run as a formula stays text. " +
				"A name that ends in .gz or .zst is compressed.",
			Example: modelExample + predictions + `.save_csv("predictions.csv")`,
			Serial:  true,
			Run: func(c *builtin.Call) (builtin.Value, error) {
				return builtin.Unit, self(c).SaveCSV(host.NN(c), c.Str("path"), c.Bool("overwrite"))
			},
		},
	}
}
