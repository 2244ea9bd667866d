package lang

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"aner-kernel/internal/input"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
	"aner-kernel/internal/lang/types"
)

// Completions are the texts that could replace the bytes from Start to End.
type Completions struct {
	Start, End int
	Items      []Completion
}

// A Completion is one thing that could be typed.
type Completion struct {
	Text string
	// Kind is "variable", "function", "constant", "property", "module", "type", "keyword", "parameter", "string" or
	// "path".
	Kind string
	// Detail is a signature or a type, if there is one.
	Detail string
	// Help is that of a builtin.
	Help string
}

// placeholder stands for the word at the cursor, which may be missing or look like a keyword.
const placeholder = "_"

// Complete lists what could be typed at a byte offset of a cell, finished or not. It runs nothing.
//
// It puts a placeholder where the cursor is, and checks the cell as usual: the parser keeps what it can of broken
// statements, and the checker tells what it knew when it came to the placeholder.
func (c *Checker) Complete(code string, offset int) Completions {
	offset = clampOffset(code, offset)
	token := tokenAt(code, offset)
	switch inText := token.Kind == syntax.StringToken || token.Kind == syntax.PieceToken; {
	case inText && offset == token.End:
	case strings.HasPrefix(code[token.Start:offset], `"`):
		return c.completeString(code, token, offset)
	case inText:
		return Completions{Start: offset, End: offset}
	}
	word := wordAt(code, offset)
	found := c.probe(code, word, placeholder)
	result := Completions{Start: word.Start, End: offset}
	prefix, seen := code[word.Start:offset], map[string]bool{}
	offer := func(name string, item Completion) {
		if strings.HasPrefix(name, prefix) && !seen[item.Text] {
			seen[item.Text] = true
			result.Items = append(result.Items, item)
		}
	}
	for _, choice := range found.Choices {
		offer(choice, Completion{Text: builtin.Quote(choice), Kind: "string"})
	}
	for _, label := range found.Labels {
		offer(label, Completion{Text: label + ":", Kind: "parameter"})
	}
	for _, candidate := range found.Candidates {
		offer(candidate.Name, Completion{
			Text: candidate.Name, Kind: candidate.Kind, Detail: detail(candidate), Help: summary(candidate),
		})
	}
	return result
}

// completeString offers the strings that a parameter or an import allows.
func (c *Checker) completeString(code string, token syntax.Token, offset int) Completions {
	if token.Kind != syntax.StringToken {
		token.End = offset // it is not closed, so what follows the cursor is code
	}
	result := Completions{Start: token.Start + 1, End: offset}
	if before := strings.TrimRight(code[:token.Start], " \t"); strings.HasSuffix(before, "import") {
		return c.completePath(code[result.Start:offset], offset)
	}
	prefix := strings.ToLower(code[result.Start:offset])
	for _, choice := range c.probe(code, token.Span, `""`).Choices {
		if strings.HasPrefix(strings.ToLower(choice), prefix) {
			result.Items = append(result.Items, Completion{Text: choice, Kind: "string"})
		}
	}
	return result
}

// completePath offers the folders and the Aner files that an import could go on with.
func (c *Checker) completePath(typed string, offset int) Completions {
	folder, prefix := path.Split(typed)
	result := Completions{Start: offset - len(prefix), End: offset}
	folder, err := input.ExpandHome(folder)
	if err != nil {
		return result
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(c.files.Folder, folder)
	}
	entries, _ := os.ReadDir(cmp.Or(folder, "."))
	for _, entry := range entries {
		name, isFolder := entry.Name(), entry.IsDir()
		if entry.Type()&os.ModeSymlink != 0 {
			target, err := os.Stat(filepath.Join(folder, name))
			isFolder = err == nil && target.IsDir()
		}
		if isFolder {
			name += "/"
		}
		if strings.HasPrefix(name, prefix) && name[0] != '.' && (isFolder || filepath.Ext(name) == ".aner") {
			quoted := builtin.Quote(name)
			result.Items = append(result.Items, Completion{Text: quoted[1 : len(quoted)-1], Kind: "path"})
		}
	}
	return result
}

// probe asks the checker about a text put in the place of a span.
func (c *Checker) probe(code string, span source.Span, text string) types.Finding {
	if c.admit(code) != nil {
		return types.Finding{}
	}
	file, _ := syntax.ParseText(code[:span.Start] + text + code[span.End:])
	return types.Probe(file, c.environment(), span.Start)
}

func detail(candidate types.Candidate) string {
	switch {
	case candidate.Signatures != nil:
		return candidate.Signatures[0].Text
	case candidate.Variable != nil && candidate.Variable.Type != nil:
		return candidate.Variable.Type.Name
	}
	return ""
}

func summary(candidate types.Candidate) string {
	switch {
	case candidate.Variable != nil:
	case candidate.Signatures != nil:
		return candidate.Signatures[0].Record.Help
	case candidate.Module != nil:
		return candidate.Module.Help
	case candidate.Type != nil:
		return candidate.Type.Help
	}
	return ""
}

// clampOffset moves an offset into the text, and back to the start of a character.
func clampOffset(code string, offset int) int {
	offset = min(max(0, offset), len(code))
	for offset > 0 && offset < len(code) && !utf8.RuneStart(code[offset]) {
		offset--
	}
	return offset
}

// tokenAt gives the last token that starts before an offset and reaches it, or an empty one at the offset.
func tokenAt(code string, offset int) syntax.Token {
	scanner := syntax.NewScanner(code)
	for token := scanner.Next(); token.Kind != syntax.EndToken && token.Start < offset; token = scanner.Next() {
		if token.End >= offset {
			return token
		}
	}
	return syntax.Token{Span: source.Span{Start: offset, End: offset}}
}

// wordAt gives the word that touches an offset, which may be empty.
func wordAt(code string, offset int) source.Span {
	return source.Span{
		Start: len(strings.TrimRightFunc(code[:offset], syntax.IsNamePart)),
		End:   len(code) - len(strings.TrimLeftFunc(code[offset:], syntax.IsNamePart)),
	}
}
