package types

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// A Struct is the declaration of a struct. Its type depends on the fields alone, so a cell that declares the same
// fields again gives old values new methods, and one that goes back to earlier fields makes old values usable again.
type Struct struct {
	Type    *builtin.Type
	fields  []*Variable
	methods map[string]*Variable
	// incomplete is set after a syntax error, of which a missing member would be an echo.
	incomplete bool
}

func (s *Struct) has(member string) bool {
	return s.methods[member] != nil || slices.Contains(s.Type.Fields(), member)
}

func (s *Struct) member(name string) *Variable {
	if position := slices.Index(s.Type.Fields(), name); position >= 0 {
		return s.fields[position]
	}
	return s.methods[name]
}

// structName declares a struct, whose fields may name structs that come later.
func (c *checker) structName(e *syntax.Struct) *Variable {
	v := c.variable(e.Name, nil, false)
	c.declare(v)
	names, layout := make([]string, len(e.Fields)), &strings.Builder{}
	for i, field := range e.Fields {
		names[i] = field.Name.Text
		writeType(layout, field.Name.Text+":", field.Type)
	}
	t := builtin.StructOf(v.Name, v.Key, names, layout.String())
	v.Struct = &Struct{Type: t, methods: map[string]*Variable{}, incomplete: e.Incomplete}
	return v
}

// writeType gives one text to all the ways to space a type.
func writeType(out *strings.Builder, before string, t *syntax.Type) {
	if out.WriteString(before); t.Module != nil {
		out.WriteString(t.Module.Text + ".")
	}
	if t.Name != nil {
		out.WriteString(t.Name.Text)
	}
	fmt.Fprint(out, "(", t.IsTuple)
	for _, arg := range t.Args {
		writeType(out, ",", arg)
	}
	if t.Returns != nil {
		writeType(out, "->", t.Returns)
	}
	out.WriteString(")")
}

// structMembers gives the function that makes a struct, its methods, and the functions of their defaults.
func (c *checker) structMembers(e *syntax.Struct, v *Variable) []Stmt {
	declared := v.Struct
	maker := &Function{Span: e.Span, Variable: v}
	v.Signature = &builtin.Signature{Name: v.Name, Returns: declared.Type, Text: v.Name}
	stmts := c.parameters(maker, v.Signature, e.Fields)
	declared.fields, v.Type = maker.Params, functionType(typesOf(maker.Params), declared.Type)

	made, taken := &Bundle{node: node{declared.Type, e.Name.Span}}, map[string]bool{}
	claim := func(name *syntax.Name) {
		if taken[name.Text] && name.Text != "" {
			c.fail(source.NameError, name.Span, "%s already has a field or a method named %s", v.Name, name.Text)
		}
		taken[name.Text] = true
	}
	for i, field := range declared.fields {
		if claim(e.Fields[i].Name); field.Type == declared.Type {
			c.fail(source.TypeError, e.Fields[i].Type.Span, "%s cannot hold itself, since no first one could be made; "+
				"hold a List<%s>, which may be empty", a(declared.Type), v.Name)
		}
		field.isField = true
		made.Parts = append(made.Parts, field.Read(e.Name.Span))
	}
	maker.Body = returning(made)
	for _, written := range e.Methods {
		claim(written.Name)
		name, method := written.Name.Text, c.variable(written.Name, nil, false)
		method.Name, method.Key, declared.methods[name] = v.Name+"."+name, v.Key+"/"+name, method
		signature := &builtin.Signature{Form: builtin.MethodForm, Owner: v.Name, Name: name, Text: "fn " + method.Name}
		self := &Variable{Name: "self", Type: declared.Type, Site: method.Site}
		stmts = append(stmts, c.define(method, c.withoutSelf(written), signature, self)...)
	}
	return stmts
}

func (c *checker) withoutSelf(method *syntax.Function) *syntax.Function {
	if len(method.Params) == 0 || method.Params[0].Name.Text != "self" {
		return method
	}
	c.fail(source.NameError, method.Params[0].Written,
		"a method has self without declaring it; leave it out of the parameters")
	meant := *method
	meant.Params = method.Params[1:]
	return &meant
}

// structOf gives the declaration of a struct's type. It is nil for any other type, or if the fields have changed.
func (c *checker) structOf(t *builtin.Type) *Struct {
	v := cmp.Or(c.globals[t.Home()], c.env.Earlier.Variables[t.Home()], c.lookup(t.Name))
	if v == nil || v.Struct == nil || v.Struct.Type != t {
		return nil
	}
	return v.Struct
}

func (c *checker) outdated(t *builtin.Type) *builtin.Type {
	switch {
	case t == nil || t.Kind() == builtin.AnyKind:
		return nil
	case t.Kind() == builtin.StructKind && c.structOf(t) == nil:
		return t
	}
	for _, part := range t.Parts() {
		if found := c.outdated(part); found != nil {
			return found
		}
	}
	return nil
}

// isCurrent refuses a type that names a struct as it no longer is. The owner's declaration gave the type.
func (c *checker) isCurrent(t *builtin.Type, owner *Variable, span source.Span) bool {
	old := c.outdated(t)
	if old == nil {
		return true
	}
	again := "re-run the cell that declares " + owner.Name
	if from := owner.Site.Source; from.Path != "" && from != c.file.Source {
		again = "import " + from.Name + " again"
	} else if from.Cell > 0 {
		again += fmt.Sprintf(" (cell %d)", from.Cell)
	}
	c.fail(source.TypeError, span, "%s relies on %s as it was before its fields changed; %s, or declare %[2]s as it was",
		owner.Name, old, again)
	return false
}

func (c *checker) structMember(receiver Expr, e *syntax.Select) meaning {
	t, name := receiver.Type(), e.Member.Text
	declared := c.structOf(t)
	if declared == nil {
		c.fail(source.TypeError, e.X.Where(), "%s", builtin.Outdated(t))
		return meaningless
	}
	candidates := func() []Candidate { return c.structCandidates(declared) }
	c.offer(e.Member, candidates)
	if position := slices.Index(t.Fields(), name); position >= 0 {
		field := declared.fields[position]
		c.mention(e.Member, Referent{Variable: field})
		if !c.isCurrent(field.Type, &Variable{Name: t.Name, Site: field.Site}, e.Member.Span) {
			return meaningless
		}
		return meaning{value: &Part{node: node{field.Type, e.Span}, X: receiver, Position: position}}
	}
	method := declared.methods[name]
	if method == nil {
		if !declared.incomplete {
			c.fail(source.NameError, e.Member.Span, "%s has no field or method %s%s", a(t), name,
				c.suggestOrList(t.Name, name, candidates))
		}
		return meaningless
	}
	c.mention(e.Member, Referent{Variable: method})
	if load := c.load(method, e.Span); load.Type() != nil {
		return meaning{value: load, signatures: []*builtin.Signature{method.Signature}, receiver: receiver}
	}
	return meaningless
}

// memberWithoutValue refuses Head.apply, which only a question may name.
func (c *checker) memberWithoutValue(maker *Variable, e *syntax.Select) meaning {
	candidates := func() []Candidate { return c.structCandidates(maker.Struct) }
	c.offer(e.Member, candidates)
	name, fix := e.Member.Text, "; make a value with "+maker.Signature.Text
	if maker.Struct.has(name) {
		c.mention(e.Member, Referent{Variable: maker.Struct.member(name)})
		fix = "; its fields and methods belong to each value, as in " + maker.Name + "(…)." + name
		if maker.Struct.methods[name] != nil {
			fix += "(…), or in a closure fn(x) => x." + name + "(…)"
		}
	} else if c.asking {
		fix = c.suggestOrList(maker.Name, name, candidates)
	}
	c.fail(source.NameError, e.Member.Span, "the struct %s itself has no member %s%s", maker.Name, name, fix)
	return meaningless
}

func (c *checker) structCandidates(declared *Struct) (candidates []Candidate) {
	if declared == nil {
		return nil
	}
	for _, field := range declared.fields {
		if field.Name != "" {
			candidates = append(candidates, c.candidate(field))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(declared.methods)) {
		candidates = append(candidates, c.candidate(declared.methods[name]))
	}
	return candidates
}

// inSelf is the fix for a member that a method names without self.
func (c *checker) inSelf(name string) string {
	if self := c.lookup("self"); self != nil && is(self.Type, builtin.StructKind) {
		if declared := c.structOf(self.Type); declared != nil && declared.has(name) {
			return "; write self." + name
		}
	}
	return ""
}
