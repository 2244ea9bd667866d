package session

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/render"
	"aner-kernel/internal/report"
	"aner-kernel/internal/stdlib/host"
)

// A report shows only so many notices, each with only so long a list of places. Its JSON has every entry.
const maxNotices, maxWhereBytes = 30, 100

// countedPerCall are the codes whose message counts the rows of the first call only.
var countedPerCall = []report.Code{report.JoinUnmatched, report.JoinMultiplied, report.NotANumber}

// reportJSON is the content of application/vnd.aner.report+json.
type reportJSON struct {
	Version      int              `json:"version"`
	Warnings     []report.Warning `json:"warnings"`
	Observations []map[string]any `json:"observations,omitempty"`
}

// locate is the one place where an opaque site becomes a cell and a line.
func locate(site report.Site) report.Location {
	at, ok := site.(*lang.Site)
	switch {
	case !ok || at == nil:
		return report.Location{}
	case at.Source.Name != "":
		return report.Location{File: at.Source.Name, Line: at.Line()}
	}
	return report.Location{Cell: at.Source.Cell, Line: at.Line()}
}

// newReport gives the display that follows a cell, or nil if there is nothing to say.
func newReport(warnings []report.Warning, observations []host.Observation) (*Display, error) {
	if len(warnings) == 0 && len(observations) == 0 {
		return nil, nil
	}
	view := noticesView(warnings)
	content := reportJSON{Version: 1, Warnings: append([]report.Warning{}, warnings...)}
	for _, observation := range observations {
		view = append(view, observation.View...)
		content.Observations = append(content.Observations, observationJSON(observation))
	}
	display, err := newDisplay(view)
	if err != nil {
		return nil, err
	}
	display.JSON, err = json.Marshal(content)
	return display, err
}

func observationJSON(observation host.Observation) map[string]any {
	object := map[string]any{"kind": observation.Kind}
	maps.Copy(object, observation.Data)
	at := locate(observation.Site)
	if at.File != "" {
		object["file"] = at.File
	}
	if at.Cell != 0 {
		object["cell"] = at.Cell
	}
	if at.Line != 0 {
		object["line"] = at.Line
	}
	return object
}

// noticesView shows as one notice the entries that say the same thing of different lines.
func noticesView(warnings []report.Warning) render.View {
	var notices []render.Notice
	more := 0
	for _, warning := range warnings {
		next := notice(warning)
		i := slices.IndexFunc(notices, func(n render.Notice) bool {
			return n.Label == next.Label && n.Text == next.Text && slices.Equal(n.Details, next.Details)
		})
		switch {
		case i >= 0 && len(notices[i].Where) < maxWhereBytes:
			notices[i].Where += "; " + next.Where
		case len(notices) < maxNotices:
			notices = append(notices, next)
		default:
			more++
		}
	}
	var view render.View
	for _, n := range notices {
		view = append(view, n)
	}
	if more > 0 {
		view = append(view, render.Note("… and "+render.Integer(more)+" more"))
	}
	return view
}

func notice(w report.Warning) render.Notice {
	n := render.Notice{
		Warning: w.Level == report.LevelWarning,
		Label:   string(w.Code),
		Where:   host.DescribeLocation(w.Location),
		Text:    w.Message,
	}
	if w.Count > 1 {
		n.Where = strings.TrimSpace(n.Where + " (" + render.Count(w.Count, "time") + ")")
	}
	if w.Code == report.EarlierProfile { // its message has the settings
		return n
	}
	if w.Code == report.Underflow {
		n.Text += " " + render.Count(w.Values, "value") + " in all, of magnitude up to " + render.Number(w.Largest) + "."
	}
	if w.Count > 1 && slices.Contains(countedPerCall, w.Code) {
		n.Text += " That is the first call; all calls come to " + render.Count(w.Values, "row") + "."
	}
	var details []string
	if w.Reason != "" {
		details = append(details, "Reason: "+strings.TrimSuffix(w.Reason, ".")+".")
	}
	requested, effective := describeSettings(w.Requested), describeSettings(w.Effective)
	if requested != "" && effective != "" {
		details = append(details, "Requested: "+requested+". Effective: "+effective+".")
	}
	if details != nil {
		n.Details = []string{strings.Join(details, " ")}
	}
	return n
}

func describeSettings(s report.Settings) string {
	return strings.Join(strings.Fields(s.Device+" "+s.Precision+" "+s.Policy), ", ")
}
