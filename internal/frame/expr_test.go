package frame_test

import (
	"math"
	"math/big"
	"strings"
	"testing"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/testkit"
)

var cells = tableOf(
	column("n", frame.Int64, 7, -7, nil, 0), column("x", frame.Float64, 2.5, nil, -0.125, 0.0),
	column("s", frame.String, " Åb ", "12", nil, "x"), column("b", frame.Bool, 1, 0, nil, 1),
	column("d", frame.Date, 0, 365, nil, -1), column("g", frame.String, "a", "b", "a", "a"),
	column("big", frame.Int64, math.MaxInt64, 1, -2, 1<<53+1),
)

var nan = frame.Value(column("", frame.Float64, nil))

func derived(t *testing.T, e *frame.Expr) (string, []report.Warning, error) {
	p, err := cells.Plan().Derive("y", e)
	if err != nil {
		return "", nil, err
	}
	result, warnings, err := collect(t.Context(), p)
	if err != nil {
		return "", nil, err
	}
	y := result.Columns[len(cells.Columns)]
	return y.Type.String() + strings.TrimPrefix(show(y), "y:"), warnings, nil
}

func TestExpressions(t *testing.T) {
	n, x, s, b, d := col("n"), col("x"), col("s"), col("b"), col("d")
	byGroup := func(e *frame.Expr) *frame.Expr { return testkit.Must(e.Over(names("g"))) }
	nonZero := apply("!=", n, 0)
	for _, c := range []struct {
		e       *frame.Expr
		want    string
		counted int // as not_a_number
	}{
		{apply("+", n, b), "Int64 8 -7 _ 1", 0},
		{apply("*", n, x), "Float64 17.5 _ _ 0", 0},
		{apply("/", 14, n), "Float64 2 -2 _ _", 1},
		{apply("%", n, 2), "Int64 1 -1 _ 0", 0},
		{apply("%", 1, n), "Int64 1 1 _ _", 1},
		{apply("-", n), "Int64 -7 7 _ 0", 0},
		{apply("abs", n), "Int64 7 7 _ 0", 0},
		{apply("log", apply("-", x, 1.5)), "Float64 0 _ _ _", 2},
		{apply("round", x), "Float64 3 _ -0 0", 0},
		{apply("round", x, 2), "Float64 2.5 _ -0.13 0", 0},
		{apply("round", apply("*", n, 5), -1), "Int64 40 -40 _ 0", 0},
		{apply("clip", n, -1, math.Inf(1)), "Int64 7 -1 _ 0", 0},
		{apply("clip", n, -0.5, 3), "Float64 3 -0.5 _ 0", 0},
		{apply(">", col("big"), float64(1<<53)), "Bool true false false true", 0},
		{apply("<", n, x), "Bool false _ _ false", 0},
		{apply(">=", d, "1970-01-01"), "Bool true true _ false", 0},
		{apply("<", d, "1970-01-01 00:00:01"), "Bool true false _ true", 0},
		{apply("&&", b, apply(">", x, 0)), "Bool true false false false", 0},
		{apply("||", b, apply("<", x, 0)), "Bool true _ true true", 0},
		{apply("when", b, n, x), "Float64 7 _ -0.125 0", 0},
		{apply("when", b, s, nan), "String  Åb  _ _ x", 0},
		{apply("when", nonZero, apply("/", 7, n), 0), "Float64 1 -1 0 0", 0},
		{apply("&&", nonZero, apply(">", apply("/", 7, n), 0)), "Bool true false _ false", 0},
		{apply("when", apply("==", s, "12"), apply("cast", s, "Int64"), -1), "Int64 -1 12 -1 -1", 0},
		{apply("fill", apply("/", 7, n), 9), "Float64 1 -1 9 9", 1},
		{apply("fill", d, "2000-01-01"), "Date 1970-01-01 1971-01-01 2000-01-01 1969-12-31", 0},
		{apply("is_in", n, frame.Value(column("", frame.Float64, 7.0, 0.5))), "Bool true false _ false", 0},
		{apply("is_in", n, frame.Value(column("", frame.String))), "Bool false false _ false", 0},
		{apply("is_in", n, frame.Value(column("", frame.String, nil, nil))), "Bool false false _ false", 0},
		{apply("cast", apply("*", x, -1.5), "Int64"), "Int64 -3 _ 0 0", 0},
		{apply("cast", d, "Time"), "Time 1970-01-01 00:00:00 1971-01-01 00:00:00 _ 1969-12-31 00:00:00", 0},
		{apply("+", apply("upper", apply("trim", s)), "!"), "String ÅB! 12! _ X!", 0},
		{apply("add_days", d, n), "Date 1970-01-08 1970-12-25 _ 1969-12-31", 0},
		{apply("add_days", apply("cast", d, "Time"), 59),
			"Time 1970-03-01 00:00:00 1971-03-01 00:00:00 _ 1970-02-28 00:00:00", 0},
		{apply("add_days", d, col("big")), "", 0},
		{apply("len", s), "Int64 4 2 _ 1", 0},
		{apply("slice", s, 1, -1), "String Åb  _ ", 0},
		{apply("-", n, apply("max", n)), "Int64 0 -14 _ -7", 0},
		{apply("sum", col("big")), "", 0},
		{byGroup(apply("sum", 1e308)), "Float64 _ 1e+308 _ _", 3},
		{byGroup(apply("mean", n)), "Float64 3.5 -7 3.5 3.5", 0},
		{byGroup(apply("sum", x)), "Float64 2.375 _ 2.375 2.375", 0},
		{byGroup(apply("-", n, apply("shift", n, 2))), "Int64 _ _ _ -7", 0},
		{byGroup(apply("cumsum", x)), "Float64 2.5 _ 2.375 2.375", 0},
		{apply("rank", b), "Int64 2 1 _ 2", 0},
		{apply("quantile", n, 0.25), "Float64 -3.5 -3.5 -3.5 -3.5", 0},
		{byGroup(apply("std", apply("+", apply("*", b, 0), apply("cumsum", b)))), "Float64" +
			" 0.7071067811865476 _ 0.7071067811865476 0.7071067811865476", 0},
	} {
		got, warnings, err := derived(t, c.e)
		counted := 0
		for _, w := range warnings {
			counted += w.Values
		}
		if got != c.want || counted != c.counted || (err != nil) != (c.want == "") {
			t.Errorf("%s gives %q with %d counted, and the error %v", c.e, got, counted, err)
		}
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	n, s := col("n"), col("s")
	for want, e := range map[string]*frame.Expr{
		`no column "bgi" (did you mean "big"?)`:                      col("bgi"),
		`the column "s" holds String values, but * needs numbers`:    apply("*", s, 1),
		`to add, or cast("String") to join texts`:                    apply("+", s, n),
		`"n" holds Int64 values, so it cannot be compared with "7"`:  apply("==", n, "7"),
		`cannot be mixed with col("s"), of type String; cast one`:    apply("when", col("b"), n, s),
		`cannot be compared with nan`:                                apply("==", n, nan),
		`only finite numbers`:                                        apply("fill", col("x"), math.Inf(1)),
		`row 0, in col("big") + 1: Int64 overflow`:                   apply("+", col("big"), 1),
		`row 1, in col("big").cumsum(): Int64 overflow`:              apply("cumsum", col("big")),
		`row 0, in col("s").cast("Float64"): " Åb " is not a finite`: apply("cast", s, "Float64"),
		`9223372036854775807 would be rounded`:                       apply("fill", col("big"), 0.5),
		`cannot be cast to Int64`:                                    apply("cast", col("d"), "Int64"),
		`%d/%m/%Y`:                                                   apply(">", col("d"), "03/04/2021"),
		`a quantile lies from 0 to 1`:                                apply("quantile", n, 50),
		`round needs a plain Int64 value, not col("n")`:              apply("round", n, n),
		`col("n").over("g"): over needs an aggregate`:                testkit.Must(n.Over(names("g"))),
		`a.add_days(n)`:                                              apply("+", col("d"), 1),
		`low is above its high`:                                      apply("clip", n, 2, 1),
	} {
		_, _, err := derived(t, e)
		testkit.WantError(t, err, want)
	}
}

func TestOverflowIsFoundExactly(t *testing.T) {
	edges := []int{0, 1, -1, 2, -2, 3037000499, 3037000500, -3037000500, 1 << 32, -1 << 31, 1 << 62, -1 << 62,
		math.MaxInt64, math.MinInt64}
	for operator, exact := range map[string]func(z, x, y *big.Int) *big.Int{
		"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul,
	} {
		for _, a := range edges {
			for _, b := range edges {
				want := exact(new(big.Int), big.NewInt(int64(a)), big.NewInt(int64(b)))
				got, _, err := derived(t, apply(operator, a, b))
				if want.IsInt64() != (err == nil) || err == nil && strings.Fields(got)[1] != want.String() {
					t.Errorf("%d %s %d gives %q, and the error %v", a, operator, b, got, err)
				}
			}
		}
	}
}

func TestAnExpressionPrintsAsItIsWritten(t *testing.T) {
	a, b := apply(">", col("a"), 1), apply("<=", "x", col("b"))
	for want, e := range map[string]*frame.Expr{
		`(col("a") > 1 && col("b") >= "x") || col("a") > 1 || col("a") > 1`: apply("||", apply("&&", a, b), apply("||", a, a)),
		`(col("a") + 1) * -col("b") - (2 - 3)`: apply("-",
			apply("*", apply("+", col("a"), 1), apply("-", col("b"))), apply("-", 2, 3)),
		`value(-2).abs().is_in(List(2))`: apply("is_in", apply("abs", -2), 2),
		`when(!(col("a") > 1), count(), ()).mean().over("g", "h")`: testkit.Must(
			apply("mean", apply("when", apply("!", a), apply("count"), nan)).Over(names("g h"))),
	} {
		if e.String() != want {
			t.Errorf("%s prints as %s", want, e)
		}
	}
}

func TestADeepExpressionNeedsLittleMemory(t *testing.T) {
	left, right := col("n"), col("n")
	for range 20_000 {
		left, right = apply("+", left, 1), apply("+", apply("abs", 1), right)
	}
	before := testkit.LiveHeap()
	if got, _, err := derived(t, apply("-", left, right)); got != "Int64 0 0 _ 0" {
		t.Fatal(got, err)
	}
	if grown := testkit.LiveHeap() - before; grown > 20<<20 { // a vector for each level would be 660 MiB
		t.Errorf("%d bytes are still pooled", grown)
	}
}
