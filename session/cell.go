package session

import (
	"context"
	"encoding/json"
)

// A Cell is a piece of Aner source to run.
type Cell struct {
	Code string
	// Count is the number by which errors and reports name the cell, such as a notebook's execution count.
	Count int
	// File, if set, makes the cell a whole program with that name. It has no % commands and no Result.Value.
	File string
	// Output hears from the cell while it runs.
	Output Output
}

// Output receives what a running cell shows: in order, one call at a time, and before Execute returns.
// Any field may be nil.
type Output struct {
	// Print receives printed text.
	Print func(text string)
	// Display receives displayed values and progress.
	Display func(Display)
	// Warn receives each entry of the report as text, when it first arises. Result.Report then leaves those out.
	Warn func(text string)
	// Input asks the user for a line, and must return soon after ctx is cancelled. If it is nil, input(…) fails.
	Input func(ctx context.Context, prompt string) (string, error)
}

// A Result is what a cell leaves when it ends. A front end shows its parts in this order.
type Result struct {
	// Value is the last expression, or nil if that is Unit or hidden.
	Value *Display
	// Error says why the cell failed, or is nil.
	Error *Error
	// Report holds the cell's warnings and observations, or is nil if it has none.
	Report *Display
}

// A Display is one thing to show, in each of the forms that it has.
type Display struct {
	Text string // always present
	HTML string
	SVG  string
	// JSON is the object that describes a report.
	JSON json.RawMessage

	// ID is set on a display that changes while the cell runs, and is unique to it.
	ID string
	// Update says that this replaces the earlier display with the same ID.
	Update bool
	// Final marks the last state of a display with an ID.
	Final bool
}

// MIME gives the forms by media type, ready to be encoded as JSON.
func (d Display) MIME() map[string]any {
	bundle := map[string]any{"text/plain": d.Text}
	if d.HTML != "" {
		bundle["text/html"] = d.HTML
	}
	if d.SVG != "" {
		bundle["image/svg+xml"] = d.SVG
	}
	if d.JSON != nil {
		bundle["application/vnd.aner.report+json"] = d.JSON
	}
	return bundle
}
