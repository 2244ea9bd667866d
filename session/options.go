package session

import (
	"fmt"
	"strings"

	"aner-kernel/devices"
	"aner-kernel/internal/lang/script"
)

// Options are a session's fixed settings. The zero value gives the defaults.
type Options struct {
	// Device, Precision and Policy each override that field of the starting profile and of every nn.configure.
	Device, Precision, Policy string

	// Mode is the starting mode: "prod", the default, or "dev", which adds observations to each cell's report.
	Mode string

	// Threads is the most CPU threads that one operation may use; 0 means all. It never changes a result.
	Threads int

	// Limits is "default", or "bounded" for small bounds on the size of a tensor and of a product.
	Limits string

	// MaxSteps bounds the loop passes and calls of one cell; 0 means no bound.
	MaxSteps int64

	// MaxMemory bounds the bytes of tensors, Lists, Strings and tables; 0 means half of the machine's memory.
	MaxMemory int64

	// MaxOutput bounds the bytes that one cell prints, after which only its last lines are shown; 0 means no bound.
	MaxOutput int64
}

// Validate reports the first setting that New would refuse. A device that is merely absent is not refused.
func (o Options) Validate() error {
	if _, err := o.overrides(); err != nil {
		return err
	}
	if _, err := script.ParseMode(o.Mode); err != nil {
		return err
	}
	if o.Limits != "" && !strings.EqualFold(o.Limits, "default") && !o.bounded() {
		return fmt.Errorf("the limits must be \"default\" or \"bounded\", not %q", o.Limits)
	}
	for _, bound := range []struct {
		name  string
		value int64
	}{
		{"number of threads", int64(o.Threads)},
		{"step limit", o.MaxSteps},
		{"memory limit", o.MaxMemory},
		{"output limit", o.MaxOutput},
	} {
		if bound.value < 0 {
			return fmt.Errorf("the %s must not be negative, but is %d", bound.name, bound.value)
		}
	}
	return nil
}

// overrides gives the fields of the profile that are set.
func (o Options) overrides() (p devices.Profile, err error) {
	if o.Device != "" {
		p.Device, err = devices.ParseDevice(o.Device)
	}
	if o.Precision != "" && err == nil {
		p.Precision, err = devices.ParsePrecision(o.Precision)
	}
	if o.Policy != "" && err == nil {
		p.Policy, err = devices.ParsePolicy(o.Policy)
	}
	return p, err
}

func (o Options) bounded() bool { return strings.EqualFold(o.Limits, "bounded") }
