package training

import (
	"cmp"

	"aner-kernel/internal/rng"
	"aner-kernel/internal/tensor"
)

// recorded holds the functions that an epoch replays.
type recorded struct {
	// step takes the state, the features, the labels, the batch's row numbers if there are mini-batches, the update's
	// number, keep and the optimizer's numbers. It gives the next state, the gradients, the rows' losses and their
	// predictions.
	step *tensor.Function
	// judge takes the parameters, features and labels, and gives the rows' losses and their predictions.
	judge *tensor.Function
	// score takes an epoch's predictions and labels, and turns the predictions into scores.
	score *tensor.Function
	// total takes an epoch's losses and then its scores, in one column, and gives the sum of each.
	total *tensor.Function
	// reorder takes the labels and an order.
	reorder *tensor.Function

	arguments, results []tensor.Binding // reused, like numbers, so that an epoch allocates nothing
	numbers            []float64
}

func (t *Trainer) define(setup Setup) {
	type tensors = []*tensor.Tensor
	objective, carried := setup.Objective, len(t.last.state)
	mark := func(f *tensor.Formula, outputs, labels *tensor.Tensor) (marks tensors, loss *tensor.Tensor) {
		predictions := objective.predict(f, outputs)
		losses, loss := objective.losses(f.Name(setup.Loss), outputs, labels)
		return tensors{losses, predictions}, loss
	}
	t.step = t.function(carried, func(f *tensor.Formula, in tensors) tensors {
		state, x, labels, numbers := in[:carried], in[carried], in[carried+1], in[carried+2:]
		if t.order != nil {
			x, numbers = f.Name("take_rows").Do(tensor.Take, x, numbers[0]), numbers[1:]
		}
		step, numbers := numbers[:tensor.DrawLength], numbers[tensor.DrawLength:]
		outputs, parameters := pass{f, t.seed, step}.forward(t.stages, state[0], x)
		marks, loss := mark(f, outputs, labels)
		gradients := f.Gradients(loss, parameters)
		for i, g := range gradients {
			gradients[i] = f.Do(tensor.Reshape(tensor.Shape{g.Shape().Count(), 1}), g)
		}
		flat := f.Do(tensor.Concat(tensor.Down), gradients...)
		next := t.optimizer.update(f.Name(setup.Optimizer), update{state[0], flat, state[1:], numbers[0], numbers[1:]})
		return append(append(next, flat), marks...)
	})
	t.judge = t.function(0, func(f *tensor.Formula, in tensors) tensors {
		outputs, _ := pass{Formula: f}.forward(t.stages, in[0], in[1])
		marks, _ := mark(f, outputs, in[2])
		return marks
	})
	t.score = t.function(1, func(f *tensor.Formula, in tensors) tensors { return tensors{objective.score(f, in[0], in[1])} })
	t.total = t.function(0, func(f *tensor.Formula, in tensors) tensors {
		both := f.Name("epoch's loss").Do(tensor.Reshape(tensor.Shape{2, in[0].Rows() / 2}), in[0])
		sums := f.Do(tensor.Sum(tensor.Across), both)
		return tensors{f.Do(tensor.Reshape(tensor.Shape{1, 2}), sums)}
	})
	t.reorder = t.function(0, func(f *tensor.Formula, in tensors) tensors {
		return f.Name("take_rows").DoAll(tensor.Take, in[0], in[1])
	})
}

// prepare plans for the whole batches and the short last one, so that a fit that has too little memory is refused.
func (t *Trainer) prepare(x *examples, fn *tensor.Function, arguments func(first int) []tensor.Binding) {
	if t.err == nil && x.count > 0 {
		t.err = cmp.Or(fn.Prepare(arguments(0)), fn.Prepare(arguments((x.count-1)/x.batchSize*x.batchSize)))
	}
}

// Epoch trains on every row once, in the order that the network's seed gives the epoch of that number, from 0.
// It calls afterStep, if not nil, with the share of the epoch that is done. If it fails, the state stays that of
// the last whole epoch.
func (t *Trainer) Epoch(number int, rate float64, afterStep func(done float64)) error {
	if t.unread == epochsOnDevice {
		t.readTotals()
	}
	t.shuffle(number)
	from, to := t.last, t.spare()
	for x, first := &t.train, 0; first < x.count && t.err == nil; first += x.batchSize {
		losses, predictions := x.marksOf(first)
		t.results = append(append(t.results[:0], to.state...), tensor.Bind(t.gradients), losses, predictions)
		t.run(t.step, t.stepArguments(from, first, rate), t.results...)
		from, to.steps = to, from.steps+1
		if done := first + x.batchSize; afterStep != nil && done < x.count && t.err == nil {
			afterStep(float64(done) / float64(x.count))
		}
	}
	t.sum(&t.train, t.trainingLabels(), 2*t.unread)
	for x, first := &t.validation, 0; first < x.count && t.err == nil; first += x.batchSize {
		losses, predictions := x.marksOf(first)
		t.run(t.judge, t.judgeArguments(to, first), losses, predictions)
	}
	t.sum(&t.validation, t.validation.labels, 2*t.unread+1)
	if err := t.finish(); err != nil {
		return err
	}
	t.last = to
	t.unread++
	return nil
}

func (t *Trainer) spare() *snapshot {
	i := 0
	for &t.snapshots[i] == t.last || &t.snapshots[i] == t.best {
		i++
	}
	return &t.snapshots[i]
}

// shuffle sends the epoch's order to the device, and puts the labels in that order.
func (t *Trainer) shuffle(epoch int) {
	if t.order == nil || t.err != nil {
		return
	}
	draws := rng.Stream{Seed: uint64(t.seed), Use: rng.EpochOrder, Lane: uint32(epoch)}
	t.err = t.context.InParts(len(t.hostOrder), func(start, end int) error {
		rng.PermuteFrom(draws, t.hostOrder[:end], start)
		return nil
	})
	if t.err == nil {
		t.err = t.context.WriteIndices(t.order, t.hostOrder)
	}
	t.run(t.reorder, []tensor.Binding{tensor.Bind(t.train.labels), tensor.Bind(t.order)}, tensor.Bind(t.labelsInOrder))
}

func (t *Trainer) trainingLabels() *tensor.Tensor {
	if t.order == nil {
		return t.train.labels
	}
	return t.labelsInOrder
}

// batchOf binds the batch that starts at a row, in a tensor that has a row for each example.
func (x *examples) batchOf(t *tensor.Tensor, first int) tensor.Binding {
	return tensor.BindRows(t, first, min(x.batchSize, x.count-first))
}

func (x *examples) marksOf(first int) (losses, predictions tensor.Binding) {
	return x.batchOf(x.marks, first), tensor.BindRows(x.marks, x.count+first, min(x.batchSize, x.count-first))
}

func (t *Trainer) stepArguments(from *snapshot, first int, rate float64) []tensor.Binding {
	x := &t.train
	t.arguments = append(append(t.arguments[:0], from.state...), tensor.Bind(x.features), x.batchOf(t.trainingLabels(), first))
	if t.order != nil {
		t.arguments = append(t.arguments, x.batchOf(t.order, first))
	}
	t.numbers = append(tensor.DrawNumbers(t.numbers[:0], t.earlier+from.steps), 1-float64(rate*t.weightDecay))
	t.numbers = t.optimizer.numbers(t.numbers, rate, from.steps+1)
	for _, number := range t.numbers {
		t.arguments = append(t.arguments, tensor.BindNumber(number))
	}
	return t.arguments
}

func (t *Trainer) judgeArguments(s *snapshot, first int) []tensor.Binding {
	x := &t.validation
	t.arguments = append(t.arguments[:0], s.state[0], x.batchOf(x.features, first), x.batchOf(x.labels, first))
	return t.arguments
}

// sum adds up the marks of x, if it has rows, into a row of the totals.
func (t *Trainer) sum(x *examples, labels *tensor.Tensor, row int) {
	if x.count > 0 {
		predictions := tensor.BindRows(x.marks, x.count, x.count)
		t.run(t.score, []tensor.Binding{predictions, tensor.Bind(labels)}, predictions)
		t.run(t.total, []tensor.Binding{tensor.Bind(x.marks)}, tensor.BindRows(t.totals, row, 1))
	}
}
