// Package runflags defines the flags that set up a session, for both the kernel and the command line.
package runflags

import (
	"github.com/spf13/pflag"

	"aner-kernel/session"
)

// KernelMaxOutput is the kernel's cap on a cell's printed text when --max-output is not given.
const KernelMaxOutput = 2 << 20

// Flags are the run flags of one command.
type Flags struct {
	options session.Options
	own     *pflag.FlagSet
}

// Add defines the run flags in set.
func Add(set *pflag.FlagSet) *Flags {
	f := &Flags{own: pflag.NewFlagSet("run", pflag.ContinueOnError)}
	o, own := &f.options, f.own
	own.SortFlags = false
	own.StringVar(&o.Device, "device", "", "override the profile's device: `cpu|cuda|mps|auto`")
	own.StringVar(&o.Precision, "precision", "", "override the profile's precision: `Float64|Float32`")
	own.StringVar(&o.Policy, "precision-policy", "", "override the profile's policy: `preserve|adapt|fast`")
	own.StringVar(&o.Mode, "mode", "", "`prod|dev`; dev also reports what each cell computed")
	own.IntVar(&o.Threads, "threads", 0, "use at most `N` CPU threads in one operation (default: all)")
	own.Int64Var(&o.MaxSteps, "max-steps", 0, "stop after `N` loop passes and calls (default: no limit)")
	own.Var((*byteSize)(&o.MaxMemory), "max-memory", "limit values to `SIZE`, such as 4GiB (default: half the memory)")
	own.Var((*byteSize)(&o.MaxOutput), "max-output", "limit a cell's text to `SIZE` (default: 2MiB in the kernel)")
	own.StringVar(&o.Limits, "limits", "", "`default|bounded`; bounded allows only small tensors and products")
	set.AddFlagSet(own)
	return f
}

// Options gives the settings once the set is parsed. An error is a wrong call.
func (f *Flags) Options() (session.Options, error) { return f.options, f.options.Validate() }

// Args gives the run flags that were set, as arguments that set them again.
func (f *Flags) Args() []string {
	var args []string
	f.own.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			args = append(args, "--"+flag.Name, flag.Value.String())
		}
	})
	return args
}
