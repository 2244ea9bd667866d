package session

import (
	"strings"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/script"
)

// Completions are the texts that could replace the bytes from Start to End.
type Completions struct {
	Start, End int
	Items      []Completion
}

// A Completion is one thing that the user may mean.
type Completion struct {
	Text   string
	Kind   string // such as "function", "module" or "variable"
	Detail string // a signature or a type
}

// Complete says what could stand at a byte offset of unfinished code. It runs nothing.
func (s *Session) Complete(code string, offset int) Completions {
	offset = min(max(0, offset), len(code))
	found := Completions{Start: offset, End: offset}
	_ = guard(func() *Error { // a fault here must cost no more than the suggestions
		inCode := script.Complete(&s.machine.Checker, code, offset)
		found.Start, found.End = inCode.Start, inCode.End
		for _, item := range inCode.Items {
			found.Items = append(found.Items, Completion{Text: item.Text, Kind: item.Kind, Detail: item.Detail})
		}
		return nil
	})
	return found
}

// Inspect describes the name or the call at a byte offset of unfinished code, or else the expression that is that
// line, or gives nil. It runs nothing.
func (s *Session) Inspect(code string, offset int) (display *Display) {
	offset = min(max(0, offset), len(code))
	line, _, _ := strings.Cut(code[strings.LastIndexByte(code[:offset], '\n')+1:], "\n")
	_ = guard(func() *Error { // as in Complete
		description, ok := s.machine.Inspect(script.WithoutCommands(code, offset), offset)
		var err error
		if !ok {
			description, err = s.machine.Help(strings.Trim(line, "? \r"))
		}
		if err == nil {
			display, err = newDisplay(s.descriptionView(description))
		}
		return errorAt(nil, err)
	})
	return display
}

// Completeness says whether a prompt should run its text or ask for another line.
type Completeness string

// The states of a prompt's text.
const (
	Complete   Completeness = "complete"
	Incomplete Completeness = "incomplete"
	Invalid    Completeness = "invalid"
)

// IsComplete judges the text of a prompt. If it is incomplete, indent is the space to start the next line with.
func IsComplete(code string) (state Completeness, indent string) {
	cell := splitCell(Cell{Code: code})
	if cell.Mistakes() != nil {
		return Invalid, ""
	}
	if measures := cell.Has("%%time") || cell.Has("%%profile"); measures && script.IsBlank(cell.Code.Text) {
		return Incomplete, ""
	}
	if incomplete, indent := lang.Incomplete(cell.Code.Text); incomplete {
		return Incomplete, indent
	}
	if !lang.Parses(cell.Code.Text) {
		return Invalid, ""
	}
	return Complete, ""
}
