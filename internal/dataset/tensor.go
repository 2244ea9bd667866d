package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/tensor"
)

// TensorTarget is what the target of a dataset of tensors is called.
const TensorTarget = "label"

// FromTensors makes a dataset of features, with a row for each example, and a column of whole numbers that name the
// classes, or of a regression's values. Its columns are called x0, x1 and so on, and a model matches them by position.
func FromTensors(c *tensor.Context, features, labels *tensor.Tensor, task string) (*Dataset, error) {
	regression, err := isRegression(task)
	if err != nil {
		return nil, err
	}
	if len(features.Shape()) != 2 {
		return nil, fmt.Errorf("from_tensors: features must be a matrix with a row for each example, not %s; "+
			"reshape(%d, -1) flattens each", features.Shape(), features.Rows())
	}
	if !slices.Equal(labels.Shape(), tensor.Shape{features.Rows(), 1}) {
		return nil, fmt.Errorf("from_tensors: labels must be %d×1, one for each row of the features, not %s",
			features.Rows(), labels.Shape())
	}
	values, err := c.Values(features)
	if err != nil {
		return nil, err
	}
	targets, err := c.Values(labels)
	if err != nil {
		return nil, err
	}
	d, err := fromMatrix(c, values, targets, regression)
	if err != nil {
		return nil, fmt.Errorf("from_tensors: %w", err)
	}
	return d, nil
}

// Features gives the rows as a network takes them, in Float64 on the CPU: text one-hot encoded and missing cells
// filled, but not standardized. A part of a split is encoded as its training rows are.
func (d *Dataset) Features(c *tensor.Context) (*tensor.Tensor, error) {
	e, err := cmp.Or(d.train, d).FitEncoding(c)
	if err != nil {
		return nil, err
	}
	rows, err := e.bind(c, d)
	if err != nil {
		return nil, err
	}
	features, err := c.Generate(tensor.Shape{d.Rows(), rows.width}, func(part []float64, _ int) { rows.read(part) })
	if rows.err != nil {
		features.Release()
		return nil, rows.err
	}
	for _, warning := range rows.warnings() {
		c.Warn(warning)
	}
	return features, err
}

// Labels gives each row's class number, or a regression's target, as a column.
func (d *Dataset) Labels(c *tensor.Context) (*tensor.Tensor, error) {
	return c.Generate(tensor.Shape{d.Rows(), 1}, func(part []float64, start int) {
		for i := range part {
			if d.Regression() {
				part[i] = d.values.Float(d.rows[start+i])
			} else {
				part[i] = float64(d.labels[start+i])
			}
		}
	})
}

// fromMatrix makes a dataset that keeps features, which has a row for each label. Its columns are x0, x1 and so on.
func fromMatrix(c *tensor.Context, features, labels []float64, regression bool) (*Dataset, error) {
	if len(labels) == 0 || len(features) == 0 {
		return nil, errors.New("a dataset needs at least one row and one feature")
	}
	width := len(features) / len(labels)
	if err := c.Budget().Reserve(24*len(labels) + frame.ColumnBytes*width); err != nil { // a label, a position, a class
		return nil, err
	}
	d := matrixRows(features, width)
	if d.target = TensorTarget; regression {
		d.values = &frame.Column{Name: d.target, Type: frame.Float64, Numbers: labels}
		return d, nil
	}
	target := &frame.Column{Name: d.target, Type: frame.Int64, Integers: make([]int64, len(labels))}
	for row, label := range labels {
		if isFractional(label) || math.Abs(label) > 1<<53 {
			return nil, fmt.Errorf(`labels must be whole numbers, but row %d has %s; `+
				`to predict numbers, pass task: "regression"`, row, frame.FormatNumber(label))
		}
		target.Integers[row] = int64(label)
	}
	if err := d.findClasses(c, target, true); err != nil {
		return nil, err
	}
	d.warnIfMeasured(c, "pay this no heed")
	return d, nil
}

func matrixRows(matrix []float64, width int) *Dataset {
	cells := &datasetCells{name: "tensors", locate: locateRow, matrix: matrix, features: make([]feature, width)}
	for i := range cells.features {
		view := &frame.Column{Name: "x" + strconv.Itoa(i), Type: frame.Float64, Numbers: matrix[i:]}
		cells.features[i] = feature{Column: view, stride: width}
	}
	return &Dataset{datasetCells: cells, rows: countTo(len(matrix) / width)}
}
