package lsp

import (
	"fmt"
	"strings"

	"go.lsp.dev/protocol"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/script"
	"aner-kernel/internal/lang/source"
)

// maxCompletions bounds a reply. The editor asks again as the user types on, if some were left out.
const maxCompletions = 1000

// complete gives what the kernel would offer at a place, in the same order. Unasked is set if only a typed character
// has made the editor ask.
func complete(at place, unasked bool) *protocol.CompletionList {
	var found lang.Completions
	switch {
	case unasked && endsInOperator(at.content[:at.offset], at.isNotebook):
	case at.isNotebook:
		found = script.Complete(at.checker(), at.content, at.offset)
	default:
		found = at.checker().Complete(at.content, at.offset)
	}
	list := &protocol.CompletionList{IsIncomplete: len(found.Items) > maxCompletions, Items: []protocol.CompletionItem{}}
	replaced := at.rangeOf(source.Span{Start: found.Start, End: found.End})
	for i, offer := range found.Items[:min(len(found.Items), maxCompletions)] {
		item := protocol.CompletionItem{
			Label: offer.Text, Kind: completionKind(offer.Kind), SortText: protocol.NewOptional(fmt.Sprintf("%03d", i)),
			TextEdit: &protocol.TextEdit{Range: replaced, NewText: offer.Text},
		}
		if offer.Detail != "" {
			item.Detail.Set(offer.Detail)
		}
		if offer.Help != "" {
			item.Documentation = protocol.String(offer.Help)
		}
		list.Items = append(list.Items, item)
	}
	return list
}

// endsInOperator finds the dots of a range and the % of a remainder, after which a list of every name is in the way.
func endsInOperator(typed string, hasCommands bool) bool {
	line := strings.TrimLeft(typed[strings.LastIndexByte(typed, '\n')+1:], " \t")
	return strings.HasSuffix(line, "..") || strings.HasSuffix(line, "%") && (!hasCommands || line[0] != '%')
}

func completionKind(kind string) protocol.CompletionItemKind {
	switch kind {
	case "function":
		return protocol.CompletionItemKindFunction
	case "constant":
		return protocol.CompletionItemKindConstant
	case "property", "parameter":
		return protocol.CompletionItemKindField
	case "module":
		return protocol.CompletionItemKindModule
	case "type":
		return protocol.CompletionItemKindStruct
	case "keyword", "magic":
		return protocol.CompletionItemKindKeyword
	case "string":
		return protocol.CompletionItemKindValue
	case "path":
		return protocol.CompletionItemKindFile
	}
	return protocol.CompletionItemKindVariable
}
