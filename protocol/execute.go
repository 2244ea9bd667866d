package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
)

type executeFields struct {
	Code            string            `json:"code"`
	Silent          bool              `json:"silent"`
	StoreHistory    bool              `json:"store_history"`
	UserExpressions map[string]string `json:"user_expressions"`
	AllowStdin      bool              `json:"allow_stdin"`
	StopOnError     bool              `json:"stop_on_error"`
}

func (s *Server) execute(ctx context.Context, r *request) (object, error) {
	if r.aborted {
		// With an execution count, JupyterLab would number a cell that did not run.
		return object{"status": "aborted"}, nil
	}
	fields := executeFields{StoreHistory: true, StopOnError: true}
	if err := r.readContent(&fields); err != nil {
		return s.failedReply(err), nil
	}
	stored := fields.StoreHistory && !fields.Silent
	if stored {
		s.count++
	}
	if !fields.Silent {
		s.publish(r.message, "execute_input", mustMarshal(object{"code": fields.Code, "execution_count": s.count}))
	}

	cellCtx := s.queue.beginCell(ctx, r)
	execution := s.newExecution(cellCtx, r, fields)
	result, err := s.runCell(cellCtx, execution)
	var expressions object
	if err == nil {
		expressions = s.evaluateAll(cellCtx, fields.UserExpressions)
	}
	s.queue.endCell(err != nil && cellCtx.Err() != nil)

	if stored {
		s.history.add(s.count, fields.Code, result)
	}
	if err == nil {
		return object{
			"status": "ok", "execution_count": s.count, "payload": []object{}, "user_expressions": expressions,
		}, nil
	}
	if fields.StopOnError && !fields.Silent {
		s.queue.abortWaiting(ctx)
	}
	return s.failedReply(err), nil
}

// runCell calls the language and publishes the result or the error after all the cell's other output.
func (s *Server) runCell(ctx context.Context, execution *Execution) (result Bundle, err error) {
	defer execution.close()
	err = s.protect(func() error {
		result, err = s.kernel.Execute(ctx, execution)
		if err != nil || result == nil {
			return err
		}
		content := displayFields(result)
		content["execution_count"] = s.count
		return execution.output.send("execute_result", content)
	})
	if err != nil {
		execution.showError(err)
		return nil, err
	}
	return result, nil
}

func (s *Server) failedReply(err error) object {
	reply := errorReply(err)
	reply["execution_count"] = s.count
	return reply
}

// evaluateAll gives each user expression its own value or error.
func (s *Server) evaluateAll(ctx context.Context, expressions map[string]string) object {
	values := object{}
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		err := s.protect(func() (err error) {
			values[name], err = s.evaluate(ctx, expressions[name])
			return err
		})
		if err != nil {
			values[name] = errorReply(err)
		}
	}
	return values
}

func (s *Server) evaluate(ctx context.Context, expression string) (json.RawMessage, error) {
	if s.kernel.Evaluate == nil {
		return nil, errors.New("this kernel does not evaluate user expressions")
	}
	data, err := s.kernel.Evaluate(ctx, expression)
	if err != nil {
		return nil, err
	}
	value := displayFields(data)
	value["status"] = "ok"
	return marshal(value)
}
