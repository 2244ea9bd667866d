package builtin

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxShownDepth is how many containers deep the text of a value goes.
const maxShownDepth = 100

// FormatFloat gives a Float64 as Aner prints it: the shortest digits that read back the same, with no ".0".
func FormatFloat(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return "nan"
	case math.IsInf(x, 1):
		return "inf"
	case math.IsInf(x, -1):
		return "-inf"
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.FormatFloat(x, 'e', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// Quote gives the Aner literal for a String.
func Quote(s string) string { return `"` + escape(s) + `"` }

func escape(s string) string {
	var out strings.Builder
	for _, r := range s {
		switch i := strings.IndexRune("\\\"\n\r\t", r); {
		case i >= 0:
			out.WriteByte('\\')
			out.WriteByte(`\"nrt`[i])
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\u{%x}`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Text gives a value as print and String show it. Strings are quoted only inside a container.
func (c *Call) Text(v Value) (string, error) {
	switch v.typ.kind {
	case UnitKind:
		return "()", nil
	case IntKind:
		return strconv.FormatInt(v.Int(), 10), nil
	case FloatKind:
		return FormatFloat(v.Float()), nil
	case BoolKind:
		return strconv.FormatBool(v.Bool()), nil
	case StringKind:
		return v.Str(), nil
	case ListKind, DictionaryKind, ResultKind, TupleKind, StructKind:
		return c.Preview(v, math.MaxInt)
	}
	if v.typ.Descriptor != nil {
		return v.typ.Descriptor.Text(c, v)
	}
	if closure, ok := v.ref.(*Bundle); ok {
		return closure.code.String(), nil
	}
	if stringer, ok := v.ref.(fmt.Stringer); ok {
		return stringer.String(), nil
	}
	return v.typ.Name, nil
}

// Preview is like Text, but quotes a String, and stops with "…" after about limit bytes.
func (c *Call) Preview(v Value, limit int) (string, error) { return c.PreviewWith(v, limit, c.Text) }

// PreviewWith takes from text all that is no container and no String.
func (c *Call) PreviewWith(v Value, limit int, text func(Value) (string, error)) (string, error) {
	p := printer{Builder: Builder{call: c}, limit: limit, text: text}
	p.value(v)
	return asString(p.bytes), p.err
}

// A printer writes nested containers, whose shared items can make the text exponentially longer than the value.
type printer struct {
	Builder
	limit int
	text  func(Value) (string, error)
	open  []any // the containers being written, to notice one that holds itself
	cut   bool
}

func (p *printer) stopped() bool { return p.cut || p.err != nil }

func (p *printer) write(s string) {
	if !p.stopped() {
		room := p.limit - len(p.bytes)
		p.cut = len(s) > room
		p.Write(Shorten(s, room))
	}
}

func (p *printer) value(v Value) {
	switch v.typ.kind {
	case StringKind:
		p.quoted(v.Str())
	case ListKind, DictionaryKind, ResultKind, TupleKind, StructKind:
		p.container(v)
	default:
		text, err := p.text(v)
		if err != nil {
			p.err = err
		}
		p.write(text)
	}
}

func (p *printer) quoted(s string) {
	p.write(`"`)
	for chunk := range Chunks(Shorten(s, p.limit)) {
		if p.write(escape(chunk)); p.stopped() {
			return
		}
	}
	p.write(`"`)
}

func (p *printer) container(v Value) {
	if len(p.open) >= maxShownDepth || slices.Contains(p.open, v.ref) {
		p.write("…")
		return
	}
	p.open = append(p.open, v.ref)
	switch container := v.ref.(type) {
	case *List:
		p.sequence("List", nil, container.Items())
	case *Bundle:
		if v.typ.kind == TupleKind {
			p.sequence("", nil, ItemsOf(container.parts))
		} else {
			p.sequence(v.typ.Name, v.typ.fields, ItemsOf(container.parts))
		}
	case *Dictionary:
		p.dictionary(container)
	case *Result:
		p.result(container)
	}
	p.open = p.open[:len(p.open)-1]
}

// sequence writes values as the call that would make them. The labels may be nil.
func (p *printer) sequence(name string, labels []string, items *Items) {
	p.write(name + "(")
	for i, item := range items.All() {
		if p.stopped() {
			return
		}
		if i > 0 {
			p.write(", ")
		}
		if labels != nil {
			p.write(labels[i] + ": ")
		}
		p.value(item)
	}
	p.write(")")
}

func (p *printer) dictionary(dictionary *Dictionary) {
	p.write("{")
	separator := ""
	for key, value := range dictionary.All() {
		if p.stopped() {
			return
		}
		p.write(separator)
		p.quoted(key)
		p.write(": ")
		p.value(value)
		separator = ", "
	}
	p.write("}")
}

func (p *printer) result(result *Result) {
	if result.OK {
		p.write("Result.ok(")
	} else {
		p.write("Result.err(")
	}
	p.value(result.Value)
	p.write(")")
}
