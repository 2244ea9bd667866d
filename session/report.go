package session

import (
	"encoding/json"
	"maps"
	"strings"

	"aner-kernel/internal/report"
	"aner-kernel/session/internal/lang"
	"aner-kernel/session/internal/render"
	"aner-kernel/session/internal/stdlib"
)

// maxNotices bounds the entries that a report shows. Its JSON has them all.
const maxNotices = 30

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
func newReport(warnings []report.Warning, observations []stdlib.Observation) (*Display, error) {
	if len(warnings) == 0 && len(observations) == 0 {
		return nil, nil
	}
	var view render.View
	for _, warning := range warnings[:min(len(warnings), maxNotices)] {
		view = append(view, notice(warning))
	}
	if more := len(warnings) - maxNotices; more > 0 {
		view = append(view, render.Note("… and "+render.Integer(more)+" more"))
	}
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

func observationJSON(observation stdlib.Observation) map[string]any {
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

func notice(w report.Warning) render.Notice {
	n := render.Notice{
		Warning: w.Level == report.LevelWarning,
		Label:   string(w.Code),
		Where:   stdlib.DescribeLocation(w.Location),
		Text:    w.Message,
	}
	if w.Count > 1 {
		n.Where = strings.TrimSpace(n.Where + " (" + render.Count(w.Count, "time") + ")")
	}
	detail := func(name, value string) {
		if value != "" {
			n.Details = append(n.Details, name+": "+value)
		}
	}
	detail("Names", strings.Join(w.Names, ", "))
	if w.Code == report.Underflow {
		detail("Lost", render.Count(w.Values, "value")+", the largest of magnitude "+render.Number(w.Largest))
	}
	detail("Reason", w.Reason)
	requested, effective := describeSettings(w.Requested), describeSettings(w.Effective)
	if requested != "" && effective != "" && w.Code != report.EarlierProfile {
		detail("Requested", requested+"; effective: "+effective)
	}
	return n
}

func describeSettings(s report.Settings) string {
	return strings.Join(strings.Fields(s.Device+" "+s.Precision+" "+s.Policy), ", ")
}
