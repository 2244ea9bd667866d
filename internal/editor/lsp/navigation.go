package lsp

import (
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/types"
)

// maxSearched bounds the files and folders that a search for references looks at, since a workspace may hold data.
const maxSearched = 200_000

// definition gives the declaration of the name at a place, or for an imported file its start. A builtin has none.
func definition(at place) any {
	mention, _ := at.Info.MentionAt(at.offset)
	switch v := mention.Variable; {
	case v == nil || v.Site == nil:
		return nil
	case v.Module == "" || v.ImportFailed():
		return new(at.locate(v.Site))
	default:
		if d := at.workspace.fileAt(v.Module); d != nil {
			return &protocol.Location{URI: d.program.uri}
		}
		return &protocol.Location{URI: uri.File(at.workspace.shownPath(v.Module))}
	}
}

// references gives the mentions of the name at a place: in its own file or notebook, and if others can import it, in
// all that are open and in the workspace's files.
func references(at place, withDeclaration bool) []protocol.Location {
	found := []protocol.Location{}
	target, ok := at.Info.MentionAt(at.offset)
	if !ok {
		return found
	}
	collect := func(s *snapshot) {
		for _, p := range s.parts {
			for _, m := range p.Info.Mentions() {
				if sameReferent(m.Referent, target.Referent) && (withDeclaration || !p.declares(m)) {
					found = append(found, protocol.Location{URI: p.uri, Range: p.rangeOf(m.Span)})
				}
			}
		}
	}
	collect(at.snapshot)
	if v := target.Variable; v != nil && v.Site != nil && v.Site.Source.Path != "" && v.CanBeImported() {
		for s := range at.workspace.mentioning(at.content[target.Start:target.End], v.Site.Source.Path) {
			if s != at.snapshot {
				collect(s)
			}
		}
	}
	return found
}

func (p *part) declares(m types.Mention) bool {
	v := m.Variable
	return v != nil && v.Site != nil && *v.Site == lang.Site{Source: p.script.Code, Span: m.Span}
}

// sameReferent also holds between snapshots, each of which has its own Variables for an imported file.
func sameReferent(a, b types.Referent) bool {
	x, y := a.Variable, b.Variable
	if x == nil || y == nil || x.Site == nil || y.Site == nil {
		return x == y && a.Module == b.Module && a.Type == b.Type && slices.Equal(a.Signatures, b.Signatures)
	}
	from, other := x.Site.Source, y.Site.Source
	return x.Site.Span == y.Site.Span && x.Name == y.Name && (from == other || from.Path != "" && from.Path == other.Path)
}

// mentioning checks what could mention a name of the file at the path home: the open programs, that file, and those
// in the workspace's folders that have the name and an import.
func (w *workspace) mentioning(name, home string) iter.Seq[*snapshot] {
	return func(yield func(*snapshot) bool) {
		seen := map[string]bool{}
		for _, p := range w.programs {
			if seen[p.path] = true; !yield(w.snapshotOf(p)) {
				return
			}
		}
		for _, file := range append([]string{home}, w.savedFiles()...) {
			path, content, err := lang.Files{}.Read(file)
			if err != nil || seen[path] || !strings.Contains(content, name) ||
				path != home && !strings.Contains(content, "import") {
				continue
			}
			seen[path] = true
			id := uri.File(w.shownPath(path))
			if !yield(w.check(newProgram(id, false), origin{savedText(content), id})) {
				return
			}
		}
	}
}

// savedFiles lists the Aner files in the workspace, but for those in hidden folders and node_modules.
func (w *workspace) savedFiles() (files []string) {
	searched := 0
	for _, folder := range w.folders {
		root := lang.FilePath(folder)
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // it passes on no error
			switch searched++; {
			case searched > maxSearched:
				return fs.SkipAll
			case err != nil || path == root:
			case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
				return fs.SkipDir
			case filepath.Ext(path) == ".aner":
				files = append(files, path)
			}
			return nil
		})
	}
	return files
}
