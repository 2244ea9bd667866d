package render_test

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"aner-kernel/internal/render"
)

// A drawing is what tests read of an SVG image.
type drawing struct {
	source string
	Width  float64 `xml:"width,attr"`
	Height float64 `xml:"height,attr"`
	Texts  []text  `xml:"text"`
	Paths  []path  `xml:"path"`
	Images []struct {
		Link string `xml:"href,attr"`
	} `xml:"image"`
	Clipped []path `xml:"svg>path"`
}

type text struct {
	X    float64 `xml:"x,attr"`
	Y    float64 `xml:"y,attr"`
	Text string  `xml:",chardata"`
}

type path struct {
	Data    string `xml:"d,attr"`
	Fill    string `xml:"fill,attr"`
	Stroke  string `xml:"stroke,attr"`
	Dashes  string `xml:"stroke-dasharray,attr"`
	Cap     string `xml:"stroke-linecap,attr"`
	Opacity string `xml:"opacity,attr"`
}

func draw(t rapid.TB, chart render.Chart) (d drawing) {
	t.Helper()
	source, err := chart.SVG()
	if err == nil {
		err = xml.Unmarshal([]byte(source), &d)
	}
	if err != nil {
		t.Fatalf("%v in:\n%s", err, source)
	}
	d.source = source
	return d
}

func (d drawing) labels() (labels []string) {
	for _, text := range d.Texts {
		labels = append(labels, text.Text)
	}
	return labels
}

// label finds the last text that says something.
func (d drawing) label(t *testing.T, says string) text {
	t.Helper()
	for _, text := range slices.Backward(d.Texts) {
		if text.Text == says {
			return text
		}
	}
	t.Fatalf("%q is not in %q", says, d.labels())
	return text{}
}

func (d drawing) picture(t *testing.T, i int) image.Image {
	t.Helper()
	file, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(d.Images[i].Link, "data:image/png;base64,"))
	pixels, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return pixels
}

// colourAt takes shares of the width and the height.
func colourAt(pixels image.Image, x, y float64) string {
	size := pixels.Bounds().Size()
	c := color.RGBAModel.Convert(pixels.At(int(x*float64(size.X)), int(y*float64(size.Y)))).(color.RGBA)
	return fmt.Sprintf("%02x%02x%02x", c.R, c.G, c.B)
}

func (p path) numbers() (numbers []float64) {
	for _, word := range regexp.MustCompile(`-?[\d.]+`).FindAllString(p.Data, -1) {
		number, _ := strconv.ParseFloat(word, 64)
		numbers = append(numbers, number)
	}
	return numbers
}

func one(series render.Series) []render.Series { return []render.Series{series} }

func wantEqual(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(render.Series{})); diff != "" {
		t.Error(diff)
	}
}

func moment(text string) float64 {
	at, err := time.Parse(time.DateTime[:min(len(text), len(time.DateTime))], text)
	if err != nil {
		panic(err)
	}
	return float64(at.UnixMicro())
}

// The expected counts and edges of numbers are those of NumPy's histogram.
func TestHistogram(t *testing.T) {
	got, _ := render.Histogram(t.Context(), []float64{0, 0.5, math.NaN(), 1, 3, 4, math.Inf(1)}, render.Numbers, 4)
	wantEqual(t, render.Series{
		Kind: render.Bins, X: []float64{0, 1, 2, 3, 4}, Y: []float64{2, 1, 0, 2}, Uncounted: 2,
	}, got)
	got, _ = render.Histogram(t.Context(), []float64{7, 7}, render.Numbers, 2)
	wantEqual(t, render.Series{Kind: render.Bins, X: []float64{6.5, 7, 7.5}, Y: []float64{0, 2}, Whole: true}, got)

	var year []float64
	for day := range 365 {
		year = append(year, moment("2013-01-01")+float64(day)*86400e6)
	}
	got, _ = render.Histogram(t.Context(), year, render.Dates, 20)
	wantEqual(t, append(slices.Repeat([]float64{19}, 19), 4), got.Y)
}

func TestTicksAreRound(t *testing.T) {
	line := func(y ...float64) []render.Series { return one(render.Series{Y: y}) }
	for want, chart := range map[string]render.Chart{
		"0 0.2 0.4 0.6 0.8 1.0 0.001 0.01 0.1 1 10": {
			LogY: true, Series: one(render.Series{X: []float64{0, 0.99}, Y: []float64{0.001, 10}}),
		},
		"0 1 2 100,000,000 100,000,001 100,000,002": {Series: line(1e8, 1e8+1, 1e8+2)},
		"0 1 1e-8 1e-6 1e-4 1e-2 1e0":               {LogY: true, Series: line(1e-8, 1)},
		"2013 2014 -1 0 1": {
			Series: one(render.Series{Kind: render.Scatter, X: []float64{2013, 2014}, Y: []float64{-1, 1}}),
		},
		"0 1 0 0.1 0.2 0.3 0.4 0.5": {YRange: &render.Range{Low: 0, High: 0.5}, Series: line(0, 1)},
		// y fits the points that the range of x leaves.
		"0 1 5 6": {XRange: &render.Range{Low: math.NaN(), High: 1}, Series: line(5, 6, 1000)},
	} {
		wantEqual(t, want, strings.Join(draw(t, chart).labels(), " "))
	}
}

func TestTicksFollowTheCalendar(t *testing.T) {
	for _, c := range []struct {
		unit           render.Unit
		from, to, want string
	}{
		{render.Dates, "1948-06-01", "2021-01-01", "1950|1960|1970|1980|1990|2000|2010|2020"},
		{render.Dates, "2012-10-20", "2013-04-10", "Nov|2012|Dec|Jan|2013|Feb|Mar|Apr"},
		{render.Dates, "2024-02-28", "2024-03-01", "Feb 28|2024|Feb 29|Mar 1"},
		{render.Dates, "1969-12-10", "1970-01-14", "Dec 15|1969|Dec 22|Dec 29|Jan 5|1970|Jan 12"}, // Mondays
		{render.Dates, "2024-02-29", "2024-02-29", "Feb 28|2024|Feb 29|Mar 1"},
		{render.Times, "2021-03-04 21:30:00", "2021-03-05 01:10:00", "22:00|Mar 4, 2021|23:00|00:00|Mar 5, 2021|01:00"},
		{render.Times, "2021-03-04 10:00:00.1", "2021-03-04 10:00:00.4", "10:00:00.10|Mar 4, 2021|10:00:00.15|" +
			"10:00:00.20|10:00:00.25|10:00:00.30|10:00:00.35|10:00:00.40"},
	} {
		series := render.Series{X: []float64{moment(c.from), moment(c.to)}, Y: []float64{1, 1}}
		wantEqual(t, c.want+"|1", strings.Join(draw(t, render.Chart{XUnit: c.unit, Series: one(series)}).labels(), "|"))
	}
}

func TestAnyNumbersGiveAValidImage(t *testing.T) {
	extremes := []float64{0, 1, 1 + 1e-15, 5e-324, math.MaxFloat64, -math.MaxFloat64, math.NaN(), math.Inf(1)}
	number := rapid.OneOf(rapid.Float64(), rapid.SampledFrom(extremes))
	finite := rapid.OneOf(rapid.Float64(), rapid.SampledFrom(extremes[:6]))
	end := rapid.OneOf(finite, rapid.Just(math.NaN()))
	ranges := rapid.Ptr(rapid.Custom(func(t *rapid.T) render.Range {
		return render.Range{Low: end.Draw(t, "low"), High: end.Draw(t, "high")}
	}).Filter(func(r render.Range) bool { return r.Low < r.High || math.IsNaN(r.Low+r.High) }), true)
	allowsLog := func(r *render.Range) bool { return r == nil || !(r.Low <= 0 || r.High <= 0) }
	badNumber := regexp.MustCompile(`( d| x| y|width|height|opacity)="[^"]*(NaN|Inf)|%!\w?\(\w{3}`)
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(0, 4).Draw(t, "count")
		numbers := rapid.SliceOfN(number, count, count)
		series := render.Series{
			Kind: render.SeriesKind(rapid.IntRange(0, 3).Draw(t, "kind")), X: numbers.Draw(t, "x"), Y: numbers.Draw(t, "y"),
			Opacity: rapid.Float64Range(0, 1).Draw(t, "opacity"),
		}
		chart := render.Chart{
			LogX: rapid.Bool().Draw(t, "log x"), LogY: rapid.Bool().Draw(t, "log y"), Title: rapid.String().Draw(t, "title"),
			XRange: ranges.Draw(t, "x range"), YRange: ranges.Draw(t, "y range"),
		}
		chart.LogX, chart.LogY = chart.LogX && allowsLog(chart.XRange), chart.LogY && allowsLog(chart.YRange)
		switch series.Kind {
		case render.Scatter:
			series.By = &render.Colouring{Values: numbers.Draw(t, "by")}
		case render.Bars:
			series.X, chart.LogX, chart.XRange = nil, false, nil
			chart.Categories = rapid.SliceOfN(rapid.String(), 4, 4).Draw(t, "labels")
		}
		chart.Series = one(series)
		values := rapid.SliceOfN(finite, 6, 6).Draw(t, "values")
		heatmap, _ := render.NewHeatmap(t.Context(), values, 2, 3)
		heatmap.Range = chart.YRange
		for _, chart := range []render.Chart{chart, {Heatmap: heatmap, Width: 200}} {
			if d := draw(t, chart); badNumber.MatchString(d.source) {
				t.Fatal(d.source)
			}
		}
	})
}

func TestLongSeriesStaySmallAndKeepTheirOutliers(t *testing.T) {
	const count = 300_000
	wild, y, gappy := make([]float64, count), make([]float64, count), make([]float64, count)
	for i := range y {
		wild[i], y[i] = math.Sin(float64(i)), math.Cos(1.37*float64(i))
		gappy[i] = y[i] / float64(i%2)
	}
	y[123_457], gappy[123_457] = 100, 100
	nearTheTop := regexp.MustCompile(`[ML][\d.]+ 2\d(\.\d)?[hLM"]`)
	for _, series := range []render.Series{{Y: y}, {Y: gappy}, {X: wild, Y: y}, {Kind: render.Scatter, X: wild, Y: y}} {
		image, err := render.Chart{Series: one(series)}.SVG()
		if err != nil || len(image) > 400_000 || !nearTheTop.MatchString(image) {
			t.Errorf("%d bytes; outlier drawn: %v (%v)", len(image), nearTheTop.MatchString(image), err)
		}
	}
}

func TestALineHasGapsAndKeepsItsSlopeWhereItIsCut(t *testing.T) {
	d := draw(t, render.Chart{Series: one(render.Series{Y: []float64{1, 2, math.NaN(), 3, math.NaN(), 4, 5}})})
	line, dot := d.Paths[2], d.Paths[3]
	wantEqual(t, "MLML", regexp.MustCompile(`[^A-Z]`).ReplaceAllString(line.Data, ""))
	wantEqual(t, d.label(t, "3").Y-4, dot.numbers()[1])

	d = draw(t, render.Chart{YRange: &render.Range{Low: 0, High: 1}, Series: one(render.Series{Y: []float64{0, 3}})})
	ends, height := d.Clipped[0].numbers(), d.label(t, "0").Y-d.Texts[len(d.Texts)-1].Y
	wantEqual(t, 3*height, ends[1]-ends[3])
}

func TestTitlesWrap(t *testing.T) {
	for _, title := range []string{
		strings.Repeat("arrival delay by carrier ", 6) + "in 2013", strings.Repeat("「遅延」の平均、", 12), strings.Repeat("x", 150),
	} {
		d := draw(t, render.Chart{Title: title})
		var whole []string
		for _, line := range d.labels()[:3] {
			// A character of Japanese is as wide as the font is high, and a Latin one about half that.
			if first, _ := utf8.DecodeRuneInString(line); float64(render.Width(line))*7.5 > d.Width+30 ||
				strings.ContainsRune("」、", first) || strings.HasSuffix(line, "「") {
				t.Errorf("a line is %q", line)
			}
			whole = append(whole, line)
		}
		separator := ""
		if strings.Contains(title, " ") {
			separator = " "
		}
		wantEqual(t, title, strings.Join(whole, separator))
	}
	if d := draw(t, render.Chart{Title: strings.Repeat("long ", 1e5)}); len(d.source) > 10_000 ||
		!strings.HasSuffix(d.labels()[3], "…") {
		t.Errorf("%d bytes, with the labels %q", len(d.source), d.labels())
	}
}

func TestFortySeriesLookDifferent(t *testing.T) {
	for _, kind := range []render.SeriesKind{render.Line, render.Scatter, render.Bins} {
		var chart render.Chart
		for i := range 45 {
			chart.Series = append(chart.Series, render.Series{Kind: kind, Label: fmt.Sprint("series ", i)})
		}
		d, looks := draw(t, chart), map[path]bool{}
		for _, key := range d.Paths[:40] {
			key.Data = regexp.MustCompile(`^M[\d. ]+`).ReplaceAllString(key.Data, "")
			looks[key] = true
		}
		wantEqual(t, 40, len(looks))
		d.label(t, "series 39")
		d.label(t, "and 4 more")
	}
}

func TestOpacityAddsUp(t *testing.T) {
	// Eight points in one place, and two that overlap.
	x := append(slices.Repeat([]float64{0}, 8), 99.5, 100)
	points := render.Series{Kind: render.Scatter, X: x, Y: make([]float64, 10), Opacity: 0.1}
	d := draw(t, render.Chart{Series: one(points)})
	var opacities []string
	for _, dots := range d.Paths[2:] {
		opacities = append(opacities, dots.Opacity)
	}
	slices.Sort(opacities)
	wantEqual(t, []string{"0.1", "0.1", "0.57"}, opacities) // 1 − 0.9⁸
}

func TestBarsStandOrLieAsTheirLabelsNeed(t *testing.T) {
	chart := render.Chart{Categories: []string{"a", "b", "c"}, Series: []render.Series{
		{Kind: render.Bars, Y: []float64{12, -3, math.NaN()}}, {Kind: render.Bars, X: []float64{1}, Y: []float64{6}},
	}}
	// A bar is "M left base V end H right V base z" when it stands.
	d := draw(t, chart)
	first, second := d.Paths[2].numbers(), d.Paths[3].numbers()
	if unit, b := (second[1]-second[2])/6, d.label(t, "b").X; len(first) != 10 ||
		math.Abs(first[1]-first[2]-12*unit) > 0.3 || math.Abs(first[6]-first[7]+3*unit) > 0.3 ||
		math.Abs(first[8]-b) > 1 || math.Abs(second[0]-b) > 1 || first[8] > second[0] {
		t.Errorf("the bars are %v and %v", first, second)
	}
	d.label(t, "-3")
	d.label(t, "1 bar not shown: missing or infinite")

	chart.Categories = nil
	for i := range 150 {
		chart.Categories = append(chart.Categories, fmt.Sprint("label number ", i))
	}
	d = draw(t, chart)
	for i, label := range chart.Categories[1:] {
		if d.label(t, label).Y-d.label(t, chart.Categories[i]).Y < 13 {
			t.Errorf("%s overlaps the label before it", label)
		}
	}
	chart.Ordered = true
	if d = draw(t, chart); d.Height > 320 || len(d.Texts) > 20 {
		t.Errorf("a chart of height %g has the labels %q", d.Height, d.labels())
	}
}

func TestHeatmap(t *testing.T) {
	heatmap, _ := render.NewHeatmap(t.Context(), []float64{0, 5, 10, 10, 10, 0}, 2, 3)
	heatmap.Rows, heatmap.Columns = []string{"top", "bottom"}, []string{"left", "middle", "right"}
	d := draw(t, render.Chart{Heatmap: heatmap})
	cells, bar := d.picture(t, 0), d.picture(t, 1)
	const lowest, highest = "440154", "fde725" // in matplotlib's viridis
	wantEqual(t, []string{lowest, highest, highest, lowest, highest, lowest}, []string{
		colourAt(cells, 0.1, 0.1), colourAt(cells, 0.9, 0.1), colourAt(cells, 0.1, 0.9), colourAt(cells, 0.9, 0.9),
		colourAt(bar, 0, 0), colourAt(bar, 0, 0.999),
	})
	if five := d.label(t, "5"); five.X != d.label(t, "middle").X || math.Abs(five.Y-d.label(t, "top").Y) > 1 {
		t.Errorf("the 5 is at %v", five)
	}

	heatmap, _ = render.NewHeatmap(t.Context(), []float64{-1, 0, 4}, 1, 3)
	cells = draw(t, render.Chart{Heatmap: heatmap}).picture(t, 0)
	if zero := colourAt(cells, 0.5, 0.5); zero[0] != 'f' || zero[4] != 'f' {
		t.Errorf("zero is %s", zero)
	}

	heatmap, _ = render.NewHeatmap(t.Context(), []float64{1, math.NaN(), 2}, 1, 3)
	heatmap.Missing = 1
	cells = draw(t, render.Chart{Heatmap: heatmap}).picture(t, 0)
	if hole := colourAt(cells, 0.5, 0.5); hole != "bbbbbb" || colourAt(cells, 0.1, 0.5) == hole {
		t.Errorf("a missing value is %s, and the lowest %s", hole, colourAt(cells, 0.1, 0.5))
	}

	// The left half has stripes of 0 and 2, and the right half is 3.
	big := make([]float64, 1200*600)
	for i := range big {
		if big[i] = float64(2 * (i % 2)); i%600 >= 300 {
			big[i] = 3
		}
	}
	heatmap, _ = render.NewHeatmap(t.Context(), big, 1200, 600)
	d = draw(t, render.Chart{Heatmap: heatmap})
	cells = d.picture(t, 0)
	wantEqual(t, []string{lowest, highest}, []string{colourAt(cells, 0.49, 0.5), colourAt(cells, 0.51, 0.5)})
	d.label(t, "each cell is the mean of 4×2 values")
}

func TestImages(t *testing.T) {
	for _, c := range []struct {
		values []float64
		batch  render.Batch
		want   string // the two pixels of the second image
	}{
		{[]float64{-1, 4, 0, 3}, render.Batch{Channels: 1}, "333333 cccccc"},
		{[]float64{0, 0, 0, 0, 0, 0, 0.8, 0, 0.2, 0, 0, 0.4}, render.Batch{Channels: 3}, "cc3300 000066"},
		{[]float64{0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6}, render.Batch{Channels: 3, ChannelsLast: true}, "010203 040506"},
	} {
		c.batch.Count, c.batch.Height, c.batch.Width = 2, 1, 2
		images, _ := render.NewImages(t.Context(), c.values, c.batch, []string{"first", "second"})
		d := draw(t, render.Chart{Images: images})
		wantEqual(t, c.want, colourAt(d.picture(t, 1), 0.2, 0)+" "+colourAt(d.picture(t, 1), 0.8, 0))
		wantEqual(t, []string{"first", "second"}, d.labels()[:2])
	}
}
