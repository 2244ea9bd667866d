package nn_test

import (
	"maps"
	"testing"

	"aner-kernel/devices"
	"aner-kernel/internal/report"
	"aner-kernel/nn"
)

func TestARecordOfStepsReplaysInAnotherPrecision(t *testing.T) {
	r := newRig(t, nn.Options{})
	r.configure(devices.CPU, devices.Float32, devices.Preserve)
	train := func(x *nn.Tensor) *nn.Tensor {
		w := r.ok(r.Parameter(r.ok(r.Place(x))))
		for range 2 {
			loss := r.ok(r.MSE(r.ok(r.LayerNorm(w, 0.5)), r.ok(r.Mul(w, nn.Number(0.1)))))
			w = r.ok(r.adam(w, r.ok(r.Grad(loss, w))))
		}
		return w
	}
	x := r.literal(3, 0.1, 0.7, -2)
	var steps []report.Step[*nn.Context, *nn.Tensor]
	r.Observe(nn.Observer{Step: func(s report.Step[*nn.Context, *nn.Tensor]) { steps = append(steps, s) }})
	recorded := train(x)
	r.Observe(nn.Observer{})

	replayed := map[*nn.Tensor]*nn.Tensor{x: x}
	for _, s := range steps {
		var inputs []*nn.Tensor
		for _, input := range s.Inputs {
			inputs = append(inputs, replayed[input])
		}
		outputs, err := s.Replay(r.Context, inputs)
		r.check(err)
		for i, output := range outputs {
			replayed[s.Outputs[i]] = output
		}
	}
	r.ResetProfile()
	r.exactly(replayed[recorded], r.values(train(x))...)
}

func TestTimingCountsCallsNotKernels(t *testing.T) {
	r := newRig(t, nn.Options{})
	r.configure(devices.CUDA, devices.Float64, devices.Preserve)
	var moved int
	r.Observe(nn.Observer{Transfer: func(transfer report.Transfer) { moved += transfer.Bytes }})
	stop := r.Time()
	w := r.parameter(2, 1, 2)
	r.values(r.ok(r.Grad(r.ok(r.MSE(w, r.ok(r.Tanh(w)))), w)))
	timings, err := stop()
	r.check(err)

	got := map[string]int{}
	for _, timing := range timings {
		got[timing.Operation] = timing.Calls
	}
	want := map[string]int{"upload": 1, "tanh": 1, "mse": 1, "gradient of mse": 1, "gradient of tanh": 1, "download": 1}
	if !maps.Equal(got, want) || moved != 32 {
		t.Errorf("got %v and %d bytes moved, want %v and 32", got, moved, want)
	}
}
