package main

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"aner-kernel/cmd/internal/pyenv"
	"aner-kernel/kernelspec"
)

// A location is the flags that say which kernelspec a command means.
type location struct {
	flags           *pflag.FlagSet
	user, sysPrefix bool
	prefix, name    string
}

func addLocation(flags *pflag.FlagSet) *location {
	l := &location{flags: flags}
	flags.BoolVar(&l.user, "user", false, "use your own Jupyter folder (the default)")
	flags.BoolVar(&l.sysPrefix, "sys-prefix", false, "use the current Python environment")
	flags.StringVar(&l.prefix, "prefix", "", "use `DIR`/share/jupyter")
	flags.StringVar(&l.name, "name", defaultName, "the kernelspec's `NAME`")
	return l
}

func (l *location) dataDir() (string, error) {
	hasPrefix := l.flags.Changed("prefix")
	switch {
	case l.user && l.sysPrefix, hasPrefix && (l.user || l.sysPrefix):
		return "", wrongCall{errors.New("give only one of --user, --sys-prefix and --prefix")}
	case hasPrefix && l.prefix == "", l.name == "":
		return "", wrongCall{errors.New("--prefix and --name must not be empty")}
	case hasPrefix:
		return filepath.Abs(kernelspec.PrefixDir(l.prefix))
	case l.sysPrefix:
		prefix := cmp.Or(pyenv.Own(), os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"))
		if prefix == "" {
			return pythonDataDir()
		}
		return kernelspec.PrefixDir(prefix), nil
	default:
		return kernelspec.UserDir()
	}
}

func pythonDataDir() (string, error) {
	for _, python := range []string{"python3", "python"} {
		prefix, err := exec.Command(python, "-X", "utf8", "-c", "import sys; print(sys.prefix)").Output()
		if err == nil {
			return kernelspec.PrefixDir(strings.TrimRight(string(prefix), "\r\n")), nil
		}
	}
	return "", errors.New("--sys-prefix found no active environment and no python on the PATH; " +
		"activate the environment, or name its folder with --prefix")
}
