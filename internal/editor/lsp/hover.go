package lsp

import (
	"cmp"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/script"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/lang/syntax"
	"aner-kernel/internal/lang/types"
)

// maxCommentLines bounds how much of the comment above a declaration is shown.
const maxCommentLines = 50

// hover describes the name or the command at a place, or gives nil.
func hover(at place, markdown bool) any {
	description, span, ok := describe(at)
	if !ok {
		return nil
	}
	contents := &protocol.MarkupContent{Kind: protocol.MarkupKindPlainText}
	code, prose := strings.TrimSpace, strings.TrimSpace
	if markdown {
		contents.Kind, code, prose = protocol.MarkupKindMarkdown, fenced, escaped
	}
	blocks := []string{code(strings.Join(description.Signatures, "\n"))}
	for paragraph := range strings.SplitSeq(description.Help, "\n") {
		if paragraph != "" {
			blocks = append(blocks, prose(paragraph))
		}
	}
	if description.Example != "" {
		blocks = append(blocks, "Example:", code(description.Example))
	}
	contents.Value = strings.Join(blocks, "\n\n")
	return &protocol.Hover{Contents: contents, Range: new(at.rangeOf(span))}
}

func describe(at place) (_ lang.Description, _ source.Span, ok bool) {
	for _, command := range slices.Concat(at.script.Before, at.script.After) {
		if command.Site.Start <= at.offset && at.offset <= command.Site.End {
			description, ok := describeCommand(at, command)
			return description, command.Site.Span, ok
		}
	}
	mention, ok := at.Info.MentionAt(at.offset)
	if !ok {
		return lang.Description{}, source.Span{}, false
	}
	description := at.checker().Describe(at.Analysis, mention.Referent)
	if v := mention.Variable; v != nil {
		if v.Struct == nil && v.Module == "" {
			description.Help = "" // a list of methods on every variable would bury the type
		}
		description.Help = commentAbove(v) + description.Help
	}
	return description, mention.Span, true
}

func describeCommand(at place, command script.Command) (lang.Description, bool) {
	for _, known := range script.Commands {
		if known.Text == command.Name {
			return lang.Description{Signatures: []string{known.Text}, Help: known.Detail}, true
		}
	}
	checker := at.checker()
	if slices.Contains(at.script.After, command) {
		checker.Assume(at.Analysis)
	}
	description, err := checker.Help(command.Argument)
	return description, command.Name == "?" && err == nil
}

// commentAbove gives the comment that ends on the line before a declaration, if that starts its line.
func commentAbove(v *types.Variable) string {
	if v.Site == nil {
		return ""
	}
	before := cmp.Or(v.Site.Source.Written, v.Site.Source.Text)[:v.Site.Start] // Text may lack a cell's first comments
	start := strings.LastIndexByte(before, '\n') + 1
	scanner := syntax.NewScanner(before[start:])
	if scanner.Next(); scanner.Next().Kind != syntax.EndToken || v.Name == "self" {
		return ""
	}
	var lines []string
	for before = before[:start]; before != "" && len(lines) < maxCommentLines; before = before[:start] {
		start = strings.LastIndexByte(before[:len(before)-1], '\n') + 1
		line, isComment := strings.CutPrefix(strings.TrimLeft(before[start:], " \t"+source.ByteOrderMark), "//")
		if !isComment {
			break
		}
		if line = strings.TrimSpace(strings.TrimLeft(line, "/")); line == "" {
			line = "\n"
		}
		lines = append(lines, line)
	}
	slices.Reverse(lines)
	return strings.Join(lines, " ")
}

// fenced makes a block of code, with a fence that is longer than any run of backticks in it.
func fenced(code string) string {
	fence, run := 3, 0
	for _, r := range code {
		if run++; r != '`' {
			run = 0
		}
		fence = max(fence, run+1)
	}
	return strings.Repeat("`", fence) + languageID + "\n" + strings.TrimSpace(code) + "\n" + strings.Repeat("`", fence)
}

// escaped keeps a paragraph from being read as Markdown or HTML, as List<Int64> would be, and a bare address from
// becoming a link. It spares other dots and colons, since some editors show each backslash.
func escaped(paragraph string) string {
	var out strings.Builder
	paragraph = strings.TrimSpace(paragraph)
	numberEnd := strings.IndexFunc(paragraph, func(r rune) bool { return r < '0' || r > '9' })
	for i, r := range paragraph {
		startsList := i == numberEnd && i > 0 && (r == '.' || r == ')')
		startsLink := strings.HasPrefix(paragraph[i:], "://") || strings.EqualFold(paragraph[max(0, i-3):i+1], "www.")
		if startsList || startsLink || strings.ContainsRune("\\`*_[]<>#|~&$+-@", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
