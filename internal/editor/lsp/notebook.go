package lsp

import (
	"errors"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

func (w *workspace) openNotebook(p *protocol.DidOpenNotebookDocumentParams) error {
	if p.NotebookDocument.URI == "" {
		return invalidParams("the notebook has no URI")
	}
	w.close(w.program(p.NotebookDocument.URI))
	notebook := newProgram(p.NotebookDocument.URI, true)
	notebook.cells = documentsOf(p.NotebookDocument.Cells)
	w.open(notebook, p.CellTextDocuments...)
	return nil
}

func (w *workspace) changeNotebook(p *protocol.DidChangeNotebookDocumentParams) (err error) {
	notebook, change := w.program(p.NotebookDocument.URI), orZero(p.Change.Cells)
	if notebook == nil || !notebook.isNotebook {
		return notOpen(p.NotebookDocument.URI)
	}
	if change.Structure != nil {
		err = w.rearrange(notebook, change.Structure)
	}
	for _, content := range change.TextContent {
		err = errors.Join(err, w.edit(content.Document, content.Changes))
	}
	return err
}

// rearrange adds, removes and moves cells. One that only moves is neither closed nor opened.
func (w *workspace) rearrange(notebook *program, change *protocol.NotebookDocumentCellChangeStructure) error {
	start, count := int(change.Array.Start), int(change.Array.DeleteCount)
	if start+count > len(notebook.cells) {
		return invalidParams("the change reaches cell %d, but the notebook has %d", start+count, len(notebook.cells))
	}
	notebook.cells = slices.Replace(notebook.cells, start, start+count, documentsOf(change.Array.Cells)...)
	for _, cell := range change.DidClose {
		if d := w.documents[cell.URI]; d != nil && d.program == notebook {
			w.closeDocument(cell.URI)
		}
	}
	w.open(notebook, change.DidOpen...)
	return nil
}

func (w *workspace) closeNotebook(p *protocol.DidCloseNotebookDocumentParams) error {
	w.close(w.program(p.NotebookDocument.URI))
	return nil
}

func documentsOf(cells []protocol.NotebookCell) []uri.URI {
	ids := make([]uri.URI, len(cells))
	for i, cell := range cells {
		ids[i] = cell.Document
	}
	return ids
}
