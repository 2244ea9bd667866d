package frame

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"aner-kernel/internal/memory"
	"aner-kernel/internal/testkit"
)

// allocated counts the bytes that work asks for, which grow as its time does but are the same on every run.
func allocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func positive(name string) *Expr {
	return testkit.Must(Apply(">", Col(name), Value(&Column{Type: Float64, Numbers: []float64{0}})))
}

func TestWorkOnColumnsGrowsWithTheirNumber(t *testing.T) {
	for name, work := range map[string]func(*Table){
		"finding each": func(wide *Table) {
			for i, want := range wide.Columns {
				if got, err := wide.Column(fmt.Sprint("X_", i)); got != want {
					t.Fatal(err)
				}
			}
		},
		"filtering by each": func(wide *Table) {
			plan := wide.Plan()
			for _, c := range wide.Columns {
				plan, _ = plan.Filter(positive(c.Name))
			}
		},
		"drafting a schema, with a side branch at each step": func(wide *Table) {
			draft := &SchemaDraft{}
			for _, c := range wide.Columns {
				_, _ = draft.With(c.Name, "String", true)
				draft, _ = draft.With(c.Name, "Float64", false)
			}
			if _, err := draft.With("x7", "Int64", false); err == nil || !slices.Equal(draft.Schema(), wide.Schema()) {
				t.Errorf("the draft is wrong, or takes a name twice: %v", err)
			}
		},
	} {
		var bytes []int
		for _, columns := range []int{300, 3000} {
			wide := &Table{}
			for i := range columns {
				wide.Columns = append(wide.Columns, NewColumn(fmt.Sprint("x", i), Float64, 0))
			}
			bytes = append(bytes, allocated(func() { work(wide) }))
		}
		if bytes[1] > 25*bytes[0] {
			t.Errorf("%s: ten times the columns take %d bytes instead of %d", name, bytes[1], bytes[0])
		}
	}
}

func TestTheProvenanceOfALongChainNeedsNoStack(t *testing.T) {
	const steps = 9000 // encoding/json checks 10,000 levels at most
	last := &Table{Rows: 1, Columns: []*Column{{Name: "a", Type: Int64, Integers: []int64{1}}}}
	for range steps {
		last = testkit.Must(testkit.Must(last.Plan().Filter(positive("a"))).Collect(In(t.Context()), Unbounded()))
	}
	digest := func(context.Context, *Table) (string, error) { return "", nil }
	before := debug.SetMaxStack(256 << 10)
	line, err := last.Provenance(t.Context(), nil, digest)
	debug.SetMaxStack(before)
	if err != nil || !json.Valid([]byte(line)) || strings.Count(line, `"parent":`) != steps+1 {
		t.Errorf("error = %v, or the JSON is wrong", err)
	}
	_, err = last.Provenance(t.Context(), memory.NewBudget(1<<20, nil), digest)
	testkit.WantError(t, err, "--max-memory")
	if _, err := last.Provenance(testkit.CancelAfter(t.Context(), 100), nil, digest); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
}

func TestAConditionsTextIsBounded(t *testing.T) {
	var err error
	for c := Col(strings.Repeat("x", 1<<20)); err == nil; {
		c, err = Apply("||", c, c)
	}
	testkit.WantError(t, err, "at most 16 MiB")
}

func TestASortEndsSoonAfterAnInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	comparisons := 0
	err := Sort(ctx, rand.Perm(100_000), func(a, b int) int {
		if comparisons++; comparisons == 5000 {
			cancel()
		}
		return cmp.Compare(a, b)
	})
	if !errors.Is(err, context.Canceled) || comparisons > 6000 {
		t.Errorf("%d comparisons, and the error %v", comparisons, err)
	}
}

func TestALargeIntegerIsComparedExactly(t *testing.T) {
	if compareExactly(1<<53+1, 1<<53) != 1 || compareExactly(math.MaxInt64, 1<<63) != -1 {
		t.Error("a large integer was rounded for a comparison")
	}
}

func TestALoopOfConcatsRunsInLinearTime(t *testing.T) {
	one := (&Table{Rows: 1, Columns: []*Column{{Name: "a", Type: Int64, Integers: []int64{1}}}}).Plan()
	var bytes []int
	for _, steps := range []int{50, 500} {
		p := one
		for range steps {
			p = testkit.Must(Concat([]*Plan{one, testkit.Must(Concat([]*Plan{p, one}))}))
		}
		bytes = append(bytes, allocated(func() {
			if rows := testkit.Must(p.Collect(In(t.Context()), Unbounded())).Rows; rows != 2*steps+1 {
				t.Errorf("%d steps give %d rows", steps, rows)
			}
		}))
	}
	if bytes[1] > 25*bytes[0] {
		t.Errorf("ten times the steps take %d bytes instead of %d", bytes[1], bytes[0])
	}
}
