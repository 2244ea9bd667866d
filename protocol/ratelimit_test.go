package protocol

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// The limits are jupyter_server's defaults. Time in these tests is simulated.
func TestFloodStaysUnderTheServersLimits(t *testing.T) {
	for kind, flood := range map[string]struct{ size, count, allowed int }{
		"display_data": {size: 100, count: 10_000, allowed: 3000},
		"stream":       {size: 50_000, count: 300, allowed: 3_000_000 / 50_000},
	} {
		synctest.Test(t, func(t *testing.T) {
			var limit rateLimit
			var times []time.Time
			for range flood.count {
				limit.wait(t.Context(), kind, flood.size)
				times = append(times, time.Now())
			}
			equal(t, times[flood.allowed*3/4], times[0])
			for i, later := range times[flood.allowed:] {
				if later.Sub(times[i]) <= 3*time.Second {
					t.Fatalf("%d %s messages passed within three seconds", flood.allowed+1, kind)
				}
			}
		})
	}
}

func TestInterruptedCellIsNotDelayed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		var limit rateLimit
		began := time.Now()
		for range 2 * windowMessages {
			limit.wait(ctx, "display_data", 1)
		}
		equal(t, time.Since(began), time.Duration(0))
	})
}

func TestCellsSentInABurstAreAbortedEvenIfTheyArriveAfterTheFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue()
		arrive := func() *request {
			r := &request{message: &message{kind: executeRequest}, received: time.Now()}
			q.add(r)
			return r
		}
		arrive()
		q.pop()
		go q.abortWaiting(t.Context())
		var burst []*request
		for range 5 {
			time.Sleep(burstGap / 2)
			burst = append(burst, arrive())
		}
		time.Sleep(2 * burstGap)
		later := arrive()
		equal(t, []bool{burst[0].aborted, burst[4].aborted, later.aborted}, []bool{true, true, false})
	})
}
