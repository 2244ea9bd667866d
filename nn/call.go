package nn

import "aner-kernel/internal/backend"

// An operation is a primitive from which the public operations and their derivatives are made.
type operation uint8

const (
	opNeg operation = iota
	opRelu
	opSigmoid
	opTanh
	opExp
	opLog
	opSqrt
	opSquare
	opAbs
	opAdd
	opSub
	opMul
	opDiv
	opWhere
	opMatMul
	opTranspose
	opSum
	opMean
	opMax
	opSoftmax
	opLogSoftmax
	opLayerNorm
	opRowLosses // cross-entropy before the mean
	opWindow
	opConcat
	opTakeRows
	opMove

	// No gradient passes through these.
	opGreater
	opLess
	opEqual
	opArgMax
	opSGD
	opAdam

	// These serve derivatives alone.
	opExpand
	opPad
	opSign
	opMulPositive
	opMulLogistic
	opMulSech2
	opMul3
	opLayerScale
	opRowLossSlopes
	opSumTakenRows
)

func (op operation) differentiable() bool { return op < opGreater }

const overflowHint = "a value grew past the largest that its precision holds"

// operations gives each one's name in messages, the kernel that computes it, and why its result may not be finite.
var operations = [...]struct {
	name string
	code backend.Code
	hint string
}{
	opNeg:        {"negate", backend.Neg, ""},
	opRelu:       {"relu", backend.Relu, ""},
	opSigmoid:    {"sigmoid", backend.Sigmoid, ""},
	opTanh:       {"tanh", backend.Tanh, ""},
	opExp:        {"exp", backend.Exp, overflowHint},
	opLog:        {"log", backend.Log, "it needs values above zero"},
	opSqrt:       {"sqrt", backend.Sqrt, "it needs values of zero or more"},
	opSquare:     {"square", backend.Square, overflowHint},
	opAbs:        {"abs", backend.Abs, ""},
	opAdd:        {"add", backend.Add, overflowHint},
	opSub:        {"subtract", backend.Sub, overflowHint},
	opMul:        {"multiply", backend.Mul, overflowHint},
	opDiv:        {"divide", backend.Div, "a divisor is zero, or too small for the precision"},
	opWhere:      {"where", backend.Where, ""},
	opMatMul:     {"matmul", backend.MatMul, overflowHint},
	opTranspose:  {"transpose", backend.Copy, ""},
	opSum:        {"sum", backend.Sum, overflowHint},
	opMean:       {"mean", backend.Mean, overflowHint},
	opMax:        {"max", backend.Max, ""},
	opSoftmax:    {"softmax", backend.Softmax, ""},
	opLogSoftmax: {"log_softmax", backend.LogSoftmax, overflowHint},
	opLayerNorm:  {"layer_norm", backend.LayerNorm, "a row has no variance and epsilon is zero, or its values are too large"},
	opRowLosses:  {"cross_entropy", backend.CrossEntropy, "the logits are too far apart, or a class number is out of range"},
	opWindow:     {"slice", backend.Copy, ""},
	opConcat:     {"concat", backend.Copy, ""},
	opTakeRows:   {"take_rows", backend.Gather, ""},
	opMove:       {"to", backend.None, ""},

	opGreater: {"greater", backend.Greater, ""},
	opLess:    {"less", backend.Less, ""},
	opEqual:   {"equal", backend.Equal, ""},
	opArgMax:  {"argmax", backend.ArgMax, ""},
	opSGD:     {"sgd", backend.SGD, overflowHint + "; try a lower rate"},
	opAdam:    {"adam", backend.Adam, overflowHint + "; try a lower rate"},

	opExpand:        {code: backend.Copy},
	opPad:           {code: backend.Copy},
	opSign:          {code: backend.Sign},
	opMulPositive:   {code: backend.MulPositive},
	opMulLogistic:   {code: backend.MulLogistic},
	opMulSech2:      {code: backend.MulSech2},
	opMul3:          {code: backend.Mul3},
	opLayerScale:    {code: backend.LayerNorm},
	opRowLossSlopes: {code: backend.CrossEntropy},
	opSumTakenRows:  {code: backend.SumGroups},
}

// A call is one use of an operation, as data: it can be computed, kept as a node of a graph, or replayed.
type call struct {
	op         operation
	transposed [2]bool // opMatMul: which factors to read transposed
	in         [3]*Tensor
	rows, cols int // of the result
	from       origin

	row, col   int     // opWindow, opPad: the window's first element. opConcat: where b starts
	scalar     float64 // epsilon, or the rate
	rowNumbers []int32 // opTakeRows, opSumTakenRows
}

// newCall starts a call from the current site, whose result has the shape of its first operand.
func (c *Context) newCall(op operation, in ...*Tensor) call {
	k := call{op: op, rows: in[0].rows, cols: in[0].cols}
	k.from = origin{name: operations[op].name, site: c.site, hint: operations[op].hint}
	copy(k.in[:], in)
	return k
}

func (k call) shaped(rows, cols int) call {
	k.rows, k.cols = rows, cols
	return k
}

// record computes a call whose shapes have been checked, and adds it to the gradient graph if it belongs there.
func (c *Context) record(k call) (*Tensor, error) {
	result, err := c.apply(k)
	if err != nil {
		return nil, err
	}
	if k.carriesGradient(0) || k.carriesGradient(1) || k.carriesGradient(2) {
		result.madeBy(k)
	}
	return result, nil
}

// carriesGradient reports whether a gradient passes from the call's result to its operand i.
func (k *call) carriesGradient(i int) bool {
	switch {
	case !k.op.differentiable() || k.in[i] == nil || !k.in[i].InGraph():
		return false
	case k.op == opWhere:
		return i > 0
	case k.op == opRowLosses:
		return i == 0 || k.in[1].cols == k.in[0].cols
	}
	return true
}

func (t *Tensor) madeBy(k call) {
	for _, input := range k.in {
		if input != nil && !input.isNumber() {
			input.Retain()
		}
	}
	t.made = &k
}

// apply computes a call whose shapes have been checked, outside any graph.
func (c *Context) apply(k call) (*Tensor, error) {
	first, err := c.checkOperands(&k)
	if err != nil {
		return nil, err
	}
	s, err := c.stream(first.Device())
	if err != nil {
		return nil, err
	}
	result, err := s.allocTensor(first.dtype, k.rows, k.cols)
	if err != nil {
		return nil, err
	}
	if err := s.compute(&k, result); err != nil {
		result.Release()
		return nil, err
	}
	result.storage.stamp = s.stamp()
	for _, input := range k.in {
		if input != nil && input.Placed() {
			result.placed.Store(true)
			break
		}
	}
	if c.observer.Step != nil {
		c.observeCall(k, result)
	}
	return result, nil
}
