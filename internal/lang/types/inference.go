package types

import (
	"cmp"
	"regexp"
	"slices"

	"aner-kernel/internal/lang/builtin"
)

// An inference holds what T, E and Item stand for in one call.
type inference struct{ t, e, item *builtin.Type }

// of gives the place for what a variable stands for.
func (inferred *inference) of(variable *builtin.Type) **builtin.Type {
	switch variable {
	case builtin.VariableT:
		return &inferred.t
	case builtin.VariableE:
		return &inferred.e
	}
	return &inferred.item
}

// newInference starts from a method's receiver, which is the first argument, and from the type that the caller wants.
func newInference(signature *builtin.Signature, args []argument, want *builtin.Type) inference {
	inferred := inference{}
	if signature.Form == builtin.MethodForm {
		inferred.learn(signature.Params[0].Types[0], args[0].value.Type())
	}
	if returns := signature.Returns; isGeneric(returns) && is(settled(want), returns.Kind()) {
		wanted := inference{}
		wanted.learn(returns, mapDynamic(want, builtin.Unseen))
		inferred = inference{cmp.Or(inferred.t, wanted.t), cmp.Or(inferred.e, wanted.e), cmp.Or(inferred.item, wanted.item)}
	}
	inferred.item = cmp.Or(inferred.item, builtin.Unseen)
	return inferred
}

// learn binds the variables in a pattern that are still free to the matching parts of a type. One that is bound to a
// dynamic type keeps only the hints that this type bears out.
func (inferred *inference) learn(pattern, actual *builtin.Type) {
	switch {
	case actual == nil || !isGeneric(pattern):
	case pattern.Kind() == builtin.VariableKind:
		*inferred.of(pattern) = cmp.Or(joined(*inferred.of(pattern), actual), actual)
	case actual.Hint() != nil:
		inferred.learn(pattern, actual.Hint())
	case pattern.Kind() == builtin.FunctionKind && actual.Kind() == builtin.FunctionKind:
		inferred.learn(pattern.Last(), actual.Last())
	case pattern.Kind() == actual.Kind() && len(pattern.Parts()) == len(actual.Parts()):
		for i, part := range pattern.Parts() {
			inferred.learn(part, actual.Parts()[i])
		}
	case isContainer(pattern) && actual.Kind() == builtin.AnyKind:
		inferred.learn(pattern.Last(), builtin.AnyType)
	}
}

// fill replaces the variables of a pattern that are bound.
func (inferred *inference) fill(pattern *builtin.Type) *builtin.Type {
	if !isGeneric(pattern) {
		return pattern
	}
	if pattern.Kind() == builtin.VariableKind {
		return cmp.Or(*inferred.of(pattern), pattern)
	}
	parts := slices.Clone(pattern.Parts())
	for i, part := range parts {
		parts[i] = inferred.fill(part)
	}
	return pattern.With(parts...)
}

// apply replaces them all. Where nothing says more, a Result holds no value and its error is a String.
func (inferred *inference) apply(pattern *builtin.Type) *builtin.Type {
	return unbound.fill(inferred.fill(pattern))
}

var unbound = inference{t: builtin.UnitType, e: builtin.StringType}

// shown is for a message, which leaves a gap where nothing says more.
func (inferred *inference) shown(pattern *builtin.Type) *builtin.Type {
	return gaps.fill(inferred.fill(pattern))
}

var (
	gap          = &builtin.Type{Name: "…"}
	gaps         = inference{gap, gap, gap}
	variables    = map[string]*builtin.Type{"T": builtin.VariableT, "E": builtin.VariableE, "Item": builtin.VariableItem}
	variableName = regexp.MustCompile(`\b(T|E|Item)\b`)
)

func isGeneric(t *builtin.Type) bool {
	return t != nil && (t.Kind() == builtin.VariableKind || slices.ContainsFunc(t.Parts(), isGeneric))
}

// settled gives nil for a type that still has variables.
func settled(t *builtin.Type) *builtin.Type {
	if isGeneric(t) {
		return nil
	}
	return t
}

// servesInvoked reports whether a generic builtin can take a function whose type is not quite the wanted one, as when
// a fn(Float64) maps a List<Int64>. The interpreter converts its arguments, and the items that its results become.
func servesInvoked(got, want, pattern *builtin.Type) bool {
	if !is(got, builtin.FunctionKind) || !is(pattern, builtin.FunctionKind) || !isGeneric(pattern) ||
		len(got.Parts()) != len(want.Parts()) {
		return false
	}
	for i, param := range got.Parts()[:len(got.Parts())-1] {
		if conversionCost(want.Parts()[i], param) == impossible {
			return false
		}
	}
	cost := conversionCost(got.Last(), want.Last())
	return cost == exact || cost != impossible && isGeneric(pattern.Last())
}
