package parquet

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aner-kernel/internal/calendar"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
)

// tests/peers/test_parquet.py holds the reader and the writer to pandas, Polars and DuckDB.

const testLimit = 64 << 20

func limited(t testing.TB) frame.Env {
	env := frame.In(t.Context())
	env.Budget = memory.NewBudget(testLimit, nil)
	return env
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func onDisk(t testing.TB, path string, data []byte) string {
	t.Helper()
	_ = os.Remove(path) // some file systems flush a file that is written over
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}

func encoded(env frame.Env, table *frame.Table) []byte {
	var file bytes.Buffer
	return must(&file, write(env, table, &file)).Bytes()
}

func saved(t testing.TB, table *frame.Table) string {
	return onDisk(t, filepath.Join(t.TempDir(), "t.parquet"), encoded(frame.In(t.Context()), table))
}

func randomTable(r *rand.Rand, rows int) *frame.Table {
	table := &frame.Table{Rows: rows}
	for _, kind := range []*frame.Type{frame.String, frame.Int64, frame.Float64, frame.Bool, frame.Date, frame.Time} {
		c := frame.NewColumn(kind.String(), kind, rows)
		distinct, missing := []int64{1, 3, 500, math.MaxInt64}[r.IntN(4)], []float64{0, 0.001, 0.5, 1}[r.IntN(4)]
		for range rows {
			switch n := r.Int64N(distinct) - distinct/2; {
			case r.Float64() < missing:
				c.AppendMissing()
			case kind == frame.String:
				c.Texts = append(c.Texts, strings.Repeat("é", int(n&7))+fmt.Sprint(n)[1:])
			case kind == frame.Float64:
				c.Numbers = append(c.Numbers, float64(n)/-7)
			case kind == frame.Bool:
				c.Integers = append(c.Integers, n&1)
			case kind == frame.Date:
				c.Integers = append(c.Integers, n%int64(calendar.FirstDate))
			case kind == frame.Time:
				c.Integers = append(c.Integers, n%firstTime)
			default:
				c.Integers = append(c.Integers, n)
			}
		}
		table.Columns = append(table.Columns, c)
	}
	return table
}

func sameCells(a, b *frame.Table) bool {
	return a.Rows == b.Rows && slices.EqualFunc(a.Columns, b.Columns, func(a, b *frame.Column) bool {
		x, y := cellsOf(a), cellsOf(b)
		return a.Type == b.Type && slices.Equal(x.words, y.words) && slices.Equal(x.texts, y.texts) &&
			slices.Equal(a.Missing, b.Missing)
	})
}

// streamed gives the rows that a scan hands over, also before an error.
func streamed(env frame.Env, path string, each func(batch *frame.Table)) (*frame.Table, error) {
	source, err := Scan(env, path, nil)
	if err != nil {
		return nil, err
	}
	table := source.Schema().Empty()
	_, err = source.Read(env, slices.Repeat([]bool{true}, len(table.Columns)), func(batch *frame.Table) error {
		rows := make([]int, batch.Rows)
		for i := range rows {
			rows[i] = i
		}
		for i, c := range table.Columns {
			c.AppendRows(batch.Columns[i], rows)
		}
		if table.Rows += batch.Rows; each != nil {
			each(batch)
		}
		return env.Budget.Reserve(batch.Rows * len(batch.Columns) * 32)
	})
	return table, err
}

func TestTablesComeBackAsTheyWere(t *testing.T) {
	for seed := range uint64(24) {
		r := rand.New(rand.NewPCG(seed, 0))
		table := randomTable(r, []int{0, 1, 9, 1025, 3000, 3000, pageRows + 1, 20}[seed%8])
		path, env := saved(t, table), limited(t)
		env.Threads = 1 + r.IntN(4)
		if read := must(Read(env, path, nil)); !sameCells(read, table) || !slices.Equal(read.Names(), table.Names()) {
			t.Errorf("seed %d: Read gives another table", seed)
		}
		if !sameCells(must(streamed(env, path, nil)), table) {
			t.Errorf("seed %d: Scan gives another table", seed)
		}
		if !bytes.Equal(encoded(env, table), must(os.ReadFile(path))) {
			t.Errorf("seed %d: the file depends on the threads", seed)
		}
	}
}

func TestBatchesStaySmallThoughTextsAreUneven(t *testing.T) {
	const rows, longRows = 140_000, 1500
	numbers, texts := frame.NewColumn("n", frame.Int64, rows), frame.NewColumn("s", frame.String, rows)
	for row := range rows {
		numbers.Integers, texts.Texts = append(numbers.Integers, int64(row)), append(texts.Texts, fmt.Sprint(row))
		if row < longRows {
			texts.Texts[row] += strings.Repeat(" ", 5000)
		}
	}
	table, env := &frame.Table{Rows: rows, Columns: []*frame.Column{numbers, texts}}, limited(t)
	got := must(streamed(env, saved(t, table), func(batch *frame.Table) {
		if size := len(strings.Join(batch.Columns[1].Texts, "")); size > 2*env.BatchBytes()+pageBytes {
			t.Errorf("a batch has %d bytes of text", size)
		}
	}))
	if !sameCells(got, table) {
		t.Error("the batches are not the table")
	}
}

func TestAScanReadsOnlyWhatIsWanted(t *testing.T) {
	table := randomTable(rand.New(rand.NewPCG(1, 1)), 100)
	path, env := saved(t, table), limited(t)
	data := must(os.ReadFile(path))
	clear(data[len(magic):][:20]) // the first column's first page
	source := must(Scan(env, onDisk(t, path, data), nil))

	enough := errors.New("enough")
	origin, err := source.Read(env, []bool{false, true, false, false, false, false}, func(batch *frame.Table) error {
		if batch.Columns[0] != nil || !slices.Equal(batch.Columns[1].Integers, table.Columns[1].Integers) {
			t.Error("the batch does not have just the wanted column")
		}
		return enough
	})
	if !errors.Is(err, enough) || err.Error() != "enough" || origin.Scanned != 100 {
		t.Errorf("got %v after %d rows", err, origin.Scanned)
	}
	if origin, err := source.Read(env, make([]bool, 6), func(*frame.Table) error { return nil }); origin.Scanned != 100 {
		t.Errorf("with no column, got %d rows and %v", origin.Scanned, err)
	}
	if _, err := streamed(env, path, nil); err == nil || !strings.Contains(err.Error(), `"String": it is damaged`) {
		t.Errorf("got %v", err)
	}

	table.Columns = table.Columns[1:]
	onDisk(t, path, encoded(env, table))
	if _, err := source.Read(env, make([]bool, 6), nil); err == nil || !strings.Contains(err.Error(), "have changed") {
		t.Errorf("got %v", err)
	}
}

func TestTheReceiptHasTheHashOfTheFile(t *testing.T) {
	path := saved(t, randomTable(rand.New(rand.NewPCG(1, 2)), 10))
	receipt := must(must(Read(limited(t), path, []string{"bool"})).Receipt(t.Context(), nil))
	if want := fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(path)))); !strings.Contains(receipt, want) {
		t.Errorf("%s lacks %s", receipt, want)
	}
}

func TestSavingKeepsAnExistingFile(t *testing.T) {
	table := randomTable(rand.New(rand.NewPCG(1, 3)), 10)
	path := onDisk(t, filepath.Join(t.TempDir(), "t.parquet"), []byte("mine"))
	if err := Save(limited(t), table, path, false); err == nil || !strings.Contains(err.Error(), "overwrite") {
		t.Errorf("got %v", err)
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if err := Save(frame.In(stopped), table, path, true); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if string(must(os.ReadFile(path))) != "mine" {
		t.Error("the file is lost")
	}
	if _, err := Read(frame.In(stopped), saved(t, table), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWrongPathsAndNames(t *testing.T) {
	path := saved(t, randomTable(rand.New(rand.NewPCG(1, 4)), 1))
	for want, columns := range map[string][]string{"no column": {"Text"}, "twice": {"Date", "date"}, "is empty": {}} {
		if _, err := Read(limited(t), path, columns); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", columns, err)
		}
	}
	if _, err := Read(limited(t), path+"x", nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestKeysOfFolders(t *testing.T) {
	folder, env := t.TempDir(), limited(t)
	seven := &frame.Column{Name: "n", Type: frame.Int64, Integers: []int64{7}}
	one := encoded(env, &frame.Table{Rows: 1, Columns: []*frame.Column{seven}})
	for _, name := range []string{"x=10/_k=01/n=1/a=b.parquet", "x=2.5/_k=2/0", "x=3.0/0", "_temporary/x=no/0"} {
		onDisk(t, filepath.Join(folder, name), one)
	}
	var warnings []string
	env.Warn = func(w report.Warning) { warnings = append(warnings, fmt.Sprint(w.Code, w.Names, w.Values)) }
	want := &frame.Table{Rows: 3, Columns: []*frame.Column{
		{Type: frame.Int64, Integers: []int64{7, 7, 7}},
		{Type: frame.Float64, Numbers: []float64{2.5, 3, 10}},
		{Type: frame.String, Texts: []string{"2", "", "01"}, Missing: []bool{false, true}},
	}}
	if !sameCells(must(Read(env, folder, nil)), want) || fmt.Sprint(warnings) != "[file_guess[_k] 1]" {
		t.Errorf("another table, or the warnings %q", warnings)
	}
	warnings = nil
	must(Read(env, filepath.Join(folder, "x=10/_k=01/n=1/a=b.parquet"), nil))
	must(Read(env, filepath.Join(folder, "x=2.5"), nil))
	if fmt.Sprint(warnings) != "[file_guess[x _k] 0 file_guess[x] 0]" {
		t.Errorf("from inside the folders, the warnings are %q", warnings)
	}
}

// benchTable has a text of 1,000 values, an integer of 50,000 and a Float64.
func benchTable() *frame.Table {
	const rows = 5_000_000
	r, keys := rand.New(rand.NewPCG(0, 0)), make([]string, 1000)
	for i := range keys {
		keys[i] = fmt.Sprintf("key%04d", i)
	}
	k, n, x := frame.NewColumn("k", frame.String, rows), frame.NewColumn("n", frame.Int64, rows),
		frame.NewColumn("x", frame.Float64, rows)
	for range rows {
		k.Texts = append(k.Texts, keys[r.IntN(len(keys))])
		n.Integers, x.Numbers = append(n.Integers, r.Int64N(50_000)), append(x.Numbers, r.Float64())
	}
	return &frame.Table{Rows: rows, Columns: []*frame.Column{k, n, x}}
}

func BenchmarkRead(b *testing.B) {
	path := saved(b, benchTable())
	for b.Loop() {
		must(Read(frame.In(b.Context()), path, nil))
	}
}

func BenchmarkWrite(b *testing.B) {
	table := benchTable()
	for b.Loop() {
		must(0, write(frame.In(b.Context()), table, io.Discard))
	}
}
