package types

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// Info is what the checker learns about one file that its Program does not keep: what each name means, also in
// statements that have errors. Only an editor asks for it.
type Info struct {
	mentions []Mention
	sorted   sync.Once
	callees  []Callee
}

// A Mention is a name in the text. It is a declaration if it is at the Site of its Variable.
type Mention struct {
	source.Span
	Referent
	// IsLabel is set if it names an argument.
	IsLabel bool
}

// A Referent is what a name means. Exactly one field is set: the first for what a program declares.
type Referent struct {
	Variable   *Variable
	Signatures []*builtin.Signature
	Module     *builtin.Namespace
	Type       *builtin.Type
}

// A Callee is what a call could mean.
type Callee struct {
	Signatures []*builtin.Signature
	// Chosen is the one of several that the arguments fit, or nil.
	Chosen *builtin.Signature

	call *syntax.Call
}

// InArgument reports whether an offset lies within the argument at a position, as the comma of a Result<T, E> may.
func (c Callee) InArgument(position, offset int) bool {
	return c.call != nil && position < len(c.call.Args) && offset < c.call.Args[position].Value.Where().End
}

// Mentions gives the declarations and the uses, in the order of the text. The last word on each name counts.
func (info *Info) Mentions() []Mention {
	info.sorted.Do(func() {
		slices.Reverse(info.mentions)
		slices.SortStableFunc(info.mentions, func(x, y Mention) int { return x.Start - y.Start })
		info.mentions = slices.CompactFunc(info.mentions, func(x, y Mention) bool { return x.Start == y.Start })
	})
	return info.mentions
}

// MentionAt gives the name that touches an offset.
func (info *Info) MentionAt(offset int) (Mention, bool) {
	mentions := info.Mentions()
	after, _ := slices.BinarySearchFunc(mentions, offset+1, func(m Mention, at int) int { return m.Start - at })
	if after == 0 || mentions[after-1].End < offset {
		return Mention{}, false
	}
	return mentions[after-1], true
}

// Callees gives what each call calls, by the offset at which the text before its arguments ends.
func (info *Info) Callees() map[int]Callee {
	byEnd := make(map[int]Callee, len(info.callees))
	for _, callee := range info.callees {
		byEnd[callee.call.Callee.Where().End] = callee
	}
	return byEnd
}

// Candidate describes what a name of a program means, given the Environment in which that was checked.
func (r Referent) Candidate(program *Program, env Environment) Candidate {
	switch {
	case r.Signatures != nil:
		return Candidate{Name: r.Signatures[0].Name, Kind: "function", Signatures: r.Signatures}
	case r.Module != nil:
		return Candidate{Name: r.Module.Name, Kind: "module", Module: r.Module}
	case r.Type != nil:
		return Candidate{Name: r.Type.Name, Kind: "type", Type: r.Type}
	}
	c := newChecker(&syntax.File{Source: program.Source}, env)
	maps.Copy(c.globals, program.Globals)
	maps.Copy(c.hinted, program.Hinted)
	for _, module := range program.Modules {
		c.modules[module.Program.Source.Path] = module
	}
	return c.candidate(r.Variable)
}

// mention records what a name means, unless it is missing or means nothing.
func (c *checker) mention(name *syntax.Name, r Referent) {
	if c.info != nil && name.Text != "" && (r.Variable != nil || r.Signatures != nil || r.Module != nil || r.Type != nil) {
		c.info.mentions = append(c.info.mentions, Mention{Span: name.Span, Referent: r})
	}
}

// mentionName records a plain name, which means the variable v unless that is nil.
func (c *checker) mentionName(name *syntax.Name, v *Variable) {
	switch library := c.library; {
	case c.info == nil:
	case v != nil:
		c.mention(name, Referent{Variable: v})
	case library.Module("").Lookup(name.Text) != nil:
		c.mention(name, Referent{Signatures: library.Module("").Lookup(name.Text)})
	case library.Type(name.Text) != nil:
		c.mention(name, Referent{Type: library.Type(name.Text)})
	default:
		c.mention(name, Referent{Module: cmp.Or(library.Module(name.Text), library.Qualifier(name.Text))})
	}
}

// noteCall records a call, and its labels as uses of the parameters or the fields that they name.
func (c *checker) noteCall(call *syntax.Call, callee meaning, called Expr) {
	if c.info == nil {
		return
	}
	noted := Callee{Signatures: callee.signatures, call: call}
	if call, ok := called.(*BuiltinCall); ok {
		noted.Chosen = call.Signature
	}
	c.info.callees = append(c.info.callees, noted)

	var params []*Variable
	if load, ok := callee.value.(*Load); ok && load.Variable.Struct != nil {
		params = load.Variable.Struct.fields
	} else if ok && load.Variable.Signature != nil && load.Variable.Function != nil {
		params = load.Variable.Function.Params
	}
	for _, arg := range call.Args {
		if arg.Label == nil {
			continue
		}
		if i := parameterIndex(callee.signatures[0], 0, arg.Label); 0 <= i && i < len(params) {
			c.info.mentions = append(c.info.mentions, Mention{arg.Label.Span, Referent{Variable: params[i]}, true})
		}
	}
}

// ParameterOf gives the parameter for the argument that is written at a position of a call, with a label unless that
// is empty. It gives -1 if there is none.
func ParameterOf(signature *builtin.Signature, position int, label string) int {
	if label != "" {
		return parameterIndex(signature, position, &syntax.Name{Text: label})
	}
	if signature.Form == builtin.MethodForm {
		position++
	}
	return parameterIndex(signature, position, nil)
}
