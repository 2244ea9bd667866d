package protocol

import (
	"context"
	"encoding/json"
	"errors"
)

// debug passes on a request of the Debug Adapter Protocol. The response is the whole content of the reply.
func (s *Server) debug(ctx context.Context, r *request) (object, error) {
	if s.kernel.Debug == nil {
		return nil, errors.New("this kernel has no debugger")
	}
	ctx = s.debugQueue.beginCell(ctx, r)
	defer s.debugQueue.endCell(false)
	response := s.kernel.Debug(ctx, r.content, func(event []byte) { s.publish(nil, "debug_event", event) })
	var fields map[string]json.RawMessage
	err := json.Unmarshal(response, &fields)
	content := object{}
	for name, value := range fields {
		content[name] = value
	}
	return content, err
}
