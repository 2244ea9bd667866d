package script

import (
	"strings"

	"aner-kernel/internal/lang"
)

// Complete says what could stand at a byte offset of an unfinished cell, in its code or as a command.
func Complete(checker *lang.Checker, code string, offset int) lang.Completions {
	typed := strings.TrimLeft(code[strings.LastIndexByte(code[:offset], '\n')+1:offset], " \t")
	if strings.HasPrefix(typed, "%") {
		return completeCommand(typed, offset)
	}
	return checker.Complete(WithoutCommands(code, offset), offset)
}

// completeCommand completes a % command, of which typed is what stands before the offset.
func completeCommand(typed string, offset int) lang.Completions {
	choices := Commands
	if argument, ok := strings.CutPrefix(typed, "%mode "); ok {
		typed, choices = strings.TrimLeft(argument, " "), []lang.Completion{{Text: "dev"}, {Text: "prod"}}
	}
	found := lang.Completions{Start: offset - len(typed), End: offset}
	for _, choice := range choices {
		if choice.Kind = "magic"; strings.HasPrefix(choice.Text, typed) {
			found.Items = append(found.Items, choice)
		}
	}
	return found
}

// WithoutCommands turns into spaces each line that is a command, unless it holds the offset.
func WithoutCommands(code string, offset int) string {
	var out strings.Builder
	for line := range strings.Lines(code) {
		text := strings.TrimSuffix(line, "\n")
		if _, ok := parseCommand(text); ok && (offset < out.Len() || offset > out.Len()+len(text)) {
			line = blanked(line)
		}
		out.WriteString(line)
	}
	return out.String()
}
