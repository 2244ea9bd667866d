package frame

import (
	"cmp"
	"fmt"
	"math"
)

func init() {
	for operator := range mirrored {
		functions[operator] = bindComparison
	}
	functions["&&"] = func(n *node) error { return connective(n, 0) }
	functions["||"] = func(n *node) error { return connective(n, 1) }
	functions["!"] = func(n *node) error {
		n.t, n.kernel = Bool, mapCells(func(truth int64) int64 { return 1 - truth })
		return n.need(0, "Bool values", Bool)
	}
	functions["is_missing"] = func(n *node) error {
		n.t, n.ownMissing, n.kernel = Bool, true, func(out *vector, in []*vector) {
			for row := range out.Integers {
				out.Integers[row] = truthOf(in[0].IsMissing(row))
			}
			out.inherit(in[0], nil)
		}
		return nil
	}
	functions["when"] = func(n *node) (err error) {
		if err := n.need(0, "a condition", Bool); err != nil {
			return err
		}
		n.ownMissing, n.kernel = true, choice(func(condition *vector, row int) bool { return condition.Integers[row] != 0 })
		n.t, err = n.unify(1)
		return err
	}
	functions["fill"] = func(n *node) (err error) {
		n.ownMissing, n.kernel = true, choice(func(cells *vector, row int) bool { return !cells.IsMissing(row) })
		n.t, err = n.unify(0)
		return err
	}
	functions["is_in"] = bindIsIn
}

func truthOf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

// mapCells makes the kernel of a function of one cell that cannot fail.
func mapCells[From, To cell](f func(From) To) kernel {
	return func(out *vector, in []*vector) {
		result := cellsOf[To](&out.Column)
		for row, x := range cellsOf[From](&in[0].Column) {
			result[row] = f(x)
		}
	}
}

// tryCells makes the kernel of one that can. A remark leaves the cell its value.
func tryCells[From, To cell](f func(From) (To, error)) kernel {
	return func(out *vector, in []*vector) {
		result := cellsOf[To](&out.Column)
		for row, x := range cellsOf[From](&in[0].Column) {
			if out.IsMissing(row) {
				continue
			}
			var fault error
			if result[row], fault = f(x); fault == nil {
				continue
			}
			if isRemark(fault) {
				out.note(row, fault)
			} else {
				out.fail(row, fault)
			}
		}
	}
}

func bindComparison(n *node) error {
	a, b, operator := n.args[0], n.args[1], n.expr.op
	if a.isMissingValue() || b.isMissingValue() {
		subject := n.expr.args[0].brief()
		if a.expr.op == "col" {
			subject = "the column " + quote(a.expr.names[0])
		}
		return fmt.Errorf("%s cannot be compared with nan, or a missing value; is_missing() finds such cells", subject)
	}
	accepts := [3]int64{ // less, equal, greater
		truthOf(operator[0] == '<' || operator == "!="),
		truthOf(len(operator) == 2 && operator != "!="),
		truthOf(operator[0] == '>' || operator == "!="),
	}
	n.t = Bool
	if a.t == Int64 && b.t == Float64 {
		a, b, accepts[0], accepts[2] = b, a, accepts[2], accepts[0]
		n.args = []*node{a, b}
	}
	if a.t == Float64 && b.t == Int64 {
		n.kernel = func(out *vector, in []*vector) {
			for row, x := range in[0].Numbers {
				out.Integers[row] = accepts[1-compareExactly(in[1].Integers[row], x)]
			}
		}
		if b.cells == nil || math.Abs(b.cells.Float(0)) >= 1<<53 {
			return nil
		}
	}
	t, err := n.unify(0)
	switch {
	case t == String && accepts[0] == accepts[2]:
		n.kernel = func(out *vector, in []*vector) {
			for row, text := range in[0].Texts {
				out.Integers[row] = accepts[truthOf(text == in[1].Texts[row])]
			}
		}
	case t == String:
		n.kernel = compare[string](accepts)
	case t == Float64:
		n.kernel = compare[float64](accepts)
	default:
		n.kernel = compare[int64](accepts)
	}
	return err
}

func compare[T cell](accepts [3]int64) kernel {
	return func(out *vector, in []*vector) {
		second := cellsOf[T](&in[1].Column)
		for row, x := range cellsOf[T](&in[0].Column) {
			var order int
			if x >= second[row] {
				order++
			}
			if x > second[row] {
				order++
			}
			out.Integers[row] = accepts[order]
		}
	}
}

// compareExactly does not round an integer beyond 2^53 to its neighbour.
func compareExactly(n int64, x float64) int {
	if order := cmp.Compare(float64(n), x); order != 0 {
		return order
	}
	if x >= 1<<63 {
		return -1
	}
	return cmp.Compare(n, int64(x))
}

// connective binds && or ||. As in SQL, an operand with the deciding truth decides even if the other is missing.
func connective(n *node, deciding int64) error {
	n.t, n.ownMissing, n.kernel = Bool, true, func(out *vector, in []*vector) {
		a, b := in[0], in[1]
		decides := func(v *vector, row int) bool { return v.Integers[row] == deciding && !v.IsMissing(row) }
		for row, first := range a.Integers {
			out.Integers[row] = (first + b.Integers[row] + deciding) >> 1
		}
		if a.Missing != nil || b.Missing != nil {
			for row := range out.flags() {
				out.Missing[row] = (a.IsMissing(row) || b.IsMissing(row)) && !decides(a, row) && !decides(b, row)
			}
		}
		out.inherit(a, nil)
		out.inherit(b, func(row int) bool { return !decides(a, row) })
	}
	return cmp.Or(n.need(0, "Bool values", Bool), n.need(1, "Bool values", Bool))
}

// choice takes each cell from one of the last two arguments: the former where the first argument says so.
func choice(takesFormer func(first *vector, row int) bool) kernel {
	return func(out *vector, in []*vector) {
		former, latter := in[len(in)-2], in[len(in)-1]
		var taken [blockRows]bool
		for row := range out.rows {
			taken[row] = takesFormer(in[0], row)
		}
		out.Type.storage.choose(&out.Column, taken[:out.rows], &former.Column, &latter.Column)
		if former.Missing != nil || latter.Missing != nil {
			for row := range out.flags() {
				out.Missing[row] = taken[row] && former.IsMissing(row) || !taken[row] && latter.IsMissing(row)
			}
		}
		out.inherit(in[0], nil)
		out.inherit(former, func(row int) bool { return taken[row] })
		out.inherit(latter, func(row int) bool { return !taken[row] })
	}
}

func bindIsIn(n *node) error {
	t, err := n.unify(0)
	if err != nil {
		return err
	}
	values := n.args[1].cells
	if values == nil {
		return fmt.Errorf("is_in needs a List of values, not %s", n.args[1].expr.brief())
	}
	n.t, n.args = Bool, n.args[:1]
	switch t {
	case String:
		n.kernel = isIn[string](values)
	case Float64:
		n.kernel = isIn[float64](values)
	default:
		n.kernel = isIn[int64](values)
	}
	return nil
}

func isIn[T cell](values *Column) kernel {
	set := map[T]bool{}
	for row, value := range cellsOf[T](values) {
		if !values.IsMissing(row) {
			set[value] = true
		}
	}
	return mapCells(func(x T) int64 { return truthOf(set[x]) })
}
