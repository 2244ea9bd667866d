package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"strconv"

	"aner-kernel/protocol/internal/socket"
)

// A Connection is the content of a connection file: where to listen and how to sign.
type Connection struct {
	// Transport is "tcp" (the default) or "ipc".
	Transport string `json:"transport"`
	// IP is the address to listen on (127.0.0.1 by default), or for ipc the start of each socket's path.
	IP            string `json:"ip"`
	ShellPort     int    `json:"shell_port"`
	IOPubPort     int    `json:"iopub_port"`
	StdinPort     int    `json:"stdin_port"`
	ControlPort   int    `json:"control_port"`
	HeartbeatPort int    `json:"hb_port"`
	// Key signs every message. An empty key turns signing off.
	Key string `json:"key"`
	// SignatureScheme is "hmac-sha256" by default.
	SignatureScheme string `json:"signature_scheme"`
}

// ReadConnection reads the connection file that a client wrote.
func ReadConnection(path string) (Connection, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Connection{}, fmt.Errorf("cannot read the connection file: %w", err)
	}
	connection, err := parseConnection(text)
	if err != nil {
		return Connection{}, fmt.Errorf("connection file %s: %w", path, err)
	}
	return connection, nil
}

func parseConnection(text []byte) (Connection, error) {
	var file struct {
		Connection
		CurvePublicKey string `json:"curve_publickey"`
		CurveSecretKey string `json:"curve_secretkey"`
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &file); err != nil {
		return Connection{}, fmt.Errorf("not the JSON object that Jupyter writes: %w", err)
	}
	if file.CurvePublicKey != "" || file.CurveSecretKey != "" {
		return Connection{}, errors.New("it asks for CurveZMQ encryption, which this kernel's ZeroMQ library lacks; " +
			"turn transport encryption off for this kernel, or use the ipc transport")
	}
	for _, port := range file.ports() {
		if *port.number < 1 || *port.number > math.MaxUint16 {
			return Connection{}, fmt.Errorf("%s must be from 1 to 65535, but is missing or %d", port.key, *port.number)
		}
	}
	return file.Connection, nil
}

// The channels, in the order of ports.
const (
	shellChannel = iota
	iopubChannel
	stdinChannel
	controlChannel
	heartbeatChannel
	channelCount
)

type port struct {
	key    string
	number *int
}

func (c *Connection) ports() [channelCount]port {
	return [...]port{
		shellChannel:     {"shell_port", &c.ShellPort},
		iopubChannel:     {"iopub_port", &c.IOPubPort},
		stdinChannel:     {"stdin_port", &c.StdinPort},
		controlChannel:   {"control_port", &c.ControlPort},
		heartbeatChannel: {"hb_port", &c.HeartbeatPort},
	}
}

// listen binds all the channels or none, and fills in the tcp ports that were zero.
func (c *Connection) listen() (listeners [channelCount]net.Listener, err error) {
	for channel, port := range c.ports() {
		listener, err := c.listenOn(*port.number)
		if err != nil {
			for _, bound := range listeners[:channel] {
				_ = bound.Close()
			}
			return listeners, fmt.Errorf("cannot listen on %s %d: %w", port.key, *port.number, err)
		}
		if address, ok := listener.Addr().(*net.TCPAddr); ok {
			*port.number = address.Port
		}
		listeners[channel] = listener
	}
	return listeners, nil
}

func (c *Connection) listenOn(port int) (net.Listener, error) {
	switch c.Transport {
	case "tcp", "":
		return net.Listen("tcp", net.JoinHostPort(c.host(), strconv.Itoa(port)))
	case "ipc":
		return socket.ListenIPC(c.IP + "-" + strconv.Itoa(port))
	default:
		return nil, fmt.Errorf(`the transport must be "tcp" or "ipc", not %q`, c.Transport)
	}
}

func (c *Connection) host() string {
	switch c.IP {
	case "":
		return "127.0.0.1"
	case "*":
		return "0.0.0.0"
	default:
		return c.IP
	}
}
