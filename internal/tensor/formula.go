package tensor

import (
	"cmp"
	"slices"
)

// A Formula strings operations together, as one call from the user's point of view. It owns every tensor that it
// makes. After a failure it does nothing more, and gives stand-ins, so one check at the end is enough.
type Formula struct {
	context *Context
	from    origin
	linked  bool // its results join their operands' graphs
	made    []*Tensor
	err     error
}

func (c *Context) formula(name string) *Formula {
	return &Formula{context: c, from: origin{name: name, site: c.site}, linked: true}
}

// Compute runs a formula, and gives the caller some of its tensors.
func (c *Context) Compute(name string, body func(f *Formula) (results []*Tensor)) ([]*Tensor, error) {
	f := c.formula(name)
	defer f.release()
	results := body(f)
	if f.err != nil {
		return nil, f.err
	}
	for _, t := range results {
		t.Retain()
	}
	return results, nil
}

// Name starts a new call, which errors and timings know by this name.
func (f *Formula) Name(name string) *Formula {
	f.from = origin{name: name, site: f.context.site}
	return f
}

// Do runs an operation that has one result.
func (f *Formula) Do(op Operation, operands ...*Tensor) *Tensor {
	if !f.try(op, operands) {
		return operands[0]
	}
	return f.made[len(f.made)-op.results]
}

// DoAll runs an operation that has several.
func (f *Formula) DoAll(op Operation, operands ...*Tensor) []*Tensor {
	if !f.try(op, operands) {
		return slices.Repeat([]*Tensor{operands[0]}, op.results)
	}
	return slices.Clone(f.made[len(f.made)-op.results:])
}

func (f *Formula) try(op Operation, operands []*Tensor) bool {
	if f.err != nil {
		return false
	}
	k := f.context.begin(op, operands)
	defer k.clear()
	if k.from = f.from; !f.from.gradient {
		k.from.hint = cmp.Or(f.from.hint, op.hint)
	}
	if f.err = f.context.apply(k, f.linked); f.err != nil {
		return false
	}
	f.made, f.from.continued = append(f.made, k.out[:op.results]...), f.from.continued || !k.view
	return true
}

// adopt takes over what a method of the context makes of x.
func (f *Formula) adopt(x *Tensor, method func() (*Tensor, error)) *Tensor {
	if f.err != nil {
		return x
	}
	t, err := method()
	if f.err = err; err != nil {
		return x
	}
	f.made = append(f.made, t)
	return t
}

// Call runs a method of the context, which checks its own arguments. After a failure x stands in for its result.
func (f *Formula) Call(x *Tensor, method func(*Context) (*Tensor, error)) *Tensor {
	return f.adopt(x, func() (*Tensor, error) { return method(f.context) })
}

// Zeros returns zeros in the shape and the precision of a tensor, and on its device.
func (f *Formula) Zeros(like *Tensor) *Tensor { return f.Do(fill, like, zero) }

// Parameter is [Context.Parameter].
func (f *Formula) Parameter(x *Tensor) *Tensor {
	return f.adopt(x, func() (*Tensor, error) { return f.context.Parameter(x) })
}

// Constant returns a source's values, in the precision and on the device of another tensor.
func (f *Formula) Constant(like *Tensor, source Source) *Tensor {
	return f.adopt(like, func() (*Tensor, error) { return f.context.Pack(Target{like.Device(), like.Precision()}, source) })
}

// Gradients returns the gradient of a 1×1 loss with respect to each parameter.
func (f *Formula) Gradients(loss *Tensor, parameters []*Tensor) []*Tensor {
	var all *Gradients
	if f.err == nil {
		if all, f.err = f.context.Backward(loss); f.err == nil {
			defer all.Release()
		}
	}
	gradients := make([]*Tensor, len(parameters))
	for i, parameter := range parameters {
		gradients[i] = f.adopt(parameter, func() (*Tensor, error) { return all.Of(parameter) })
	}
	return gradients
}

func (f *Formula) item(x *Tensor) (value float64) {
	if f.err == nil {
		value, f.err = f.context.Item(x)
	}
	return value
}

// release gives up the tensors made so far. Retain first any that is to be kept.
func (f *Formula) release() {
	for i, t := range f.made {
		t.Release()
		f.made[i] = nil
	}
	f.made = f.made[:0]
}

// divide is Div, with what it means to the user that the divisor is zero.
func (f *Formula) divide(a, b *Tensor, hint string) *Tensor {
	f.from.hint = hint
	defer func() { f.from.hint = "" }()
	return f.Do(Div, a, b)
}

// result ends the formula, and hands one of its tensors to the caller.
func (f *Formula) result(t *Tensor) (*Tensor, error) {
	defer f.release()
	if f.err != nil {
		return nil, f.err
	}
	// Timings count the gradient as one call too, which begins at the last step that computed something.
	continued := false
	for _, made := range slices.Backward(f.made) {
		if n := made.made; n != nil && !n.view {
			n.from.continued, continued = continued, true
		}
	}
	return t.retained(), nil
}

// results is result, for two.
func (f *Formula) results(first, second *Tensor) (_, _ *Tensor, err error) {
	if f.err == nil {
		second.Retain()
	}
	if first, err = f.result(first); err != nil {
		return nil, nil, err
	}
	return first, second, nil
}
