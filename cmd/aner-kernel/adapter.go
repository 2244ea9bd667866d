package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"unicode/utf8"

	"aner-kernel/cmd/internal/version"
	"aner-kernel/internal/editor/debug"
	"aner-kernel/protocol"
	"aner-kernel/session"
)

// highlighter is the language that JupyterLab and Pygments know whose keywords, comments and argument labels
// are closest to Aner's.
const highlighter = "swift"

// An adapter presents a session as the language of a Jupyter kernel.
type adapter struct {
	session  *session.Session
	debugger *debug.Debugger
}

func newKernel(notebook *session.Session, log *slog.Logger) protocol.Kernel {
	a := adapter{notebook, debug.New()}
	return protocol.Kernel{
		Info: protocol.Info{
			Implementation: "aner-kernel",
			Version:        version.Number,
			Banner:         "Aner " + version.Number + ". Put ? after a name for help; %who lists your bindings.",
			Language: protocol.Language{
				Name:           "aner",
				Version:        version.Number,
				MIMEType:       "text/x-aner",
				FileExtension:  ".aner",
				PygmentsLexer:  highlighter,
				CodeMirrorMode: highlighter,
			},
		},
		Execute:    a.execute,
		Evaluate:   a.evaluate,
		Complete:   a.complete,
		Inspect:    a.inspect,
		IsComplete: isComplete,
		Debug:      a.debugger.AnswerJupyter,
		Log:        log,
	}
}

func (a adapter) execute(ctx context.Context, execution *protocol.Execution) (protocol.Bundle, error) {
	var unshown error
	stdout := execution.Stdout()
	result := a.session.Execute(debug.With(ctx, a.debugger), session.Cell{
		Code:  execution.Code,
		Count: execution.Count,
		Output: session.Output{
			Print:   func(text string) { _, _ = io.WriteString(stdout, text) },
			Display: func(display session.Display) { unshown = errors.Join(unshown, show(execution, display)) },
			Input:   execution.Input,
		},
	})
	var value protocol.Bundle
	var last []protocol.Bundle
	if result.Value != nil && result.Error == nil {
		value, last = outputs(*result.Value)
	}
	if result.Report != nil {
		report, following := outputs(*result.Report)
		last = append(append(last, report), following...)
	}
	for _, output := range last {
		unshown = errors.Join(unshown, execution.DisplayLast(output))
	}
	if result.Error != nil {
		return nil, cellError(result.Error)
	}
	return value, unshown
}

func show(execution *protocol.Execution, display session.Display) error {
	send := execution.Display
	if display.Update {
		send = execution.Update
	}
	own, following := outputs(display)
	err := send(display.ID, own)
	for _, output := range following {
		err = errors.Join(err, execution.Display("", output))
	}
	return err
}

func (a adapter) evaluate(ctx context.Context, expression string) (protocol.Bundle, error) {
	value, failure := a.session.Evaluate(debug.With(ctx, a.debugger), expression)
	if failure != nil {
		return nil, cellError(failure)
	}
	return bundle(value), nil
}

func (a adapter) complete(code string, cursor int) protocol.Completions {
	defer a.debugger.KeepOut()()
	found := a.session.Complete(code, byteOffset(code, cursor))
	completions := protocol.Completions{
		Start: utf8.RuneCountInString(code[:found.Start]),
		End:   utf8.RuneCountInString(code[:found.End]),
	}
	for _, item := range found.Items {
		match := protocol.Match{Text: item.Text, Kind: item.Kind, Signature: item.Detail}
		completions.Matches = append(completions.Matches, match)
	}
	return completions
}

func (a adapter) inspect(code string, cursor int) protocol.Bundle {
	defer a.debugger.KeepOut()()
	return bundle(a.session.Inspect(code, byteOffset(code, cursor)))
}

func isComplete(code string) (protocol.Completeness, string) {
	switch state, indent := session.IsComplete(code); state {
	case session.Incomplete:
		return protocol.Incomplete, indent
	case session.Invalid:
		return protocol.Invalid, ""
	default:
		return protocol.Complete, ""
	}
}

func bundle(display *session.Display) protocol.Bundle {
	if display == nil {
		return nil
	}
	return display.MIME()
}

func cellError(failure *session.Error) error {
	return &protocol.Error{Name: failure.Kind, Message: failure.Message, Traceback: failure.Traceback(true)}
}

// byteOffset converts Jupyter's cursor, which counts code points.
func byteOffset(code string, cursor int) int {
	for offset := range code {
		if cursor == 0 {
			return offset
		}
		cursor--
	}
	return len(code)
}
