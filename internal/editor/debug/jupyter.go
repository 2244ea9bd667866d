package debug

import (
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
	"aner-kernel/internal/stdlib/host"
)

// A client computes a cell's path from these and the cell's text. No file is written there: its text is in memory.
const (
	cellPrefix, cellSuffix = "/aner-cells/", ".aner"
	hashSeed               = 0xC70F6907
)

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
		return constant(nil)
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
		_, _ = v.within(ctx, func(c *builtin.Call) (any, error) {
			d.globals, v.listed = v.globalsIn(new(lang.Source))(c), true
			return nil, nil
		})
	}
	return dap.VariablesResponseBody{Variables: append([]dap.Variable{}, d.globals...)}, nil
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
	if _, err := v.frame(a.FrameID); err != nil && len(v.frames) > 0 {
		a.FrameID = v.firstFrame // its open view asks again after each step, with the frame that it had at first
	} else if err != nil {
		a.FrameID = 0
	}
	return v.within(ctx, func(c *builtin.Call) (any, error) {
		value, listed := v.opened[a.Name]
		if !listed {
			if value, err = v.value(c, a.Name, a.FrameID); err != nil {
				return nil, err
			}
		}
		shown, err := host.View(c, value)
		if err != nil {
			return nil, err
		}
		data, err := v.target.MIME(shown)
		return map[string]any{"data": data, "metadata": struct{}{}}, err
	})
}
