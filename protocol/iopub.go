package protocol

import (
	"context"
	"time"
	"unicode/utf8"

	"aner-kernel/protocol/internal/socket"
)

// The first byte of the one-frame messages that a subscriber sends; the topic follows.
const (
	unsubscribeByte = 0
	subscribeByte   = 1
)

const laggingPoll = 2 * time.Millisecond

// publish sends a message to every subscriber, with its type as the topic. It never waits for them.
func (s *Server) publish(parent *message, kind string, content []byte) {
	topic := []byte(kind)
	frames := s.codec.encode(outgoing{envelope: [][]byte{topic}, kind: kind, parent: parent, content: content})
	s.publishing.Lock()
	defer s.publishing.Unlock()
	for _, subscriber := range s.sockets[iopubChannel].Peers() {
		if subscriber.Wants(topic) {
			subscriber.Send(frames)
		}
	}
}

func (s *Server) publishStatus(r *request, state string) {
	s.publish(r.message, "status", []byte(`{"execution_state":"`+state+`"}`))
}

// awaitSubscribers holds a cell back while a client is reading more slowly than the cell writes.
func (s *Server) awaitSubscribers(ctx context.Context) {
	for _, subscriber := range s.sockets[iopubChannel].Peers() {
		for subscriber.Lagging() {
			if !sleep(ctx, laggingPoll) {
				return
			}
		}
	}
}

func (s *Server) receiveSubscription(from *socket.Peer, frames [][]byte) {
	if len(frames) != 1 || len(frames[0]) == 0 {
		return
	}
	switch action, topic := frames[0][0], frames[0][1:]; action {
	case subscribeByte:
		s.welcome(from, topic)
	case unsubscribeByte:
		from.Unsubscribe(topic)
	}
}

// welcome tells a new subscriber, before anything else, that it will miss nothing from now on.
func (s *Server) welcome(subscriber *socket.Peer, topic []byte) {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	if !subscriber.Subscribe(topic) || !utf8.Valid(topic) {
		return
	}
	greeting := outgoing{kind: "iopub_welcome", content: mustMarshal(object{"subscription": string(topic)})}
	if len(topic) > 0 {
		greeting.envelope = [][]byte{topic}
	}
	subscriber.Send(s.codec.encode(greeting))
}
