package debug

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/google/go-dap"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/interp"
	"aner-kernel/internal/lang/types"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
)

// value gives the value of an expression in a frame, or among the globals if frameID is 0. The view holds it.
func (v *view) value(c *builtin.Call, text string, frameID int) (builtin.Value, error) {
	var variables []*types.Variable
	var values []builtin.Value
	within := new(lang.Source)
	if frameID != 0 {
		frame, err := v.frame(frameID)
		if err != nil {
			return builtin.Value{}, err
		}
		within = frame.Site().Source
		variables, values = frame.Locals()
	}
	compiled, err := v.target.Machine.Expression(text, within, variables)
	if err != nil {
		return builtin.Value{}, err
	}
	result, err := v.at.Evaluate(c.Context, v.env, compiled, values)
	v.retained, v.listed = append(v.retained, result), false
	return result, cmp.Or(err, v.env.NN.Sync())
}

func (d *Debugger) evaluate(ctx context.Context, a dap.EvaluateArguments) (any, error) {
	v, err := d.look()
	if err != nil {
		return nil, err
	}
	c, done := v.call(ctx)
	defer done()
	result, err := v.value(c, a.Expression, a.FrameId)
	for _, warning := range v.env.NN.TakeWarnings() {
		v.console.Print(string(warning.Code) + ": " + warning.Message + "\n")
	}
	printed := v.console.text.String()
	v.console.text.Reset()
	if err != nil {
		return nil, err
	}
	shown := v.variable(c, "", "("+a.Expression+")", result)
	body := dap.EvaluateResponseBody{
		Result: shown.Value, Type: shown.Type, VariablesReference: shown.VariablesReference,
	}
	if a.Context == "repl" || a.Context == "clipboard" {
		whole, err := host.View(c, result)
		if err != nil {
			return nil, err
		}
		if body.Result = whole.Text(); printed != "" && result.Type() == builtin.UnitType {
			body.Result = strings.TrimSuffix(printed, "\n")
		} else {
			body.Result = printed + body.Result
		}
	}
	return body, nil
}

// ownEnv gives an Env like the program's, whose output and warnings stay out of the cell. Reset releases it.
func ownEnv(at interp.Stop) (*host.Env, *console) {
	env, own := at.Env().(*host.Env).Fork(), new(console)
	env.Console, env.Debugger, env.Interrupted = own, asWritten{}, env.Interrupted.Retain()
	return env, own
}

// asWritten keeps an expression off the plans of compiled functions, which belong to the program's own queues.
type asWritten struct{}

func (asWritten) AwaitsLine() bool  { return false }
func (asWritten) AwaitsError() bool { return true }

// maxPrinted bounds what one evaluation prints.
const maxPrinted = 64 << 10

// A console keeps what an evaluation shows, as text.
type console struct{ text strings.Builder }

func (c *console) Print(text string) {
	if room := maxPrinted - c.text.Len(); len(text) < room {
		c.text.WriteString(text)
	} else if room > 0 {
		c.text.WriteString(text[:room] + "\n[the rest is left out]\n")
	}
}

func (c *console) Display(shown render.View) error {
	c.Print(shown.Text() + "\n")
	return nil
}

func (*console) Live() func(render.View, bool) error {
	return func(render.View, bool) error { return nil }
}

func (*console) Input(context.Context, string) (string, error) {
	return "", errors.New("an expression in the debugger cannot ask for input")
}
