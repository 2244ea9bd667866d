package nn

import (
	"cmp"
	"slices"
	"time"

	"aner-kernel/devices"
	"aner-kernel/internal/report"
)

// An Observer watches a context's work, and changes none of it. Any of its functions may be nil.
type Observer = report.Observer[*Context, *Tensor]

type step = report.Step[*Context, *Tensor]

// Observe installs an observer, and returns the one that it replaces.
func (c *Context) Observe(observer report.Observer[*Context, *Tensor]) report.Observer[*Context, *Tensor] {
	previous := c.observer
	c.observer = observer
	return previous
}

// observeCall tells the observer of a call. Its numbers stay inside the replay, which takes tensors alone.
func (c *Context) observeCall(done call, result *Tensor) {
	var inputs []*Tensor
	var places []int
	for i, input := range done.in {
		if input != nil && !input.isNumber() {
			inputs, places = append(inputs, input), append(places, i)
			done.in[i] = nil
		}
	}
	c.observer.Step(step{
		Operation: done.from.label(), Site: done.from.site, Inputs: inputs, Outputs: []*Tensor{result},
		Replay: func(c *Context, inputs []*Tensor) ([]*Tensor, error) {
			again := done
			for i, place := range places {
				again.in[place] = inputs[i]
			}
			result, err := c.apply(again)
			if err != nil {
				return nil, err
			}
			return []*Tensor{result}, nil
		},
	})
}

// observeSame tells the observer of a step that only moves, converts or relabels: a replay has nothing to do.
func (c *Context) observeSame(operation string, input, result *Tensor) {
	if c.observer.Step == nil {
		return
	}
	c.observer.Step(step{
		Operation: operation, Site: c.site, Inputs: []*Tensor{input}, Outputs: []*Tensor{result},
		Replay: func(_ *Context, inputs []*Tensor) ([]*Tensor, error) {
			return []*Tensor{inputs[0].retained()}, nil
		},
	})
}

// unobserved hides a context's own bookkeeping from the observer of steps and reads, until restore is called.
func (c *Context) unobserved() (restore func()) {
	observer := c.Observe(Observer{Transfer: c.observer.Transfer})
	return func() { c.observer = observer }
}

func (s *stream) noteTransfer(label string, from, to devices.Device, bytes int) {
	c := s.context
	if c.timings != nil {
		s.count(label, false)
	}
	if c.observer.Transfer != nil {
		c.observer.Transfer(report.Transfer{Site: c.site, From: string(from), To: string(to), Bytes: bytes})
	}
}

type timingKey struct {
	label  string
	device devices.Device
}

// Time starts timing every operation and transfer. Calling stop ends it, and returns the totals, slowest first,
// with any failure that was found while waiting for the devices.
func (c *Context) Time() (stop func() ([]report.Timing, error)) {
	c.setTimings(map[timingKey]*report.Timing{})
	return func() ([]report.Timing, error) {
		var first error
		for _, s := range c.streams {
			first = cmp.Or(first, s.sync())
		}
		totals := make([]report.Timing, 0, len(c.timings))
		for _, timing := range c.timings {
			totals = append(totals, *timing)
		}
		c.setTimings(nil)
		slices.SortFunc(totals, func(a, b report.Timing) int {
			return cmp.Or(cmp.Compare(b.Elapsed, a.Elapsed), cmp.Compare(a.Operation, b.Operation))
		})
		return totals, first
	}
}

func (c *Context) setTimings(timings map[timingKey]*report.Timing) {
	c.timings = timings
	for _, s := range c.streams {
		s.followTiming()
	}
}

func (s *stream) followTiming() {
	if s.context.timings == nil {
		s.queue.Time(nil)
		return
	}
	s.queue.Time(func(label string, elapsed time.Duration) { s.timing(label).Elapsed += elapsed })
}

func (s *stream) count(label string, continued bool) {
	if !continued {
		s.timing(label).Calls++
	}
}

func (s *stream) timing(label string) *report.Timing {
	key := timingKey{label, s.device}
	timing := s.context.timings[key]
	if timing == nil {
		timing = &report.Timing{Operation: label, Device: string(s.device)}
		s.context.timings[key] = timing
	}
	return timing
}
