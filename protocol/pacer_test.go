package protocol

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// paced runs a cell on a simulated clock, and gives what VS Code is sent, as "time kind text".
func paced(t *testing.T, cell func(e *Execution)) (sent []string) {
	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		p := newPacer(func(kind string, content []byte) {
			var fields struct {
				Text string
				Data map[string]string
			}
			equal(t, json.Unmarshal(content, &fields), nil)
			text := fields.Text + fields.Data["text/plain"]
			sent = append(sent, strings.TrimSpace(fmt.Sprintf("%v %s %.20s", time.Since(started), kind, text)))
		})
		e := &Execution{output: &output{publish: p.publish}, pacer: p}
		cell(e)
		e.close()
	})
	return sent
}

// animate shows the frames from 0 to last, 300 ms apart.
func animate(e *Execution, last int) {
	_ = e.Display("bar", plain("0"))
	for i := range last {
		time.Sleep(300 * time.Millisecond)
		_ = e.Update("bar", plain(fmt.Sprint(i+1)))
	}
}

func TestVSCodeGetsLateAndRareFramesAndThenEverythingAfresh(t *testing.T) {
	equal(t, paced(t, func(e *Execution) {
		_, _ = fmt.Fprint(e.Stdout(), "before")
		animate(e, 8)
		_ = e.Display("", plain("after"))
	}), []string{
		"0s stream before", "1s display_data 3", "2s update_display_data 6",
		"2.4s update_display_data 8", "2.4s display_data after",
		"2.4s clear_output", "2.4s stream before", "2.4s display_data 8", "2.4s display_data after",
	})
}

func TestAQuickDisplayReachesVSCodeOnceInItsLastState(t *testing.T) {
	equal(t, paced(t, func(e *Execution) { animate(e, 2) }), []string{"600ms display_data 2"})
}

func TestAHeldFrameDoesNotWaitForTheCellToEnd(t *testing.T) {
	equal(t, paced(t, func(e *Execution) {
		_ = e.Update("an earlier cell's", plain("new"))
		time.Sleep(time.Minute)
	}), []string{"1s update_display_data new"})
}

func TestALongCellsFramesComeEveryFiveSeconds(t *testing.T) {
	sent := len(paced(t, func(e *Execution) { animate(e, 12_000) })) // an hour
	if sent < 3600/5 || sent > 3600/5+30 {
		t.Errorf("%d messages were sent", sent)
	}
}

func TestACellThatShowedTooMuchIsNotCleared(t *testing.T) {
	sent := paced(t, func(e *Execution) {
		_ = e.Display("", plain(strings.Repeat("x", maxRedrawnBytes)))
		animate(e, 4)
	})
	equal(t, sent[1:], []string{"1s display_data 3", "1.2s update_display_data 4"})
}
