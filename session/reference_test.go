package session_test

import (
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/stdlib"
	"aner-kernel/session"
)

var update = flag.Bool("update", false, "write docs/reference.md instead of checking it")

const referenceHead = `# Reference

Every builtin, as ~help(name)~ describes it. An example runs as it stands once its modules are imported.
Its output follows it; the last digits of a long number can differ between processors.
In a signature, ~name?~ is optional and goes by name only, and ~...~ takes any number of arguments.
~Item~ is the type of a List's or a Dictionary's items, and ~T~ and ~E~ stand for any type, the same throughout a call.

This page is generated from the builtins' records: ~go test ./session -run TestReference -update~.

`

// machineDependent lists the builtins whose examples show the hardware, the clock, or rounding errors themselves.
var machineDependent = strings.Fields(`
	Devices.available MemoryUsage.idle MemoryUsage.live MemoryUsage.peak nn.backend nn.devices nn.memory Tensor.backend
	Model.training_seconds Plan.compare_precision PrecisionComparison.weight_gap
	Audit.arithmetic_error Audit.input_error Audit.total_error GradientCheck.error numerics.audit numerics.gradcheck`)

var (
	fitDuration = regexp.MustCompile(`took [\d.]+ \S*s`)
	fraction    = regexp.MustCompile(`\d+\.\d+(e-?\d+)?`)
)

// An entry is one record with its signatures.
type entry []*builtin.Signature

func library(t *testing.T) *builtin.Library {
	t.Helper()
	l, err := stdlib.Library()
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func moduleNames(l *builtin.Library) []string { return append([]string{""}, l.ModuleNames()...) }

func entries(module *builtin.Namespace) []entry {
	var all []entry
	for _, signature := range module.Signatures {
		if signature.Overload == 0 {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], signature)
	}
	return all
}

// runExample runs code in an empty folder, with the modules that it mentions imported.
func runExample(t *testing.T, code string) outcome {
	t.Helper()
	return runExampleWith(t, session.Options{}, code)
}

func runExampleWith(t *testing.T, options session.Options, code string) outcome {
	t.Helper()
	t.Chdir(t.TempDir())
	n := newNotebook(t, options)
	for _, name := range library(t).ModuleNames() {
		if strings.Contains(code, name+".") {
			n.ok("import aner." + name)
		}
	}
	answer := func(context.Context, string) (string, error) { return "Ada", nil }
	return n.runWith(t.Context(), code, session.Output{Input: answer})
}

func TestEveryRecordHasHelpAndAnExample(t *testing.T) {
	l := library(t)
	for _, module := range moduleNames(l) {
		for _, e := range entries(l.Module(module)) {
			record := e[0].Record
			if record.Help == "" || !strings.Contains(record.Example, strings.TrimSuffix(e[0].Name, "]")) {
				t.Errorf("the help of %s is %q and the example %q", e[0].Text, record.Help, record.Example)
			}
		}
	}
}

func TestExamplesInTheDocsRun(t *testing.T) {
	block := regexp.MustCompile("(?s)```aner\n(.*?)```")
	for _, page := range strings.Fields("tensors layers notebooks kernels tables parquet charts judging") {
		text, err := os.ReadFile("../docs/" + page + ".md")
		examples := block.FindAllStringSubmatch(strings.ReplaceAll(string(text), "\r\n", "\n"), -1)
		if err != nil || len(examples) == 0 {
			t.Fatalf("%s has %d examples (%v)", page, len(examples), err)
		}
		for _, example := range examples {
			t.Run(page, func(t *testing.T) {
				if o := runExample(t, example[1]); o.Error != nil {
					t.Error(strings.Join(o.Error.Traceback(false), "\n"))
				}
			})
		}
	}
}

// TestReferenceIsCurrent also runs each record's example, and so holds it to the output that the page shows.
func TestReferenceIsCurrent(t *testing.T) {
	const path = "../docs/reference.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	current := reference(t, library(t))
	lines := func(text string) []string { return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n") }
	switch diff := cmp.Diff(lines(string(page)), lines(current), cmp.Comparer(sameButForRounding)); {
	case diff == "" || t.Failed():
	case *update:
		if err := os.WriteFile(path, []byte(current), 0o644); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("if this change is meant, run go test ./session -run TestReference -update:\n%s", diff)
	}
}

// sameButForRounding lets the numbers in two lines differ by as much as the order of a Float64 sum can explain.
func sameButForRounding(a, b string) bool {
	if a == b {
		return true
	}
	words := func(line string) string {
		if strings.HasPrefix(strings.TrimSpace(line), "[") { // a printed tensor is padded to its longest number
			line = strings.ReplaceAll(line, " ", "")
		}
		return fraction.ReplaceAllString(line, "#")
	}
	return words(a) == words(b) &&
		slices.EqualFunc(fraction.FindAllString(a, -1), fraction.FindAllString(b, -1), func(a, b string) bool {
			x, _ := strconv.ParseFloat(a, 64)
			y, _ := strconv.ParseFloat(b, 64)
			return math.Abs(x-y) <= 1e-10*max(x, y)
		})
}

func reference(t *testing.T, l *builtin.Library) string {
	var contents []string
	var body strings.Builder
	for _, name := range moduleNames(l) {
		module, title := l.Module(name), "aner."+name
		if name == "" {
			title = "Built in"
		}
		if len(module.Signatures) == 0 {
			continue
		}
		anchor := strings.NewReplacer(".", "", " ", "-").Replace(strings.ToLower(title))
		contents = append(contents, fmt.Sprintf("[%s](#%s)", title, anchor))
		writeSection(&body, "## "+title, module.Help)
		writeModule(t, &body, l, module)
	}
	return strings.ReplaceAll(referenceHead, "~", "`") + strings.Join(contents, " · ") + "\n" + body.String()
}

// writeModule lists a module's functions, and then each type with the methods that the module gives it.
func writeModule(t *testing.T, out *strings.Builder, l *builtin.Library, module *builtin.Namespace) {
	groups, owners := map[string][]entry{}, []string{""}
	for _, typ := range module.Types {
		owners = append(owners, typ.Name)
	}
	for _, e := range entries(module) {
		owner := ""
		if e[0].Form == builtin.MethodForm || e[0].Form == builtin.StaticForm {
			owner, _, _ = strings.Cut(e[0].Owner, "<")
		}
		if groups[owner] = append(groups[owner], e); !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
	}
	for _, owner := range owners {
		if owner != "" {
			writeSection(out, "### "+owner, l.Type(owner).Help)
		}
		for _, e := range groups[owner] {
			var signatures []string
			for _, signature := range e {
				signatures = append(signatures, "**`"+signature.Text+"`**")
			}
			writeSection(out, strings.Join(signatures, "\\\n"), e[0].Record.Help)
			fmt.Fprintf(out, "\n```aner\n%s\n```\n", strings.TrimSpace(e[0].Record.Example))
			writeOutput(t, out, e)
		}
	}
}

func writeOutput(t *testing.T, out *strings.Builder, e entry) {
	t.Run(e[0].QualifiedName(), func(t *testing.T) {
		o := runExample(t, e[0].Record.Example)
		if o.Error != nil {
			t.Fatal(strings.Join(o.Error.Traceback(false), "\n"))
		}
		shown := o.printed
		for _, display := range o.displays {
			shown += display.Text + "\n"
		}
		if o.Value != nil {
			shown += o.Value.Text
		}
		switch name := e[0].QualifiedName(); {
		case shown == "":
			if e[0].Returns != builtin.UnitType && name != "ml.interrupted" {
				t.Error("the example does not show the result")
			}
		case slices.Contains(machineDependent, name):
			out.WriteString("\nThe output depends on the machine.\n")
		default:
			shown = fitDuration.ReplaceAllString(strings.TrimRight(shown, "\n"), "took …")
			fmt.Fprintf(out, "\n```text\n%s\n```\n", shown)
		}
	})
}

func writeSection(out *strings.Builder, head, help string) {
	fmt.Fprintf(out, "\n%s\n", head)
	if help != "" {
		fmt.Fprintf(out, "\n%s\n", strings.NewReplacer("<", `\<`, "*", `\*`).Replace(help))
	}
}
