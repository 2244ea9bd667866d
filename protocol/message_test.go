package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

func newTestSigner(t *testing.T, key string) *signer {
	t.Helper()
	s, err := newSigner("", key)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// The expected digest is the second test case of RFC 4231.
func TestSignatureIsTheHMACOfTheJoinedParts(t *testing.T) {
	got := newTestSigner(t, "Jefe").sign([][]byte{[]byte("what do ya want "), []byte("for nothing?")})
	equal(t, string(got), "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843")
}

func TestEmptyKeyTurnsSigningOff(t *testing.T) {
	s, parts := newTestSigner(t, ""), [][]byte{[]byte("{}")}
	equal(t, len(s.sign(parts)), 0)
	equal(t, errors.Join(s.verify(nil, parts), s.verify(nil, parts)), nil)
}

func TestRememberedSignaturesAreBounded(t *testing.T) {
	s := newTestSigner(t, testKey)
	numbered := func(i int) (f fingerprint) {
		copy(f[:], strconv.Itoa(i))
		return f
	}
	const total = 2*rememberedSignatures + 1
	for i := range total {
		if err := s.remember(numbered(i)); err != nil {
			t.Fatal(err)
		}
	}
	equal(t, len(s.recent)+len(s.older), rememberedSignatures+1)
	equal(t, errors.Is(s.remember(numbered(total-rememberedSignatures)), errReplay), true)
}

func TestBadConnectionFilesSayWhy(t *testing.T) {
	const ports = `"shell_port": 1, "iopub_port": 2, "stdin_port": 3, "control_port": 4`
	for text, want := range map[string]string{
		``:                                   "not the JSON object",
		`{` + ports + `}`:                    "hb_port must be from 1 to 65535",
		`{` + ports + `, "hb_port": 70000}`:  "70000",
		`{"curve_secretkey": "abc"}`:         "CurveZMQ",
		`{` + ports + `, "hb_port": "five"}`: "hb_port",
	} {
		if _, err := parseConnection([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", text, err, want)
		}
	}
	for want, connection := range map[string]Connection{
		`not "pigeon"`: {Transport: "pigeon"}, `not "rot13"`: {SignatureScheme: "rot13"},
	} {
		if _, err := Listen(connection, cells(nil)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// FuzzDecode splits its input into frames at zero bytes. Whatever decodes must be safe to answer.
func FuzzDecode(f *testing.F) {
	separator := []byte{0}
	valid := signed(testKey, newHeader("history_request"), header{}, object{"hist_access_type": "search", "n": 2})
	f.Add(bytes.Join(valid, separator))
	f.Add([]byte("route\x00<IDS|MSG>\x00\x00{\"msg_type\":\"x\"}\x00null\x00\x00" +
		"{\"code\":\"é\",\"cursor_pos\":9}\x00buffer"))
	f.Add([]byte("<IDS|MSG>\x00\x00{"))
	f.Fuzz(func(t *testing.T, data []byte) {
		frames := bytes.Split(data, separator)
		if _, err := (&codec{signer: newTestSigner(t, "unknown to the fuzzer")}).decode(frames); err == nil {
			t.Fatal("a message without the right signature was accepted")
		}
		unsigned := &codec{signer: newTestSigner(t, "")}
		m, err := unsigned.decode(frames)
		if err != nil {
			return
		}
		at, _ := new(Server).readPlace(&request{message: m})
		if at.cursor < 0 || at.cursor > utf8.RuneCountInString(at.code) {
			t.Fatalf("cursor %d is outside %q", at.cursor, at.code)
		}
		server := &Server{history: history{entries: []historyEntry{{1, "code", ""}}}}
		_, err = server.recall(t.Context(), &request{message: m})
		content := []byte("{}")
		if err != nil {
			content = mustMarshal(errorReply(err))
		}
		reply := unsigned.encode(outgoing{envelope: m.envelope, kind: "reply", parent: m, content: content})
		for _, part := range reply[len(reply)-signedParts:] {
			if !json.Valid(part) || !utf8.Valid(part) {
				t.Fatalf("the reply holds %q", part)
			}
		}
	})
}
