// Package kernelspec installs, lists and removes the kernelspecs through which Jupyter finds the Aner kernel.
//
// Jupyter sees a kernel when its folder has a kernel.json. That file is written last, atomically, and removed first,
// so Jupyter never sees half a kernelspec. A file lock orders concurrent installs and removals.
package kernelspec

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"aner-kernel/internal/atomicfile"
)

const (
	language           = "aner"
	defaultDisplayName = "Aner"
	specFile           = "kernel.json"
	kernelsFolder      = "kernels"
	lockFile           = ".aner-kernel.lock"
)

//go:embed logos
var logos embed.FS

// A Spec is one kernelspec.
type Spec struct {
	// Name is what notebooks record and what clients ask for. It is "aner" if empty.
	Name string
	// DisplayName is what launchers show. It is "Aner" if empty.
	DisplayName string
	// Argv starts the kernel. Jupyter replaces "{connection_file}" in it.
	Argv []string
	// Dir is the kernelspec's own folder. Install ignores it.
	Dir string
}

// kernelJSON is the content of kernel.json.
type kernelJSON struct {
	Argv            []string       `json:"argv"`
	DisplayName     string         `json:"display_name"`
	Language        string         `json:"language"`
	InterruptMode   string         `json:"interrupt_mode"`
	ProtocolVersion string         `json:"kernel_protocol_version"`
	Metadata        map[string]any `json:"metadata"`
}

// Install writes a kernelspec into one of Jupyter's data folders and returns the kernelspec's folder.
// It replaces an Aner kernelspec of the same name, and refuses to replace another language's.
func Install(dataDir string, spec Spec) (string, error) {
	dir, err := specDir(dataDir, spec.Name)
	if err != nil {
		return "", err
	}
	if len(spec.Argv) == 0 {
		return "", errors.New("a kernelspec needs the command that starts the kernel")
	}
	if err := os.MkdirAll(dataDir, 0o755); err != nil {
		return "", err
	}
	return dir, whileLocked(dataDir, func() error {
		if err := refuseOtherLanguage(dir); err != nil {
			return err
		}
		return write(dir, spec)
	})
}

// Uninstall removes an Aner kernelspec and returns the folder that it had.
// If there is none of that name, the error matches fs.ErrNotExist.
func Uninstall(dataDir, name string) (string, error) {
	dir, err := specDir(dataDir, name)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(dir); err != nil {
		return dir, err
	}
	return dir, whileLocked(dataDir, func() error {
		if err := refuseOtherLanguage(dir); err != nil {
			return err
		}
		if err := os.Remove(filepath.Join(dir, specFile)); err != nil {
			return err
		}
		return os.RemoveAll(dir)
	})
}

// List returns the Aner kernelspecs in the given data folders, usually [SearchPath], in that order.
// Of two with one name, Jupyter uses the first.
func List(dataDirs []string) []Spec {
	var specs []Spec
	for _, dataDir := range dataDirs {
		entries, _ := os.ReadDir(filepath.Join(dataDir, kernelsFolder)) // most of the folders do not exist
		for _, entry := range entries {
			dir := filepath.Join(dataDir, kernelsFolder, entry.Name())
			if file, err := read(dir); err == nil && strings.EqualFold(file.Language, language) {
				name := strings.ToLower(entry.Name())
				specs = append(specs, Spec{Name: name, DisplayName: file.DisplayName, Argv: file.Argv, Dir: dir})
			}
		}
	}
	return specs
}

// specDir applies Jupyter's rule for names, in which letter case does not count.
func specDir(dataDir, name string) (string, error) {
	folder := strings.ToLower(cmp.Or(name, language))
	if strings.Trim(folder, "abcdefghijklmnopqrstuvwxyz0123456789._-") != "" || strings.Trim(folder, ".") == "" {
		return "", fmt.Errorf(`a kernel name is made of ASCII letters, digits, ".", "_" and "-", which %q is not; `+
			"the display name can be any text", name)
	}
	return filepath.Join(dataDir, kernelsFolder, folder), nil
}

func whileLocked(dataDir string, change func() error) error {
	lock := flock.New(filepath.Join(dataDir, lockFile), flock.SetPermissions(0o644))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(change(), lock.Unlock())
}

// refuseOtherLanguage lets a damaged kernelspec pass, since installing again is how to mend one.
func refuseOtherLanguage(dir string) error {
	if file, _ := read(dir); file.Language != "" && !strings.EqualFold(file.Language, language) {
		return fmt.Errorf("%s is a kernel for %s, not Aner, and was left as it is; use another name", dir, file.Language)
	}
	return nil
}

func read(dir string) (kernelJSON, error) {
	var file kernelJSON
	text, err := os.ReadFile(filepath.Join(dir, specFile))
	if err == nil {
		err = json.Unmarshal(text, &file)
	}
	return file, err
}

func write(dir string, spec Spec) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := writeLogos(dir); err != nil {
		return err
	}
	text, err := json.MarshalIndent(kernelJSON{
		Argv:            spec.Argv,
		DisplayName:     cmp.Or(spec.DisplayName, defaultDisplayName),
		Language:        language,
		InterruptMode:   "message",
		ProtocolVersion: "5.5",
		Metadata:        map[string]any{"debugger": true},
	}, "", "  ")
	if err != nil {
		return err
	}
	return replace(filepath.Join(dir, specFile), append(text, '\n'))
}

func writeLogos(dir string) error {
	return fs.WalkDir(logos, "logos", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		image, err := logos.ReadFile(path)
		if err != nil {
			return err
		}
		return replace(filepath.Join(dir, entry.Name()), image)
	})
}

func replace(path string, content []byte) error {
	return atomicfile.Replace(context.Background(), path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
