package precise

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTheQuickWaysGiveWhatTheSlowOnesDo(t *testing.T) {
	const draws = 100_000
	random, unsure := rand.New(rand.NewPCG(1, 2)), 0
	for range draws {
		small := math.Ldexp(random.Float64()-0.5, -random.IntN(40))
		for _, x := range []float64{math.Float64frombits(1 + random.Uint64N(0x7fe<<52)), 1 + small, 1000 * random.Float64()} {
			if y, sure := quickLog(x); !sure {
				unsure++
			} else if y != wideLog(x).high {
				t.Fatalf("log(%v) is %v, not %v", x, wideLog(x).high, y)
			}
		}
		for _, x := range []float64{small, 1398 * (random.Float64() - 0.5), random.NormFloat64()} {
			if y, sure := quickExp(x); !sure {
				unsure++
			} else if want := (wideFloat{high: x}).exp(); y != want {
				t.Fatalf("exp(%v) is %v, not %v", x, want, y)
			}
		}
	}
	if unsure > draws/20 {
		t.Errorf("%d of %d results took the slow way", unsure, 6*draws)
	}
}
