package types

import (
	"maps"
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/syntax"
)

// A Candidate is something that a name could mean at some place.
type Candidate struct {
	Name string
	// Kind is "variable", "function", "constant", "property", "module", "type" or "keyword".
	Kind       string
	Variable   *Variable
	Signatures []*builtin.Signature
	Module     *builtin.Namespace
	Type       *builtin.Type
	// Members lists those of a struct or of an imported file.
	Members func() []Candidate
}

// A Finding is what the checker knew when it reached a name or a string.
type Finding struct {
	// Candidates lists all that could be named there.
	Candidates []Candidate
	// Labels lists the parameters that could be named there, and Choices the strings that could be passed.
	Labels, Choices []string
}

type probe struct {
	offset int // -1 for none
	found  Finding
	inCall bool // the innermost call around the offset has been seen
	// startsStatement is set if a keyword such as "while" could stand at the offset.
	startsStatement bool
}

// Probe checks a file, errors and all, to learn about the name or string that starts at an offset.
func Probe(file *syntax.File, env Environment, offset int) Finding {
	c := newChecker(file, env)
	c.probe.offset, c.lenient = offset, true
	c.program()
	return c.probe.found
}

// offer tells the probe, if it is at a name, what could stand there.
func (c *checker) offer(name *syntax.Name, candidates func() []Candidate) {
	if name.Start == c.probe.offset && name.Text != "" {
		c.probe.found.Candidates = candidates()
	}
}

// probeOnly shows an editor an expression that is not otherwise checked.
func (c *checker) probeOnly(e syntax.Expr) {
	if c.probe.offset >= 0 || c.info != nil {
		errors, quiet := c.errors, c.quiet
		c.errors.List, c.quiet = nil, true
		c.resolve(e, nil)
		c.errors, c.quiet = errors, quiet
	}
}

// offerTypes shows the probe an unfinished type, which was parsed as an expression.
func (c *checker) offerTypes(e syntax.Expr) {
	switch e := e.(type) {
	case *syntax.Name:
		c.offer(e, c.typeCandidates)
		c.mention(e, Referent{Variable: c.lookup(e.Text), Type: c.typeNamed(e)})
	case *syntax.Select:
		if module, ok := e.X.(*syntax.Name); ok && e.Member.Start == c.probe.offset {
			c.namedType(module, e.Member)
		}
	case *syntax.Tuple:
		for _, part := range e.Parts {
			c.offerTypes(part)
		}
	}
}

// offerArguments tells the probe about a call around it. The first argument in the text has position first.
func (c *checker) offerArguments(call *syntax.Call, signatures []*builtin.Signature, first int) {
	found, offset := &c.probe.found, c.probe.offset
	if offset < call.Callee.Where().End || offset >= call.End || c.probe.inCall {
		return
	}
	c.probe.inCall = signatures != nil
	for i, arg := range call.Args {
		_, isName := arg.Value.(*syntax.Name)
		atValue := arg.Value.Where().Start == offset
		if arg.Label != nil && arg.Label.Start == offset || arg.Label == nil && isName && atValue {
			found.Labels = freeLabels(call, i, signatures, first)
		}
		if atValue {
			found.Choices = choices(signatures, first+i, arg.Label)
		}
	}
}

// freeLabels gives the parameters that the arguments other than number skipped leave unfilled. One that several
// signatures have comes several times.
func freeLabels(call *syntax.Call, skipped int, signatures []*builtin.Signature, first int) []string {
	var labels []string
	for _, signature := range signatures {
		filled := map[int]bool{}
		for i, arg := range call.Args {
			if i != skipped {
				filled[parameterIndex(signature, first+i, arg.Label)] = true
			}
		}
		for i, param := range signature.Params {
			if !filled[i] && param.Name != "" && !param.Variadic {
				labels = append(labels, param.Name)
			}
		}
	}
	return labels
}

func choices(signatures []*builtin.Signature, position int, label *syntax.Name) []string {
	for _, signature := range signatures {
		if i := parameterIndex(signature, position, label); i >= 0 && signature.Record != nil {
			if allowed := signature.Record.Choices[signature.Params[i].Name]; allowed != nil {
				return allowed
			}
		}
	}
	return nil
}

// nameCandidates lists what a plain name could mean. Of two with one name, the first hides the second.
func (c *checker) nameCandidates() []Candidate {
	candidates := c.variableCandidates()
	candidates = append(candidates, members(c.library.Module(""))...)
	candidates = append(candidates, c.moduleCandidates()...)
	if c.within != nil || c.asking {
		candidates = append(candidates, c.qualifierCandidates()...)
	}
	for _, candidate := range c.typeCandidates() {
		if candidate.Variable == nil && (c.asking || c.library.Statics(candidate.Type).Signatures != nil) {
			candidates = append(candidates, candidate)
		}
	}
	keywords := []string{"cast", "true", "false", "if", "fn"}
	if c.probe.startsStatement {
		keywords = append([]string{"cast", "struct", "kernel"}, syntax.Keywords...)
	}
	for _, keyword := range keywords {
		candidates = append(candidates, Candidate{Name: keyword, Kind: "keyword"})
	}
	return candidates
}

func (c *checker) variableCandidates() []Candidate {
	var candidates []Candidate
	for _, block := range slices.Backward(append([]map[string]*Variable{c.earlier.Variables}, c.blocks...)) {
		for _, name := range slices.Sorted(maps.Keys(block)) {
			if v := block[name]; v.Name == name && (v.Key == "" || v.Key == c.home+name) {
				candidates = append(candidates, c.candidate(v))
			}
		}
	}
	return candidates
}

// candidate describes what a program has declared.
func (c *checker) candidate(v *Variable) Candidate {
	found := Candidate{Name: v.Name, Kind: "variable", Variable: v, Members: func() []Candidate { return c.membersOf(v) }}
	if v.Signature != nil {
		found.Name, found.Kind, found.Signatures = v.Signature.Name, "function", []*builtin.Signature{v.Signature}
	}
	switch {
	case v.Struct != nil:
		found.Kind = "type"
	case v.Module != "":
		found.Kind = "module"
	case v.isField:
		found.Kind = "property"
	}
	return found
}

// membersOf lists the members of an imported file, of a struct, or of the struct that a variable holds.
func (c *checker) membersOf(v *Variable) (candidates []Candidate) {
	switch t := likely(c.typeOf(v)); {
	case v.Struct != nil:
		return c.structCandidates(v.Struct)
	case is(t, builtin.StructKind):
		return c.structCandidates(c.structOf(t))
	case v.Module != "":
		return c.moduleMemberCandidates(c.module(v.Module))
	}
	return nil
}

func (c *checker) moduleCandidates() []Candidate {
	var candidates []Candidate
	for _, name := range c.library.ModuleNames() {
		candidates = append(candidates, Candidate{Name: name, Kind: "module", Module: c.library.Module(name)})
	}
	return candidates
}

func (c *checker) qualifierCandidates() []Candidate {
	var candidates []Candidate
	for _, name := range c.library.QualifierNames() {
		candidates = append(candidates, Candidate{Name: name, Kind: "module", Module: c.library.Qualifier(name)})
	}
	return candidates
}

func (c *checker) typeCandidates() []Candidate {
	candidates := slices.DeleteFunc(c.variableCandidates(), func(found Candidate) bool {
		return found.Kind != "type" && found.Kind != "module"
	})
	for _, name := range c.library.TypeNames() {
		candidates = append(candidates, Candidate{Name: name, Kind: "type", Type: c.library.Type(name)})
	}
	return candidates
}

func members(space *builtin.Namespace) []Candidate {
	var candidates []Candidate
	for _, name := range space.Names() {
		candidate := Candidate{Name: name, Kind: "function", Signatures: space.Lookup(name)}
		if candidate.Signatures[0].Form == builtin.ConstantForm {
			candidate.Kind = "constant"
		}
		candidates = append(candidates, candidate)
	}
	return candidates
}
