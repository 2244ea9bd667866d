package lsp_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"aner-kernel/internal/editor/lsp"
)

func TestLifeCycle(t *testing.T) {
	c := connect(t)
	c.open("untitled:early", "oops")
	var result struct{ ServerInfo struct{ Version string } }
	for i, step := range []struct {
		method string
		want   int
	}{
		{"textDocument/hover", notInitialized}, {"initialize", 0}, {"initialize", invalidRequest},
		{"textDocument/rename", methodNotFound}, {"$/unknown", methodNotFound}, {"textDocument/hover", invalidParams},
		{"shutdown", 0}, {"textDocument/hover", invalidRequest},
	} {
		if got := c.try(step.method, object{"capabilities": object{}}, &result); got != step.want {
			t.Errorf("step %d, %s, gives the code %d, want %d", i, step.method, got, step.want)
		}
	}
	c.notify("exit", nil)
	if err := <-c.ended; err != nil || result.ServerInfo.Version != "1.2.3" || len(c.shown) > 0 {
		t.Errorf("the server %+v showed %v, and ended with %v", result, c.shown, err)
	}
}

func TestLeavingWithoutAShutdownIsAnError(t *testing.T) {
	for _, leave := range []func(*client){(*client).hangUp, func(c *client) { c.notify("exit", nil) }} {
		c := connect(t)
		if leave(c); !errors.Is(<-c.ended, lsp.ErrNoShutdown) {
			t.Error("the server ended well")
		}
	}
}

func TestAPlainClientGetsPlainAnswers(t *testing.T) {
	c, uri := connect(t), "untitled:plain"
	c.call("initialize", object{"capabilities": object{}}, nil)
	c.notify("initialized", object{})
	c.open(uri, "// Has <x>.\nstruct P { x: Int64 }\nP(")
	for feature, want := range map[string]string{
		"hover":          `"kind":"plaintext","value":"struct P(x: Int64)\n\nHas <x>.`,
		"signatureHelp":  `"parameters":[{"label":"x: Int64"}]`,
		"documentSymbol": `"name":"x","kind":8,"containerName":"P","location":`,
	} {
		var got json.RawMessage
		at := position{2, 0}
		if feature == "signatureHelp" {
			at.Character = 2
		}
		if c.ask(feature, uri, at, &got); !strings.Contains(string(got), want) {
			t.Errorf("%s gives %s, want it to have %s", feature, got, want)
		}
	}
	if c.others != nil {
		t.Errorf("the server sent %+v", c.others)
	}
}

func TestARequestThatIsCancelledWhileItWaitsIsNotWorkedOn(t *testing.T) {
	var in strings.Builder
	const hover = `"method": "textDocument/hover", "params": {"textDocument": {"uri": "untitled:a"}}`
	for _, body := range []string{
		`"id": 1, "method": "initialize", "params": {}`,
		`"method": "textDocument/didOpen", "params": {"textDocument": {"uri": "untitled:a", "text": "print(1)"}}`,
		`"method": "$/cancelRequest", "params": {"id": 3}`, // too early to mean anything
		`"id": 2, ` + hover, `"id": 3, ` + hover, `"id": "2", ` + hover, `"id": "last", ` + hover,
		`"method": "$/cancelRequest", "params": {"id": 2}`, `"method": "$/cancelRequest", "params": {"id": "last"}`,
	} {
		body = `{"jsonrpc": "2.0", ` + body + "}"
		fmt.Fprintf(&in, "Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	synctest.Test(t, func(t *testing.T) {
		out, serverOut := io.Pipe()
		go func() { serverOut.CloseWithError(lsp.Serve(strings.NewReader(in.String()), serverOut, "")) }()
		synctest.Wait() // all is read, while the first reply waits to be written
		codes, reader := map[string]int{}, bufio.NewReader(out)
		for m, err := readMessage(reader); err == nil; m, err = readMessage(reader) {
			if m.Method == "" {
				if codes[string(m.ID)] = 0; m.Error != nil {
					codes[string(m.ID)] = m.Error.Code
				}
			}
		}
		if want := map[string]int{`1`: 0, `2`: cancelled, `3`: 0, `"2"`: 0, `"last"`: cancelled}; !maps.Equal(codes, want) {
			t.Errorf("the replies have the codes %v, want %v", codes, want)
		}
	})
}

// expectService checks that a server still does its work, unless it was told to stop.
func (c *client) expectService() {
	c.Helper()
	c.open("untitled:after", "oops")
	if got := c.awaited("untitled:after"); len(got) != 1 || got[0].Code != "NameError" {
		c.Errorf("the diagnostics are %+v", got)
	}
}

func TestAMalformedRequestGetsAnError(t *testing.T) {
	const hover = `{"jsonrpc": "2.0", "id": 1, "method": "textDocument/hover", "params": `
	const open = hover + `{"textDocument": {"uri": "untitled:after"}, "position": `
	deep := strings.Repeat("[", 1<<20) + strings.Repeat("]", 1<<20)
	c := start(t, t.TempDir())
	c.expectService()
	for body, want := range map[string]int{
		`{`: parseError, "\xff\x00": parseError, hover: parseError, `{"jsonrpc": "2.0"} {}`: parseError,
		`[]`: invalidRequest, `{}`: invalidRequest, `{"id": 1, "method": "shutdown"}`: invalidRequest,
		`{"jsonrpc": "2.0", "id": 1, "method": 5}`:           invalidRequest,
		`{"jsonrpc": "2.0", "id": {}, "method": "shutdown"}`: invalidRequest,
		`{"jsonrpc": "2.0", "id": 1}`:                        invalidRequest,

		hover + `null}`: invalidParams, hover + `[1]}`: invalidParams, hover + deep + `}`: invalidParams,
		hover + `{"other": ` + deep + `}}`:                        invalidParams,
		hover + `{"textDocument": {"uri": "file:///closed"}}}`:    invalidParams,
		hover + `{"textDocument": {"uri": "no scheme://%zz"}}}`:   invalidParams,
		open + `{"line": -1, "character": 0}}}`:                   invalidParams,
		open + `{"line": "0", "character": 0}}}`:                  invalidParams,
		open + `{"line": 0, "character": 99999999999999999999}}}`: invalidParams,
	} {
		c.write(body)
		if reply := c.reply(); reply.Error == nil || reply.Error.Code != want || len(reply.Error.Message) > 3000 {
			t.Errorf("%.200s gets %s, %.200v; want the code %d", body, reply.Result, reply.Error, want)
		}
		c.expectService()
	}
	for _, header := range []string{"junk\r\n", "Content-Length: 0\r\n\r\n", "Content-Length: 99999999999999\r\n\r\n"} {
		fmt.Fprint(c.in, header)
		if reply := c.reply(); reply.Error == nil || reply.Error.Code != parseError {
			t.Errorf("the header %q gets %+v", header, reply)
		}
		c.expectService()
	}
}

const (
	fuzzedFile, fuzzedBook = "untitled:file", "untitled:book"
	fuzzedCode             = "struct P { x: Int64 }\nlet p = P(x: 1)\nprint(\"😀\", p.x)"
)

// wellFormed has parameters for each method that does not begin or end the server's life.
func wellFormed() map[string]object {
	at := position{2, 13}
	file, cell := object{"uri": fuzzedFile, "version": 9}, object{"uri": cellURI(fuzzedBook, 0), "version": 9}
	book, changes := object{"uri": fuzzedBook, "version": 9}, []object{insertion(at, "."), {"text": "p"}}
	item := object{"uri": cellURI(fuzzedBook, 1), "languageId": "aner", "version": 1, "text": fuzzedCode}
	cells, folders := []object{codeCell(cellURI(fuzzedBook, 1))}, []object{{"uri": "untitled:folder", "name": ""}}
	all := map[string]object{
		"textDocument/didOpen":   {"textDocument": item},
		"textDocument/didChange": {"textDocument": file, "contentChanges": changes},
		"textDocument/didClose":  {"textDocument": file},
		"textDocument/didSave":   {"textDocument": file},
		"notebookDocument/didOpen": {
			"notebookDocument": object{"uri": fuzzedBook, "cells": cells}, "cellTextDocuments": []object{item},
		},
		"notebookDocument/didChange": {"notebookDocument": book, "change": object{"cells": object{
			"structure": object{
				"array":   object{"start": 1, "deleteCount": 0, "cells": cells},
				"didOpen": []object{item}, "didClose": []object{cell},
			},
			"textContent": []object{{"document": cell, "changes": changes}},
		}}},
		"notebookDocument/didClose":           {"notebookDocument": book},
		"workspace/didChangeWorkspaceFolders": {"event": object{"added": folders, "removed": folders}},
		"$/cancelRequest":                     {"id": 1},
	}
	for _, feature := range features {
		all["textDocument/"+feature] = object{"textDocument": cell, "position": at}
	}
	return all
}

func startWithDocuments(t *testing.T) *client {
	c := connect(t)
	c.call("initialize", object{"capabilities": modern}, nil)
	c.open(fuzzedFile, fuzzedCode)
	c.openNotebook(fuzzedBook, fuzzedCode)
	return c
}

// damaged replaces or drops some of the values in decoded JSON.
func damaged(t *rapid.T, value any) any {
	if rapid.IntRange(0, 11).Draw(t, "damage") == 7 {
		return rapid.SampledFrom([]any{
			nil, true, -1, 0, 1, 2, 0.5, 1<<32 - 1, 1 << 40, "", "%", fuzzedFile, fuzzedBook, cellURI(fuzzedBook, 0),
			[]any{}, []any{nil}, object{},
		}).Draw(t, "value")
	}
	switch value := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if value[key] = damaged(t, value[key]); value[key] == (any)(true) {
				delete(value, key)
			}
		}
	case []any:
		for i := range value {
			value[i] = damaged(t, value[i])
		}
	}
	return value
}

func TestDamagedMessagesNeverEndTheServer(t *testing.T) {
	all := wellFormed()
	methods := slices.Sorted(maps.Keys(all))
	rapid.Check(t, func(drawn *rapid.T) {
		c := startWithDocuments(t)
		defer c.hangUp()
		for _, method := range rapid.SliceOfN(rapid.SampledFrom(methods), 1, 20).Draw(drawn, "methods") {
			var params any
			encoded, _ := json.Marshal(all[method])
			if err := json.Unmarshal(encoded, &params); err != nil {
				t.Fatal(err)
			}
			if params = damaged(drawn, params); !slices.Contains(features, strings.TrimPrefix(method, "textDocument/")) {
				c.notify(method, params)
			} else if code := c.try(method, params, nil); code != 0 && code != invalidParams {
				drawn.Fatalf("%s of %v gives the code %d", method, params, code)
			}
		}
		c.expectService()
	})
}

// FuzzMessage sends any bytes as a message.
func FuzzMessage(f *testing.F) {
	for method, params := range wellFormed() {
		for _, id := range []any{nil, 7} {
			body, _ := json.Marshal(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
			f.Add(string(body))
		}
	}
	f.Fuzz(func(t *testing.T, body string) {
		if strings.Contains(body, "exit") || strings.Contains(body, "shutdown") {
			t.Skip()
		}
		synctest.Test(t, func(t *testing.T) {
			c := startWithDocuments(t)
			c.write(body)
			c.settled("")
			c.expectService()
		})
	})
}
