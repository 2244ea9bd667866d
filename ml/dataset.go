package ml

import (
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/frame/csv"
	"aner-kernel/nn"
)

// A Dataset is a set of rows, each with features and a class. It never changes, and is safe for concurrent use.
type Dataset dataset.Dataset

func (d *Dataset) inner() *dataset.Dataset { return (*dataset.Dataset)(d) }

// Iris is Fisher's and Anderson's 150 flowers: 4 measurements in centimetres, 3 species.
func Iris() *Dataset { return (*Dataset)(dataset.Iris()) }

// Wine is Aeberhard's and Forina's 178 wines: 13 chemical measurements, 3 cultivars.
func Wine() *Dataset { return (*Dataset)(dataset.Wine()) }

// BreastCancer is the 569 biopsies of Wolberg, Mangasarian, Street and Street: 30 measurements, benign or malignant.
func BreastCancer() *Dataset { return (*Dataset)(dataset.BreastCancer()) }

// Digits is Alpaydin's and Kaynak's 1,797 handwritten digits: 8 × 8 pixels from 0 to 16, 10 classes.
func Digits() *Dataset { return (*Dataset)(dataset.Digits()) }

// DatasetOptions say how the columns of a file become a Dataset. Names match in any letter case and spacing.
type DatasetOptions struct {
	Target  string   // the column of classes
	Ignore  []string // columns that are not features; they are carried into saved predictions
	Text    []string // columns that hold categories, however they look
	Missing string   // what a missing cell leads to: "error" (also ""), "drop" or "impute"
	Format  CSVFormat
}

// A CSVFormat settles what a file leaves in doubt. Its zero value has everything worked out from the file.
type CSVFormat struct {
	Separator     string
	Decimal       string   // "." or ","
	MissingValues []string // what is missing in a column of numbers, besides an empty cell; nil for NA and the like
	HeaderLine    int      // the line of the column names, from 1
	Encoding      string   // a WHATWG label, such as "macintosh"
	MissingText   []string // what is missing in a column of text, besides an empty cell
	KeepEmptyRows bool     // a row with no value is a row of missing cells
	Verbatim      bool     // text keeps its spaces, and an unnamed first column or a repeat of the header is data
}

func (f CSVFormat) inner() csv.Format {
	return csv.Format{
		Separator: f.Separator, Decimal: f.Decimal, MissingValues: f.MissingValues, HeaderLine: f.HeaderLine,
		Encoding: f.Encoding, MissingText: f.MissingText, KeepEmptyRows: f.KeepEmptyRows, Verbatim: f.Verbatim,
	}
}

func (o DatasetOptions) inner() dataset.Options {
	return dataset.Options{
		Target: o.Target, Ignore: o.Ignore, Text: o.Text, Missing: o.Missing, Format: o.Format.inner(),
	}
}

// ReadCSV reads a dataset from a file in any form that people save.
func ReadCSV(c *nn.Context, path string, options DatasetOptions) (*Dataset, error) {
	data, err := dataset.ReadCSV(innerContext(c), path, options.inner())
	return (*Dataset)(data), err
}

// FromTensors makes a dataset of features, with a row for each example, and a column of whole numbers that name the
// classes. Its columns are called x0, x1 and so on, and a model matches them by position.
func FromTensors(c *nn.Context, features, labels *nn.Tensor) (*Dataset, error) {
	data, err := dataset.FromTensors(innerContext(c), innerTensor(features), innerTensor(labels), "")
	return (*Dataset)(data), err
}

// Name says where the rows came from: a file's name, or that of an embedded set.
func (d *Dataset) Name() string { return d.inner().Name() }

// Rows counts the rows.
func (d *Dataset) Rows() int { return d.inner().Rows() }

// Classes lists the class names in the order of their numbers. The parts of a split list them all.
func (d *Dataset) Classes() []string { return d.inner().Classes() }

// ClassCounts gives the number of rows in each class.
func (d *Dataset) ClassCounts() []int { return d.inner().ClassCounts() }

// FeatureNames names the network's inputs. A text column gives one "column=category" for each category.
// The parts of a split all have the same.
func (d *Dataset) FeatureNames() []string { return d.inner().FeatureNames() }

// Features gives the rows as a network takes them, in Float64 on the CPU: text one-hot encoded and missing cells
// filled, but not standardized. A part of a split is encoded as its training rows are.
func (d *Dataset) Features(c *nn.Context) (*nn.Tensor, error) {
	return outerTensor(d.inner().Features(innerContext(c)))
}

// Labels gives each row's class number, as a column.
func (d *Dataset) Labels(c *nn.Context) (*nn.Tensor, error) {
	return outerTensor(d.inner().Labels(innerContext(c)))
}

// String gives the dataset's name and size.
func (d *Dataset) String() string { return d.inner().String() }

// SplitOptions give the fractions of each class that are held out, and the seed that picks their rows.
type SplitOptions struct {
	Test, Validation float64
	Seed             int64
}

// Split holds out round(fraction · n) of the n rows of each class. A seed picks the same rows on every machine.
func (d *Dataset) Split(c *nn.Context, options SplitOptions) (*Split, error) {
	inner := dataset.SplitOptions{Test: options.Test, Validation: options.Validation, Seed: options.Seed}
	split, err := d.inner().Split(innerContext(c), inner)
	return (*Split)(split), err
}

// A Split is a dataset in three parts, each with its rows in their original order.
type Split dataset.Split

func (s *Split) inner() *dataset.Split { return (*dataset.Split)(s) }

// Train gives the rows that were not held out.
func (s *Split) Train() *Dataset { return (*Dataset)(s.inner().Train()) }

// Validation gives the rows held out for validation. There are none unless some were asked for.
func (s *Split) Validation() *Dataset { return (*Dataset)(s.inner().Validation()) }

// Test gives the rows held out for testing. They do not depend on the validation fraction.
func (s *Split) Test() *Dataset { return (*Dataset)(s.inner().Test()) }

// String gives the size of each part.
func (s *Split) String() string { return s.inner().String() }
