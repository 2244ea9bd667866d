// Package parallel binds aner.parallel.
package parallel

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/interp"
	"aner-kernel/internal/rng"
	"aner-kernel/internal/stdlib/host"
)

const (
	maxWorkers = 1024
	// queuedOutcomes lets workers go on while the goroutine that collects waits for a core.
	queuedOutcomes = 256
	// maxUnaccepted bounds how far the workers run ahead of one slow iteration, and so the outcomes that wait.
	maxUnaccepted = 16 * maxWorkers
)

var executionType = host.Declare(host.Descriptor[localWorkers]{
	Name: "ParallelExecution",
	Help: "Where parallel.repeat runs its tasks.",
	Text: host.Always(func(w localWorkers) string { return fmt.Sprintf("parallel.local(workers: %d)", w) }),
})

// localWorkers is the object of a ParallelExecution value.
type localWorkers int

const diceExample = `fn roll(parameters: List, iteration: Int64, seed: Int64) -> List {
    return List(random.integer(low: 1, high: parameters[0], seed: seed, draw: 0))
}
let rolls = parallel.repeat(iterations: 5, task: roll, parameters: List(6),
    execution: parallel.local(workers: 2), seed: 7, max_bytes: 1024)
`

// Module gives the types and the builtins.
func Module() builtin.Module {
	return builtin.Module{
		Name:          "parallel",
		Help:          "Runs a function many times on several threads, with the same results at any number of them.",
		Types:         []*builtin.Type{executionType, simulationType},
		Aliases:       map[string][]string{"iteration": {"row", "index"}, "column": {"col", "index"}},
		Unimplemented: []string{"cluster"},
		Records: append([]builtin.Record{{
			Signature: "local(workers: Int64) -> ParallelExecution",
			Help:      "Chooses how many threads of this machine run the tasks.",
			Example:   "print(parallel.local(workers: 4))",
			Run: func(c *builtin.Call) (builtin.Value, error) {
				if workers := c.Int("workers"); workers < 1 || workers > maxWorkers {
					return builtin.Value{}, fmt.Errorf("parallel.local needs 1 to %d workers, but was given %d",
						maxWorkers, workers)
				}
				return executionType.Wrap(localWorkers(c.Int("workers"))), nil
			},
		}, {
			Signature: "repeat(iterations: Int64, task: fn(List, Int64, Int64) -> List, parameters: List, " +
				"execution: ParallelExecution, seed: Int64, max_bytes: Int64) -> SimulationResults",
			Help: "Calls task(parameters, iteration, seed) for each iteration, with a seed of its own. Every call " +
				"returns a List of numbers of one length, and max_bytes bounds 8 × iterations × that length. " +
				"Meanwhile globals, and the Lists and Dictionaries that already exist, are read-only.",
			Example: diceExample + "print(rolls.column(0))",
			Serial:  true,
			Run:     repeat,
		}}, simulationRecords()...),
	}
}

// taskSeed is fixed by Aner: published results depend on it.
func taskSeed(base int64, iteration int) int64 {
	return int64(rng.SplitMix64(uint64(base)^rng.SplitMix64(uint64(iteration))) & math.MaxInt64)
}

// A repetition is one call of parallel.repeat. Workers take iterations in order and finish them in any, but the
// calling goroutine accepts their outcomes strictly in order. So the values, the printed text and the first failure
// are those of one worker.
type repetition struct {
	call             *builtin.Call
	task, parameters builtin.Value
	maxBytes         int
	results          *simulation

	started    atomic.Int64 // iterations handed out
	failing    atomic.Bool  // some outcome will be refused, so no later iteration is worth starting
	outcomes   chan taskOutcome
	unaccepted chan struct{} // one for each iteration that is handed out and not yet accepted
}

type taskOutcome struct {
	iteration int
	row       []float64
	output    *host.TaskOutput
	err       error
}

func repeat(c *builtin.Call) (builtin.Value, error) {
	iterations, maxBytes := c.Int("iterations"), c.Int("max_bytes")
	if iterations < 0 || maxBytes < 0 {
		return builtin.Value{}, fmt.Errorf("parallel.repeat needs iterations and max_bytes of 0 or more, "+
			"but was given %d and %d", iterations, maxBytes)
	}
	if err := host.NN(c).Sync(); err != nil {
		return builtin.Value{}, err
	}
	workers := int(builtin.Arg[localWorkers](c, "execution"))
	r := &repetition{
		call: c, task: c.Arg("task"), parameters: c.Arg("parameters"), maxBytes: maxBytes,
		results:    &simulation{rows: iterations, workers: workers, seed: c.Int64("seed")},
		outcomes:   make(chan taskOutcome, queuedOutcomes),
		unaccepted: make(chan struct{}, maxUnaccepted),
	}
	if d := host.EnvOf(c).Debugger; d != nil && d.AwaitsLine() {
		workers = 1 // so that tasks stop in order
	}
	c.Heap.Freeze()
	defer c.Heap.Thaw()
	stop := r.start(min(workers, iterations))
	defer stop()
	return simulationType.Wrap(r.results), r.collect()
}

// start starts the workers, and gives a function that stops them and waits until they have.
func (r *repetition) start(count int) (stop func()) {
	ctx, cancel := context.WithCancel(r.call.Context)
	var workers sync.WaitGroup
	for range count {
		env := host.EnvOf(r.call).Fork()
		workers.Go(func() { r.work(ctx, env) })
	}
	return func() {
		r.failing.Store(true)
		cancel()
		go func() {
			workers.Wait()
			close(r.outcomes)
		}()
		for range r.outcomes {
			continue // frees a worker that is waiting to send
		}
	}
}

func (r *repetition) work(ctx context.Context, env *host.Env) {
	thread := r.call.Thread.Fork()
	for !r.failing.Load() {
		select {
		case r.unaccepted <- struct{}{}:
		case <-ctx.Done(): // the iteration fails at once, which tells collect
		}
		iteration := int(r.started.Add(1) - 1)
		if iteration >= r.results.rows {
			return
		}
		row, err := r.runTask(ctx, thread, env, iteration)
		if err != nil || !r.fits(len(row)) {
			r.failing.Store(true)
		}
		r.outcomes <- taskOutcome{iteration, row, env.Take(), err}
	}
}

func (r *repetition) runTask(
	ctx context.Context, thread builtin.Thread, env *host.Env, iteration int,
) (row []float64, err error) {
	defer func() {
		// Nothing above a worker would catch it, and it would end the process.
		if reason := recover(); reason != nil {
			err = interp.PanicError(reason)
		}
	}()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	seed := builtin.Int(taskSeed(r.results.seed, iteration))
	result, err := thread.Invoke(ctx, env, r.task, r.parameters, builtin.Int(iteration), seed)
	defer result.Release()
	if err == nil {
		err = env.NN.Sync()
	}
	if err != nil {
		return nil, err
	}
	row, err = result.List().Floats(r.call)
	if err != nil {
		return nil, fmt.Errorf("in what the task returned, %w", err)
	}
	return row, nil
}

func (r *repetition) fits(columns int) bool { return columns <= r.maxBytes/8/r.results.rows }

// collect accepts every outcome, or those up to the first that is refused. The workers hand in all before that one.
func (r *repetition) collect() error {
	early := map[int]taskOutcome{}
	for next := range r.results.rows {
		outcome, arrived := early[next]
		delete(early, next)
		for !arrived {
			outcome = <-r.outcomes
			if arrived = outcome.iteration == next; !arrived {
				early[outcome.iteration] = outcome
			}
		}
		if err := r.accept(outcome); err != nil {
			return err
		}
		<-r.unaccepted
	}
	return nil
}

func (r *repetition) accept(outcome taskOutcome) error {
	results, columns := r.results, len(outcome.row)
	host.EnvOf(r.call).Join(outcome.output)
	switch {
	case outcome.err != nil:
		return fmt.Errorf("iteration %d of parallel.repeat: %w", outcome.iteration, outcome.err)
	case outcome.iteration > 0 && columns != results.cols:
		return fmt.Errorf("iteration %d of parallel.repeat returned a List of length %d, but iteration 0 one of "+
			"length %d; all must have the same", outcome.iteration, columns, results.cols)
	case !r.fits(columns):
		return fmt.Errorf("parallel.repeat needs 8 × %d iterations × %d columns = %.0f bytes, but max_bytes is %d",
			results.rows, columns, 8*float64(results.rows)*float64(columns), r.maxBytes)
	case outcome.iteration == 0:
		if err := r.call.Reserve(8 * results.rows * columns); err != nil {
			return err
		}
		results.cols, results.values = columns, make([]float64, 0, results.rows*columns)
	}
	results.values = append(results.values, outcome.row...)
	return nil
}
