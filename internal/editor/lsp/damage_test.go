package lsp_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestWhatUsesBrokenCodeIsStillServed cuts words out of some declarations, as editing does, while another file imports
// them and while a later cell uses them.
func TestWhatUsesBrokenCodeIsStillServed(t *testing.T) {
	const declarations = `struct Point { x: Float64, tags: List<String> = List()
    fn moved(by: Float64 = 1) -> Point { return Point(self.x + by) } }
fn half(x: Float64, by: Float64 = 2) -> Float64 { return x / by }
kernel fill(out y: Buffer, factor: Real = 1) { y[thread.id] = half(factor) }
let (origin, size) = (Point(0), 4)
let twice = fn(n: Int64) -> Int64 { return 2 * n }
let seen = List(origin)`
	const uses = `let p: @Point = @Point(x: 1).moved(by: @half(@size)).moved()
kernel own(out y: Buffer) { y[@size] = @half(1) }
print(@fill([1], factor: 2), @seen[0].tags, List(1).map(@twice), List(1.5).map(@half), p == @origin)
@seen.append(p)`
	words := regexp.MustCompile(`\w+|\s+|.`).FindAllString(declarations, -1)
	c := start(t, t.TempDir())
	folder := fileURI(t.TempDir())
	library, importer, cell := folder+"/lib.aner", folder+"/main.aner", cellURI(fuzzedBook, 1)
	inFile, inCell := "import \"lib.aner\"\n"+strings.ReplaceAll(uses, "@", "lib."), strings.ReplaceAll(uses, "@", "")
	try := func(text string, at func(string) position) (errors int) {
		c.open(library, text)
		c.open(importer, inFile)
		errors = len(c.awaited(importer))
		c.openNotebook(fuzzedBook, text, inCell)
		errors += len(c.awaited(cell))
		for _, document := range [][2]string{{library, text}, {importer, inFile}, {cell, inCell}} {
			position := at(document[1])
			for _, feature := range features {
				c.ask(feature, document[0], position, nil)
			}
		}
		return errors
	}
	if try(declarations, endOf) > 0 {
		t.Fatalf("the whole program has the diagnostics %+v", c.shown)
	}
	rapid.Check(t, func(drawn *rapid.T) {
		kept := slices.Clone(words)
		for range rapid.IntRange(1, 3).Draw(drawn, "cuts") {
			start := rapid.IntRange(0, 1<<30).Draw(drawn, "start") % len(kept)
			kept = slices.Delete(kept, start, min(len(kept), start+rapid.IntRange(1, 8).Draw(drawn, "length")))
		}
		try(strings.Join(kept, ""), func(text string) position {
			return endOf(text[:rapid.IntRange(0, 1<<30).Draw(drawn, "cursor")%(len(text)+1)])
		})
	})
}
