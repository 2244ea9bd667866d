package lang

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
	"aner-kernel/internal/lang/types"
)

// A Description is the help on one name.
type Description struct {
	Name string
	// Signatures holds a function's signatures, or one line such as "let x: Int64", "type List" or "import aner.nn".
	Signatures []string
	Help       string
	Example    string
	// Binding is set for a variable that has a value.
	Binding *Binding

	variable *types.Variable
}

// Inspect describes the name at a byte offset of a cell, or else the innermost call around it. It runs nothing.
func (m *Machine) Inspect(code string, offset int) (Description, bool) {
	offset = clampOffset(code, offset)
	cell := m.Analyze(&Source{Text: code})
	if mention, ok := cell.Info.MentionAt(offset); ok && !mention.IsLabel {
		return m.withBinding(m.Describe(cell, mention.Referent)), true
	}
	if strings.HasSuffix(code[:offset], ")") {
		offset--
	}
	if call, ok := cell.CallAt(offset); ok {
		return describeFunction(call.Signatures), true
	}
	return Description{}, false
}

// Help is that of the Checker, with a variable's value.
func (m *Machine) Help(topic string) (Description, error) {
	description, err := m.Checker.Help(topic)
	return m.withBinding(description), err
}

func (m *Machine) withBinding(description Description) Description {
	v := description.variable
	if v == nil || v.Type == nil {
		return description
	}
	// A cell that is looked at again after it ran declares its variables anew.
	if bound := m.scope.Variables[v.Key]; bound != nil && builtin.Consistent(bound.Type, v.Type) {
		description.Binding = new(m.binding(bound))
	}
	return description
}

// Describe gives the help on what a name in a cell means. The Checker must be as it was when it analyzed the cell.
func (c *Checker) Describe(cell *Analysis, meant types.Referent) Description {
	return c.describe(meant.Candidate(cell.Program, c.environment()))
}

func named(name string) func(types.Candidate) bool {
	return func(candidate types.Candidate) bool { return candidate.Name == name && candidate.Kind != "keyword" }
}

// Help describes a name such as "print", "nn", "nn.matmul", "Tensor", "Tensor.rows", "x" or "x.rows", or the type of
// any other expression. It runs nothing. An error is an *Error without a Site.
func (c *Checker) Help(topic string) (Description, error) {
	topic = strings.TrimPrefix(strings.TrimSpace(topic), "aner.")
	e, src := parseTopic(topic)
	switch e.(type) {
	case nil:
		message := fmt.Sprintf("there is nothing named %.40s; help() lists what there is", topic)
		return Description{}, &Error{Kind: NameError, Message: message}
	case *syntax.Name, *syntax.Select:
		if description, ok := c.helpOnName(topic); ok {
			return description, nil
		}
	}
	t, err := types.TypeOf(e, src, c.environment())
	if err == nil {
		description := c.describeType(t)
		if receiver := "(" + topic + ")."; cmp.Or(t.Hint(), t).Kind() == builtin.StructKind {
			end := source.Span{Start: len(receiver), End: len(receiver)}
			description.Help = memberListing(c.probe(receiver, end, placeholder).Candidates)
		}
		description.Signatures = []string{topic + ": " + t.Name}
		return description, nil
	}
	if function, ok := strings.CutSuffix(topic, "()"); ok {
		if description, ok := c.helpOnName(function); ok {
			return description, nil
		}
	}
	return Description{}, err
}

// maxTopicBytes bounds what Help reads as code.
const maxTopicBytes = 10_000

// parseTopic gives nil unless a text is one expression.
func parseTopic(text string) (syntax.Expr, *Source) {
	src := &Source{Text: text}
	if len(text) > maxTopicBytes {
		return nil, src
	}
	return syntax.ParseExpression(src, source.Span{End: len(text)}), src
}

// Question gives the expression of a line of the form "expression?" or "?expression", which may end in a comment.
func Question(line string) (topic string, ok bool) {
	if len(line) > maxTopicBytes || !strings.Contains(line, "?") {
		return "", false
	}
	end := 0
	scanner := syntax.NewScanner(line)
	for token := scanner.Next(); token.Kind != syntax.EndToken; token = scanner.Next() {
		end = token.End
	}
	line = strings.TrimSpace(line[:end])
	topic = strings.Trim(line, "? ")
	e, _ := parseTopic(topic)
	return topic, topic != line && e != nil
}

func (c *Checker) helpOnName(name string) (Description, bool) {
	owner, member, dotted := strings.Cut(name, ".")
	t := c.library.Type(owner)
	if c.scope.Variables[owner] != nil {
		t = nil
	}
	if t != nil && dotted && c.library.Methods(t).Lookup(member) != nil {
		return describeFunction(c.library.Methods(t).Lookup(member)), true
	}
	word := wordAt(name, len(name))
	found := c.probe(name, source.Span{Start: word.Start, End: word.Start}, "")
	if i := slices.IndexFunc(found.Candidates, named(name[word.Start:])); i >= 0 {
		return c.describe(found.Candidates[i]), true
	}
	if t != nil && !dotted {
		return c.describeType(t), true
	}
	if space := c.library.Qualifier(name); space != nil {
		return c.describe(types.Candidate{Name: name, Module: space}), true
	}
	return Description{}, false
}

func (c *Checker) describe(candidate types.Candidate) Description {
	switch v := candidate.Variable; {
	case v != nil && v.Struct != nil:
		return Description{
			Name: v.Name, Signatures: []string{"struct " + v.Signature.Text}, Help: memberListing(candidate.Members()),
		}
	case v != nil && v.ImportFailed():
		return Description{Name: v.Name, Signatures: []string{"module " + v.Name}}
	case v != nil && v.Module != "":
		line := fmt.Sprintf("import %s as %s", builtin.Quote(v.Module), v.Name)
		return Description{Name: v.Name, Signatures: []string{line}, Help: memberListing(candidate.Members())}
	case candidate.Signatures != nil:
		description := describeFunction(candidate.Signatures)
		if t := c.library.Type(description.Name); t != nil && candidate.Variable == nil {
			description.Help += "\n\n" + c.describeType(t).Help
		}
		return description
	case v != nil:
		return c.describeVariable(candidate)
	case candidate.Module != nil:
		module, line := candidate.Module, candidate.Name
		if c.library.Module(line) != nil {
			line = "import aner." + line
		}
		return Description{Name: module.Name, Signatures: []string{line}, Help: module.Help + listing("Members", module)}
	}
	return c.describeType(candidate.Type)
}

func describeFunction(signatures []*builtin.Signature) Description {
	description := Description{Name: signatures[0].QualifiedName()}
	var helps, examples []string
	for _, signature := range signatures {
		description.Signatures = append(description.Signatures, signature.Text)
		if signature.Record != nil && signature.Overload == 0 {
			helps, examples = append(helps, signature.Record.Help), append(examples, signature.Record.Example)
		}
	}
	if record := signatures[0].Record; helps == nil && record != nil {
		helps, examples = []string{record.Help}, []string{record.Example}
	}
	description.Help, description.Example = strings.Join(helps, "\n"), strings.Join(examples, "\n")
	return description
}

func (c *Checker) describeVariable(candidate types.Candidate) Description {
	v := candidate.Variable
	line := "let " + v.Name
	if candidate.Kind == "property" {
		line = v.Name
	} else if v.Mutable {
		line = "var " + v.Name
	}
	description := Description{Name: v.Name, Signatures: []string{line}, variable: v}
	if v.Type != nil {
		description.Signatures[0] += ": " + v.Type.Name
		description.Help = listing("Methods", c.library.Methods(v.Type))
	}
	if candidate.Members != nil {
		description.Help += memberListing(candidate.Members())
	}
	return description
}

func (c *Checker) describeType(t *builtin.Type) Description {
	return Description{
		Name: t.Name, Signatures: []string{"type " + t.Name},
		Help: t.Help + listing("Static methods", c.library.Statics(t)) + listing("Methods", c.library.Methods(t)),
	}
}

// memberListing gives a line to each member of a struct or of an imported file.
func memberListing(members []types.Candidate) (text string) {
	for _, member := range members {
		if text += "\n"; member.Signatures == nil {
			text += member.Name + ": "
		} else if member.Kind == "type" {
			text += "struct "
		}
		text += detail(member)
	}
	return text
}

func listing(title string, space *builtin.Namespace) string {
	names := space.Names()
	if len(names) == 0 {
		return ""
	}
	return "\n\n" + title + ": " + strings.Join(names, ", ") + "."
}
