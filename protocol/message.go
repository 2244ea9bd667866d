package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
)

const (
	protocolVersion = "5.5"
	delimiter       = "<IDS|MSG>"
	// signedParts are the header, the parent header, the metadata and the content.
	signedParts = 4
	dateLayout  = "2006-01-02T15:04:05.000000Z"
)

// object is the content of an outgoing message.
type object = map[string]any

type header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// A reference is the part of an incoming header that the server reads.
type reference struct {
	ID      string `json:"msg_id"`
	Type    string `json:"msg_type"`
	Session any    `json:"session"` // one that is not text is no reason to drop a message
}

// A message is an incoming message whose signature has been checked.
type message struct {
	envelope [][]byte // routing frames, returned with the reply
	kind     string
	header   []byte // as received, to be the parent header of what it causes
	session  string // the client's
	parent   reference
	metadata []byte
	content  []byte
}

// A codec converts between messages and their frames.
type codec struct {
	signer  *signer
	session string
}

func (c *codec) decode(frames [][]byte) (*message, error) {
	start := slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })
	if start < 0 || len(frames) < start+2+signedParts {
		return nil, errors.New("the frames are not a Jupyter message")
	}
	signature, parts := frames[start+1], frames[start+2:start+2+signedParts]
	if err := c.signer.verify(signature, parts); err != nil {
		return nil, err
	}
	var own, parent reference
	// The header goes out again to every client, so it must be text that all of them can read.
	if err := json.Unmarshal(parts[0], &own); err != nil || own.Type == "" || !utf8.Valid(parts[0]) {
		return nil, errors.New("the header is not a JSON object with a msg_type")
	}
	if err := json.Unmarshal(parts[1], &parent); err != nil {
		return nil, fmt.Errorf("the parent header is malformed: %w", err)
	}
	session, _ := own.Session.(string)
	return &message{
		envelope: frames[:start], kind: own.Type, header: parts[0], session: session, parent: parent,
		metadata: parts[2], content: parts[3],
	}, nil
}

// An outgoing message has its content already encoded.
type outgoing struct {
	envelope [][]byte
	id       string // made up if empty
	kind     string
	parent   *message // nil if no request caused it
	content  []byte
}

func (c *codec) encode(m outgoing) [][]byte {
	if m.id == "" {
		m.id = uuid.NewString()
	}
	own := mustMarshal(header{
		ID:       m.id,
		Type:     m.kind,
		Session:  c.session,
		Username: "kernel",
		Date:     time.Now().UTC().Format(dateLayout),
		Version:  protocolVersion,
	})
	empty := []byte("{}")
	parts := [][]byte{own, empty, empty, m.content}
	if m.parent != nil {
		parts[1] = m.parent.header
	}
	return slices.Concat(m.envelope, [][]byte{[]byte(delimiter), c.signer.sign(parts)}, parts)
}

// marshal leaves <, > and & as they are: escaped, HTML would be several times its size.
func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), nil
}

// mustMarshal is for values made of strings, integers and Booleans, which always encode.
func mustMarshal(value any) []byte {
	text, err := marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// readContent fills in fields, whose values so far are the defaults.
func (m *message) readContent(fields any) error {
	if err := json.Unmarshal(m.content, fields); err != nil {
		return &Error{Name: "BadRequest", Message: fmt.Sprintf("the content of this %s is malformed: %v", m.kind, err)}
	}
	return nil
}

// errorFields are the content of an error message, and with a status that of an error reply.
func errorFields(err error) object {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = &Error{Name: "Error", Message: err.Error()}
	}
	traceback := failure.Traceback
	if len(traceback) == 0 {
		traceback = []string{failure.Error()}
	}
	return object{"ename": failure.Name, "evalue": failure.Message, "traceback": traceback}
}

func errorReply(err error) object {
	reply := errorFields(err)
	reply["status"] = "error"
	return reply
}

// displayFields are what every message that carries a bundle has in common.
func displayFields(data Bundle) object {
	if data == nil {
		data = Bundle{}
	}
	return object{"data": data, "metadata": object{}}
}
