package nn

// A formula strings primitives together outside any graph, as one call from the user's point of view.
// It owns every tensor that it makes. After a failure it does nothing more, so one check of err at the end is enough.
type formula struct {
	context *Context
	from    origin
	made    []*Tensor
	err     error
}

func number(value float64) *Tensor { return Number(value).tensor() }

// do computes k, or after a failure returns a stand-in of the right shape.
func (f *formula) do(k call) *Tensor {
	if f.err == nil {
		k.from = f.from
		f.from.continued = true
		var result *Tensor
		if result, f.err = f.context.apply(k); f.err == nil {
			f.made = append(f.made, result)
			return result
		}
	}
	return &Tensor{rows: k.rows, cols: k.cols}
}

// each applies an elementwise operation, repeating the smaller operands.
func (f *formula) each(op operation, operands ...*Tensor) *Tensor {
	k := call{op: op}
	for i, t := range operands {
		k.in[i], k.rows, k.cols = t, max(k.rows, t.rows), max(k.cols, t.cols)
	}
	return f.do(k)
}

// reduce reduces x to rows × cols, which may be the shape that it has.
func (f *formula) reduce(op operation, x *Tensor, rows, cols int) *Tensor {
	if x.rows == rows && x.cols == cols {
		return x
	}
	return f.do(call{op: op, in: [3]*Tensor{x}, rows: rows, cols: cols})
}

func (f *formula) move(x, like *Tensor) *Tensor {
	moved, err := f.context.move(x, like.Device())
	if f.err = err; err != nil {
		return x
	}
	f.made = append(f.made, moved)
	f.context.observeSame(f.from.label(), x, moved)
	return moved
}

func (f *formula) item(x *Tensor) (value float64) {
	if f.err == nil {
		value, f.err = f.context.Item(x)
	}
	return value
}

// release gives up the tensors made so far. Retain first any that is to be kept.
func (f *formula) release() {
	for _, t := range f.made {
		t.Release()
	}
	f.made = f.made[:0]
}
