package types

import (
	"maps"
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// GlobalsOf gives, by name, the globals that an imported file has declared. It gives none for any other source.
func (s *Scope) GlobalsOf(src *source.Source) map[string]*Variable {
	own := map[string]*Variable{}
	for key, v := range s.Variables {
		if name, ok := strings.CutPrefix(key, homeOf(src)); ok && name == v.Name {
			own[name] = v
		}
	}
	return own
}

// CheckInFrame checks an expression that a debugger evaluates in a function of the source within. It gives a function
// of the locals there, which returns a dynamic value. No module of the library needs an import.
func CheckInFrame(
	file *syntax.File, e syntax.Expr, env Environment, within *source.Source, locals []*Variable,
) (*Function, *source.Error) {
	scope := *env.Earlier
	scope.Variables, scope.Imports = maps.Clone(scope.Variables), maps.Clone(scope.Imports)
	maps.Copy(scope.Variables, env.Earlier.GlobalsOf(within))
	for _, module := range env.Library.ModuleNames() {
		scope.Imports[module] = env.Earlier.Imports[module]
	}
	env.Earlier = &scope

	function := &Function{Span: e.Where()}
	for _, v := range locals {
		function.Params = append(function.Params, &Variable{Name: v.Name, Type: v.Type, Site: v.Site})
	}
	c := newChecker(file, env)
	c.enter(function.Params...)
	x := c.expr(e, nil)
	if len(c.errors.List) > 0 {
		return nil, c.errors.List[0]
	}
	function.Body = returning(convert(x, builtin.AnyType))
	function.Variable = &Variable{
		Name: "the expression", Type: functionType(typesOf(function.Params), builtin.AnyType),
		Signature: new(builtin.Signature),
	}
	return function, nil
}
