package training

import (
	"cmp"
	"math"

	"aner-kernel/internal/backend"
	"aner-kernel/internal/tensor"
)

// Setup is what stays fixed over a fit.
type Setup struct {
	tensor.Target
	Objective       Objective
	Loss, Optimizer string
	WeightDecay     float64
	BatchSize       int // from 1 to the number of training rows; with all of them nothing is shuffled

	Train      Examples
	Validation Examples // without rows if there is none
	Start      State    // without parameters for the network's initial ones, and without moments for zeros
	Updates    int      // that led to Start, with any optimizer; dropout's masks go on from there
	KeepsBest  bool     // whether Trainer.KeepBest will be called
	Best       State    // if it has parameters, what Trainer.Best gives until then, in place of Start
}

// Examples are rows of features, and a column of their class numbers or values.
type Examples struct {
	Features, Targets tensor.Source
	Weight            float64 // of all the rows under a [Weighted] objective, and otherwise 0
}

// State is what training changes. Each slice is laid out as [Network.Stages] says. Float32 values are widened, which
// is exact.
type State struct {
	Parameters []float64
	Moments    [][]float64 // the optimizer's
	Steps      int         // the updates that the moments have seen; 0 if there are none
}

// Scores are one epoch's means over rows. Each training row is scored just before its batch's update, and the
// validation rows after the epoch's last. Without validation rows their scores are NaN.
//
// Score is a classifier's accuracy, and a regression's mean squared error.
type Scores struct {
	Loss, Score                     float64
	ValidationLoss, ValidationScore float64
}

// A Trainer keeps a whole fit on its device. Only Scores, Last, Best and GradientNorms read anything back.
//
// The state has two or three snapshots. An epoch's first update reads the last whole epoch's and writes a spare one, in
// which the later updates work in place. So the last whole epoch and the best one survive any failure, and nothing is
// copied.
type Trainer struct {
	*workspace
	recorded
	seed        int64
	earlier     int // updates that the optimizer has not seen
	stages      []Stage
	optimizer   Optimizer
	weightDecay float64

	train, validation examples
	snapshots         []snapshot
	last, best        *snapshot
	gradients         *tensor.Tensor // of the latest step

	// With mini-batches: the epoch's order of rows, on the host and on the device, and its labels in that order.
	hostOrder            []int32
	order, labelsInOrder *tensor.Tensor

	totals *tensor.Tensor // of the epochs not yet read back: two rows for each, of a loss and a score
	unread int
	scores []Scores // read back, but not yet asked for
}

const epochsOnDevice = 1024

type snapshot struct {
	state []tensor.Binding // the parameters, and then each moment
	steps int
}

type examples struct {
	count, batchSize int
	weight           float64
	features, labels *tensor.Tensor
	marks            *tensor.Tensor // a column of each row's loss, and then of its prediction, which the epoch's end scores
}

// Trainer puts a fit on its device. The caller has checked the names, and that the examples and the state suit the
// network.
func (n *Network) Trainer(c *tensor.Context, setup Setup) (*Trainer, error) {
	t := &Trainer{
		workspace: newWorkspace(c, setup.Target, "try a lower rate, and standardized features"),
		seed:      n.seed, stages: n.Stages(), optimizer: Optimizers.Get(setup.Optimizer), weightDecay: setup.WeightDecay,
	}
	t.earlier = setup.Updates - setup.Start.Steps
	if setup.Start.Parameters == nil && t.err == nil {
		setup.Start.Parameters, t.err = n.initialParameters(c, t.stages)
	}
	t.placeState(setup)
	t.train = t.placeExamples(setup.Train, setup.BatchSize)
	t.validation = t.placeExamples(setup.Validation, max(setup.BatchSize, n.rowsPerPass(setup.Validation.Features.Rows)))
	t.gradients, t.totals = t.blank(n.parameters, 1), t.zeros(2*epochsOnDevice, 2)
	if count := t.train.count; setup.BatchSize < count && t.err == nil {
		t.hostOrder, t.labelsInOrder = make([]int32, count), t.blank(count, 1)
		t.order = t.own(func() (*tensor.Tensor, error) { return c.BlankIndices(setup.Device, count) })
	}
	t.define(setup)
	t.prepare(&t.train, t.step, func(first int) []tensor.Binding { return t.stepArguments(t.last, first, 0) })
	t.prepare(&t.validation, t.judge, func(first int) []tensor.Binding { return t.judgeArguments(t.last, first) })
	if t.err == nil { // better to find now than after the last epoch that there is no room for the result
		t.err = c.Budget().Reserve(len(t.last.state) * n.parameters * backend.Float64.Size())
	}
	if err := t.finish(); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Trainer) placeState(setup Setup) {
	count := len(setup.Start.Parameters)
	t.snapshots = append(make([]snapshot, 0, 3), t.snapshotOf(setup.Start, count), t.snapshotOf(State{}, count))
	if t.last = &t.snapshots[0]; setup.KeepsBest {
		t.snapshots, t.best = append(t.snapshots, t.snapshotOf(setup.Best, count)), t.last
		if setup.Best.Parameters != nil {
			t.best = &t.snapshots[2]
		}
	}
}

// snapshotOf gives a blank one for a state without parameters.
func (t *Trainer) snapshotOf(state State, count int) snapshot {
	s := snapshot{steps: state.Steps}
	for i := range 1 + len(t.optimizer.Traits().Moments) {
		var column *tensor.Tensor
		switch {
		case state.Parameters == nil:
			column = t.blank(count, 1)
		case i == 0:
			column = t.pack(tensor.Column("parameter", state.Parameters))
		case state.Moments == nil:
			column = t.zeros(count, 1)
		default:
			column = t.pack(tensor.Column("the optimizer's moment", state.Moments[i-1]))
		}
		if t.err == nil {
			s.state = append(s.state, tensor.Bind(column))
		}
	}
	return s
}

func (t *Trainer) placeExamples(x Examples, batchSize int) examples {
	count := x.Features.Rows
	if count == 0 {
		return examples{}
	}
	weight := cmp.Or(x.Weight, float64(count))
	return examples{count, batchSize, weight, t.pack(x.Features), t.pack(x.Targets), t.blank(2*count, 1)}
}

// Scores appends those of the whole epochs since it was last called.
func (t *Trainer) Scores(history []Scores) ([]Scores, error) {
	t.readTotals()
	history = append(history, t.scores...)
	t.scores = t.scores[:0]
	return history, t.finish()
}

func (t *Trainer) readTotals() {
	if t.unread == 0 {
		return
	}
	totals := t.fetch(tensor.BindRows(t.totals, 0, 2*t.unread))
	if t.err != nil {
		return
	}
	trained, validated := float64(t.train.count), float64(t.validation.count)
	if validated == 0 {
		validated = math.NaN()
	}
	for ; len(totals) > 0; totals = totals[4:] {
		t.scores = append(t.scores, Scores{
			Loss: totals[0] / t.train.weight, Score: totals[1] / trained,
			ValidationLoss: totals[2] / cmp.Or(t.validation.weight, validated), ValidationScore: totals[3] / validated,
		})
	}
	t.unread = 0
}

// Last returns the state after the last whole epoch.
func (t *Trainer) Last() (State, error) { return t.read(t.last) }

// KeepBest marks that state as the one that Best returns.
func (t *Trainer) KeepBest() { t.best = t.last }

// Best returns the state that was kept, or else the starting one.
func (t *Trainer) Best() (State, error) { return t.read(t.best) }

func (t *Trainer) read(s *snapshot) (State, error) {
	state := State{Parameters: t.fetch(s.state[0])}
	for _, moment := range s.state[1:] {
		state.Moments, state.Steps = append(state.Moments, t.fetch(moment)), s.steps
	}
	return state, t.finish()
}

// GradientNorms returns the Euclidean norm of each dense layer's gradient in the latest step.
func (t *Trainer) GradientNorms() ([]float64, error) {
	gradients := t.fetch(tensor.Bind(t.gradients))
	if err := t.finish(); err != nil {
		return nil, err
	}
	var norms []float64
	for _, stage := range t.stages {
		if stage.Kind != Dense {
			continue
		}
		norm := 0.0
		for _, part := range stage.Parts {
			for _, g := range part.Of(gradients) {
				norm = math.Hypot(norm, g)
			}
		}
		norms = append(norms, norm)
	}
	return norms, nil
}

// Backend names the code that computes.
func (t *Trainer) Backend() string { return t.gradients.Backend() }
