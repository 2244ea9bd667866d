package debug

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/google/go-dap"
)

// A Launch is what a client asks to have run.
type Launch struct {
	Program     string   `json:"program"`
	Args        []string `json:"args"`
	Cwd         string   `json:"cwd"`
	StopOnEntry bool     `json:"stopOnEntry"`
	NoDebug     bool     `json:"noDebug"`
}

// A Console is the client's debug console, as a launched program uses it.
type Console interface {
	// Write shows text. The category is "stdout" or "stderr".
	Write(category, text string)
	// Input waits for a line to be typed.
	Input(ctx context.Context, prompt string) (string, error)
}

// A Launcher prepares a program, and gives the function that runs it and returns its exit status.
type Launcher func(Launch) (run func(context.Context, Console) int, err error)

// A stream is the door through which one client runs one program. The Debugger's lock guards it.
type stream struct {
	*Debugger
	launcher   Launcher
	launch     Launch
	run        func(context.Context, Console) int // nil until it is launched
	configured bool
	terminate  context.CancelFunc // nil until it has started
	ended      sync.WaitGroup
	asking     chan string // not nil while it waits for input
	done       bool
}

// A posted message has been read, and waits for its answer.
type posted struct {
	text []byte
	ctx  context.Context
}

// Serve answers a client until it disconnects or its messages end, and then ends the program.
func Serve(in io.Reader, out io.Writer, launcher Launcher) {
	s := &stream{Debugger: New(), launcher: launcher}
	// A client that can no longer be written to is about to close the other stream too.
	s.publish = func(message []byte) { _ = dap.WriteBaseMessage(out, message) }
	const waiting = 256
	messages := make(chan posted, waiting)
	go read(bufio.NewReader(in), messages)
	for m := range messages {
		if s.answer(m.ctx, m.text, s.handlerFor, s.publish); s.done {
			break
		}
	}
	if s.terminate != nil {
		s.terminate()
	}
	s.ended.Wait()
}

// read goes ahead of the answers, so that an evaluation that never ends cannot hold the program for ever.
func read(in *bufio.Reader, messages chan<- posted) {
	defer close(messages)
	for readUntilUrgent(in, messages) {
		continue
	}
}

// readUntilUrgent interrupts the requests that it has read when it returns. It reports false at the end of the stream.
func readUntilUrgent(in *bufio.Reader, messages chan<- posted) bool {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for {
		text, err := readMessage(in)
		if err != nil {
			return false
		}
		if len(messages) == cap(messages) { // or what ends an endless evaluation would never be read
			cancel()
			messages <- posted{text, ctx}
			return true
		}
		messages <- posted{text, ctx}
		var r dap.Request
		_ = json.Unmarshal(text, &r)
		switch r.Command {
		case "disconnect", "terminate", "pause", "continue", "next", "stepIn", "stepOut":
			return true
		}
	}
}

// readMessage gives an empty message for a header that it cannot use, and goes on to the next one.
func readMessage(in *bufio.Reader) ([]byte, error) {
	text, err := dap.ReadBaseMessage(in)
	if _, malformed := errors.AsType[*dap.BaseProtocolError](err); !malformed && !errors.Is(err, strconv.ErrRange) {
		return text, err
	}
	const header = "Content-Length: "
	for {
		if next, err := in.Peek(len(header)); err != nil || string(next) == header {
			return nil, err
		}
		_, _ = in.Discard(1)
	}
}

func (s *stream) handlerFor(command string) handler {
	switch command {
	case "initialize":
		return s.initialize
	case "launch":
		return handle(s.prepare)
	case "configurationDone":
		return s.configurationDone
	case "evaluate":
		return handle(s.evaluate)
	case "terminate", "disconnect":
		return func(context.Context, json.RawMessage) (any, error) {
			if s.done = command == "disconnect"; s.terminate != nil {
				s.terminate()
			} else if !s.done {
				s.emit("terminated", nil)
			}
			return nil, nil
		}
	}
	return s.Debugger.handlerFor(command)
}

func (s *stream) initialize(ctx context.Context, arguments json.RawMessage) (any, error) {
	body, err := s.Debugger.initialize(ctx, arguments)
	capabilities, _ := body.(dap.Capabilities)
	if capabilities.SupportsTerminateRequest = true; err == nil {
		s.emit("initialized", nil)
	}
	return capabilities, err
}

func (s *stream) prepare(_ context.Context, launch Launch) (_ any, err error) {
	switch {
	case s.run != nil:
		return nil, errors.New("a program has been launched already")
	case launch.Program == "":
		return nil, errors.New(`launch needs a "program"`)
	}
	if s.run, err = s.launcher(launch); err != nil {
		return nil, err
	}
	s.launch = launch
	if filepath.IsAbs(launch.Program) {
		s.file(keyOfPath(launch.Program)).path = launch.Program
	}
	s.start()
	return nil, nil
}

func (s *stream) configurationDone(context.Context, json.RawMessage) (any, error) {
	s.configured = true
	s.start()
	return nil, nil
}

// start runs the program once it is launched and the client has set its breakpoints, which it need not do for noDebug.
func (s *stream) start() {
	if s.run == nil || s.terminate != nil || !s.configured && !s.launch.NoDebug {
		return
	}
	var ctx context.Context
	if ctx, s.terminate = context.WithCancel(context.Background()); !s.launch.NoDebug {
		ctx = With(ctx, s.Debugger)
	}
	if s.launch.StopOnEntry {
		entry := anyLine("entry")
		entry.file = keyOfPath(s.launch.Program)
		s.step.Store(entry)
	}
	s.ended.Go(func() {
		status := s.run(ctx, s)
		s.announce("exited", dap.ExitedEventBody{ExitCode: status})
		s.announce("terminated", nil)
	})
}

// Write implements Console.
func (s *stream) Write(category, text string) {
	s.announce("output", dap.OutputEventBody{Category: category, Output: text})
}

// Input implements Console.
func (s *stream) Input(ctx context.Context, prompt string) (string, error) {
	typed := make(chan string, 1)
	s.mu.Lock()
	s.asking = typed
	s.mu.Unlock()
	s.Write("stdout", prompt+"\n")
	select {
	case line := <-typed:
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// evaluate gives what is typed in the console to a program that is asking for input.
func (s *stream) evaluate(ctx context.Context, a dap.EvaluateArguments) (any, error) {
	if s.asking == nil || a.Context != "repl" {
		return s.Debugger.evaluate(ctx, a)
	}
	s.asking <- a.Expression
	s.asking = nil
	return dap.EvaluateResponseBody{}, nil
}
