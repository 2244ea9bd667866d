package frame_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/testkit"
)

func provenanceOf(t *testing.T, p *frame.Plan) string {
	table, _, err := collect(t.Context(), p)
	testkit.Check(t, err)
	made := func(context.Context, *frame.Table) (string, error) { return "made", nil }
	return testkit.Must(table.Provenance(t.Context(), nil, made))
}

func TestProvenanceHasEveryStepAndSource(t *testing.T) {
	counted := must(frame.Scan(&batched{table: sales, rows: 2}).Counts("shop"))
	first, _, err := collect(t.Context(), must(shops.Plan().Join(counted, names("shop"), nil, "left")))
	testkit.Check(t, err)
	line := provenanceOf(t, must(first.Plan().Sample(2, 7)))
	type recipe struct {
		Source map[string]string
		Steps  []struct {
			Verb string
			With []recipe
		}
		Parent *recipe
	}
	var got struct{ Recipe recipe }
	testkit.Check(t, json.Unmarshal([]byte(line), &got))
	join := got.Recipe.Parent.Steps[0]
	summary := fmt.Sprint(got.Recipe.Steps[0].Verb, got.Recipe.Source, join.Verb, join.With[0].Source, join.With[0].Steps)
	if summary != `sample(2, 7)map[kind:table sha256:made]join(on: List("shop"), how: "left")`+
		`map[kind:scan path:file sha256:sum] [{counts("shop") []}]` {
		t.Errorf("%s\nin %s", summary, line)
	}
}

func TestProvenanceHasThePivotOfAnotherPlan(t *testing.T) {
	wide := must(must(sales.Plan().Head(2)).Pivot(frame.In(t.Context()), names("shop"), "n", "n"))
	line := provenanceOf(t, must(shops.Plan().Join(wide, names("shop"), nil, "left")))
	if !strings.Contains(line, "head(2)") || !strings.Contains(line, "pivot(") {
		t.Errorf("a step is lost in %s", line)
	}
}

func TestProvenanceHasARepeatedTableOnce(t *testing.T) {
	const steps = 12
	p := must(sales.Plan().Head(2))
	for range steps {
		table, _, err := collect(t.Context(), p)
		testkit.Check(t, err)
		p = must(table.Plan().Join(must(table.Plan().Counts("shop")), names("shop"), nil, "semi"))
	}
	line := provenanceOf(t, p)
	if !json.Valid([]byte(line)) || strings.Count(line, "join(") != steps || strings.Count(line, "head(") != 1 {
		t.Fatalf("the JSON is wrong, or repeats steps in its %d bytes", len(line))
	}
	// The recipes open from the last join back to head, and the table that each one counted is its parent.
	if first, last := fmt.Sprintf(`{"same_as":%d}`, steps), `{"same_as":1}`; strings.Count(line, "same_as") != steps ||
		strings.Index(line, first) != strings.Index(line, `{"same_as"`) ||
		strings.Index(line, last) != strings.LastIndex(line, `{"same_as"`) {
		t.Errorf("the references are wrong in %s", line)
	}
}
