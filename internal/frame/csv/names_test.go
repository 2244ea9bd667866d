package csv

import (
	"strings"
	"testing"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/testkit"
)

var xy = Format{Names: []string{"x", "y"}}

func TestNamesStandForAHeader(t *testing.T) {
	const want = "x:Float64[1.5|2] y:String[a|b]"
	replaced := Format{Names: xy.Names, HeaderLine: 2}
	keep, verbatim := Format{Names: xy.Names, KeepEmptyRows: true}, Format{Names: xy.Names, Verbatim: true}
	for content, r := range map[string]reading{
		"1.5,a\n2,b\n":                       {form: xy, want: want},
		utf8Mark + "\n1,5;a;;\r\n2;b;;":      {form: xy, want: want},
		"sep=|\n1.5|a\n2|b\n":                {form: xy, want: want},
		"Title\nold,old,older\n1.5,a\n2,b\n": {form: replaced, want: want},
		"2001,2002\n":                        {form: xy, want: "x:Int64[2001] y:Int64[2002]"},
		"a,a\nb,c\n":                         {form: xy, want: "x:String[a|b] y:String[a|c]"},
		",\n1,a\n":                           {form: keep, want: "x:Int64[_|1] y:String[_|a]"},
		"x,y\na,b\n":                         {form: verbatim, want: "x:String[x|a] y:String[y|b]"},
	} {
		if guesses := r.guesses(t, content); len(guesses) > 0 {
			t.Errorf("%q: %v", content, guesses)
		}
	}
	for content, c := range map[string]struct{ want, says string }{
		"Export\n# by hand\n\n1.5,a\n2,b\n": {want, `left out (2), such as "Export" on line 1`},
		"Export,\n1.5,a\n2,b\n":             {want, "taken for titles"},
		"n,kind\n2,b\n":                     {"x:String[n|2] y:String[kind|b]", "looks like a header"},
		"Export,\na,b\n":                    {"x:String[Export|a] y:String[_|b]", "looks like a title"},
	} {
		guesses := reading{form: xy, want: c.want}.guesses(t, content)
		if len(guesses) != 1 || guesses[0].Level != report.LevelWarning || !strings.Contains(guesses[0].Message, c.says) {
			t.Errorf("%q: %v", content, guesses)
		}
	}
}

func TestNamesThatDoNotSuitTheFileAreRefused(t *testing.T) {
	for content, parts := range map[string][]string{
		"1,2,3\n4,5,6\n":          {"line 1: names has 2 columns, but this row has 3", "a name for each column"},
		"":                        {"is empty"},
		"1\n2\n":                  {"line 1: names has 2 columns, but this row has 1"},
		"1,2\n3\n4,5\n":           {"line 2: names has 2 columns", "if it is a note"},
		"X, Y\na,b\n":             {"line 1 has the names themselves", "header_line: 1"},
		"n,kind\n1,a\n2,b\n3,c\n": {`"n" is not a number`, "leave out names or add header_line: 1"},
	} {
		_, err := Read(t.Context(), fileWith(t, content), Options{Format: xy}, nil)
		wantError(t, err, parts...)
	}
	for want, names := range map[string][]string{
		"names is empty": {}, "no name for column 2": {"a", " "}, `names: columns 1 and 2 are both called "a"`: {"a", "a"},
	} {
		_, err := Read(t.Context(), fileWith(t, "1,2\n"), Options{Format: Format{Names: names}}, nil)
		wantError(t, err, want)
	}
	_, err := Read(t.Context(), fileWith(t, "5.1,a\n4.9,b\n"), Options{}, nil)
	wantError(t, err, "pass names: List(")
}

func TestAScanTakesNames(t *testing.T) {
	schema := frame.Schema{{Name: "x", Type: frame.Int64}, {Name: "y", Type: frame.String}}
	scan := func(content string) (*frame.Table, error) {
		plan, err := Strict{Names: xy.Names}.Scan(fileWith(t, content), schema)
		testkit.Check(t, err)
		return plan.Collect(frame.In(t.Context()), frame.Unbounded())
	}
	scanned, err := scan(utf8Mark + "1,a\n2,b\n")
	testkit.Check(t, err)
	read, err := Read(t.Context(), scanned.Path(), Options{Format: xy}, nil)
	testkit.Check(t, err)
	for _, got := range []*frame.Table{scanned, read} {
		recipe, err := got.Provenance(t.Context(), nil, Digest)
		if dump(got) != "x:Int64[1|2] y:String[a|b]" || !strings.Contains(recipe, `"names":["x","y"]`) {
			t.Errorf("got %s, made by %s, %v", dump(got), recipe, err)
		}
	}
	for content, want := range map[string]string{
		"x,y\n" + strings.Repeat("1,a\n", 100): "line 1 has the names themselves",
		"n,kind\n1,a\n":                        "if the line is a header, leave out names",
		"":                                     "is empty",
		"1;a\n":                                "not separated by commas",
	} {
		_, err := scan(content)
		wantError(t, err, want)
	}
	_, err = Strict{Names: []string{"x"}}.Scan("f.csv", schema)
	wantError(t, err, `names has "x", but the schema has "x", "y"`)
}
