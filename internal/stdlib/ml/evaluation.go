package ml

import (
	"errors"
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/learn"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/chart"
	"aner-kernel/internal/stdlib/host"
	"aner-kernel/internal/tensor"
)

const evaluated = "model.evaluate(split.test())"

var classFigure = forClasses("rmse(), mae() or r2()")

func evaluationOf(c *builtin.Call) *learn.Evaluation { return builtin.Receiver[*learn.Evaluation](c) }

// classArg is empty if the call names no class. It refuses a regression.
func classArg(c *builtin.Call) (string, error) {
	if c.Has("class") && c.Str("class") == "" {
		return "", errors.New("no class has an empty name; leave it out for the mean over the classes")
	}
	return c.Str("class"), classFigure.check(c)
}

func metricValue(c *builtin.Call, name, class string) (builtin.Value, error) {
	value, err := evaluationOf(c).Metric(host.NN(c), name, class)
	return builtin.Float(value), err
}

func evaluationRecords() []builtin.Record {
	metric := func(example, name, help string) builtin.Record {
		return methods[*learn.Evaluation]{"Evaluation", example, evaluated}.record(name, "Float64", help,
			func(c *builtin.Call, _ *learn.Evaluation) (builtin.Value, error) { return metricValue(c, name, "") })
	}
	on := methods[*learn.Evaluation]{"Evaluation", modelExample, evaluated}
	ofValues := forValues("accuracy(), f1() or auc()")
	return slices.Concat(classMetricRecords(), curveRecords(), []builtin.Record{
		classFigure.only(metric(modelExample, "accuracy", "The share of the rows that were put in their true class.")),
		classFigure.only(on.record("confusion", "Tensor",
			"The counts, with the true class by row and the predicted class by column.",
			func(c *builtin.Call, e *learn.Evaluation) (builtin.Value, error) {
				return host.TensorType.Return(e.Confusion(host.NN(c)))
			})),
		ofValues.only(metric(regressionExample, "rmse", "The root of the mean squared error, in the target's unit.")),
		ofValues.only(metric(regressionExample, "mae", "The mean size of the errors, in the target's unit.")),
		ofValues.only(metric(regressionExample, "r2", "1 less the mean squared error over the variance of the true values.")),
		metric(modelExample, "loss", "The mean over the rows of the loss that the model was trained on: "+
			"weighted if its classes were, and for a regression in the target's unit."),
	})
}

func classMetricRecords() []builtin.Record {
	const (
		withoutClass = " Without a class it is the positive class's, if evaluate was given positive or threshold or the " +
			"model has a threshold, and otherwise the plain mean over the classes."
		share = " A share of no rows is 0." + withoutClass
	)
	byClass := func(name, help string) builtin.Record {
		return builtin.Record{
			Signature: "Evaluation." + name + "(class: String) -> Float64\nEvaluation." + name + "() -> Float64",
			Help:      help, Example: modelExample + "print(" + evaluated + "." + name + `("virginica"))`,
			Run: func(c *builtin.Call) (builtin.Value, error) {
				class, err := classArg(c)
				if err != nil {
					return builtin.Value{}, err
				}
				return metricValue(c, name, class)
			},
		}
	}
	return []builtin.Record{
		byClass("precision", "Of the rows put in a class, the share that are of it."+share),
		byClass("recall", "Of the rows of a class, the share that were put in it."+share),
		byClass("f1", "The harmonic mean of a class's precision and recall."+share),
		byClass("auc", "The area under the ROC curve of a class against the others."+withoutClass),
		byClass("average_precision", "The area under a class's curve of precision and recall. Without a class it is "+
			"the positive one's of two, by default the second's, and the plain mean over more."),
	}
}

func curveRecords() []builtin.Record {
	type drawing = func(*tensor.Context, *learn.Evaluation, string) (render.Chart, error)
	curve := func(name, help string, draw drawing) builtin.Record {
		return builtin.Record{
			Signature: "Evaluation." + name + "(class?: String) -> Chart", Positional: true,
			Help:    help + " Without a class it has the positive one of two, and each of more.",
			Example: twoClassExample + "print(" + evaluated + "." + name + "())",
			Run: func(c *builtin.Call) (builtin.Value, error) {
				class, err := classArg(c)
				if err != nil {
					return builtin.Value{}, err
				}
				return chart.Type.Return(draw(host.NN(c), evaluationOf(c), class))
			},
		}
	}
	return []builtin.Record{
		curve("roc", "A chart of a class's recall over its false positive rate, at every threshold.", render.ROC),
		curve("precision_recall", "A chart of a class's precision over its recall, at every threshold.",
			render.PrecisionRecall),
		{
			Signature: `Evaluation.best_threshold(metric: String = "f1") -> Float64`,
			Help: "Of two classes, the probability of the positive one from which choosing it makes a metric highest on " +
				"these rows. Choose it on validation rows, and give it to with_threshold.",
			Example: twoClassExample + "print(model.evaluate(split.validation()).best_threshold())",
			Choices: map[string][]string{"metric": learn.ThresholdMetrics},
			Run: func(c *builtin.Call) (builtin.Value, error) {
				if err := classFigure.check(c); err != nil {
					return builtin.Value{}, err
				}
				threshold, err := evaluationOf(c).BestThreshold(host.NN(c), c.Str("metric"))
				return builtin.Float(threshold), err
			},
		},
	}
}
