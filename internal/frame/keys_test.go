package frame

import (
	"math/rand/v2"
	"slices"
	"testing"

	"aner-kernel/internal/testkit"
)

func TestKeysWithOneHashAreToldApart(t *testing.T) {
	// The second cell cancels what the first did to the hash, so all rows have the same.
	a, b := NewColumn("a", Int64, 0), NewColumn("b", Int64, 0)
	want := []int32{0, 1, 0, 2, 1, 2}
	for _, key := range want {
		a.Integers = append(a.Integers, int64(key))
		b.Integers = append(b.Integers, int64(scramble(hashStart^uint64(key))))
	}
	n, keys := numbering{Env: In(t.Context())}, []*Column{a, b}
	for _, number := range []func([]*Column, int) ([]int32, error){n.add, n.add, n.find} {
		if got := testkit.Must(number(keys, len(want))); !slices.Equal(got, want) {
			t.Errorf("the numbers are %v", got)
		}
	}
}

func TestNumberingManyColumnsTakesLittleMoreThanTheirCells(t *testing.T) {
	const rows, width = 20_000, 20
	random, keys := rand.New(rand.NewPCG(1, 2)), make([]*Column, width)
	for i := range keys {
		keys[i] = NewColumn("", Float64, rows)
		for range rows {
			keys[i].Numbers = append(keys[i].Numbers, random.Float64())
		}
	}
	n := numbering{Env: In(t.Context())}
	if bytes := allocated(func() { testkit.Must(n.add(keys, rows)) }); n.count != rows || bytes > 3*8*rows*width {
		t.Errorf("%d keys take %d bytes", n.count, bytes)
	}
}
