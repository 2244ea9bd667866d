package kernelspec

import (
	"errors"
	"fmt"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var argv = []string{"/opt/my tools/aner-kernel", "serve", "{connection_file}"}

func mustInstall(t *testing.T, dataDir string, spec Spec) string {
	t.Helper()
	dir, err := Install(dataDir, spec)
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func expectComplete(t *testing.T, dir string) {
	t.Helper()
	names, _ := fs.Glob(os.DirFS(dir), "*")
	if diff := cmp.Diff([]string{"kernel.json", "logo-32x32.png", "logo-64x64.png", "logo-svg.svg"}, names); diff != "" {
		t.Fatal(diff)
	}
	for _, size := range []int{32, 64} {
		file, err := os.Open(filepath.Join(dir, fmt.Sprintf("logo-%dx%d.png", size, size)))
		if err != nil {
			t.Fatal(err)
		}
		image, err := png.Decode(file)
		_ = file.Close()
		if err != nil || image.Bounds().Dx() != size || image.Bounds().Dy() != size {
			t.Fatalf("the %d pixel logo is wrong: %v", size, err)
		}
	}
}

func TestInstallListUninstall(t *testing.T) {
	dataDir := filepath.Join(t.TempDir(), "not", "there")
	dir := mustInstall(t, dataDir, Spec{Name: "Aner-GPU", DisplayName: "Aner (GPU)", Argv: argv})
	expectComplete(t, dir)
	want := []Spec{{"aner-gpu", "Aner (GPU)", argv, filepath.Join(dataDir, "kernels", "aner-gpu")}}
	if diff := cmp.Diff(want, List([]string{t.TempDir(), dataDir})); diff != "" {
		t.Error(diff)
	}
	if _, err := Uninstall(dataDir, "aner-GPU"); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is still there: %v", err)
	}
	if _, err := Uninstall(dataDir, "aner-gpu"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("removing it again gave %v", err)
	}
}

func TestConcurrentChangesLeaveOneWholeKernelspec(t *testing.T) {
	dataDir := t.TempDir()
	var changes sync.WaitGroup
	for i := range 10 {
		changes.Go(func() {
			if _, err := Uninstall(dataDir, ""); err != nil && !errors.Is(err, fs.ErrNotExist) {
				t.Error(err)
			}
			if _, err := Install(dataDir, Spec{DisplayName: strconv.Itoa(i), Argv: []string{strconv.Itoa(i)}}); err != nil {
				t.Error(err)
			}
		})
	}
	changes.Wait()
	specs := List([]string{dataDir})
	if len(specs) != 1 || specs[0].DisplayName != specs[0].Argv[0] {
		t.Fatalf("got %+v", specs)
	}
	expectComplete(t, specs[0].Dir)
}

func plant(t *testing.T, dataDir, name, content string) string {
	t.Helper()
	path := filepath.Join(dataDir, "kernels", name, "kernel.json")
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAnotherLanguagesKernelIsLeftAlone(t *testing.T) {
	dataDir := t.TempDir()
	const python = `{"language": "python"}`
	path := plant(t, dataDir, "python3", python)
	_, installErr := Install(dataDir, Spec{Name: "python3", Argv: argv})
	_, uninstallErr := Uninstall(dataDir, "python3")
	for _, err := range []error{installErr, uninstallErr} {
		if err == nil || !strings.Contains(err.Error(), "a kernel for python") {
			t.Errorf("got %v", err)
		}
	}
	if text, _ := os.ReadFile(path); string(text) != python || len(List([]string{dataDir})) != 0 {
		t.Errorf("the file now holds %q, or was listed", text)
	}
}

func TestInstallMendsADamagedKernelspec(t *testing.T) {
	dataDir := t.TempDir()
	plant(t, dataDir, "aner", `{"argv": [`)
	expectComplete(t, mustInstall(t, dataDir, Spec{Argv: argv}))
	if len(List([]string{dataDir})) != 1 {
		t.Error("the kernelspec is still unreadable")
	}
}

func TestNamesThatJupyterRefusesOrThatLeaveTheFolder(t *testing.T) {
	for _, name := range []string{"my kernel", ".", "..", "../aner", `a\b`, "ané"} {
		_, installErr := Install(t.TempDir(), Spec{Name: name, Argv: argv})
		_, uninstallErr := Uninstall(t.TempDir(), name)
		for _, err := range []error{installErr, uninstallErr} {
			if err == nil || !strings.Contains(err.Error(), "a kernel name is made of") {
				t.Errorf("%q: got %v", name, err)
			}
		}
	}
}
