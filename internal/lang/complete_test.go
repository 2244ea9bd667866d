package lang_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"aner-kernel/session"
)

func hostWithBindings(t testing.TB) *host {
	h := newHost(t)
	h.mustRun("import aner.shop\nvar parcel = box()\nfn wrap(item: Box, layers: Int64) -> Box { return item }")
	return h
}

// atCursor takes the | out of a cell, and gives its offset.
func atCursor(cell string) (string, int) {
	return strings.Replace(cell, "|", "", 1), strings.Index(cell, "|")
}

func TestComplete(t *testing.T) {
	const methods = "blame label paint same size"
	h := hostWithBindings(t)
	for cell, want := range map[string]string{
		"par|":                                    "parcel",
		"shop.|":                                  "buy sample",
		"shop.b|uy()\nlet x = 1":                  "buy",
		"parcel.|":                                methods,
		"wrap(box(), 1).same().s|":                "same size",
		"(parcel + parcel)\n  .l|":                "label",
		"let é = -box()\né.|":                     methods,
		"let a = 1 +* 2\nparcel.la|":              "label",
		"fn f(own: Box) { if own.si|":             "size",
		"fn f() { late| }\nlet later = 1":         "later",
		"late|\nlet later = 1":                    "",
		"for index in 0..3 { in|":                 "index interrupt in",
		"{ let inner = 1 }\ninn|":                 "",
		"for b: Box in List() { List(1, b.si|) }": "size",
		"parcel.paint(co|":                        "colour: coats:",
		`parcel.paint("red", co|`:                 "coats:",
		"parcel.paint(c|: 1, coats: 2)":           "colour:",
		"wrap(parcel, lay|)":                      "layers:",
		`shop.buy(colour: "|`:                     "red Rose blue",
		`shop.buy("r|")`:                          "red Rose",
		`shop.buy(colour: "b|, count: 2)`:         "blue",
		"shop.buy(colour: bl|":                    `"blue"`,
		`shop.buy(count: "|`:                      "",
		"import aner.|":                           "shop",
		"import a|":                               "aner",
		"let x: B|":                               "Bool Box",
		"cast<Bo|":                                "Bool Box",
		"// parcel.|":                             "",
		`"parcel.|"`:                              "",
		"let par|":                                "",
		"unknown.|":                               "",
		"1|":                                      "",
	} {
		code, offset := atCursor(cell)
		var got []string
		for _, item := range h.Complete(code, offset).Items {
			got = append(got, item.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q offers %q, want %q", cell, got, want)
		}
	}
	h.mustRun("live(1)")
}

func TestCompletionKnowsTheStandardLibrary(t *testing.T) {
	s := newSession(t, session.Options{})
	execute(t, s, "import aner.dataset\nimport aner.nn\nlet split = dataset.iris().split(test: 0.2, seed: 1)")
	for cell, want := range map[string]string{
		"split.train().feature_|":                     "feature_names",
		`nn.configure(device: "cpu", precision: "Fl|`: "Float32 Float64",
		`nn.configure(device: "cpu", po|`:             "policy:",
		"([[1, 2]] * 2).slice_|":                      "slice_cols slice_rows",
		`Date.try_parse("2001-02-03").unwrap().m|`:    "month",
		"Result.|":      "err ok",
		"help(nn.matm|": "matmul",
	} {
		var got []string
		for _, item := range s.Complete(atCursor(cell)).Items {
			got = append(got, item.Text)
		}
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%q offers %q, want %q", cell, got, want)
		}
	}
}

// sessionWithOwnTypes has imported layers.aner, but not other.aner.
func sessionWithOwnTypes(t *testing.T) *session.Session {
	t.Chdir(t.TempDir())
	const module = "struct Block { depth: Int64 }\nfn build(depth: Int64) -> Block { return Block(depth) }\n" +
		"let size = 3\nlet _hidden = 1\nvar calls = 0"
	for _, name := range []string{"layers.aner", "other.aner"} {
		if err := os.WriteFile(name, []byte(module), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s := newSession(t, session.Options{})
	if _, result := execute(t, s, `import "layers.aner"
		struct Head { weight: String, scale: Float64 = 1; fn apply(x: Float64) -> Float64 { return x * self.scale } }
		let head = Head("w"); let heads = List<Head>(head); let hinted = List(head); let pair = (1, head)
		let named = {"a": head}`); result.Error != nil {
		t.Fatal(result.Error)
	}
	return s
}

func TestCompletionKnowsAProgramsOwnTypes(t *testing.T) {
	const members, exported = "weight scale apply", "Block build size"
	s := sessionWithOwnTypes(t)
	for cell, want := range map[string]string{
		"head.|":                                          members,
		"head.sc| = 2":                                    "scale",
		"heads[0].|":                                      members,
		"hinted[0].|":                                     members,
		"hinted.get(0).weight.up|":                        "upper",
		`named["a"].|`:                                    members,
		"pair.|":                                          "0 1",
		"pair.1.|":                                        members,
		"heads[pai|":                                      "pair",
		"let (n, h) = pair\nh.|":                          members,
		"for (i, h) in heads.enumerate() { h.|":           members,
		"struct P { x: Int64\nfn f() { self.|":            "x f",
		"struct P { x: Int64\nfn f() { sel| } }":          "self",
		"struct P { x: Int64 }\nP(1).|":                   "x",
		"heads.map(fn(h) => h.|":                          members,
		"hinted.map(fn(h) => h.|)":                        members,
		"heads.map(fn(item) => ite|":                      "item",
		"heads.sorted(by: fn(h) => h.sc|":                 "scale",
		"print(heads.filter(fn(h) {\nreturn h.|":          members,
		"heads.map(fn(h) => h.weight).map(fn(w) => w.up|": "upper",
		"let f = fn(h: Head) -> Int64 { h.|":              members,
		"let x = if true { head.|":                        members,
		"let x = if true { 1 } else { head.|":             members,
		`let d = {"a": head.|`:                            members,
		"(1, head.|":                                      members,
		"Head(we|":                                        "weight:",
		`Head("w", sc|`:                                   "scale:",
		"layers.Block(de|":                                "depth:",
		"let h: He|":                                      "Head",
		"let h: (Int64, List<He|":                         "Head",
		"fn f(g: fn(He|":                                  "Head",
		"struct P { h: He|":                               "Head",
		"let b: lay|":                                     "layers",
		"let b: layers.|":                                 "Block",
		"List<He|":                                        "Head",
		"List<He|>":                                       "Head",
		"Dictionary<He|>()":                               "Head",
		"List<List<He|":                                   "Head",
		"List<(Int64, He|":                                "Head",
		"List<layers.|":                                   "Block",
		"layers.|":                                        exported,
		"layers.build(1).|":                               "depth",
		"import \"other.aner\" as o\no.|":                 exported,
		"import \"other.aner\"\noth|":                     "other",
		"import \"absent.aner\"\nabsent.|":                "",
		`import "|`:                                       "layers.aner other.aner",
		`import "./o|" as o`:                              "other.aner",
		`"\(pai|`:                                         "pair",
		`"a \(pai|) b"`:                                   "pair",
		`print("\(1) and \(head.|")`:                      members,
		`"\(head.scale, dec|)"`:                           "decimals:",
		`"\("\(pai|`:                                      "pair",
		`"pai|\(1)"`:                                      "",
		`"\(1)|"`:                                         "",
		`"\(1) pai|"`:                                     "",
		`"\(1) pai|`:                                      "",
		`"\(1) |\(2)"`:                                    "",
		`"a \|(2)"`:                                       "",
		`"\(named["pai|`:                                  "",
		"stru|":                                           "struct",
		"let x = stru|":                                   "",
		"struct He|":                                      "",
		"struct P { he|":                                  "",
		"heads.map(fn(he|":                                "",
		"let (a, he|":                                     "",
	} {
		var got []string
		for _, item := range s.Complete(atCursor(cell)).Items {
			got = append(got, item.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q offers %q, want %q", cell, got, want)
		}
	}
}

func TestInspectionKnowsAProgramsOwnTypes(t *testing.T) {
	const maker, apply = "Head(weight: String, scale: Float64 = 1)", "fn Head.apply(x: Float64) -> Float64"
	s := sessionWithOwnTypes(t)
	for cell, want := range map[string]string{
		"He|ad":                         "struct " + maker,
		"Head(|":                        maker,
		`Head(|weight: "w")`:            maker,
		"heads[0].apply(x|: 1)":         apply,
		"List<Head|":                    "struct " + maker,
		"Dictionary<Int64|":             "type Int64",
		"let h: He|ad":                  "struct " + maker,
		"head.sc|ale":                   "scale: Float64",
		"heads[0].apply(|":              apply,
		"hinted[0].app|ly":              apply,
		"pair.1|":                       "1: Head",
		"heads.map(fn(h) => h|":         "var h: Head",
		"heads.map(fn(h|) => 1)":        "var h: Head",
		`"\(pa|ir)"`:                    "let pair: (Int64, Head)",
		"let (n, h|) = pair":            "let h: Head",
		"struct P { x|: Int64 }":        "x: Int64",
		"layers.build(|":                "fn build(depth: Int64) -> Block",
		"layers.si|ze":                  "let size: Int64",
		"struct P { fn f() { se|lf } }": "let self: P",
	} {
		got := ""
		if display := s.Inspect(atCursor(cell)); display != nil {
			got, _, _ = strings.Cut(display.Text, "\n")
		}
		if got != want {
			t.Errorf("%q shows %q, want %q", cell, got, want)
		}
	}
}

func TestQuestionsAndWhoKnowAProgramsOwnTypes(t *testing.T) {
	const members = "\nweight: String\nscale: Float64\nfn Head.apply(x: Float64) -> Float64"
	s := sessionWithOwnTypes(t)
	for cell, want := range map[string]string{
		"Head?":            "struct Head(weight: String, scale: Float64 = 1)" + members,
		"head?":            "let head: Head" + members,
		"heads[0]?":        "heads[0]: Head" + members,
		"hinted[0]?":       "hinted[0]: Any" + members,
		"Head.apply?":      "fn Head.apply(x: Float64) -> Float64",
		"layers.build(1)?": "layers.build(1): Block\ndepth: Int64",
		"layers?":          "as layers\nstruct Block(depth: Int64)\nfn build(depth: Int64) -> Block\nsize: Int64",
		"%who": `Head struct weight, scale head Head Head(weight: "w", scale: 1) heads List<Head> 1 item List(Head(` +
			`weight: "w", scale: 1)) hinted List 1 item List(Head(weight: "w", scale: 1)) layers module layers.aner ` +
			`named Dictionary<Head> 1 item {"a": Head(weight: "w", scale: 1)} pair (Int64, Head) (1, Head(`,
	} {
		got := ""
		s.Execute(t.Context(), session.Cell{Code: cell, Output: session.Output{
			Display: func(display session.Display) { got += display.Text },
		}})
		if !strings.Contains(strings.Join(strings.Fields(got), " "), strings.Join(strings.Fields(want), " ")) {
			t.Errorf("%s shows %q, want %q", cell, got, want)
		}
	}
}

func TestCompletionReplacesWhatWasTyped(t *testing.T) {
	h := hostWithBindings(t)
	for cell, want := range map[string]string{
		`"😀"; parcel.lab|`: `"😀"; parcel.label`,
		`shop.buy("bl|")`:  `shop.buy("blue")`,
	} {
		code, offset := atCursor(cell)
		c := h.Complete(code, offset)
		if got := code[:c.Start] + c.Items[0].Text + code[c.End:]; got != want {
			t.Errorf("%q completes to %q, want %q", cell, got, want)
		}
	}
}

func TestInspect(t *testing.T) {
	const buy = "shop.buy(colour: String, count: Int64 = 1) -> Box"
	h := hostWithBindings(t)
	for cell, want := range map[string]string{
		"shop.b|uy":                   buy,
		"shop.buy|":                   buy,
		"shop.buy(|":                  buy,
		`shop.buy("r|ed")`:            buy,
		`shop.buy("red", |)`:          buy,
		`shop.buy("red", 1|)`:         buy,
		`shop.buy(col|our: "red")`:    buy,
		`wrap(shop.buy("red")|, 1)`:   buy,
		`wrap(shop.buy("red"), |`:     "fn wrap(item: Box, layers: Int64) -> Box",
		"wrap(par|cel, 1)":            "var parcel: Box, bound",
		"sh|op.buy":                   "import aner.shop",
		"box().si|ze()":               "Box.size() -> Int64",
		"let n|ew = box().size()":     "let new: Int64",
		"fn f(parcel: Box) { parcel|": "var parcel: Box",
		"let parcel = 1\nparcel|":     "let parcel: Int64",
		"let parcel = box()\nparcel|": "let parcel: Box, bound",
		"let x: Bo|x":                 "type Box",
		"unknown|":                    "",
		"wh|ile":                      "",
		"import an|er.shop":           "",
		"|":                           "",
	} {
		description, _ := h.Inspect(atCursor(cell))
		got := strings.Join(description.Signatures, "\n")
		if description.Binding != nil {
			got += ", bound"
		}
		if got != want {
			t.Errorf("%q shows %q, want %q", cell, got, want)
		}
	}
}

func TestHelp(t *testing.T) {
	h := hostWithBindings(t)
	for name, want := range map[string]string{
		"box":         "Help on box() -> Box",
		"shop.sample": "Help on const sample: Box",
		"aner.shop":   "Sells boxes.\n\nMembers: buy, sample.",
		"Box":         "A counted value.\n\nMethods: blame, label, paint, same, size.",
		"Box.size":    "Help on Box.size() -> Int64",
		"parcel.size": "Help on Box.size() -> Int64",
		"shop.steal":  "",
		"":            "",
	} {
		if description, err := h.Help(name); description.Help != want || (err == nil) != (want != "") {
			t.Errorf("Help(%q) = %q, %v; want %q", name, description.Help, err, want)
		}
	}
}
