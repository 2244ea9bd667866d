package stdlib

import (
	"aner-kernel/session/internal/lang/builtin"
	"aner-kernel/session/internal/render"
)

// views holds how each host type shows. It is complete once the package's variables are initialised.
var views = map[*builtin.Type]func(*builtin.Call, builtin.Value) (render.View, error){}

// shownType declares a host type whose values wrap a T. A notebook shows their view, and print its plain text.
func shownType[T any](name, help string, view func(*builtin.Call, T) (render.View, error)) *builtin.Type {
	t := &builtin.Type{Name: name, Help: help}
	views[t] = func(c *builtin.Call, v builtin.Value) (render.View, error) { return view(c, v.Object().(T)) }
	t.Text = func(c *builtin.Call, v builtin.Value) (string, error) {
		shown, err := view(c, v.Object().(T))
		return shown.Text(), err
	}
	return t
}

// View gives how a value shows, or nil if it has only its text.
func View(c *builtin.Call, v builtin.Value) (render.View, error) {
	if view := views[v.Type()]; view != nil {
		return view(c, v)
	}
	return nil, nil
}
