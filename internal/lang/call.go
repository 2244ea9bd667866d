package lang

import (
	"slices"

	"aner-kernel/internal/lang/syntax"
	"aner-kernel/internal/lang/types"
)

// An OpenCall is a call, finished or not, as seen from a place among its arguments.
type OpenCall struct {
	types.Callee
	// Position counts the arguments before the place, and Label is that of the argument there, if it has one.
	Position int
	Label    string
}

// CallAt gives the innermost call around a byte offset. It goes by the tokens, since the tree of a call that is half
// typed may end before the offset.
func (a *Analysis) CallAt(offset int) (OpenCall, bool) {
	callees := a.Info.Callees()
	if len(callees) == 0 {
		return OpenCall{}, false
	}
	type bracket struct {
		kind string
		OpenCall
	}
	open := []bracket{{kind: "{"}}
	var last, beforeLast syntax.Token
	scanner := syntax.NewScanner(a.File.Source.Text)
	for token := scanner.Next(); token.Kind != syntax.EndToken && token.Start < offset; token = scanner.Next() {
		switch innermost := &open[len(open)-1]; token.Kind {
		case "(":
			open = append(open, bracket{token.Kind, OpenCall{Callee: callees[last.End]}})
		case "[", "{":
			open = append(open, bracket{kind: token.Kind})
		case ")", "]":
			if innermost.kind != "{" {
				open = open[:len(open)-1]
			}
		case "}", "let", "var", "for", "while", "return", "import": // these end a call that was left open
			for open[len(open)-1].kind != "{" {
				open = open[:len(open)-1]
			}
			if token.Kind == "}" && len(open) > 1 {
				open = open[:len(open)-1]
			}
		case ",":
			if !innermost.InArgument(innermost.Position, token.Start) {
				innermost.Position, innermost.Label = innermost.Position+1, ""
			}
		case ":":
			if last.Kind == syntax.NameToken && (beforeLast.Kind == "(" || beforeLast.Kind == ",") {
				innermost.Label = last.Text
			}
		}
		beforeLast, last = last, token
	}
	for _, around := range slices.Backward(open) {
		if around.Signatures != nil {
			return around.OpenCall, true
		}
	}
	return OpenCall{}, false
}
