package calendar

import (
	"strings"
	"testing"
)

func TestParseTimeReadsISO8601(t *testing.T) {
	for _, c := range []struct {
		text, want string
		zoned      bool
	}{
		{"2021-03-04", "2021-03-04 00:00:00", false},
		{" 2021-3-4 9:05\r", "2021-03-04 09:05:00", false},
		{"2020-02-29T23", "2020-02-29 23:00:00", false},
		{"2021-03-04t05:06:07,25", "2021-03-04 05:06:07.25", false},
		{"1969-12-31 23:59:59.999999000", "1969-12-31 23:59:59.999999", false},
		{"2021-12-31T24:00", "2022-01-01 00:00:00", false},
		{"20210304T050607Z", "2021-03-04 05:06:07", true},
		{"2021-03-04 05:06:07 UTC", "2021-03-04 05:06:07", true},
		{"2021-03-04T05:06+05:30", "2021-03-03 23:36:00", true},
		{"2021-03-04 23:06:07-08", "2021-03-05 07:06:07", true},
		{"2021-03-04 05:06:07 -0330", "2021-03-04 08:36:07", true},
		{"1890-01-01 00:00:00+00:19:32", "1889-12-31 23:40:28", true},
		{"0000-01-01", "0000-01-01 00:00:00", false},
	} {
		got, zoned, err := ParseTime(c.text)
		if err != nil || got.String() != c.want || zoned != c.zoned {
			t.Errorf("%q gives %v, %v, %v; want %s, %v", c.text, got, zoned, err, c.want, c.zoned)
		}
	}
}

func TestParseDateNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                            "ISO 8601",
		"2021":                        "ISO 8601",
		"2021-03-04T":                 "ISO 8601",
		"2021-03-04 5":                "ISO 8601",
		"2021-03-04 00:00 EST":        "ISO 8601",
		"2021-03-04 00:00+24:00":      "ISO 8601",
		"2021-13-04":                  "month that does not exist",
		"2021-02-29":                  "day that its month",
		"2021-03-04 24:01":            "time of day that does not exist",
		"2021-03-04 00:00:00.0000001": "microsecond",
		"9999-12-31 23:00-02":         "years 0 to 9999",
		"2021-03-04 00:01":            "time of day, which a Date would lose",
		"2021-03-04 02:00+02":         "time of day, which a Date would lose",
		"2021-03-04 00:00+02":         "zone, which a Date would lose",
		strings.Repeat("日", 1000):     `日…" is not`,
	} {
		if _, err := ParseDate(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v; want %q", text, err, want)
		}
	}
}

func TestParsingAllocatesNothing(t *testing.T) {
	cell := []byte("2021-03-31T00:00:00.000Z")
	allocations := testing.AllocsPerRun(10, func() {
		day, err := ParseDate(string(cell))
		if start, _, _ := ParseTime(string(cell)); err != nil || day != 18717 || start != day.Start() {
			t.Fatal(day, start, err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
