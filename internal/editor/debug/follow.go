package debug

import (
	"errors"
	"math"
	"sync"

	"github.com/google/go-dap"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/interp"
	"aner-kernel/internal/report"
	"aner-kernel/internal/stdlib/host"
)

// A follower is the Debugger as one run of the interpreter sees it.
type follower struct {
	*Debugger
	// turn is held by the thread that is stopped or testing a condition. Other tasks wait for it at their next line.
	turn       sync.Mutex
	keys       sync.Map // of each *lang.Source that had a breakpoint's line
	conditions map[condition]interp.Expression
	taskFailed bool
}

type condition struct {
	line *interp.Line
	text string
}

// A stop is a program that waits.
type stop struct {
	at      interp.Stop
	failure *lang.Error // if that is why
	resumed chan struct{}
}

// A step is a wish to stop at the next line that suits it.
type step struct {
	reason  string
	from    interp.Stop // zero if any thread will do
	depth   int         // that of from
	deepest int
	file    string // if set, the key of the only file that suits
}

func anyLine(reason string) *step { return &step{reason: reason, deepest: math.MaxInt} }

// stepFor gives nil for a command that is no step.
func stepFor(command string, from interp.Stop) *step {
	s := &step{reason: "step", from: from, depth: from.Depth()}
	switch command {
	case "stepIn":
		s.deepest = math.MaxInt
	case "next":
		s.deepest = s.depth
	case "stepOut":
		s.deepest = s.depth - 1
	default:
		return nil
	}
	return s
}

func (s *step) endsAt(at interp.Stop, line *interp.Line) bool {
	if s == nil || s.file != "" && s.file != line.Site.Source.Path {
		return false
	}
	if at.InTask() && at != s.from && s.from != (interp.Stop{}) && s.from.InTask() {
		return false // it is another worker
	}
	if line.Kind == interp.Returned {
		return at.Depth() < s.depth
	}
	return line.Kind != interp.Continues && at.Depth() <= s.deepest
}

// AwaitsLine implements host.Debugger.
func (f *follower) AwaitsLine() bool { return f.breakpoints.Load() != nil || f.step.Load() != nil }

// AwaitsError implements host.Debugger.
func (f *follower) AwaitsError() bool { return f.onError.Load() }

// Reach implements interp.Debugger.
func (f *follower) Reach(at interp.Stop, line *interp.Line) error {
	if f.step.Load() == nil && f.breakpointAt(line) == nil {
		return nil
	}
	f.turn.Lock()
	defer f.turn.Unlock()
	if err := at.Context().Err(); err != nil {
		return err
	}
	var why dap.StoppedEventBody
	step, breakpoint := f.step.Load(), f.breakpointAt(line) // they may have changed during another task's turn
	if step.endsAt(at, line) {
		why.Reason = step.reason
	} else if breakpoint == nil {
		return nil
	}
	if err := at.Settle(); err != nil {
		return err
	}
	if why.Reason == "" {
		holds, err := f.holds(breakpoint.condition, at, line)
		if err != nil && at.Context().Err() == nil {
			why.Text = "The breakpoint's condition failed. " + explain(err)
			f.announce("output", dap.OutputEventBody{Category: "stderr", Output: why.Text + "\n"})
		} else if !holds {
			return at.Context().Err()
		}
		why.Reason = "breakpoint"
	}
	f.wait(&stop{at: at}, why)
	return at.Context().Err()
}

func (f *follower) breakpointAt(line *interp.Line) *breakpoint {
	all := f.breakpoints.Load()
	if all == nil || line.Kind == interp.Continues || line.Kind == interp.Returned {
		return nil
	}
	candidates := (*all)[line.Number]
	for i := range candidates {
		key, known := f.keys.Load(line.Site.Source)
		if !known {
			key, _ = f.keys.LoadOrStore(line.Site.Source, keyOf(line.Site.Source))
		}
		if key.(string) == candidates[i].key {
			return &candidates[i]
		}
	}
	return nil
}

// holds tests a breakpoint's condition.
func (f *follower) holds(text string, at interp.Stop, line *interp.Line) (holds bool, err error) {
	if text == "" {
		return true, nil
	}
	var frame interp.Frame
	for frame = range at.Frames {
		break
	}
	variables, values := frame.Locals()
	compiled, known := f.conditions[condition{line, text}]
	if !known {
		compiled, err = f.target.Machine.Expression(text, line.Site.Source, variables)
		if mistake, _ := errors.AsType[*lang.Error](err); mistake != nil {
			if mistake.Kind == lang.NameError && line.Kind == interp.StartsLoop {
				return false, nil // it may name the loop's variable; if not, it fails after the first pass
			}
			return false, err
		}
		f.conditions[condition{line, text}] = compiled
	}
	env, _ := ownEnv(at)
	defer env.Reset()
	result, err := at.Evaluate(at.Context(), env, compiled, values)
	defer result.Release()
	if err == nil && result.Type() != builtin.BoolType {
		err = &lang.Error{Kind: lang.TypeError, Message: "it must be a Bool, but is " + result.Type().WithArticle()}
	}
	return result.Bool(), err
}

// AfterBuiltin waits for the devices, so that an operation that fails there does so at its own line.
func (f *follower) AfterBuiltin(env any) error { return env.(*host.Env).NN.Sync() }

// Fail implements interp.Debugger.
func (f *follower) Fail(at interp.Stop, failure *lang.Error) error {
	if !f.onError.Load() || failure.Kind == lang.Interrupted {
		return failure
	}
	f.turn.Lock()
	defer f.turn.Unlock()
	if f.taskFailed || at.Context().Err() != nil {
		return failure
	}
	if err := at.Settle(); err != nil {
		return err
	}
	f.taskFailed = at.InTask() // the other tasks are likely to fail alike
	f.wait(&stop{at: at, failure: failure}, dap.StoppedEventBody{
		Reason: "exception", Description: "Paused on an error", Text: report.Brief(explain(failure)),
	})
	return failure
}

// wait returns when a client resumes the program, or it is interrupted.
func (f *follower) wait(s *stop, why dap.StoppedEventBody) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.attached {
		return
	}
	s.resumed, why.ThreadId, why.AllThreadsStopped = make(chan struct{}), onlyThread, true
	f.stop = s
	f.step.Store(&step{}) // which no line suits, but which sends every other task to wait for its turn
	f.emit("stopped", why)
	f.flush()

	f.mu.Unlock()
	select {
	case <-s.resumed:
	case <-s.at.Context().Done():
	}
	f.mu.Lock()

	if f.stop == s {
		f.step.Store(nil)
		f.resume()
		f.flush()
	}
}

func (d *Debugger) resume() {
	if d.stop != nil {
		d.closeView()
		d.emit("continued", dap.ContinuedEventBody{ThreadId: onlyThread, AllThreadsContinued: true})
		close(d.stop.resumed)
		d.stop = nil
	}
}
