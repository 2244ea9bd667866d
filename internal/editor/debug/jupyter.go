package debug

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"aner-kernel/internal/lang"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/lang/types"
	"aner-kernel/internal/stdlib/host"
)

// A client computes a cell's path from these and the cell's text. No file is written there: its text is in memory.
// JupyterLab writes "Cell [3]" in place of a path only if that has "ipykernel_" in it.
const (
	cellPrefix, cellSuffix = "/aner-cells/ipykernel_", ".aner"
	hashSeed               = 0xC70F6907
)

// jupyterLab is the ID that it gives as a client.
const jupyterLab = "jupyterlab"

// highlightedAs is the closest language that JupyterLab's viewer of sources knows.
const highlightedAs = "text/x-swift"

// maxKeptText is how much text of cells without breakpoints is kept, since a client sends every edit of one.
const maxKeptText = 4 << 20

// AnswerJupyter answers the content of a debug_request. Events go to publish, then and later.
func (d *Debugger) AnswerJupyter(ctx context.Context, request []byte, publish func([]byte)) (response []byte) {
	d.mu.Lock()
	d.publish = publish
	d.mu.Unlock()
	d.answer(ctx, request, d.jupyterHandler, func(message []byte) { response = message })
	return response
}

func (d *Debugger) jupyterHandler(command string) handler {
	switch command {
	case "attach":
		return d.attach
	case "evaluate":
		return handle(d.evaluateInNotebook)
	case "debugInfo":
		return d.debugInfo
	case "dumpCell":
		return handle(d.dumpCell)
	case "inspectVariables":
		return d.inspectVariables
	case "richInspectVariables":
		return handle(d.richInspectVariables)
	}
	return d.handlerFor(command)
}

// attach sends the event that elsewhere follows initialize. Here that could pass the response, on its own socket, and
// JupyterLab would find no filters for its menu.
func (d *Debugger) attach(context.Context, json.RawMessage) (any, error) {
	d.emit("initialized", nil)
	return nil, nil
}

func cellPath(code string) string {
	return cellPrefix + strconv.FormatUint(uint64(murmur2([]byte(code), hashSeed)), 10) + cellSuffix
}

// murmur2 is the 32-bit MurmurHash2, the only hash that JupyterLab has.
func murmur2(data []byte, seed uint32) uint32 {
	const m = 0x5bd1e995
	h := seed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		k := binary.LittleEndian.Uint32(data) * m
		h = h*m ^ (k^k>>24)*m
	}
	if len(data) > 0 {
		var rest [4]byte
		copy(rest[:], data)
		h = (h ^ binary.LittleEndian.Uint32(rest[:])) * m
	}
	h = (h ^ h>>13) * m
	return h ^ h>>15
}

// debugInfo is all that a client needs to carry on where another left off.
func (d *Debugger) debugInfo(context.Context, json.RawMessage) (any, error) {
	breakpoints, stopped := []map[string]any{}, []int{}
	for _, key := range slices.Sorted(maps.Keys(d.files)) {
		if f := d.files[key]; len(f.breakpoints) > 0 {
			listed := slices.Clone(f.breakpoints)
			for i := range listed {
				listed[i].Line = toClient(listed[i].Line, d.client.LinesStartAt1)
			}
			breakpoints = append(breakpoints, map[string]any{"source": f.path, "breakpoints": listed})
		}
	}
	if d.stop != nil {
		stopped = append(stopped, onlyThread)
	}
	return map[string]any{
		"isStarted": d.attached, "breakpoints": breakpoints, "stoppedThreads": stopped,
		"hashMethod": "Murmur2", "hashSeed": uint32(hashSeed), "tmpFilePrefix": cellPrefix, "tmpFileSuffix": cellSuffix,
		"richRendering": true, "copyToGlobals": false, "exceptionPaths": []string{},
	}, nil
}

type dumpCellArguments struct {
	Code *string `json:"code"`
}

func (d *Debugger) dumpCell(_ context.Context, a dumpCellArguments) (any, error) {
	if a.Code == nil {
		return nil, errors.New("dumpCell needs the cell's code")
	}
	kept := 0
	maps.DeleteFunc(d.files, func(key string, f *file) bool {
		if len(f.breakpoints) > 0 || !strings.HasPrefix(key, cellPrefix) {
			return false
		}
		kept += len(f.text)
		return kept > maxKeptText
	})
	f := d.file(cellPath(*a.Code))
	f.text = *a.Code
	return map[string]any{"sourcePath": f.path}, nil
}

// inspectVariables lists the globals. JupyterLab asks after every output, so a running cell leaves the last list.
func (d *Debugger) inspectVariables(ctx context.Context, _ json.RawMessage) (any, error) {
	if v, err := d.look(); err == nil && !v.listed {
		c, done := v.call(ctx)
		defer done()
		if listed := v.globalsIn(new(lang.Source))(c); c.Interrupted() == nil {
			d.globals, v.listed = listed, true
		}
	}
	return dap.VariablesResponseBody{Variables: append([]dap.Variable{}, d.globals...)}, nil
}

// evaluateInNotebook allows for two habits of JupyterLab. It drops the message of a refusal. And it empties its list of
// variables, which it fills again only if the frame has a new number, by going to the innermost.
func (d *Debugger) evaluateInNotebook(ctx context.Context, a dap.EvaluateArguments) (any, error) {
	body, err := d.evaluate(ctx, a)
	if d.client.ID != jupyterLab {
		return body, err
	}
	if d.view != nil && a.FrameId == d.view.firstFrame {
		d.view.numberFrames()
	}
	if err != nil {
		body = dap.EvaluateResponseBody{Result: explain(err)}
	}
	return body, nil
}

type richArguments struct {
	Name    string `json:"variableName"`
	FrameID int    `json:"frameId"`
}

// richInspectVariables shows a value as a cell would. JupyterLab gives only a name, even for a field or an item.
func (d *Debugger) richInspectVariables(ctx context.Context, a richArguments) (any, error) {
	v, err := d.look()
	if err != nil {
		return nil, err
	}
	c, done := v.call(ctx)
	defer done()
	value := v.named(a.Name, a.FrameID)
	if value.Type() == nil { // JupyterLab then says that it is undefined
		return map[string]any{"data": struct{}{}, "metadata": struct{}{}}, nil
	}
	shown, err := host.View(c, value)
	if err != nil {
		return nil, err
	}
	data, err := v.target.MIME(shown)
	return map[string]any{"data": data, "metadata": struct{}{}}, err
}

// named gives a borrowed variable, or else the part that was last listed under that name, or else an absent value.
func (v *view) named(name string, frameID int) builtin.Value {
	within := new(lang.Source)
	if len(v.frames) > 0 {
		frame, err := v.frame(frameID)
		if err != nil {
			frame = v.frames[0] // an open view asks again after each step, with the frame that it had at first
		}
		variables, values := frame.Locals()
		if i := slices.IndexFunc(variables, func(local *types.Variable) bool { return local.Name == name }); i >= 0 {
			return values[i]
		}
		within = frame.Site().Source
	}
	for _, b := range v.target.Machine.BindingsIn(within) {
		if b.Name == name {
			return b.Value
		}
	}
	return v.lastListed[name].value
}

// distinctName renames a part whose name is taken, or JupyterLab's magnifier would show one value for the other.
func (v *view) distinctName(name, path string) string {
	earlier, taken := v.lastListed[name]
	if v.client.ID != jupyterLab || !taken || path != "" && path == earlier.path {
		return name
	}
	return cmp.Or(path, name+" #"+strconv.Itoa(len(v.retained)))
}
