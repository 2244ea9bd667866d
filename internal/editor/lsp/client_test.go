package lsp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf16"

	"aner-kernel/internal/editor/lsp"
)

// The tests' client has its own framing and messages, written from the specification, so that it shares no mistake
// with the server's libraries.
type (
	object   = map[string]any
	position struct {
		Line      int `json:"line"`
		Character int `json:"character"`
	}
	span struct {
		Start position `json:"start"`
		End   position `json:"end"`
	}
	location struct {
		URI   string
		Range span
	}
	diagnostic struct {
		Range              span
		Severity           int
		Code, Message      string
		RelatedInformation []struct {
			Location location
			Message  string
		}
	}
	symbol struct {
		Name, Detail          string
		Kind                  int
		Range, SelectionRange span
		Children              []symbol
	}
	completions struct {
		IsIncomplete bool
		Items        []struct {
			Label, Detail, Documentation string
			TextEdit                     struct {
				Range   span
				NewText string
			}
		}
	}
	message struct {
		ID             json.RawMessage
		Method         string
		Params, Result json.RawMessage
		Error          *struct {
			Code    int
			Message string
		}
	}
)

// The codes of errors.
const (
	parseError     = -32700
	invalidRequest = -32600
	methodNotFound = -32601
	invalidParams  = -32602
	internalError  = -32603
	notInitialized = -32002
	cancelled      = -32800
)

// modern has the capabilities of VS Code that matter to the server.
var modern = json.RawMessage(`{
	"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}},
	"textDocument": {
		"hover": {"contentFormat": ["markdown", "plaintext"]},
		"signatureHelp": {"signatureInformation": {"parameterInformation": {"labelOffsetSupport": true}}},
		"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}}}`)

type client struct {
	testing.TB
	in       *io.PipeWriter
	messages chan message
	ended    chan error
	calls    int
	version  int

	// shown and versions hold the last diagnostics of each document, by its decoded URI.
	shown    map[string][]diagnostic
	versions map[string]int
	others   []message // neither replies nor diagnostics
}

// connect starts a server that is yet to be initialized.
func connect(t testing.TB) *client {
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	c := &client{
		TB: t, in: in, messages: make(chan message, 1<<12), ended: make(chan error, 1),
		shown: map[string][]diagnostic{}, versions: map[string]int{},
	}
	go func() {
		c.ended <- lsp.Serve(serverIn, serverOut, "1.2.3")
		serverOut.Close()
		serverIn.Close()
	}()
	go func() {
		defer close(c.messages)
		for reader := bufio.NewReader(out); ; {
			m, err := readMessage(reader)
			if err != nil {
				return
			}
			c.messages <- m
		}
	}()
	t.Cleanup(c.hangUp)
	return c
}

func readMessage(reader *bufio.Reader) (m message, err error) {
	header, err := textproto.NewReader(reader).ReadMIMEHeader()
	if err != nil {
		return m, err
	}
	length, _ := strconv.Atoi(header.Get("Content-Length"))
	body := make([]byte, length)
	if _, err := io.ReadFull(reader, body); err != nil {
		return m, err
	}
	if err := json.Unmarshal(body, &m); err != nil {
		panic(fmt.Sprintf("the server sent %q: %v", body, err))
	}
	return m, nil
}

func (c *client) hangUp() {
	c.in.Close()
	for m := range c.messages {
		c.note(m)
	}
}

func start(t testing.TB, folder string) *client {
	c := connect(t)
	c.call("initialize", object{
		"processId": nil, "capabilities": modern, "workspaceFolders": []object{{"uri": fileURI(folder), "name": "work"}},
	}, nil)
	c.notify("initialized", object{})
	return c
}

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// decoded makes the spellings of one URI equal.
func decoded(uri string) string {
	plain, _ := url.PathUnescape(uri)
	return plain
}

func (c *client) write(body string) {
	fmt.Fprintf(c.in, "Content-Length: %d\r\n\r\n%s", len(body), body)
}

func (c *client) send(m object) {
	m["jsonrpc"] = "2.0"
	body, err := json.Marshal(m)
	if err != nil {
		c.Fatal(err)
	}
	c.write(string(body))
}

func (c *client) notify(method string, params any) {
	c.send(object{"method": method, "params": params})
}

func (c *client) next() message {
	m, ok := <-c.messages
	if !ok {
		c.Fatalf("the server has ended: %v", <-c.ended)
	}
	c.note(m)
	return m
}

func (c *client) note(m message) {
	if strings.Contains(string(m.Params), "fault in Aner") || m.Error != nil && m.Error.Code == internalError {
		c.Fatalf("the server has a fault: %s %+v", m.Params, m.Error)
	}
	if m.Method == "textDocument/publishDiagnostics" {
		var params struct {
			URI         string
			Version     int
			Diagnostics []diagnostic
		}
		if err := json.Unmarshal(m.Params, &params); err != nil || params.Diagnostics == nil {
			c.Errorf("the diagnostics are %s: %v", m.Params, err)
		}
		c.shown[decoded(params.URI)], c.versions[decoded(params.URI)] = params.Diagnostics, params.Version
	} else if m.Method != "" {
		c.others = append(c.others, m)
	}
}

func (c *client) reply() message {
	for {
		if m := c.next(); m.Method == "" {
			return m
		}
	}
}

// try makes a request, and gives the code of its error, or 0.
func (c *client) try(method string, params, result any) int {
	c.Helper()
	c.calls++
	c.send(object{"id": c.calls, "method": method, "params": params})
	reply := c.reply()
	if string(reply.ID) != strconv.Itoa(c.calls) {
		c.Fatalf("the reply to request %d has the id %s", c.calls, reply.ID)
	}
	if reply.Error != nil {
		return reply.Error.Code
	}
	if result == nil {
		return 0
	}
	if err := json.Unmarshal(reply.Result, result); err != nil {
		c.Fatalf("%s gives %s: %v", method, reply.Result, err)
	}
	return 0
}

func (c *client) call(method string, params, result any) {
	c.Helper()
	if code := c.try(method, params, result); code != 0 {
		c.Fatalf("%s fails with %d", method, code)
	}
}

// ask makes a request about a position.
func (c *client) ask(feature, uri string, at position, result any) {
	c.Helper()
	c.call("textDocument/"+feature, object{
		"textDocument": object{"uri": uri}, "position": at, "context": object{"includeDeclaration": true},
	}, result)
}

func (c *client) item(uri, text string) object {
	c.version++
	return object{"uri": uri, "languageId": "aner", "version": c.version, "text": text}
}

func (c *client) open(uri, text string) {
	c.notify("textDocument/didOpen", object{"textDocument": c.item(uri, text)})
}

func (c *client) change(uri string, changes ...object) {
	c.version++
	c.notify("textDocument/didChange", object{
		"textDocument": object{"uri": uri, "version": c.version}, "contentChanges": changes,
	})
}

func insertion(at position, text string) object { return object{"range": span{at, at}, "text": text} }

// cellURI is in the form that VS Code uses.
func cellURI(notebook string, cell int) string {
	return fmt.Sprintf("vscode-notebook-cell:%s#W%dsZmlsZQ%%3D%%3D", strings.TrimPrefix(notebook, "file://"), cell)
}

func codeCell(uri string) object { return object{"kind": 2, "document": uri} }

func (c *client) openNotebook(uri string, texts ...string) {
	cells, items := []object{}, []object{}
	for i, text := range texts {
		cells, items = append(cells, codeCell(cellURI(uri, i))), append(items, c.item(cellURI(uri, i), text))
	}
	c.notify("notebookDocument/didOpen", object{
		"notebookDocument":  object{"uri": uri, "notebookType": "jupyter-notebook", "version": 0, "cells": cells},
		"cellTextDocuments": items,
	})
}

func (c *client) changeNotebook(uri string, cells object) {
	c.notify("notebookDocument/didChange", object{
		"notebookDocument": object{"uri": uri, "version": c.version}, "change": object{"cells": cells},
	})
}

func (c *client) changeCell(notebook, cell string, changes ...object) {
	c.version++
	c.changeNotebook(notebook, object{
		"textContent": []object{{"document": object{"uri": cell, "version": c.version}, "changes": changes}},
	})
}

// awaited gives the diagnostics of the document that was last opened or changed, when they come.
func (c *client) awaited(uri string) []diagnostic {
	for c.versions[decoded(uri)] != c.version {
		c.next()
	}
	return c.shown[decoded(uri)]
}

// settled gives a document's diagnostics once the server has nothing left to do. It needs a synctest bubble.
func (c *client) settled(uri string) []diagnostic {
	for synctest.Wait(); len(c.messages) > 0; {
		c.next()
	}
	return c.shown[decoded(uri)]
}

// expect compares the messages of a document's diagnostics with a part of each.
func (c *client) expect(uri string, parts ...string) {
	c.Helper()
	got := c.settled(uri)
	matches := len(got) == len(parts)
	for i := 0; matches && i < len(got); i++ {
		matches = strings.Contains(got[i].Message, parts[i])
	}
	if !matches {
		c.Errorf("%s has the diagnostics %+v, want %q", uri, got, parts)
	}
}

// endOf gives the position after a text whose lines end in LF or CRLF.
func endOf(text string) position {
	return position{strings.Count(text, "\n"), len(utf16.Encode([]rune(text[strings.LastIndexByte(text, '\n')+1:])))}
}
