package lang_test

import (
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/testkit"
)

var randomSessions = flag.Uint64("sessions", 100, "how many sessions TestCheckedProgramsAreSound generates")

// TestCheckedProgramsAreSound runs random cells. One that passes the checker may fail, but it must not confuse the
// interpreter, and after it the boxes alive must be just those that a global or a cycle reaches. Some run
// under a debugger.
func TestCheckedProgramsAreSound(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs on one goroutine, and on no device")
	}
	const cellsEach = 25
	reached, checked, finished, looks := map[*rule]bool{}, 0, 0, 0
	for seed := range *randomSessions {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 2))}
		h, cells := newWatchedHost(t, func(mark int) {
			for _, used := range g.marks[mark] {
				reached[used] = true
			}
		}), []string{prelude}
		h.mustRun(prelude)
		for i := 0; i < cellsEach && !t.Failed(); i++ {
			g.variables = variablesOf(h.Bindings())
			cell := g.statements(topLevel, 1+g.IntN(2))
			program, static := h.Check(&lang.Source{Text: cell})
			if i := slices.IndexFunc(static, isInternal); i >= 0 {
				t.Fatalf("checking %s\n%v", cell, static[i])
			}
			if program == nil {
				continue
			}
			checked, cells = checked+1, append(cells, cell)
			// Now and then the memory runs out, or an interrupt comes, in the middle of things.
			h.memory.grants = g.IntN(400)
			options := lang.RunOptions{MaxSteps: 200}
			if seed%4 == 0 && i%3 != 0 {
				options.Debugger = pryer{h.host, &looks}
			}
			value, err := h.Run(testkit.CancelAfter(t.Context(), g.IntN(1000)), program, options)
			value.Release()
			if failure, failed := errors.AsType[*lang.Error](err); !failed {
				finished++
			} else if isInternal(failure) {
				t.Error(failure)
			}
			h.checkBindings()
		}
		h.Reset()
		if h.checkBindings(); t.Failed() {
			t.Fatalf("seed %d:\n%s", seed, strings.Join(cells, "\n// ---\n"))
		}
	}
	rules, all := slices.Concat(literals, steps, expressions, topLevel), cellsEach*int(*randomSessions)
	for _, r := range rules {
		if !reached[r] {
			t.Logf("no run reached a statement with %s", r.template)
		}
	}
	t.Logf("of %d cells, %d passed the checker and %d ran to their end", all, checked, finished)
	if checked < all/2 || finished < all/3 || len(reached) < len(rules)*9/10 || looks < all/10 {
		t.Error("the programs try too little of the language")
	}
}

func isInternal(err *lang.Error) bool { return err.Kind == lang.InternalError }

func variablesOf(bindings []lang.Binding) (variables []variable) {
	for _, b := range bindings {
		if !b.IsStruct {
			variables = append(variables, variable{name: b.Name, typ: b.Type.Name, mutable: b.Mutable, global: true})
		}
	}
	return variables
}

// A watchedHost can tell which boxes ought to be alive, if its programs note(…) each value before they store in it.
type watchedHost struct {
	*host
	noted graph // every cycle goes through one of these
}

func newWatchedHost(t testing.TB, reach func(mark int)) *watchedHost {
	h := &watchedHost{noted: graph{}}
	h.host = newCoreHost(t, builtin.Record{
		Signature: "note(x: Any)",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			maps.Copy(h.noted, graph{}.add(c.Arg("x")))
			return builtin.Unit, nil
		},
	}, builtin.Record{
		Signature: "reach(mark: Int64)",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			reach(c.Int("mark"))
			return builtin.Unit, nil
		},
	})
	return h
}

func (h *watchedHost) checkBindings() {
	alive := graph{}
	for _, b := range h.Bindings() {
		if alive.add(b.Value); !hasType(b.Value, b.Type) {
			h.t.Errorf("%s is %s, but holds %v", b.Name, b.Type.WithArticle(), b.Value.Type())
		}
	}
	for object, v := range h.noted {
		if inside := (graph{}).add(contents(v)...); inside[object].Type() != nil {
			maps.Copy(alive, inside)
		}
	}
	maps.DeleteFunc(alive, func(_ any, v builtin.Value) bool { return v.Type() != boxType })
	if h.live.Load() != int64(len(alive)) {
		h.t.Errorf("%d boxes are alive, but globals and cycles reach %d", h.live.Load(), len(alive))
	}
}

// A graph is a set of values, by their objects, that has all that they hold. It counts no references.
type graph map[any]builtin.Value

func (g graph) add(values ...builtin.Value) graph {
	for _, v := range values {
		if v.Type().NeedsRelease() && g[v.Object()].Type() == nil {
			g[v.Object()] = v
			g.add(contents(v)...)
		}
	}
	return g
}

func contents(v builtin.Value) []builtin.Value {
	switch object := v.Object().(type) {
	case *builtin.List:
		return slices.Collect(maps.Values(maps.Collect(object.Items().All())))
	case *builtin.Dictionary:
		return slices.Collect(maps.Values(maps.Collect(object.All())))
	case *builtin.Bundle:
		return object.Parts()
	case *builtin.Result:
		if object.Value.Type() != nil {
			return []builtin.Value{object.Value}
		}
	}
	return nil
}
