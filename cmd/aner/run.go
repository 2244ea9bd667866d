package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"aner-kernel/session"
)

// maxRead stops the reading of a huge or endless file. It is above the language's limit, which gives the error.
const maxRead = 17 << 20

func readProgram(path string) (string, error) {
	if extension := strings.ToLower(filepath.Ext(path)); extension == ".ipynb" || extension == ".anernb" {
		return "", fmt.Errorf("%s is a notebook, not a program; open it in JupyterLab or VS Code", path)
	}
	var code []byte
	file, err := os.Open(path)
	if err == nil {
		defer func() { _ = file.Close() }()
		code, err = io.ReadAll(io.LimitReader(file, maxRead))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		return "", fmt.Errorf("cannot read %s: %w", path, pathErr.Err)
	}
	return string(code), err
}

func check(t *terminal, s *session.Session, cell session.Cell) int {
	errs := s.Check(cell)
	if len(errs) == 0 {
		t.print("OK\n")
		return exitOK
	}
	for i, err := range errs {
		if i > 0 {
			t.warn("")
		}
		t.fail(err)
	}
	return exitFailed
}

// execute runs a cell, shows all that it gives, and returns an exit status. The first Ctrl-C interrupts the cell, and
// a second one ends the process.
func execute(t *terminal, s *session.Session, cell session.Cell, input inputFunc) int {
	ctx, stop := signal.NotifyContext(t.writable, os.Interrupt)
	defer stop()
	defer context.AfterFunc(ctx, stop)()

	cell.Output = session.Output{Print: t.print, Display: t.display, Warn: t.warn, Input: input}
	result := s.Execute(ctx, cell)
	if t.writable.Err() != nil && result.Error != nil && result.Error.Kind == "Interrupted" {
		return exitFailed
	}
	if result.Value != nil {
		t.display(*result.Value)
	}
	if result.Error != nil {
		t.fail(result.Error)
	}
	if result.Report != nil {
		t.warn(result.Report.Text)
	}
	return statusOf(result)
}

func statusOf(result session.Result) int {
	switch {
	case result.Error == nil:
		return exitOK
	case result.Error.Kind == "Interrupted":
		return exitInterrupted
	}
	return exitFailed
}
