package csv

import (
	"bytes"
	standard "compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/memory"
	"aner-kernel/internal/testkit"
)

// packers give one member of a compressed file.
var packers = map[string]func(string) string{
	"gzip": func(text string) string {
		var packed strings.Builder
		w := standard.NewWriter(&packed)
		_, _ = io.WriteString(w, text)
		_ = w.Close()
		return packed.String()
	},
	"zstd": func(text string) string {
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<17))
		return string(w.EncodeAll([]byte(text), nil))
	},
}

// bothWays reads a file of counties with and without a schema.
func bothWays(t *testing.T, content string, budget *memory.Budget, check func(*frame.Table, error)) {
	t.Helper()
	plan, env := scanCounties(t, content), frame.In(t.Context())
	env.Budget = budget
	check(plan.Collect(env, frame.Unbounded()))
	check(Read(t.Context(), plan.Path(), Options{Budget: budget}, []string{"fips"}))
}

func TestACompressedFileIsKnownByItsFirstBytes(t *testing.T) {
	const skipped = "\x50\x2a\x4d\x18\x04\x00\x00\x00size" // as pzstd starts each frame
	contents := []string{skipped + packers["zstd"](counties)}
	for _, pack := range packers {
		contents = append(contents, pack(utf8Mark+counties), pack(counties[:20])+pack("")+pack(counties[20:]))
	}
	for _, content := range contents {
		bothWays(t, content, nil, func(got *frame.Table, err error) {
			testkit.Check(t, err)
			if dump(got) != countiesRead || got.Origin.SHA256 != fmt.Sprintf("%x", sha256.Sum256([]byte(content))) {
				t.Errorf("%q gives %s, with the digest %s", content, dump(got), got.Origin.SHA256)
			}
		})
	}
	wantTable(t, packers["gzip"](encodeAs(windowsUnicode, "a;b\n1,5;é\n")), Format{}, "a:Float64[1.5] b:String[é]")
}

func TestACutOrDamagedStreamIsAnError(t *testing.T) {
	for format, pack := range packers {
		first := pack(counties + "\n")
		whole := first + pack("53005,2005,1\n")
		for end := 4; end < len(whole); end++ {
			if end != len(first) {
				bothWays(t, whole[:end], nil, func(_ *frame.Table, err error) {
					if err == nil || !strings.Contains(err.Error(), "f.csv: the "+format+" data is cut short") {
						t.Errorf("%s, %d bytes after the first member: %v", format, end-len(first), err)
					}
				})
			}
		}
		changed := []byte(whole)
		changed[len(changed)-6] ^= 1
		for _, content := range []string{string(changed), whole + "and some other bytes"} {
			bothWays(t, content, nil, func(_ *frame.Table, err error) { wantError(t, err, format+" data is damaged") })
		}
		bothWays(t, pack(whole), nil, func(_ *frame.Table, err error) { wantError(t, err, "compressed twice") })
	}
}

func TestAStreamThatSwellsPastTheLimitIsRefused(t *testing.T) {
	isLimit := func(_ *frame.Table, err error) {
		if !memory.IsLimit(err) {
			t.Errorf("error = %v", err)
		}
	}
	for _, pack := range packers {
		gigabytes := pack("fips,year,rate\n") + strings.Repeat(pack(strings.Repeat("x", 1<<20)), 4096)
		bothWays(t, gigabytes, withRoomFor(8<<20), isLimit)
	}
	const windowOf256MiB = "\x28\xb5\x2f\xfd\x00\x90\x09\x00\x00a"
	bothWays(t, windowOf256MiB, nil, isLimit)
	const windowOf64MiB = "\x28\xb5\x2f\xfd\x00\x80\x09\x00\x00a"
	bothWays(t, packers["zstd"]("fips")+windowOf64MiB, withRoomFor(8<<20), isLimit)
}

func TestSaveCompressesByTheName(t *testing.T) {
	made := collected(t, scanCounties(t, counties))
	const want = "fips,year,rate\n53001,2001,144\n\"5,3\",2002,\n53001,2003,-0.5\nNA,2004,1000\n"
	for name, unpack := range map[string]func(io.Reader) (io.Reader, error){
		"a.csv.GZ":  func(in io.Reader) (io.Reader, error) { return standard.NewReader(in) },
		"a.csv.zst": func(in io.Reader) (io.Reader, error) { return zstd.NewReader(in, zstd.WithDecoderConcurrency(1)) },
		"a.gz.csv":  func(in io.Reader) (io.Reader, error) { return in, nil },
	} {
		path := filepath.Join(t.TempDir(), name)
		testkit.Check(t, Save(frame.In(t.Context()), made, path, false))
		stored, _ := os.ReadFile(path)
		in, err := unpack(bytes.NewReader(stored))
		testkit.Check(t, err)
		if got, err := io.ReadAll(in); string(got) != want || err != nil {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
}
