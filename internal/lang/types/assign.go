package types

import (
	"slices"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// maxAssignedDepth bounds a.b.c = …, whose code reads its way to each level anew.
const maxAssignedDepth = 100

func (c *checker) assignment(stmt *syntax.Assign) Stmt {
	if pattern, ok := stmt.Target.(*syntax.Tuple); ok && stmt.Op == "" {
		return c.takeApart(pattern, c.expr(stmt.Value, nil), func(target syntax.Expr, part Expr) Stmt {
			return c.assign(&syntax.Assign{Span: target.Where(), Target: target}, part)
		})
	}
	return c.assign(stmt, nil)
}

// assign checks an assignment to one place. The value is the statement's own, unless it is given.
func (c *checker) assign(stmt *syntax.Assign, value Expr) Stmt {
	place, span := c.place(stmt.Target), stmt.Span
	if value == nil && stmt.Op == "" {
		value, span = c.expr(stmt.Value, place.Type()), stmt.Value.Where()
	} else if value == nil {
		value = c.expr(stmt.Value, nil)
	}
	block := &Block{Span: stmt.Span}
	if name, ok := stmt.Target.(*syntax.Name); ok && stmt.Op == "" && c.lookup(name.Text) == nil {
		// Python declares a name by assigning it. Doing so too lets its uses be checked, and not reported again.
		if _, below := c.below[name.Text]; !below {
			c.assumed[name.Text] = c.variable(name, value.Type(), true)
		}
	}
	if place.Type() == nil {
		return block
	}
	target := place
	if _, isItem := place.(*Index); !isItem || stmt.Op != "" {
		target = block.settle(place, Inert(value))
	}
	if stmt.Op != "" {
		old := argument{value: target, span: stmt.Target.Where()}
		value = c.operate(stmt.Op, stmt.OpSpan, old, argument{value: value, span: stmt.Value.Where()})
	}
	if place.Type() == builtin.IntType && value.Type() == builtin.FloatType {
		value = c.fail(source.TypeError, span, "%.40s is an Int64, but this gives a Float64; %s, or keep to integers "+
			"with Int64(…) or integer_div(a, b)", c.text(stmt.Target.Where()), floatInstead(place))
	}
	c.noteStored(place, value.Type())
	value = c.coerce(value, span, place.Type(), "the value of "+builtin.Shorten(c.text(stmt.Target.Where()), 40))
	block.Stmts = append(block.Stmts, c.store(target, value))
	return block
}

func floatInstead(place Expr) string {
	switch place := place.(type) {
	case *BuiltinCall:
		return "write it to a plain Buffer"
	case *Load:
		return "start it as a Float64, as in var " + place.Variable.Name + " = 0.0"
	case *Index:
		return "make it a " + place.X.Type().Of(builtin.FloatType).Name
	}
	return "declare it a Float64"
}

// place checks what is assigned, and gives it as the expression that reads it.
func (c *checker) place(target syntax.Expr) Expr {
	if name, ok := target.(*syntax.Name); ok {
		c.offer(name, c.nameCandidates)
		if v := c.lookup(name.Text); v == nil || v.Module != "" {
			return c.notAVariable(name)
		}
	}
	place := c.expr(target, nil)
	if place.Type() == nil {
		return invalid
	}
	if isBufferItem(place) {
		return place
	}
	// A tuple or a struct is a value, so to change a part is to assign the whole.
	whole, depth := place, 0
	for part, ok := whole.(*Part); ok; part, ok = whole.(*Part) {
		if depth++; depth > maxAssignedDepth {
			return c.fail(source.LimitError, target.Where(), "an assignment reaches through at most %d fields and parts in "+
				"a row; change an inner value in a var of its own, and assign that", maxAssignedDepth)
		}
		if whole = part.X; isByHint(whole) {
			whole = whole.(*Convert).X
		}
	}
	switch whole := whole.(type) {
	case *Load:
		if why := c.whyFixed(whole.Variable); why != "" {
			c.fail(source.TypeError, whole.Span, "%s", why)
			if whole.Variable.Signature != nil {
				return invalid
			}
		}
	case *Index:
		if whole.X.Type() == builtin.StringType {
			return c.fail(source.TypeError, whole.Span, "a String never changes; make another with slice and +, or replace")
		}
		if topicOf(whole.X) == "column" {
			return c.fail(source.TypeError, whole.Span, "this would change only a copy of the column%s", habit("column[]=", ""))
		}
	case node:
		return invalid // it has been reported
	default:
		if element, isElement := target.(*syntax.Index); isElement {
			if read, ok := whole.(*BuiltinCall); ok {
				t := read.Signature.Params[0].Types[0]
				return c.fail(source.TypeError, target.Where(), "%s never changes%s",
					a(t), habit(topic(t)+"[]=", c.subject(element.X.Where())))
			}
		}
		return c.fail(source.TypeError, target.Where(), "only a variable, an item as in xs[i], or a field or a part of "+
			"one of those can be assigned")
	}
	return place
}

func isByHint(x Expr) bool {
	conversion, ok := x.(*Convert)
	return ok && !conversion.Cast
}

func (c *checker) notAVariable(name *syntax.Name) Expr {
	if c.lookup(name.Text) != nil {
		return c.fail(source.TypeError, name.Span, "%s is a module, and cannot be assigned", name.Text)
	}
	advice := c.declaredLater(name.Text)
	if advice == "" {
		advice = "; declare it with let or var, as in let " + name.Text + " = …" + c.suggest(name.Text, c.variableCandidates)
	}
	return c.fail(source.NameError, name.Span, "%s is not declared%s", name.Text, advice)
}

// whyFixed says why a variable cannot be assigned here, or gives "".
func (c *checker) whyFixed(v *Variable) string {
	switch {
	case v.Signature != nil:
		return v.Name + " is a function, and cannot be assigned"
	case slices.ContainsFunc(c.closures, func(closure *openClosure) bool { return closure.copies(v) }):
		return "a closure has only a copy of " + v.Name + ", and cannot assign it; return the new value, or keep it in a " +
			"List or a top-level var"
	case v.Mutable:
		return ""
	case v.inLoop:
		return v.Name + " cannot be assigned, since it is a loop's variable; copy it to a var, or change the List " +
			"by index, as in xs[i] = …"
	case v.Name == "self" && v.block > 0 && is(v.Type, builtin.StructKind):
		if c.within != nil && strings.Trim(c.within.Signature.Name, "_") == "init" {
			return "a struct needs no initializer, since " + v.Type.Name + "(…) takes a value for each field"
		}
		return "a method cannot change self; return a changed copy, as in var next = self; next.field = …; return next"
	case v.Key != "" && v.Key != c.home+v.Name:
		return v.Name + " belongs to its module, and cannot be assigned"
	}
	return v.Name + " cannot be assigned, since it is not declared with var"
}

// settle computes first the container and the index of a place that is both read and written, unless computing them
// twice could make no difference.
func (b *Block) settle(place Expr, valueIsInert bool) Expr {
	switch place := place.(type) {
	case *Part:
		return &Part{place.node, b.settle(place.X, valueIsInert), place.Position}
	case *Convert:
		return &Convert{node: place.node, X: b.settle(place.X, valueIsInert)}
	case *BuiltinCall: // an item of a buffer
		item := *place
		item.Args = slices.Clone(place.Args)
		for i, arg := range item.Args {
			item.Args[i].Value = b.keep(arg.Value)
		}
		return &item
	case *Index:
		if !valueIsInert || !Inert(place) {
			container := b.keep(place.X)
			return &Index{place.node, container, b.keep(place.Key)}
		}
	}
	return place
}

// keep gives an expression that reads what x is now.
func (b *Block) keep(x Expr) Expr {
	load, isVariable := x.(*Load)
	if _, isConstant := x.(*Constant); isConstant || isVariable && !load.Variable.Mutable {
		return x
	}
	kept := &Variable{Type: x.Type()}
	b.Stmts = append(b.Stmts, &Declare{Span: x.Where(), Variable: kept, Value: x})
	return kept.Read(x.Where())
}

func (c *checker) store(place, value Expr) Stmt {
	switch place := place.(type) {
	case *Part:
		return c.store(place.X, &WithPart{node: node{place.X.Type(), place.Span}, Part: place, Value: value})
	case *Convert:
		return c.store(place.X, convert(value, place.X.Type()))
	case *Index:
		return &SetItem{Span: place.Span, Target: place, Value: value}
	case *BuiltinCall:
		return c.storeInBuffer(place, value)
	}
	v := place.(*Load).Variable
	if v.Key == "" { // checking changes no global of an earlier cell
		v.Assigned = true
	}
	return &Assign{Span: place.Where(), Variable: v, Value: value}
}
