package debug

import (
	"errors"
	"slices"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/script"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// stopLines says where in a text a program can stop. It needs only the syntax, since the text may not have run yet.
type stopLines struct {
	src        *lang.Source // nil if the text could not be read
	statements []lineRange  // in order; of one that has a block, only the head
	closures   []lineRange
	kernels    []lineRange
}

type lineRange struct{ first, last int }

func (r lineRange) has(line int) bool { return r.first <= line && line <= r.last }

func outline(text string) *stopLines {
	if text == "" || len(text) > lang.MaxSourceBytes {
		return new(stopLines)
	}
	s := &stopLines{src: script.Split(&lang.Source{Text: text}).Code}
	file, mistakes := syntax.Parse(s.src)
	if len(mistakes) > 0 {
		return new(stopLines)
	}
	for _, stmt := range file.Stmts {
		s.statement(stmt)
	}
	slices.SortStableFunc(s.statements, func(a, b lineRange) int { return a.first - b.first })
	return s
}

// lineFor moves a breakpoint to the start of its statement, or else to the next one.
func (s *stopLines) lineFor(line int) (int, error) {
	switch {
	case line < 1:
		return 0, errors.New("there is no such line")
	case s.src == nil:
		return line, nil
	case slices.ContainsFunc(s.kernels, func(k lineRange) bool { return k.has(line) }):
		return 0, errors.New("a kernel runs on its device, where nothing can stop it; stop at its launch")
	}
	byStart := func(r lineRange, line int) int { return r.first - line }
	next, exact := slices.BinarySearchFunc(s.statements, line, byStart)
	for i := next - 1; i >= 0 && !exact; i-- {
		if around := s.statements[i]; around.has(line) {
			// Between the statements of one of its closures, the next of those is meant.
			if next < len(s.statements) && slices.ContainsFunc(s.closures, func(c lineRange) bool {
				return c.has(line) && c.has(s.statements[next].first) && around.has(c.first) && around.has(c.last)
			}) {
				break
			}
			return around.first, nil
		}
	}
	if next == len(s.statements) {
		return 0, errors.New("there is no statement at or after this line")
	}
	return s.statements[next].first, nil
}

func (s *stopLines) lines(start, end int) lineRange {
	line := func(offset int) int { return s.src.At(source.Span{Start: offset}).Line() }
	return lineRange{line(start), line(max(start, end-1))}
}

// add notes a statement that ends where its last expression does, and looks in those for closures.
func (s *stopLines) add(start int, parts ...syntax.Expr) {
	end := start
	for _, part := range parts {
		if part != nil {
			end = max(end, part.Where().End)
		}
	}
	s.statements = append(s.statements, s.lines(start, end))
	s.expressions(parts...)
}

func (s *stopLines) block(block *syntax.Block) {
	if block != nil {
		for _, stmt := range block.Stmts {
			s.statement(stmt)
		}
	}
}

func (s *stopLines) statement(stmt syntax.Stmt) {
	switch stmt := stmt.(type) {
	case *syntax.Function:
		if stmt.IsKernel {
			s.kernels = append(s.kernels, s.lines(stmt.Start, stmt.End))
		} else {
			s.block(stmt.Body)
		}
	case *syntax.Struct:
		for _, method := range stmt.Methods {
			s.statement(method)
		}
	case *syntax.Block:
		s.block(stmt)
	case *syntax.Declare:
		s.add(stmt.Start, stmt.Value)
	case *syntax.Assign:
		s.add(stmt.Start, stmt.Target, stmt.Value)
	case *syntax.Evaluate:
		s.add(stmt.Start, stmt.X)
	case *syntax.Return:
		s.add(stmt.Start, stmt.Value)
	case *syntax.Jump:
		s.add(stmt.Start)
	case *syntax.While:
		s.add(stmt.Start, stmt.Condition)
		s.block(stmt.Body)
	case *syntax.For:
		s.add(stmt.Start, stmt.From, stmt.To)
		s.block(stmt.Body)
	case *syntax.If:
		for i, clause := range stmt.Clauses {
			start := stmt.Start
			if i > 0 {
				start = clause.Condition.Where().Start
			}
			s.add(start, clause.Condition)
			s.block(clause.Body)
		}
		s.block(stmt.Else)
	}
}

func (s *stopLines) expressions(all ...syntax.Expr) {
	for _, e := range all {
		switch e := e.(type) {
		case *syntax.Closure:
			s.closures = append(s.closures, s.lines(e.Start, e.End))
			if s.block(e.Body); e.Value != nil {
				s.add(e.Value.Where().Start, e.Value)
			}
		case *syntax.Call:
			s.expressions(e.Callee)
			for _, arg := range e.Args {
				s.expressions(arg.Value)
			}
		case *syntax.Unary:
			s.expressions(e.X)
		case *syntax.Select:
			s.expressions(e.X)
		case *syntax.Cast:
			s.expressions(e.X)
		case *syntax.Binary:
			s.expressions(e.X, e.Y)
		case *syntax.Index:
			s.expressions(e.X, e.Indices)
		case *syntax.Conditional:
			s.expressions(e.Condition, e.Then, e.Else)
		case *syntax.Brackets:
			s.expressions(e.Items...)
		case *syntax.Tuple:
			s.expressions(e.Parts...)
		case *syntax.Dictionary:
			s.expressions(e.Values...)
		}
	}
}
