package tensor

import (
	"slices"

	"aner-kernel/internal/backend"
)

// rewrite turns the recorded kernels into fewer. A rule changes the instruction that it is shown, or an earlier one,
// and leaves what is no longer read to prune. Only scaleSlopes rounds otherwise than the operations do one by one.
func (r *recording) rewrite(rules ...func(*instruction)) {
	r.prune()
	for _, rule := range rules {
		for _, i := range r.instructions {
			rule(i)
		}
		r.prune()
	}
	for _, i := range slices.Backward(r.instructions) {
		writeInPlaceOfCopy(i)
		startInPlace(i)
	}
	r.instructions = slices.DeleteFunc(r.instructions, (*instruction).removed)
}

func (i *instruction) remove()       { i.In, i.Out = nil, nil }
func (i *instruction) removed() bool { return i.Out == nil }

// prune drops the instructions that no result depends on, and finds each value's first writer and its readers.
func (r *recording) prune() {
	for _, v := range r.values {
		v.writer, v.readers, v.lastRead, v.written = nil, 0, -1, 0
	}
	for index, i := range slices.Backward(r.instructions) {
		needed := false
		for o := range i.Out {
			v := valueOf(&i.Out[o])
			v.writer, needed = i, needed || v.role == external || v.readers > 0 || v.kept
			v.written += i.Out[o].Len() * i.Places()
		}
		if i.index = index; !needed {
			i.remove()
		}
		for o := range i.In {
			if v := valueOf(&i.In[o]); v != nil {
				v.readers, v.lastRead = v.readers+1, max(v.lastRead, index)
			}
		}
	}
	r.instructions = slices.DeleteFunc(r.instructions, (*instruction).removed)
}

// whole returns the temporary of which an operand is every element in order, or else nil.
func whole(o *backend.Operand) *value {
	if v := valueOf(o); v != nil && v.role == temporary && isAll(o) {
		return v
	}
	return nil
}

func isAll(o *backend.Operand) bool { return o.IsDense() && o.Len() == valueOf(o).shape.Count() }

// source returns the instruction of a code whose last output is input o of i, if that has just so many readers.
func (i *instruction) source(o int, code backend.Code, readers int) *instruction {
	v := whole(&i.In[o])
	if v == nil || v.readers != readers || v.writer.Code != code || len(i.Batch)+len(v.writer.Batch) > 0 ||
		v.isWrittenOver() || whole(&v.writer.Out[len(v.writer.Out)-1]) != v {
		return nil
	}
	return v.writer
}

// soleSource returns the instruction of a code that computes input o of i, in that shape, and for i alone.
func (i *instruction) soleSource(o int, code backend.Code) *instruction {
	if source := i.source(o, code, 1); source != nil && sameElements(&source.Out[len(source.Out)-1], &i.In[o]) {
		return source
	}
	return nil
}

func sameElements(a, b *backend.Operand) bool {
	return a.Buffer == b.Buffer && a.Offset == b.Offset && a.Rows == b.Rows && a.Cols == b.Cols && a.IsDense() && b.IsDense()
}

// foldConstants computes now what is the same in every element and every replay, such as the gradient of a mean.
func foldConstants(i *instruction) {
	if !i.Code.Elementwise() {
		return
	}
	known := true
	for o := range i.In {
		in := &i.In[o]
		if v := valueOf(in); v != nil && v.constant != nil {
			*in = backend.Constant(*v.constant, in.Rows, in.Cols)
		}
		known = known && in.Buffer == nil
	}
	out := whole(&i.Out[0])
	if !known || out == nil || out.isWrittenOver() || i.Code != backend.Copy && i.Code != backend.Div {
		return
	}
	constant := roundTo(out.dtype, i.In[0].Value)
	if i.Code == backend.Div {
		constant = roundTo(out.dtype, constant/roundTo(out.dtype, i.In[1].Value))
	}
	if isFinite(constant) {
		out.constant = &constant
	}
}

// fuseEpilogue has a product add a bias, and apply an activation or an activation's slope, as it writes.
func fuseEpilogue(i *instruction) {
	const bias = 2 // its place among a product's inputs
	if !i.Code.Elementwise() {
		return
	}
	product := i.soleSource(0, backend.MatMul)
	if product == nil || product.Then() != backend.None || !i.Out[0].IsDense() {
		return
	}
	in, then := slices.Clone(product.In), []int{int(i.Code)}
	switch i.Code {
	case backend.Add:
		row := i.In[1].Window(0, 0, 1, i.In[1].Cols)
		if len(in) > bias || !isStored(&row) || i.In[1].Rows > 1 && i.In[1].RowStride != 0 {
			return
		}
		row.RowStride, row.ColStride, row.BatchStrides = row.Cols, 1, nil
		in, then = append(in, row), nil
	case backend.Relu, backend.Sigmoid, backend.Tanh, backend.Gelu, backend.GeluTanh, backend.Silu:
	case backend.MulPositive, backend.MulLogistic, backend.MulSech2, backend.GeluSlope, backend.GeluTanhSlope,
		backend.SiluSlope:
		if !isStored(&i.In[1]) {
			return
		}
		if len(in) == bias {
			in = append(in, backend.Operand{})
		}
		in = append(in, i.In[1])
	default:
		return
	}
	i.Code, i.In, i.Attributes, i.from, i.listed = backend.MatMul, in, then, product.from, product.listed
}

// scaleSlopes has a cross-entropy multiply its slopes by a constant itself.
func scaleSlopes(i *instruction) {
	const scale = 2 // its place among the inputs; a derivative gives 1
	if i.Code != backend.Mul || i.In[1].Buffer != nil {
		return
	}
	if slopes := i.soleSource(0, backend.CrossEntropy); slopes != nil && len(slopes.Out) == 2 {
		slopes.In[scale], slopes.Out[1] = backend.Constant(i.In[1].Value, 1, 1), i.Out[0]
		i.remove()
	}
}

// joinCrossEntropies has the kernel that finds the losses find their slopes too, from the same softmax.
func joinCrossEntropies() func(*instruction) {
	var losses *instruction
	// Two parts of one value that are the same now may not be so in a replay.
	same := func(a, b *backend.Operand) bool { return sameElements(a, b) && isAll(a) }
	return func(i *instruction) {
		switch {
		case i.Code != backend.CrossEntropy:
		case len(i.Out) == 1:
			losses = i
		case losses != nil && same(&losses.In[0], &i.In[0]) && same(&losses.In[1], &i.In[1]):
			losses.In, losses.Out = i.In, []backend.Operand{losses.Out[0], i.Out[1]}
			losses = nil
			i.remove()
		}
	}
}

// poolBeforeRelu has a ReLU and its slope work on a max pool's results, which are fewer than its inputs. A window's
// maximum then moves only if none of its values is positive, and such a window has no gradient.
func poolBeforeRelu(i *instruction) {
	switch {
	case i.Code == backend.MaxPool && len(i.Out) == 1:
		if relu := i.source(0, backend.Relu, 1); relu != nil && isStored(&relu.In[0]) {
			exchangeWithPool(relu, i)
		}
	case i.Code == backend.MulPositive && i.Out[0].IsDense():
		back, relu := i.source(0, backend.MaxPoolBack, 1), i.source(1, backend.Relu, 2)
		if back == nil || relu == nil || !isStored(&relu.In[0]) {
			return
		}
		pool := back.source(1, backend.MaxPool, 1)
		if pool == nil || pool.source(0, backend.Relu, 2) != relu || valueOf(&pool.Out[0]).isWrittenOver() {
			return
		}
		exchangeWithPool(relu, pool)
		gradient, places := back.In[0], back.In[1]
		gated := refit(back.Out[0], gradient)
		exchangeKernels(back, i)
		back.In, back.Out = []backend.Operand{gradient, shapedLike(pool.Out[0], gradient)}, []backend.Operand{gated}
		i.In = []backend.Operand{gated, places}
	}
}

func exchangeWithPool(relu, pool *instruction) {
	maxima := refit(relu.Out[0], pool.Out[0])
	exchangeKernels(relu, pool)
	relu.Out = append([]backend.Operand{maxima}, pool.Out[1:]...)
	pool.In, pool.Out = []backend.Operand{maxima}, pool.Out[:1]
}

// exchangeKernels leaves the operands where they are.
func exchangeKernels(a, b *instruction) {
	a.Code, b.Code, a.Attributes, b.Attributes = b.Code, a.Code, b.Attributes, a.Attributes
	a.from, b.from, a.listed, b.listed = b.from, a.from, b.listed, a.listed
}

// refit gives a whole temporary the size of another operand.
func refit(o, like backend.Operand) backend.Operand {
	valueOf(&o).shape = Shape{like.Rows, like.Cols}
	return shapedLike(o, like)
}

func shapedLike(o, like backend.Operand) backend.Operand {
	o.Rows, o.Cols, o.RowStride, o.ColStride = like.Rows, like.Cols, like.Cols, 1
	return o
}

// writeInPlaceOfCopy has a temporary computed where it would be copied to. That is how results reach the caller's
// memory, how gradients that are joined end to end come to lie in one buffer, and how with_slice works in place.
func writeInPlaceOfCopy(i *instruction) {
	if i.Code != backend.Copy || len(i.Batch) > 0 || !i.Out[0].IsDense() {
		return
	}
	v, target := whole(&i.In[0]), valueOf(&i.Out[0])
	lostAt := target.lostAt
	if target.isWrittenOver() {
		lostAt = i.index
	}
	if v == nil || v.home != nil || lostAt > 0 && v.lastRead > lostAt || target.isWrittenOver() && target.writer != i {
		return
	}
	if home, offset := resolve(&i.Out[0]); home.replaces == nil || v.mayOverwrite(home.replaces, offset) {
		v.home, v.offset, v.lostAt = home, offset, lostAt
		i.remove()
	}
}

// startInPlace has a launch's out argument, if nothing else reads it, computed where the launch would copy it to.
func startInPlace(i *instruction) {
	out := i.Out
	for position := range i.outArguments {
		v := whole(&i.In[position])
		if home, offset := resolve(&out[0]); v != nil && v.readers == 1 && home.replaces == nil {
			v.home, v.offset, v.lostAt = home, offset, i.index-1 // the launch itself may not read what lay there
		}
		out = out[1:]
	}
}

// outArguments yields the place among a launch's inputs of each that an output starts as.
func (i *instruction) outArguments(yield func(int) bool) {
	if i.Launch == nil {
		return
	}
	for position, param := range i.Launch.Kernel.Program.Params {
		if param.Out && !yield(position) {
			return
		}
	}
}

// resolve returns the value that holds an operand's elements, and the place of the first.
func resolve(o *backend.Operand) (home *value, offset int) {
	v := valueOf(o)
	if v == nil || v.home == nil {
		return v, o.Offset
	}
	return v.home, v.offset + o.Offset
}

// mayOverwrite reports whether v can be computed over an argument, from an offset on, without spoiling a read of it.
func (v *value) mayOverwrite(argument *value, offset int) bool {
	w := v.writer
	if argument.lastRead != w.index {
		return argument.lastRead < w.index
	}
	for out := range w.Out {
		written := w.Out[out]
		if written.Buffer != v {
			continue
		}
		written.Buffer, written.Offset = argument, offset+written.Offset
		for in := range w.In {
			if read := &w.In[in]; read.Buffer == argument &&
				(len(w.Batch) > 0 || !w.Code.MayOverwrite(out, in) || !sameElements(read, &written)) {
				return false
			}
		}
	}
	return true
}

// isStored reports whether an operand is dense memory, as opposed to a constant, a replay's number or a repeat.
func isStored(o *backend.Operand) bool { return o.IsDense() && valueOf(o).shape != nil }

func (v *value) isWrittenOver() bool { return v.written > v.shape.Count() }
