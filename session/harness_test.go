package session_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"aner-kernel/session"
)

// A notebook runs numbered cells in one session.
type notebook struct {
	*session.Session
	t     testing.TB
	count int
}

// An outcome is all that one cell showed.
type outcome struct {
	session.Result
	printed  string
	displays []session.Display
}

// A cellReport is the JSON of a report, as a reader outside this package sees it.
type cellReport struct {
	Version      int
	Warnings     []reportEntry
	Observations []map[string]any
}

type reportEntry struct {
	Kind, Code, Level, File string
	Cell, Line, Count       int
	Values                  int
	Largest                 float64
	Names                   []string
	Requested, Effective    map[string]string
}

func newNotebook(t testing.TB, options session.Options) *notebook {
	t.Helper()
	s, err := session.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	n := &notebook{Session: s, t: t}
	n.ok("import aner.nn")
	return n
}

func (n *notebook) runWith(ctx context.Context, code string, output session.Output) outcome {
	var o outcome
	var printed strings.Builder
	hear := output.Print
	output.Print = func(text string) {
		if printed.WriteString(text); hear != nil {
			hear(text)
		}
	}
	output.Display = func(d session.Display) { o.displays = append(o.displays, d) }
	n.count++
	o.Result = n.Execute(ctx, session.Cell{Code: code, Count: n.count, Output: output})
	o.printed = printed.String()
	return o
}

func (n *notebook) run(code string) outcome { return n.runWith(n.t.Context(), code, session.Output{}) }

func (n *notebook) ok(code string) outcome {
	n.t.Helper()
	o := n.run(code)
	if o.Error != nil {
		n.t.Fatalf("the cell failed:\n%s", strings.Join(o.Error.Traceback(false), "\n"))
	}
	return o
}

// gives checks the text of a cell's result.
func (n *notebook) gives(code, want string) {
	n.t.Helper()
	if o := n.ok(code); o.Value == nil || o.Value.Text != want {
		n.t.Errorf("%s\ngave %+v, want %s", code, o.Value, want)
	}
}

// fails checks the kind of a cell's error, and that its message has each of the parts.
func (n *notebook) fails(code, kind string, parts ...string) outcome {
	n.t.Helper()
	o := n.run(code)
	if o.Error == nil {
		n.t.Fatalf("%.200s\ndid not fail", code)
	}
	if o.Error.Kind != kind {
		n.t.Errorf("%.200s\nfailed with %v, want a %s", code, o.Error, kind)
	}
	wantParts(n.t, o.Error.Message, parts...)
	return o
}

func (o outcome) report(t testing.TB) cellReport {
	t.Helper()
	var r cellReport
	if o.Report == nil {
		t.Fatal("the cell has no report")
	}
	if err := json.Unmarshal(o.Report.JSON, &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r cellReport) entry(t testing.TB, code string) reportEntry {
	t.Helper()
	for _, w := range r.Warnings {
		if w.Code == code {
			return w
		}
	}
	t.Fatalf("no %s among %+v", code, r.Warnings)
	return reportEntry{}
}

// repeats shrinks a heavy test under -short, which the slow instrumented and emulated runs pass.
func repeats(count int) int {
	if testing.Short() {
		return count / 25
	}
	return count
}

// wantParts checks that text has each of the parts, in order.
func wantParts(t testing.TB, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%q is missing or out of order in:\n%.2000s", part, text)
			return
		}
	}
}
