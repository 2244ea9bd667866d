package types

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// An argument is a checked argument that has not been matched to a parameter.
type argument struct {
	label *syntax.Name
	value Expr
	span  source.Span
	// receiver is the text of a method's receiver, whose span is that of the call.
	receiver source.Span
}

// A binding is an attempt to match arguments to one signature.
type binding struct {
	checker   *checker
	signature *builtin.Signature
	args      []Argument
	given     []bool // by parameter
	variadics int
	rest      []*builtin.Type // of the variadic arguments, if the receiver says
	inferred  inference
	returns   *builtin.Type
	cost      int
	// unwraps holds, by its index, the types that each dynamic argument could be unwrapped to.
	unwraps map[int][]*builtin.Type

	// worded is set once no signature has fitted. Until then a binding stops at its first problem, and does not word it.
	worded    bool
	problems  []problem
	misshapen int // how many of the problems are of count or labels, not of types
	// A label that names no parameter is misspelt if it is close to one, and otherwise unknown.
	misspelt, unknownLabel bool
	unfinished             bool // every argument fits, and only some are missing
}

type problem struct {
	span    source.Span
	message string
}

var unworded = []problem{{}}

func (c *checker) bindAll(
	signatures []*builtin.Signature, args []argument, span source.Span, want *builtin.Type, worded bool,
) []*binding {
	bindings := make([]*binding, len(signatures))
	for i, signature := range signatures {
		bindings[i] = c.bind(signature, args, span, want, worded)
	}
	return bindings
}

// cheapest gives the first of the bindings that fit with the fewest conversions, or nil.
func cheapest(bindings []*binding) *binding {
	var best *binding
	for _, b := range bindings {
		if b.problems == nil && (best == nil || b.cost < best.cost) {
			best = b
		}
	}
	return best
}

// distance ranks failed bindings, so that the error speaks of the signature that was most likely meant.
func (b *binding) distance() int {
	if b.unfinished {
		return 0
	}
	return 100*b.misshapen + len(b.problems)
}

func (c *checker) bind(
	signature *builtin.Signature, args []argument, span source.Span, want *builtin.Type, worded bool,
) *binding {
	b := &binding{
		checker: c, signature: signature, worded: worded,
		given: make([]bool, len(signature.Params)), inferred: newInference(signature, args, want),
	}
	if signature.Record != nil && signature.Record.Rest != nil && args[0].value.Type() != nil {
		b.rest = signature.Record.Rest(args[0].value.Type())
	}
	named := false
	for position, arg := range args {
		if named && arg.label == nil {
			b.misshape(arg.span, "an argument without a name cannot follow a named one")
			break
		}
		named = arg.label != nil
		if i := parameterIndex(signature, position, arg.label); i >= 0 {
			b.give(i, arg, position)
		} else if !worded {
			b.problems = unworded
		} else if b.misplace(arg, position, len(args)); !named {
			break
		}
		if b.problems != nil && !worded {
			return b
		} else if b.misshapen > maxSuggestions {
			break
		}
	}
	if b.rest != nil && b.variadics != len(b.rest) && b.misshapen == 0 {
		b.misshape(span, "%s of %s takes %s by position, but was given %d", signature.Name, a(args[0].value.Type()),
			count(len(b.rest), "argument"), b.variadics)
	}
	b.fillDefaults(span)
	b.returns = b.inferred.apply(signature.Returns)
	return b
}

// parameterIndex finds the parameter for an argument, or gives -1.
func parameterIndex(signature *builtin.Signature, position int, label *syntax.Name) int {
	params := signature.Params
	last := len(params) - 1
	switch {
	case label != nil && signature.Places != nil:
		if i, ok := signature.Places[label.Text]; ok {
			return i
		}
	case label != nil:
		if i := slices.IndexFunc(params, func(p builtin.Param) bool { return p.Name == label.Text }); i >= 0 {
			return i
		}
		return slices.IndexFunc(params, func(p builtin.Param) bool { return slices.Contains(p.Aliases, label.Text) })
	case last >= 0 && params[last].Variadic && (position >= last || params[position].ByName):
		return last
	case position <= last && (!params[position].Optional || signature.Record.Positional):
		return position
	}
	return -1
}

func (b *binding) misshape(span source.Span, format string, args ...any) {
	b.problems = append(b.problems, problem{span, fmt.Sprintf(format, args...)})
	b.misshapen++
}

// misplace explains an argument that has no parameter.
func (b *binding) misplace(arg argument, position, total int) {
	name, params := b.signature.QualifiedName(), b.signature.Params
	switch {
	case arg.label != nil:
		var names []string
		for _, param := range params {
			names = append(names, param.Name)
		}
		advice := didYouMean(arg.label.Text, names)
		if b.signature.Record != nil {
			advice = cmp.Or(habit(cmp.Or(b.signature.Owner, name)+"("+arg.label.Text+":)", "x"), advice)
		}
		if advice == "" {
			advice = "; it is " + b.text()
			b.misshapen++
			b.unknownLabel = true
		} else {
			b.misspelt = true
		}
		b.misshape(arg.label.Span, "%s has no parameter %s%s", name, arg.label.Text, advice)
	case position < len(params):
		b.misshape(arg.span, "the optional argument %s of %s goes by name; write %[1]s: …", params[position].Name, name)
	default:
		takes := len(params)
		if b.signature.Form == builtin.MethodForm {
			takes, total = takes-1, total-1
		}
		advice := "; it is " + b.text()
		if b.signature.Record != nil {
			advice = cmp.Or(habit(fmt.Sprint(name, "/", total), "xs"), advice)
		}
		b.misshape(arg.span, "%s takes %s, but was given %d%s", name, count(takes, "argument"), total, advice)
	}
}

// give matches the argument at an index to parameter i.
func (b *binding) give(i int, arg argument, index int) {
	param, position := b.signature.Params[i], i
	if param.Variadic {
		if b.variadics < len(b.rest) {
			param.Types = b.rest[b.variadics:][:1]
		}
		position += b.variadics
		b.variadics++
	} else if b.given[i] {
		b.misshape(arg.label.Span, "the argument %s of %s is given twice", param.Name, b.signature.QualifiedName())
		return
	}
	b.given[i] = true

	got := arg.value.Type()
	accepted := param.Types
	if slices.ContainsFunc(param.Types, isGeneric) {
		accepted = make([]*builtin.Type, len(param.Types))
		for j, pattern := range param.Types {
			b.inferred.learn(pattern, got)
			accepted[j] = b.inferred.apply(pattern)
		}
	}
	want := slices.MinFunc(accepted, func(x, y *builtin.Type) int {
		return conversionCost(got, x) - conversionCost(got, y)
	})
	staysDynamic := is(got, builtin.AnyKind) && len(accepted) > 1 && b.signature.Record.ChecksDynamic
	if staysDynamic || servesInvoked(got, want, param.Types[0]) {
		want = got
	}
	cost := costOf(arg.value, want)
	switch cost {
	case impossible:
		if !b.worded {
			b.problems = unworded
			return
		}
		accepted = make([]*builtin.Type, len(param.Types))
		for j, pattern := range param.Types {
			accepted[j] = b.inferred.shown(pattern)
		}
		message := b.checker.mismatch(b.describe(i), arg.span, got, accepted...)
		b.problems = append(b.problems, problem{arg.span, message})
		return
	case unwrapped:
		if b.unwraps == nil {
			b.unwraps = map[int][]*builtin.Type{}
		}
		b.unwraps[index] = accepted
	}
	if b.cost += cost; b.args == nil {
		b.args = make([]Argument, 0, len(b.given))
	}
	written := cmp.Or(arg.receiver, arg.span)
	b.args = append(b.args, Argument{Position: position, Value: convert(arg.value, want), Written: written})
}

// text gives the signature, with what this call makes of its type variables.
func (b *binding) text() string {
	if b.signature.Record == nil {
		return b.signature.Text
	}
	return variableName.ReplaceAllStringFunc(b.signature.Text, func(name string) string {
		return b.inferred.shown(variables[name]).Name
	})
}

func (b *binding) describe(i int) string {
	switch param, name := b.signature.Params[i], b.signature.QualifiedName(); {
	case param.Variadic:
		return "an argument of " + name
	case param.Name == "":
		return fmt.Sprintf("argument %d of %s", i+1, name)
	default:
		return fmt.Sprintf("the argument %s of %s", param.Name, name)
	}
}

func (b *binding) fillDefaults(span source.Span) {
	var missing []string
	for i, param := range b.signature.Params {
		switch {
		case b.given[i]:
		case param.Required() && param.Name == "":
			missing = append(missing, fmt.Sprint(i+1))
		case param.Required():
			missing = append(missing, param.Name)
		case param.Default.Type() != nil:
			b.args = append(b.args, Argument{Position: i, Value: constant(param.Default, span)})
		}
	}
	// A misplaced argument is probably the missing one.
	if missing != nil && !b.worded {
		b.problems = unworded
	} else if missing != nil && b.misshapen == 0 {
		b.unfinished = b.problems == nil
		noun := "argument"
		if len(missing) > 1 {
			noun += "s"
		}
		b.misshape(span, "%s needs the %s %s; it is %s",
			b.signature.QualifiedName(), noun, strings.Join(missing, ", "), b.text())
	}
}

// call gives the call that a binding which fits stands for.
func (b *binding) call(callee meaning, span source.Span) Expr {
	c, params := b.checker, b.signature.Params
	if callee.value != nil {
		for i, param := range params {
			if param.Computed && !b.given[i] {
				fallback := callee.value.(*Load).Variable.defaults[i]
				value := &Call{node: node{param.Types[0], span}, Callee: fallback.Read(span)}
				b.args = append(b.args, Argument{Position: i, Value: value})
			}
		}
		if b.signature.Record != nil {
			return launch(b.signature, callee.value, b.args, span)
		}
		return &Call{node: node{b.returns, span}, Callee: callee.value, Args: b.args}
	}
	positions := len(params)
	if positions > 0 && params[positions-1].Variadic {
		positions += b.variadics - 1
	}
	given := make([]*builtin.Type, positions)
	for _, arg := range b.args {
		if given[arg.Position] = arg.Value.Type(); arg.Value.Type() == nil {
			return node{settled(b.signature.Returns), span}
		}
	}
	if check := b.signature.Record.Check; check != nil {
		if err := check(given); err != nil {
			return c.fail(source.TypeError, span, "%v", err)
		}
	}
	if returns := b.signature.Record.Returns; returns != nil {
		b.returns = returns(given)
	}
	if callee.receiver != nil && b.returns == builtin.UnitType && isContainer(given[0]) {
		c.noteStored(callee.receiver, given[0].Of(b.inferred.item))
	}
	return &BuiltinCall{node: node{b.returns, span}, Signature: b.signature, Args: b.args, Positions: positions}
}
