package stdlib

import (
	"context"
	"strings"

	"aner-kernel/internal/report"
	"aner-kernel/session/internal/lang/builtin"
	"aner-kernel/session/internal/render"
)

// An Env is the state that builtins share. A session owns one, and each parallel task has one of its own.
type Env struct {
	// Console receives the output of the running cell.
	Console Console
	// Report gathers the warnings of the running cell.
	Report *report.Report
	// Dev is set in Dev mode.
	Dev bool

	// interrupted is the model that the latest fit left when it failed, or absent.
	interrupted builtin.Value
	// observations are what Dev mode adds to the running cell's report.
	observations []Observation
}

// A Console is where a cell meets its user.
type Console interface {
	Print(text string)
	Display(view render.View) error
	// Live gives a function that shows a view at its first call, and replaces it at each later one.
	Live() func(view render.View, final bool) error
	Input(ctx context.Context, prompt string) (string, error)
}

// An Observation is something that a builtin tells the user in Dev mode.
type Observation struct {
	Kind string         // such as "fit"
	Site any            // the call that it speaks of
	Data map[string]any // its keys in the report's JSON; numbers must be finite
	View render.View
}

// maxObservations bounds what the builtins of one cell can add to its report.
const maxObservations = 8

func envOf(c *builtin.Call) *Env { return c.Env.(*Env) }

// Print shows text as it is.
func (e *Env) Print(text string) { e.Console.Print(text) }

// warn adds an entry to the cell's report, at the line of the call.
func warn(c *builtin.Call, warning report.Warning) { envOf(c).Report.Add(c.Site, warning) }

func (e *Env) observe(observation Observation) {
	if e.Dev && len(e.observations) < maxObservations {
		e.observations = append(e.observations, observation)
	}
}

// Fork gives an Env for another goroutine, which keeps its printed text and its warnings until Join.
// It only reads e, so workers may call it at the same time.
func (e *Env) Fork() *Env {
	return &Env{Console: &taskConsole{}, Report: &report.Report{Locate: e.Report.Locate}, interrupted: e.interrupted}
}

// Take removes what a forked Env has kept, so that it can serve the next task. It gives nil if there is nothing.
func (e *Env) Take() *TaskOutput {
	console := e.Console.(*taskConsole)
	text, warnings := console.text.String(), e.Report.Take()
	if text == "" && len(warnings) == 0 {
		return nil
	}
	console.text.Reset()
	return &TaskOutput{text, warnings}
}

// Join shows what a task left, which may be nil.
func (e *Env) Join(output *TaskOutput) {
	if output == nil {
		return
	}
	e.Print(output.text)
	for _, warning := range output.warnings {
		e.Report.Merge(warning)
	}
}

// TaskOutput is the printed text and the warnings of a parallel task.
type TaskOutput struct {
	text     string
	warnings []report.Warning
}

// A taskConsole keeps printed text. It drops progress; the builtins that display or ask are refused in a task.
type taskConsole struct {
	Console
	text strings.Builder
}

func (t *taskConsole) Print(text string) { t.text.WriteString(text) }

func (*taskConsole) Live() func(render.View, bool) error {
	return func(render.View, bool) error { return nil }
}
