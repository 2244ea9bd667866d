package kernelspec

import (
	"path/filepath"
	"strings"
	"testing"
)

func systemWith(os, settings string) system {
	variables := map[string]string{}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		variables[name] = value
	}
	return system{os: os, home: "/home", lookup: func(name string) (string, bool) {
		value, ok := variables[name]
		return value, ok
	}}
}

func TestUserDirFollowsJupyter(t *testing.T) {
	for _, c := range []struct{ os, settings, want string }{
		{"linux", "", "/home/.local/share/jupyter"},
		{"linux", "XDG_DATA_HOME=/xdg", "/xdg/jupyter"},
		{"linux", "XDG_DATA_HOME=/xdg JUPYTER_DATA_DIR=/data", "/data"},
		{"darwin", "XDG_DATA_HOME=/xdg", "/home/Library/Jupyter"},
		{"darwin", "JUPYTER_PLATFORM_DIRS=1", "/home/Library/Application Support/Jupyter"},
		{"darwin", "JUPYTER_PLATFORM_DIRS=Off", "/home/Library/Jupyter"},
		{"windows", "APPDATA=/roaming", "/roaming/jupyter"},
		{"windows", "APPDATA=/roaming LOCALAPPDATA=/local JUPYTER_PLATFORM_DIRS=1", "/local/Jupyter"},
		{"windows", "JUPYTER_CONFIG_DIR=/config", "/config/data"},
		{"windows", "", "/home/.jupyter/data"},
	} {
		if got, err := systemWith(c.os, c.settings).userDir(); err != nil || filepath.ToSlash(got) != c.want {
			t.Errorf("%s with %q: got %s, %v; want %s", c.os, c.settings, got, err, c.want)
		}
	}
}

func TestUnknownHomeNamesTheFix(t *testing.T) {
	homeless := systemWith("linux", "")
	homeless.home = ""
	if _, err := homeless.userDir(); err == nil || !strings.Contains(err.Error(), "JUPYTER_DATA_DIR") {
		t.Errorf("got %v", err)
	}
}

func TestSearchPathOrder(t *testing.T) {
	const shared = " /usr/local/share/jupyter /usr/share/jupyter"
	for _, c := range []struct{ os, settings, want string }{
		{"linux", "JUPYTER_PATH=/first/", "/first /user" + shared},
		{"linux", "JUPYTER_PATH=/user", "/user" + shared},
		{"linux", "VIRTUAL_ENV=/env", "/env/share/jupyter /user" + shared},
		{"linux", "VIRTUAL_ENV=/env JUPYTER_PREFER_ENV_PATH=0", "/user /env/share/jupyter" + shared},
		{"darwin", "CONDA_PREFIX=/conda CONDA_DEFAULT_ENV=base", "/user /conda/share/jupyter" + shared},
		{"darwin", "CONDA_PREFIX=/conda CONDA_DEFAULT_ENV=work", "/conda/share/jupyter /user" + shared},
		{"windows", "PROGRAMDATA=/all", "/user"},
		{"windows", "PROGRAMDATA=/all JUPYTER_USE_PROGRAMDATA=1", "/user /all/jupyter"},
	} {
		path := systemWith(c.os, c.settings+" JUPYTER_DATA_DIR=/user").searchPath()
		if got := filepath.ToSlash(strings.Join(path, " ")); got != c.want {
			t.Errorf("%s with %q: got %s, want %s", c.os, c.settings, got, c.want)
		}
	}
}
