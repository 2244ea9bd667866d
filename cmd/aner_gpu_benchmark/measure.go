package main

import (
	"fmt"
	"slices"
	"time"

	"aner-kernel/devices"
	"aner-kernel/nn"
)

// timings are medians, in seconds.
type timings struct {
	Repetitions int     `json:"repetitions"`
	Conversion  float64 `json:"conversion_seconds"` // from Float64, on the CPU
	Upload      float64 `json:"upload_seconds"`
	Resident    float64 `json:"resident_seconds"` // with the results' allocation, their finite check and the wait
	Readback    float64 `json:"readback_seconds"`
}

type measurement struct {
	timings
	results [][]float64
}

// A meter times work on one device, in one precision.
type meter struct {
	context     *nn.Context
	device      devices.Device
	precision   devices.Precision
	repetitions int
}

// A phase takes tensors, and gives new ones that the caller owns.
type phase func([]*nn.Tensor) ([]*nn.Tensor, error)

func (m meter) measure(w workload, originals []*nn.Tensor) (measurement, error) {
	c, result := m.context, measurement{timings: timings{Repetitions: m.repetitions}}
	tensors := originals
	for _, step := range []struct {
		seconds *float64
		endsOn  devices.Device
		run     phase
	}{
		{&result.Conversion, devices.CPU, each(c.AsType, m.precision)},
		{&result.Upload, m.device, each(c.To, m.device)},
		{&result.Resident, m.device, func(in []*nn.Tensor) ([]*nn.Tensor, error) { return w.compute(c, in) }},
		{&result.Readback, devices.CPU, each(c.To, devices.CPU)},
	} {
		var err error
		if tensors, *step.seconds, err = m.repeat(step.run, tensors); err != nil {
			return result, err
		}
		defer release(tensors)
		if err := checkPlacement(tensors, step.endsOn, m.precision); err != nil {
			return result, err
		}
	}
	var err error
	result.results, err = valuesOf(c, tensors)
	return result, err
}

// repeat runs a phase once untimed and then timed, and returns its last outputs and its median time.
func (m meter) repeat(run phase, in []*nn.Tensor) (out []*nn.Tensor, median float64, err error) {
	var seconds []float64
	for range 1 + m.repetitions {
		release(out)
		start := time.Now()
		if out, err = run(in); err == nil {
			err = m.context.Synchronize(m.device)
		}
		if err != nil {
			return nil, 0, err
		}
		// A coarse clock may read zero, and a rate is divided by this.
		seconds = append(seconds, max(time.Since(start), time.Nanosecond).Seconds())
	}
	timed := seconds[1:]
	slices.Sort(timed)
	return out, (timed[len(timed)/2] + timed[(len(timed)-1)/2]) / 2, nil
}

// each returns the phase that changes every tensor alike.
func each[T any](change func(*nn.Tensor, T) (*nn.Tensor, error), to T) phase {
	return func(in []*nn.Tensor) (out []*nn.Tensor, err error) {
		out = make([]*nn.Tensor, len(in))
		for i := 0; i < len(in) && err == nil; i++ {
			out[i], err = change(in[i], to)
		}
		return out, err
	}
}

func checkPlacement(tensors []*nn.Tensor, device devices.Device, precision devices.Precision) error {
	for _, t := range tensors {
		if t.Device() != device || t.Precision() != precision {
			return fmt.Errorf("a tensor is %s, and should be %s on %s", t, precision, device)
		}
	}
	return nil
}

func valuesOf(c *nn.Context, tensors []*nn.Tensor) (values [][]float64, err error) {
	values = make([][]float64, len(tensors))
	for i := 0; i < len(tensors) && err == nil; i++ {
		values[i], err = c.Values(tensors[i])
	}
	return values, err
}

func release(tensors []*nn.Tensor) {
	for _, t := range tensors {
		t.Release()
	}
}
