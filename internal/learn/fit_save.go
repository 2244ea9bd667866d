package learn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"aner-kernel/internal/atomicfile"
	"aner-kernel/internal/report"
)

const (
	saveInterval = 2 * time.Second
	lastSaveWait = 2 * time.Second // for another writer's lock, once the fit is cancelled
)

// saveIfDue ends the fit only if its first save fails, which points to a wrong path while little is lost.
// A later failure, such as a full disk or a network drive that is away, may pass before the next save.
func (f *fitLoop) saveIfDue() error {
	if f.options.Checkpoint == "" || time.Now().Before(f.nextSave) {
		return nil
	}
	began := time.Now()
	model, err := f.result()
	if err != nil {
		return err
	}
	err = f.save(f.context.Host().Context, model, func() {})
	f.nextSave = time.Now().Add(max(saveInterval, overheadShare*time.Since(began)))
	if err != nil && f.saved && f.context.Err() == nil {
		f.context.Warn(report.Warning{
			Kind: report.Training, Code: report.CheckpointFailed, Level: report.LevelWarning,
			Message: "The checkpoint could not be saved. The fit goes on, and tries again.", Reason: err.Error(),
		})
		return nil
	}
	return err
}

// saveLast writes the checkpoint as the fit ends. An interrupt does not stop the writing; it only bounds the wait
// for another writer.
func (f *fitLoop) saveLast(model *Model) error {
	path := f.options.Checkpoint
	if path == "" {
		return nil
	}
	if f.context.Err() == nil {
		if err := f.save(f.context.Host().Context, model, func() {}); err == nil || f.context.Err() == nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	giveUp := time.AfterFunc(lastSaveWait, cancel)
	defer giveUp.Stop()
	err := f.save(ctx, model, func() { giveUp.Stop() })
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("cannot write %s: another program is saving to it", path)
	}
	return err
}

// save calls locked once no other writer is in its way. The first save keeps the file that it finds, unless the
// fit went on from that.
func (f *fitLoop) save(ctx context.Context, model *Model, locked func()) error {
	budget := f.context.Budget()
	worth := func(path string) int { return savedEpochs(ctx, path, budget) }
	if f.saved || f.ownsFile {
		worth = func(string) int { return atomicfile.Expendable }
	}
	model, err := f.withResumePoint(model)
	if err != nil {
		return err
	}
	err = atomicfile.ReplaceKeeping(ctx, f.options.Checkpoint, worth, f.context.Warn, func(w io.Writer) error {
		locked()
		return model.write(ctx, w, model.version, budget)
	})
	f.saved = f.saved || err == nil
	return err
}
