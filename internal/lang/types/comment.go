package types

import (
	"strings"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// maxDivisorBytes bounds the comments that are read as code, since the memory limit does not count their tokens.
const maxDivisorBytes = 1000

// noteDivision records the comment after an Int64 if it is itself one Int64 expression. After a statement that is
// only a name, "//= 2" counts too.
func (c *checker) noteDivision(dividend syntax.Expr, isStatement bool) {
	comment, ok := c.comments[dividend]
	if !ok || comment.End-comment.Start > maxDivisorBytes {
		return
	}
	operator := "//"
	if isStatement {
		operator = "//="
	}
	if !strings.HasPrefix(c.text(comment), operator) {
		return
	}
	code, _, _ := strings.Cut(c.text(comment), "#") // one who writes // to divide writes # to comment
	divisor := syntax.ParseExpression(c.file.Source,
		source.Span{Start: comment.Start + len(operator), End: comment.Start + len(code)})
	trial := *c
	trial.errors, trial.quiet, trial.closures = source.Errors{Source: c.file.Source}, true, nil
	trial.info = nil
	if likely(trial.expr(divisor, nil).Type()) == builtin.IntType && trial.errors.List == nil {
		c.divisions = append(c.divisions, c.file.Source.At(comment))
	}
}
