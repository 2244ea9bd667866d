package runflags_test

import (
	"io"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"aner-kernel/cmd/internal/runflags"
	"aner-kernel/session"
)

func parse(args ...string) (*runflags.Flags, error) {
	set := pflag.NewFlagSet("test", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	flags := runflags.Add(set)
	return flags, set.Parse(args)
}

func TestArgsSetTheSameOptionsAgain(t *testing.T) {
	args := strings.Fields("--device mps --precision=Float32 --precision-policy fast --mode dev --threads 3 " +
		"--max-steps 9 --max-memory 1.5GiB --max-output 2kB --limits bounded")
	want := session.Options{
		Device: "mps", Precision: "Float32", Policy: "fast", Mode: "dev", Threads: 3,
		MaxSteps: 9, MaxMemory: 3 << 29, MaxOutput: 2000, Limits: "bounded",
	}
	for range 2 {
		flags, err := parse(args...)
		if got, invalid := flags.Options(); err != nil || invalid != nil || got != want {
			t.Fatalf("%q gave %+v (%v, %v)", args, got, err, invalid)
		}
		args = flags.Args()
	}
	if flags, _ := parse(); flags.Args() != nil {
		t.Errorf("no flags gave %q", flags.Args())
	}
}

func TestWrongSizes(t *testing.T) {
	for _, size := range []string{"", "GiB", "0", "-1MiB", "4XB", "4GiBs", "1e30", "nan", "nan 1"} {
		if _, err := parse("--max-memory", size); err == nil || !strings.Contains(err.Error(), "512MiB") {
			t.Errorf("%q gave %v", size, err)
		}
	}
}
