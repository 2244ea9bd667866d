package protocol

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// VS Code's Jupyter extension departs from what other clients do. This file and pacer.go make up for that, and change
// nothing for the others.

// errorColumns fits a notebook beside the side bar on a laptop. VS Code does not wrap an error by default.
const errorColumns = 80

// fromVSCode recognizes an execute request by the cell's address, which VS Code adds to each.
func (m *message) fromVSCode() bool {
	var metadata struct {
		Cell string `json:"cellId"`
	}
	return json.Unmarshal(m.metadata, &metadata) == nil && strings.HasPrefix(metadata.Cell, "vscode-notebook-cell:")
}

// utf16Offset converts a count of code points into VS Code's units.
func utf16Offset(code string, points int) int {
	runes := []rune(code)
	return len(utf16.Encode(runes[:min(max(points, 0), len(runes))]))
}

// codePointOffset is the reverse of utf16Offset.
func codePointOffset(code string, units int) (points int) {
	for _, r := range code {
		if units -= utf16.RuneLen(r); units < 0 {
			break
		}
		points++
	}
	return points
}

// wrapTraceback breaks long lines at spaces. An indented line is source code or its marks, and stays whole.
func wrapTraceback(traceback []string) (wrapped []string) {
	colours := regexp.MustCompile("\x1b\\[[0-9;]*m")
	for line := range strings.SplitSeq(strings.Join(traceback, "\n"), "\n") {
		start, end, columns := 0, 0, 0
		for word := range strings.SplitAfterSeq(line, " ") {
			width := utf8.RuneCountInString(colours.ReplaceAllString(strings.TrimSuffix(word, " "), ""))
			if columns > 0 && columns+width > errorColumns && line[0] != ' ' {
				wrapped = append(wrapped, strings.TrimRight(line[start:end], " "))
				start, columns = end, 0
			}
			end, columns = end+len(word), columns+width+1
		}
		wrapped = append(wrapped, line[start:])
	}
	return wrapped
}
