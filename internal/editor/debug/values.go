package debug

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
	"aner-kernel/internal/tensor"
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
	v.retained, v.lastListed[name] = append(v.retained, value.Retain()), value
	return shown
}

// preview reads no tensor's elements, so that listing variables is quick whatever they hold.
func preview(c *builtin.Call, value builtin.Value) string {
	text, err := c.PreviewWith(value, previewBytes, func(inner builtin.Value) (string, error) {
		if inner.Type().Kind() != builtin.HostKind {
			return c.Text(inner)
		}
		s := host.Summarise(c, inner)
		words := []string{inner.Type().Name, s.Shape, s.DType, s.Device, s.Value}
		return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " "), nil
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
				name := builtin.Quote(render.Shorten(key, previewBytes))
				parts = append(parts, part{name, "[" + builtin.Quote(key) + "]", item})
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
	case value.Type().Kind() == builtin.HostKind && len(facts(host.Summarise(c, value))) > 0:
		return func(c *builtin.Call) []dap.Variable { return v.hostDetails(c, value) }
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
			listed = append(listed, v.variable(c, p.name, inner, p.value))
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
		listed = append(listed, dap.Variable{
			Name: fmt.Sprintf("%d..%d", from, to), Value: render.Count(to-from, "item"), VariablesReference: v.refer(list),
		})
	}
	return listed
}

func facts(s host.Summary) []dap.Variable {
	all := []dap.Variable{
		{Name: "shape", Value: s.Shape}, {Name: "dtype", Value: s.DType}, {Name: "device", Value: s.Device},
		{Name: "bytes", Value: s.Bytes},
	}
	return slices.DeleteFunc(all, func(fact dap.Variable) bool { return fact.Value == "" })
}

func (v *view) hostDetails(c *builtin.Call, value builtin.Value) []dap.Variable {
	listed := facts(host.Summarise(c, value))
	t, isTensor := value.Object().(*tensor.Tensor)
	if !isTensor {
		return listed
	}
	least, greatest, err := host.Range(host.NN(c), t)
	if err != nil {
		return append(listed, dap.Variable{Name: "range", Value: "unreadable: " + err.Error()})
	}
	rows := func(c *builtin.Call) []dap.Variable { return rowsOf(c, value) }
	return append(listed,
		dap.Variable{Name: "range", Value: render.Digits(least, 6) + " to " + render.Digits(greatest, 6)},
		dap.Variable{Name: "values", Value: render.Ellipsis, VariablesReference: v.refer(rows)})
}

// rowsOf gives a tensor's table, a line for each row.
func rowsOf(c *builtin.Call, value builtin.Value) (listed []dap.Variable) {
	shown, err := host.View(c, value)
	if err != nil {
		return []dap.Variable{{Name: "unreadable", Value: err.Error()}}
	}
	for _, block := range shown {
		switch block := block.(type) {
		case render.Paragraph:
			listed = append(listed, dap.Variable{Name: "0", Value: string(block)})
		case render.Table:
			for _, row := range block.Rows {
				listed = append(listed, dap.Variable{Name: row[0], Value: strings.Join(row[1:], ", ")})
			}
		}
	}
	return listed
}
