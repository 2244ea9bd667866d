package protocol

import (
	"context"
	"unicode/utf8"
)

// A place is a request's code, and a cursor within it that counts code points.
type place struct {
	code    string
	cursor  int
	inUTF16 bool // the client counts so, against the protocol
}

// readPlace knows VS Code's UTF-16 units by the session, once that has run a cell, or by a cursor that is within the
// code only if it is counted so.
func (s *Server) readPlace(r *request) (place, error) {
	var fields struct {
		Code   string `json:"code"`
		Cursor *int   `json:"cursor_pos"`
	}
	if err := r.readContent(&fields); err != nil {
		return place{}, err
	}
	end := utf8.RuneCountInString(fields.Code)
	if fields.Cursor == nil {
		return place{fields.Code, end, false}, nil
	}
	cursor := max(*fields.Cursor, 0)
	if cursor > end && cursor <= utf16Offset(fields.Code, end) || s.vsCode != "" && r.session == s.vsCode {
		return place{fields.Code, codePointOffset(fields.Code, cursor), true}, nil
	}
	return place{fields.Code, min(cursor, end), false}, nil
}

func (s *Server) complete(_ context.Context, r *request) (object, error) {
	at, err := s.readPlace(r)
	if err != nil {
		return nil, err
	}
	var found Completions
	if s.kernel.Complete != nil {
		found = s.kernel.Complete(at.code, at.cursor)
	}
	if len(found.Matches) == 0 {
		found.Start, found.End = at.cursor, at.cursor
	}
	if at.inUTF16 {
		found.Start, found.End = utf16Offset(at.code, found.Start), utf16Offset(at.code, found.End)
	}
	texts, details := []string{}, []object{}
	for _, match := range found.Matches {
		texts = append(texts, match.Text)
		details = append(details, object{
			"start": found.Start, "end": found.End, "text": match.Text, "type": match.Kind, "signature": match.Signature,
		})
	}
	return object{
		"status":       "ok",
		"matches":      texts,
		"cursor_start": found.Start,
		"cursor_end":   found.End,
		"metadata":     object{"_jupyter_types_experimental": details},
	}, nil
}

func (s *Server) inspect(_ context.Context, r *request) (object, error) {
	at, err := s.readPlace(r)
	if err != nil {
		return nil, err
	}
	var description Bundle
	if s.kernel.Inspect != nil {
		description = s.kernel.Inspect(at.code, at.cursor)
	}
	reply := displayFields(description)
	reply["status"] = "ok"
	reply["found"] = len(description) > 0
	return reply, nil
}

func (s *Server) isComplete(_ context.Context, r *request) (object, error) {
	at, err := s.readPlace(r)
	if err != nil {
		return nil, err
	}
	if s.kernel.IsComplete == nil {
		return object{"status": "unknown"}, nil
	}
	status, indent := s.kernel.IsComplete(at.code)
	if status == Incomplete {
		return object{"status": status, "indent": indent}, nil
	}
	return object{"status": status}, nil
}
