package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"aner-kernel/cmd/internal/runflags"
	"aner-kernel/internal/editor/debug"
	"aner-kernel/session"
)

// launch prepares a program for `aner dap`. An Aner program has no arguments, so those of a launch are run flags.
func launch(l debug.Launch) (func(context.Context, debug.Console) int, error) {
	set := pflag.NewFlagSet("aner", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	flags := runflags.Add(set)
	if err := set.Parse(l.Args); err != nil {
		return nil, err
	}
	if set.NArg() > 0 {
		return nil, fmt.Errorf(`unexpected argument %q; "args" holds flags of aner run, such as --device`, set.Arg(0))
	}
	options, err := flags.Options()
	if err == nil && l.Cwd != "" {
		err = os.Chdir(l.Cwd)
	}
	if err != nil {
		return nil, err
	}
	code, err := readProgram(l.Program)
	if err != nil {
		return nil, err
	}
	s, err := session.New(options) // never closed, since a client may look at its bindings until the process ends
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, console debug.Console) int {
		return runLaunched(ctx, s, session.Cell{Code: code, File: l.Program}, console)
	}, nil
}

func runLaunched(ctx context.Context, s *session.Session, cell session.Cell, console debug.Console) int {
	warn := func(text string) { console.Write("stderr", text+"\n") }
	cell.Output = session.Output{
		Print: func(text string) { console.Write("stdout", text) },
		Display: func(display session.Display) {
			if display.ID == "" || display.Final {
				console.Write("stdout", display.Text+"\n")
			}
		},
		Warn:  warn,
		Input: console.Input,
	}
	result := s.Execute(ctx, cell)
	if result.Error != nil {
		warn(strings.Join(result.Error.Traceback(false), "\n"))
	}
	if result.Report != nil {
		warn(result.Report.Text)
	}
	return statusOf(result)
}
