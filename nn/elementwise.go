package nn

// Neg returns -x.
func (c *Context) Neg(x *Tensor) (*Tensor, error) { return c.record(c.newCall(opNeg, x)) }

// Relu returns max(x, 0) for each element. Its gradient at 0 is 0.
func (c *Context) Relu(x *Tensor) (*Tensor, error) { return c.record(c.newCall(opRelu, x)) }

// Sigmoid returns 1 / (1 + exp(-x)) for each element.
func (c *Context) Sigmoid(x *Tensor) (*Tensor, error) { return c.record(c.newCall(opSigmoid, x)) }

// Tanh returns the hyperbolic tangent of each element.
func (c *Context) Tanh(x *Tensor) (*Tensor, error) { return c.record(c.newCall(opTanh, x)) }

// Exp returns e to the power of each element.
func (c *Context) Exp(x *Tensor) (*Tensor, error) { return c.record(c.newCall(opExp, x)) }

// Log returns the natural logarithm of each element.
func (c *Context) Log(x *Tensor) (*Tensor, error) { return c.record(c.newCall(opLog, x)) }

// Sqrt returns the square root of each element.
func (c *Context) Sqrt(x *Tensor) (*Tensor, error) { return c.record(c.newCall(opSqrt, x)) }

// Square returns the square of each element.
func (c *Context) Square(x *Tensor) (*Tensor, error) { return c.record(c.newCall(opSquare, x)) }

// Abs returns the magnitude of each element. Its gradient at 0 is 0.
func (c *Context) Abs(x *Tensor) (*Tensor, error) { return c.record(c.newCall(opAbs, x)) }

// Add returns a + b for each element. As in every elementwise operation, one operand has the result's shape, and the
// other may be a number, a 1×1, a row or a column.
func (c *Context) Add(a, b Operand) (*Tensor, error) {
	return c.broadcast(opAdd, a.tensor(), b.tensor())
}

// Sub returns a - b for each element.
func (c *Context) Sub(a, b Operand) (*Tensor, error) {
	return c.broadcast(opSub, a.tensor(), b.tensor())
}

// Mul returns a · b for each element.
func (c *Context) Mul(a, b Operand) (*Tensor, error) {
	return c.broadcast(opMul, a.tensor(), b.tensor())
}

// Div returns a / b for each element.
func (c *Context) Div(a, b Operand) (*Tensor, error) {
	return c.broadcast(opDiv, a.tensor(), b.tensor())
}

// Greater returns 1 where a > b, and 0 elsewhere.
func (c *Context) Greater(a, b Operand) (*Tensor, error) {
	return c.broadcast(opGreater, a.tensor(), b.tensor())
}

// Less returns 1 where a < b, and 0 elsewhere.
func (c *Context) Less(a, b Operand) (*Tensor, error) {
	return c.broadcast(opLess, a.tensor(), b.tensor())
}

// Equal returns 1 where a = b, and 0 elsewhere.
func (c *Context) Equal(a, b Operand) (*Tensor, error) {
	return c.broadcast(opEqual, a.tensor(), b.tensor())
}

// Where returns a where mask is not 0, and b elsewhere.
func (c *Context) Where(mask *Tensor, a, b Operand) (*Tensor, error) {
	return c.broadcast(opWhere, mask, a.tensor(), b.tensor())
}

func (c *Context) broadcast(op operation, operands ...*Tensor) (*Tensor, error) {
	k := c.newCall(op, operands...)
	if err := k.broadcastShape(); err != nil {
		return nil, err
	}
	return c.record(k)
}
