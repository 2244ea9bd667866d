package lsp

import (
	"fmt"
	"reflect"
	"slices"

	"go.lsp.dev/protocol"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/script"
	"aner-kernel/internal/lang/source"
	"aner-kernel/internal/report"
)

// maxRelated bounds the errors of an imported file that are listed under its import.
const maxRelated = 10

// nextDiagnostics gives what is new for the program that changed last among those that are behind, if there is one.
func (w *workspace) nextDiagnostics() (news []*protocol.PublishDiagnosticsParams, found bool) {
	if len(w.closed) > 0 {
		for _, id := range w.closed {
			news = append(news, &protocol.PublishDiagnosticsParams{URI: id, Diagnostics: []protocol.Diagnostic{}})
		}
		w.closed = nil
		return news, true
	}
	for _, p := range slices.Backward(w.programs) {
		if p.published {
			continue
		}
		p.published = true // first, so that a fault is met once
		s := w.snapshotOf(p)
		for _, part := range s.parts {
			d := w.documents[part.uri]
			params := &protocol.PublishDiagnosticsParams{
				URI: part.uri, Version: protocol.NewOptional(d.version), Diagnostics: diagnostics(s, part),
			}
			if !reflect.DeepEqual(params, d.shown) {
				news, d.shown = append(news, params), params
			}
		}
		return news, true
	}
	return nil, false
}

// diagnostics gives the errors and the notes of a file or a cell. The errors of another file are one at its import.
func diagnostics(s *snapshot, p *part) []protocol.Diagnostic {
	found, elsewhere := []protocol.Diagnostic{}, map[source.Span]int{}
	add := func(span source.Span, severity protocol.DiagnosticSeverity, code, message string) {
		found = append(found, protocol.Diagnostic{
			Range: p.rangeOf(span), Severity: severity, Code: protocol.String(code),
			Source: protocol.NewOptional(languageID), Message: protocol.String(message),
		})
	}
	for _, err := range p.script.Mistakes() {
		add(err.Site.Span, protocol.DiagnosticSeverityError, err.Kind, report.Brief(err.Message))
	}
	for _, kept := range p.Errors {
		err := *kept
		script.ExplainMisplaced(&err)
		err.Message = report.Brief(err.Message)
		if err.Site.Source == p.script.Code {
			add(err.Site.Span, protocol.DiagnosticSeverityError, err.Kind, err.Message)
			continue
		}
		span := err.Stack[0].Site.Span
		if _, seen := elsewhere[span]; !seen {
			elsewhere[span] = len(found)
			add(span, protocol.DiagnosticSeverityError, err.Kind, describeSite(err.Site)+": "+err.Message)
		}
		if related := &found[elsewhere[span]].RelatedInformation; len(*related) < maxRelated {
			*related = append(*related, protocol.DiagnosticRelatedInformation{
				Location: s.locate(err.Site), Message: err.Message,
			})
		}
	}
	for _, site := range p.Program.Divisions {
		if site.Source == p.script.Code {
			add(site.Span, protocol.DiagnosticSeverityInformation, string(report.CommentLikeDivision), lang.DivisionAdvice)
		}
	}
	return found
}

func describeSite(site *lang.Site) string {
	if site.Source.Name == "" {
		return fmt.Sprintf("line %d of an earlier cell", site.Line())
	}
	return fmt.Sprintf("%s, line %d", site.Source.Name, site.Line())
}
