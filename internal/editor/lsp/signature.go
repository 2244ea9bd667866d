package lsp

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
	"aner-kernel/internal/lang/types"
)

// signatureHelp gives the signatures of the call around a place, or nil.
func signatureHelp(at place, labelOffsets bool) any {
	call, ok := at.CallAt(at.offset)
	if !ok {
		return nil
	}
	help := &protocol.SignatureHelp{}
	for i, signature := range call.Signatures {
		written := writtenParameters(signature.Text)
		shown := protocol.SignatureInformation{Label: signature.Text}
		if signature.Record != nil && signature.Record.Help != "" {
			shown.Documentation = protocol.String(signature.Record.Help)
		}
		counted, lastEnd := uint32(0), 0
		for _, span := range written {
			var label protocol.ParameterInformationLabel = protocol.String(signature.Text[span.Start:span.End])
			if labelOffsets {
				start := counted + units(signature.Text[lastEnd:span.Start])
				counted, lastEnd = start+units(signature.Text[span.Start:span.End]), span.End
				label = protocol.ParameterInformationLabelTuple{start, counted}
			}
			shown.Parameters = append(shown.Parameters, protocol.ParameterInformation{Label: label})
		}
		active := writtenIndex(signature, written, types.ParameterOf(signature, call.Position, call.Label))
		fits := active >= 0
		if !fits {
			active = len(written) // editors then mark none
		}
		shown.ActiveParameter = protocol.NewNullable(uint32(active))
		if fits && help.ActiveSignature == nil || signature == call.Chosen && (fits || call.Position == 0) {
			help.ActiveSignature, help.ActiveParameter = new(uint32(i)), shown.ActiveParameter
		}
		help.Signatures = append(help.Signatures, shown)
	}
	if help.ActiveSignature == nil {
		help.ActiveSignature, help.ActiveParameter = new(uint32(0)), help.Signatures[0].ActiveParameter
	}
	return help
}

// writtenIndex finds a parameter among those that are written, which lack a receiver and may have another order.
func writtenIndex(signature *builtin.Signature, written []source.Span, param int) int {
	if param < 0 || signature.Params[param].Name == "" {
		return param
	}
	return slices.IndexFunc(written, func(span source.Span) bool {
		name, _, _ := strings.Cut(signature.Text[span.Start:span.End], ":")
		return strings.TrimPrefix(strings.TrimRight(name, "? "), "out ") == signature.Params[param].Name
	})
}

// writtenParameters finds the parameters in the text of a signature.
func writtenParameters(text string) (spans []source.Span) {
	var current source.Span
	depth, inDefault := 0, false // in a default, < and > are no brackets
	scanner := syntax.NewScanner(text)
	for token := scanner.Next(); token.Kind != syntax.EndToken; token = scanner.Next() {
		switch kind := token.Kind; {
		case depth == 0 && kind == "(":
			depth = 1
			continue
		case depth == 0:
			continue
		case depth == 1 && (kind == "," || kind == ")"):
			if current.End > 0 {
				spans = append(spans, current)
			}
			if current, inDefault = (source.Span{}), false; kind == ")" {
				return spans
			}
			continue
		case kind == "(", kind == "[", kind == "{", kind == "<" && !inDefault:
			depth++
		case kind == ")", kind == "]", kind == "}", kind == ">" && !inDefault:
			depth--
		case kind == "=":
			inDefault = true
		}
		if current.End == 0 {
			current.Start = token.Start
		}
		current.End = token.End
	}
	return spans
}
