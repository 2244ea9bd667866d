// Package learn fits models to datasets, evaluates them, and saves and resumes them.
//
// A [Plan] joins a network to a loss, an optimizer and a device. Fitting it gives a [Model]. Both are immutable and
// safe for concurrent use. Package ml is the public face of this one and of dataset.
package learn

import (
	"cmp"
	"math"
	"strings"

	"aner-kernel/devices"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// NotRecorded stands for a name that a checkpoint's version does not hold.
const NotRecorded = "not recorded"

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func targetOf(execution devices.Execution) tensor.Target {
	return tensor.Target{Device: execution.Device, Precision: execution.Precision}
}

// chooseName reads the name of a part in any letter case. An empty one means the usual one.
func chooseName[T any](parts *training.Registry[T], name, usual string) (string, error) {
	name = strings.ToLower(cmp.Or(name, usual))
	_, err := parts.Find(name)
	return name, err
}
