package lang

import (
	"cmp"
	"errors"
	"slices"

	"aner-kernel/internal/kernels"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/lower"
	"aner-kernel/internal/lang/types"
)

// checkKernels finds the first mistake of each kernel that a well-typed program or one of its new modules declares.
func (c *Checker) checkKernels(program *Program) (mistakes []*Error) {
	latest := c.globalsAfter(program)
	check := func(file *Program, via []Frame) {
		for _, stmt := range file.Stmts {
			declaration, ok := stmt.(*types.Function)
			if !ok || declaration.Variable.Kernel == nil {
				continue
			}
			_, err := lower.Kernel(declaration.Variable, latest)
			if mistake, failed := errors.AsType[*kernels.Error](err); failed {
				site, stack := mistake.Site.(*Site), via
				if site.Source != file.Source {
					stack = slices.Concat(via, []Frame{{Site: declaration.Variable.Site}})
				}
				mistakes = append(mistakes, &Error{Kind: TypeError, Message: mistake.Message, Site: site, Stack: stack})
			}
		}
	}
	for _, module := range program.Modules {
		check(module.Program, module.Via)
	}
	check(program, nil)
	return mistakes
}

// globalsAfter gives the declarations that there will be once a program has run. A global that has another type by
// then is left to the launch, which refuses it as a call of any function would.
func (c *Checker) globalsAfter(program *Program) lower.Globals {
	return func(v *types.Variable) (*types.Variable, builtin.Value) {
		now := cmp.Or(program.Globals[v.Key], c.scope.Variables[v.Key])
		if now == nil || now.Type != v.Type {
			now = v
		}
		return now, builtin.Value{}
	}
}
