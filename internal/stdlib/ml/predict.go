package ml

import (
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
		Help: "Predicts for rows. A table has the model's columns, in any order, and needs no target. " +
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
		Help: "Predicts for the rows of a file that has the model's columns, in any order. It needs no target, and its " +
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

func predictionRecords() []builtin.Record {
	const predictions = "model.predict(split.test())"
	on := methods[*learn.Predictions]{"Predictions", modelExample, predictions}
	self := func(c *builtin.Call) *learn.Predictions { return builtin.Receiver[*learn.Predictions](c) }
	ofValues := methods[*learn.Predictions]{"Predictions", regressionExample, predictions}
	ofClasses := forClasses("values()")
	return []builtin.Record{
		forValues("label(row) or probabilities()").only(ofValues.record("values", "Tensor",
			"A regression's predictions, as an n×1 column in Float64 on the CPU.",
			func(c *builtin.Call, p *learn.Predictions) (builtin.Value, error) {
				return host.TensorType.Return(host.NN(c).FromValues(tensor.Shape{p.Rows(), 1}, p.Values()))
			})),
		ofClasses.only(on.record("probabilities", "Tensor",
			"A row for each row and a column for each class, in Float64 on the CPU.",
			func(c *builtin.Call, p *learn.Predictions) (builtin.Value, error) {
				return host.TensorType.Return(p.Probabilities(host.NN(c)))
			})),
		{
			Signature: "Predictions.label(row: Int64) -> String",
			Help:      "The name of the class that was chosen for a row, counted from 0.",
			Example:   modelExample + "print(" + predictions + ".label(0))",
			Run: func(c *builtin.Call) (builtin.Value, error) {
				if err := ofClasses.check(c); err != nil {
					return builtin.Value{}, err
				}
				label, err := self(c).Label(c.Int("row"))
				return builtin.String(label), err
			},
		},
		on.integer("rows", "The number of rows.", (*learn.Predictions).Rows),
		on.record("table", "DataTable", `A row for each: its "line" in the file, or else its "row"; the columns that the `+
			"model does not use; the true value under the target's name, if the rows have it; then prediction, and a "+
			"probability_CLASS for each class.", func(c *builtin.Call, p *learn.Predictions) (builtin.Value, error) {
			return data.TableType.Return(p.Table(host.NN(c)))
		}),
		{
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
