package lang

import (
	"fmt"
	"slices"
	"strings"

	"aner-kernel/internal/input"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/interp"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
	"aner-kernel/internal/lang/types"
)

// MaxSourceBytes is the size of the longest Source.
const MaxSourceBytes = 16 << 20

var errTooLong = &Error{Kind: LimitError, Message: "the source is longer than the limit of 16 MiB; keep data in files"}

// bytesPerToken is about what the trees and the code of a program take for each of its tokens.
const bytesPerToken = 160

// DivisionAdvice is what to say at each of a Program's Divisions.
const DivisionAdvice = "// starts a comment, so nothing is divided here. To divide integers, write integer_div(a, b)."

// A Checker judges code, and answers questions about it, against the declarations of earlier cells. It runs nothing.
// That of a Machine knows the cells that have run, and an editor's those that it is told to Assume.
type Checker struct {
	library *builtin.Library
	memory  builtin.Reserver
	scope   *types.Scope
	files   Files
	flawed  bool // a cell that was assumed has errors
}

// NewChecker makes a Checker with no declarations. The memory limit may be nil.
func NewChecker(library *builtin.Library, memory builtin.Reserver, files Files) *Checker {
	return &Checker{library: library, memory: memory, scope: types.NewScope(), files: files}
}

// An Analysis is all that is known of a Source, errors or not. It never changes.
type Analysis struct {
	// File and Program are empty if the text was refused whole.
	File    *syntax.File
	Program *Program
	// Errors is in the order of the text.
	Errors []*Error
	Info   *types.Info
}

// Check gives a Program for the next Run, or else every static error in the order of the text. It changes nothing.
func (c *Checker) Check(src *Source) (*Program, []*Error) {
	checked := c.check(src, nil)
	if len(checked.Errors) > 0 {
		return nil, checked.Errors
	}
	return checked.Program, nil
}

// Analyze checks a Source, and keeps what the checker learns. It changes nothing.
func (c *Checker) Analyze(src *Source) *Analysis { return c.check(src, &types.Info{}) }

// Assume takes on the declarations of a cell as if it had run. So that a mistake is reported once, even those of a cell
// with errors count.
func (c *Checker) Assume(cell *Analysis) {
	c.scope.Assume(cell.Program)
	c.flawed = c.flawed || len(cell.Errors) > 0
}

func (c *Checker) check(src *Source, info *types.Info) *Analysis {
	refuse := func(err *Error) *Analysis {
		return &Analysis{File: &syntax.File{Source: src}, Program: &Program{Source: src}, Errors: []*Error{err}, Info: info}
	}
	if err := c.admitSource(src); err != nil {
		return refuse(err)
	}
	if src.Name != "" && src.Path == "" {
		src.Path, _ = RealPath(src.Name) // a name need not be that of a file
	}
	file, errors := syntax.Parse(src)
	// A CR alone is white space, so it does harm only as a line's end: a comment would swallow all that follows.
	if input.EndsLinesInCR(src.Text) && (len(errors) > 0 || strings.Contains(src.Text, "//")) {
		return refuse(&Error{Kind: SyntaxError, Message: errLinesEndInCR.Error(), Site: src.At(source.Span{})})
	}
	program, typeErrors := types.Check(file, c.environment(), info)
	if errors = append(errors, typeErrors...); len(errors) == 0 && !c.flawed {
		errors = c.checkKernels(program)
	}
	slices.SortStableFunc(errors, func(a, b *Error) int { return startIn(a) - startIn(b) })
	return &Analysis{File: file, Program: program, Errors: errors, Info: info}
}

// startIn gives the offset of a static error, or of the import that led to it.
func startIn(err *Error) int {
	if len(err.Stack) > 0 {
		return err.Stack[0].Site.Start
	}
	return err.Site.Start
}

func (c *Checker) environment() types.Environment {
	return types.Environment{Library: c.library, Earlier: c.scope, Read: c.readModule}
}

func (c *Checker) admitSource(src *Source) *Error {
	if err := c.admit(src.Text); err != nil {
		failure := interp.Classify(err)
		failure.Site = src.At(source.Span{})
		return failure
	}
	offset, problem := len(input.ValidPrefix(src.Text)), ""
	switch {
	case input.IsUTF16(src.Text):
		offset, problem = 0, "UTF-16 text"
	case offset < len(src.Text):
		problem = fmt.Sprintf("not UTF-8 text, at the byte 0x%02x", src.Text[offset])
	default:
		return nil
	}
	message := "the source is " + problem + "; save it as UTF-8"
	return &Error{Kind: SyntaxError, Message: message, Site: src.At(source.Span{Start: offset, End: offset})}
}

// admit refuses a text that is too large to parse. A short one is always let in, so that a user who has filled the
// memory can still free some.
func (c *Checker) admit(text string) error {
	const short, long = 64 << 10, 1 << 20
	if len(text) > MaxSourceBytes {
		return errTooLong
	}
	if c.memory == nil || len(text) <= short {
		return nil
	}
	if len(text) <= long && c.memory.Reserve(len(text)*bytesPerToken) == nil {
		return nil // there is room even if each byte is a token
	}
	tokens := 0
	for scanner := syntax.NewScanner(text); scanner.Next().Kind != syntax.EndToken; {
		tokens++
	}
	return c.memory.Reserve(tokens * bytesPerToken)
}
