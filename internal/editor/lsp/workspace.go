package lsp

import (
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/builtin"
)

// A workspace holds what the editor has open.
type workspace struct {
	library *builtin.Library
	memory  builtin.Reserver
	folders []string

	programs  []*program // the one that changed last comes last
	documents map[uri.URI]*document
	closed    []uri.URI // their diagnostics are yet to be withdrawn
}

// A program is what is checked as one: a file or a notebook.
type program struct {
	uri        uri.URI
	name, path string // of its file, as the editor names it and as imports find it; empty if it has none
	isNotebook bool
	// cells names its documents in order. A file is its own only cell.
	cells []uri.URI

	snapshot  *snapshot // nil if it is out of date
	lastParts []*part   // of the latest snapshot, so that the cells above an edit need no second check
	published bool      // the editor has the snapshot's diagnostics
}

// A document is an open file or cell.
type document struct {
	*text
	program *program
	version int32
	isAner  bool
	shown   *protocol.PublishDiagnosticsParams // the last that were sent
}

func newWorkspace(library *builtin.Library, memory builtin.Reserver) *workspace {
	return &workspace{library: library, memory: memory, documents: map[uri.URI]*document{}}
}

func newProgram(id uri.URI, isNotebook bool) *program {
	p := &program{uri: id, isNotebook: isNotebook}
	if id.IsFile() {
		p.name = id.FsPath()
		p.path = lang.FilePath(p.name)
	}
	if !isNotebook {
		p.cells = []uri.URI{id}
	}
	return p
}

func (w *workspace) program(id uri.URI) *program {
	if i := slices.IndexFunc(w.programs, func(p *program) bool { return p.uri == id }); i >= 0 {
		return w.programs[i]
	}
	return nil
}

// fileAt gives the open file that has a path, or nil.
func (w *workspace) fileAt(path string) *document {
	for _, p := range slices.Backward(w.programs) {
		if p.path == path && !p.isNotebook {
			return w.documents[p.uri]
		}
	}
	return nil
}

// changed drops the snapshots that a program's text went into.
func (w *workspace) changed(changed *program) {
	w.programs = append(slices.DeleteFunc(w.programs, func(p *program) bool { return p == changed }), changed)
	for _, p := range w.programs {
		if p == changed || p.snapshot != nil && p.snapshot.sought[changed.path] {
			p.snapshot, p.published = nil, false
		}
	}
}

// diskChanged drops the snapshots that looked for any file.
func (w *workspace) diskChanged() {
	for _, p := range w.programs {
		if p.snapshot != nil && len(p.snapshot.sought) > 0 {
			p.snapshot, p.published = nil, false
		}
	}
}

func (w *workspace) open(p *program, items ...protocol.TextDocumentItem) {
	for _, item := range items {
		if old := w.documents[item.URI]; old != nil && old.program != p {
			w.close(old.program)
		}
		w.documents[item.URI] = &document{
			text: newText(item.Text, 0), program: p, version: item.Version,
			isAner: !p.isNotebook || item.LanguageID == languageID,
		}
	}
	w.changed(p)
}

func (w *workspace) edit(
	id protocol.VersionedTextDocumentIdentifier, changes []protocol.TextDocumentContentChangeEvent,
) error {
	d := w.documents[id.URI]
	if d == nil {
		return notOpen(id.URI)
	}
	edited, err := d.edited(changes)
	if err == nil {
		d.text, d.version = edited, id.Version
		w.changed(d.program)
	}
	return err
}

// close forgets a program, which may be nil.
func (w *workspace) close(closed *program) {
	if closed == nil {
		return
	}
	for id, d := range w.documents {
		if d.program == closed {
			w.closeDocument(id)
		}
	}
	w.changed(closed)
	w.programs = w.programs[:len(w.programs)-1]
}

func (w *workspace) closeDocument(id uri.URI) {
	delete(w.documents, id)
	w.closed = append(w.closed, id)
}

func notOpen(id uri.URI) error { return invalidParams("%q is not open", id) }

func (w *workspace) openFile(p *protocol.DidOpenTextDocumentParams) error {
	if p.TextDocument.URI == "" {
		return invalidParams("the document has no URI")
	}
	w.close(w.program(p.TextDocument.URI))
	w.open(newProgram(p.TextDocument.URI, false), p.TextDocument)
	return nil
}

func (w *workspace) changeFile(p *protocol.DidChangeTextDocumentParams) error {
	return w.edit(p.TextDocument, p.ContentChanges)
}

func (w *workspace) closeFile(p *protocol.DidCloseTextDocumentParams) error {
	w.close(w.program(p.TextDocument.URI))
	return nil
}

func (w *workspace) addFolders(folders []protocol.WorkspaceFolder) {
	for _, folder := range folders {
		if folder.URI.IsFile() {
			w.folders = append(w.folders, folder.URI.FsPath())
		}
	}
}

func (w *workspace) changeFolders(p *protocol.DidChangeWorkspaceFoldersParams) error {
	for _, removed := range p.Event.Removed {
		w.folders = slices.DeleteFunc(w.folders, func(folder string) bool { return folder == removed.URI.FsPath() })
	}
	w.addFolders(p.Event.Added)
	w.diskChanged()
	return nil
}
