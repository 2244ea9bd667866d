package nn

import (
	"fmt"

	"aner-kernel/devices"
	"aner-kernel/internal/report"
)

// MSE returns the mean squared difference of two tensors of one shape, as a 1×1.
func (c *Context) MSE(prediction, target *Tensor) (*Tensor, error) {
	if prediction.rows != target.rows || prediction.cols != target.cols {
		return nil, fmt.Errorf("mse needs operands of one shape, since a loss does not broadcast, but the prediction "+
			"is %s and the target is %s", prediction.shape(), target.shape())
	}
	k := c.newCall(opSub, prediction, target)
	k.from.name = "mse"
	difference, err := c.record(k)
	if err != nil {
		return nil, err
	}
	squares, err := c.continueWith(k.from, c.newCall(opSquare, difference))
	if err != nil {
		return nil, err
	}
	return c.continueWith(k.from, c.newCall(opMean, squares).shaped(1, 1))
}

// CrossEntropy returns the mean over rows of the cross-entropy of softmax(logits), as a 1×1.
// The targets are one-hot rows (or any weights) in the shape of logits, or a column of class numbers.
func (c *Context) CrossEntropy(logits, targets *Tensor) (*Tensor, error) {
	if targets.rows != logits.rows || targets.cols != logits.cols && targets.cols != 1 {
		return nil, fmt.Errorf("cross_entropy of %s logits needs %[1]s one-hot targets or a %d×1 column of class "+
			"numbers, but targets is %s", logits.shape(), logits.rows, targets.shape())
	}
	if logits.cols == 1 {
		return nil, fmt.Errorf("cross_entropy needs a column of logits for each of two classes or more, but logits "+
			"is %s; with one class the loss is always 0", logits.shape())
	}
	// A GPU checks the class numbers itself, so that a training step need not wait for it.
	if targets.cols == 1 && targets.Device() == devices.CPU {
		if err := c.checkClassNumbers(targets, logits.cols); err != nil {
			return nil, err
		}
	}
	k := c.newCall(opRowLosses, logits, targets).shaped(logits.rows, 1)
	losses, err := c.record(k)
	if err != nil {
		return nil, err
	}
	return c.continueWith(k.from, c.newCall(opMean, losses).shaped(1, 1))
}

func (c *Context) checkClassNumbers(targets *Tensor, classes int) error {
	values, err := c.values(targets)
	if err != nil {
		return err
	}
	for row, value := range values {
		if !isIndex(value, classes) {
			return fmt.Errorf("cross_entropy over %d classes needs whole class numbers from 0 to %d, but row %d of "+
				"targets is %s", classes, classes-1, row, report.Number(value))
		}
	}
	return nil
}

// continueWith records k as a further part of the call that began at from, and releases the part before it.
func (c *Context) continueWith(from origin, k call) (*Tensor, error) {
	defer k.in[0].Release()
	k.from.name, k.from.continued = from.name, true
	return c.record(k)
}
