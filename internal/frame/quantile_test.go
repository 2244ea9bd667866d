package frame_test

import (
	"math"
	"testing"

	"aner-kernel/internal/frame"
)

func TestAQuantileAmongZerosOfBothSignsIsAlwaysTheSame(t *testing.T) {
	zeros := column("x", frame.Float64)
	for i := range 50 {
		zeros.Numbers = append(zeros.Numbers, float64(i), 0, math.Copysign(0, -1), float64(-i))
	}
	zeros.Numbers = append(zeros.Numbers, 1)
	plan := must(tableOf(zeros).Plan().Summarize(nil, names("median"), []*frame.Expr{apply("median", col("x"))}))
	for range 50 {
		result, _, err := collect(t.Context(), plan)
		if err != nil {
			t.Fatal(err)
		}
		if got := show(result.Columns...); got != "median: 0" {
			t.Fatal(got)
		}
	}
}
