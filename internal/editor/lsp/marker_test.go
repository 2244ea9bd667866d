package lsp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf16"

	"golang.org/x/tools/txtar"
)

// Each archive in testdata is a workspace. Its files are saved and open, unless the name ends in " (closed)" or
// " (unsaved)". In a notebook, a line "// ---" starts the next cell. Markers follow "//@", between semicolons.
// The first argument of each is a piece of that line, in which a | may place the cursor:
//
//	error AT PART, note AT PART    a diagnostic covers AT, and its message has PART; there are no others
//	hover AT PART                  the hover has PART, or with "" there is none
//	complete AT LABELS             all that is offered, in order
//	signature AT PART PARAMETER    the active signature has PART, and this is its active parameter
//	name AT NAME                   names a place for the next two
//	definition AT NAME             with a file's name, its start; with "", none
//	references AT NAMES
//	outline "" SYMBOLS
type marker struct {
	kind   string
	args   []string
	where  string // for messages
	at     location
	cursor position
}

// A style is a way in which people save files.
type style struct{ name, folder, byteOrderMark, lineEnd string }

func TestMarkers(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, style := range []style{{"plain", "work", "", "\n"}, {"windows", "my wörk 100%20 #1", "\uFEFF", "\r\n"}} {
			t.Run(filepath.Base(path)+"/"+style.name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { testArchive(t, archive, style) })
			})
		}
	}
}

func testArchive(t *testing.T, archive *txtar.Archive, style style) {
	folder := filepath.Join(t.TempDir(), style.folder)
	c := start(t, folder)
	var markers []marker
	var opening []func()
	places := map[string]location{}
	for _, file := range archive.Files {
		name, state, _ := strings.Cut(file.Name, " (")
		path := filepath.Join(folder, name)
		uri := fileURI(path)
		places[name] = location{URI: uri}
		if filepath.Ext(name) == ".ipynb" {
			cells := strings.Split(string(file.Data), "// ---\n")
			for i := range cells {
				cells[i] = takeMarkers(t, &markers, fmt.Sprint(name, "#", i), cellURI(uri, i), cells[i], style.lineEnd)
			}
			opening = append(opening, func() { c.openNotebook(uri, cells...) })
			continue
		}
		text := takeMarkers(t, &markers, name, uri, string(file.Data), style.lineEnd)
		if state != "unsaved)" {
			save(t, path, style.byteOrderMark+text)
		}
		if state != "closed)" {
			opening = append(opening, func() { c.open(uri, text) })
		}
	}
	for _, open := range opening {
		open()
		synctest.Wait()
	}
	c.settled("")
	for _, m := range markers {
		if m.kind == "name" {
			places[m.args[1]] = m.at
		}
	}
	for _, m := range markers {
		if got, want := m.run(c, places); got != want {
			t.Errorf("%s: %s %q gives\n%s\nwant\n%s", m.where, m.kind, m.args[0], got, want)
		}
	}
	for uri, unexpected := range c.shown {
		for _, d := range unexpected {
			t.Errorf("%s has the diagnostic %+v", uri, d)
		}
	}
}

func save(t testing.TB, path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// takeMarkers gives a text without its markers.
func takeMarkers(t *testing.T, markers *[]marker, name, uri, text, lineEnd string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		code, rest, _ := strings.Cut(line, " //@ ")
		for lines[i] = code; rest != ""; rest = strings.TrimLeft(rest, "; ") {
			m := marker{where: fmt.Sprint(name, ":", i+1)}
			m.kind, rest, _ = strings.Cut(rest, " ")
			for quoted, err := strconv.QuotedPrefix(rest); err == nil; quoted, err = strconv.QuotedPrefix(rest) {
				arg, _ := strconv.Unquote(quoted)
				m.args, rest = append(m.args, arg), strings.TrimSpace(rest[len(quoted):])
			}
			piece := strings.Replace(m.args[0], "|", "", 1)
			start := strings.Index(code, piece)
			if start < 0 {
				t.Fatalf("%s has no %q", m.where, piece)
			}
			at := func(offset int) position { return position{i, endOf(code[:offset]).Character} }
			m.at = location{uri, span{at(start), at(start + len(piece))}}
			m.cursor = at(start + max(0, strings.Index(m.args[0], "|")))
			*markers = append(*markers, m)
		}
	}
	return strings.Join(lines, lineEnd)
}

func (m marker) run(c *client, places map[string]location) (got, want string) {
	having := func(whole, part string) string {
		if part != "" && strings.Contains(whole, part) {
			return part
		}
		return whole
	}
	switch want = m.args[1]; m.kind {
	case "name":
		return want, want
	case "error", "note":
		shown := c.shown[decoded(m.at.URI)]
		i := slices.IndexFunc(shown, func(d diagnostic) bool {
			return d.Range == m.at.Range && (d.Severity == 1) == (m.kind == "error")
		})
		if i < 0 {
			return "", want
		}
		got, c.shown[decoded(m.at.URI)] = shown[i].Message, slices.Concat(shown[:i], shown[i+1:])
		return having(got, want), want
	case "hover":
		var hover struct{ Contents struct{ Value string } }
		c.ask("hover", m.at.URI, m.cursor, &hover)
		return having(hover.Contents.Value, want), want
	case "complete":
		var list completions
		c.ask("completion", m.at.URI, m.cursor, &list)
		for _, item := range list.Items {
			got += " " + item.TextEdit.NewText
		}
		return strings.TrimSpace(got), want
	case "signature":
		label, parameter := activeSignature(c, m.at.URI, m.cursor)
		return having(label, want) + ", at " + parameter, want + ", at " + m.args[2]
	case "definition", "references":
		found, wanted := []location{{}}, []location{}
		if m.kind == "definition" {
			c.ask(m.kind, m.at.URI, m.cursor, &found[0])
		} else {
			c.ask(m.kind, m.at.URI, m.cursor, &found)
		}
		for name := range strings.SplitSeq(want, " ") {
			wanted = append(wanted, places[name])
		}
		return listed(found), listed(wanted)
	case "outline":
		var symbols []symbol
		c.ask("documentSymbol", m.at.URI, m.cursor, &symbols)
		return outlined(symbols), want
	}
	return "no such marker", want
}

func activeSignature(c *client, uri string, at position) (label, parameter string) {
	var help struct {
		ActiveSignature, ActiveParameter int
		Signatures                       []struct {
			Label      string
			Parameters []struct{ Label [2]int }
		}
	}
	if c.ask("signatureHelp", uri, at, &help); help.Signatures == nil {
		return "", ""
	}
	active := help.Signatures[help.ActiveSignature]
	if help.ActiveParameter < len(active.Parameters) {
		ends := active.Parameters[help.ActiveParameter].Label
		parameter = string(utf16.Decode(utf16.Encode([]rune(active.Label))[ends[0]:ends[1]]))
	}
	return active.Label, parameter
}

func listed(locations []location) string {
	var lines []string
	for _, l := range locations {
		lines = append(lines, fmt.Sprint(decoded(l.URI), l.Range))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func outlined(symbols []symbol) string {
	kinds := map[int]string{6: "method", 8: "field", 12: "function", 13: "variable", 14: "constant", 23: "struct"}
	var texts []string
	for _, s := range symbols {
		text := strings.TrimSpace(kinds[s.Kind] + " " + s.Name + " " + s.Detail)
		if s.Children != nil {
			text += " {" + outlined(s.Children) + "}"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ", ")
}
