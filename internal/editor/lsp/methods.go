package lsp

import (
	"slices"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

const languageID = "aner"

// A handler gives the result for a message's parameters.
type handler func(s *server, params []byte) (any, error)

func requestHandler(method string) handler {
	switch method {
	case protocol.MethodInitialize:
		return decoded((*server).initialize)
	case protocol.MethodShutdown:
		return bare(func(s *server) { s.shutDown = true })
	case protocol.MethodTextDocumentHover:
		return atPosition(func(s *server, at place) any { return hover(at, s.client.markdown) })
	case protocol.MethodTextDocumentCompletion:
		return decoded(func(s *server, p *protocol.CompletionParams) (any, error) {
			at, err := s.placeOf(p.TextDocument.URI, p.Position)
			if err != nil {
				return nil, err
			}
			return complete(at, p.Context.TriggerKind == protocol.CompletionTriggerKindTriggerCharacter), nil
		})
	case protocol.MethodTextDocumentSignatureHelp:
		return atPosition(func(s *server, at place) any { return signatureHelp(at, s.client.labelOffsets) })
	case protocol.MethodTextDocumentDefinition:
		return atPosition(func(_ *server, at place) any { return definition(at) })
	case protocol.MethodTextDocumentReferences:
		return decoded(func(s *server, p *protocol.ReferenceParams) (any, error) {
			at, err := s.placeOf(p.TextDocument.URI, p.Position)
			if err != nil {
				return nil, err
			}
			return references(at, p.Context.IncludeDeclaration), nil
		})
	case protocol.MethodTextDocumentDocumentSymbol:
		return decoded(func(s *server, p *protocol.DocumentSymbolParams) (any, error) {
			at, err := s.placeOf(p.TextDocument.URI, protocol.Position{})
			if err != nil {
				return nil, err
			} else if s.client.nestedSymbols {
				return outline(at.part), nil
			}
			return flattened(outline(at.part), at.uri, nil), nil
		})
	}
	return nil
}

func notificationHandler(method string) handler {
	switch method {
	case protocol.MethodInitialized:
		return bare((*server).watchFiles)
	case protocol.MethodExit:
		return bare(func(s *server) { s.exited = true })
	case protocol.MethodTextDocumentDidOpen:
		return change((*workspace).openFile)
	case protocol.MethodTextDocumentDidChange:
		return change((*workspace).changeFile)
	case protocol.MethodTextDocumentDidClose:
		return change((*workspace).closeFile)
	case protocol.MethodNotebookDocumentDidOpen:
		return change((*workspace).openNotebook)
	case protocol.MethodNotebookDocumentDidChange:
		return change((*workspace).changeNotebook)
	case protocol.MethodNotebookDocumentDidClose:
		return change((*workspace).closeNotebook)
	case protocol.MethodWorkspaceDidChangeWorkspaceFolders:
		return change((*workspace).changeFolders)
	case protocol.MethodWorkspaceDidChangeWatchedFiles, protocol.MethodTextDocumentDidSave:
		return bare((*server).diskChanged)
	}
	return nil
}

func decoded[P any](handle func(*server, *P) (any, error)) handler {
	return func(s *server, encoded []byte) (any, error) {
		var params P
		if err := protocol.Unmarshal(encoded, &params); err != nil {
			return nil, invalidParams("the parameters cannot be read: %v", err)
		}
		return handle(s, &params)
	}
}

func bare(handle func(*server)) handler {
	return func(s *server, _ []byte) (any, error) {
		handle(s)
		return nil, nil
	}
}

func change[P any](apply func(*workspace, *P) error) handler {
	return decoded(func(s *server, params *P) (any, error) { return nil, apply(s.workspace, params) })
}

func atPosition(feature func(*server, place) any) handler {
	return decoded(func(s *server, p *protocol.TextDocumentPositionParams) (any, error) {
		at, err := s.placeOf(p.TextDocument.URI, p.Position)
		if err != nil {
			return nil, err
		}
		return feature(s, at), nil
	})
}

// abilities are those of the client that change what the server sends.
type abilities struct{ markdown, labelOffsets, nestedSymbols, watchesFiles bool }

func abilitiesOf(client protocol.ClientCapabilities) *abilities {
	text := orZero(client.TextDocument)
	signatures := orZero(orZero(text.SignatureHelp).SignatureInformation)
	return &abilities{
		markdown:      slices.Contains(orZero(text.Hover).ContentFormat, protocol.MarkupKindMarkdown),
		labelOffsets:  orZero(orZero(signatures.ParameterInformation).LabelOffsetSupport),
		nestedSymbols: orZero(orZero(text.DocumentSymbol).HierarchicalDocumentSymbolSupport),
		watchesFiles:  orZero(orZero(orZero(client.Workspace).DidChangeWatchedFiles).DynamicRegistration),
	}
}

func orZero[T any](optional *T) (value T) {
	if optional != nil {
		return *optional
	}
	return value
}

func (s *server) initialize(p *protocol.InitializeParams) (any, error) {
	if s.client != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is initialized already")
	}
	s.client = abilitiesOf(p.Capabilities)
	folders, _ := p.WorkspaceFolders.Get()
	if root := p.RootURI; len(folders) == 0 && root != nil { //nolint:staticcheck // some clients send only this
		folders = []protocol.WorkspaceFolder{{URI: *root}}
	}
	s.addFolders(folders)
	yes := protocol.Boolean(true)
	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "aner", Version: protocol.NewOptional(s.version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding: protocol.PositionEncodingKindUTF16,
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: yes,
			},
			NotebookDocumentSync: &protocol.NotebookDocumentSyncOptions{NotebookSelector: []protocol.NotebookSelector{
				&protocol.NotebookDocumentFilterWithCells{Cells: []protocol.NotebookCellLanguage{{Language: languageID}}},
			}},
			CompletionProvider:    &protocol.CompletionOptions{TriggerCharacters: []string{".", `"`, "%"}},
			SignatureHelpProvider: &protocol.SignatureHelpOptions{TriggerCharacters: []string{"(", ","}},
			HoverProvider:         yes, DefinitionProvider: yes, ReferencesProvider: yes, DocumentSymbolProvider: yes,
			Workspace: &protocol.WorkspaceOptions{WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{
				Supported: new(true), ChangeNotifications: yes,
			}},
		},
	}, nil
}

// watchFiles asks the client to tell of imported files that change outside it.
func (s *server) watchFiles() {
	const params = `{"registrations": [{"id": "files", "method": "workspace/didChangeWatchedFiles",
		"registerOptions": {"watchers": [{"globPattern": "**/*.aner"}]}}]}`
	if s.client.watchesFiles {
		s.send(jsonrpc2.NewCall(jsonrpc2.NewStringID("watch"), protocol.MethodClientRegisterCapability, []byte(params)))
	}
}
