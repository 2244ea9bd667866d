package ml

import (
	"errors"
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/learn"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/data"
	"aner-kernel/internal/stdlib/host"
)

var crossValidationType = host.Declare(host.Descriptor[*learn.CrossValidation]{
	Name: "CrossValidation",
	Help: "How a plan did on each fold of the rows, when it was fitted to the others.",
	View: host.Always(render.CrossValidation),
})

const foldsExample = planExample + "let folds = plan.cross_validate(dataset.iris(), seed: 7, epochs: 50, rate: 0.1)\n"

func judgingRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "Plan.cross_validate(data: Dataset, seed: Int64, epochs: Int64, rate: Float64, folds: Int64 = 5, " +
			"group?: String, " + fitSettings + ", " + decisionParams + ") -> CrossValidation",
		Help: "Fits the plan to all but one fold of the rows and scores it on that one, for each fold. Folds have like " +
			"shares of each class, and rows with one value of the column group share a fold. Scaler, categories and " +
			"imputation are fitted inside each fold.",
		Example: foldsExample + "print(folds)", Positional: true,
		Run: crossValidate,
	}, {
		Signature: "Model.importance(data: Dataset, seed: Int64, repeats: Int64 = 5) -> DataTable",
		Help: "For each input column, the mean rise in the loss when its cells are shuffled among the rows, and the " +
			"standard deviation of that over the repeats. The largest comes first.",
		Example: modelExample + "print(model.importance(split.test(), seed: 1))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			rows := datasetArg(c, "data")
			return data.TableType.Return(modelOf(c).Importance(host.NN(c), rows, c.Int64("seed"), c.Int("repeats")))
		},
	}}
}

func crossValidate(c *builtin.Call) (builtin.Value, error) {
	options, err := fitOptions(c)
	if err != nil {
		return builtin.Value{}, err
	}
	folding := learn.Folding{Folds: c.Int("folds"), Seed: c.Int64("seed"), Group: c.Str("group"), Decision: decisionOf(c)}
	if c.Has("group") && folding.Group == "" {
		return builtin.Value{}, errors.New("group needs the name of a column")
	}
	validation, err := planOf(c).CrossValidate(host.NN(c), datasetArg(c, "data"), folding, options)
	if err != nil {
		return builtin.Value{}, keepInterrupted(c, err)
	}
	return crossValidationType.Wrap(validation), nil
}

func crossValidationRecords() []builtin.Record {
	type folds = *learn.CrossValidation
	on := methods[folds]{"CrossValidation", foldsExample, "folds"}
	spread := func(name, help string, pick func(mean, deviation float64) float64) builtin.Record {
		return builtin.Record{
			Signature: "CrossValidation." + name + "(metric: String) -> Float64",
			Help:      help + " over the folds of a metric, which is named as an Evaluation's method.",
			Example:   foldsExample + "print(folds." + name + `("accuracy"))`,
			Choices:   map[string][]string{"metric": slices.Concat(learn.MetricNames(true)[:3], learn.MetricNames(false))},
			Run: func(c *builtin.Call) (builtin.Value, error) {
				mean, deviation, err := builtin.Receiver[folds](c).Spread(c.Str("metric"))
				return builtin.Float(pick(mean, deviation)), err
			},
		}
	}
	return []builtin.Record{
		spread("mean", "The mean", func(mean, _ float64) float64 { return mean }),
		spread("std", "The population standard deviation", func(_, deviation float64) float64 { return deviation }),
		on.object("table", "A row for each fold: its number from 0, its rows, and each metric.", data.TableType,
			func(v folds) any { return v.Table() }),
		on.object("predictions", "Each row's, from the fold that held it out.", predictionsType,
			func(v folds) any { return v.Evaluation().Predictions() }),
		on.object("evaluation", "That of all those predictions together.", evaluationType,
			func(v folds) any { return v.Evaluation() }),
		on.record("folds", "List<Int64>", "Each row's fold, from 0.", func(c *builtin.Call, v folds) (builtin.Value, error) {
			return builtin.ListOf(c, v.Folds(), builtin.Int[int])
		}),
	}
}
