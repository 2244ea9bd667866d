package protocol

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/google/uuid"

	"aner-kernel/protocol/internal/socket"
)

const (
	// stdinPatience covers a client whose stdin socket connects a little after its shell socket.
	stdinPatience = 5 * time.Second
	stdinPoll     = 10 * time.Millisecond
	// endOfInput is what consoles answer when the user presses Ctrl-D.
	endOfInput = "\x04"
)

var errNoStdin = errors.New("this client cannot be asked for input; run the cell in a notebook or a console")

// prompts passes an input reply to the cell that waits for it.
type prompts struct {
	asking sync.Mutex // one question at a time

	mu      sync.Mutex
	id      string
	answers chan string // nil when nothing is asked
}

// Input asks the client that sent the cell for a line of text. It fails if that client takes no questions, with
// io.EOF if the user ends the input, and with the context's error if the context ends first.
func (e *Execution) Input(ctx context.Context, prompt string) (string, error) {
	if !e.allowStdin {
		return "", errNoStdin
	}
	s := e.server
	s.prompts.asking.Lock()
	defer s.prompts.asking.Unlock()
	e.output.flush()
	client, err := s.findStdin(ctx, e.request.from.Identity())
	if err != nil {
		return "", err
	}

	id, answers := uuid.NewString(), make(chan string, 1)
	s.prompts.expect(id, answers)
	defer s.prompts.expect("", nil)
	client.Send(s.codec.encode(outgoing{
		envelope: e.request.envelope,
		id:       id,
		kind:     "input_request",
		parent:   e.request.message,
		content:  mustMarshal(object{"prompt": prompt, "password": false}),
	}))
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case answer := <-answers:
		if answer == endOfInput {
			return "", io.EOF
		}
		return answer, nil
	}
}

// findStdin finds a client's stdin connection, which has the same identity as its shell connection.
func (s *Server) findStdin(ctx context.Context, identity string) (*socket.Peer, error) {
	for giveUp := time.Now().Add(stdinPatience); identity != "" && time.Now().Before(giveUp); {
		if client := s.sockets[stdinChannel].Find(identity); client != nil {
			return client, nil
		}
		if !sleep(ctx, stdinPoll) {
			return nil, ctx.Err()
		}
	}
	return nil, errNoStdin
}

func (s *Server) receiveInput(_ *socket.Peer, frames [][]byte) {
	var reply struct {
		Value string `json:"value"`
	}
	if m := s.decode(frames); m != nil && m.kind == "input_reply" && m.readContent(&reply) == nil {
		s.prompts.answer(m, reply.Value)
	}
}

func (p *prompts) expect(id string, answers chan string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.id, p.answers = id, answers
}

// answer drops a reply that names an earlier question. jupyter_client's replies name none.
func (p *prompts) answer(reply *message, value string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if reply.parent.Type == "input_request" && reply.parent.ID != p.id {
		return
	}
	select {
	case p.answers <- value:
	default:
	}
}
