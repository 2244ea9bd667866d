package frame

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
)

// mostOperations bounds the work for each row, which a loop that joins an expression to itself would double each time.
// It lets a condition join 100,000 comparisons.
const mostOperations = 200_000

// mostExprText bounds the names and values in an expression, which are written out in full when it is shown.
const mostExprText = 16 << 20

// An Expr says how to compute a column. It never changes, and knows no table until a verb binds it to one.
type Expr struct {
	op    string // "col", "value", "over", or a function's name
	args  []*Expr
	names []string // of the column, or of over's keys
	cells *Column  // of a value

	operations, text int
	// plain marks comparisons of a column with a value, joined by && and ||: they cannot fail, or see other rows.
	plain bool
}

// Col stands for a column.
func Col(name string) *Expr { return &Expr{op: "col", names: []string{name}, text: len(name)} }

// Value stands for one cell, or for the cells that is_in looks among. A missing cell suits any type.
func Value(cells *Column) *Expr {
	return &Expr{op: "value", cells: cells, text: cells.textBytes() + 8*(len(cells.Integers)+len(cells.Numbers))}
}

// precedence ranks the operators as the language does.
var precedence = map[string]int{
	"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 3, "<=": 3, ">": 3, ">=": 3, "+": 4, "-": 4, "*": 5, "/": 5, "%": 5,
}

const unaryPrecedence = 6

// mirrored gives the comparison that holds with its operands exchanged.
var mirrored = map[string]string{"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// Apply stands for an operator or a function of some arguments, with a method's receiver first.
func Apply(name string, args ...*Expr) (*Expr, error) {
	if functionNamed(name) == nil {
		return nil, fmt.Errorf("an expression has no function %s", report.Quote(name))
	}
	e := &Expr{op: name, args: args}
	if mirror, compares := mirrored[name]; compares {
		if args[0].op == "value" && args[1].op == "col" {
			e.op, e.args = mirror, []*Expr{args[1], args[0]}
		}
		e.plain = e.args[0].op == "col" && e.args[1].op == "value"
	} else if name == "&&" || name == "||" {
		e.plain = args[0].plain && args[1].plain
	}
	return e.measured()
}

// Over makes the aggregates and windows in e span each row's group.
func (e *Expr) Over(names []string) (*Expr, error) {
	if len(names) == 0 {
		return nil, errors.New("name the columns that make the groups")
	}
	over := &Expr{op: "over", args: []*Expr{e}, names: names}
	for _, name := range names {
		over.text += len(name) + len(`"", `)
	}
	return over.measured()
}

func (e *Expr) measured() (*Expr, error) {
	e.operations = 1
	for _, arg := range e.args {
		e.operations, e.text = e.operations+arg.operations, e.text+arg.text
	}
	switch {
	case e.operations > mostOperations:
		return nil, fmt.Errorf("an expression may hold at most %d operations, and this would hold %d",
			mostOperations, e.operations)
	case e.text > mostExprText:
		return nil, memory.TooLarge("an expression may hold at most %s of names and values", memory.Format(mostExprText))
	}
	return e, nil
}

// reads reports whether e has a column that is spelt just so.
func (e *Expr) reads(name string) bool {
	return e.op == "col" && e.names[0] == name ||
		slices.ContainsFunc(e.args, func(arg *Expr) bool { return arg.reads(name) })
}

// String gives the expression as a program would write it. Provenance hashes it, so it must not change.
func (e *Expr) String() string { return string(e.appendTo(nil)) }

// brief gives it for a message.
func (e *Expr) brief() string {
	const longest = 120
	return report.Cut(e.String(), longest)
}

func (e *Expr) precedence() int {
	switch rank := precedence[e.op]; {
	case e.op == "!" || rank > 0 && len(e.args) == 1:
		return unaryPrecedence
	case rank > 0:
		return rank
	}
	return unaryPrecedence + 1
}

func (e *Expr) appendTo(text []byte) []byte {
	rank := e.precedence()
	switch {
	case e.op == "value" && e.cells.Len() != 1:
		return appendCells(text, e.cells)
	case e.op == "value":
		return append(text, e.cells.literal(0)+typeMark(e.cells)...)
	case rank == unaryPrecedence:
		return e.args[0].appendOperand(append(text, e.op...), rank+1)
	case rank < unaryPrecedence:
		left, right, operand := rank, rank+1, (*Expr).appendOperand
		if rank <= precedence["&&"] { // a chain of one of the two is flat, and a mixture has parentheses
			left, right = e.args[0].leastIn(e.op), e.args[1].leastIn(e.op)
		} else if mirrored[e.op] != "" {
			left, operand = left+1, (*Expr).appendCompared
		}
		return operand(e.args[1], append(operand(e.args[0], text, left), " "+e.op+" "...), right)
	}
	args := e.args
	if len(args) > 0 && e.op != "when" {
		text, args = append(args[0].appendReceiver(text), '.'), args[1:]
	}
	if e.op == "is_in" && args[0].op == "value" {
		return append(appendCells(append(text, "is_in("...), args[0].cells), ')')
	}
	text = appendList(append(text, e.op+"("...), args, (*Expr).appendTo)
	return append(appendList(text, e.names, func(name string, text []byte) []byte {
		return strconv.AppendQuote(text, name)
	}), ')')
}

// leastIn is the precedence that e needs to stand without parentheses beside && or ||.
func (e *Expr) leastIn(operator string) int {
	if e.op == operator {
		return 0
	}
	return precedence["=="]
}

func (e *Expr) appendOperand(text []byte, least int) []byte {
	if e.precedence() < least {
		return append(e.appendTo(append(text, '(')), ')')
	}
	return e.appendTo(text)
}

// appendReceiver tells value(-2).abs() from -value(2).abs().
func (e *Expr) appendReceiver(text []byte) []byte {
	if e.op == "value" {
		return append(e.appendTo(append(text, "value("...)), ')')
	}
	return e.appendOperand(text, unaryPrecedence+1)
}

// appendCompared leaves out a value's typeMark, which changes no comparison.
func (e *Expr) appendCompared(text []byte, least int) []byte {
	if e.op == "value" {
		return append(text, e.cells.literal(0)...)
	}
	return e.appendOperand(text, least)
}

// typeMark tells a value from one of another type that is written alike, as 2.0 from 2.
func typeMark(cells *Column) string {
	switch {
	case cells.IsMissing(0):
	case cells.Type == Float64 && strings.Trim(cells.literal(0), "-0123456789") == "":
		return ".0"
	case cells.Type == Date || cells.Type == Time:
		return ".to_" + strings.ToLower(cells.Type.name) + "()"
	}
	return ""
}

func appendCells(text []byte, cells *Column) []byte {
	text = append(text, "List("...)
	for row := range cells.Len() {
		if row > 0 {
			text = append(text, ", "...)
		}
		text = append(text, cells.literal(row)...)
	}
	return append(text, ')')
}

func appendList[T any](text []byte, items []T, appendItem func(T, []byte) []byte) []byte {
	for i, item := range items {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = appendItem(item, text)
	}
	return text
}
