package frame

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"aner-kernel/internal/precise"
)

var errOverflow = errors.New(`Int64 overflow; cast("Float64") first, if rounding will do`)

func init() {
	functions["+"] = func(n *node) error {
		switch a, b := n.args[0], n.args[1]; {
		case a.t == String && b.t == String:
			n.t, n.kernel = String, concatenate
			return nil
		case a.isMissingValue() || b.isMissingValue():
		case a.t == String || b.t == String:
			return fmt.Errorf(`%s and %s, but + needs numbers or two Strings; cast("Float64") to add, or cast("String") `+
				"to join texts", a.describe(), b.describe())
		}
		return arithmetic(n, add, func(x, y float64) float64 { return x + y })
	}
	functions["-"] = func(n *node) error {
		if len(n.args) == 1 {
			return unary(n, func(a int64) (int64, error) { return subtract(0, a) }, func(x float64) float64 { return -x })
		}
		return arithmetic(n, subtract, func(x, y float64) float64 { return x - y })
	}
	functions["*"] = func(n *node) error { return arithmetic(n, multiply, func(x, y float64) float64 { return x * y }) }
	functions["/"] = func(n *node) error { return arithmetic(n, nil, func(x, y float64) float64 { return x / y }) }
	functions["%"] = func(n *node) error { return arithmetic(n, remainder, math.Mod) }
	functions["pow"] = func(n *node) error { return arithmetic(n, nil, power) }
	functions["abs"] = func(n *node) error {
		return unary(n, func(a int64) (int64, error) { return multiply(a, a>>63|1) }, math.Abs)
	}
	functions["floor"] = func(n *node) error { return unary(n, func(a int64) (int64, error) { return a, nil }, math.Floor) }
	for name, f := range map[string]func(float64) float64{"log": precise.Log, "exp": precise.Exp, "sqrt": math.Sqrt} {
		functions[name] = func(n *node) error { return unary(n, nil, f) }
	}
	functions["round"], functions["clip"] = bindRound, bindClip
}

// arithmetic binds a function of two numbers. It gives Int64 if both are whole and onIntegers is not nil.
func arithmetic(n *node, onIntegers func(a, b int64) (int64, error), onNumbers func(x, y float64) float64) (err error) {
	if n.t, err = n.needNumbers(len(n.args)); err != nil {
		return err
	}
	if n.t == Int64 && onIntegers != nil {
		n.kernel = func(out *vector, in []*vector) {
			second := in[len(in)-1].Integers
			for row, a := range in[0].Integers {
				var fault error
				if out.Integers[row], fault = onIntegers(a, second[row]); fault != nil {
					out.fail(row, fault)
				}
			}
		}
		return nil
	}
	n.t, n.kernel = Float64, func(out *vector, in []*vector) {
		second := in[len(in)-1].Numbers
		for row, x := range in[0].Numbers {
			if out.Numbers[row] = onNumbers(x, second[row]); !isFinite(out.Numbers[row]) {
				out.fail(row, notANumber)
			}
		}
	}
	return n.asFloats(len(n.args))
}

// unary is arithmetic for one number.
func unary(n *node, onInteger func(int64) (int64, error), onNumber func(float64) float64) error {
	var onIntegers func(a, _ int64) (int64, error)
	if onInteger != nil {
		onIntegers = func(a, _ int64) (int64, error) { return onInteger(a) }
	}
	return arithmetic(n, onIntegers, func(x, _ float64) float64 { return onNumber(x) })
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func checked(result int64, fits bool) (int64, error) {
	if fits {
		return result, nil
	}
	return 0, errOverflow
}

func add(a, b int64) (int64, error) { return checked(a+b, (a+b^a)&(a+b^b) >= 0) }

func subtract(a, b int64) (int64, error) { return checked(a-b, (a^b)&(a-b^a) >= 0) }

func multiply(a, b int64) (int64, error) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return checked(int64(low), int64(high)-a>>63&b-b>>63&a == int64(low)>>63)
}

func remainder(a, b int64) (int64, error) {
	if b == 0 {
		return 0, notANumber
	}
	return a % b, nil
}

func power(x, y float64) float64 {
	if y == 2 {
		return x * x
	}
	return precise.Pow(x, y)
}

// bindRound rounds a half away from zero, as math.round does.
func bindRound(n *node) error {
	setting, err := n.setting(Int64)
	if err != nil {
		return err
	}
	decimals := 0
	if setting != nil {
		const farthest = 308
		decimals = int(min(max(setting.Integers[0], -farthest), farthest))
	}
	scale := math.Pow10(max(decimals, -decimals))
	return unary(n, func(a int64) (int64, error) { return roundInteger(a, decimals, scale) }, func(x float64) float64 {
		switch {
		case decimals < 0:
			return math.Round(x/scale) * scale
		case math.Abs(x*scale) >= 1<<52: // it has no more digits
			return x
		}
		return math.Round(x*scale) / scale
	})
}

func roundInteger(a int64, decimals int, scale float64) (int64, error) {
	switch {
	case decimals >= 0:
		return a, nil
	case scale > math.MaxInt64:
		return checked(0, math.Abs(float64(a)) < scale/2)
	}
	unit := int64(scale)
	return multiply(a/unit+a%unit/(unit/2), unit)
}

var errCrossedBounds = errors.New("clip's low is above its high")

// bindClip takes an infinite bound for none, so that whole numbers stay whole.
func bindClip(n *node) (err error) {
	if _, err := n.needNumbers(len(n.args)); err != nil {
		return err
	}
	isOpen := func(i, sign int) bool {
		return n.args[i].t == Float64 && n.args[i].cells != nil && math.IsInf(n.args[i].cells.Numbers[0], sign)
	}
	openLow, openHigh := isOpen(1, -1), isOpen(2, 1)
	if openHigh {
		n.args = n.args[:2]
	}
	if openLow {
		n.args = append(n.args[:1], n.args[2:]...)
	}
	for _, arg := range n.args {
		err = cmp.Or(err, arg.checkFinite())
	}
	if err == nil {
		n.t, err = n.unify(0)
	}
	if n.kernel = clip[int64](!openLow, !openHigh); n.t == Float64 {
		n.kernel = clip[float64](!openLow, !openHigh)
	}
	return err
}

func clip[T int64 | float64](hasLow, hasHigh bool) kernel {
	return func(out *vector, in []*vector) {
		result := cellsOf[T](&out.Column)
		low, high := cellsOf[T](&in[min(1, len(in)-1)].Column), cellsOf[T](&in[len(in)-1].Column)
		for row, x := range cellsOf[T](&in[0].Column) {
			if hasLow {
				x = max(x, low[row])
			}
			if hasHigh {
				x = min(x, high[row])
			}
			if result[row] = x; low[row] > high[row] {
				out.fail(row, errCrossedBounds)
			}
		}
	}
}
