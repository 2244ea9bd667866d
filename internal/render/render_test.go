package render_test

import (
	"encoding/xml"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"aner-kernel/internal/render"
)

// parse checks that markup is well formed, and gives the names of its elements and the texts between them.
func parse(t rapid.TB, markup string, err error) (elements, texts []string) {
	t.Helper()
	decoder := xml.NewDecoder(strings.NewReader(markup))
	for err == nil {
		var token xml.Token
		switch token, err = decoder.Token(); token := token.(type) {
		case xml.StartElement:
			elements = append(elements, token.Name.Local)
		case xml.CharData:
			texts = append(texts, string(token))
		}
	}
	if !errors.Is(err, io.EOF) || strings.Contains(markup, "ZgotmplZ") {
		t.Fatalf("%v in:\n%s", err, markup)
	}
	return elements, texts
}

func everyBlock(text string) render.View {
	return render.View{
		render.Title{Text: text, Detail: text}, render.Paragraph(text), render.Note(text), render.Code(text),
		render.Fields{{Name: text, Value: text}}, render.Progress{Fraction: 0.5, Label: text},
		render.Notice{Label: text, Where: text, Text: text, Details: []string{text}},
		render.Row{render.Table{
			Columns: []render.Column{{Name: text, Detail: text}}, Rows: [][]string{{text}}, Shade: [][]float64{{1}},
		}},
		render.HTMLOnly{render.Chart{
			Title: text, XLabel: text, YLabel: text, Series: []render.Series{{Label: text, Y: []float64{1, 2}}},
		}},
	}
}

func TestTextStaysText(t *testing.T) {
	plain, err := everyBlock("plain").HTML()
	want, _ := parse(t, plain, err)
	const hostile = `</td><script>"'&` + "\x1b[2J"
	html, err := everyBlock(hostile).HTML()
	got, texts := parse(t, html, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if !slices.Contains(texts, `</td><script>"'&`+"\uFFFD[2J") || strings.Contains(everyBlock(hostile).Text(), "\x1b") {
		t.Errorf("the texts are %q", texts)
	}
}

// The elements are those of nbconvert's clean_html, which shows any other as raw text.
func TestHTMLWithoutItsChartsPassesASanitizedExport(t *testing.T) {
	kept := strings.Fields("a abbr acronym b blockquote code div em i li ol pre span strong table td tr ul")
	first := render.Chart{Title: "first", Series: []render.Series{{Y: []float64{1, 2}}}}
	html, err := append(render.View{render.Row{first}}, everyBlock(`<div class="aner-chart">`)).HTML()
	rest, charts := render.DetachCharts(html)
	elements, _ := parse(t, rest, err)
	if others := slices.DeleteFunc(elements, func(e string) bool { return slices.Contains(kept, e) }); len(others) > 0 {
		t.Errorf("an export would garble %q", others)
	}
	if want, err := first.SVG(); err != nil || len(charts) != 2 || charts[0] != want {
		t.Errorf("the charts are %q (%v)", charts, err)
	}
}

func TestTableText(t *testing.T) {
	got := render.View{render.Title{Text: "T", Detail: "two rows"}, render.Table{
		Columns: []render.Column{{Name: "name"}, {Name: "n", Detail: "Int", Numeric: true}},
		Rows:    [][]string{{"한글이", "1"}, {"a\nb"}},
	}, render.Fields{{Name: "k", Value: "v"}}, render.HTMLOnly{render.Note("unseen")}}.Text()
	want := "T two rows\nname      n\n        Int\n한글이    1\na\\nb\n\nk: v"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFormats(t *testing.T) {
	for want, got := range map[string]string{
		"0.333333": render.Number(1.0 / 3), "100000001": render.Number(1e8 + 1), "1e-07": render.Number(1e-7),
		"-inf": render.Number(math.Inf(-1)), "-123,456": render.Integer(-123456), "1 row": render.Count(1, "row"),
		"1,000 rows": render.Count(1000, "row"), "12.5%": render.Percent(0.125), "한…": render.Shorten("한글", 1),
		">99.9%": render.Percent(0.9996), "<0.1%": render.Percent(0.0004), "100.0%": render.Percent(1),
		"2.00": render.Aligned([]float64{2, 0.25})(2), "0.00123": render.Aligned([]float64{900, 0.0012345})(0.0012345),
		"3e-09": render.Aligned([]float64{1, 3e-9})(3e-9), "0": render.Aligned([]float64{0})(0),
		"1.23 ms": render.Duration(1234 * time.Microsecond), "1 s": render.Duration(999900 * time.Microsecond),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	corners := [][]int{render.Corners(3, 3), render.Corners(10, 3)}
	if diff := cmp.Diff([][]int{{0, 1, 2}, {0, 1, -1, 9}}, corners); diff != "" {
		t.Error(diff)
	}
}
