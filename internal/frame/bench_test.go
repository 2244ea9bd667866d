package frame_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/testkit"
)

// BenchmarkVerbs is for profiling. bench/tables.py has the figures beside pandas and Polars.
func BenchmarkVerbs(b *testing.B) {
	const rows, texts, keys = 5_000_000, 1000, 50_000
	random := rand.New(rand.NewPCG(1, 2))
	names := make([]string, texts)
	for i := range names {
		names[i] = fmt.Sprintf("name%04d", i)
	}
	text, key, x := column("text", frame.String), column("key", frame.Int64), column("x", frame.Float64)
	for range rows {
		text.Texts = append(text.Texts, names[random.IntN(texts)])
		key.Integers = append(key.Integers, random.Int64N(keys))
		x.Numbers = append(x.Numbers, random.NormFloat64())
	}
	lookup := tableOf(&frame.Column{Name: "y", Type: frame.Float64, Numbers: x.Numbers[:keys]}, column("key", frame.Int64))
	for _, i := range random.Perm(keys) {
		lookup.Columns[1].Integers = append(lookup.Columns[1].Integers, int64(i))
	}
	p := tableOf(text, key, x).Plan()
	summary := func(aggregate string, keys ...string) *frame.Plan {
		return must(p.Summarize(keys, []string{"a", "n"}, []*frame.Expr{apply(aggregate, col("x")), apply("count")}))
	}
	for _, work := range []struct {
		name string
		plan *frame.Plan
	}{
		{"group-texts", summary("mean", "text")}, {"group-integers", summary("mean", "key")},
		{"group-both", summary("mean", "text", "key")}, {"median", summary("median", "text")},
		{"std", summary("std", "text")},
		{"join", must(p.Join(lookup.Plan(), []string{"key"}, nil, "inner"))},
		{"sort", must(p.Sort([]string{"x"}, []bool{false}))}, {"sort-texts", must(p.Sort([]string{"text"}, []bool{false}))},
		{"filter", must(p.Filter(apply(">", col("x"), 0)))},
		{"derive", must(p.Derive("y", apply("+", apply("*", col("x"), 2), col("key"))))},
		{"log", must(p.Derive("y", apply("log", col("key"))))}, {"upper", must(p.Derive("y", apply("upper", col("text"))))},
		{"over", must(p.Derive("y", testkit.Must(apply("mean", col("x")).Over([]string{"key"}))))},
		{"sample", must(p.Sample(100, 1))},
	} {
		b.Run(work.name, func(b *testing.B) {
			for b.Loop() {
				testkit.Must(work.plan.Collect(frame.In(b.Context()), frame.Unbounded()))
			}
		})
	}
}
