// Package pyenv finds the Python environment that pip put this program in, which need not be activated.
package pyenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"aner-kernel/kernelspec"
)

// Own is the virtual or conda environment that this program is installed in, or "".
func Own() string {
	program, err := os.Executable()
	if err != nil {
		return ""
	}
	prefix := filepath.Dir(filepath.Dir(program))
	for _, mark := range []string{"pyvenv.cfg", "conda-meta"} {
		if _, err := os.Stat(filepath.Join(prefix, mark)); err == nil {
			return prefix
		}
	}
	return ""
}

// Kernelspecs lists Aner's kernelspecs wherever Jupyter looks, and in this program's own environment.
func Kernelspecs() []kernelspec.Spec {
	path := kernelspec.SearchPath()
	if prefix := Own(); prefix != "" && !slices.Contains(path, kernelspec.PrefixDir(prefix)) {
		path = slices.Insert(path, 0, kernelspec.PrefixDir(prefix))
	}
	return kernelspec.List(path)
}

// Program gives what Jupyter starts for a kernelspec. For "python", as in the wheel's, that is its own interpreter.
func Program(spec kernelspec.Spec) string {
	if spec.Argv[0] == "python" {
		prefix := filepath.Join(spec.Dir, "..", "..", "..", "..") // of PREFIX/share/jupyter/kernels/NAME
		for _, folder := range []string{"bin", "Scripts", ""} {
			if python, err := exec.LookPath(filepath.Join(prefix, folder, "python")); err == nil {
				return python
			}
		}
	}
	return spec.Argv[0]
}
