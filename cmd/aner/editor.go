package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/peterh/liner"

	"aner-kernel/internal/atomicfile"
	"aner-kernel/session"
)

// An editor reads cells from a terminal, with line editing, history and completion.
type editor struct {
	terminal *terminal
	session  *session.Session
	line     *liner.State
	earlier  string // the finished lines of the cell being typed
}

func newEditor(t *terminal, s *session.Session) *editor {
	e := &editor{terminal: t, session: s, line: liner.NewLiner()}
	e.line.SetCtrlCAborts(true)
	e.line.SetMultiLineMode(true)
	e.line.SetTabCompletionStyle(liner.TabPrints)
	if file, err := os.Open(historyPath()); err == nil {
		_, _ = e.line.ReadHistory(file) // the prompt works without it
		_ = file.Close()
	}
	return e
}

// historyPath gives "" if the user has no cache folder.
func historyPath() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "aner", "history")
}

func (e *editor) close() {
	_ = e.line.Close()
	e.terminal.print("\n")
	path := historyPath()
	if path == "" || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	err := atomicfile.Replace(context.Background(), path, func(w io.Writer) error {
		_, err := e.line.WriteHistory(w)
		return err
	})
	if err != nil {
		e.terminal.warn("aner: the history was not saved: " + err.Error())
	}
}

func (e *editor) readCell() (string, error) {
	_ = e.terminal.flush()
	e.line.SetWordCompleter(e.complete)
	defer e.line.SetWordCompleter(nil)
	e.earlier = ""
	for indent := ""; ; {
		line, err := e.readLine(indent)
		if errors.Is(err, liner.ErrPromptAborted) {
			e.earlier = ""
			continue
		} else if err != nil {
			return "", err
		}
		code := e.earlier + line
		if strings.TrimSpace(code) == "" {
			continue
		}
		var state session.Completeness
		if state, indent = session.IsComplete(code); state != session.Incomplete {
			return code, nil
		}
		e.earlier = code + "\n"
	}
}

func (e *editor) readLine(indent string) (line string, err error) {
	if e.earlier == "" {
		line, err = e.line.Prompt(">>> ")
	} else {
		line, err = e.line.PromptWithSuggestion("... ", indent, -1)
	}
	if entry := strings.TrimSpace(line); entry != "" {
		e.line.AppendHistory(entry)
	}
	return line, err
}

// complete is given the cursor in code points.
func (e *editor) complete(line string, cursor int) (head string, choices []string, tail string) {
	before := string([]rune(line)[:cursor])
	if strings.TrimSpace(before) == "" {
		return before, []string{"    "}, line[len(before):]
	}
	found := e.session.Complete(e.earlier+line, len(e.earlier)+len(before))
	for _, item := range found.Items {
		choices = append(choices, item.Text)
	}
	return line[:max(0, found.Start-len(e.earlier))], choices, line[max(0, found.End-len(e.earlier)):]
}

func (e *editor) input(_ context.Context, prompt string) (string, error) {
	// The line editor redraws its prompt, which therefore must be one line of plain characters.
	last := strings.LastIndexByte(prompt, '\n') + 1
	e.terminal.print(prompt[:last])
	_ = e.terminal.flush()
	line, err := e.line.Prompt(strings.ReplaceAll(prompt[last:], "\t", " "))
	if errors.Is(err, liner.ErrPromptAborted) || errors.Is(err, io.EOF) {
		return "", context.Canceled
	}
	return line, err
}
