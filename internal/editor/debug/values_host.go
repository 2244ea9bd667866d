package debug

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
	"aner-kernel/internal/tensor"
)

// summaryLine says what a value of a host type is, without reading a tensor's elements.
func summaryLine(c *builtin.Call, value builtin.Value) string {
	s, name := host.Summarise(c, value), value.Type().Name
	if strings.HasPrefix(s.Value, name+" ") {
		return s.Value
	}
	if s.Value == s.DType+" on "+s.Device {
		s.Value = ""
	}
	words := []string{name, s.Shape, s.DType, s.Device, s.Value}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func facts(s host.Summary) []dap.Variable {
	all := []dap.Variable{
		{Name: "shape", Value: s.Shape}, {Name: "dtype", Value: s.DType}, {Name: "device", Value: s.Device},
		{Name: "bytes", Value: s.Bytes},
	}
	return slices.DeleteFunc(all, func(fact dap.Variable) bool { return fact.Value == "" })
}

// hasDetails reports whether there is more to a value of a host type than its line.
func hasDetails(c *builtin.Call, value builtin.Value) bool {
	if len(facts(host.Summarise(c, value))) > 0 {
		return true
	}
	shown, _ := host.View(c, value)
	return len(shown) > 1
}

// details keeps a tensor's table one step further away, behind its range.
func (v *view) details(c *builtin.Call, value builtin.Value) []dap.Variable {
	listed := facts(host.Summarise(c, value))
	t, isTensor := value.Object().(*tensor.Tensor)
	if !isTensor {
		return append(listed, viewLines(c, value)...)
	}
	least, greatest, err := host.Range(host.NN(c), t)
	if err != nil {
		return append(listed, dap.Variable{Name: "unreadable", Value: err.Error()})
	}
	rows := func(c *builtin.Call) []dap.Variable { return viewLines(c, value) }
	return append(listed,
		dap.Variable{Name: "range", Value: render.Digits(least, 6) + " to " + render.Digits(greatest, 6)},
		dap.Variable{Name: "values", Value: render.Ellipsis, VariablesReference: v.refer(rows)})
}

// viewLines gives the tables and the text that a cell would show of a value, as variables.
func viewLines(c *builtin.Call, value builtin.Value) []dap.Variable {
	shown, err := host.View(c, value)
	if err != nil {
		return []dap.Variable{{Name: "unreadable", Value: err.Error()}}
	}
	return blockLines(shown)
}

func blockLines(blocks []render.Block) (listed []dap.Variable) {
	add := func(name string, cells ...string) {
		listed = append(listed, dap.Variable{Name: name, Value: strings.Join(cells, ", ")})
	}
	for _, block := range blocks {
		switch block := block.(type) {
		case render.View:
			listed = append(listed, blockLines(block)...)
		case render.Row:
			listed = append(listed, blockLines(block)...)
		case render.Paragraph:
			add("value", string(block))
		case render.Code:
			add("value", string(block))
		case render.Fields:
			for _, field := range block {
				add(field.Name, field.Value)
			}
		case render.Table:
			var heads []string
			for _, column := range block.Columns[1:] {
				heads = append(heads, column.Name)
			}
			add(cmp.Or(block.Columns[0].Name, "columns"), heads...)
			for _, row := range block.Rows {
				add(row[0], row[1:]...)
			}
		}
	}
	return listed
}
