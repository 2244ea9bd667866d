package lsp

import (
	"cmp"
	"path/filepath"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/script"
)

// A snapshot is a checked file, or a notebook whose cells are checked as if they had run from top to bottom.
type snapshot struct {
	workspace  *workspace
	isNotebook bool
	folder     string // where its imports start
	parts      []*part
	// sought holds the path of each file that the check looked for, found or not.
	sought map[string]bool
	// origins says where each Source is shown. Imported files are added as they are needed.
	origins map[*lang.Source]origin
}

// An origin is a text that the editor can show.
type origin struct {
	*text
	uri uri.URI
}

// A part is a checked file or cell.
type part struct {
	origin
	*lang.Analysis
	script script.Script
	// selfContained is set if neither it nor a cell above it looked for a file, so that only their texts can change it.
	selfContained bool
}

// A place is what a request asks about.
type place struct {
	*snapshot
	*part
	offset int
}

func (w *workspace) placeOf(id uri.URI, position protocol.Position) (place, error) {
	if d := w.documents[id]; d != nil {
		s := w.snapshotOf(d.program)
		if i := slices.IndexFunc(s.parts, func(p *part) bool { return p.uri == id }); i >= 0 {
			return place{s, s.parts[i], d.offset(position)}, nil
		}
	}
	return place{}, notOpen(id)
}

func (w *workspace) snapshotOf(p *program) *snapshot {
	if p.snapshot == nil {
		var texts []origin
		for _, id := range p.cells {
			if d := w.documents[id]; d != nil && d.isAner && d.program == p {
				texts = append(texts, origin{d.text, id})
			}
		}
		p.snapshot = w.check(p, texts...)
		p.lastParts = p.snapshot.parts
	}
	return p.snapshot
}

func (w *workspace) check(p *program, texts ...origin) *snapshot {
	s := &snapshot{
		workspace: w, isNotebook: p.isNotebook, sought: map[string]bool{}, origins: map[*lang.Source]origin{},
	}
	switch {
	case p.name != "" && p.isNotebook:
		s.folder = lang.FilePath(filepath.Dir(p.name))
	case p.name != "":
		s.folder = filepath.Dir(p.path)
	case len(w.folders) > 0:
		s.folder = w.folders[0]
	}
	checker, unchanged := s.newChecker(), true
	for i, from := range texts {
		var next *part
		if unchanged = unchanged && i < len(p.lastParts) && p.lastParts[i].origin == from &&
			p.lastParts[i].selfContained; unchanged {
			next = p.lastParts[i]
		} else {
			next = &part{origin: from, script: s.split(p, from.content)}
		}
		if i > 0 {
			checker = s.advance(checker, s.parts[i-1], next)
		}
		if !unchanged {
			next.Analysis = checker.Analyze(next.script.Code)
			next.selfContained = len(s.sought) == 0
		}
		s.parts, s.origins[next.script.Code] = append(s.parts, next), from
	}
	return s
}

func (s *snapshot) split(p *program, content string) script.Script {
	if p.isNotebook {
		return script.Split(&lang.Source{Text: content})
	}
	// A file that was never saved gets a name that no import will have.
	path := cmp.Or(p.path, filepath.Join(s.folder, "<"+uri.Basename(p.uri)+">"))
	return script.Script{Code: &lang.Source{Name: filepath.Base(path), Path: path, Text: content}}
}

func (s *snapshot) newChecker() *lang.Checker {
	w := s.workspace
	return lang.NewChecker(w.library, w.memory, lang.Files{Folder: s.folder, Unsaved: func(path string) (string, bool) {
		s.sought[path] = true
		if d := w.fileAt(path); d != nil {
			return d.content, true
		}
		return "", false
	}})
}

// advance turns the checker of one cell into that of the next.
func (s *snapshot) advance(checker *lang.Checker, from, to *part) *lang.Checker {
	isReset := func(c script.Command) bool { return c.Name == "%reset" }
	if slices.ContainsFunc(from.script.After, isReset) || to.script.Has("%reset") {
		return s.newChecker()
	}
	checker.Assume(from.Analysis)
	return checker
}

// checker gives one that knows what the place's cell starts from. To keep one for each cell would take memory in
// proportion to the cells times the names.
func (at place) checker() *lang.Checker {
	checker := at.newChecker()
	for i := 0; at.parts[i] != at.part; i++ {
		checker = at.advance(checker, at.parts[i], at.parts[i+1])
	}
	return checker
}

// locate gives a site as the editor sees it.
func (s *snapshot) locate(site *lang.Site) protocol.Location {
	src := site.Source
	from, known := s.origins[src]
	if !known {
		if d := s.workspace.fileAt(src.Path); d != nil {
			from = origin{d.text, d.program.uri}
		} else {
			from = origin{savedText(src.Text), uri.File(s.workspace.shownPath(src.Path))}
		}
		s.origins[src] = from
	}
	return protocol.Location{URI: from.uri, Range: from.rangeOf(site.Span)}
}

// shownPath undoes the resolving of links in a workspace's folder, or the editor would take a file in it for another.
func (w *workspace) shownPath(path string) string {
	for _, folder := range w.folders {
		if inside, err := filepath.Rel(lang.FilePath(folder), path); err == nil && filepath.IsLocal(inside) {
			return filepath.Join(folder, inside)
		}
	}
	return path
}
