package frame_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/tasks"
	"aner-kernel/internal/testkit"
)

var (
	sales = tableOf(column("shop", frame.String, "b", "a", nil, "b", "c"), column("n", frame.Int64, 1, 2, 3, nil, 1))
	shops = tableOf(column("shop", frame.String, "z", "b", nil, "a", "b"), column("n", frame.Float64, .1, .2, .3, .4, .5))
)

func TestVerbs(t *testing.T) {
	join := func(how string) func(*frame.Plan) (*frame.Plan, error) {
		return func(p *frame.Plan) (*frame.Plan, error) { return p.Join(shops.Plan(), names("shop"), nil, how) }
	}
	for want, verb := range map[string]func(*frame.Plan) (*frame.Plan, error){
		"shop: b b a; n: 1 1 2; n_right: 0.2 0.5 0.4 [join_multiplied 1]": func(p *frame.Plan) (*frame.Plan, error) {
			return join("inner")(must(p.Head(2)))
		},
		"shop: b b a b b; n: 1 1 2 _ _; n_right: 0.2 0.5 0.4 0.2 0.5 [join_unmatched 2] [join_multiplied 2]": join("inner"),
		"shop: b b a _ b b c z _; n: 1 1 2 3 _ _ 1 _ _; n_right: 0.2 0.5 0.4 _ 0.2 0.5 _ 0.1 0.3 " +
			"[join_multiplied 2]": join("outer"),
		"shop: b a c; n: 1 2 1; shop_right: z b z [join_unmatched 2]": func(p *frame.Plan) (*frame.Plan, error) {
			numbers := tableOf(column("shop", frame.String, "z", "b", "a"), column("n", frame.Float64, 1.0, 2.0, 3.5))
			return p.Join(numbers.Plan(), names("n"), nil, "inner")
		},
		"shop: b a b; n: 1 2 _": join("semi"),
		"shop: _ c; n: 3 1":     join("anti"),
		"shop: c b b a _; n: 1 1 _ 2 3": func(p *frame.Plan) (*frame.Plan, error) {
			return p.Sort(names("shop n"), []bool{true, false})
		},
		"shop: _ a; n: 3 2": func(p *frame.Plan) (*frame.Plan, error) {
			return must(p.Sort(names("n"), []bool{true})).Head(2)
		},
		"shop: b a _ b; n: 1 2 3 _":  func(p *frame.Plan) (*frame.Plan, error) { return p.Unique(names("n")) },
		"shop: b a c; n: 1 2 1":      func(p *frame.Plan) (*frame.Plan, error) { return p.DropMissing(nil) },
		"shop: c; n: 1":              func(p *frame.Plan) (*frame.Plan, error) { return p.Tail(1) },
		"shop:; n:":                  func(p *frame.Plan) (*frame.Plan, error) { return p.Tail(0) },
		"shop: b; n: _":              func(p *frame.Plan) (*frame.Plan, error) { return p.Slice(-2, 4) },
		"shop: a _; n: 2 3":          func(p *frame.Plan) (*frame.Plan, error) { return p.Slice(1, -2) },
		"n: 1 2 3 _; count: 2 1 1 1": func(p *frame.Plan) (*frame.Plan, error) { return p.Counts("n") },
		"shop: b a _ c; rows: 2 1 1 1; gap: 0 0 0 0": func(p *frame.Plan) (*frame.Plan, error) {
			gap := apply("max", apply("-", col("n"), apply("min", col("n"))))
			return p.Summarize(names("shop"), names("rows gap"), []*frame.Expr{apply("count"), gap})
		},
		"rows: 0; sum: _": func(p *frame.Plan) (*frame.Plan, error) {
			return must(p.Head(0)).Summarize(nil, names("rows sum"), []*frame.Expr{apply("count"), apply("sum", col("n"))})
		},
		"shop: b z; n: 1 0.1": func(p *frame.Plan) (*frame.Plan, error) {
			return frame.Concat([]*frame.Plan{must(p.Head(1)), must(must(shops.Plan().Select(names("n shop"))).Head(1))})
		},
		"shop: b a b a; variable: n n m m; value: 1 2 0.5 1": func(p *frame.Plan) (*frame.Plan, error) {
			return must(must(p.Head(2)).Derive("m", apply("/", col("n"), 2))).Unpivot(names("shop"))
		},
		"n: 1 2 3 _; b: b _ _ b; a: _ a _ _; missing: _ _ _ _; c: c _ _ _": func(p *frame.Plan) (*frame.Plan, error) {
			return p.Pivot(frame.In(t.Context()), names("n"), "shop", "shop")
		},
	} {
		for _, source := range []*frame.Plan{sales.Plan(), frame.Scan(&batched{table: sales, rows: 1})} {
			result, warnings, err := collect(t.Context(), must(verb(source)))
			testkit.Check(t, err)
			got := show(result.Columns...)
			for _, w := range warnings {
				got += fmt.Sprintf(" [%s %d]", w.Code, w.Values)
			}
			if got != want {
				t.Errorf("from %q:\n got %s\nwant %s", source.Path(), got, want)
			}
		}
	}
}

// randomTable has keys that repeat, and numbers of many sizes, so that the order of a sum would show.
func randomTable(random *rand.Rand, rows int) *frame.Table {
	text, key, x := column("text", frame.String), column("key", frame.Int64), column("x", frame.Float64)
	for range rows {
		text.Texts = append(text.Texts, strings.Repeat("long é ", random.IntN(3))+fmt.Sprint(random.IntN(1+rows/50)))
		key.Integers = append(key.Integers, (random.Int64N(1+int64(rows)/3)-9)<<(random.IntN(2)*40))
		if random.IntN(10) == 0 {
			x.AppendMissing()
		} else {
			x.Numbers = append(x.Numbers, math.Round(random.NormFloat64()*1e4)*math.Pow10(random.IntN(20)-10))
		}
	}
	return tableOf(text, key, x)
}

func TestNoResultDependsOnThreadsOrBatches(t *testing.T) {
	table := randomTable(rand.New(rand.NewPCG(1, 2)), 70_000)
	var exprs []*frame.Expr
	aggregates := names("sum mean std median min first last distinct")
	for _, name := range aggregates {
		exprs = append(exprs, apply(name, col("x")))
	}
	results := func(p *frame.Plan, threads int) (all []*frame.Column) {
		p = must(p.Filter(apply("!=", apply("%", col("key"), 7), 0)))
		totals := must(p.Summarize(names("text"), aggregates, exprs))
		for _, plan := range []*frame.Plan{
			totals, must(p.Unique(names("key text"))), must(p.Sample(500, 3)), must(p.Tail(3)),
			must(must(p.Sort(names("text"), []bool{true})).Slice(100, 900)),
			must(must(p.Join(must(totals.Select(names("text std"))), names("text"), nil, "outer")).Drop(names("text"))),
		} {
			env := frame.In(t.Context())
			env.Threads = threads
			all = append(all, testkit.Must(plan.Collect(env, frame.Unbounded())).Columns...)
		}
		return all
	}
	want := results(table.Plan(), 1)
	file := frame.Scan(&batched{table: table, rows: 999})
	for _, got := range [][]*frame.Column{results(table.Plan(), 3), results(file, 2)} {
		for i, c := range want {
			if !slices.Equal(got[i].Numbers, c.Numbers) || !slices.Equal(got[i].Integers, c.Integers) ||
				!slices.Equal(got[i].Texts, c.Texts) || !slices.Equal(got[i].Missing, c.Missing) {
				t.Errorf("result %d, %s, differs", i, c.Name)
			}
		}
	}
}

func TestSortAgreesWithAComparisonSort(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, rows := range []int{0, 1, 24, 25, 3000, 140_000} {
		table, numbers := randomTable(random, rows), column("row", frame.Int64)
		for row := range rows {
			numbers.Integers = append(numbers.Integers, int64(row))
		}
		text, key, x := table.Columns[0], table.Columns[1], table.Columns[2]
		place := func(row int64) float64 { // descending, with missing cells last
			if x.IsMissing(int(row)) {
				return math.Inf(1)
			}
			return -x.Numbers[row]
		}
		for by, compare := range map[string]func(a, b int64) int{
			"x": func(a, b int64) int { return cmp.Compare(place(a), place(b)) },
			"text key": func(a, b int64) int {
				return cmp.Or(cmp.Compare(text.Texts[b], text.Texts[a]), cmp.Compare(key.Integers[b], key.Integers[a]))
			},
		} {
			sorted, _, err := collect(t.Context(), must(tableOf(numbers, text, key, x).Plan().Sort(names(by), []bool{true})))
			want := slices.SortedStableFunc(slices.Values(numbers.Integers), compare)
			if err != nil || !slices.Equal(sorted.Columns[0].Integers, want) {
				t.Errorf("%d rows by %s are out of order; error = %v", rows, by, err)
			}
		}
	}
}

func TestAggregatesKeepTheirDigits(t *testing.T) {
	const rows = 30_001
	random, x, exact := rand.New(rand.NewPCG(5, 6)), column("x", frame.Float64), new(big.Rat)
	for row := range rows {
		x.Numbers = append(x.Numbers, 1e12+float64(row)/8192)
		exact.Add(exact, new(big.Rat).SetFloat64(x.Numbers[row]))
	}
	median := x.Numbers[rows/2]
	random.Shuffle(rows, func(i, j int) { x.Numbers[i], x.Numbers[j] = x.Numbers[j], x.Numbers[i] })
	exprs := []*frame.Expr{apply("sum", col("x")), apply("median", col("x")), apply("std", col("x"))}
	got, _, err := collect(t.Context(), must(tableOf(x).Plan().Summarize(nil, names("sum median std"), exprs)))
	testkit.Check(t, err)
	sum, _ := exact.Float64()
	deviation := math.Sqrt(rows*(rows+1)/12.0) / 8192
	c := got.Columns
	if c[0].Numbers[0] != sum || c[1].Numbers[0] != median || math.Abs(c[2].Numbers[0]/deviation-1) > 1e-13 {
		t.Errorf("got %s; want %v, %v and %v", show(c...), sum, median, deviation)
	}
}

func TestAPlanReadsNoMoreThanItNeeds(t *testing.T) {
	source := &batched{table: cells, rows: 1}
	p := must(must(frame.Scan(source).Derive("unused", apply("len", col("s")))).Filter(apply("!=", col("n"), 1)))
	_, _, err := collect(t.Context(), must(must(p.Select(names("g"))).Head(2)))
	if fmt.Sprint(source.wanted) != "[true false false false false true false]" || source.batches != 2 || err != nil {
		t.Errorf("%d batches of %v; error = %v", source.batches, source.wanted, err)
	}
}

func TestAFileLargerThanMemoryStreams(t *testing.T) {
	const room, passes = 3 << 20, 50 // of 640 KB
	table := randomTable(rand.New(rand.NewPCG(7, 8)), 20_000)
	p, env := frame.Scan(&batched{table: table, rows: 5000, passes: passes}), frame.In(t.Context())
	env.Budget = memory.NewBudget(testkit.LiveHeap()+room, nil)
	_, err := p.Collect(env, frame.Unbounded())
	testkit.WantError(t, err, "--max-memory")
	for _, plan := range []*frame.Plan{must(p.Counts("text")), must(must(p.Sort(names("x"), []bool{true})).Head(5))} {
		testkit.Must(plan.Collect(env, frame.Unbounded()))
	}
}

func TestALargeJoinIsRefusedBeforeItStarts(t *testing.T) {
	same := tableOf(&frame.Column{Name: "key", Type: frame.Int64, Integers: make([]int64, 100_000)})
	env := frame.In(t.Context())
	env.Budget = memory.NewBudget(1<<30, nil)
	_, err := must(same.Plan().Join(same.Plan(), names("key"), nil, "inner")).Collect(env, frame.Unbounded())
	if testkit.WantError(t, err, "would have 10000000000 rows", "keys repeat"); !memory.IsLimit(err) {
		t.Errorf("%v is not of a limit", err)
	}
}

func TestEveryVerbStopsAtAnInterrupt(t *testing.T) {
	p := randomTable(rand.New(rand.NewPCG(9, 10)), 20_000).Plan()
	for _, plan := range []*frame.Plan{
		must(p.Sort(names("text x"), []bool{false})), must(p.Unique(nil)), must(p.DropMissing(nil)),
		must(p.Summarize(names("key"), names("m d"), []*frame.Expr{apply("median", col("x")), apply("distinct", col("x"))})),
		must(p.Derive("y", apply("+", apply("rank", col("x")), apply("cumsum", apply("shift", col("x"), 1))))),
		must(p.Join(must(p.Head(99)), names("key"), nil, "outer")), must(p.Unpivot(names("text key"))),
	} {
		// Whichever look meets the interrupt, the result is that error, and never a panic or half a table.
		for looks := 1; ; looks += 1 + looks/4 {
			_, _, err := collect(testkit.CancelAfter(t.Context(), looks), plan)
			if err == nil && looks > 3 {
				break
			}
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("%v after %d looks: %v", plan.Steps(), looks, err)
			}
		}
	}
}

func TestAFaultNamesItsLineAfterRowsHaveMoved(t *testing.T) {
	p := must(frame.Scan(&batched{table: cells, rows: 2}).Filter(apply("<", col("n"), 7)))
	p = must(must(p.Sort(names("n"), []bool{true})).Derive("y", apply("cast", col("s"), "Int64")))
	_, _, err := collect(t.Context(), p)
	testkit.WantError(t, err, `file, line 5, in col("s").cast("Int64"): "x" is not an Int64`)
}

func TestTheMedianOfAFewEqualCells(t *testing.T) {
	for rows := 1; rows < 20; rows++ {
		x := &frame.Column{Name: "x", Type: frame.Int64, Integers: slices.Repeat([]int64{4}, rows)}
		exprs := []*frame.Expr{apply("median", col("x"))}
		got, _, err := collect(t.Context(), must(tableOf(x).Plan().Summarize(nil, names("median"), exprs)))
		if testkit.Check(t, err); got.Columns[0].Numbers[0] != 4 {
			t.Errorf("the median of %d fours is %s", rows, show(got.Columns...))
		}
	}
}

func TestAFewRowsKeepOnlyTheirOwnLines(t *testing.T) {
	spaced := tableOf(column("n", frame.Int64)) // as from a file in which each row takes two lines
	for row := range 1000 {
		spaced.Columns[0].Integers = append(spaced.Columns[0].Integers, int64(row))
		spaced.Lines.Add(row, 2+2*row)
	}
	spaced.Rows, spaced.Origin = 1000, frame.Origin{Path: "file", Reader: "read"}
	p := must(must(spaced.Plan().Tail(900)).Filter(apply("==", apply("%", col("n"), 400), 0)))
	got, _, err := collect(t.Context(), p)
	if testkit.Check(t, err); len(got.Lines) != 2 || got.Locate(1) != "file, line 1602" {
		t.Errorf("%d lines are kept, and the row of 800 is at %s", len(got.Lines), got.Locate(1))
	}
}

func TestConcatDoesNotTakeOneColumnForTwo(t *testing.T) {
	both, one := tableOf(column("a", frame.Int64, 1), column("A", frame.Int64, 2)), tableOf(column("a", frame.Int64, 3))
	_, err := frame.Concat([]*frame.Plan{both.Plan(), one.Plan()})
	testkit.WantError(t, err, `table 1 has only the columns "a"`)
}

func TestAConcatOfConcatsKeepsTheLimits(t *testing.T) {
	many := func(p *frame.Plan) *frame.Plan { return must(frame.Concat(slices.Repeat([]*frame.Plan{p}, 300))) }
	p, env := many(many(tableOf(column("n", frame.Int64)).Plan())), frame.In(t.Context())
	env.Budget = memory.NewBudget(testkit.LiveHeap()+2<<20, nil)
	_, err := p.Collect(env, frame.Unbounded())
	testkit.WantError(t, err, "--max-memory")
	if _, _, err := collect(testkit.CancelAfter(t.Context(), 100), p); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
}

func TestOnePlanRunsOnSeveralGoroutines(t *testing.T) {
	p := randomTable(rand.New(rand.NewPCG(11, 12)), 3000).Plan()
	day := apply("format", apply("to_date", apply("abs", apply("%", col("key"), 1<<30)), "%s"), "%Y-%m-%d")
	p = must(must(p.Derive("day", day)).Filter(apply(">", col("x"), apply("median", col("X")))))
	p = must(must(must(p.Join(must(p.Counts("text")), names("text"), nil, "outer")).Unique(nil)).Sample(50, 1))
	var results [4]string
	testkit.Check(t, tasks.Run(len(results), len(results), func(i int) error {
		table, _, err := collect(t.Context(), p)
		if err == nil {
			results[i] = show(table.Columns...)
		}
		return err
	}))
	if len(slices.Compact(results[:])) != 1 {
		t.Error("the runs differ")
	}
}

func TestManyAggregatesDoNotHoldAllTheirArguments(t *testing.T) {
	const rows, aggregates = 10_000, 200 // 16 MB of arguments
	ones := tableOf(&frame.Column{Name: "n", Type: frame.Int64, Integers: slices.Repeat([]int64{1}, rows)})
	var labels []string
	var exprs []*frame.Expr
	for i := range aggregates {
		labels, exprs = append(labels, fmt.Sprint(i)), append(exprs, apply("sum", apply("*", col("n"), i)))
	}
	env := frame.In(t.Context())
	env.Budget = memory.NewBudget(testkit.LiveHeap()+5<<20, nil)
	for i, c := range testkit.Must(must(ones.Plan().Summarize(nil, labels, exprs)).Collect(env, frame.Unbounded())).Columns {
		if c.Integers[0] != int64(i*rows) {
			t.Errorf("the sum is wrong in %s", show(c))
		}
	}
}
