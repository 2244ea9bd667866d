// Package structure tests the shape of the codebase: which way imports point, and what the Go API promises.
package structure

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "aner-kernel"

// mayImport lists the other parts that each part imports. A package belongs to the longest part that its path begins
// with, after any "internal/". The other internal packages are the ground floor.
var mayImport = map[string]string{
	"cmd":        "kernelspec protocol session editor/debug editor/lsp render nn tensor profiles devices hardware ground",
	"kernelspec": "ground",
	"protocol":   "",
	"editor/lsp": "stdlib lang ground",

	"session":      "editor/debug stdlib stdlib/host render lang tensor devices ground",
	"editor/debug": "stdlib/host render lang tensor ground",
	"stdlib":       "stdlib/host render numerics lang learn dataset frame training tensor profiles devices ground",
	"stdlib/host":  "render lang tensor profiles devices ground",
	"render":       "numerics learn frame training tensor ground",
	"numerics":     "tensor devices ground",
	"frame":        "ground",
	"lang":         "ground",

	"ml":                "learn dataset frame nn training tensor devices",
	"learn":             "dataset frame training tensor profiles devices ground",
	"dataset":           "frame tensor ground",
	"nn":                "training tensor devices",
	"training":          "tensor devices ground",
	"tensor":            "profiles devices ground",
	"tensor/tensortest": "tensor backend/cpu devices ground",
	"profiles":          "devices hardware ground",
	"devices":           "hardware ground",
	"hardware":          "backend/cpu backend/cuda backend/mps ground",
	"backend/cpu":       "ground",
	"backend/cuda":      "backend/gpu ground",
	"backend/mps":       "backend/gpu ground",
	"backend/gpu":       "ground",
	"ground":            "",

	"tests":         "nn tensor profiles devices ground",
	"tests/kernels": "stdlib lang ground",
}

func load(t *testing.T, mode packages.LoadMode, patterns ...string) []*packages.Package {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | mode, Dir: "../.."}, patterns...)
	if err != nil || len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("cannot load %v: %v", patterns, err)
	}
	return loaded
}

// partOf returns the part that a package of this module belongs to, or "" if there is none.
func partOf(path string) (longest string) {
	path, ours := strings.CutPrefix(path+"/", module+"/")
	path, internal := strings.CutPrefix(path, "internal/")
	for part := range mayImport {
		if ours && strings.HasPrefix(path, part+"/") && len(part) > len(longest) {
			longest = part
		}
	}
	if ours && internal && longest == "" {
		return "ground"
	}
	return longest
}

func TestImportsPointDown(t *testing.T) {
	used := map[[2]string]bool{}
	for _, p := range load(t, packages.NeedImports, "./...") {
		from := partOf(p.PkgPath)
		if from == "" {
			t.Errorf("%s has no place in the table of imports", p.PkgPath)
		}
		for path := range p.Imports {
			to := partOf(path)
			if to != "" && to != from && !slices.Contains(strings.Fields(mayImport[from]), to) {
				t.Errorf("%s imports %s, but %s may import only: %s", p.PkgPath, path, from, mayImport[from])
			}
			used[[2]string{from, to}] = true
		}
	}
	if runtime.GOOS != "linux" {
		return // only there is every back end built
	}
	for from, parts := range mayImport {
		for to := range strings.FieldsSeq(parts) {
			if !used[[2]string{from, to}] {
				t.Errorf("%s no longer imports %s; take that out of the table", from, to)
			}
		}
	}
}
