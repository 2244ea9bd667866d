package cpu

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"
	"time"

	"aner-kernel/internal/backend"
	"aner-kernel/internal/backend/cpu/internal/kernel"
	"aner-kernel/internal/backend/cpu/internal/workers"
	"aner-kernel/internal/backend/pool"
	"aner-kernel/internal/memory"
)

// maxIdleBytes holds the temporaries of a training step on 4096 × 4096 matrices.
const maxIdleBytes = 512 << 20

// New returns the CPU back end, with the fastest kernels that this processor can run.
func New() backend.Backend { return newDevice(kernel.Supported()[0]) }

type device struct {
	name     string
	provider *kernel.Provider
	pool     *pool.Pool[[]byte]
	team     workers.Team
}

func newDevice(provider *kernel.Provider) *device {
	return &device{
		name:     cmp.Or(processorName(), runtime.GOARCH+" processor"),
		provider: provider,
		pool:     pool.New(pool.Source[[]byte]{Allocate: allocate}, maxIdleBytes),
	}
}

func allocate(bytes int) ([]byte, error) {
	return memory.InHugePages(workers.Aligned(bytes)), nil
}

func (d *device) Info() backend.Info { return backend.Info{Name: d.name, Provider: d.provider.Name} }

func (d *device) Alloc(bytes int) (backend.Buffer, error) {
	handle, err := d.pool.Alloc(bytes)
	if err != nil {
		return nil, err
	}
	return handle, nil
}

func (d *device) Free(buffer backend.Buffer) { d.pool.Free(buffer.(*pool.Handle[[]byte])) }

func (d *device) Memory() backend.Memory { return d.pool.Memory() }

func (d *device) LimitIdle(bytes int64) { d.pool.LimitIdle(bytes) }

func (d *device) Trim() {
	d.pool.Trim()
	debug.FreeOSMemory()
}

func (d *device) NewQueue(options backend.QueueOptions) (backend.Queue, error) {
	q := &queue{scheduler: scheduler{team: &d.team, memory: d.pool, threads: workers.Threads(options.Threads)}}
	q.float32.scheduler, q.float32.kernels = &q.scheduler, &d.provider.Float32
	q.float64.scheduler, q.float64.kernels = &q.scheduler, &d.provider.Float64
	q.launcher.scheduler = &q.scheduler
	return q, nil
}

// A queue does its work before Run returns.
type queue struct {
	scheduler scheduler
	float32   engine[float32]
	float64   engine[float64]
	batches   backend.Unbatcher
	launcher  launcher
	record    func(label string, elapsed time.Duration)
}

func (q *queue) Run(ctx context.Context, op *backend.Op) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if q.record != nil {
		defer q.recordSince(op.Label, time.Now())
	}
	if op.Code == backend.User {
		return q.launcher.launch(ctx, op)
	}
	if len(op.Batch) == 0 || sharesBatch(op.Code) {
		return q.run(ctx, op)
	}
	return q.batches.Each(op, func(single *backend.Op) error { return cmp.Or(q.run(ctx, single), ctx.Err()) })
}

func (q *queue) run(ctx context.Context, op *backend.Op) error {
	var finite bool
	if op.DType() == backend.Float32 {
		finite = q.float32.run(ctx, op)
	} else {
		finite = q.float64.run(ctx, op)
	}
	if finite {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return &backend.NotFiniteError{Serial: op.Serial}
}

func (q *queue) Upload(dst backend.Buffer, offset int, src []byte) error {
	q.transfer("upload", dst.Host()[offset:offset+len(src)], src)
	return nil
}

func (q *queue) Download(dst []byte, src backend.Buffer, offset int) error {
	q.transfer("download", dst, src.Host()[offset:offset+len(dst)])
	return nil
}

func (q *queue) transfer(label string, dst, src []byte) {
	if q.record != nil {
		defer q.recordSince(label, time.Now())
	}
	copy(dst, src)
}

func (q *queue) Sync() error { return nil }

func (q *queue) Time(record func(label string, elapsed time.Duration)) { q.record = record }

func (q *queue) recordSince(label string, start time.Time) { q.record(label, time.Since(start)) }
