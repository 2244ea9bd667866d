package lsp

import (
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
)

// outline lists the top-level declarations of a file or a cell, with the members of each struct.
func outline(p *part) []protocol.DocumentSymbol {
	symbols := []protocol.DocumentSymbol{}
	for _, stmt := range p.File.Stmts {
		switch stmt := stmt.(type) {
		case *syntax.Function:
			symbols = append(symbols, p.symbol(stmt.Name, stmt.Span, protocol.SymbolKindFunction)...)
		case *syntax.Struct:
			symbols = append(symbols, p.symbol(stmt.Name, stmt.Span, protocol.SymbolKindStruct, p.members(stmt)...)...)
		case *syntax.Declare:
			kind := protocol.SymbolKindConstant
			if stmt.Mutable {
				kind = protocol.SymbolKindVariable
			}
			for _, name := range namesIn(stmt.Pattern, nil) {
				symbols = append(symbols, p.symbol(name, stmt.Span, kind)...)
			}
		}
	}
	return symbols
}

func (p *part) members(s *syntax.Struct) (symbols []protocol.DocumentSymbol) {
	for _, field := range s.Fields {
		symbols = append(symbols, p.symbol(field.Name, field.Written, protocol.SymbolKindField)...)
	}
	for _, method := range s.Methods {
		symbols = append(symbols, p.symbol(method.Name, method.Span, protocol.SymbolKindMethod)...)
	}
	return symbols
}

func namesIn(pattern syntax.Expr, names []*syntax.Name) []*syntax.Name {
	switch pattern := pattern.(type) {
	case *syntax.Name:
		names = append(names, pattern)
	case *syntax.Tuple:
		for _, part := range pattern.Parts {
			names = namesIn(part, names)
		}
	}
	return names
}

// symbol gives one symbol, or none for a name that is missing or skipped.
func (p *part) symbol(
	name *syntax.Name, whole source.Span, kind protocol.SymbolKind, children ...protocol.DocumentSymbol,
) []protocol.DocumentSymbol {
	if name.Text == "" || name.Text == "_" {
		return nil
	}
	symbol := protocol.DocumentSymbol{
		Name: name.Text, Kind: kind, Range: p.rangeOf(whole), SelectionRange: p.rangeOf(name.Span), Children: children,
	}
	if m, _ := p.Info.MentionAt(name.Start); m.Variable != nil && m.Variable.Type != nil && m.Variable.Struct == nil {
		symbol.Detail = new(m.Variable.Type.Name)
	}
	return []protocol.DocumentSymbol{symbol}
}

// flattened is for a client that knows no nested symbols.
func flattened(symbols []protocol.DocumentSymbol, id uri.URI, container *string) []protocol.SymbolInformation {
	flat := []protocol.SymbolInformation{}
	for _, symbol := range symbols {
		one := protocol.SymbolInformation{Location: protocol.Location{URI: id, Range: symbol.Range}}
		one.Name, one.Kind, one.ContainerName = symbol.Name, symbol.Kind, container
		flat = append(append(flat, one), flattened(symbol.Children, id, &symbol.Name)...)
	}
	return flat
}
