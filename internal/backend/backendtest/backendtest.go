// Package backendtest wraps the CPU back end for the tests of the packages above it.
package backendtest

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"aner-kernel/internal/backend"
)

// Poisoned fills each block with NaNs as it is handed out and as it comes back, so that reading one that is unwritten
// or released spoils the result. It counts its own blocks, whatever else uses the back end beneath.
type Poisoned struct {
	backend.Backend
	live atomic.Int64
}

// LiveBlocks returns how many blocks were allocated and not freed.
func (p *Poisoned) LiveBlocks() int64 { return p.live.Load() }

// Alloc implements [backend.Backend].
func (p *Poisoned) Alloc(bytes int) (backend.Buffer, error) {
	buffer, err := p.Backend.Alloc(bytes)
	if err == nil {
		p.live.Add(1)
		poison(buffer)
	}
	return buffer, err
}

// Free implements [backend.Backend].
func (p *Poisoned) Free(buffer backend.Buffer) {
	poison(buffer)
	p.live.Add(-1)
	p.Backend.Free(buffer)
}

func poison(buffer backend.Buffer) {
	for i, bytes := 0, buffer.Host(); i < len(bytes); i++ {
		bytes[i] = 0xFF
	}
}

// Late makes the CPU back end behave as a GPU does: only Sync reports a result that is not finite, or a launch that
// failed.
type Late struct {
	backend.Backend
	SlowPath string
	Syncs    atomic.Int64
}

// Info implements [backend.Backend].
func (l *Late) Info() backend.Info {
	return backend.Info{Name: "test device", Provider: "test provider", SlowPath: l.SlowPath}
}

// NewQueue implements [backend.Backend].
func (l *Late) NewQueue(options backend.QueueOptions) (backend.Queue, error) {
	queue, err := l.Backend.NewQueue(options)
	return &lateQueue{Queue: queue, device: l}, err
}

type lateQueue struct {
	backend.Queue
	device *Late
	first  error
}

func (q *lateQueue) Run(ctx context.Context, op *backend.Op) error {
	if err := checkOverlaps(op); err != nil {
		return err
	}
	err := q.Queue.Run(ctx, op)
	_, unfinished := errors.AsType[*backend.LaunchError](err)
	if _, notFinite := errors.AsType[*backend.NotFiniteError](err); !notFinite && !unfinished {
		return err
	}
	if q.first == nil {
		q.first = err
	}
	return nil
}

// checkOverlaps refuses what the CPU may get right by luck, and a GPU's threads would not.
func checkOverlaps(op *backend.Op) error {
	for o, out := range op.Out {
		for i, in := range op.In {
			overlap := in.Buffer != nil && in.Buffer == out.Buffer &&
				startOf(in) < endOf(op, out) && startOf(out) < endOf(op, in)
			if overlap && (!mayOverwrite(op, o, i) || in.Offset != out.Offset || !in.IsDense()) {
				return fmt.Errorf("output %d of code %v overlaps its input %d", o, op.Code, i)
			}
		}
	}
	return nil
}

func mayOverwrite(op *backend.Op, out, in int) bool {
	if op.Code != backend.User {
		return op.Code.MayOverwrite(out, in)
	}
	params := op.Launch.Kernel.Program.Params
	for _, earlier := range params[:in] {
		if earlier.Out {
			out--
		}
	}
	return params[in].Out && out == 0
}

// startOf and endOf count bytes, since an arena holds elements of several types.
func startOf(o backend.Operand) int { return o.Offset * o.DType.Size() }

func endOf(op *backend.Op, o backend.Operand) int {
	last := o.Offset + (o.Rows-1)*o.RowStride + (o.Cols-1)*o.ColStride
	for axis, stride := range o.BatchStrides {
		last += (op.Batch[axis] - 1) * stride
	}
	return (last + 1) * o.DType.Size()
}

func (q *lateQueue) Sync() error {
	q.device.Syncs.Add(1)
	err := q.first
	q.first = nil
	return err
}
