package debug_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-dap"

	"aner-kernel/internal/editor/debug"
	"aner-kernel/session"
)

type object = map[string]any

// A notebook is a session with a client at the debugger's Jupyter door.
type notebook struct {
	t         testing.TB
	session   *session.Session
	debugger  *debug.Debugger
	stops     chan dap.StoppedEventBody
	count     int
	interrupt context.CancelFunc
	finished  chan outcome // nil unless a cell is running
}

// An outcome is what a cell printed, followed by its value or its error.
type outcome struct{ text, report string }

type reply struct {
	dap.Response
	Body json.RawMessage
}

func newNotebook(t testing.TB) *notebook {
	s, err := session.New(session.Options{})
	if err != nil {
		t.Fatal(err)
	}
	n := &notebook{t: t, session: s, debugger: debug.New(), stops: make(chan dap.StoppedEventBody, 1)}
	t.Cleanup(n.close)
	n.run("import aner.nn\nimport aner.parallel")
	return n
}

// attached gives a notebook that has run some cells, and only then turned the debugger on.
func attached(t testing.TB, cells ...string) *notebook {
	n := newNotebook(t)
	for _, cell := range cells {
		if text := n.run(cell); strings.Contains(text, "Error: ") {
			t.Fatal(text)
		}
	}
	n.ask("initialize", nil, nil)
	return n
}

func (n *notebook) close() {
	n.ask("disconnect", nil, nil)
	if n.finished != nil {
		n.interrupt()
		<-n.finished
		n.finished = nil
	}
	n.session.Close()
}

func (n *notebook) hear(message []byte) {
	var event dap.StoppedEvent
	if err := json.Unmarshal(message, &event); err != nil {
		n.t.Error(err)
	} else if event.Event.Event == "stopped" {
		n.stops <- event.Body
	}
}

func (n *notebook) send(request []byte) (r reply) {
	if err := json.Unmarshal(n.debugger.AnswerJupyter(context.Background(), request, n.hear), &r); err != nil {
		n.t.Fatal(err)
	}
	return r
}

func (n *notebook) try(command string, arguments any) reply {
	request, _ := json.Marshal(object{"type": "request", "seq": 1, "command": command, "arguments": arguments})
	return n.send(request)
}

// ask sends a request that must succeed. The body may be nil.
func (n *notebook) ask(command string, arguments, body any) {
	n.t.Helper()
	r := n.try(command, arguments)
	if !r.Success {
		n.t.Fatalf("%s %v: %s", command, arguments, r.Message)
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		n.t.Fatal(err)
	}
}

// marked gives a breakpoint for each line that ends in "// stop", or in "// stop if CONDITION".
func marked(code string) (wanted []dap.SourceBreakpoint) {
	for i, line := range strings.Split(code, "\n") {
		if _, rest, ok := strings.Cut(line, "// stop"); ok {
			wanted = append(wanted, dap.SourceBreakpoint{Line: i + 1, Condition: strings.TrimPrefix(rest, " if ")})
		}
	}
	return wanted
}

func (n *notebook) setBreakpoints(path string, wanted []dap.SourceBreakpoint) []dap.Breakpoint {
	var body dap.SetBreakpointsResponseBody
	n.ask("setBreakpoints", object{"source": object{"path": path}, "breakpoints": wanted}, &body)
	return body.Breakpoints
}

func (n *notebook) dump(code string) string {
	var body struct{ SourcePath string }
	n.ask("dumpCell", object{"code": code}, &body)
	return body.SourcePath
}

func (n *notebook) arm(code string) []dap.Breakpoint {
	return n.setBreakpoints(n.dump(code), marked(code))
}

func (n *notebook) stopOnErrors() {
	n.ask("setExceptionBreakpoints", object{"filters": []string{"error"}}, nil)
}

func (n *notebook) begin(code string, printing func()) {
	ctx, interrupt := context.WithCancel(debug.With(context.Background(), n.debugger))
	finished := make(chan outcome, 1)
	n.count++
	n.interrupt, n.finished = interrupt, finished
	go func(count int) {
		var o outcome
		result := n.session.Execute(ctx, session.Cell{Code: code, Count: count, Output: session.Output{
			Print: func(text string) { o.text += text; printing() },
		}})
		if result.Value != nil {
			o.text += result.Value.Text
		} else if result.Error != nil {
			o.text += result.Error.Error()
		}
		if result.Report != nil {
			o.report = result.Report.Text
		}
		finished <- o
	}(n.count)
}

// start sets a cell's breakpoints and runs it.
func (n *notebook) start(code string) {
	n.arm(code)
	n.begin(code, func() {})
}

// wait gives the next stop, or else how the cell ended.
func (n *notebook) wait() (*dap.StoppedEventBody, outcome) {
	select {
	case stop := <-n.stops:
		return &stop, outcome{}
	case o := <-n.finished:
		n.finished = nil
		return nil, o
	}
}

func (n *notebook) stopped() dap.StoppedEventBody {
	n.t.Helper()
	stop, o := n.wait()
	if stop == nil {
		n.t.Fatalf("the cell ended without stopping: %s", o.text)
	}
	return *stop
}

func (n *notebook) ended() outcome {
	n.t.Helper()
	stop, o := n.wait()
	if stop != nil {
		n.t.Fatalf("stopped at %s: %+v", n.stack(), stop)
	}
	return o
}

func (n *notebook) run(code string) string {
	n.t.Helper()
	n.begin(code, func() {})
	return n.ended().text
}

func (n *notebook) finish() string {
	n.t.Helper()
	n.ask("continue", nil, nil)
	return n.ended().text
}

// trail repeats a command to the cell's end, and gives what note said at each stop, and then the outcome.
func (n *notebook) trail(command string, note func() string) string {
	var notes []string
	for {
		stop, o := n.wait()
		if stop == nil {
			return strings.Join(append(notes, "=> "+o.text), " ")
		}
		notes = append(notes, note())
		n.ask(command, nil, nil)
	}
}

func (n *notebook) frames() []dap.StackFrame {
	var body dap.StackTraceResponseBody
	n.ask("stackTrace", nil, &body)
	return body.StackFrames
}

func (n *notebook) line() string { return fmt.Sprint(n.frames()[0].Line) }

func (n *notebook) stack() string {
	var calls []string
	for _, frame := range n.frames() {
		calls = append(calls, fmt.Sprintf("%s:%d", frame.Name, frame.Line))
	}
	return strings.Join(calls, " < ")
}

func (n *notebook) open(reference int) []dap.Variable {
	n.t.Helper()
	var body dap.VariablesResponseBody
	n.ask("variables", object{"variablesReference": reference}, &body)
	return body.Variables
}

// scope lists a scope of the frame at some depth, or what the names lead to within it.
func (n *notebook) scope(depth int, scope string, names ...string) (listed []dap.Variable) {
	n.t.Helper()
	var body dap.ScopesResponseBody
	n.ask("scopes", object{"frameId": n.frames()[depth].Id}, &body)
	for _, s := range body.Scopes {
		listed = append(listed, dap.Variable{Name: s.Name, VariablesReference: s.VariablesReference})
	}
	for _, name := range append([]string{scope}, names...) {
		outer := listed
		listed = nil
		for _, v := range outer {
			if v.Name == name {
				listed = n.open(v.VariablesReference)
			}
		}
	}
	return listed
}

func show(variables []dap.Variable) string {
	var texts []string
	for _, v := range variables {
		texts = append(texts, v.Name+"="+v.Value)
	}
	return strings.Join(texts, "; ")
}

func (n *notebook) locals() string { return show(n.scope(0, "Locals")) }

// evaluate gives the result of an expression in the frame at some depth, or its error.
func (n *notebook) evaluate(depth int, expression string) string {
	return n.evaluateWith(object{"expression": expression, "frameId": n.frames()[depth].Id})
}

func (n *notebook) evaluateWith(arguments object) string {
	r := n.try("evaluate", arguments)
	var body dap.EvaluateResponseBody
	_ = json.Unmarshal(r.Body, &body)
	return r.Message + body.Result
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

func contains(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q lacks %q", got, want)
	}
}
