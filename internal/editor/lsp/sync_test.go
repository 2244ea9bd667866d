package lsp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
)

// inBubble runs a test whose client can wait until the server is idle.
func inBubble(t *testing.T, test func(c *client, folder string)) {
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		test(start(t, folder), folder)
	})
}

func TestAnImporterFollowsTheBufferAndThenTheDisk(t *testing.T) {
	inBubble(t, func(c *client, folder string) {
		path := filepath.Join(folder, "lib", "units.aner")
		main, units, book := fileURI(folder+"/main.aner"), fileURI(path), fileURI(folder+"/book.ipynb")
		const importer = "import \"lib/units.aner\"\nunits.mile + 1"
		c.open(main, importer)
		c.openNotebook(book, strings.Split(importer, "\n")...)
		c.expect(main, "no such file")

		c.open(units, "let km = 1")
		c.expect(main, "has no member mile")
		c.expect(cellURI(book, 1), "has no member mile")
		c.change(units, insertion(position{0, 0}, "let mile = 2\n"))
		c.expect(main)
		c.expect(cellURI(book, 1))

		save(c, path, "\nlet mile = oops")
		c.expect(main)
		c.notify("textDocument/didClose", object{"textDocument": object{"uri": units}})
		c.expect(main, "units.aner, line 2: oops is not declared")
		want := []location{{units, span{position{1, 11}, position{1, 15}}}}
		if related := c.settled(main)[0].RelatedInformation; listed([]location{related[0].Location}) != listed(want) {
			t.Errorf("the error leads to %v, want %v", related, want)
		}

		save(c, path, "let mile = 3")
		c.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": units, "type": 2}}})
		c.expect(main)
		c.expect(cellURI(book, 0))
		if len(c.others) != 1 || !strings.Contains(string(c.others[0].Params), `"**/*.aner"`) {
			t.Errorf("the server's own messages are %+v, want one that registers a watcher", c.others)
		}
	})
}

func TestCellsMoveAndGo(t *testing.T) {
	inBubble(t, func(c *client, folder string) {
		book := fileURI(folder + "/book.ipynb")
		first, second, third := cellURI(book, 0), cellURI(book, 1), cellURI(book, 2)
		rearrange := func(start, count int, cells []object, opened []object, closed ...object) {
			c.changeNotebook(book, object{"structure": object{
				"array": object{"start": start, "deleteCount": count, "cells": cells}, "didOpen": opened, "didClose": closed,
			}})
		}
		c.openNotebook(book, "x + 1", "let x = 1")
		c.expect(first, "x is not declared")
		rearrange(0, 2, []object{codeCell(second), codeCell(first)}, nil)
		c.expect(first)
		c.changeCell(book, second, insertion(position{0, 9}, " > 0"))
		c.expect(first, "Bool")
		rearrange(1, 0, []object{codeCell(third)}, []object{c.item(third, "let x = 2; y")})
		c.expect(first)
		c.expect(third, "y is not declared")
		rearrange(1, 1, nil, nil, object{"uri": third})
		c.expect(third)
		c.expect(first, "Bool")

		prose := c.item(third, "# Not Aner")
		prose["languageId"] = "markdown"
		rearrange(0, 0, []object{{"kind": 1, "document": third}}, []object{prose})
		c.expect(third)
		c.notify("notebookDocument/didClose", object{"notebookDocument": object{"uri": book}})
		c.expect(first)
	})
}

func TestAFileThatWasNeverSavedImportsFromTheWorkspace(t *testing.T) {
	inBubble(t, func(c *client, folder string) {
		save(c, filepath.Join(folder, "units.aner"), "let mile = true")
		c.open("untitled:Untitled-1", "import \"units.aner\"\nunits.mile + 1")
		c.expect("untitled:Untitled-1", "Bool")
	})
}

func TestAWorkspaceBehindALinkKeepsItsNames(t *testing.T) {
	target, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
	save(t, filepath.Join(target, "units.aner"), "let mile = 1")
	c, main := start(t, link), fileURI(link+"/main.aner")
	c.open(main, "import \"units.aner\"\nunits.mile")
	var found location
	if c.ask("definition", main, position{1, 7}, &found); decoded(found.URI) != decoded(fileURI(link+"/units.aner")) {
		t.Errorf("the definition is in %s", found.URI)
	}
}

// Most editors hide a byte-order mark. One that sends it counts it, too.
func TestAByteOrderMarkInABufferIsACharacter(t *testing.T) {
	c, uri := start(t, t.TempDir()), "untitled:marked"
	c.open(uri, "\uFEFFoops")
	if got := c.awaited(uri); len(got) != 1 || got[0].Range != (span{position{0, 1}, position{0, 5}}) {
		t.Errorf("the diagnostics are %+v", got)
	}
}

func TestACompletionReplacesWhatWasTyped(t *testing.T) {
	const text = "import aner.nn\r\nprint(\"😀\", nn.matm"
	c, uri := start(t, t.TempDir()), "untitled:typed"
	c.open(uri, text)
	var list completions
	c.ask("completion", uri, endOf(text), &list)
	if item := list.Items[0]; item.TextEdit.Range != (span{position{1, 15}, position{1, 19}}) ||
		item.TextEdit.NewText != "matmul" || !strings.HasPrefix(item.Detail, "nn.matmul(") || item.Documentation == "" {
		t.Errorf("the first item is %+v", item)
	}
}

func TestATypedCharacterOpensTheListOnlyWhereItHelps(t *testing.T) {
	c := start(t, t.TempDir())
	for text, want := range map[string]bool{
		`"a".`: true, "%": true, "1\n%%": true, "for i in 0..": false, "7 %": false, `print("a"`: false, `print("`: false,
	} {
		var list completions
		c.openNotebook("untitled:book", text)
		c.call("textDocument/completion", object{
			"textDocument": object{"uri": cellURI("untitled:book", 0)}, "position": endOf(text),
			"context": object{"triggerKind": 2, "triggerCharacter": text[len(text)-1:]},
		}, &list)
		if got := len(list.Items) > 0; got != want {
			t.Errorf("%q offers %d items", text, len(list.Items))
		}
	}
}

func TestALongListOfCompletionsIsCutAndSaysSo(t *testing.T) {
	c, text := start(t, t.TempDir()), repeated("let v# = 1\n", 1500)+"v"
	c.open("untitled:long", text)
	var list completions
	if c.ask("completion", "untitled:long", endOf(text), &list); len(list.Items) != 1000 || !list.IsIncomplete {
		t.Errorf("there are %d items, and incomplete is %t", len(list.Items), list.IsIncomplete)
	}
}

func TestAnImportCompletesALinkToAFolder(t *testing.T) {
	folder := t.TempDir()
	if err := os.Symlink(t.TempDir(), filepath.Join(folder, "lib")); err != nil {
		t.Skip(err)
	}
	c, main := start(t, folder), fileURI(folder+"/main.aner")
	c.open(main, `import "`)
	var list completions
	if c.ask("completion", main, position{0, 8}, &list); len(list.Items) != 1 || list.Items[0].Label != "lib/" {
		t.Errorf("the items are %+v", list.Items)
	}
}
