package report

import (
	"encoding/json"
	"testing"
)

func TestRepeatsMergeByLineOrByCell(t *testing.T) {
	heard := 0
	r := Report{
		Locate:  func(site Site) Location { return Location{Cell: 3, Line: site.(int)} },
		OnFirst: func(Warning) { heard++ },
	}
	fast := Warning{Kind: DType, Code: Fast, Level: LevelWarning, Message: "f", Effective: Settings{Device: "cpu"}}
	underflow := Warning{Kind: Precision, Code: Underflow, Level: LevelWarning, Message: "u", Values: 2, Largest: 1e-50}
	for _, line := range []int{1, 2, 1} {
		r.Add(line, fast)
		r.Add(line, underflow)
		underflow.Largest = 1e-60
	}
	got, err := json.Marshal(r.Take())
	want := `[{"kind":"dtype","code":"fast","level":"warning","cell":3,"line":1,"count":3,"message":"f",` +
		`"effective":{"device":"cpu"}},` +
		`{"kind":"precision","code":"underflow","level":"warning","cell":3,"line":1,"count":2,"message":"u",` +
		`"values":4,"largest":1e-50},` +
		`{"kind":"precision","code":"underflow","level":"warning","cell":3,"line":2,"count":1,"message":"u",` +
		`"values":2,"largest":1e-60}]`
	if err != nil || string(got) != want || heard != 3 {
		t.Errorf("heard of %d entries, and got %s, %v\nwant %s", heard, got, err, want)
	}
	r.Add(1, fast)
	if again := r.Take(); len(again) != 1 || again[0].Count != 1 {
		t.Errorf("the next cell got %+v", again)
	}
}
