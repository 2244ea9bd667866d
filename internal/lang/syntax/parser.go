package syntax

import (
	"fmt"
	"slices"
	"sync"

	"aner-kernel/internal/lang/advice"
	"aner-kernel/internal/lang/source"
)

// Every later stage walks the tree by recursion, and Go cannot recover from running out of stack, so the parser
// bounds the height of the tree.
const (
	maxNesting = 1000
	maxChain   = 10_000
)

// maxFields bounds a struct, since each use of a field searches them.
const maxFields = 1000

// maxAdvised is how many syntax errors of a file are compared with the habits of other languages.
const maxAdvised = 100

// A parser descends recursively. After an error it is broken: it sees no more tokens, so every rule returns what it
// has, until the enclosing list of statements skips to the next one. The partial tree still declares its names, and
// is what completion works on.
type parser struct {
	scanner     *Scanner
	token, next Token
	lastEnd     int  // of the token before token
	delimited   bool // that token is a }, or the comma after a field, and ends a statement as a line break does
	start       int  // of the statement being read
	file        *File
	errors      source.Errors
	advised     int // how many errors get advice
	lacksBrace  func() bool

	broken    bool
	exhausted bool // recovery ran to the end, so the blocks that are still open are no further news
	brackets  int  // open parentheses and brackets, inside which a line break means nothing
	braces    int  // the braces of expressions that the error left open
	enclosed  bool // the block is inside brackets, as a closure's may be
	nesting   int
	height    int // of the tallest expression since the innermost chain began
}

// Parse parses a file or a cell, and reports the first syntax error of each statement.
func Parse(src *source.Source) (*File, []*source.Error) { return parse(src, maxAdvised) }

// ParseText is for a caller that shows no error, and so need not wait for advice on each.
func ParseText(text string) (file *File, ok bool) {
	file, errors := parse(&source.Source{Text: text}, 0)
	return file, len(errors) == 0
}

func parse(src *source.Source, advised int) (*File, []*source.Error) {
	p := newParser(src, NewScanner(src.Text))
	p.advised = advised
	p.statements(EndToken, func() { p.file.Stmts = append(p.file.Stmts, p.statement()) })
	return p.file, p.errors.List
}

// ParseExpression parses a part of a source that is one expression, and gives nil for anything else.
func ParseExpression(src *source.Source, span source.Span) Expr {
	p := newParser(src, &Scanner{text: src.Text[:span.End], offset: span.Start})
	x := p.expression()
	if p.accept(";"); !p.at(EndToken) {
		return nil
	}
	return x
}

func newParser(src *source.Source, scanner *Scanner) *parser {
	p := &parser{scanner: scanner, file: &File{Source: src}, errors: source.Errors{Source: src}}
	all := *scanner
	p.lacksBrace = sync.OnceValue(func() bool { return openBraces(&all) > 0 })
	p.token, p.next = scanner.Next(), scanner.Next()
	return p
}

func openBraces(scanner *Scanner) (open int) {
	for {
		switch scanner.Next().Kind {
		case "{":
			open++
		case "}":
			open--
		case EndToken:
			return open
		}
	}
}

func (p *parser) advance() Token {
	token := p.token
	p.token, p.next = p.next, p.scanner.Next()
	p.lastEnd, p.delimited = token.End, token.Kind == "}"
	return token
}

func (p *parser) at(kind string) bool { return !p.broken && p.token.Kind == kind }

// atWord looks for a word that is not reserved.
func (p *parser) atWord(word string) bool { return p.at(NameToken) && p.token.Text == word }

// atModifier looks for a word before a name, where it could not be a name itself.
func (p *parser) atModifier(word string) bool {
	return p.atWord(word) && p.next.Kind == NameToken && !p.next.FirstOnLine
}

func (p *parser) text(e Expr) string { return p.file.Source.Text[e.Where().Start:e.Where().End] }

// continues reports whether the token is part of the statement so far, as far as line breaks decide.
func (p *parser) continues() bool { return !p.broken && (!p.token.FirstOnLine || p.brackets > 0) }

func (p *parser) accept(kind string) bool {
	if !p.at(kind) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(kind, context string) {
	if !p.accept(kind) {
		p.unexpected(fmt.Sprintf("'%s' %s", kind, context))
	}
}

// since gives the span from start to the last token read.
func (p *parser) since(start int) source.Span {
	return source.Span{Start: min(start, p.lastEnd), End: p.lastEnd}
}

func (p *parser) fail(kind string, span source.Span, format string, args ...any) {
	if len(p.errors.List) == 0 {
		p.file.Unfinished = p.token.Kind == EndToken
	}
	if !p.broken && !p.exhausted {
		p.errors.Add(kind, span, format, args...)
	}
	p.broken = true
}

// note reports a mistake whose meaning is plain, so that the statement can still be read as it was meant.
func (p *parser) note(span source.Span, format string, args ...any) {
	if !p.broken && !p.exhausted {
		p.errors.Add(source.SyntaxError, span, format, args...)
	}
}

// unexpected fails at the token, or at the end of the line before it, which is where something is missing. If the
// statement is a habit from another language, the error says what Aner has instead.
func (p *parser) unexpected(wanted string) {
	span, message := p.token.Span, fmt.Sprintf("expected %s, found %s", wanted, describe(p.token))
	switch {
	case p.token.Kind == IllegalToken:
		message = p.token.Text
	case p.token.Kind == EndToken, p.token.FirstOnLine && p.brackets > 0:
		span = p.since(p.lastEnd)
	}
	if text := p.file.Source.Text; !p.broken && len(p.errors.List) < p.advised && message != commentInValue {
		if habit, back := advice.ForSyntax(text[min(p.start, span.Start):span.Start], text[span.Start:]); habit != "" {
			message, span.Start = habit, span.Start-back
		}
	}
	p.fail(source.SyntaxError, span, "%s", message)
}

func describe(token Token) string {
	if token.Kind == StringToken || token.Kind == PieceToken || token.Kind == EndToken {
		return token.Kind
	}
	return fmt.Sprintf("'%.40s'", token.Text)
}

// enter counts one level of nesting, to be undone by leave.
func (p *parser) enter() {
	if p.nesting++; p.nesting > maxNesting {
		p.fail(source.LimitError, p.token.Span,
			"the code is nested more than %d levels deep; give its parts names with let or fn", maxNesting)
	}
}

func (p *parser) leave() { p.nesting-- }

// list parses items between brackets, with an optional last comma.
func (p *parser) list(opening, closing, context string, item func()) {
	p.enter()
	if !p.accept(opening) {
		p.expect(opening, "to open "+context)
	}
	p.brackets++
	for !p.broken && !p.at(closing) {
		if item(); !p.accept(",") {
			break
		}
	}
	if !p.accept(closing) {
		p.close(closing, "',' or '"+closing+"' in "+context)
	}
	p.brackets--
	p.leave()
}

func (p *parser) close(closing, wanted string) {
	if p.accept(closing) {
		return
	}
	if p.unexpected(wanted); closing == "}" {
		p.braces++
	}
}

func (p *parser) name(wanted string) *Name {
	if p.at(NameToken) {
		token := p.advance()
		p.file.Names++
		return &Name{Span: token.Span, Text: token.Text}
	}
	if slices.Contains(Keywords, p.token.Kind) && !p.token.FirstOnLine {
		p.fail(source.SyntaxError, p.token.Span, "expected %s, but %s is a reserved word", wanted, p.token.Kind)
	}
	p.unexpected(wanted)
	return &Name{Span: p.since(p.lastEnd)}
}

// statements parses up to a closing token, and recovers from errors.
func (p *parser) statements(closing string, statement func()) {
	for !p.at(closing) && !p.at(EndToken) && !p.atOuterBracket() && !p.errors.Full() {
		if p.accept(";") {
			continue
		}
		first := p.token
		p.start = first.Start
		statement()
		p.file.HidesResult = p.at(";")
		if !p.at(";") && !p.at("}") && !p.at(EndToken) && p.continues() && !p.delimited && !p.atOuterBracket() {
			p.unexpected("the end of the statement")
		}
		if p.broken {
			p.recover(first)
		}
	}
}

// atOuterBracket reports whether the token closes the call around a block whose own } is missing.
func (p *parser) atOuterBracket() bool { return p.enclosed && p.at(")") && p.lacksBrace() }

// braced parses statements in braces, where a line break ends one again, whatever brackets are open around them.
func (p *parser) braced(context string, statement func()) source.Span {
	opening := p.token
	p.enter()
	if p.expect("{", context); !p.broken {
		start, brackets, enclosed := p.start, p.brackets, p.enclosed
		p.brackets, p.enclosed = 0, brackets > 0
		p.statements("}", statement)
		p.start, p.brackets, p.enclosed = start, brackets, enclosed
		if !p.accept("}") {
			p.fail(source.SyntaxError, opening.Span, "this '{' is never closed")
		}
	}
	p.leave()
	return p.since(opening.Start)
}

// recover skips the rest of the statement that began with first, blocks included.
func (p *parser) recover(first Token) {
	braces, indented := p.braces, false
	p.broken, p.braces = false, 0
	for !p.at(EndToken) && (p.token.Start == first.Start || braces > 0 || !p.atStatementBoundary(first, indented)) {
		indented = indented || p.at(":") && (p.next.FirstOnLine || p.next.Kind == IllegalToken)
		if p.at("{") {
			braces++
		} else if p.at("}") {
			braces = max(0, braces-1)
		}
		p.advance()
	}
	p.exhausted = p.at(EndToken)
	p.file.Broken = append(p.file.Broken, p.since(first.Start))
}

// atStatementBoundary guesses from indentation, since the brackets of a broken statement may not balance. After a
// line that ends in a colon, all that is indented is Python's block.
func (p *parser) atStatementBoundary(first Token, indented bool) bool {
	switch p.token.Kind {
	case "}":
		return true
	case ")", "]", ".", "{", "else":
		return false
	}
	return p.token.FirstOnLine && (p.token.Indent <= first.Indent || !indented && startsStatement(p.token.Kind))
}
