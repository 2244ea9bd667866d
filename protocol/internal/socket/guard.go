package socket

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// The framing of ZMTP 3: a greeting, a READY command, then frames of a flags byte, a length and a body.
const (
	greetingBytes    = 64
	shortHeaderBytes = 2
	longHeaderBytes  = 9

	flagMore    = 1
	flagLong    = 2
	flagCommand = 4

	pingName       = "\x04PING"
	pongName       = "\x04PONG"
	pingTTLBytes   = 2
	maxPingContext = 16
)

const (
	maxMessageBytes = 64 << 20
	maxCommandBytes = 64 << 10
	// frameCost is charged for each frame, so that endless empty frames reach the limit too.
	frameCost = 64
)

var errTooLarge = errors.New("the message is larger than the limit")

// A guard passes a ZMTP stream on to zmq4, which allocates whatever length a frame declares. It checks each length
// first. It also answers PING, because zmq4's own answer could land in the middle of an outgoing message.
type guard struct {
	source    *bufio.Reader
	send      func(encoded []byte)
	unchecked int    // bytes that may pass before the next frame header
	message   uint64 // cost of the message so far
	ready     bool   // the handshake's command has passed
}

func newGuard(source io.Reader, send func(encoded []byte)) *guard {
	return &guard{source: bufio.NewReader(source), send: send, unchecked: greetingBytes}
}

func (g *guard) Read(p []byte) (int, error) {
	for g.unchecked == 0 {
		if err := g.checkFrame(); err != nil {
			return 0, err
		}
	}
	n, err := g.source.Read(p[:min(len(p), g.unchecked)])
	g.unchecked -= n
	return n, err
}

func (g *guard) checkFrame() error {
	flags, header, size, err := g.peekHeader()
	if err != nil {
		return err
	}
	isCommand := flags&flagCommand != 0
	if !g.ready && (!isCommand || flags&flagMore != 0) {
		return errors.New("the handshake must be one command")
	}
	if isCommand && size > maxCommandBytes || size > maxMessageBytes || g.message+size > maxMessageBytes {
		return fmt.Errorf("a frame of %d bytes: %w", size, errTooLarge)
	}
	if isCommand && g.ready {
		return g.takeCommand(header, int(size))
	}
	g.ready = true
	g.unchecked = header + int(size)
	g.message += size + frameCost
	if flags&flagMore == 0 {
		g.message = 0
	}
	return nil
}

func (g *guard) peekHeader() (flags byte, header int, size uint64, err error) {
	short, err := g.source.Peek(shortHeaderBytes)
	if err != nil {
		return 0, 0, 0, err
	}
	if short[0]&flagLong == 0 {
		return short[0], shortHeaderBytes, uint64(short[1]), nil
	}
	long, err := g.source.Peek(longHeaderBytes)
	if err != nil {
		return 0, 0, 0, err
	}
	return long[0], longHeaderBytes, binary.BigEndian.Uint64(long[1:]), nil
}

// takeCommand consumes a command. Only PING means anything to a peer that announced ZMTP 3.0.
func (g *guard) takeCommand(header, size int) error {
	frame := make([]byte, header+size)
	if _, err := io.ReadFull(g.source, frame); err != nil {
		return err
	}
	if ping, ok := bytes.CutPrefix(frame[header:], []byte(pingName)); ok && len(ping) >= pingTTLBytes {
		context := ping[pingTTLBytes:min(len(ping), pingTTLBytes+maxPingContext)]
		pong := append([]byte{flagCommand, byte(len(pongName) + len(context))}, pongName...)
		g.send(append(pong, context...))
	}
	return nil
}
