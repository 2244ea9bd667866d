package main

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"aner-kernel/cmd/internal/version"
	"aner-kernel/session"
)

// A cellReader is where the prompt gets its code.
type cellReader interface {
	// readCell gives the next complete piece of code, or io.EOF.
	readCell() (string, error)
	input(ctx context.Context, prompt string) (string, error)
}

// repl runs cells until the input ends. When they come from a pipe or a file, it fails if any of them did.
func repl(t *terminal, s *session.Session) int {
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return runCells(t, s, pipe{t}, false)
	}
	t.print("Aner " + version.Number + ". Tab completes, name? shows help, Ctrl-D leaves.\n")
	e := newEditor(t, s)
	defer e.close()
	return runCells(t, s, e, true)
}

func runCells(t *terminal, s *session.Session, reader cellReader, interactive bool) int {
	worst := exitOK
	for count := 1; worst != exitInterrupted && t.writable.Err() == nil; count++ {
		code, err := reader.readCell()
		switch word := strings.TrimSuffix(strings.TrimSpace(code), "()"); {
		case errors.Is(err, io.EOF) || word == "exit" || word == "quit":
			return worst
		case err != nil:
			t.warn("aner: " + err.Error())
			return exitFailed
		}
		if status := execute(t, s, session.Cell{Code: code, Count: count}, reader.input); !interactive {
			worst = max(worst, status)
		}
	}
	return worst
}

// A pipe reads cells from a stdin that is not a terminal, and shows no prompts.
type pipe struct{ *terminal }

func (p pipe) readCell() (string, error) {
	var code strings.Builder
	for {
		line, err := p.readLine(context.Background())
		if errors.Is(err, io.EOF) && code.Len() > 0 {
			return code.String(), nil
		} else if err != nil {
			return "", err
		}
		if code.Len() == 0 && strings.TrimSpace(line) == "" {
			continue
		}
		code.WriteString(line)
		if state, _ := session.IsComplete(code.String()); state != session.Incomplete && !p.continues() {
			return code.String(), nil
		}
		code.WriteByte('\n')
	}
}

// continues reports whether the next line of code carries on the last statement. It looks only at what has already
// arrived, since the writer may be waiting for an answer.
func (p pipe) continues() bool {
	ahead, _ := p.in.Peek(min(p.in.Buffered(), 4096))
	next := strings.TrimSpace(string(ahead))
	for strings.HasPrefix(next, "//") {
		_, next, _ = strings.Cut(next, "\n")
		next = strings.TrimSpace(next)
	}
	return strings.HasPrefix(next, ".") || strings.HasPrefix(next, "else ") || strings.HasPrefix(next, "else{")
}
