package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"aner-kernel/session"
)

// flushDelay is the longest that printed text waits in the buffer.
const flushDelay = 20 * time.Millisecond

type inputFunc = func(ctx context.Context, prompt string) (string, error)

// A terminal is the three standard streams. It buffers the output, and keeps it in order with the messages.
type terminal struct {
	mu       sync.Mutex
	out      *bufio.Writer
	flushing bool // a flush is scheduled
	barShown bool // the last line of stderr is a progress bar

	// writable ends when stdout fails, so that a program does not run on with its output going nowhere.
	writable    context.Context
	writeFailed context.CancelFunc

	styled bool // stderr is a terminal that obeys escape sequences

	in      *bufio.Reader
	pending chan inputLine // a read that outlived an interrupt, if not nil
}

type inputLine struct {
	text string
	err  error
}

func newTerminal() *terminal {
	t := &terminal{
		out:    bufio.NewWriterSize(os.Stdout, 64<<10),
		in:     bufio.NewReaderSize(os.Stdin, 64<<10),
		styled: isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" && enableEscapes(os.Stderr),
	}
	t.writable, t.writeFailed = context.WithCancel(context.Background())
	return t
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// print writes to stdout. The buffer remembers a failure, for flush to report.
func (t *terminal) print(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.eraseBar()
	_, _ = t.out.WriteString(text)
	if !t.flushing {
		t.flushing = true
		time.AfterFunc(flushDelay, func() { _ = t.flush() })
	}
}

func (t *terminal) flush() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flushing = false
	err := t.out.Flush()
	if err != nil {
		t.writeFailed()
	}
	return err
}

// warn writes a line to stderr.
func (t *terminal) warn(text string) { t.writeError(text+"\n", false) }

func (t *terminal) writeError(text string, isBar bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = t.out.Flush()
	t.eraseBar()
	fmt.Fprint(os.Stderr, text)
	t.barShown = isBar
}

func (t *terminal) eraseBar() {
	if t.barShown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		t.barShown = false
	}
}

func (t *terminal) fail(err *session.Error) {
	t.warn(strings.Join(err.Traceback(t.styled && os.Getenv("NO_COLOR") == ""), "\n"))
}

// display prints a value. Progress goes to stderr: redrawn in place on a terminal, and elsewhere only at its end.
func (t *terminal) display(display session.Display) {
	switch {
	case display.ID == "":
		t.print(display.Text + "\n")
	case display.Final:
		t.warn(display.Text)
	case t.styled:
		line, _, _ := strings.Cut(display.Text, "\n")
		bar := []rune(line)
		if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 {
			bar = bar[:min(len(bar), width-1)] // a line that wraps cannot be erased
		}
		t.writeError(string(bar), true)
	}
}

// input prints a prompt and reads a line of stdin.
func (t *terminal) input(ctx context.Context, prompt string) (string, error) {
	t.print(prompt)
	_ = t.flush()
	line, err := t.readLine(ctx)
	if errors.Is(err, io.EOF) {
		return "", errors.New("standard input has ended")
	}
	return line, err
}

// readLine reads on another goroutine, because a read cannot be interrupted. No line is lost if ctx ends first.
func (t *terminal) readLine(ctx context.Context) (string, error) {
	if t.pending == nil {
		t.pending = make(chan inputLine, 1)
		go func(result chan<- inputLine) { result <- nextLine(t.in) }(t.pending)
	}
	select {
	case line := <-t.pending:
		t.pending = nil
		return line.text, line.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func nextLine(in *bufio.Reader) inputLine {
	var text []byte
	for len(text) < maxRead {
		part, more, err := in.ReadLine()
		if text = append(text, part...); !more {
			return inputLine{string(text), err}
		}
	}
	return inputLine{err: fmt.Errorf("a line of standard input is longer than %d MiB", maxRead>>20)}
}
