package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/go-zeromq/zmq4"
)

func TestKernelInfoHasNoNulls(t *testing.T) {
	kernel := cells(nil)
	kernel.Info = Info{"echo", "1.2", "Hello", Language{"text", "3", "text/plain", ".txt", "", ""}}
	reply, _ := start(t, kernel).ask("kernel_info_request", object{})
	equalJSON(t, reply, `{
		"status": "ok", "protocol_version": "5.5", "implementation": "echo", "implementation_version": "1.2",
		"language_info": {"name": "text", "version": "3", "mimetype": "text/plain", "file_extension": ".txt"},
		"banner": "Hello", "help_links": [], "debugger": false, "supported_features": []}`)
}

func TestHeartbeatEchoes(t *testing.T) {
	heartbeat := start(t, cells(nil)).dial(heartbeatChannel, zmq4.Req, "")
	heartbeat.Send([]byte{}, []byte("ping"))
	equal(t, heartbeat.Receive(), [][]byte{{}, []byte("ping")})
}

func TestSubscriberGetsAWelcomeAndOnlyItsTopic(t *testing.T) {
	c := start(t, cells(nil))
	subscriber := c.dial(iopubChannel, zmq4.Sub, "")
	subscriber.Send([]byte("\x01execute_res"))
	equalJSON(t, c.read(subscriber).content, `{"subscription": "execute_res"}`)
	c.run("1")
	equal(t, c.read(subscriber).header.Type, "execute_result")
}

func TestUnsignedWronglySignedAndReplayedMessagesAreDropped(t *testing.T) {
	c := start(t, cells(nil))
	own, content := newHeader(executeRequest), object{"code": "1"}
	genuine := signed(testKey, own, header{}, content)
	c.shell.Send(genuine...)
	c.reply(c.shell, own.ID)

	unsigned := signed(testKey, newHeader(executeRequest), header{}, content)
	unsigned[1] = nil
	c.shell.Send(unsigned...)
	c.shell.Send(signed("another key", newHeader(executeRequest), header{}, content)...)
	c.shell.Send(genuine...)
	c.shell.Send(genuine[:3]...)
	reply, _ := c.run("2")
	equal(t, reply["execution_count"], 2.0)
}

func TestMalformedContentGetsAnErrorReply(t *testing.T) {
	c := start(t, cells(nil))
	for _, kind := range []string{"execute", "complete", "inspect", "is_complete", "history", "shutdown"} {
		reply, _ := c.ask(kind+"_request", []int{1})
		equal(t, reply["ename"], "BadRequest")
	}
}

func TestUnknownTypesAndCommTargets(t *testing.T) {
	c := start(t, cells(nil))
	equal(t, len(c.outputs(c.send(c.shell, "teleport_request", object{}))), 0)
	closed := c.outputs(c.send(c.shell, "comm_open", object{"comm_id": "c1", "target_name": "jupyter.widget"}))
	equal(t, kinds(closed), []string{"comm_close"})
	equalJSON(t, closed[0].content, `{"comm_id": "c1", "data": {}}`)
	reply, _ := c.ask("comm_info_request", object{})
	equalJSON(t, reply, `{"status": "ok", "comms": {}}`)
}

func TestShutdownInterruptsTheCellAndDeliversTheLastMessages(t *testing.T) {
	c := start(t, cells(map[string]cellFunc{"wait": waitForInterrupt}))
	waiting := c.enqueue("wait")
	c.awaitOutput("display_data")
	shutdown := c.send(c.control, "shutdown_request", object{"restart": true})
	<-c.stopped
	equalJSON(t, c.reply(c.control, shutdown), `{"status": "ok", "restart": true}`)
	equal(t, kinds(c.outputs(shutdown)), []string{"shutdown_reply"})
	equal(t, c.reply(c.shell, waiting)["status"], "error")
}

func TestShutdownDoesNotWaitForACellThatIgnoresIt(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	c := start(t, Kernel{Execute: func(context.Context, *Execution) (Bundle, error) { <-release; return nil, nil }})
	c.enqueue("")
	c.awaitOutput("execute_input")
	shutdown := c.send(c.control, "shutdown_request", object{})
	<-c.stopped
	equal(t, c.reply(c.control, shutdown)["status"], "ok")
}

func TestListenNamesABusyPort(t *testing.T) {
	busy := start(t, cells(nil)).server.Connection().StdinPort
	_, err := Listen(Connection{ControlPort: busy}, cells(nil))
	if want := fmt.Sprint("control_port ", busy); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error that names %s", err, want)
	}
}

func TestCursorsAreClampedToCodePoints(t *testing.T) {
	kernel := cells(nil)
	kernel.Inspect = func(_ string, cursor int) Bundle { return plain(fmt.Sprint(cursor)) }
	c := start(t, kernel)
	for sent, want := range map[any]string{-4: "0", 1: "1", 2: "2", 3: "2", nil: "2"} {
		reply, _ := c.ask("inspect_request", object{"code": "한😀", "cursor_pos": sent})
		equalJSON(t, reply, `{"status": "ok", "found": true, "data": {"text/plain": "`+want+`"}, "metadata": {}}`)
	}
}

func TestCompletionsCarryTheirKinds(t *testing.T) {
	kernel := cells(nil)
	kernel.Complete = func(_ string, cursor int) Completions {
		return Completions{Start: 1, End: cursor, Matches: []Match{{"print", "function", "(x)"}}}
	}
	reply, _ := start(t, kernel).ask("complete_request", object{"code": " pr", "cursor_pos": 3})
	equalJSON(t, reply, `{"status": "ok", "matches": ["print"], "cursor_start": 1, "cursor_end": 3, "metadata": {
		"_jupyter_types_experimental": [{"start": 1, "end": 3, "text": "print", "type": "function", "signature": "(x)"}]}}`)
}

func TestOptionalFunctionsHaveEmptyAnswers(t *testing.T) {
	c := start(t, cells(nil))
	for kind, want := range map[string]string{
		"inspect_request":     `{"status": "ok", "found": false, "data": {}, "metadata": {}}`,
		"is_complete_request": `{"status": "unknown"}`,
		"complete_request": `{"status": "ok", "matches": [], "cursor_start": 1, "cursor_end": 1,
			"metadata": {"_jupyter_types_experimental": []}}`,
	} {
		reply, _ := c.ask(kind, object{"code": "ab", "cursor_pos": 1})
		equalJSON(t, reply, want)
	}
}

func TestHistory(t *testing.T) {
	c := start(t, cells(nil))
	for _, code := range []string{"a.b", "a\nb", "a.b", `c\`} {
		c.run(code)
	}
	for query, want := range map[string]string{
		`"tail", "n": 1, "output": true`:              `[[1, 4, ["c\\", "c\\"]]]`,
		`"tail", "n": 0`:                              `[]`,
		`"range", "start": 2, "stop": 3`:              `[[1, 2, "a\nb"]]`,
		`"range", "session": 1, "start": 4`:           `[[1, 4, "c\\"]]`,
		`"range", "session": -1`:                      `[]`,
		`"search", "pattern": "a.*"`:                  `[[1, 1, "a.b"], [1, 3, "a.b"]]`,
		`"search", "pattern": "a?b", "unique": true`:  `[[1, 2, "a\nb"], [1, 3, "a.b"]]`,
		`"search", "pattern": "a*", "n": 1`:           `[[1, 3, "a.b"]]`,
		`"search", "pattern": "c\\*", "n": 100000000`: `[[1, 4, "c\\"]]`,
	} {
		reply, _ := c.ask("history_request", json.RawMessage(`{"hist_access_type": `+query+`}`))
		equalJSON(t, reply["history"], want)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	var h history
	for count := range 3 * maxHistoryEntries {
		h.add(count, "x", nil)
	}
	equal(t, []int{len(h.entries), h.entries[0].count}, []int{maxHistoryEntries, 2 * maxHistoryEntries})
	for range 3 {
		h.add(0, strings.Repeat("x", maxHistoryBytes/2), nil)
	}
	equal(t, []int{len(h.entries), h.bytes}, []int{2, maxHistoryBytes})
}
