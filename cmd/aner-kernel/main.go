// Command aner-kernel is the Jupyter kernel for Aner, and its installer.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/pflag"

	"aner-kernel/cmd/internal/version"
	"aner-kernel/internal/selfcheck"
)

const overview = `aner-kernel is the Jupyter kernel for Aner.

Usage:
  aner-kernel install [flags]      tell Jupyter about this kernel
  aner-kernel uninstall [flags]    remove it from Jupyter
  aner-kernel serve FILE [flags]   run on a connection file; Jupyter does this for you
  aner-kernel --version

Add --help to a command to see its flags.
`

const (
	exitFailed    = 1
	exitWrongCall = 2
)

// A wrongCall is a mistake in the command line.
type wrongCall struct{ error }

func main() {
	selfcheck.Main()
	if len(os.Args) < 2 {
		fmt.Fprint(os.Stderr, overview)
		os.Exit(exitWrongCall)
	}
	err := run(os.Args[1], os.Args[2:])
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return
	}
	fmt.Fprintln(os.Stderr, "aner-kernel:", err)
	if errors.Is(err, fs.ErrPermission) && os.Args[1] == "install" {
		fmt.Fprintln(os.Stderr, "Choose a folder that you may write to, with --user, --sys-prefix or --prefix.")
	}
	if _, ok := errors.AsType[wrongCall](err); ok {
		fmt.Fprintln(os.Stderr, "Run aner-kernel --help for the usage.")
		os.Exit(exitWrongCall)
	}
	os.Exit(exitFailed)
}

func run(command string, args []string) error {
	switch command {
	case "serve":
		return serve(args)
	case "install":
		return install(args)
	case "uninstall":
		return uninstall(args)
	case "--version", "version":
		fmt.Println("aner-kernel", version.Number)
	case "--help", "-h", "help":
		fmt.Print(overview)
	default:
		return wrongCall{fmt.Errorf("the command must be install, uninstall or serve, not %q", command)}
	}
	return nil
}

func newFlags(usage string) *pflag.FlagSet {
	flags := pflag.NewFlagSet(usage, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() { fmt.Printf("Usage: aner-kernel %s [flags]\n\n%s", usage, flags.FlagUsages()) }
	return flags
}

func parse(flags *pflag.FlagSet, args []string) error {
	err := flags.Parse(args)
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		return wrongCall{err}
	}
	return err
}

// parseOnlyFlags is parse for a command that takes no other argument.
func parseOnlyFlags(flags *pflag.FlagSet, args []string) error {
	err := parse(flags, args)
	if err == nil && flags.NArg() > 0 {
		return wrongCall{fmt.Errorf("%s takes only flags, not %q; a name goes after --name", flags.Name(), flags.Arg(0))}
	}
	return err
}
