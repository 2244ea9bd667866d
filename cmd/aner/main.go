// Aner runs and checks Aner programs, offers a prompt, and describes the machine.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"aner-kernel/cmd/internal/runflags"
	"aner-kernel/cmd/internal/version"
	"aner-kernel/internal/editor/debug"
	"aner-kernel/internal/editor/lsp"
	"aner-kernel/internal/selfcheck"
	"aner-kernel/session"
)

const (
	exitOK          = 0
	exitFailed      = 1
	exitWrongCall   = 2
	exitInterrupted = 130
)

const usage = `Usage:
  aner [run] FILE [flags]   run a program
  aner check FILE           list a program's static errors, without running it
  aner [repl] [flags]       start a prompt
  aner lsp                  serve an editor as a language server, on standard input and output
  aner dap                  serve an editor's debugger, on standard input and output
  aner doctor               describe the devices, their compilers, the processor and the kernelspecs
  aner --version
  aner --binary

Flags:
`

// An invocation is a parsed command line.
type invocation struct {
	command string
	file    string
	options session.Options
}

func main() {
	selfcheck.Main()
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	call, help, err := parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "aner: %v\nRun \"aner --help\" for the commands and flags.\n", err)
		return exitWrongCall
	}
	t := newTerminal()
	status := exitOK
	switch call.command {
	case "help":
		t.print(help)
	case "version":
		t.print("Aner " + version.Number + "\n")
	case "binary":
		status = printOwnPath(t)
	case "lsp":
		if err := lsp.Serve(os.Stdin, os.Stdout, version.Number); err != nil {
			t.warn("aner: " + err.Error())
			status = exitFailed
		}
	case "dap":
		debug.Serve(os.Stdin, os.Stdout, launch)
	case "doctor":
		t.print(doctor())
	default:
		status = inSession(t, call)
	}
	if err := t.flush(); err != nil {
		t.warn("aner: cannot write the output: " + err.Error())
		return max(status, exitFailed)
	}
	return status
}

func printOwnPath(t *terminal) int {
	program, err := os.Executable()
	if err != nil {
		t.warn("aner: cannot find this program's own path: " + err.Error())
		return exitFailed
	}
	t.print(program + "\n")
	return exitOK
}

func inSession(t *terminal, call invocation) int {
	s, err := session.New(call.options)
	if err != nil {
		t.warn("aner: " + err.Error())
		return exitFailed
	}
	defer s.Close()
	if call.command == "repl" {
		return repl(t, s)
	}
	code, err := readProgram(call.file)
	if err != nil {
		t.warn("aner: " + err.Error())
		return exitWrongCall
	}
	cell := session.Cell{Code: code, File: call.file}
	if call.command == "check" {
		return check(t, s, cell)
	}
	return execute(t, s, cell, t.input)
}

func parse(args []string) (call invocation, help string, err error) {
	set := pflag.NewFlagSet("aner", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.SortFlags = false
	flags := runflags.Add(set)
	set.Bool("strict-declarations", false, "accepted, though declarations are always strict")
	set.Bool("stdio", false, "accepted, since some editors pass it to a language server")
	wantsVersion := set.Bool("version", false, "print the version")
	wantsBinary := set.Bool("binary", false, "print the path of this program")
	wantsHelp := set.BoolP("help", "h", false, "print this help")
	if err := set.Parse(args); err != nil {
		return call, "", err
	}
	switch {
	case *wantsHelp || set.Arg(0) == "help":
		return invocation{command: "help"}, usage + set.FlagUsages(), nil
	case *wantsVersion || set.Arg(0) == "version":
		return invocation{command: "version"}, "", nil
	case *wantsBinary:
		return invocation{command: "binary"}, "", nil
	}
	if call, err = parseOperands(set.Args()); err == nil {
		call.options, err = flags.Options()
	}
	return call, "", err
}

func parseOperands(words []string) (invocation, error) {
	call := invocation{command: "run"}
	commands := []string{"run", "check", "repl", "lsp", "dap", "doctor"}
	if len(words) == 0 {
		call.command = "repl"
	} else if slices.Contains(commands, words[0]) {
		call.command, words = words[0], words[1:]
	} else if _, err := os.Stat(words[0]); err != nil && words[0] != "" && !strings.ContainsAny(words[0], `./\`) {
		return call, fmt.Errorf("%q is neither a file nor one of the commands %s", words[0], strings.Join(commands, ", "))
	}
	if call.command == "run" || call.command == "check" {
		if len(words) == 0 || words[0] == "" {
			return call, errors.New(call.command + " needs a file")
		}
		call.file, words = words[0], words[1:]
	}
	if len(words) > 0 {
		return call, fmt.Errorf("unexpected argument %q", words[0])
	}
	return call, nil
}
