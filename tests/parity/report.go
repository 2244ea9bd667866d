package parity

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"aner-kernel/internal/backend"
)

var precisions = [...]backend.DType{backend.Float64, backend.Float32}

// A Report is the outcome of the gate on one device.
type Report struct {
	Passed   int
	Failures []string       // each names its case
	Skipped  map[string]int // by reason

	target  Target
	budgets []budget
	tallies [][len(precisions)]tally // by budget and precision
}

type tally struct {
	measurement
	passed, failed int
}

func newReport(target Target) *Report {
	r := &Report{Skipped: map[string]int{}, target: target, budgets: budgets()}
	r.tallies = make([][len(precisions)]tally, len(r.budgets))
	return r
}

func (r *Report) record(name string, row int, dtype backend.DType, worst measurement, err error) {
	t := &r.tallies[row][dtype]
	if err != nil {
		t.failed++
		r.Failures = append(r.Failures, fmt.Sprintf("%s: %v", name, err))
		return
	}
	t.passed++
	t.include(worst)
	r.Passed++
}

// OK reports whether the gate passed. One that ran no case did not.
func (r *Report) OK() bool { return r.Passed > 0 && len(r.Failures) == 0 }

func (r *Report) device() string {
	info := r.target.Backend.Info()
	return fmt.Sprintf("%s (%s; %s)", r.target.Device, info.Name, info.Provider)
}

// Summary lists the first failures, the skips and the verdict.
func (r *Report) Summary() string {
	const shown = 40
	var lines []string
	for _, failure := range r.Failures[:min(shown, len(r.Failures))] {
		lines = append(lines, "FAIL "+failure)
	}
	if hidden := len(r.Failures) - shown; hidden > 0 {
		lines = append(lines, fmt.Sprintf("FAIL and %d more", hidden))
	}
	for _, reason := range slices.Sorted(maps.Keys(r.Skipped)) {
		lines = append(lines, fmt.Sprintf("SKIP %d cases: %s", r.Skipped[reason], reason))
	}
	if slowPath := r.target.Backend.Info().SlowPath; slowPath != "" {
		lines = append(lines, "SKIP the vendor's products: "+slowPath)
	}
	verdict := "FAIL"
	if r.OK() {
		verdict = "PASS"
	}
	lines = append(lines, fmt.Sprintf("%s %s: %d cases passed, %d failed",
		verdict, r.device(), r.Passed, len(r.Failures)))
	return strings.Join(lines, "\n") + "\n"
}

// Table gives each operation's budget and its worst measured error, in Markdown.
func (r *Report) Table() string {
	lines := []string{
		"Measured on " + r.device() + ".",
		"",
		"| Operation | Budget | Worst in Float64 | Worst in Float32 |",
		"|---|---|---|---|",
	}
	for i, b := range r.budgets {
		if b.rule != behaviour {
			worst := r.tallies[i]
			lines = append(lines, fmt.Sprintf("| %s | %s | %s | %s |", b.operation, b.bound,
				worst[backend.Float64].describe(b.rule), worst[backend.Float32].describe(b.rule)))
		}
	}
	return strings.Join(append(lines, "",
		"γ(n) is n·u / (1 − n·u), where u is 2⁻⁵³ in Float64 and 2⁻²⁴ in Float32. A budget of n ulp allows a relative",
		"error of 2n·u, and is measured in ulps of each element. The others are measured in ulps of a result's largest",
		"element. The percentage is the most that any element used of its own budget. A subnormal result may be zero.",
	), "\n") + "\n"
}

func (t tally) describe(r rule) string {
	switch {
	case t.failed > 0:
		return "FAILED"
	case t.passed == 0:
		return "not run"
	case r == nearest:
		return "met"
	}
	return fmt.Sprintf("%.1f ulp, %.0f%%", t.ulps, 100*t.share)
}
