package types

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aner-kernel/internal/lang/advice"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// This file finds the fix that ends an error's message: "; …", or "" if there is none. It works out those that follow
// from the library, and takes the rest from the package advice.

func habit(key, subject string) string {
	if text := advice.For(key, subject); text != "" {
		return "; " + text
	}
	return ""
}

// topic names a type as the keys of the advice do.
func topic(t *builtin.Type) string {
	switch t.Kind() {
	case builtin.StructKind:
		return "struct"
	case builtin.TupleKind:
		return "tuple"
	}
	return t.Erased().Name
}

// topicOf also tells a table's column from other Lists.
func topicOf(x Expr) string {
	if call, ok := x.(*BuiltinCall); ok && call.Signature.Name == "[name]" {
		return "column"
	}
	return topic(x.Type())
}

// subject gives the user's text at a span if it can stand anywhere in a fix, being short and without operators,
// and otherwise "x".
func (c *checker) subject(span source.Span) string {
	const longest = 40
	text := c.text(span)
	if text == "" || len(text) > longest || strings.ContainsAny(text, "+-*/%<>=!&|\r\n") {
		return "x"
	}
	return text
}

// whyUnknown guesses what was meant by a name that is not in scope, and that may be called with args.
func (c *checker) whyUnknown(name string, args []argument) string {
	if c.quiet || c.errors.Full() {
		return ""
	}
	fix := cmp.Or(c.unseen[name], c.declaredLater(name), c.inSelf(name), c.inOwnModules(name),
		c.forArguments(name, name, args), habit(name, "x"), c.inModules(func([]string) string { return name }))
	if fix == "" {
		fix = c.suggest(name, c.nameCandidates)
	}
	if fix == "" && c.asking {
		fix = c.inModules(func(members []string) string { return closestName(name, members) })
	}
	return fix
}

// explainUnseen gives the fixes for some names, until the function that it returns is called.
func (c *checker) explainUnseen(fixes map[string]string) (end func()) {
	outer := c.unseen
	c.unseen = fixes
	return func() { c.unseen = outer }
}

// inModules suggests the member that pick chooses from each module's, where the module has it.
func (c *checker) inModules(pick func(members []string) string) string {
	var found []string
	for _, name := range c.library.ModuleNames() {
		module := c.library.Module(name)
		if member := pick(module.Names()); module.Lookup(member) != nil {
			found = append(found, name+"."+member)
		}
	}
	if found == nil {
		return ""
	}
	return "; did you mean " + strings.Join(found, " or ") + "?"
}

func (c *checker) declaredLater(name string) string {
	if span, ok := c.below[name]; ok {
		return fmt.Sprintf(" at this point; its declaration is on line %d", c.file.Source.At(span).Line())
	}
	return ""
}

// forArguments finds what does take the arguments that a function does not. Its key is its name with its owner.
func (c *checker) forArguments(key, name string, args []argument) string {
	if len(args) == 0 || args[0].value.Type() == nil {
		return ""
	}
	t, subject := likely(args[0].value.Type()), c.subject(args[0].span)
	if fix := cmp.Or(habit(key+"("+topic(t)+")", subject), habit(fmt.Sprint(key, "/", len(args)), subject)); fix != "" {
		return fix
	}
	if key == name && c.library.Methods(t).Lookup(name) != nil {
		rest := ""
		if len(args) > 1 {
			rest = "…"
		}
		return fmt.Sprintf("; it is a method, as in %s.%s(%s)", subject, name, rest)
	}
	if function := c.functionTaking(name, t); function != "" && function != key {
		return "; did you mean " + function + "?"
	}
	return ""
}

// whyNoFit finds a habit behind a call to a builtin that fits no signature.
func (c *checker) whyNoFit(closest *binding, args []argument) string {
	signature, key := closest.signature, closest.signature.QualifiedName()
	if signature.Record == nil || slices.ContainsFunc(args, isInvalid) {
		return ""
	}
	given := written(signature, args)
	if signature.Form == builtin.MethodForm && len(given) > 0 && is(given[0].value.Type(), builtin.HostKind) &&
		c.functionTaking(signature.Name, given[0].value.Type()) != "" {
		if fix := c.whyHidden(args[0].value, signature.Name); fix != "" {
			return fix
		}
	}
	for _, arg := range given {
		if arg.label != nil && parameterIndex(signature, 0, arg.label) < 0 {
			return habit(fmt.Sprint(key, "/", len(given)), "x")
		}
	}
	if signature.Form == builtin.MethodForm {
		subject := c.subject(args[0].value.Where())
		fix := habit(fmt.Sprint(key, "/", len(given)), subject)
		if fix == "" && len(given) > 0 {
			fix = habit(key+"("+topic(given[0].value.Type())+")", subject)
		}
		return fix
	}
	if len(args) > 0 && len(signature.Params) > 0 && takes(signature.Params[0], args[0].value.Type()) {
		return habit(fmt.Sprint(key, "/", len(args)), "x")
	}
	return c.forArguments(key, signature.Name, args)
}

// foreignMember translates a member of a Python package, such as np.zeros.
func (c *checker) foreignMember(name, member string) string {
	if c.lookup(name) != nil || c.declaredLater(name) != "" {
		return ""
	}
	fix, module := habit(name+"."+member, "x"), advice.ModuleFor(name)
	switch {
	case fix != "":
		return fix
	case module == "":
		return c.asOwnModule(name)
	case c.library.Module(module).Lookup(member) != nil:
		fix = "; write " + module + "." + member
	default:
		fix = habit(module+"."+member, "x")
	}
	if fix != "" && !c.imported(module) {
		fix += "; the module comes from import aner." + module
	}
	return fix
}

// whyNoMethod looks for a missing method elsewhere.
func (c *checker) whyNoMethod(receiver Expr, e *syntax.Select) string {
	t, name := receiver.Type(), e.Member.Text
	if fix := c.whyHidden(receiver, name); fix != "" {
		return fix
	}
	if name[0] <= '9' && (t.Kind() == builtin.ListKind || t == builtin.StringType) {
		return "; only a tuple has numbered parts, so write " + c.subject(e.X.Where()) + "[" + name + "]"
	}
	if t.Kind() == builtin.ResultKind && c.library.Methods(t.Parts()[0]).Lookup(name) != nil {
		return "; take its value with .unwrap() first"
	}
	subject := c.subject(e.X.Where())
	if fix := cmp.Or(habit(topicOf(receiver)+"."+name, subject), habit(topic(t)+"."+name, subject)); fix != "" {
		return fix
	}
	if function := c.functionTaking(name, t); function != "" {
		return "; call " + function + "(…) on it"
	}
	return ""
}

// whyHidden is for a receiver that is a variable with the name of a module, which has the member.
func (c *checker) whyHidden(receiver Expr, member string) string {
	load, ok := receiver.(*Load)
	if !ok || c.library.Module(load.Variable.Name).Lookup(member) == nil {
		return ""
	}
	fix := "give it another name"
	if load.Variable == c.earlier.Variables[load.Variable.Name] {
		fix = "write import aner." + load.Variable.Name + " again, which keeps the variable"
	}
	return fmt.Sprintf("; the variable %s hides the module aner.%[1]s, so %s", load.Variable.Name, fix)
}

// functionTaking gives the full name of a module's function whose first parameter takes a type, or "".
func (c *checker) functionTaking(name string, t *builtin.Type) string {
	for _, module := range c.library.ModuleNames() {
		for _, signature := range c.library.Module(module).Lookup(name) {
			if len(signature.Params) > 0 && takes(signature.Params[0], t) {
				return signature.QualifiedName()
			}
		}
	}
	return ""
}

func takes(param builtin.Param, t *builtin.Type) bool {
	return slices.ContainsFunc(param.Types, func(want *builtin.Type) bool { return conversionCost(t, want) < unwrapped })
}

// conversionAdvice says how to turn the value at a span into one of the wanted type.
func (c *checker) conversionAdvice(got, want *builtin.Type, span source.Span) string {
	switch fix := habit(topic(got)+"->"+topic(want), c.subject(span)); {
	case got.Kind() == builtin.ListKind && got.Last() == want && fix == "":
		return fmt.Sprintf("; %s[0] is one item and %[1]s.len() their count, and extend adds them all to a List",
			c.subject(span))
	case fix != "":
		return fix
	case want == builtin.NameType:
		return "; to ask about an expression, put it in quotes"
	case got.Name == want.Name:
		return "; they are different types of one name, so re-run the cells that declare and use it, in order"
	case got.Kind() == builtin.ListKind && want.Kind() == got.Kind() && isNumber(got.Last()) && isNumber(want.Last()):
		return "; convert its items with " + c.subject(span) + ".map(" + want.Last().Name + ")"
	case got.Kind() == builtin.FunctionKind && want.Kind() != got.Kind() && builtin.Consistent(got.Last(), want):
		return "; call it, as in " + c.subject(span) + "(…)"
	case want.Kind() == builtin.FunctionKind && got.Kind() != want.Kind() && len(want.Parts()) == 2:
		return "; write a function's name, or a closure such as fn(x) => …"
	case got.Kind() == builtin.ResultKind && got.Parts()[0] == want:
		return "; take its value with .unwrap()"
	case want.Kind() == builtin.ResultKind && want.Parts()[0] == got:
		return "; wrap it in Result.ok(…)"
	case got.Kind() == builtin.HostKind && want != builtin.IntType && want != builtin.StringType:
		return c.accessorAdvice(got, want) // an Int64 or a String describes a host value, and is no form of it
	}
	return ""
}

// accessorAdvice names the methods without arguments that lead from one type to another, such as Tensor.item.
func (c *checker) accessorAdvice(from, to *builtin.Type) string {
	var calls []string
	methods := c.library.Methods(from)
	for _, name := range methods.Names() {
		if method := methods.Lookup(name)[0]; len(method.Params) == 1 && method.Returns == to {
			calls = append(calls, "."+name+"()")
		}
	}
	if calls == nil {
		return ""
	}
	return "; " + strings.Join(calls, " or ") + " gives " + a(to)
}

func (c *checker) operatorAdvice(op string, operands []Expr) string {
	has := func(kind builtin.Kind) bool {
		return slices.ContainsFunc(operands, func(x Expr) bool { return x.Type().Kind() == kind })
	}
	first, last := operands[0], operands[len(operands)-1]
	fix := cmp.Or(habit(topic(first.Type())+op, ""), habit(topic(last.Type())+op, ""))
	switch {
	case topicOf(first) == "column" || topicOf(last) == "column":
		return habit("column+", "")
	case has(builtin.StringKind) && op == "+":
		return "; convert the other operand with String(…)"
	case fix == "" && (op == "!" || op == "&&" || op == "||"):
		if first.Type() == builtin.BoolType {
			first = last
		}
		return c.conversionAdvice(first.Type(), builtin.BoolType, source.Span{})
	case has(builtin.StructKind) || has(builtin.TupleKind):
		return "; apply it to the fields or the parts"
	case has(builtin.ResultKind):
		return "; take a Result's value with .unwrap()"
	case has(builtin.BoolKind) && isOrdering(op):
		return "; " + noChains
	case has(builtin.FloatKind) || has(builtin.IntKind):
		if isNumber(first.Type()) {
			first = last
		}
		if first.Type().Kind() == builtin.ListKind {
			if op == "*" {
				return fix
			}
			return "; apply it to each item, as in xs.map(fn(x) => x " + op + " 1)"
		}
		return cmp.Or(fix+c.accessorAdvice(first.Type(), builtin.FloatType),
			c.conversionAdvice(first.Type(), builtin.FloatType, source.Span{}))
	}
	return fix
}
