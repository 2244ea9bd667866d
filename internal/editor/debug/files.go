package debug

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/go-dap"

	"aner-kernel/internal/lang"
)

// A file is a file or a cell that a client has heard or spoken of.
type file struct {
	path        string // as the client knows it
	text        string // empty if that is not known
	breakpoints []dap.SourceBreakpoint
}

// A breakpoint is on the line under which it is listed.
type breakpoint struct{ key, condition string }

// keyOf tells one source from another. A cell's key is the path that clients compute from its text.
func keyOf(src *lang.Source) string {
	if src.Name != "" {
		return cmp.Or(src.Path, src.Name)
	}
	return cellPath(cmp.Or(src.Written, src.Text))
}

// keyOfPath gives the key of what a client's path names.
func keyOfPath(path string) string {
	if strings.HasPrefix(path, cellPrefix) {
		return path
	}
	if resolved, err := lang.RealPath(path); err == nil {
		return resolved
	}
	return path
}

func (d *Debugger) file(key string) *file {
	if d.files[key] == nil {
		d.files[key] = &file{path: key}
	}
	return d.files[key]
}

// describe names a source to the client, which may then ask for its text.
func (d *Debugger) describe(src *lang.Source) *dap.Source {
	f := d.file(keyOf(src))
	if f.text = cmp.Or(src.Written, src.Text); src.Name == "" {
		return &dap.Source{Name: fmt.Sprintf("cell %d", src.Cell), Path: f.path}
	}
	return &dap.Source{Name: filepath.Base(f.path), Path: f.path}
}

// toClient converts a number that counts from 1.
func toClient(number int, startsAt1 bool) int {
	if startsAt1 {
		return number
	}
	return number - 1
}

func (d *Debugger) setBreakpoints(_ context.Context, a dap.SetBreakpointsArguments) (any, error) {
	if a.Source.Path == "" {
		return nil, errors.New("the source has no path")
	}
	key := keyOfPath(a.Source.Path)
	f := d.file(key)
	text := f.text
	if !strings.HasPrefix(key, cellPrefix) {
		_, text, _ = lang.ReadSource(key) // a file that is not there yet keeps its lines as they are
	}
	f.path, f.breakpoints = a.Source.Path, nil
	stops, base := outline(text), toClient(0, d.client.LinesStartAt1)
	answers := make([]dap.Breakpoint, len(a.Breakpoints))
	for i, wanted := range a.Breakpoints {
		line, err := stops.lineFor(wanted.Line - base)
		if wanted.LogMessage != "" || wanted.HitCondition != "" {
			err = errors.New("a breakpoint cannot log a message or count hits; it can have a condition")
		}
		answers[i] = dap.Breakpoint{Verified: err == nil, Source: &dap.Source{Path: f.path}, Line: wanted.Line}
		if err != nil {
			answers[i].Message = err.Error()
			continue
		}
		answers[i].Line = line + base
		f.breakpoints = append(f.breakpoints, dap.SourceBreakpoint{Line: line, Condition: wanted.Condition})
	}
	d.armBreakpoints()
	return dap.SetBreakpointsResponseBody{Breakpoints: answers}, nil
}

// armBreakpoints hands the breakpoints to the program, which may be running.
func (d *Debugger) armBreakpoints() {
	byLine := map[int][]breakpoint{}
	for key, f := range d.files {
		conditions := map[int]string{}
		for _, b := range f.breakpoints {
			earlier, shared := conditions[b.Line]
			switch text := strings.TrimSpace(b.Condition); {
			case !shared:
				conditions[b.Line] = text
			case earlier == "" || text == "":
				conditions[b.Line] = ""
			default:
				conditions[b.Line] = "(" + earlier + "\n) || (" + text + "\n)"
			}
		}
		for line, text := range conditions {
			byLine[line] = append(byLine[line], breakpoint{key, text})
		}
	}
	if d.breakpoints.Store(&byLine); len(byLine) == 0 {
		d.breakpoints.Store(nil)
	}
}

// source gives only what the program has run or a client has sent. It reads no file.
func (d *Debugger) source(_ context.Context, a dap.SourceArguments) (any, error) {
	if a.Source != nil {
		if f := d.files[keyOfPath(a.Source.Path)]; f != nil && f.text != "" {
			return dap.SourceResponseBody{Content: f.text, MimeType: highlightedAs}, nil
		}
	}
	return nil, errors.New("the debugger has no text for that source")
}

func (d *Debugger) modules(context.Context, json.RawMessage) (any, error) {
	if v, err := d.look(); err == nil {
		d.imported = []dap.Module{}
		for i, src := range v.target.Machine.Modules() {
			described := d.describe(src)
			d.imported = append(d.imported, dap.Module{Id: i + 1, Name: described.Name, Path: described.Path})
		}
	}
	return dap.ModulesResponseBody{Modules: append([]dap.Module{}, d.imported...), TotalModules: len(d.imported)}, nil
}
