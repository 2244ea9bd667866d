package session_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/session"
)

// TestEveryHostTypeIsDescribed checks the summary, and prints and shows a value of each type.
func TestEveryHostTypeIsDescribed(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	n, l := newNotebook(t, session.Options{}), library(t)
	n.ok(read("every_type.aner"))
	who := n.ok("%who").displays[0].Text
	if diff := cmp.Diff(read("every_type.txt"), who+"\n"); diff != "" {
		t.Error(diff)
	}
	for _, name := range l.TypeNames() {
		if l.Type(name).Kind() != builtin.HostKind || l.Type(name).Name != name {
			continue
		}
		binding := regexp.MustCompile(`(?m)^(\w+) +` + name + `\b`).FindStringSubmatch(who)
		switch {
		case l.Type(name).Descriptor == nil:
			t.Errorf("%s was not made by host.Declare", name)
		case binding == nil:
			t.Errorf("testdata/every_type.aner has no %s", name)
		default:
			if o := n.ok("print(" + binding[1] + ")\n" + binding[1]); o.printed == "\n" || o.Value.Text == "" {
				t.Errorf("a %s prints as %q and shows as %q", name, o.printed, o.Value.Text)
			}
		}
	}
}
