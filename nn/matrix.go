package nn

import (
	"fmt"
	"math"

	"aner-kernel/internal/report"
)

// MatMul returns the matrix product of a and b.
func (c *Context) MatMul(a, b *Tensor) (*Tensor, error) {
	if a.cols != b.rows {
		hint := ""
		if a.cols == b.cols || a.rows == b.rows {
			hint = "; did you mean to nn.transpose one?"
		}
		return nil, fmt.Errorf("matmul needs as many columns in a as rows in b, but a is %s and b is %s%s",
			a.shape(), b.shape(), hint)
	}
	return c.record(c.newCall(opMatMul, a, b).shaped(a.rows, b.cols))
}

// Transpose exchanges rows and columns.
func (c *Context) Transpose(x *Tensor) (*Tensor, error) {
	return c.record(c.newCall(opTranspose, x).shaped(x.cols, x.rows))
}

// SliceRows returns the rows from start up to, but not including, end.
func (c *Context) SliceRows(x *Tensor, start, end int) (*Tensor, error) {
	k := c.newCall(opWindow, x).shaped(end-start, x.cols)
	k.from.name, k.row = "slice_rows", start
	return c.slice(k, start, end, x.rows)
}

// SliceCols returns the columns from start up to, but not including, end.
func (c *Context) SliceCols(x *Tensor, start, end int) (*Tensor, error) {
	k := c.newCall(opWindow, x).shaped(x.rows, end-start)
	k.from.name, k.col = "slice_cols", start
	return c.slice(k, start, end, x.cols)
}

func (c *Context) slice(k call, start, end, length int) (*Tensor, error) {
	if start < 0 || end <= start || end > length {
		return nil, fmt.Errorf("%s of a %s tensor needs 0 <= start < end <= %d, but start is %d and end is %d",
			k.from.name, k.in[0].shape(), length, start, end)
	}
	return c.record(k)
}

// Concat joins b below a (Down) or beside it (Across).
func (c *Context) Concat(a, b *Tensor, axis Axis) (*Tensor, error) {
	k := c.newCall(opConcat, a, b)
	var unequal string
	switch axis {
	case Down:
		k.row, k.rows = a.rows, a.rows+b.rows
		if a.cols != b.cols {
			unequal = "columns"
		}
	case Across:
		k.col, k.cols = a.cols, a.cols+b.cols
		if a.rows != b.rows {
			unequal = "rows"
		}
	default:
		return nil, fmt.Errorf("concat needs axis 0 (b below a) or 1 (b beside a), not %d", axis)
	}
	if unequal != "" {
		return nil, fmt.Errorf("concat on axis %d needs equal numbers of %s, but a is %s and b is %s",
			axis, unequal, a.shape(), b.shape())
	}
	return c.record(k)
}

// TakeRows returns the rows of x that a column of row numbers names, in that order and with any repeats.
// The column may be on any device, and is best left on the CPU, where it is checked.
func (c *Context) TakeRows(x, indices *Tensor) (*Tensor, error) {
	if indices.cols != 1 {
		return nil, fmt.Errorf("take_rows needs a column of row numbers, but indices is %s; nn.transpose turns a row "+
			"into a column", indices.shape())
	}
	values, err := c.Values(indices)
	if err != nil {
		return nil, err
	}
	k := c.newCall(opTakeRows, x).shaped(indices.rows, x.cols)
	k.rowNumbers = make([]int32, len(values))
	for i, value := range values {
		if !isIndex(value, x.rows) {
			return nil, fmt.Errorf("take_rows of a %s tensor needs whole numbers from 0 to %d, but row %d of indices is %s",
				x.shape(), x.rows-1, i, report.Number(value))
		}
		k.rowNumbers[i] = int32(value)
	}
	return c.record(k)
}

func isIndex(value float64, length int) bool {
	return value >= 0 && value < float64(length) && value == math.Trunc(value)
}
