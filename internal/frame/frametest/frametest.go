// Package frametest spells expressions briefly, for tests.
package frametest

import (
	"aner-kernel/internal/frame"
	"aner-kernel/internal/testkit"
)

// Apply is frame.Apply, but also takes a string, an int, an int64 or a float64 for a value.
func Apply(name string, args ...any) *frame.Expr {
	exprs := make([]*frame.Expr, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			exprs[i] = frame.Value(&frame.Column{Type: frame.String, Texts: []string{arg}})
		case int:
			exprs[i] = frame.Value(&frame.Column{Type: frame.Int64, Integers: []int64{int64(arg)}})
		case int64:
			exprs[i] = frame.Value(&frame.Column{Type: frame.Int64, Integers: []int64{arg}})
		case float64:
			exprs[i] = frame.Value(&frame.Column{Type: frame.Float64, Numbers: []float64{arg}})
		default:
			exprs[i] = arg.(*frame.Expr)
		}
	}
	return testkit.Must(frame.Apply(name, exprs...))
}

// Compare gives the condition "column operator value".
func Compare(column, operator string, value any) *frame.Expr {
	return Apply(operator, frame.Col(column), value)
}
