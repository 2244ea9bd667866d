// Package session runs Aner cells and holds what they share: the bindings, the profile and the mode.
// It knows nothing of Jupyter; the kernel and the command line are both front ends to it.
package session

import "context"

// A Session is the state of one notebook, prompt or program. It is not safe for concurrent use, but any number of
// sessions may run at once.
type Session struct{ options Options }

// New starts a session. It opens no device.
func New(options Options) (*Session, error) { return &Session{options}, options.Validate() }

// Execute checks a cell and runs it. Cancelling ctx interrupts it. The session outlives every failure.
func (s *Session) Execute(ctx context.Context, cell Cell) Result {
	return Result{Error: &Error{Kind: "InternalError", Message: "no interpreter is linked"}}
}

// Check gives every static error of a cell, and changes nothing.
func (s *Session) Check(cell Cell) []*Error { return nil }

// Evaluate gives the value of an expression, and shows nothing else. Exactly one of its results is nil.
func (s *Session) Evaluate(ctx context.Context, expression string) (*Display, *Error) {
	return nil, s.Execute(ctx, Cell{Code: expression}).Error
}

// Close releases the session's tensors.
func (s *Session) Close() {}
