// Package protocol serves version 5.5 of the Jupyter messaging protocol for any language.
//
// A language fills in a [Kernel]; a [Server] does the rest: sockets, signing, status messages, the execution count,
// history, interrupts and aborting the queue after an error. There is no subshell or comm target.
package protocol

import (
	"context"
	"log/slog"
)

// A Kernel is the language's side of a [Server]. Only Execute is required. The server calls one function at a time,
// and turns a panic in any of them into an error reply. Cursors and ranges count code points.
type Kernel struct {
	Info Info

	// Execute runs a cell and returns its result, or nil if it has none. An interrupt cancels the context.
	// Return an [*Error] to choose how a failure is shown.
	Execute func(ctx context.Context, execution *Execution) (Bundle, error)
	// Evaluate gives the value of one of a request's user expressions.
	Evaluate func(ctx context.Context, expression string) (Bundle, error)
	// Complete lists what could be written at the cursor, which is always within the code.
	Complete func(code string, cursor int) Completions
	// Inspect describes what is at the cursor, or returns nil.
	Inspect func(code string, cursor int) Bundle
	// IsComplete tells a console whether to run the code or, if it is Incomplete, how to indent the next line.
	IsComplete func(code string) (status Completeness, indent string)
	// Debug answers a request of the Debug Adapter Protocol, with Jupyter's additions to it. It alone is called while
	// another function runs, one request at a time. An interrupt cancels the context. It may keep publish, which sends
	// an event to all clients. All three messages are JSON objects.
	Debug func(ctx context.Context, request []byte, publish func(event []byte)) (response []byte)

	// Log receives dropped messages, dropped clients and panics. Nil discards them.
	Log *slog.Logger
}

// Info describes a kernel to its clients.
type Info struct {
	Implementation string
	Version        string
	Banner         string
	Language       Language
}

// Language is the language_info that clients store in a notebook and use for highlighting.
type Language struct {
	Name           string `json:"name"`
	Version        string `json:"version"`
	MIMEType       string `json:"mimetype"`
	FileExtension  string `json:"file_extension"`
	PygmentsLexer  string `json:"pygments_lexer,omitempty"`
	CodeMirrorMode string `json:"codemirror_mode,omitempty"`
}

// A Bundle holds one value's representations by MIME type. It should have "text/plain". Text is a string;
// JSON data is a json.RawMessage or any other value that encodes as an object.
type Bundle map[string]any

// An Error is a failed cell as clients show it.
type Error struct {
	Name    string
	Message string
	// Traceback may hold ANSI colours. It should include the message, because VS Code shows nothing else.
	// If it is empty, the name and the message are shown.
	Traceback []string
}

func (e *Error) Error() string { return e.Name + ": " + e.Message }

// Completions are the candidates to replace the code from Start up to End.
type Completions struct {
	Start, End int
	Matches    []Match
}

// A Match is one candidate for completion.
type Match struct {
	Text string
	// Kind chooses the icon: "function", "module", "keyword", "instance", "param" and so on.
	Kind      string
	Signature string
}

// Completeness says whether code is ready to run.
type Completeness string

// The answers to an is_complete request.
const (
	Complete   Completeness = "complete"
	Incomplete Completeness = "incomplete"
	Invalid    Completeness = "invalid"
)
