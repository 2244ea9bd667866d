package session_test

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/testkit"
	"aner-kernel/session"
)

// uncountedBytes is what a builtin may hold beyond three times what it reserved.
const uncountedBytes = 3 << 19

// smallTypes cannot be huge. Every other host type needs a value in testdata/huge.aner.
var smallTypes = strings.Fields(`Comparison Date Devices Execution GradientCheck MemoryUsage Moments ParallelExecution
	Schedule Time`)

// quickBuiltins need not look for an interrupt: they take a moment, or make one pass at the speed of memory.
var quickBuiltins = strings.Fields(`
	!= && < <= == > >= Audit.arithmetic_error Audit.input_error Audit.line Audit.operation Audit.total_error
	Bytes.get Bytes.len Chart.axes data.column data.filter data.rows data.scan_csv Dataset.rows DataTable.rows
	Dictionary.contains Dictionary.get Dictionary.len Dictionary.remove Dictionary.set display(DataSchema)
	display(Dataset) display(Network) Evaluation.accuracy Evaluation.f1 Evaluation.loss Evaluation.precision
	Evaluation.recall Gradients.of History.best_epoch List List.append List.get List.len List.pop List.set
	ml.classifier Model.epochs Model.execution Model.history Model.network Model.source_device Model.steps
	Model.training_seconds Network.conv2d Network.dropout Network.flatten Network.gelu Network.layer_norm
	Network.max_pool Network.relu Network.reshape Network.sigmoid Network.tanh nn.backend nn.parameter Plan.on
	Plan.warm_start PrecisionComparison.changed PrecisionComparison.changed_by_seed PrecisionComparison.float32
	PrecisionComparison.float64 PrecisionComparison.weight_gap Predictions.label Predictions.rows Quantized.restore
	Quantized.scales Quantized.values SimulationResults.cols SimulationResults.rows SimulationResults.seed
	SimulationResults.value Split.test Split.train Split.validation String.compare String.ends_with String.len
	String.starts_with Tensor.backend Tensor.cols Tensor.detach Tensor.device Tensor.dtype Tensor.get Tensor.place
	[i,j] Tensor.count Tensor.rank Tensor.reshape Tensor.shape Tensor.size Tensor.slice
	Tensor.rows Tensor.to ||
	NDArray.count NDArray.device NDArray.dtype NDArray.integer NDArray.number NDArray.place NDArray.rank
	NDArray.reshape NDArray.shape NDArray.size NDArray.slice NDArray.to NDArray.view Tensor.array
	CrossValidation.evaluation CrossValidation.mean CrossValidation.predictions CrossValidation.std CrossValidation.table
	Evaluation.mae Evaluation.r2 Evaluation.rmse Model.class_weights Model.with_threshold
	PrecisionComparison.largest_change PrecisionComparison.largest_change_by_seed
	Trainer.parameters Trainer.steps nn.custom_gradient
	files.exists String.encode_utf8 List.extend Result.err Result.ok`)

// A scene has huge values of distinct types. They suit each other, so that most calls succeed.
type scene map[*builtin.Type]builtin.Value

// TestEveryBuiltinKeepsTheLimits runs each record's example, and where that calls the record, calls it with huge
// arguments instead. So a new builtin is covered by having an example.
func TestEveryBuiltinKeepsTheLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("the arguments are too large for instrumented runs")
	}
	scenes, l := hugeScenes(t), library(t)
	for _, name := range l.TypeNames() {
		typ := l.Type(name)
		if typ.Kind() == builtin.HostKind && scenes[0][typ].Type() == nil && !slices.Contains(smallTypes, name) {
			t.Errorf("testdata/huge.aner has no %s", name)
		}
	}
	options := session.Options{MaxMemory: testkit.LiveHeap() + 128<<20, MaxOutput: 64 << 10}
	for _, module := range moduleNames(l) {
		for _, e := range entries(l.Module(module)) {
			if record := e[0].Record; record.Lower == nil || e[0].Pure { // any other runs only in a kernel
				t.Run(e[0].QualifiedName(), func(t *testing.T) { walk(t, e, scenes, options) })
			}
		}
	}
}

// intercept gives the calls of a record to run, until the test ends.
func intercept(t *testing.T, record *builtin.Record, run func(*builtin.Call) (builtin.Value, error)) {
	original := record.Run
	record.Run = run
	t.Cleanup(func() { record.Run = original })
}

// hugeScenes runs testdata/huge.aner, each of whose prints is a scene.
func hugeScenes(t *testing.T) (scenes []scene) {
	program, err := os.ReadFile("testdata/huge.aner")
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir() + string(filepath.Separator)
	t.Run("scenes", func(t *testing.T) {
		intercept(t, library(t).Module("").Lookup("print")[0].Record, func(c *builtin.Call) (builtin.Value, error) {
			values := scene{}
			for _, v := range c.Args {
				values[v.Type()] = v.Retain()
			}
			scenes = append(scenes, values)
			return builtin.Unit, nil
		})
		newNotebook(t, session.Options{}).ok(fmt.Sprintf("let folder = %q\n%s", folder, program))
	})
	if t.Failed() {
		t.FailNow()
	}
	return scenes
}

func walk(t *testing.T, e entry, scenes []scene, options session.Options) {
	record, run := e[0].Record, e[0].Record.Run
	var failures []error
	intercept(t, record, func(c *builtin.Call) (builtin.Value, error) {
		failures = append(failures, errors.New("probed"))
		if !record.Serial {
			keepMany(t, run, c)
		}
		for _, signature := range e {
			for _, scene := range scenes {
				for _, variation := range variations(signature, c, scene) {
					p := probe{T: t, signature: signature, run: run, call: *c, hasBulk: variation.hasBulk}
					p.call.Signature, p.call.Args = signature, variation.args
					failures = append(failures, p.check())
				}
			}
		}
		return builtin.Value{}, slices.MaxFunc(failures, func(a, b error) int {
			return len(fmt.Sprint(a)) - len(fmt.Sprint(b))
		})
	})
	o := runExampleWith(t, options, record.Example)
	if failures == nil {
		if len(e[0].Params) > 0 {
			t.Error("the example does not call it")
		}
		return
	}
	shown := strings.Join(o.Error.Traceback(false), "\n")
	if o.Report != nil {
		shown += o.Report.Text
	}
	if len(shown) > 20_000 {
		t.Errorf("the error and the report have %d bytes: %.300s", len(shown), shown)
	}
}

// keepMany holds many results of the example's own call. The interpreter answers for ones of a few kilobytes.
func keepMany(t *testing.T, run func(*builtin.Call) (builtin.Value, error), c *builtin.Call) {
	const results, uncountedEach = 16, 16 << 10
	budget := c.Memory.(*memory.Budget)
	uncounted := func(measure func() int64) int64 {
		var kept [results]builtin.Value
		before := measure() - 3*budget.Reserved()
		for i := range kept {
			again := *c
			again.Args = slices.Clone(c.Args)
			kept[i], _ = run(&again)
		}
		defer runtime.KeepAlive(&kept)
		return (measure() - 3*budget.Reserved() - before) / results
	}
	if uncounted(allocatedSoFar) > uncountedEach {
		if held := uncounted(testkit.LiveHeap); held > uncountedEach {
			t.Errorf("each result holds %s that was not reserved", memory.Format(held))
		}
	}
}

func allocatedSoFar() int64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.TotalAlloc)
}

// removeNewFiles gives a function that removes the files made here meanwhile, so that a save can be tried again.
func removeNewFiles() func() {
	before, _ := filepath.Glob("*")
	return func() {
		after, _ := filepath.Glob("*")
		for _, name := range after {
			if !slices.Contains(before, name) {
				_ = os.Remove(name)
			}
		}
	}
}

type variation struct {
	args    []builtin.Value
	hasBulk bool // what is huge is data to work through, and not a count or a name
}

// variations varies the example's arguments: each is huge in turn, and then all but the texts and counts at once.
func variations(s *builtin.Signature, example *builtin.Call, huge scene) (all []variation) {
	usual := slices.Clone(example.Args)
	if s != example.Signature {
		usual = append(usual, make([]builtin.Value, len(s.Params))...)[:len(s.Params)]
	}
	paramAt := func(i int) builtin.Param { return s.Params[min(i, len(s.Params)-1)] }
	together, anyBulk := slices.Clone(usual), false
	for i := range usual {
		for typ, v := range huge {
			// A file is there to be read.
			if isFile(v) && (paramAt(i).Name != "path" || s.Record.Serial) || !accepts(paramAt(i), typ) {
				continue
			}
			one := slices.Clone(usual)
			one[i] = v
			isName := typ == builtin.StringType && s.Owner != "String" && !isFile(v)
			isShown := takesAnything(paramAt(i)) && typ.Kind() == builtin.HostKind // by its corners
			all = append(all, variation{one, isBulk(v) && !isName && !isShown})
			if isBulk(v) && typ != builtin.StringType && !paramAt(i).Optional && paramAt(i).Types[0].Erased() == typ {
				together[i], anyBulk = v, true
			}
		}
	}
	if len(all) > 1 {
		all = append(all, variation{together, anyBulk})
	}
	return slices.DeleteFunc(all, func(one variation) bool {
		for i, v := range one.args {
			if s != example.Signature && !accepts(paramAt(i), v.Type()) {
				return true
			}
		}
		return false
	})
}

func accepts(p builtin.Param, typ *builtin.Type) bool {
	return slices.ContainsFunc(p.Types, func(t *builtin.Type) bool { return t.Erased() == typ }) ||
		takesAnything(p) && typ != nil || p.Types[0] == builtin.NameType && typ == builtin.StringType
}

func takesAnything(p builtin.Param) bool {
	return p.Types[0] == builtin.AnyType || p.Types[0].Kind() == builtin.VariableKind
}

func isFile(v builtin.Value) bool { return filepath.IsAbs(v.Str()) }

func isBulk(v builtin.Value) bool { return v.Type() != nil && !v.Type().IsScalar() }

// A probe is one call of a builtin with huge arguments.
type probe struct {
	*testing.T
	signature *builtin.Signature
	run       func(*builtin.Call) (builtin.Value, error)
	call      builtin.Call
	hasBulk   bool
}

func (p *probe) String() string {
	var args []string
	for _, v := range p.call.Args {
		if isBulk(v) && v.Type() != builtin.StringType {
			args = append(args, v.Type().String())
		} else if v.Type() != nil {
			text, _ := new(builtin.Call).Preview(v, 20)
			args = append(args, text)
		}
	}
	return p.signature.QualifiedName() + "(" + strings.Join(args, ", ") + ")"
}

// check fails the test if the call does not count its memory or heed an interrupt, and gives the call's error.
func (p *probe) check() error {
	first := p.try(nil)
	if first.allocated > 3*first.reserved+uncountedBytes {
		if held := p.mostUncounted(); held > uncountedBytes {
			p.Errorf("%v holds %s that it did not reserve", p, memory.Format(held))
		}
	}
	if first.err != nil || first.waited {
		return first.err
	}
	if first.looks == 0 && (p.hasBulk || first.allocated > uncountedBytes) &&
		!slices.Contains(quickBuiltins, p.signature.QualifiedName()) && !slices.Contains(quickBuiltins, p.String()) {
		p.Errorf("%v never looks for an interrupt. Poll, or if it is always quick, list it in quickBuiltins", p)
	}
	if first.looks < 4 {
		return nil
	}
	stopAt := first.looks / 4
	stopped := p.try(func(w *watched, looks int64) {
		if looks == stopAt {
			w.cancel()
		}
	})
	// The number of looks can depend on the threads, so the call may have ended before that one.
	if stopped.looks > stopAt && !errors.Is(stopped.err, context.Canceled) &&
		!errors.Is(stopped.err, context.DeadlineExceeded) {
		p.Errorf("%v, when it is interrupted, gives %.200v", p, stopped.err)
	}
	return nil
}

// mostUncounted tells garbage from what the call holds, by collecting at some of its looks and at its end.
func (p *probe) mostUncounted() int64 {
	budget := p.call.Memory.(*memory.Budget)
	var mutex sync.Mutex
	var start, most int64
	p.try(func(_ *watched, looks int64) {
		if bits.OnesCount64(uint64(looks)) <= 1 && bits.TrailingZeros64(uint64(looks))%4 == 0 {
			mutex.Lock()
			defer mutex.Unlock()
			uncounted := testkit.LiveHeap() - 3*budget.Reserved()
			if start == 0 {
				start = uncounted
			}
			most = max(most, uncounted-start)
		}
	})
	return most
}

// A watched context counts how often it is looked at.
type watched struct {
	context.Context
	cancel func()
	onLook func(w *watched, looks int64)
	looks  atomic.Int64
	waited atomic.Bool
}

func (w *watched) Err() error {
	if looks := w.looks.Add(1); w.onLook != nil {
		w.onLook(w, looks)
	}
	return w.Context.Err()
}

func (w *watched) Done() <-chan struct{} {
	w.waited.Store(true)
	return w.Context.Done()
}

type trial struct {
	err                        error
	looks, allocated, reserved int64
	waited                     bool
}

// try calls the builtin. onLook, if not nil, also hears of a look 0 before the call, and of one after it.
func (p *probe) try(onLook func(w *watched, looks int64)) trial {
	c, budget := p.call, p.call.Memory.(*memory.Budget)
	c.Args = slices.Clone(c.Args)
	for i, arg := range c.Args {
		// A method may change its List, and tasks may share only one of their own session.
		if list := arg.List(); list != nil && (p.signature.Owner == "List" || p.signature.Owner == "parallel") {
			own := &builtin.Call{Heap: c.Heap}
			c.Args[i], _ = own.NewList(nil)
			_ = c.Args[i].List().Extend(own, list.Items())
		}
	}
	defer removeNewFiles()()
	ctx := &watched{onLook: onLook}
	// This only cuts short a call such as a fit of a million epochs.
	ctx.Context, ctx.cancel = context.WithTimeout(p.Context(), 200*time.Millisecond)
	defer ctx.cancel()
	c.Context = ctx
	if onLook != nil {
		onLook(ctx, 0)
	}
	reserved, before := budget.Reserved(), allocatedSoFar()
	result, err := p.run(&c)
	allocated := allocatedSoFar() - before
	if onLook != nil {
		onLook(ctx, 0)
	}
	if runtime.KeepAlive(c.Args); err == nil {
		result.Release()
	}
	return trial{err, ctx.looks.Load(), allocated, budget.Reserved() - reserved, ctx.waited.Load()}
}
