package session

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
	return Completions{Start: offset, End: offset}
}

// Inspect describes the name or the call at a byte offset of unfinished code, or gives nil. It runs nothing.
func (s *Session) Inspect(code string, offset int) *Display { return nil }

// Completeness says whether a prompt should run its text or ask for another line.
type Completeness string

// The states of a prompt's text.
const (
	Complete   Completeness = "complete"
	Incomplete Completeness = "incomplete"
	Invalid    Completeness = "invalid"
)

// IsComplete judges the text of a prompt. If it is incomplete, indent is the space to start the next line with.
func IsComplete(code string) (state Completeness, indent string) { return Complete, "" }
