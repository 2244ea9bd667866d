package json

import (
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/report"
	"aner-kernel/internal/stdlib/host"
)

const maxIndent = 100

// A style is the white space of a text.
type style struct{ lineBreak, indent, colon string }

var compact = style{colon: ":"}

func indented(spaces int) (style, error) {
	if spaces < 0 || spaces > maxIndent {
		return style{}, fmt.Errorf("json.format: indent must be from 0 to %d, but is %d", maxIndent, spaces)
	}
	return style{"\n", strings.Repeat(" ", spaces), ": "}, nil
}

func format(c *builtin.Call, v builtin.Value, s style) (builtin.Value, error) {
	w := writer{Builder: c.NewBuilder(), style: s, call: c, open: map[any]bool{}}
	if err := w.value(v); err != nil {
		return builtin.Value{}, err
	}
	return w.Finish()
}

type writer struct {
	*builtin.Builder
	style
	call *builtin.Call
	path []step       // to the value that is being written
	open map[any]bool // the containers on the path
}

// A step leads from a container to one of its items.
type step struct {
	from  builtin.Kind
	index int
	key   string
}

func (w *writer) value(v builtin.Value) error {
	switch t := v.Type(); t.Kind() {
	case builtin.UnitKind:
		w.Write("null")
	case builtin.BoolKind:
		w.Write(strconv.FormatBool(v.Bool()))
	case builtin.IntKind:
		w.Write(strconv.FormatInt(v.Int(), 10))
	case builtin.FloatKind:
		return w.float(v.Float())
	case builtin.StringKind:
		w.quoted(v.Str())
	case builtin.ListKind:
		return w.container(v, "[", "]", named(nil, v.List().Items()))
	case builtin.TupleKind:
		return w.container(v, "[", "]", named(nil, builtin.ItemsOf(v.Parts())))
	case builtin.DictionaryKind:
		return w.container(v, "{", "}", v.Dictionary().All())
	case builtin.StructKind:
		return w.container(v, "{", "}", named(t.Fields(), builtin.ItemsOf(v.Parts())))
	default:
		return w.other(v)
	}
	return w.Err()
}

func (w *writer) float(x float64) error {
	text := builtin.FormatFloat(x)
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return w.refuse("is " + text + ", and JSON has only finite numbers")
	}
	if w.Write(text); !strings.ContainsAny(text, ".e") {
		w.Write(".0")
	}
	return w.Err()
}

func (w *writer) other(v builtin.Value) error {
	switch t := v.Type(); {
	case t == host.DateType || t == host.TimeType:
		text, err := w.call.Text(v)
		w.quoted(text)
		return err
	case t == host.TensorType || t == host.ArrayType:
		return w.refuse("is " + t.WithArticle() + "; .to_list() gives its numbers")
	case t.Kind() == builtin.FunctionKind:
		return w.refuse("is a function, which JSON cannot hold")
	default:
		return w.refuse("is " + t.WithArticle() + ", which JSON cannot hold")
	}
}

func (w *writer) quoted(s string) {
	w.Write(`"`)
	for chunk := range builtin.Chunks(s) {
		if w.Write(escaper.Replace(chunk)); w.Err() != nil {
			return
		}
	}
	w.Write(`"`)
}

// named pairs values with their names, or with "" if names is nil.
func named(names []string, values *builtin.Items) iter.Seq2[string, builtin.Value] {
	return func(yield func(string, builtin.Value) bool) {
		for i, name := 0, ""; i < values.Len(); i++ {
			if names != nil {
				name = names[i]
			}
			if !yield(name, values.At(i)) {
				return
			}
		}
	}
}

func (w *writer) container(v builtin.Value, opening, closing string, items iter.Seq2[string, builtin.Value]) error {
	depth, count := len(w.path), 0
	if w.open[v.Object()] {
		return w.refuse("is " + v.Type().WithArticle() + " that holds itself")
	}
	if depth == builtin.MaxDepth {
		return fmt.Errorf("cannot write JSON: %s", tooDeep)
	}
	w.open[v.Object()] = true
	w.Write(opening)
	for key, item := range items {
		if count > 0 {
			w.Write(",")
		}
		if w.startLine(depth + 1); opening == "{" {
			w.quoted(key)
			w.Write(w.colon)
		}
		w.path = append(w.path[:depth], step{v.Type().Kind(), count, key})
		if err := w.value(item); err != nil {
			return err
		}
		count++
	}
	if count > 0 {
		w.startLine(depth)
	}
	w.Write(closing)
	w.path = w.path[:depth]
	delete(w.open, v.Object())
	return w.Err()
}

func (w *writer) startLine(depth int) {
	if w.lineBreak != "" {
		w.Write(w.lineBreak)
		w.Write(strings.Repeat(w.indent, depth))
	}
}

// refuse names the value that is being written as a program would reach it.
func (w *writer) refuse(problem string) error {
	var path strings.Builder
	for _, s := range w.path {
		switch s.from {
		case builtin.ListKind:
			fmt.Fprintf(&path, "[%d]", s.index)
		case builtin.TupleKind:
			fmt.Fprintf(&path, ".%d", s.index)
		case builtin.StructKind:
			fmt.Fprintf(&path, ".%s", s.key)
		default:
			fmt.Fprintf(&path, "[%s]", builtin.Quote(builtin.Shorten(s.key, host.MaxBriefBytes)))
		}
	}
	return fmt.Errorf("cannot write JSON: value%s %s", report.Cut(path.String(), 200), problem)
}

// escaper replaces only what a JSON string cannot hold. Of two pairs for one character, the first counts.
var escaper = func() *strings.Replacer {
	pairs := []string{`"`, `\"`, `\`, `\\`, "\b", `\b`, "\f", `\f`, "\n", `\n`, "\r", `\r`, "\t", `\t`}
	for control := range ' ' {
		pairs = append(pairs, string(control), fmt.Sprintf(`\u%04x`, control))
	}
	return strings.NewReplacer(pairs...)
}()
