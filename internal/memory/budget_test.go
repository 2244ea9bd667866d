package memory

import (
	"errors"
	"runtime"
	"testing"
)

const mebibyte = 1 << 20

func TestGrowthStopsNearTheLimitAndFreeingMendsIt(t *testing.T) {
	budget := NewBudget(64*mebibyte, nil)
	var kept [][]byte
	for budget.Reserve(mebibyte) == nil && len(kept) < 200 {
		kept = append(kept, make([]byte, mebibyte))
	}
	if len(kept) < 56 || len(kept) > 64 {
		t.Errorf("kept %d MiB under a limit of 64", len(kept))
	}
	if err := budget.Reserve(100); err != nil {
		t.Errorf("a small cell cannot run after a refusal: %v", err)
	}
	runtime.KeepAlive(kept)
	if err := budget.Reserve(32 * mebibyte); err != nil {
		t.Errorf("garbage counts against the limit: %v", err)
	}
}

func TestCachesAreDroppedBeforeARefusal(t *testing.T) {
	cache := make([]byte, 48*mebibyte)
	budget := NewBudget(64*mebibyte, func() { cache = nil })
	if err := budget.Reserve(32 * mebibyte); err != nil || cache != nil {
		t.Errorf("got %v, with %d bytes still cached", err, len(cache))
	}
}

func TestAbsurdSizesAreRefused(t *testing.T) {
	for _, bytes := range []int{-8, 1 << 62} {
		if _, ok := errors.AsType[*ExceededError](NewBudget(0, nil).Reserve(bytes)); !ok {
			t.Errorf("%d bytes were allowed", bytes)
		}
	}
}

func TestFormat(t *testing.T) {
	for bytes, want := range map[int64]string{0: "0 B", 1023: "1023 B", 1536: "1.5 KiB", mebibyte - 1: "1.0 MiB", 4 << 30: "4 GiB"} {
		if got := Format(bytes); got != want {
			t.Errorf("Format(%d) is %q, want %q", bytes, got, want)
		}
	}
}
