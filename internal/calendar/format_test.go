package calendar

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func read(format, text string) (Time, bool, error) {
	r, err := NewReader(format)
	if err != nil {
		return 0, false, err
	}
	return r.Parse(text)
}

// Each result is that of Python's datetime.strptime, turned to UTC.
var likePython = [][3]string{
	{"%d/%m/%Y", "3/4/2021", "2021-04-03 00:00:00"},
	{"%m/%d/%y", "02/29/68", "2068-02-29 00:00:00"},
	{"%m/%d/%y", "02/28/69", "1969-02-28 00:00:00"},
	{"%d-%b-%Y", "04-MAR-2021", "2021-03-04 00:00:00"},
	{"%A, %B %d, %Y", "thursday,  march 4, 2021", "2021-03-04 00:00:00"},
	{"%m/%d/%Y %I:%M %p", "3/4/2021 12:05 am", "2021-03-04 00:05:00"},
	{"%m/%d/%Y %I:%M %p", "3/4/2021 12:05\u202fPM", "2021-03-04 12:05:00"},
	{"%I%p", "7Pm", "1900-01-01 19:00:00"},
	{"%Y%m%d%H%M%S%f", "2021030405060725", "2021-03-04 05:06:07.25"},
	{"%d/%b/%Y:%H:%M:%S %z", "04/Mar/2021:05:06:07 -0700", "2021-03-04 12:06:07"},
	{"%Y-%m-%dT%H:%M%z", "2021-03-04t05:06+05:30", "2021-03-03 23:36:00"},
	{"%Y-%m-%d %H:%M%z", "2021-03-04 05:06Z", "2021-03-04 05:06:00"},
	{"%Y-%m-%d %H:%M %Z", "2021-03-04 05:06 GMT", "2021-03-04 05:06:00"},
	{"%Y年%m月%d日", "2021年3月4日", "2021-03-04 00:00:00"},
	{"Q1 Jan 100%% %Y-%m", "Q1 Jan 100% 2021-03", "2021-03-01 00:00:00"},
	{"%c", "Thu Mar  4 05:06:07 2021", "2021-03-04 05:06:07"},
	{"%Y-%j", "2020-366", "2020-12-31 00:00:00"},
	{"%G-W%V-%u", "2020-W53-7", "2021-01-03 00:00:00"},
	{"%Y %U %w", "2021 09 0", "2021-02-28 00:00:00"},
	{"%Y %W %a", "2021 0 Fri", "2021-01-01 00:00:00"},
}

func TestReaderAgreesWithPython(t *testing.T) {
	for _, c := range likePython {
		got, zoned, err := read(c[0], c[1])
		if err != nil || got.String() != c[2] || zoned != strings.ContainsAny(c[0], "zZ") {
			t.Errorf("%q in %q gives %v, %v, %v; want %s", c[1], c[0], got, zoned, err, c[2])
		}
	}
}

func TestReaderRefuses(t *testing.T) {
	for _, c := range [][3]string{
		{"%d %B %Y", "31 February 2021", "has a day that its month does not have"},
		{"%d/%m/%Y", "12/25/2021", `not exist, in the format "%d/%m/%Y"; it can be read with the format "%m/%d/%Y"`},
		{"%d/%m/%Y", "25/12/21", `does not fit the format "%d/%m/%Y"; it can be read with the format "%d/%m/%y"`},
		{"%d/%m/%Y", "25/12/2021 10:00", `"%d/%m/%Y %H:%M"`},
		{"%d%m%Y", "3042021", "does not fit"},
		{"%H%M", "130", "does not fit"},
		{"%d %m", "1012", "does not fit"},
		{"%F %R %Z", "2021-03-04 05:06 EST", "does not fit"},
		{"%I %p", "13 PM", "does not fit"},
		{"%a %F", "Mon 2021-03-04", "weekday"},
		{"%Y-%j", "2021-366", "its year does not have"},
		{"%G-%V", "2021-53", "its year does not have"},
		{"%s", "999999999999999999", "years 0 to 9999"},
		{"%S.%f", "1.0000001", "microsecond"},
		{"yyyy-MM-dd", "", "no directive; write it as for strftime"},
		{"%Y-%q", "", "%q is no directive"},
		{"%Y%", "", "% is no directive"},
		{"%T%.f", "", ".%f"},
		{"%F %H:%m", "", "the minute is %M"},
		{"%Y-%M-%d", "", "no month"},
		{"%H:%M %p", "", "goes with %p"},
		{"%I:%M", "", "goes with %p"},
		{"%Y-W%V", "", "go together"},
		{"%s %z", "", "go alone"},
		{strings.Repeat("%Y", 101), "", "200 bytes"},
	} {
		if got, _, err := read(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q in %q gives %v, %v; want %q", c[1], c[0], got, err, c[2])
		}
	}
}

func TestNumbersGetTheirZerosBack(t *testing.T) {
	for _, c := range []struct {
		format string
		n      int64
		want   string
	}{
		{"%Y%m%d", 20210304, "2021-03-04 00:00:00"},
		{"%d%m%Y", 3042021, "2021-04-03 00:00:00"},
		{"%H%M", 130, "1900-01-01 01:30:00"},
		{"%s", -86401, "1969-12-30 23:59:59"},
		{"%Q", 1614834367250, "2021-03-04 05:06:07.25"},
		{"%Y%m%d", 210304, ""},
	} {
		r, _ := NewReader(c.format)
		if got, _, err := r.ParseNumber(c.n); (err != nil) != (c.want == "") || err == nil && got.String() != c.want {
			t.Errorf("%d in %q gives %v, %v; want %q", c.n, c.format, got, err, c.want)
		}
	}
}

func TestErrorsOfferFormats(t *testing.T) {
	for text, want := range map[string]string{
		"03/04/2021":                      `"%d/%m/%Y" or "%m/%d/%Y"`,
		"25.12.2021":                      `"%d.%m.%Y"`,
		"2021/03/04":                      `"%Y/%m/%d"`,
		"2021-25-12":                      `"%Y-%d-%m"`,
		"25122021":                        `"%d%m%Y"`,
		"2021-03":                         `"%Y-%m"`,
		"14:30":                           `"%H:%M"`,
		"1614834367":                      `"%s"`,
		"March 4, 2021":                   `"%B %d, %Y"`,
		"04MAR2021":                       `"%d%b%Y"`,
		"2021年3月4日":                       `"%Y年%m月%d日"`,
		"12/25/2021 1:02:03.5 pm":         `"%m/%d/%Y %I:%M:%S.%f %p"`,
		"Thu, 04 Mar 2021 05:06:07 +0100": `"%a, %d %b %Y %H:%M:%S %z"`,
		"31/02/2021":                      "",
		"4 mars 2021":                     "",
		"2021-03-04 05:06 EST":            "",
		"2021-02-30":                      "",
	} {
		_, _, err := ParseTime(text)
		if _, offer, _ := strings.Cut(err.Error(), "can be read with the format "); offer != want {
			t.Errorf("%v; want the offer %s", err, want)
		}
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	days := []string{
		"%F", "%d/%m/%Y", "%-m/%-d/%Y", "%Y%m%d", "%e %B %Y", "%a %v",
		"%Y.%j", "%G-W%V-%u", "%Y %U %w", "%A %W %Y",
	}
	clocks := []string{"%T.%f", "%H%M%S%f", "%-I:%-M:%-S,%N %P", "%k h %M m %S.%f"}
	rapid.Check(t, func(t *rapid.T) {
		want := Time(rapid.Int64Range(int64(FirstDate+7), int64(LastDate-7)).Draw(t, "day"))*Day +
			Time(rapid.Int64Range(0, int64(Day-1)).Draw(t, "clock"))
		for _, day := range days {
			format := day + " " + rapid.SampledFrom(clocks).Draw(t, "format")
			w, _ := NewWriter(format)
			if got, _, err := read(format, string(w.Append(nil, want))); got != want || err != nil {
				t.Fatalf("%v in %q comes back as %v, %v", want, format, got, err)
			}
		}
		for _, at := range []Time{want, want - want%1e3, want - want%1e6} {
			text := at.UTC().Format(time.DateTime + ".999999")
			if at.String() != text || at.Date().String() != text[:10] {
				t.Fatalf("%s is written as %v, on %v", text, at, at.Date())
			}
		}
		zone := time.FixedZone("", 60*rapid.IntRange(-1439, 1439).Draw(t, "zone"))
		got, zoned, err := ParseTime(want.UTC().In(zone).Format(time.RFC3339Nano))
		if got != want || !zoned || err != nil {
			t.Fatalf("%v in %v comes back as %v, %v", want, zone, got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, c := range likePython {
		f.Add(c[0], c[1])
	}
	f.Fuzz(func(t *testing.T, format, text string) {
		check := func(got Time, _ bool, err error) {
			if err != nil {
				_ = err.Error() // wording it guesses at formats
			} else if again, _, err := ParseTime(got.String()); again != got || err != nil {
				t.Errorf("%v is read back as %v, %v", got, again, err)
			}
		}
		check(ParseTime(text))
		check(read(format, text))
		if w, err := NewWriter(format); err == nil && len(w.Append(nil, 0)) == 0 {
			t.Errorf("%q writes nothing", format)
		}
	})
}
