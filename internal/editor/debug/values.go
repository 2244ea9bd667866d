package debug

import (
	"fmt"
	"strconv"

	"github.com/google/go-dap"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
)

const (
	// A longer container opens into ranges, in every client, whether or not that can ask for pages.
	maxItems = 100
	// previewBytes is how much of a value's text stands beside its name.
	previewBytes = 120
)

// variable describes a borrowed value. The path is an expression that gives it, or is empty.
func (v *view) variable(c *builtin.Call, name, path string, value builtin.Value) dap.Variable {
	shown := dap.Variable{Name: name, EvaluateName: path, Value: preview(c, value)}
	if v.client.ID != jupyterLab { // whose tree shows a type in place of the value, unless that type is Python's
		shown.Type = value.Type().Name
	}
	if list := v.inside(c, path, value); list != nil {
		shown.VariablesReference = v.refer(list)
	}
	v.retained, v.lastListed[name] = append(v.retained, value.Retain()), listing{path, value}
	return shown
}

// preview reads no tensor's elements, so that listing variables is quick whatever they hold.
func preview(c *builtin.Call, value builtin.Value) string {
	text, err := c.PreviewWith(value, previewBytes, func(inner builtin.Value) (string, error) {
		if inner.Type().Kind() != builtin.HostKind {
			return c.Text(inner)
		}
		return summaryLine(c, inner), nil
	})
	if err != nil {
		return "unreadable: " + err.Error()
	}
	return text
}

// A part is a borrowed value in a container.
type part struct {
	name   string
	suffix string // after an expression for the container, to give it; empty if none does
	value  builtin.Value
}

func countParts(value builtin.Value) int {
	switch value.Type().Kind() {
	case builtin.ListKind:
		return value.List().Len()
	case builtin.DictionaryKind:
		return value.Dictionary().Len()
	case builtin.ResultKind:
		return 1
	}
	return len(value.Parts())
}

// partsOf gives those from start up to end that a container has.
func partsOf(value builtin.Value, start, end int) (parts []part) {
	t := value.Type()
	if t.Kind() == builtin.DictionaryKind {
		i := 0
		for key, item := range value.Dictionary().All() {
			if i++; i > end {
				break
			} else if i > start {
				short := render.Shorten(key, previewBytes)
				p := part{name: builtin.Quote(short), value: item}
				if short == key {
					p.suffix = "[" + p.name + "]"
				}
				parts = append(parts, p)
			}
		}
		return parts
	}
	for i := start; i < min(end, countParts(value)); i++ {
		switch name := strconv.Itoa(i); t.Kind() {
		case builtin.ListKind:
			parts = append(parts, part{name, "[" + name + "]", value.List().Items().At(i)})
		case builtin.TupleKind:
			parts = append(parts, part{name, "." + name, value.Parts()[i]})
		case builtin.StructKind:
			name = t.Fields()[i]
			parts = append(parts, part{name, "." + name, value.Parts()[i]})
		case builtin.ResultKind:
			if name = "error"; value.Result().OK {
				name = "value"
			}
			parts = append(parts, part{name: name, value: value.Result().Value})
		}
	}
	return parts
}

// inside gives what a value opens into, or nil if it does not open.
func (v *view) inside(c *builtin.Call, path string, value builtin.Value) lister {
	switch {
	case value.Type().Kind() == builtin.HostKind && hasDetails(c, value):
		return func(c *builtin.Call) []dap.Variable { return v.details(c, value) }
	case countParts(value) > 0:
		return func(c *builtin.Call) []dap.Variable { return v.parts(c, path, value, 0, countParts(value)) }
	}
	return nil
}

func (v *view) parts(c *builtin.Call, path string, container builtin.Value, start, end int) (listed []dap.Variable) {
	if end-start <= maxItems {
		for _, p := range partsOf(container, start, end) {
			inner := path + p.suffix
			if path == "" || p.suffix == "" {
				inner = ""
			}
			listed = append(listed, v.variable(c, v.distinctName(p.name, inner), inner, p.value))
		}
		return listed
	}
	size := maxItems
	for (end-start-1)/size >= maxItems {
		size *= maxItems
	}
	for from := start; from < end; from += size {
		to := min(from+size, end)
		list := func(c *builtin.Call) []dap.Variable { return v.parts(c, path, container, from, to) }
		name, count := fmt.Sprintf("%d..%d", from, to), render.Count(to-from, "item")
		listed = append(listed, dap.Variable{Name: name, Value: count, VariablesReference: v.refer(list)})
	}
	return listed
}
