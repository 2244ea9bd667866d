package stdlib

import (
	"fmt"
	"slices"
	"strings"

	"aner-kernel/internal/input"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
)

// A module's String parameter is a setting, such as a device or a path, unless it has one of these names.
var (
	freeTextParams = []string{
		"a", "b", "class", "label", "missing_token", "name", "new", "old", "positive", "target", "text", "title", "x", "y",
	}
	pathParams = []string{"checkpoint", "folder", "path"}
)

// guardSettings makes every builtin of the named modules expand ~ in a path, and refuse a setting that is too long to
// be one before it spends time and memory on quoting it.
func guardSettings(library *builtin.Library) {
	for _, module := range library.ModuleNames() {
		guarded := map[*builtin.Record]bool{}
		for _, signature := range library.Module(module).Signatures {
			if record := signature.Record; hasSetting(signature) && !guarded[record] {
				record.Run, guarded[record] = withPreparedSettings(record.Run), true
			}
		}
	}
}

func withPreparedSettings(run builtin.Func) builtin.Func {
	return func(c *builtin.Call) (builtin.Value, error) {
		if err := prepareSettings(c.Signature, c.Args); err != nil {
			return builtin.Value{}, err
		}
		return run(c)
	}
}

func hasSetting(s *builtin.Signature) bool { return slices.ContainsFunc(s.Params, isSetting) }

func isSetting(p builtin.Param) bool {
	return p.Types[0] == builtin.StringType && !p.Variadic && !slices.Contains(freeTextParams, p.Name)
}

func prepareSettings(s *builtin.Signature, args []builtin.Value) error {
	for i, param := range s.Params {
		if !isSetting(param) {
			continue
		}
		text := args[i].Str()
		if len(text) > input.LongestPath {
			return fmt.Errorf("the %s of %s cannot be a text of %s: %s",
				param.Name, s.QualifiedName(), memory.Format(int64(len(text))), report.Quote(text))
		}
		if slices.Contains(pathParams, param.Name) && strings.HasPrefix(text, "~") {
			path, err := input.ExpandHome(text)
			if err != nil {
				return err
			}
			args[i] = builtin.String(path)
		}
	}
	return nil
}
