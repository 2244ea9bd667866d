package types

import (
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

func (c *checker) unary(e *syntax.Unary) Expr {
	if number, ok := e.X.(*syntax.Literal); ok && e.Op == "-" {
		if number.Kind == syntax.IntToken || number.Kind == syntax.FloatToken {
			return c.literal(number, "-", e.Span)
		}
	}
	x := firmlyHinted(c.expr(e.X, nil))
	switch t := x.Type(); {
	case e.Op == "+" && isNumber(t):
		return x
	case e.Op == "-" && isNumber(t):
		return &Unary{node: node{t, e.Span}, X: x}
	case e.Op == "!" && (t == builtin.BoolType || is(t, builtin.AnyKind)):
		return &Unary{node: node{builtin.BoolType, e.Span}, X: convert(x, builtin.BoolType)}
	case is(t, builtin.AnyKind):
		return &Dynamic{node: node{t, e.Span}, Op: e.Op, X: x}
	}
	return c.hostOperator(e.Op, e.Span, argument{value: x, span: e.X.Where()})
}

func (c *checker) binary(e *syntax.Binary) Expr {
	if t := c.openedType(e); t != nil {
		c.offerTypes(e.Y)
		return c.fail(source.TypeError, e.Span, "%s", oneItemType(t, "Int64"))
	}
	left := c.operand(e.X, nil)
	if isInvalid(left) && e.Op == "<" && c.typeNamed(e.Y) != nil { // as in Vec<Int64>()
		return invalid
	}
	// An expression on columns would take the first comparison for 0 or 1, and so hide the mistake.
	if inner, ok := e.X.(*syntax.Binary); ok && isOrdering(e.Op) && isOrdering(inner.Op) &&
		is(left.value.Type(), builtin.HostKind) {
		return c.fail(source.TypeError, e.OpSpan, "%s", noChains)
	}
	var want *builtin.Type
	if is(left.value.Type(), builtin.ResultKind) { // Result.err takes its other type from its place
		want = left.value.Type()
	}
	return c.operate(e.Op, e.OpSpan, left, c.operand(e.Y, want))
}

func isEquality(op string) bool { return op == "==" || op == "!=" }

func isOrdering(op string) bool { return op[0] == '<' || op[0] == '>' }

const noChains = "comparisons do not chain, so write a < b && b < c"

func (c *checker) operand(e syntax.Expr, want *builtin.Type) argument {
	return argument{value: c.expr(e, want), span: e.Where()}
}

// firmlyHinted unwraps an operand by its hint, unless that is a number. A container often comes to hold the other kind
// where the checker does not see it in time, as after xs[0] += 0.5 in a loop, so such arithmetic goes by the values.
func firmlyHinted(x Expr) Expr {
	if isNumber(likely(x.Type())) {
		return x
	}
	return byHint(x)
}

// operate applies a binary operator.
func (c *checker) operate(op string, span source.Span, left, right argument) Expr {
	x, y := left.value, right.value
	if x.Type() == nil || y.Type() == nil {
		return invalid
	}
	if x.Type() != builtin.UnitType && y.Type() != builtin.UnitType { // any dynamic value may be JSON's null
		x, y = firmlyHinted(x), firmlyHinted(y)
		x, y = besideOperand(op, x, y.Type()), besideOperand(op, y, x.Type())
	}
	first, second := x.Type(), y.Type()
	if first.Kind() == builtin.AnyKind || second.Kind() == builtin.AnyKind {
		if result := dynamicResult(op, x, y); result != nil {
			return &Dynamic{node: node{result, span}, Op: op, X: x, Y: y}
		}
	}
	operands := first
	if isNumber(first) && isNumber(second) && first != second {
		operands = builtin.FloatType
	} else if first != second {
		operands = nil
	}
	if result := scalarResult(op, operands); result != nil {
		return &Binary{node: node{result, span}, Op: op, X: convert(x, operands), Y: convert(y, operands)}
	}
	if isEquality(op) && mayBeEqual(first, second) && first.Compares() && !first.IsScalar() {
		if part := c.incomparable([]*builtin.Type{first, second}, map[*builtin.Type]bool{}); part != nil {
			return c.fail(source.TypeError, span, "%s cannot compare %s, since it holds %s; compare its other parts, "+
				"or those one by one", op, a(first), a(part))
		}
		return &Dynamic{node: node{builtin.BoolType, span}, Op: op, X: x, Y: y}
	}
	left.value, right.value = x, y
	return c.hostOperator(op, span, left, right)
}

// besideOperand unwraps a dynamic operand if the other leaves it only one type.
func besideOperand(op string, x Expr, other *builtin.Type) Expr {
	switch {
	case x.Type().Kind() != builtin.AnyKind || isEquality(op):
	case (op == "&&" || op == "||") && other.Kind() != builtin.HostKind:
		return convert(x, builtin.BoolType)
	case other == builtin.FloatType, other == builtin.StringType && x.Type().Hint() == nil,
		other.Comparable && isOrdering(op):
		return convert(x, other)
	}
	return x
}

// dynamicResult gives the type of an operator that goes by its operands' values, or nil if no value would do.
func dynamicResult(op string, x, y Expr) *builtin.Type {
	for _, operand := range []Expr{x, y} {
		t := operand.Type()
		if isEquality(op) && (!t.Compares() || !converts(operand, builtin.AnyType)) ||
			!isEquality(op) && t != builtin.IntType && t.Kind() != builtin.AnyKind {
			return nil
		}
	}
	switch result := scalarResult(op, builtin.IntType); {
	case result != builtin.IntType:
		return result
	case likely(x.Type()) == result && likely(y.Type()) == result:
		return builtin.Hinted(result)
	case isNumber(likely(x.Type())) && isNumber(likely(y.Type())):
		return builtin.Hinted(builtin.FloatType)
	}
	return builtin.AnyType
}

// mayBeEqual reports whether two types differ only where one is dynamic, or both are numbers.
func mayBeEqual(x, y *builtin.Type) bool {
	if x.Kind() == y.Kind() && (isContainer(x) || x.Kind() == builtin.TupleKind) {
		return slices.EqualFunc(x.Parts(), y.Parts(), mayBeEqual)
	}
	return x.Kind() == builtin.AnyKind || y.Kind() == builtin.AnyKind || isNumber(x) && isNumber(y) ||
		builtin.Consistent(x, y)
}

// incomparable finds, in or among some types, one whose values == cannot compare.
func (c *checker) incomparable(types []*builtin.Type, seen map[*builtin.Type]bool) *builtin.Type {
	for _, t := range types {
		if t == nil || seen[t] || t.Kind() == builtin.AnyKind {
			continue
		}
		if seen[t] = true; !t.Compares() {
			return t
		}
		parts := t.Parts()
		if declared := c.structOf(t); declared != nil {
			parts = typesOf(declared.fields)
		}
		if found := c.incomparable(parts, seen); found != nil {
			return found
		}
	}
	return nil
}

// scalarResult gives the type of one of the language's own operators on two values of type t, or nil.
func scalarResult(op string, t *builtin.Type) *builtin.Type {
	number, text, truth := isNumber(t), t == builtin.StringType, t == builtin.BoolType
	switch op {
	case "+", "-", "*", "%":
		if number || text && op == "+" {
			return t
		}
	case "/":
		if number {
			return builtin.FloatType
		}
	case "&&", "||":
		if truth {
			return t
		}
	default:
		if number || text || truth && isEquality(op) {
			return builtin.BoolType
		}
	}
	return nil
}

func (c *checker) hostOperator(op string, span source.Span, args ...argument) Expr {
	if slices.ContainsFunc(args, isInvalid) {
		return invalid
	}
	// Without a host value in sight, a dynamic operand is not taken for one.
	if slices.ContainsFunc(args, func(arg argument) bool { return is(arg.value.Type(), builtin.HostKind) }) {
		if best := c.choose(c.library.Operator(op), args, span, nil); best != nil {
			return best.call(meaning{}, span)
		}
	}
	operands := make([]Expr, len(args))
	for i, arg := range args {
		if operands[i] = byHint(arg.value); isInvalid(arg) {
			return invalid
		}
	}
	described := a(operands[0].Type())
	if len(operands) == 2 {
		described += " and " + a(operands[1].Type())
	}
	advice := c.operatorAdvice(op, operands)
	return c.fail(source.TypeError, span, "%s cannot be applied to %s%s", op, described, advice)
}
