// Package dataset binds aner.dataset.
package dataset

import (
	"errors"
	"slices"

	"aner-kernel/internal/dataset"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/data"
	"aner-kernel/internal/stdlib/host"
)

var datasetType = host.Declare(host.Descriptor[*dataset.Dataset]{
	Name: "Dataset",
	Help: "Rows of features, each with its class or a number to predict.",
	View: datasetView,
})

// Module gives the types and the builtins.
func Module() builtin.Module {
	return builtin.Module{
		Name:    "dataset",
		Help:    "Labelled rows for a model: embedded sets, CSV files, tables and tensors.",
		Types:   []*builtin.Type{datasetType, splitType},
		Records: slices.Concat(sources(), methods(), tensorRecords(), splitRecords()),
	}
}

const taskParam = `task: String = "classification"`

var tasks = []string{dataset.Classification, dataset.Regression}

func receiver(c *builtin.Call) *dataset.Dataset { return builtin.Receiver[*dataset.Dataset](c) }

func sources() []builtin.Record {
	embedded := func(name, help string, load func() *dataset.Dataset) builtin.Record {
		return builtin.Record{
			Signature: name + "() -> Dataset", Help: help, Example: "print(dataset." + name + "())",
			Run: func(*builtin.Call) (builtin.Value, error) { return datasetType.Wrap(load()), nil },
		}
	}
	const roles = `target: String, ignore?: List, missing: String = "error", text?: List`
	policies := []string{"error", "drop", "impute"}
	return []builtin.Record{
		embedded("iris", "150 flowers of 3 species, with 4 measurements (Fisher and Anderson).", dataset.Iris),
		embedded("wine", "178 wines of 3 cultivars, with 13 measurements (Aeberhard and Forina).", dataset.Wine),
		embedded("breast_cancer", "569 biopsies, benign or malignant, with 30 measurements "+
			"(Wolberg, Mangasarian, Street and Street).", dataset.BreastCancer),
		embedded("digits", "1,797 handwritten digits of 8 × 8 pixels (Alpaydin and Kaynak).", dataset.Digits),
		{
			Signature: "csv(path: String, " + roles + ", " + data.CSVFormatParams + ", " + taskParam + ") -> Dataset",
			Help: "Reads a CSV file whose target column has the classes, or under task: \"regression\" numbers to " +
				"predict. Text columns are one-hot encoded, as are " +
				`those named in text. missing is "error", "drop" or "impute". The file's form is worked out. ` +
				data.CSVGuessHelp,
			Example: data.PlantsExample + "plants.save_csv(\"plants.csv\")\n" +
				`print(dataset.csv("plants.csv", target: "species", ignore: List("id")))`,
			Choices: map[string][]string{"missing": policies, "decimal": {".", ","}, "task": tasks},
			Run:     fromCSV,
		}, {
			Signature: "from_table(table: DataTable, " + roles + ", " + taskParam + ") -> Dataset",
			Help:      "Makes a Dataset of a table's columns, as dataset.csv does of a file's.",
			Example:   data.PlantsExample + `print(dataset.from_table(plants, target: "species", ignore: List("id")))`,
			Choices:   map[string][]string{"missing": policies, "task": tasks},
			Run:       fromTable,
		},
	}
}

func fromCSV(c *builtin.Call) (builtin.Value, error) {
	options, err := datasetOptions(c)
	if err != nil {
		return builtin.Value{}, err
	}
	if options.Format, err = data.CSVFormat(c); err != nil {
		return builtin.Value{}, err
	}
	return datasetType.Return(dataset.ReadCSV(host.NN(c), c.Str("path"), options))
}

func fromTable(c *builtin.Call) (builtin.Value, error) {
	options, err := datasetOptions(c)
	if err != nil {
		return builtin.Value{}, err
	}
	return datasetType.Return(dataset.FromTable(host.NN(c), builtin.Arg[*frame.Table](c, "table"), options))
}

func datasetOptions(c *builtin.Call) (options dataset.Options, err error) {
	options = dataset.Options{Target: c.Str("target"), Missing: c.Str("missing"), Task: c.Str("task")}
	if options.Ignore, err = data.OptionalStrings(c, "ignore"); err != nil {
		return options, err
	}
	options.Text, err = data.OptionalStrings(c, "text")
	return options, err
}

func methods() []builtin.Record {
	return []builtin.Record{{
		Signature: "Dataset.rows() -> Int64",
		Help:      "The number of rows.",
		Example:   "print(dataset.iris().rows())",
		Run:       func(c *builtin.Call) (builtin.Value, error) { return builtin.Int(receiver(c).Rows()), nil },
	}, {
		Signature: "Dataset.classes() -> List",
		Items:     builtin.StringType,
		Help:      "The class names in the order of their numbers: sorted, and by value if all are numbers.",
		Example:   "print(dataset.iris().classes())",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			if receiver(c).Regression() {
				return builtin.Value{}, errors.New("this is a regression's Dataset, which has no classes; use labels()")
			}
			return builtin.ListOf(c, receiver(c).Classes(), builtin.String)
		},
	}, {
		Signature: "Dataset.feature_names() -> List",
		Items:     builtin.StringType,
		Help:      `A name for each input of a network. A text column gives one "column=category" for each category.`,
		Example:   "print(dataset.iris().feature_names())",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return builtin.ListOf(c, receiver(c).FeatureNames(), builtin.String)
		},
	}, {
		Signature: "Dataset.describe() -> DataTable",
		Help:      data.DescribeHelp,
		Example:   "print(dataset.iris().describe())",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return data.TableType.Return(receiver(c).Describe(host.NN(c)))
		},
	}}
}

func tensorRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "from_tensors(features: Tensor, labels: Tensor, " + taskParam + ") -> Dataset",
		Help: "Makes a Dataset of a row of features for each example, and an n×1 column of whole numbers as " +
			`classes, or under task: "regression" of numbers to predict.`,
		Choices: map[string][]string{"task": tasks},
		Example: "print(dataset.from_tensors([[0, 0], [0, 1], [1, 0], [1, 1]], [[0], [1], [1], [0]]))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			features, labels := host.TensorArg(c, "features"), host.TensorArg(c, "labels")
			return datasetType.Return(dataset.FromTensors(host.NN(c), features, labels, c.Str("task")))
		},
	}, {
		Signature: "Dataset.features() -> Tensor",
		Help:      "The rows as CPU Float64, with text one-hot encoded and missing cells filled, but not standardized.",
		Example:   "print(nn.mean(dataset.iris().features(), axis: 0))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return host.TensorType.Return(receiver(c).Features(host.NN(c)))
		},
	}, {
		Signature: "Dataset.labels() -> Tensor",
		Help:      "Each row's class number, which classes() names, or a regression's target, as an n×1 column.",
		Example:   "print(dataset.iris().labels().get(149, 0))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return host.TensorType.Return(receiver(c).Labels(host.NN(c)))
		},
	}}
}

func datasetView(c *builtin.Call, d *dataset.Dataset) (render.View, error) {
	const firstRows = 5
	features := len(d.FeatureNames())
	if err := c.Reserve(features * frame.ColumnBytes); err != nil {
		return nil, err
	}
	summary := render.DatasetSummary{
		Name: d.Name(), Rows: d.Rows(), Features: features,
		Head: d.Head(firstRows), Classes: d.Classes(), Counts: d.ClassCounts(),
	}
	if d.Regression() {
		var err error
		if summary.Values, err = d.Values(host.NN(c)); err != nil {
			return nil, err
		}
	}
	return render.Dataset(summary), nil
}
