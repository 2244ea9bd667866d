package lsp_test

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var everyPrefix = flag.Bool("every-prefix", false, "try every prefix of the examples, and not a sample")

var features = []string{"hover", "completion", "signatureHelp", "definition", "references", "documentSymbol"}

// TestTypingTheExamples types each example, and asks for every feature on the way. What is whole has no diagnostics.
func TestTypingTheExamples(t *testing.T) {
	var paths []string
	for _, pattern := range []string{"examples/*.aner", "examples/*/*.aner", "bench/programs/*.aner", "notebooks/*.*nb"} {
		found, _ := filepath.Glob("../../../" + pattern)
		if paths = append(paths, found...); found == nil {
			t.Errorf("there are no %s", pattern)
		}
	}
	seen := map[string]bool{} // some notebooks are saved under two extensions
	for _, path := range paths {
		path, _ := filepath.Abs(path)
		saved, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var cells []string
		if filepath.Ext(path) != ".aner" {
			if cells = codeCells(t, saved); seen[strings.Join(cells, "")] {
				continue
			}
			seen[strings.Join(cells, "")] = true
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			c, uri := connect(t), fileURI(path)
			c.call("initialize", object{"capabilities": modern}, nil)
			if filepath.Ext(path) == ".aner" {
				c.open(uri, "")
				c.typeOut(uri, string(saved), func(change object) { c.change(uri, change) })
				return
			}
			c.openNotebook(uri)
			for i, code := range cells {
				cell := cellURI(uri, i)
				c.changeNotebook(uri, object{"structure": object{
					"array":   object{"start": i, "deleteCount": 0, "cells": []object{codeCell(cell)}},
					"didOpen": []object{c.item(cell, "")},
				}})
				c.typeOut(cell, code, func(change object) { c.changeCell(uri, cell, change) })
			}
		})
	}
}

func codeCells(t *testing.T, saved []byte) (cells []string) {
	var notebook struct {
		Cells []struct {
			Type   string `json:"cell_type"`
			Source []string
		}
	}
	if err := json.Unmarshal(saved, &notebook); err != nil {
		t.Fatal(err)
	}
	for _, cell := range notebook.Cells {
		if cell.Type == "code" {
			cells = append(cells, strings.Join(cell.Source, ""))
		}
	}
	return cells
}

func (c *client) typeOut(uri, text string, change func(object)) {
	sample, typed := rand.New(rand.NewPCG(1, uint64(len(text)))), 0
	for end := range text + " " {
		if !*everyPrefix && end < len(text) && sample.IntN(50) > 0 {
			continue
		}
		change(insertion(endOf(text[:typed]), text[typed:end]))
		typed = end
		c.askAll(uri, text[:end])
	}
	isTemplate := strings.Contains(uri, "/bench/programs/") // its blanks are filled before it runs
	if got := c.awaited(uri); len(got) > 0 && !isTemplate {
		c.Errorf("%s\nhas the diagnostics %+v", text, got)
	}
}

func within(outer, inner span) bool {
	ordered := func(a, b position) bool { return a.Line < b.Line || a.Line == b.Line && a.Character <= b.Character }
	return ordered(outer.Start, inner.Start) && ordered(inner.Start, inner.End) && ordered(inner.End, outer.End)
}

// askAll asks for every feature at the end of a document, and checks the rules whose breach makes VS Code throw.
func (c *client) askAll(uri, text string) {
	end := endOf(text)
	whole := span{End: end}
	for _, d := range c.awaited(uri) {
		if !within(whole, d.Range) || d.Message == "" {
			c.Errorf("%s\nhas the diagnostic %+v", text, d)
		}
	}
	var list struct {
		Items []struct {
			Label    string
			TextEdit struct{ Range span }
		}
	}
	var symbols []symbol
	results := map[string]any{"completion": &list, "documentSymbol": &symbols}
	for _, feature := range features {
		c.ask(feature, uri, end, results[feature])
	}
	for _, item := range list.Items {
		if edit := item.TextEdit.Range; item.Label == "" || edit.End != end || edit.Start.Line != end.Line {
			c.Errorf("%s\nhas the completion %+v", text, item)
		}
	}
	var check func(outer span, symbols []symbol)
	check = func(outer span, symbols []symbol) {
		for _, s := range symbols {
			if check(s.Range, s.Children); s.Name == "" || !within(outer, s.Range) || !within(s.Range, s.SelectionRange) {
				c.Errorf("%s\nhas the symbol %+v", text, s)
			}
		}
	}
	check(whole, symbols)
}

// FuzzText asks for every feature at the end of any text, as a file and as a notebook's second cell.
func FuzzText(f *testing.F) {
	f.Add("struct P { x: Int64\nfn f(a: Int64 = 1) { self.f(a: ", "let p = P(1)\np.")
	f.Add("import aner.nn\nkernel k(out y: Buffer) { y[thread.id] = 1 }", "%%time\nk(nn.zeros(1, 2), ")
	f.Add("let (a, b) = (List(), fn(x: Int64) => x)\na.append(1)", "a?\nprint(\"\\(a.map(b")
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, first, second string) {
		// JSON has only Unicode, and endOf knows no line that ends in CR. With no slash or tilde, imports
		// stay in the test's own folder.
		tidy := strings.NewReplacer("\r", "\r\n", "/", "*", "~", "*", `\u`, `\n`)
		first, second = tidy.Replace(string([]rune(first))), tidy.Replace(string([]rune(second)))
		c := start(t, folder)
		c.open(fuzzedFile, first+second)
		c.askAll(fuzzedFile, first+second)
		c.openNotebook(fuzzedBook, first, second)
		c.askAll(cellURI(fuzzedBook, 1), second)
	})
}
