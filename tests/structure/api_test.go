package structure

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/go/packages"
)

var update = flag.Bool("update", false, "rewrite api.txt")

const (
	apiFile   = "../../api.txt"
	apiHeader = `# The Go API that every later release keeps. Lines may be added, and never changed or removed.
# Signatures that name an internal type are no promise, and are left out.
# go test ./tests/structure -update rewrites this file.

`
)

func TestTheExportedAPIIsAsRecorded(t *testing.T) {
	var lines []string
	for _, p := range load(t, packages.NeedTypes, "./kernelspec", "./protocol", "./session", "./ml", "./nn", "./devices") {
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				lines = append(lines, describe(object)...)
			}
		}
	}
	got := apiHeader + strings.Join(slices.DeleteFunc(lines, namesInternalType), "\n") + "\n"
	if *update {
		if err := os.WriteFile(apiFile, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	recorded, err := os.ReadFile(apiFile)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(recorded), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("the API differs from api.txt (- recorded, + now); -update records additions:\n%s", diff)
	}
}

const internalMark = "INTERNAL"

func namesInternalType(line string) bool { return strings.Contains(line, internalMark) }

func qualify(p *types.Package) string {
	if strings.Contains(p.Path(), "/internal") {
		return internalMark
	}
	return p.Name()
}

// describe returns a line for an object, and for a type one more for each exported field and method.
func describe(object types.Object) []string {
	name := object.Pkg().Name() + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", name, types.TypeString(object.Type(), qualify), object.Val())}
	case *types.TypeName:
		return describeType(name, object.Type())
	}
	return []string{types.ObjectString(object, qualify)}
}

func describeType(name string, t types.Type) []string {
	var lines []string
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		lines = append(lines, "type "+name+" struct")
		for field := range underlying.Fields() {
			if field.Exported() {
				lines = append(lines, fmt.Sprintf("field %s.%s %s", name, field.Name(), fieldType(field)))
			}
		}
	case *types.Interface:
		lines = append(lines, "type "+name+" interface")
	default:
		lines = append(lines, "type "+name+" "+types.TypeString(underlying, qualify))
	}
	if !types.IsInterface(t) {
		t = types.NewPointer(t)
	}
	for method := range types.NewMethodSet(t).Methods() {
		if method.Obj().Exported() {
			signature := strings.TrimPrefix(types.TypeString(method.Type(), qualify), "func")
			lines = append(lines, fmt.Sprintf("method %s.%s%s", name, method.Obj().Name(), signature))
		}
	}
	return lines
}

// fieldType gives a field of an internal kind of string or number as that, since a caller can use it as one.
func fieldType(field *types.Var) string {
	text := types.TypeString(field.Type(), qualify)
	if basic, ok := field.Type().Underlying().(*types.Basic); ok && namesInternalType(text) {
		return basic.Name()
	}
	return text
}
