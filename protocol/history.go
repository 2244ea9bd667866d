package protocol

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// historySession numbers the only session: history is not kept across restarts.
	historySession    = 1
	maxHistoryEntries = 1000
	maxHistoryBytes   = 4 << 20
)

// history holds the latest cells, within bounds that keep a long-lived kernel's memory flat.
type history struct {
	entries []historyEntry
	bytes   int
}

type historyEntry struct {
	count        int
	code, result string
}

func (e historyEntry) size() int { return len(e.code) + len(e.result) }

func (h *history) add(count int, code string, result Bundle) {
	text, _ := result["text/plain"].(string)
	entry := historyEntry{count, code, text}
	if entry.size() > maxHistoryBytes {
		return
	}
	h.entries = append(h.entries, entry)
	h.bytes += entry.size()
	for len(h.entries) > maxHistoryEntries || h.bytes > maxHistoryBytes {
		h.bytes -= h.entries[0].size()
		h.entries[0] = historyEntry{}
		h.entries = h.entries[1:]
	}
}

type historyQuery struct {
	Access  string `json:"hist_access_type"`
	Output  bool   `json:"output"`
	Session int    `json:"session"`
	Start   int    `json:"start"`
	Stop    int    `json:"stop"`
	Last    *int   `json:"n"`
	Pattern string `json:"pattern"`
	Unique  bool   `json:"unique"`
}

func (s *Server) recall(_ context.Context, r *request) (object, error) {
	query := historyQuery{Pattern: "*"}
	if err := r.readContent(&query); err != nil {
		return nil, err
	}
	entries, err := s.history.find(query)
	if err != nil {
		return nil, err
	}
	rows := [][]any{}
	for _, entry := range entries {
		var cell any = entry.code
		if query.Output {
			cell = []string{entry.code, entry.result}
		}
		rows = append(rows, []any{historySession, entry.count, cell})
	}
	return object{"status": "ok", "history": rows}, nil
}

func (h *history) find(query historyQuery) ([]historyEntry, error) {
	switch query.Access {
	case "tail":
		return lastEntries(h.entries, query.Last), nil
	case "range":
		return h.between(query), nil
	case "search":
		matches, err := h.search(query.Pattern, query.Unique)
		return lastEntries(matches, query.Last), err
	default:
		message := fmt.Sprintf(`hist_access_type must be "tail", "range" or "search", not %q`, query.Access)
		return nil, &Error{Name: "BadRequest", Message: message}
	}
}

func lastEntries(entries []historyEntry, n *int) []historyEntry {
	if n == nil {
		return entries
	}
	return entries[len(entries)-min(max(*n, 0), len(entries)):]
}

// between excludes the stop. Session 0 means the current one, and no stop means the end.
func (h *history) between(query historyQuery) []historyEntry {
	if query.Session != 0 && query.Session != historySession {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(h.entries), func(entry historyEntry) bool {
		return entry.count < query.Start || query.Stop > 0 && entry.count >= query.Stop
	})
}

// search matches whole cells against a pattern with * and ?. Of equal cells, unique keeps the latest.
func (h *history) search(pattern string, unique bool) ([]historyEntry, error) {
	wildcards := strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".")
	glob, err := regexp.Compile("(?s)^" + wildcards.Replace(regexp.QuoteMeta(pattern)) + "$")
	if err != nil {
		return nil, err
	}
	var matches []historyEntry
	seen := map[string]bool{}
	for _, entry := range slices.Backward(h.entries) {
		if !seen[entry.code] && glob.MatchString(entry.code) {
			matches = append(matches, entry)
			seen[entry.code] = unique
		}
	}
	slices.Reverse(matches)
	return matches, nil
}
