package stdlib

import (
	"fmt"
	"slices"

	"aner-kernel/devices"
	"aner-kernel/internal/report"
	"aner-kernel/nn"
	"aner-kernel/session/internal/lang/builtin"
	"aner-kernel/session/internal/render"
)

// executionType wraps a devices.Execution.
var executionType = shownType("Execution", "What a requested profile comes to on this machine.", executionView)

// profileChoices gives the strings that the three parameters of a profile accept.
func profileChoices() map[string][]string {
	return map[string][]string{
		"device":    {"auto", "cpu", "cuda", "mps"},
		"precision": {"Float32", "Float64"},
		"policy":    {"adapt", "fast", "preserve"},
	}
}

func profileRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: `configure(device: String, precision: String, policy: String)`,
		Help: `Sets the profile that .place() and new plans follow; existing values never change. ` +
			`The policy says what may become of Float64: "preserve" keeps it, on the CPU if need be; ` +
			`"adapt" keeps the device, in Float32 if need be; "fast" always uses Float32.`,
		Example: `nn.configure(device: "auto", precision: "Float32", policy: "preserve")`,
		Choices: profileChoices(),
		Serial:  true,
		Run:     configure,
	}, {
		Signature: `execution() -> Execution`,
		Help:      "Describes the profile: what was requested, what is used, and why.",
		Example:   `nn.execution()`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			execution, err := nnContext(c).Execution()
			return executionType.Wrap(execution), err
		},
	}, {
		Signature: `warnings() -> List`,
		Help:      "Lists the code of each warning since the start or %reset, once, in the order that they arose.",
		Example:   `assert(!nn.warnings().contains("underflow"))`,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			return builtin.ListOf(c, envOf(c).raised, builtin.String)
		},
	}}
}

func configure(c *builtin.Call) (builtin.Value, error) {
	profile, err := devices.ParseProfile(c.Str(0), c.Str(1), c.Str(2))
	if err != nil {
		return builtin.Value{}, err
	}
	tensors := nnContext(c)
	if err := tensors.Configure(profile); err != nil {
		return builtin.Value{}, err
	}
	execution, err := tensors.Execution()
	if err != nil {
		return builtin.Value{}, err
	}
	if names, kind := envOf(c).placedElsewhere(execution.Settings()); len(names) > 0 {
		tensors.Warn(report.Warning{
			Kind: kind, Code: report.EarlierProfile, Level: report.LevelNote, Names: names,
			Message: fmt.Sprintf("Earlier values keep their own device and precision; new ones are %s on %s.",
				execution.Precision, execution.Device),
			Reason:    "a profile reaches only later calls of .place() and later plans",
			Requested: execution.Requested.Settings(), Effective: execution.Settings(),
		})
	}
	return builtin.Unit, nil
}

// placedElsewhere names the placed tensors, the plans and the models that differ from the effective settings.
func (e *Env) placedElsewhere(effective report.Settings) (names []string, kind report.Kind) {
	kind = report.DType
	for name, value := range e.Bindings {
		if t, ok := value.Object().(*nn.Tensor); ok && !t.Placed() {
			continue
		}
		if at, ok := placementOf(value); ok && at != effective {
			names = append(names, name)
			if at.Device != effective.Device {
				kind = report.Placement
			}
		}
	}
	return names, kind
}

// withoutRebound takes out of a cell's earlier_profile entries the names that the cell went on to bind anew.
func (e *Env) withoutRebound(warnings []report.Warning) []report.Warning {
	for i, w := range warnings {
		if w.Code == report.EarlierProfile {
			still, _ := e.placedElsewhere(w.Effective)
			rebound := func(name string) bool { return !slices.Contains(still, name) }
			warnings[i].Names = slices.DeleteFunc(w.Names, rebound)
		}
	}
	return slices.DeleteFunc(warnings, func(w report.Warning) bool {
		return w.Code == report.EarlierProfile && len(w.Names) == 0
	})
}

// placementOf gives the effective device and precision of a value that has them.
func placementOf(value builtin.Value) (report.Settings, bool) {
	switch object := value.Object().(type) {
	case *nn.Tensor:
		return report.Settings{Device: string(object.Device()), Precision: string(object.Precision())}, true
	case interface{ Execution() devices.Execution }:
		return object.Execution().Settings(), true
	case interface{ Profile() devices.Profile }:
		execution, err := object.Profile().Resolve()
		return execution.Settings(), err == nil
	}
	return report.Settings{}, false
}

// An executionField is one line of an Execution's text, and one of its methods.
type executionField struct {
	name, help string
	value      func(devices.Execution) string
}

func executionFields() []executionField {
	type execution = devices.Execution
	precision := func(e execution) string { return string(e.Precision) }
	return []executionField{
		{"requested_device", "the device asked for", func(e execution) string { return string(e.Requested.Device) }},
		{"requested_precision", "the precision asked for", func(e execution) string {
			return string(e.Requested.Precision)
		}},
		{"policy", "the precision policy", func(e execution) string { return string(e.Requested.Policy) }},
		{"device", "the device that is used", func(e execution) string { return string(e.Device) }},
		{"storage", "the precision in which values are stored", precision},
		{"compute", "the precision of arithmetic", precision},
		{"accumulation", "the precision in which sums and products accumulate", precision},
		{"reason", "the reason for the device and the precision", func(e execution) string { return e.Reason }},
	}
}

func executionRecords() []builtin.Record {
	var records []builtin.Record
	for _, field := range executionFields() {
		records = append(records, builtin.Record{
			Signature: "Execution." + field.name + "() -> String",
			Help:      "Gives " + field.help + ".",
			Example:   "nn.execution()." + field.name + "()",
			Run:       textOf(field.value),
		})
	}
	return records
}

func executionView(_ *builtin.Call, execution devices.Execution) (render.View, error) {
	var fields render.Fields
	for _, field := range executionFields() {
		// A driver's error may have several lines, and each field has one.
		fields = append(fields, render.Field{Name: field.name, Value: render.OneLine(field.value(execution))})
	}
	return render.View{fields}, nil
}
