package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"aner-kernel/internal/calendar"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
)

// A member is a file of a folder, with the key=value folders that lead to it.
type member struct {
	path string
	keys []partitionKey
}

type partitionKey struct{ name, value string }

// noValue names the folder of the rows whose key is missing.
const noValue = "__HIVE_DEFAULT_PARTITION__"

// listFiles adds the file at a path, or all that are below it.
func listFiles(env frame.Env, found []member, at member) ([]member, error) {
	state, err := os.Stat(at.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // opening such a file says where it was looked for
		return nil, fmt.Errorf("cannot read %s: %w", at.path, cmp.Or(errors.Unwrap(err), err))
	}
	if err != nil || !state.IsDir() {
		return append(found, at), env.Budget.Reserve(4 * frame.ColumnBytes)
	}
	entries, err := os.ReadDir(at.path)
	if err = cmp.Or(err, env.Context.Err()); err != nil {
		return nil, err
	}
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return compareNaturally(a.Name(), b.Name()) })
	for _, entry := range entries {
		name := entry.Name()
		below := member{filepath.Join(at.path, name), at.keys}
		key, value, isPartition := strings.Cut(name, "=")
		switch {
		case name == "_delta_log" || name == ".hoodie":
			return nil, fmt.Errorf("%s is a Delta Lake or Hudi table, whose files include deleted rows; "+
				"export the table as Parquet", at.path)
		case name[0] == '.' || name[0] == '_' && !isPartition:
			continue
		case isPartition && !entry.Type().IsRegular() && filepath.Ext(name) != ".parquet":
			below.keys = append(slices.Clip(at.keys), partitionKey{unescape(key), unescape(value)})
		}
		if found, err = listFiles(env, found, below); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// noteKeysAbove says so if all columns are read, but from inside key=value folders, whose keys are then not among them.
func (l *layout) noteKeysAbove(env frame.Env, columns []string) {
	top := filepath.Clean(l.path)
	if l.parts[0].path == l.path {
		top = filepath.Dir(top)
	}
	var keys []string
	for ; strings.Contains(filepath.Base(top), "=") && top != filepath.Dir(top); top = filepath.Dir(top) {
		if key, _, _ := strings.Cut(filepath.Base(top), "="); !slices.Contains(l.schema.Names(), unescape(key)) {
			keys = slices.Insert(keys, 0, unescape(key))
		}
	}
	if len(keys) > 0 && columns == nil && env.Warn != nil {
		message := fmt.Sprintf("%s: the table has no column %s; read %s to have its key=value folders as columns.",
			l.path, report.QuoteAll(keys), report.Quote(top))
		env.Warn(report.Warning{
			Kind: report.Data, Code: report.FileGuess, Level: report.LevelNote, Message: message, Names: keys, Subject: message,
		})
	}
}

// compareNaturally puts part-2 before part-10.
func compareNaturally(a, b string) int {
	digits := func(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }
	for ; a != "" && b != ""; a, b = a[1:], b[1:] {
		if m, n := digits(a), digits(b); m > 0 && n > 0 && m != n {
			return cmp.Compare(m, n)
		}
		if a[0] != b[0] {
			break
		}
	}
	return cmp.Compare(a, b)
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// keyTypes gives each key the first type that prints all its values as they are written, so 007 stays text.
func keyTypes(members []member) map[string]*frame.Type {
	candidates := map[string][]*frame.Type{}
	for _, m := range members {
		for _, key := range m.keys {
			if candidates[key.name] == nil {
				candidates[key.name] = []*frame.Type{frame.Int64, frame.Float64, frame.Date, frame.Bool, frame.String}
			}
			candidates[key.name] = slices.DeleteFunc(candidates[key.name], func(t *frame.Type) bool {
				_, suits := key.cells(t)
				return !suits
			})
		}
	}
	types := map[string]*frame.Type{}
	for name, suitable := range candidates {
		types[name] = suitable[0]
	}
	return types
}

func (k partitionKey) cells(t *frame.Type) (cells *madeCells, suits bool) {
	if k.value == noValue {
		return &madeCells{missing: true}, true
	}
	switch t {
	case frame.Int64:
		n, _ := strconv.ParseInt(k.value, 10, 64)
		return &madeCells{word: n}, strconv.FormatInt(n, 10) == k.value
	case frame.Float64:
		x, _ := strconv.ParseFloat(k.value, 64)
		word, remark := floatWord(x)
		return &madeCells{word: word}, remark == none && frame.FormatNumber(x) == strings.TrimSuffix(k.value, ".0")
	case frame.Date:
		midnight, err := time.Parse(time.DateOnly, k.value)
		return &madeCells{word: int64(calendar.Time(midnight.UnixMicro()).Date())}, err == nil
	case frame.Bool:
		word := slices.Index([]string{"false", "true"}, k.value)
		return &madeCells{word: int64(word)}, word >= 0
	}
	return &madeCells{text: k.value}, true
}
