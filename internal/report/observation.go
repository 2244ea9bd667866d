package report

import "time"

// A Transfer is a copy between the host and another device.
type Transfer struct {
	Site     Site
	From, To string // device names
	Bytes    int
}

// A Timing is the time that the calls of one operation took on one device, by that device's clock.
type Timing struct {
	Operation string // also "upload" and "download"
	Device    string
	Calls     int
	Elapsed   time.Duration
}

// An Observer watches the work of a context C on tensors T. Any of its functions may be nil.
// The tensors are lent: an observer that keeps one retains it.
type Observer[C, T any] struct {
	Step     func(Step[C, T]) // a tensor operation has been computed or queued
	Read     func(Site, T)    // numbers have been read out of a tensor
	Transfer func(Transfer)
}

// A Step is one tensor operation. A loss or a gradient is several, under one name. Constructors are not steps.
type Step[C, T any] struct {
	Operation       string
	Site            Site
	Inputs, Outputs []T

	// Replay does the same to other inputs of the same shapes, in their precision and on their device, outside any
	// gradient graph. A move or a conversion replays as nothing. The caller owns the outputs.
	Replay func(context C, inputs []T) ([]T, error)
}
