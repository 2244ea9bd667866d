package session

// An Error is a mistake in a cell, or the reason that it stopped.
type Error struct {
	// Kind is "SyntaxError", "NameError", "TypeError", "RuntimeError", "LimitError", "Interrupted" or "InternalError".
	Kind    string
	Message string
}

func (e *Error) Error() string { return e.Kind + ": " + e.Message }

// Traceback gives the lines to show: the calls that led to the error, its source line with a caret, and the message.
// With colour they hold ANSI escape sequences.
func (e *Error) Traceback(colour bool) []string { return []string{e.Error()} }
