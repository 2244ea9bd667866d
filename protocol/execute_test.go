package protocol

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"aner-kernel/protocol/internal/sockettest"
)

func TestCellGivesInputResultAndReply(t *testing.T) {
	reply, outputs := start(t, cells(nil)).run("<b>")
	equalJSON(t, reply, `{"status": "ok", "execution_count": 1, "payload": [], "user_expressions": {}}`)
	equal(t, kinds(outputs), []string{"execute_input", "execute_result"})
	equalJSON(t, outputs[0].content, `{"code": "<b>", "execution_count": 1}`)
	equalJSON(t, outputs[1].content, `{"data": {"text/plain": "<b>"}, "metadata": {}, "execution_count": 1}`)
}

func TestFailedCellGivesAnErrorMessageAndAnErrorReply(t *testing.T) {
	reply, outputs := start(t, cells(map[string]cellFunc{"fail": fail})).run("fail")
	const fields = `"ename": "Oops", "evalue": "it broke", "traceback": ["Oops: it broke"]`
	equalJSON(t, outputs[1].content, `{`+fields+`}`)
	equalJSON(t, reply, `{"status": "error", "execution_count": 1, `+fields+`}`)
}

func TestOutputsKeepTheirOrder(t *testing.T) {
	_, outputs := start(t, Kernel{Execute: func(_ context.Context, e *Execution) (Bundle, error) {
		_ = e.DisplayLast(plain("summary"))
		_, _ = io.WriteString(e.Stdout(), "out")
		_, _ = io.WriteString(e.Stderr(), "err")
		_ = e.Display("bar", plain("0%"))
		_ = e.Update("bar", plain("100%"))
		_, _ = io.WriteString(e.Stdout(), "done")
		return plain("result"), nil
	}}).run("")
	equal(t, kinds(outputs[1:]),
		[]string{"stream", "stream", "display_data", "update_display_data", "stream", "execute_result", "display_data"})
	equalJSON(t, outputs[1].content, `{"name": "stdout", "text": "out"}`)
	equalJSON(t, outputs[2].content, `{"name": "stderr", "text": "err"}`)
	equalJSON(t, outputs[4].content,
		`{"data": {"text/plain": "100%"}, "metadata": {}, "transient": {"display_id": "bar"}}`)
}

func TestPrintedTextIsMergedAndNeverSplitsACharacter(t *testing.T) {
	want := strings.Repeat("한글😀\n", 30_000)
	_, outputs := start(t, Kernel{Execute: func(_ context.Context, e *Execution) (Bundle, error) {
		for i := range len(want) {
			_, _ = e.Stdout().Write([]byte{want[i]})
		}
		return nil, nil
	}}).run("")
	var got strings.Builder
	for _, m := range outputs[1:] {
		text := m.content["text"].(string)
		if len(text) > maxStreamBytes {
			t.Errorf("one message holds %d bytes", len(text))
		}
		got.WriteString(text)
	}
	if got.String() != want || len(outputs) > 1000 {
		t.Errorf("%d bytes arrived in %d messages, want the same %d in a few", got.Len(), len(outputs), len(want))
	}
}

func TestPrintedTextArrivesWhileTheCellRuns(t *testing.T) {
	c := start(t, Kernel{Execute: func(ctx context.Context, e *Execution) (Bundle, error) {
		_, _ = io.WriteString(e.Stdout(), "early")
		<-ctx.Done()
		return nil, nil
	}})
	c.enqueue("")
	equal(t, c.awaitOutput("stream").content["text"], "early")
}

func TestNothingIsPublishedAfterACellEnds(t *testing.T) {
	var ended *Execution
	c := start(t, cells(map[string]cellFunc{
		"keep": func(_ context.Context, e *Execution) (Bundle, error) { ended = e; return nil, nil },
		"late": func(context.Context, *Execution) (Bundle, error) { return nil, ended.Display("", plain("late")) },
	}))
	c.run("keep")
	c.enqueue("late")
	equal(t, kinds([]received{c.read(c.iopub), c.read(c.iopub), c.read(c.iopub)}),
		[]string{"status", "execute_input", "status"})
}

func TestSilentAndUnstoredCellsAreNotCounted(t *testing.T) {
	c := start(t, cells(nil))
	c.run("counted")
	reply, outputs := c.ask(executeRequest, object{"code": "quiet", "silent": true, "store_history": true})
	equal(t, reply["execution_count"], 1.0)
	equal(t, len(outputs), 0)
	reply, outputs = c.ask(executeRequest, object{"code": "unstored", "store_history": false})
	equal(t, reply["execution_count"], 1.0)
	equal(t, kinds(outputs), []string{"execute_input", "execute_result"})
	reply, _ = c.ask("history_request", object{"hist_access_type": "tail"})
	equalJSON(t, reply["history"], `[[1, 1, "counted"]]`)
}

func TestEachUserExpressionHasItsOwnOutcome(t *testing.T) {
	kernel := cells(nil)
	kernel.Evaluate = func(ctx context.Context, expression string) (Bundle, error) {
		if expression == "fail" {
			return fail(ctx, nil)
		}
		return plain(expression), nil
	}
	reply, _ := start(t, kernel).ask(executeRequest, object{"user_expressions": object{"a": "fail", "b": "fine"}})
	equalJSON(t, reply["user_expressions"], `{
		"a": {"status": "error", "ename": "Oops", "evalue": "it broke", "traceback": ["Oops: it broke"]},
		"b": {"status": "ok", "data": {"text/plain": "fine"}, "metadata": {}}}`)
}

func TestFailureAbortsQueuedCellsOnlyWithStopOnError(t *testing.T) {
	for stop, want := range map[bool]string{true: "aborted", false: "ok"} {
		t.Run(fmt.Sprint(stop), func(t *testing.T) {
			release := make(chan struct{})
			c := start(t, cells(map[string]cellFunc{"fail": func(ctx context.Context, e *Execution) (Bundle, error) {
				<-release
				return fail(ctx, e)
			}}))
			failing := c.send(c.shell, executeRequest, object{"code": "fail", "stop_on_error": stop})
			info := c.send(c.shell, "kernel_info_request", object{})
			queued := c.enqueue("queued")
			c.awaitRequests(3)
			close(release)

			equal(t, c.reply(c.shell, failing)["status"], "error")
			after := c.enqueue("sent after the failure")
			equal(t, c.reply(c.shell, info)["status"], "ok")
			equal(t, c.reply(c.shell, queued)["status"], want)
			equal(t, len(c.outputs(queued)) == 0, stop)
			equal(t, c.reply(c.shell, after)["status"], "ok")
		})
	}
}

func (c *client) awaitRequests(count int) {
	queue := c.server.queue
	sockettest.Await(c.t, "the requests to arrive", func() bool {
		queue.mu.Lock()
		defer queue.mu.Unlock()
		return queue.added == count
	})
}

func TestInterruptStopsTheRunningCellOnly(t *testing.T) {
	c := start(t, cells(map[string]cellFunc{"wait": waitForInterrupt}))
	waiting := c.send(c.shell, executeRequest, object{"code": "wait", "stop_on_error": false})
	queued := c.enqueue("queued")
	c.awaitOutput("display_data")
	c.awaitRequests(2)
	equal(t, c.reply(c.control, c.send(c.control, "kernel_info_request", object{}))["status"], "ok")
	equalJSON(t, c.reply(c.control, c.send(c.control, "interrupt_request", object{})), `{"status": "ok"}`)
	equal(t, c.reply(c.shell, waiting)["evalue"], context.Canceled.Error())
	equal(t, c.reply(c.shell, queued)["status"], "ok")
}

func TestInterruptWhileIdleDoesNotHitTheNextCell(t *testing.T) {
	c := start(t, cells(nil))
	c.run("first")
	c.server.Interrupt()
	reply, _ := c.run("second")
	equal(t, reply["status"], "ok")
}

func TestInterruptThatACellOutranStopsTheNextQueuedOne(t *testing.T) {
	c := start(t, cells(map[string]cellFunc{"outrun": func(ctx context.Context, _ *Execution) (Bundle, error) {
		<-ctx.Done()
		return nil, nil
	}}))
	first, second := c.enqueue("outrun"), c.enqueue("queued")
	c.awaitRequests(2)
	c.server.Interrupt()
	equal(t, c.reply(c.shell, first)["status"], "ok")
	equal(t, c.reply(c.shell, second)["evalue"], context.Canceled.Error())
}

func TestFaultsInTheLanguageBecomeErrorReplies(t *testing.T) {
	kernel := cells(map[string]cellFunc{
		"panic": func(context.Context, *Execution) (Bundle, error) { panic("boom") },
		"nan":   func(context.Context, *Execution) (Bundle, error) { return Bundle{"application/json": math.NaN()}, nil },
	})
	kernel.Complete = func(string, int) Completions { panic("boom") }
	c := start(t, kernel)

	reply, outputs := c.run("panic")
	equal(t, []any{reply["ename"], reply["evalue"], reply["execution_count"]}, []any{"InternalError", "boom", 1.0})
	equal(t, kinds(outputs), []string{"execute_input", "error"})
	reply, _ = c.ask("complete_request", object{})
	equal(t, reply["ename"], "InternalError")
	reply, _ = c.run("nan")
	equal(t, reply["status"], "error")
	reply, _ = c.run("alive")
	equal(t, reply["status"], "ok")
}

func askName(ctx context.Context, e *Execution) (Bundle, error) {
	name, err := e.Input(ctx, "Name? ")
	return plain(name), err
}

func (c *client) answerInput(question header, value string) {
	c.stdin.Send(signed(testKey, newHeader("input_reply"), question, object{"value": value})...)
}

func TestInputWorksAgainAfterAnInterruptAndIgnoresTheLateAnswer(t *testing.T) {
	c := start(t, Kernel{Execute: askName})
	first := c.enqueue("")
	abandoned := c.read(c.stdin)
	equalJSON(t, abandoned.content, `{"prompt": "Name? ", "password": false}`)
	equal(t, abandoned.parent.ID, first)
	c.server.Interrupt()
	equal(t, c.reply(c.shell, first)["status"], "error")

	c.enqueue("")
	question := c.read(c.stdin)
	c.answerInput(abandoned.header, "late")
	c.answerInput(question.header, "Ada")
	equalJSON(t, c.awaitOutput("execute_result").content["data"], `{"text/plain": "Ada"}`)
}

func TestInputFailsAtTheEndOfInputAndWithoutStdin(t *testing.T) {
	c := start(t, Kernel{Execute: askName})
	id := c.enqueue("")
	c.read(c.stdin)
	c.answerInput(header{}, endOfInput)
	equal(t, c.reply(c.shell, id)["evalue"], io.EOF.Error())
	reply, _ := c.ask(executeRequest, object{"allow_stdin": false})
	equal(t, reply["evalue"], errNoStdin.Error())
}
