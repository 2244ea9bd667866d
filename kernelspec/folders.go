package kernelspec

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// UserDir returns the current user's Jupyter data folder, which JUPYTER_DATA_DIR overrides.
func UserDir() (string, error) { return thisSystem().userDir() }

// PrefixDir returns the Jupyter data folder of an installation prefix, such as a Python environment.
func PrefixDir(prefix string) string { return filepath.Join(prefix, "share", "jupyter") }

// SearchPath returns the data folders in which Jupyter looks for kernels, the preferred first: those in
// JUPYTER_PATH, the active Python environment's, the user's and the system's.
func SearchPath() []string { return thisSystem().searchPath() }

// A system is what decides where Jupyter's folders are. The rules are those of jupyter_core.paths.
type system struct {
	os     string
	home   string // empty if unknown
	lookup func(variable string) (string, bool)
}

func thisSystem() system {
	home, _ := os.UserHomeDir()
	return system{os: runtime.GOOS, home: home, lookup: os.LookupEnv}
}

func (s system) env(variable string) string {
	value, _ := s.lookup(variable)
	return value
}

func (s system) isOn(variable string, whenUnset bool) bool {
	value, isSet := s.lookup(variable)
	if !isSet {
		return whenUnset
	}
	return !slices.Contains([]string{"no", "n", "false", "off", "0", "0.0"}, strings.ToLower(value))
}

func (s system) userDir() (string, error) {
	if dir := s.env("JUPYTER_DATA_DIR"); dir != "" {
		return dir, nil
	}
	variable, withinVariable, withinHome := s.userDirRule()
	if base := s.env(variable); base != "" {
		return filepath.Join(base, withinVariable), nil
	}
	if s.home == "" {
		return "", errors.New("the home folder is unknown; set JUPYTER_DATA_DIR to Jupyter's data folder")
	}
	return filepath.Join(s.home, withinHome), nil
}

// userDirRule places the folder within a variable's folder if that is set, and otherwise within the home folder.
func (s system) userDirRule() (variable, withinVariable, withinHome string) {
	platformDirs := s.isOn("JUPYTER_PLATFORM_DIRS", false)
	switch {
	case s.os == "darwin" && platformDirs:
		return "XDG_DATA_HOME", "Jupyter", "Library/Application Support/Jupyter"
	case s.os == "darwin":
		return "", "", "Library/Jupyter"
	case s.os == "windows" && platformDirs:
		return "LOCALAPPDATA", "Jupyter", "AppData/Local/Jupyter"
	case s.os == "windows" && s.env("APPDATA") != "":
		return "APPDATA", "jupyter", ""
	case s.os == "windows":
		return "JUPYTER_CONFIG_DIR", "data", ".jupyter/data"
	default:
		return "XDG_DATA_HOME", "jupyter", ".local/share/jupyter"
	}
}

func (s system) searchPath() []string {
	var environment string
	if prefix := cmp.Or(s.env("VIRTUAL_ENV"), s.env("CONDA_PREFIX")); prefix != "" {
		environment = PrefixDir(prefix)
	}
	user, _ := s.userDir()
	personal := []string{user, environment}
	isolated := s.env("VIRTUAL_ENV") != "" || cmp.Or(s.env("CONDA_DEFAULT_ENV"), "base") != "base"
	if s.isOn("JUPYTER_PREFER_ENV_PATH", isolated) {
		slices.Reverse(personal)
	}

	var path []string
	for _, dir := range slices.Concat(filepath.SplitList(s.env("JUPYTER_PATH")), personal, s.sharedDirs()) {
		if dir != "" && !slices.Contains(path, filepath.Clean(dir)) {
			path = append(path, filepath.Clean(dir))
		}
	}
	return path
}

func (s system) sharedDirs() []string {
	if s.os != "windows" {
		return []string{"/usr/local/share/jupyter", "/usr/share/jupyter"}
	}
	if shared := s.env("PROGRAMDATA"); shared != "" && s.isOn("JUPYTER_USE_PROGRAMDATA", false) {
		return []string{filepath.Join(shared, "jupyter")}
	}
	return nil
}
