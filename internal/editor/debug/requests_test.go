package debug_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-dap"

	"aner-kernel/internal/editor/debug"
)

// The expected paths are from the hash function in JupyterLab's debugger, run by Node.js with our seed.
func TestCellPathsAreJupyterLabs(t *testing.T) {
	n := attached(t)
	for code, hash := range map[string]string{
		"": "3990065800", "a": "2167009006", "ab": "2805137849",
		"abc": "3350977461", "abcd": "804720481", "print(\"é😀\")": "1553257829",
	} {
		equal(t, n.dump(code), "/aner-cells/ipykernel_"+hash+".aner")
	}
}

func TestLinesMayCountFromZeroAndColumnsAreUTF16(t *testing.T) {
	const code = "fn f() -> Int64 {\nreturn 1\n}\nlet s = (\"😀\", f())"
	n := newNotebook(t)
	n.ask("initialize", object{"linesStartAt1": false, "columnsStartAt1": false}, nil)
	equal(t, n.setBreakpoints(n.dump(code), []dap.SourceBreakpoint{{Line: 0}})[0].Line, 1)
	n.begin(code, func() {})
	n.stopped()
	equal(t, fmt.Sprint(n.stack(), n.frames()[1].Column), "f:1 < top level:315")
}

var commands = strings.Fields(`initialize attach launch configurationDone setBreakpoints setExceptionBreakpoints threads
	pause stackTrace scopes variables evaluate exceptionInfo source modules debugInfo dumpCell inspectVariables
	richInspectVariables continue next stepIn stepOut disconnect terminate restart`)

// randomRequest has the names that requests have, with values of any type.
func randomRequest(r *rand.Rand) []byte {
	fields := strings.Fields(`source path breakpoints line condition filters frameId variablesReference expression
		context startFrame levels code variableName program linesStartAt1`)
	leaves := []any{
		nil, true, -1, 0, 1, 2, 3, 4, 5, 0.5, math.MaxInt64, math.MinInt64, "", "xs", "xs[", "t + k", "\x00", "repl",
	}
	var value func(depth int) any
	value = func(depth int) any {
		switch kind := r.IntN(4); {
		case depth == 0 || depth < 3 && kind == 0:
			o := object{}
			for range r.IntN(12) {
				o[fields[r.IntN(len(fields))]] = value(depth + 1)
			}
			return o
		case depth < 3 && kind == 1:
			return []any{value(depth + 1)}
		}
		return leaves[r.IntN(len(leaves))]
	}
	text, _ := json.Marshal(object{
		"type": "request", "seq": 1, "command": commands[r.IntN(len(commands))], "arguments": value(r.IntN(8) / 7),
	})
	if r.IntN(10) == 0 {
		text[r.IntN(len(text))] = byte(r.IntN(256))
	}
	return text
}

// survive sends requests to a paused program, which must then end as it would have.
func survive(t *testing.T, requests ...[]byte) {
	n := attached(t, "let xs = List(1, 2)")
	n.stops = make(chan dap.StoppedEventBody, len(requests)+8)
	n.start("fn f(t: Tensor, k: Int64) -> Int64 {\nreturn k + t.rows() // stop\n}\nlet kept = f([1], 2)")
	n.stopped()
	n.scope(0, "Locals")
	for _, request := range requests {
		r := n.send(request)
		if r.Type != "response" || r.Success == (r.Message != "") || strings.Contains(r.Message, "InternalError") {
			t.Fatalf("%s gives %+v", request, r.Response)
		}
	}
	n.ask("disconnect", nil, nil)
	for n.finished != nil {
		n.wait()
	}
	for len(n.stops) > 0 {
		<-n.stops
	}
	equal(t, n.run("kept"), "3")
}

func TestRandomRequestsAreAnsweredAndCostNothing(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		requests := make([][]byte, 15)
		for i := range requests {
			requests[i] = randomRequest(r)
		}
		survive(t, requests...)
	}
}

func FuzzRequest(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 40 {
		f.Add(randomRequest(r))
	}
	f.Fuzz(func(t *testing.T, request []byte) {
		if bytes.ContainsAny(request, `(/\`) {
			t.Skip("it might call a function or name a file")
		}
		survive(t, request)
	})
}

// answers gives the responses of the stream door to some input.
func answers(t *testing.T, input []byte) (responses []dap.Response) {
	var out bytes.Buffer
	debug.Serve(bytes.NewReader(input), &out, func(debug.Launch) (func(context.Context, debug.Console) int, error) {
		return func(context.Context, debug.Console) int { return 0 }, nil
	})
	for reader := bufio.NewReader(&out); ; {
		text, err := dap.ReadBaseMessage(reader)
		if errors.Is(err, io.EOF) {
			return responses
		}
		var r dap.Response
		if err = errors.Join(err, json.Unmarshal(text, &r)); err != nil {
			t.Fatal(err)
		}
		if r.Type == "response" {
			responses = append(responses, r)
		}
	}
}

func TestAStreamAnswersEachRandomRequest(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var input bytes.Buffer
	count := 0
	for count < 2000 {
		if request := randomRequest(r); !bytes.Contains(request, []byte("disconnect")) {
			_ = dap.WriteBaseMessage(&input, request)
			count++
		}
	}
	responses := answers(t, input.Bytes())
	equal(t, len(responses), count)
	for _, response := range responses {
		if strings.Contains(response.Message, "InternalError") {
			t.Error(response.Message)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add([]byte("Content-Length: 22\r\n\r\n{\"command\": \"threads\"}"))
	f.Add([]byte("Content-Length: -1\r\nContent-Length: 5000000\r\n\r\n"))
	f.Fuzz(func(t *testing.T, input []byte) {
		if bytes.ContainsAny(input, `/\`) {
			t.Skip("it might name a file")
		}
		for _, response := range answers(t, input) {
			equal(t, response.Success, response.Message == "")
		}
	})
}
