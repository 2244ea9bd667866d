package protocol

import (
	"context"
	"io"
)

// An Execution is one run of a cell, with the means to show output and ask for input. Outputs reach clients in the
// order they were made. Its methods are safe for concurrent use, and show nothing once the cell has ended
// or if the client asked for a silent run.
type Execution struct {
	Code string
	// Count is the number that the client shows beside the cell. A run that is kept out of the history has
	// the number of the one before.
	Count int

	server     *Server
	request    *request
	allowStdin bool
	output     *output
	pacer      *pacer // nil unless the client is VS Code
}

func (s *Server) newExecution(ctx context.Context, r *request, fields executeFields) *Execution {
	var limit rateLimit
	publish := func(kind string, content []byte) {
		limit.wait(ctx, kind, len(content))
		s.awaitSubscribers(ctx)
		s.publish(r.message, kind, content)
	}
	var paced *pacer
	if r.fromVSCode() {
		s.vsCode, paced = r.session, newPacer(publish)
		publish = paced.publish
	}
	return &Execution{
		Code:       fields.Code,
		Count:      s.count,
		server:     s,
		request:    r,
		allowStdin: fields.AllowStdin,
		output:     &output{publish: publish, closed: fields.Silent},
		pacer:      paced,
	}
}

func (e *Execution) showError(err error) {
	fields := errorFields(err)
	if lines, ok := fields["traceback"].([]string); ok && e.request.fromVSCode() {
		fields["traceback"] = wrapTraceback(lines)
	}
	e.output.sendEncoded("error", mustMarshal(fields))
}

func (e *Execution) close() {
	e.output.close()
	if e.pacer != nil {
		e.pacer.close()
	}
}

// Stdout returns the cell's standard output. Writes that come close together travel as one message.
func (e *Execution) Stdout() io.Writer { return stream{e.output, "stdout"} }

// Stderr returns the cell's standard error.
func (e *Execution) Stderr() io.Writer { return stream{e.output, "stderr"} }

// Display shows a value. If id is not empty, [Execution.Update] can replace the value later. Clients keep ids with
// a notebook across restarts, so use a UUID. It fails only if the bundle cannot be encoded as JSON.
func (e *Execution) Display(id string, data Bundle) error {
	return e.output.send("display_data", displayContent(id, data))
}

// Update replaces what was displayed under the id, by this cell or an earlier one.
func (e *Execution) Update(id string, data Bundle) error {
	return e.output.send("update_display_data", displayContent(id, data))
}

// DisplayLast shows a value after the cell's result or error, as a summary of the run.
func (e *Execution) DisplayLast(data Bundle) error {
	content, err := marshal(displayContent("", data))
	if err == nil {
		e.output.sendAtClose("display_data", content)
	}
	return err
}

func displayContent(id string, data Bundle) object {
	transient := object{}
	if id != "" {
		transient["display_id"] = id
	}
	content := displayFields(data)
	content["transient"] = transient
	return content
}
