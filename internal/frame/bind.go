package frame

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// A node is an expression whose columns and types are known. It is a column, a value, or a function of its arguments.
type node struct {
	expr *Expr
	t    *Type
	args []*node

	column int     // a position in the batch, if none of the next two is set
	cells  *Column // of a value
	kernel kernel

	// ownMissing says that the kernel decides which cells are missing or at fault. Otherwise any argument's are.
	ownMissing bool

	// A function that looks at other rows sets one of these instead of a kernel. The binder then makes it a column.
	aggregate func(Env) accumulator
	window    window
}

// A kernel computes a block of cells.
type kernel func(out *vector, in []*vector)

// A function checks the arguments of a node, and gives it its type and its kernel, aggregate or window.
type function = func(n *node) error

// The functions by name: of one row, of a group, and of a row among those of its group.
var functions, aggregates, windows = map[string]function{}, map[string]function{}, map[string]function{}

func functionNamed(name string) function {
	for _, kind := range []map[string]function{functions, aggregates, windows} {
		if f := kind[name]; f != nil {
			return f
		}
	}
	return nil
}

// A span is an aggregate or a window, with the columns that group its rows.
type span struct {
	*node
	keys []int
}

// A binder binds expressions to the columns of a plan.
type binder struct {
	columns *Table
	reads   []int  // the columns that they use
	spans   []span // in the order to compute them. Each becomes a column after the plan's own.
}

// bind makes a node in which aggregates and windows span the groups of the keys.
func (b *binder) bind(e *Expr, keys []int) (*node, error) {
	switch e.op {
	case "col":
		i, err := b.columns.position(e.names[0])
		if err != nil {
			return nil, err
		}
		return b.column(i, e), nil
	case "over":
		more, err := b.columns.positions(e.names)
		if err != nil {
			return nil, err
		}
		b.reads = append(b.reads, more...)
		before := len(b.spans)
		more = append(more, keys...)
		slices.Sort(more) // neither their order nor a repeat changes the groups
		n, err := b.bind(e.args[0], slices.Compact(more))
		if err == nil && len(b.spans) == before {
			err = fmt.Errorf("%s: over needs an aggregate before it, such as mean(), or shift, cumsum or rank", e.brief())
		}
		return n, err
	}
	n, err := bindCall(e, func(arg *Expr) (*node, error) { return b.bind(arg, keys) })
	if err != nil || n.aggregate == nil && n.window == nil {
		return n, err
	}
	b.spans = append(b.spans, span{n, keys})
	return &node{expr: e, t: n.t, column: len(b.columns.Columns) + len(b.spans) - 1}, nil
}

// column makes the node of one of the plan's columns.
func (b *binder) column(i int, e *Expr) *node {
	b.reads = append(b.reads, i)
	return &node{expr: e, t: b.columns.Columns[i].Type, column: i}
}

// bindCall binds a value, or a function whose arguments bindArg binds.
func bindCall(e *Expr, bindArg func(*Expr) (*node, error)) (n *node, err error) {
	if e.op == "value" {
		return &node{expr: e, t: e.cells.Type, cells: e.cells}, nil
	}
	n = &node{expr: e, args: make([]*node, len(e.args))}
	for i, arg := range e.args {
		if n.args[i], err = bindArg(arg); err != nil {
			return nil, err
		}
		if mirrored[e.op] == "" && e.op != "clip" {
			if err := n.args[i].checkFinite(); err != nil {
				return nil, err
			}
		}
	}
	return n, functionNamed(e.op)(n)
}

// checkFinite refuses an infinite value where it could reach a column.
func (n *node) checkFinite() error {
	if n.cells != nil && slices.ContainsFunc(n.cells.Numbers, func(x float64) bool { return math.IsInf(x, 0) }) {
		return fmt.Errorf("a table holds only finite numbers, so %s can only be compared, or bound clip", n.expr.brief())
	}
	return nil
}

// isMissingValue is true of the value that stands for a missing cell of any type.
func (n *node) isMissingValue() bool {
	return n.cells != nil && n.cells.Len() == 1 && n.cells.IsMissing(0)
}

// suitsAnyType is also true of is_in's values, if none is present.
func (n *node) suitsAnyType() bool {
	return n.cells != nil && len(n.cells.Missing) == n.cells.Len() && !slices.Contains(n.cells.Missing, false)
}

// describe starts a sentence about a node's type.
func (n *node) describe() string {
	switch {
	case n.expr.op == "col":
		return fmt.Sprintf("the column %s holds %s values", quote(n.expr.names[0]), n.t)
	case n.cells != nil:
		return fmt.Sprintf("%s is of type %s", n.expr.brief(), n.t)
	}
	return fmt.Sprintf("%s gives %s values", n.expr.brief(), n.t)
}

// need checks that an argument has one of the types. What describes them, such as "numbers".
func (n *node) need(i int, what string, types ...*Type) error {
	arg := n.args[i]
	switch {
	case slices.Contains(types, arg.t):
		return nil
	case arg.isMissingValue():
		return n.convert(i, types[0])
	}
	advice := ""
	switch {
	case arg.t == String && arg.cells == nil:
		advice = map[*Type]string{
			Int64: `; convert it with cast("Float64")`, Bool: `; compare it, or convert it with cast("Bool")`,
			Date: "; convert it with to_date() or to_time()", Time: "; convert it with to_time()",
		}[types[0]]
	case (arg.t == Date || arg.t == Time) && (n.expr.op == "+" || n.expr.op == "-"):
		advice = "; write a.days_since(b), or a.add_days(n)"
	case types[0] == String:
		advice = `; convert it with cast("String")`
	}
	return fmt.Errorf("%s, but %s needs %s%s", arg.describe(), n.expr.op, what, advice)
}

// needNumbers checks the first arguments, and gives Float64 if any of them is that, and else Int64.
func (n *node) needNumbers(count int) (*Type, error) {
	t := Int64
	for i := range count {
		if err := n.need(i, "numbers", Int64, Float64, Bool); err != nil {
			return nil, err
		}
		if n.args[i].t == Float64 {
			t = Float64
		}
	}
	return t, nil
}

// asFloats checks the first arguments for numbers, and rounds them to Float64.
func (n *node) asFloats(count int) error {
	_, err := n.needNumbers(count)
	for i := 0; err == nil && i < count; i++ {
		if arg := n.args[i]; arg.t != Float64 {
			n.args[i] = &node{expr: arg.expr, t: Float64, args: []*node{arg}, kernel: castKernel(arg.t, Float64)}
		}
	}
	return err
}

// setting takes the last argument away, which must be one value of the type. It gives nil if it was left out.
func (n *node) setting(t *Type) (*Column, error) {
	if len(n.args) == 1 {
		return nil, nil
	}
	last := len(n.args) - 1
	if n.args[last].t == Int64 && t == Float64 {
		if err := n.convert(last, t); err != nil {
			return nil, err
		}
	}
	arg := n.args[last]
	if arg.cells == nil || arg.t != t || arg.isMissingValue() {
		return nil, fmt.Errorf("%s needs a plain %s value, not %s", n.expr.op, t, arg.expr.brief())
	}
	n.args = n.args[:last]
	return arg.cells, nil
}

// commonType gives the type that holds the values of both, or nil.
func commonType(a, b *Type) *Type {
	for _, widening := range [][]*Type{{Bool, Int64, Float64}, {Date, Time}, {a}} {
		if i, j := slices.Index(widening, a), slices.Index(widening, b); min(i, j) >= 0 {
			return widening[max(i, j)]
		}
	}
	return nil
}

// typeBeside is the type of n where it meets another: a missing value takes that one's, and so may the text of a date.
func (n *node) typeBeside(other *Type) *Type {
	switch {
	case n.cells == nil:
	case n.suitsAnyType():
		return other
	case n.t == String && (other == Date || other == Time):
		if _, err := n.converted(Date); err == nil {
			return Date
		}
		return Time
	}
	return n.t
}

// unify converts the arguments from first on to one type, and gives it.
func (n *node) unify(first int) (*Type, error) {
	lead := n.args[first]
	for _, arg := range n.args[first:] {
		if lead.cells != nil && !arg.isMissingValue() && (arg.cells == nil || lead.t == String || lead.isMissingValue()) {
			lead = arg
		}
	}
	t := lead.t
	for _, arg := range n.args[first:] {
		if t = commonType(t, arg.typeBeside(lead.t)); t == nil {
			verb := "mixed"
			if mirrored[n.expr.op] != "" || n.expr.op == "is_in" {
				verb = "compared"
			}
			other := arg.expr.brief()
			if arg.cells == nil {
				other += ", of type " + arg.t.name + "; cast one of them"
			}
			return nil, fmt.Errorf("%s, so it cannot be %s with %s", lead.describe(), verb, other)
		}
	}
	for i := first; i < len(n.args); i++ {
		if err := n.convert(i, t); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (n *node) convert(i int, t *Type) (err error) {
	n.args[i], err = n.args[i].converted(t)
	return err
}

// converted gives n as a type that holds its values. Nobody asked for the conversion, so it may not round.
func (n *node) converted(t *Type) (*node, error) {
	switch {
	case n.t == t:
		return n, nil
	case n.suitsAnyType():
		cells := &Column{Type: t}
		for range n.cells.Len() {
			cells.AppendMissing()
		}
		return &node{expr: n.expr, t: t, cells: cells}, nil
	}
	to := &node{expr: n.expr, t: t, args: []*node{n}, kernel: castKernel(n.t, t)}
	if t == Float64 {
		to.kernel = widenExactly
	}
	if n.cells == nil {
		return to, nil
	}
	to.args[0] = &node{expr: n.expr, t: n.t}
	values := evaluator{Env: In(context.Background())}
	values.use(&Table{Columns: []*Column{n.cells}, Rows: n.cells.Len()})
	cells, err := values.column(to)
	if fault, ok := errors.AsType[*cellError](err); ok {
		return nil, fault.cause
	}
	return &node{expr: n.expr, t: t, cells: cells}, err
}
