package ml

import (
	"fmt"

	"aner-kernel/internal/lang/builtin"
)

// A task is the kind of model that a method is for, and the methods that the other kind has instead.
type task struct {
	regression bool
	instead    string
}

func forClasses(instead string) task { return task{false, instead} }

func forValues(instead string) task { return task{true, instead} }

// check refuses a receiver of the other kind.
func (t task) check(c *builtin.Call) error {
	if builtin.Receiver[interface{ Regression() bool }](c).Regression() == t.regression {
		return nil
	}
	kinds := map[bool]string{false: "classifier", true: "regression"}
	return fmt.Errorf("%s is for a %s, and this is a %s's %s; use %s",
		c.Signature.Name, kinds[t.regression], kinds[!t.regression], c.Receiver().Type(), t.instead)
}

// only makes a method that takes no arguments check its receiver first.
func (t task) only(record builtin.Record) builtin.Record {
	run := record.Run
	record.Run = func(c *builtin.Call) (builtin.Value, error) {
		if err := t.check(c); err != nil {
			return builtin.Value{}, err
		}
		return run(c)
	}
	return record
}
