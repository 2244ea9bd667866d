package protocol

import (
	"context"
	"testing"
)

func TestDebugRequestsPassARunningCellAndAnInterruptPassesThem(t *testing.T) {
	kernel := cells(map[string]cellFunc{"wait": waitForInterrupt})
	kernel.Debug = func(ctx context.Context, request []byte, publish func([]byte)) []byte {
		publish([]byte(`{"event": "waiting"}`))
		<-ctx.Done()
		return request
	}
	c := start(t, kernel)
	cell := c.enqueue("wait")
	c.awaitOutput("display_data")
	request := c.send(c.control, debugRequest, object{"seq": 7})
	c.awaitOutput("debug_event")
	c.server.Interrupt()
	equalJSON(t, c.reply(c.control, request), `{"seq": 7}`)
	equal(t, c.reply(c.shell, cell)["status"], "error")
}

func TestAKernelWithoutADebuggerRefusesItsRequests(t *testing.T) {
	c := start(t, cells(nil))
	equal(t, c.reply(c.control, c.send(c.control, debugRequest, object{}))["evalue"], "this kernel has no debugger")
}
