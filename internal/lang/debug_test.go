package lang_test

import (
	"context"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/interp"
)

// A pryer is a debugger that looks at each local of each frame, at every line and every error.
type pryer struct {
	*host
	looks *int
}

func (p pryer) Reach(at interp.Stop, _ *interp.Line) error {
	for frame := range at.Frames {
		variables, values := frame.Locals()
		for i, v := range variables {
			if *p.looks++; values[i].Type() == nil || !hasType(values[i], v.Type) {
				p.t.Errorf("%s is %s, but holds %v on line %d", v.Name, v.Type, values[i].Type(), frame.Site().Line())
				continue
			}
			// The check refuses a value of an outdated struct, and the run fails once the memory is out.
			if e, err := p.Expression("List("+v.Name+")", frame.Site().Source, variables); err == nil {
				list, _ := at.Evaluate(context.Background(), nil, e, values)
				list.Release()
			}
		}
	}
	return nil
}

func (pryer) AfterBuiltin(any) error { return nil }

func (p pryer) Fail(at interp.Stop, failure *lang.Error) error {
	_ = p.Reach(at, nil)
	return failure
}
