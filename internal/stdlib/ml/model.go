package ml

import (
	"errors"
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/learn"
	"aner-kernel/internal/stdlib/host"
	stdnn "aner-kernel/internal/stdlib/nn"
)

func modelOf(c *builtin.Call) *learn.Model { return builtin.Receiver[*learn.Model](c) }

func modelRecords() []builtin.Record {
	on := methods[*learn.Model]{"Model", modelExample, "model"}
	return []builtin.Record{
		on.integer("epochs", "The epochs that led to these weights, over all fits.", (*learn.Model).Epochs),
		on.integer("steps", "The updates that led to these weights, over all fits.", (*learn.Model).Steps),
		on.strings("feature_names", "A name for each of the network's inputs.", (*learn.Model).FeatureNames),
		on.object("network", "The layers and the seed, from which to make a plan for a warm start.", stdnn.NetworkType,
			func(m *learn.Model) any { return m.Network() }),
		on.object("history", "The scores by epoch. It is empty in a checkpoint before version 5.",
			historyType, func(m *learn.Model) any { return m.History() }),
		on.object("execution", "Where the model computes, and what its plan asked for.", stdnn.ExecutionType,
			func(m *learn.Model) any { return m.Execution() }),
		on.record("source_device", "String", `The device of the latest fit, or "not recorded".`,
			func(_ *builtin.Call, m *learn.Model) (builtin.Value, error) {
				return builtin.String(string(m.SourceDevice())), nil
			}),
		on.record("training_seconds", "Float64", "How long the latest fit took, with its preprocessing and progress.",
			func(_ *builtin.Call, m *learn.Model) (builtin.Value, error) {
				if m.Loaded() {
					return builtin.Value{}, errors.New("training_seconds is not recorded in a checkpoint")
				}
				return builtin.Float(m.TrainingTime().Seconds()), nil
			}),
	}
}

func modelClassRecords() []builtin.Record {
	const weighted = planExample +
		`let model = plan.fit(split.train(), epochs: 5, rate: 0.1, class_weights: {"setosa": 2})` + "\n"
	on := methods[*learn.Model]{"Model", modelExample, "model"}
	ofClasses := forClasses("predict(…).values()")
	return []builtin.Record{
		ofClasses.only(on.strings("classes", "The class names, in the order of the network's outputs.",
			(*learn.Model).Classes)),
		ofClasses.only(methods[*learn.Model]{"Model", weighted, "model"}.record("class_weights", "Dictionary<Float64>",
			"The weight of each class in the latest fit.", func(c *builtin.Call, m *learn.Model) (builtin.Value, error) {
				classes := m.Classes()
				if err := c.ReserveValues(len(classes)); err != nil {
					return builtin.Value{}, err
				}
				weights := slices.Repeat([]builtin.Value{builtin.Float(1)}, len(classes))
				for i, weight := range m.ClassWeights() {
					weights[i] = builtin.Float(weight)
				}
				return host.DictionaryOf(c, classes, weights)
			})),
		{
			Signature: "Model.with_threshold(threshold: Float64, positive?: String) -> Model", Positional: true,
			Help: "A model of two classes that chooses the positive one (by default the second) when its probability " +
				"reaches threshold. It keeps that when it is saved.",
			Example: twoClassExample + "print(model.with_threshold(0.2).evaluate(split.test()).recall())",
			Run: func(c *builtin.Call) (builtin.Value, error) {
				if err := ofClasses.check(c); err != nil {
					return builtin.Value{}, err
				}
				return modelType.Return(modelOf(c).WithThreshold(host.NN(c), c.Float("threshold"), c.Str("positive")))
			},
		},
	}
}

func modelTensorRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "Model.tensors() -> Dictionary<Tensor>",
		Help:      "Every parameter by its name in a checkpoint, in the order of the layers, placed as the model is.",
		Example:   modelExample + "print(model.tensors().keys())",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			names, tensors, err := modelOf(c).Tensors(host.NN(c))
			if err != nil {
				return builtin.Value{}, err
			}
			return host.StoredDictionary(c, names, tensors)
		},
	}, {
		Signature: "Model.weights(layer: Int64) -> Tensor",
		Help:      "The inputs × outputs weights of a dense layer, counted from 0, placed as the model is.",
		Example:   modelExample + "print(model.weights(0))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return host.TensorType.Return(modelOf(c).Weights(host.NN(c), c.Int("layer")))
		},
	}, {
		Signature: "Model.biases(layer: Int64) -> Tensor",
		Help:      "The 1 × outputs biases of a dense layer, counted from 0, placed as the model is.",
		Example:   modelExample + "print(model.biases(0))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return host.TensorType.Return(modelOf(c).Biases(host.NN(c), c.Int("layer")))
		},
	}, {
		Signature: "Model.transform(data: Dataset) -> Tensor",
		Help:      "The encoded and scaled features that the network would see, in Float64 on the CPU.",
		Example:   modelExample + "print(model.transform(split.test()))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return host.TensorType.Return(modelOf(c).Transform(host.NN(c), datasetArg(c, "data")))
		},
	}}
}

var errNoHistory = errors.New("best_epoch is not recorded: only a resumable checkpoint has a history")

func historyRecords() []builtin.Record {
	const fitting = "let model = plan.fit(split.train(), epochs: 3, rate: 0.1, validation: split.test())\n"
	on := methods[*learn.History]{"History", planExample + fitting, "model.history()"}
	const (
		training   = " over the training rows, each taken just before its batch's update."
		validation = " after each epoch: nan for one without validation, and empty if none had it."
	)
	ofValues := methods[*learn.History]{"History", regressorExample + fitting, "model.history()"}
	accuracy, rmse := forClasses("rmse() or validation_rmse()"), forValues("accuracy() or validation_accuracy()")
	return []builtin.Record{
		accuracy.only(on.floats("accuracy", "Each epoch's accuracy"+training, (*learn.History).Score)),
		accuracy.only(on.floats("validation_accuracy", "The validation accuracy"+validation,
			(*learn.History).ValidationScore)),
		rmse.only(ofValues.floats("rmse", "Each epoch's root mean squared error"+training, (*learn.History).Score)),
		rmse.only(ofValues.floats("validation_rmse", "The validation rows' root mean squared error"+validation,
			(*learn.History).ValidationScore)),
		on.floats("loss", "Each epoch's mean loss"+training, (*learn.History).Loss),
		on.floats("validation_loss", "The validation loss"+validation, (*learn.History).ValidationLoss),
		on.record("best_epoch", "Int64", "The epoch, counted from 1, that patience chose; or else the one with "+
			"the lowest validation loss; or else the one with the lowest training loss.",
			func(_ *builtin.Call, h *learn.History) (builtin.Value, error) {
				if h.Len() == 0 {
					return builtin.Value{}, errNoHistory
				}
				return builtin.Int(h.BestEpoch()), nil
			}),
	}
}
