package csv

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
)

// A reading is a way to read a file, and the table that it gives.
type reading struct {
	form Format
	text []string
	want string
}

func (r reading) guesses(t *testing.T, content string) (guesses []report.Warning) {
	t.Helper()
	warn := func(w report.Warning) { guesses = append(guesses, w) }
	got, err := Read(t.Context(), fileWith(t, content), Options{Format: r.form, Warn: warn}, r.text)
	if err != nil {
		t.Fatal(err)
	}
	if dump(got) != r.want {
		t.Errorf("\n got %q\nwant %q", dump(got), r.want)
	}
	return guesses
}

func TestEachGuessIsReportedOnceWithAnArgumentThatOverrulesIt(t *testing.T) {
	const note, warning = report.LevelNote, report.LevelWarning
	const picks = "id,weight,picks\na,1.500,\"1,3\"\nb,2.250,\"2,4\"\n"
	const weights = "id:String[a|b] weight:Float64[1.5|2.25] "
	asText := func(want string, names ...string) reading { return reading{text: names, want: want} }
	with := func(form Format, want string) reading { return reading{form: form, want: want} }
	verbatim, keep, lineOne := Format{Verbatim: true}, Format{KeepEmptyRows: true}, Format{HeaderLine: 1}
	for _, c := range []struct {
		content, want     string
		level             report.Level
		example, argument string
		overruled         reading
	}{
		{picks, weights + "picks:Float64[1.3|2.4]", warning, `"1,3" on line 2`, `text: List("picks")`,
			asText(weights+"picks:String[1,3|2,4]", "picks")},
		{"id\tweight\tpicks\na\t1.500\t1,3\nb\t2.250\t2,4\n", weights + "picks:Float64[1.3|2.4]", warning,
			`"1,3" on line 2`, `text: List("picks")`, asText(weights+"picks:String[1,3|2,4]", "picks")},
		{"a\tb\n1.500\t7,25\n950\t3\n", "a:Float64[1.5|950] b:Float64[7.25|3]", warning, `"1.500" on line 2`,
			`decimal: ","`, with(Format{Decimal: ","}, "a:Int64[1500|950] b:Float64[7.25|3]")},
		{"a;b\n1.500;1,3\n2.250;2,4\n", "a:Int64[1500|2250] b:Float64[1.3|2.4]", warning, `"1.500" on line 2 was read as 1500`,
			`decimal: "."`, reading{Format{Decimal: "."}, []string{"b"}, "a:Float64[1.5|2.25] b:String[1,3|2,4]"}},
		{"a,b\n\"7,25\",x\n", "a:Float64[7.25] b:String[x]", note, `"7,25"`, `text: List("a")`,
			asText("a:String[7,25] b:String[x]", "a")},
		{"a,b\n\"1,234\",x\n", "a:Int64[1234] b:String[x]", note, `"1,234" on line 2 was read as 1234`, `decimal: ","`,
			with(Format{Decimal: ","}, "a:Float64[1.234] b:String[x]")},
		{"a,b,c\n$5,12%,1\n$6,3%,2\n", "a:Int64[5|6] b:Float64[0.12|0.03] c:Int64[1|2]", note, `"$5" on line 2`,
			`text: List("a", "b")`, asText("a:String[$5|$6] b:String[12%|3%] c:Int64[1|2]", "a", "b")},
		{"age,n\n20,1\n30,2\n50-,3\n", "age:Int64[20|30|-50] n:Int64[1|2|3]", warning, `"50-" on line 4`,
			`text: List("age")`, asText("age:String[20|30|50-] n:Int64[1|2|3]", "age")},
		{"a\n0.5\n(0.1)\n", "a:Float64[0.5|-0.1]", warning, `"(0.1)"`, `text: List("a")`, asText("a:String[0.5|(0.1)]", "a")},
		{"well,n\n1E2,1\n3E10,2\n,3\n7E5,4\n", "well:Float64[100|30000000000|_|700000] n:Int64[1|2|3|4]", warning, `"1E2"`,
			`text: List("well")`, asText("well:String[1E2|3E10|_|7E5] n:Int64[1|2|3|4]", "well")},
		{"a\n007\n+49\n", "a:Int64[7|49]", note, `"007"`, `text: List("a")`, asText("a:String[007|+49]", "a")},
		{"a\n9007199254740993\n0.5\n", "a:Float64[9007199254740992|0.5]", warning, `"9007199254740993"`, `text: List("a")`,
			asText("a:String[9007199254740993|0.5]", "a")},
		{"p\n2.5e-400\n0.0e0\n", "p:Float64[0|0]", warning, `"2.5e-400"`, `text: List("p")`,
			asText("p:String[2.5e-400|0.0e0]", "p")},
		{"kids\n2\nNone\n", "kids:Int64[2|_]", note, `"None"`, `text: List("kids")`, asText("kids:String[2|None]", "kids")},

		{"a,b\n1,2\n,\n3,4\n,,,\n", "a:Int64[1|3] b:Int64[2|4]", note, `"," on line 3`, "keep_empty_rows: true",
			with(keep, "a:Int64[1|_|3|_] b:Int64[2|_|4|_]")},
		{"a\n1\n\n3\n", "a:Int64[1|3]", note, "line 3", "keep_empty_rows: true", with(keep, "a:Int64[1|_|3]")},
		{"a,b\nx,y\na,b\n", "a:String[x] b:String[y]", note, `"a,b" on line 3`, "verbatim: true",
			with(verbatim, "a:String[x|a] b:String[y|b]")},
		{"a,b\nx,y\n```\n", "a:String[x] b:String[y]", note, "line 3", "verbatim: true",
			with(verbatim, "a:String[x|```] b:String[y|_]")},
		{",a\n0,x\n1,y\n", "a:String[x|y]", note, "counts the rows", "verbatim: true",
			with(verbatim, "index:Int64[0|1] a:String[x|y]")},
		{"a,b\nx,1,2\ny,3,4\n", "index:String[x|y] a:Int64[1|3] b:Int64[2|4]", warning, `"x" on line 2`, "verbatim: true",
			with(verbatim, "a:String[x|y] b:Int64[1|3] column_3:Int64[2|4]")},
		{"a,b\n 1, x\n2 ,\"y \"\n", "a:Int64[1|2] b:String[x|y]", note, `" x" on line 2`, "verbatim: true",
			with(verbatim, "a:Int64[1|2] b:String[ x|y ]")},
		{"a\nx\u00a0y\ne\u0301\n", "a:String[x y|é]", note, `"x\u00a0y"`, "verbatim: true",
			with(verbatim, "a:String[x\u00a0y|e\u0301]")},

		{"name,,\nx,left,up\ny,right,down\n", "x:String[y] left:String[right] up:String[down]", warning, `"name,," on line 1`,
			"header_line: 1", with(lineOne, "name:String[x|y] column_2:String[left|right] column_3:String[up|down]")},
		{"name,score,\nunit,points,extra\nx,1,2\n", "unit:String[x] points:Int64[1] extra:Int64[2]", warning,
			`"name,score," on line 1`, "header_line: 1",
			with(lineOne, "name:String[unit|x] score:String[points|1] column_3:String[extra|2]")},
		{"Plants\n\"Best\" of 2024\n\na,b\n1,2\n", "a:Int64[1] b:Int64[2]", note, `(2), such as "Plants" on line 1`,
			"header_line: 4", with(Format{HeaderLine: 4}, "a:Int64[1] b:Int64[2]")},
		{"Alice,1990,2015\nBob,1985,2010\n", "Alice:String[Bob] 1990:Int64[1985] 2015:Int64[2010]", warning,
			`"Alice,1990,2015"`, "header_line: 1", with(lineOne, "Alice:String[Bob] 1990:Int64[1985] 2015:Int64[2010]")},
		{"Al,2015,1990\nBo,2010,1985\n", "Al:String[Bo] 2015:Int64[2010] 1990:Int64[1985]", warning,
			`"Al,2015,1990"`, "header_line: 1", with(lineOne, "Al:String[Bo] 2015:Int64[2010] 1990:Int64[1985]")},
		{"Flat,2100,1850\nHouse,950,1200.0\n", "Flat:String[House] 2100:Int64[950] 1850:Float64[1200]", warning,
			`"Flat,2100,1850"`, "header_line: 1", with(lineOne, "Flat:String[House] 2100:Int64[950] 1850:Float64[1200]")},
		{",,\nx,y,z\n1,2,3\n", "x:Int64[1] y:Int64[2] z:Int64[3]", note, `",," on line 1`, "header_line: 2",
			with(Format{HeaderLine: 2}, "x:Int64[1] y:Int64[2] z:Int64[3]")},
		{"tags\na|b\nc|d\n", "a:String[c] b:String[d]", warning, `"tags" on line 1`, `separator: ","`,
			with(Format{Separator: ","}, "tags:String[a|b|c|d]")},
		{"w\n1E2\n03E10\n", "w:Float64[100|30000000000]", warning, `"1E2"`, `text: List("w")`,
			asText("w:String[1E2|03E10]", "w")},
		{"a,b\n1.234.567,x\n", "a:Int64[1234567] b:String[x]", note, `"1.234.567"`, `text: List("a")`,
			asText("a:String[1.234.567] b:String[x]", "a")},
		{"0,1\n1,0\n", "0:Int64[1] 1:Int64[0]", warning, `"0,1"`, "header_line: 1", with(lineOne, "0:Int64[1] 1:Int64[0]")},
		{"a,b;c\nx,y;z\n", "a,b:String[x,y] c:String[z]", warning, `"a,b;c"`, `separator: ","`,
			with(Format{Separator: ","}, "a:String[x] b;c:String[y;z]")},

		{"a\ncaf\x8e\n", "a:String[cafŽ]", note, `Windows-1252 was assumed, which gives "cafŽ" on line 2`, "encoding:",
			with(Format{Encoding: "macintosh"}, "a:String[café]")},
		{"a\n\xa3\xf3d\x9f\n", "a:String[£ódŸ]", note, "£ódŸ", "encoding:", with(Format{Encoding: "CP1250"}, "a:String[Łódź]")},
	} {
		t.Run(report.Quote(c.content), func(t *testing.T) {
			guesses := reading{want: c.want}.guesses(t, c.content)
			if len(guesses) != 1 || guesses[0].Code != report.FileGuess || guesses[0].Level != c.level {
				t.Fatalf("want one %s, got %+v", c.level, guesses)
			}
			wantError(t, errors.New(guesses[0].Message), "f.csv", c.example, c.argument)
			if left := c.overruled.guesses(t, c.content); len(left) > 0 {
				t.Errorf("after %s: %+v", c.argument, left)
			}
		})
	}
}

func TestACleanFileReportsNothing(t *testing.T) {
	for content, want := range map[string]string{
		utf8Mark + "a,b\r\n1.234,\"x, é\"\r\n\r\nNA,\r\n":    "a:Float64[1.234|_] b:String[x, é|_]",
		"sep=;\na;b\n1,5;x\n1,234;y\n":                       "a:Float64[1.5|1.234] b:String[x|y]",
		"a\tb\n7,25\tx\n":                                    "a:Float64[7.25] b:String[x]",
		encodeAs(windowsUnicode, "a\nŁ\n\n"):                 "a:String[Ł]",
		"a,b,\n 1,1E2,\n0,1E-2,\n":                           "a:Int64[1|0] b:Float64[100|0.01]",
		"a,b\n02134,100000000000000000000\n1,0.5\n":          "a:String[02134|1] b:Float64[100000000000000000000|0.5]",
		"country,2021,2020,2019\nA,1.5,2.5,3.5\n":            "country:String[A] 2021:Float64[1.5] 2020:Float64[2.5] 2019:Float64[3.5]",
		"country,2019,2020\nA,150,25000\n":                   "country:String[A] 2019:Int64[150] 2020:Int64[25000]",
		"host,n\n192.168.100.200,1\n172.217.168.110,2\n":     "host:String[192.168.100.200|172.217.168.110] n:Int64[1|2]",
		"host\n192.168.100.200\n192.168.100.201\n10.0.0.1\n": "host:String[192.168.100.200|192.168.100.201|10.0.0.1]",
		",0,1\nx,5,2\nx,1,7\n":                               "index:String[x|x] 0:Int64[5|1] 1:Int64[2|7]",
		"a\n1\n\"\"\n3\n":                                    "a:Int64[1|_|3]",
		"a,b\n\"\",\n,\"\"\n\"\"\n1,x\n":                     "a:Int64[_|_|_|1] b:String[_|_|_|x]",
		"a\n\"x\r\ny\"\n\"x\ry\"\n":                          "a:String[x\r\ny|x\ry]",
	} {
		if guesses := (reading{want: want}).guesses(t, content); len(guesses) > 0 {
			t.Errorf("%q: %+v", content, guesses)
		}
	}
	wantTable(t, "host,n\n192.168.100.200,1\n", Format{Decimal: ","}, "host:Int64[192168100200] n:Int64[1]")
}

func TestMissingTextIsForColumnsOfText(t *testing.T) {
	const content = "a,b,c\nx,1,Na\n-,2,-\nNA,-,y\n"
	form := Format{MissingValues: []string{"-"}}
	guesses := reading{form: form, want: "a:String[x|-|NA] b:Int64[1|2|_] c:String[Na|-|y]"}.guesses(t, content)
	if len(guesses) != 1 || guesses[0].Level != report.LevelNote || !slices.Equal(guesses[0].Names, []string{"a", "c"}) ||
		!strings.Contains(guesses[0].Message, `missing_text: List("-")`) {
		t.Errorf("the guesses are %+v", guesses)
	}
	form.MissingText = []string{"-", "NA"}
	if left := (reading{form: form, want: "a:String[x|_|_] b:Int64[1|2|_] c:String[Na|_|y]"}).guesses(t, content); left != nil {
		t.Errorf("the guesses are %+v", left)
	}
}

// The bytes are those of Python's codecs.
func TestAnEncodingIsTakenAtItsWord(t *testing.T) {
	for label, cell := range map[string]string{
		"shift_jis": "\x93\x8c\x8b\x9e", "gb18030": "\x96\x7c\xbe\xa9", "UTF8": "東京", "euc-jp": "\xc5\xec\xb5\xfe",
	} {
		content := "a\n" + cell + "\n"
		wantTable(t, content, Format{Encoding: label}, "a:String[東京]")
		plan, err := Strict{Encoding: label}.Scan(fileWith(t, content), frame.Schema{{Name: "a", Type: frame.String}})
		if err != nil || dump(collected(t, plan)) != "a:String[東京]" {
			t.Errorf("a scan of %s: %v", label, err)
		}
	}
	wantTable(t, utf8Mark+"a\né\n", Format{Encoding: "latin1"}, "a:String[é]")
	lost := reading{form: Format{Encoding: "shift_jis"}, want: "a:String[x\ufffd]"}.guesses(t, "a\nx\xfd\n")
	if len(lost) != 1 || lost[0].Level != report.LevelWarning || !strings.Contains(lost[0].Message, "line 2") {
		t.Errorf("the guesses are %+v", lost)
	}
	for label, want := range map[string]string{"utf-8": "line 2: the text is not UTF-8", "mac-roman": "WHATWG", "hz-gb-2312": "WHATWG"} {
		_, err := Read(t.Context(), fileWith(t, "a\ncaf\x8e\n"), Options{Format: Format{Encoding: label}}, nil)
		wantError(t, err, want)
	}
}

func TestARowWithNoValueSurvivesASave(t *testing.T) {
	made := &frame.Table{Rows: 2, Columns: []*frame.Column{
		{Name: "a", Type: frame.Int64, Integers: []int64{0, 1}, Missing: []bool{true}},
		{Name: "b", Type: frame.String, Texts: []string{"", "x"}, Missing: []bool{true}},
	}}
	var saved strings.Builder
	if err := writeTable(frame.In(t.Context()), &saved, made, true); err != nil {
		t.Fatal(err)
	}
	wantTable(t, saved.String(), Format{}, "a:Int64[_|1] b:String[_|x]")
	if got, _ := made.Receipt(t.Context(), Digest); !strings.Contains(got, fmt.Sprintf("%x", sha256.Sum256([]byte("a,b\n,\n1,x\n")))) {
		t.Errorf("the digest is not the released one: %s", got)
	}
}
