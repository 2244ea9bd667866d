// Package ml binds aner.ml.
package ml

import (
	"errors"
	"slices"

	"aner-kernel/devices"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/learn"
	"aner-kernel/internal/profiles"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
	stdnn "aner-kernel/internal/stdlib/nn"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

var planType = host.Declare(host.Descriptor[*learn.Plan]{
	Name: "Plan",
	Help: "What to train and where. It never changes.",
	View: host.Always(render.Plan),
	Placement: func(p *learn.Plan) host.Placement {
		execution, err := p.Profile().Resolve()
		return host.Placement{Settings: profiles.Effective(execution), FromProfile: err == nil}
	},
})

var scheduleType = host.Declare(host.Descriptor[learn.Schedule]{
	Name: "Schedule",
	Help: "How the rate changes with the epoch.",
	View: host.Always(render.Schedule),
})

var modelType = host.Declare(host.Descriptor[*learn.Model]{
	Name: "Model",
	Help: "A trained network, which predicts a class or a number.",
	View: withCurves((*learn.Model).History, render.Model),
	Placement: func(m *learn.Model) host.Placement {
		return host.Placement{Settings: profiles.Effective(m.Execution()), FromProfile: true}
	},
})

var historyType = host.Declare(host.Descriptor[*learn.History]{
	Name:  "History",
	Help:  "A model's loss and its accuracy or error, epoch by epoch.",
	View:  withCurves(func(h *learn.History) *learn.History { return h }, render.History),
	Shape: host.Items[*learn.History],
})

var evaluationType = host.Declare(host.Descriptor[*learn.Evaluation]{
	Name: "Evaluation",
	Help: "A model's predictions beside the true classes or values.",
	View: func(c *builtin.Call, e *learn.Evaluation) (render.View, error) {
		return render.Evaluation(host.NN(c), e)
	},
})

var predictionsType = host.Declare(host.Descriptor[*learn.Predictions]{
	Name: "Predictions",
	Help: "A class and its probabilities, or a number, for each row.",
	View: host.Always(render.Predictions),
})

var comparisonType = host.Declare(host.Descriptor[*learn.PrecisionComparison]{
	Name: "PrecisionComparison",
	Help: "One plan fitted in Float64 and in Float32.",
	View: host.Always(render.PrecisionComparison),
})

// Programs for the examples to go on from.
const (
	planExample = `let split = dataset.iris().split(test: 0.2, seed: 7)
let plan = ml.classifier(nn.sequential(seed: 1).dense(inputs: 4, outputs: 3))
`
	modelExample = planExample + "let model = plan.fit(split.train(), epochs: 50, rate: 0.1)\n"

	twoClassExample = `let split = dataset.breast_cancer().split(test: 0.2, validation: 0.2, seed: 7)
let plan = ml.classifier(nn.sequential(seed: 1).dense(inputs: 30, outputs: 2))
let model = plan.fit(split.train(), epochs: 20, rate: 0.1)
`
	regressorExample = `let iris = dataset.iris().features()
let petals = dataset.from_tensors(iris.slice_cols(0, 3), iris.slice_cols(3, 4), task: "regression")
let split = petals.split(test: 0.04, seed: 7)
let plan = ml.regressor(nn.sequential(seed: 1).dense(inputs: 3, outputs: 1))
`
	regressionExample = regressorExample + "let model = plan.fit(split.train(), epochs: 100, rate: 0.1)\n"
)

// Module gives the types and the builtins.
func Module() builtin.Module {
	return builtin.Module{
		Name: "ml",
		Help: "Classifiers and regressions: plans, fitting, evaluation, predictions and checkpoints.",
		Types: []*builtin.Type{
			planType, scheduleType, modelType, historyType, evaluationType, predictionsType, comparisonType,
			crossValidationType,
		},
		Aliases: map[string][]string{"layer": {"i", "index"}},
		Records: slices.Concat(
			planRecords(), scheduleRecords(), fitRecords(), comparisonRecords(), checkpointRecords(),
			modelRecords(), modelTensorRecords(), historyRecords(), inferenceRecords(), evaluationRecords(),
			predictionRecords(), modelClassRecords(), judgingRecords(), crossValidationRecords(),
		),
	}
}

func planOf(c *builtin.Call) *learn.Plan { return builtin.Receiver[*learn.Plan](c) }

func datasetArg(c *builtin.Call, name builtin.ParamName) *dataset.Dataset {
	return builtin.Arg[*dataset.Dataset](c, name)
}

func planRecords() []builtin.Record {
	making := func(maker func(*tensor.Context, *training.Network, learn.PlanOptions) (*learn.Plan, error)) builtin.Func {
		return func(c *builtin.Call) (builtin.Value, error) {
			options := learn.PlanOptions{Unscaled: !c.Bool("standardize"), Loss: c.Str("loss"), Optimizer: c.Str("optimizer")}
			return planType.Return(maker(host.NN(c), builtin.Arg[*training.Network](c, "network"), options))
		}
	}
	return []builtin.Record{{
		Signature: `classifier(network: Network, standardize: Bool = true, loss: String = "cross_entropy", ` +
			`optimizer: String = "adam") -> Plan`,
		Help: "A plan to train a network that has one output for each class, on the profile as it is now. " +
			"standardize gives each feature a mean of 0 and a variance of 1 over the training rows. " +
			`The optimizer is "adam", "sgd", or "momentum", which is SGD with a momentum of 0.9.`,
		Example: planExample + "print(plan)",
		Choices: map[string][]string{"loss": training.ClassObjectives.Names(), "optimizer": training.Optimizers.Names()},
		Run:     making(learn.Classifier),
	}, {
		Signature: `regressor(network: Network, standardize: Bool = true, loss: String = "mse", ` +
			`optimizer: String = "adam") -> Plan`,
		Help: `Like classifier, for a network whose one output predicts the target of a Dataset with task: "regression". ` +
			`standardize covers the target too. The loss is "mse", "mae" or "huber".`,
		Example: regressorExample + "print(plan)",
		Choices: map[string][]string{"loss": training.Regressions.Names(), "optimizer": training.Optimizers.Names()},
		Run:     making(learn.Regressor),
	}, {
		Signature: "Plan.on(device: String) -> Plan\nPlan.on(device: String, precision: String, policy: String) -> Plan",
		Help:      "The plan on another device, or on another whole profile. Command-line flags do not override it.",
		Example:   planExample + `print(plan.on(device: "auto", precision: "Float32", policy: "preserve"))`,
		Choices:   stdnn.ProfileChoices(),
		Run:       planOn,
	}, {
		Signature: "Plan.warm_start(model: Model) -> Plan",
		Help: "The plan that goes on from a model, with its scaler, moments, step count and history. With the same " +
			"rows, settings, precision and back end the result equals one longer fit bit for bit; a difference " +
			"is reported.",
		Example: modelExample + "print(plan.warm_start(model).fit(split.train(), epochs: 10, rate: 0.1).epochs())",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return planType.Return(planOf(c).WarmStart(builtin.Arg[*learn.Model](c, "model")))
		},
	}}
}

func planOn(c *builtin.Call) (builtin.Value, error) {
	var profile devices.Profile
	var err error
	if !c.Has("precision") {
		profile.Device, err = devices.ParseDevice(c.Str("device"))
	} else {
		profile, err = devices.ParseProfile(c.Str("device"), c.Str("precision"), c.Str("policy"))
	}
	if err != nil {
		return builtin.Value{}, err
	}
	return planType.Return(planOf(c).On(profile))
}

func scheduleRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "step_schedule(every: Int64, factor: Float64) -> Schedule",
		Help:      "Multiplies the rate by factor after every so many epochs, counted over all of a model's fits.",
		Example:   "print(ml.step_schedule(every: 10, factor: 0.5))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return scheduleType.Return(learn.StepSchedule(c.Int("every"), c.Float("factor")))
		},
	}, {
		Signature: "cosine_schedule(epochs: Int64) -> Schedule",
		Help: "Gives rate · (1 + cos(π·e/epochs)) / 2 for e from 0 to epochs − 1, and then holds. " +
			"e counts over all of a model's fits.",
		Example: "print(ml.cosine_schedule(epochs: 100))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return scheduleType.Return(learn.CosineSchedule(c.Int("epochs")))
		},
	}}
}

func checkpointRecords() []builtin.Record {
	const saving = modelExample + `model.save("iris.safetensors")`
	return []builtin.Record{{
		Signature: "Model.save(path: String, resumable: Bool = true)",
		Help: "Writes a safetensors checkpoint, and replaces the file atomically. With resumable: false it holds only " +
			"what predicting needs.",
		Example: saving,
		Serial:  true,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			if c.Bool("resumable") {
				return builtin.Unit, modelOf(c).Save(host.NN(c), c.Str("path"))
			}
			return builtin.Unit, modelOf(c).SaveWeights(host.NN(c), c.Str("path"))
		},
	}, {
		Signature: "Model.save_onnx(path: String, overwrite: Bool = false)",
		Help: `Writes an ONNX graph in Float32, with the scaler inside. Its input "features" is n × feature_names(), and ` +
			`its output "probabilities" or "values". Names and classes are in its metadata.`,
		Example: modelExample + `model.save_onnx("iris.onnx")`,
		Serial:  true,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return builtin.Unit, modelOf(c).SaveONNX(host.NN(c), c.Str("path"), c.Bool("overwrite"))
		},
	}, {
		Signature: "load(path: String) -> Model",
		Help:      "Reads a checkpoint. The model computes on the CPU, in the precision that it was saved in.",
		Example:   saving + "\n" + `print(ml.load("iris.safetensors"))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return modelType.Return(learn.Load(host.NN(c), c.Str("path")))
		},
	}, {
		Signature: "interrupted() -> Model",
		Help: "The model of the last whole epoch of a fit that was interrupted or that failed. " +
			"The next fit that trains, or %reset, clears it.",
		Example: "// Call this in the cell after the one that was interrupted.\n" +
			"fn rescue() {\n    ml.interrupted().save(\"so_far.safetensors\")\n}",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			if model := host.EnvOf(c).Interrupted; model.Type() != nil {
				return model, nil
			}
			return builtin.Value{}, errors.New("there is no interrupted model: ml.interrupted() needs the latest fit " +
				"to have stopped after at least one whole epoch")
		},
	}}
}

// withCurves counts the copy of a history that its charts are drawn from.
func withCurves[T any](history func(T) *learn.History, view func(T) render.View) func(*builtin.Call, T) (render.View, error) {
	const bytesPerEpoch = 5 * 8
	return func(c *builtin.Call, object T) (render.View, error) {
		if err := c.Reserve(bytesPerEpoch * history(object).Len()); err != nil {
			return nil, err
		}
		return view(object), nil
	}
}
