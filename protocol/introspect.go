package protocol

import (
	"context"
	"unicode/utf8"
)

// readCursor gives a request's code and a cursor within it. VS Code counts UTF-16 units, so its cursor can lie
// past the end.
func readCursor(r *request) (code string, cursor int, err error) {
	var fields struct {
		Code   string `json:"code"`
		Cursor *int   `json:"cursor_pos"`
	}
	if err := r.readContent(&fields); err != nil {
		return "", 0, err
	}
	end := utf8.RuneCountInString(fields.Code)
	if fields.Cursor == nil {
		return fields.Code, end, nil
	}
	return fields.Code, min(max(*fields.Cursor, 0), end), nil
}

func (s *Server) complete(_ context.Context, r *request) (object, error) {
	code, cursor, err := readCursor(r)
	if err != nil {
		return nil, err
	}
	var found Completions
	if s.kernel.Complete != nil {
		found = s.kernel.Complete(code, cursor)
	}
	if len(found.Matches) == 0 {
		found.Start, found.End = cursor, cursor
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
	code, cursor, err := readCursor(r)
	if err != nil {
		return nil, err
	}
	var description Bundle
	if s.kernel.Inspect != nil {
		description = s.kernel.Inspect(code, cursor)
	}
	reply := displayFields(description)
	reply["status"] = "ok"
	reply["found"] = len(description) > 0
	return reply, nil
}

func (s *Server) isComplete(_ context.Context, r *request) (object, error) {
	code, _, err := readCursor(r)
	if err != nil {
		return nil, err
	}
	if s.kernel.IsComplete == nil {
		return object{"status": "unknown"}, nil
	}
	status, indent := s.kernel.IsComplete(code)
	if status == Incomplete {
		return object{"status": status, "indent": indent}, nil
	}
	return object{"status": status}, nil
}
