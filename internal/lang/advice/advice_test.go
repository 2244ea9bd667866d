package advice_test

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"aner-kernel/internal/lang/advice"
	"aner-kernel/session"
)

// samples gives the variable of each type in testdata/names.aner.
var samples = map[string]string{
	"Int64": "n", "Float64": "x", "Bool": "done", "String": "text", "List": "xs", "Dictionary": "d", "Any": "item",
	"Tensor": "t", "DataTable": "table", "Dataset": "train", "Network": "network", "Plan": "plan", "Model": "model",
	"Predictions": "predictions", "Chart": "figure", "tuple": "pair", "struct": "point",
	"fn": "fn(u, v) => u", "Bytes": "raw", "NDArray": "stored", "column": `table["age"]`,
	"DataColumn": "age", "DataPlan": "query", "DataGroups": "groups",
}

// A user has a notebook with the names of testdata/names.aner.
type user struct {
	*session.Session
	t     *testing.T
	fresh string // declares the names that code may have changed
}

func newUser(t *testing.T) *user {
	names := readFile(t, "testdata/names.aner")
	t.Chdir(t.TempDir())
	if err := os.WriteFile("people.csv", []byte("name,age\nada,36\nbo,21\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("layers.aner", []byte("fn f(x: Int64) -> Int64 { return x }"), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := session.New(session.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	u := &user{Session: s, t: t, fresh: strings.Split(names, "// ---\n")[1]}
	u.run(names)
	return u
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// run runs code that must work, from fresh names, and gives its result.
func (u *user) run(code string) string {
	u.t.Helper()
	_ = os.Remove("out.csv")
	var result session.Result
	for _, cell := range []string{u.fresh, code} {
		if result = u.Execute(u.t.Context(), session.Cell{Code: cell}); result.Error != nil {
			u.t.Errorf("%s\nfails with %v", cell, result.Error)
		}
	}
	if result.Value == nil {
		return ""
	}
	return result.Value.Text
}

// errors gives the static errors of code, one a line.
func (u *user) errors(code string) string {
	var lines []string
	for _, err := range u.Check(session.Cell{Code: code}) {
		lines = append(lines, err.Message)
	}
	return strings.Join(lines, "\n")
}

var keyForm = regexp.MustCompile(`^(\w+)(\.[\w*]+)?(?:\((\w*)(:?)\)|/(\d)|->(\w+)|(\W+))?$`)

// habitOf writes the code that a key is about, and gives the user's text in it for which $ stands.
func habitOf(key string) (code, subject string) {
	if name, ok := strings.CutPrefix(key, "type:"); ok {
		return "fn f(x: " + name + ") { }", ""
	}
	if name, ok := strings.CutPrefix(key, "Buffer."); ok {
		return "fn f(x: Buffer) { x." + name + " }", "x"
	}
	m := keyForm.FindStringSubmatch(key)
	owner, member, argument, isLabel, count, wanted, operator := m[1], m[2], m[3], m[4] != "", m[5], m[6], m[7]
	subject = cmp.Or(samples[argument], samples[owner], "x")
	callee := cmp.Or(samples[owner], owner) + strings.ReplaceAll(member, "*", "anything")
	switch n, _ := strconv.Atoi(count); {
	case isLabel:
		calls := map[string]string{
			"print": "print(", "List": "xs.sort(", "nn": "nn.sum(t, ", "files": "files.list(", "DataTable": "table.unique(",
			"DataColumn": "age.rank(",
		}
		return calls[owner] + argument + ": 1)", subject
	case argument != "" && member == "":
		return owner + "(" + subject + ")", subject
	case argument != "" || strings.HasSuffix(key, "()"):
		return callee + "(" + subject + ")", subject
	case count != "" && member == "":
		return owner + "(" + strings.Repeat("x, ", n) + ")", subject
	case count != "":
		return callee + "(" + strings.Repeat("x, ", n) + ")", subject
	case wanted == "tuple":
		return "let (first, second) = " + subject, subject
	case operator == "[]":
		return subject + "[0]", subject
	case operator == "[]=" && owner == "DataTable":
		return subject + `["age"] = 1`, subject
	case operator == "[]=" && owner == "column":
		return subject + "[0] = 1", subject
	case operator == "[]=":
		return subject + "[0, 0] = 1", subject
	case wanted == "struct":
		return "let wanted: Point = " + subject, subject
	case wanted != "":
		return "let wanted: " + wanted + " = " + subject, subject
	case operator != "":
		return subject + " " + operator + " " + subject, subject
	case member == "":
		return owner, subject
	}
	return callee, subject
}

// shownCode gives the Aner in a piece of advice.
func shownCode(said, subject string) []string {
	var pieces []string
	for i, piece := range strings.Split(said, "`") {
		if i%2 == 1 {
			pieces = append(pieces, strings.NewReplacer("$", subject, "…", "").Replace(piece))
		}
	}
	return pieces
}

func TestEachKeyIsAnErrorThatGivesItsAdvice(t *testing.T) {
	u := newUser(t)
	for key := range advice.Keyed() {
		code, subject := habitOf(key)
		if got, want := u.errors(code), advice.For(key, subject); !strings.Contains(got, want) {
			t.Errorf("%s: %s gives %q, want %q", key, code, got, want)
		}
	}
}

func TestTheAnerInTheAdviceRuns(t *testing.T) {
	u := newUser(t)
	var pieces []string
	for key, said := range advice.Keyed() {
		_, subject := habitOf(key)
		pieces = append(pieces, shownCode(said, subject)...)
	}
	for _, said := range advice.Grammar() {
		pieces = append(pieces, shownCode(said, "math")...)
	}
	slices.Sort(pieces)
	for _, code := range slices.Compact(pieces) {
		u.run(code)
	}
}

func TestFormulasGivePythonsValues(t *testing.T) {
	u := newUser(t)
	for key, want := range map[string]string{
		"nn.argmin": "[[0], [0]]", "nn.std": "[math.sqrt(1.25)]", "nn.norm": "[math.sqrt(30)]",
		"nn.clamp": "[[1, 2], [2, 2]]", "nn.linspace": "[0, 0.5, 1, 1.5]", "Tensor.view": "[1, 2, 3, 4]",
		"nn.cat": "[[1, 0], [3, 4], [2, -1], [3, 4]]", "Tensor>=": "[[0, 1], [1, 1]]", "Tensor<=": "[[1, 0], [1, 1]]",
		"Tensor!=": "[[1, 1], [0, 0]]", "nn.sum(List)": "6.5", "String.count": "4", "len(Tensor)": "2",
		"ord": "97", "chr": `"a"`, "String*": `"----"`, "any": "3",
	} {
		_, subject := habitOf(key)
		code := shownCode(advice.Keyed()[key], subject)[0]
		if got := u.run(code); got != u.run(want) {
			t.Errorf("%s gives %s, want %s", code, got, want)
		}
	}
}

// Each line of habits.txt is a mistake, in which ⏎ breaks the line, and then a part of each error that it must give.
func TestHabits(t *testing.T) {
	habits, all := readFile(t, "testdata/habits.txt"), ""
	u := newUser(t)
	for line := range strings.Lines(habits) {
		parts := strings.Split(strings.TrimSpace(line), " ⟹ ")
		got := u.errors(strings.ReplaceAll(parts[0], "⏎", "\n"))
		if !slices.EqualFunc(strings.Split(got, "\n"), parts[1:], strings.Contains) {
			t.Errorf("%s\ngives %q, want %q", parts[0], got, parts[1:])
		}
		all += got
	}
	for pattern, said := range advice.Grammar() {
		if start, _, _ := strings.Cut(strings.ReplaceAll(said, "`", ""), "$"); !strings.Contains(all, start) {
			t.Errorf("no habit matches %s", pattern)
		}
	}
}
