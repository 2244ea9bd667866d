package host

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"aner-kernel/internal/render"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

const (
	maxObservedTensors = 12
	cornerSize         = 3
	// pieceElements is how much of a tensor is read at once, so that summarising one needs little memory.
	pieceElements = 1 << 16
)

// A BoundTensor is a tensor that a cell gave a name.
type BoundTensor struct {
	Name   string
	Site   any
	Tensor *tensor.Tensor
}

// DescribeLocation gives a location as a user reads it, or "" if it is empty.
func DescribeLocation(at report.Location) string {
	switch {
	case at.Line == 0:
		return ""
	case at.File != "":
		return fmt.Sprintf("%s:%d", at.File, at.Line)
	case at.Cell != 0:
		return fmt.Sprintf("cell %d, line %d", at.Cell, at.Line)
	}
	return fmt.Sprintf("line %d", at.Line)
}

// Observations gives all that Dev mode has to say about the running cell, which bound the given tensors.
func (e *Env) Observations(ctx context.Context, bound []BoundTensor) []Observation {
	return slices.Concat(e.tensorObservations(ctx, bound), e.watched.copyObservations(), e.watched.observations)
}

func (e *Env) tensorObservations(ctx context.Context, bound []BoundTensor) []Observation {
	if len(bound) == 0 {
		return nil
	}
	reader := e.NN.Fork() // so that looking leaves no trace in the report
	reader.SetCancel(ctx)
	table := render.Table{Columns: []render.Column{
		{Name: "name"}, {Name: "shape"}, {Name: "dtype"}, {Name: "device"},
		{Name: "minimum", Numeric: true}, {Name: "maximum", Numeric: true}, {Name: "mean", Numeric: true},
		{Name: "gradient norm", Numeric: true}, {Name: "first values"},
	}}
	var observations []Observation
	var backends []string
	for _, b := range bound[:min(len(bound), maxObservedTensors)] {
		data := e.tensorData(reader, b)
		observations = append(observations, Observation{Kind: "tensor", Site: b.Site, Data: data})
		table.Rows = append(table.Rows, tensorRow(b, data))
		backends = append(backends, fmt.Sprintf("%s is served by %s.", b.Tensor.Device(), b.Tensor.Backend()))
	}
	slices.Sort(backends)
	notes := slices.Compact(backends)
	if more := len(bound) - maxObservedTensors; more > 0 {
		notes = append(notes, render.Count(more, "more tensor")+" left out; %who lists them all.")
	}
	observations[0].View = render.View{
		render.Title{Text: "Tensors", Detail: "observed in Dev mode"}, table, render.Note(strings.Join(notes, " ")),
	}
	return observations
}

// tensorData leaves out the figures that cannot be read, as after an interrupt or from a lost device.
func (e *Env) tensorData(reader *tensor.Context, b BoundTensor) map[string]any {
	t := b.Tensor
	data := map[string]any{
		"name": b.Name, "shape": []int(t.Shape()),
		"dtype": t.Precision(), "device": t.Device(), "backend": t.Backend(),
	}
	if s, err := summarise(reader, t); err == nil {
		data["minimum"], data["maximum"], data["mean"] = s.minimum, s.maximum, s.mean
	}
	first := func(count int) []int { return render.Corners(min(count, cornerSize), cornerSize) }
	var rows [][]int // of the first matrix
	axis := len(t.Shape()) - 2
	for _, row := range first(t.Shape()[axis]) {
		rows = append(rows, append(make([]int, axis), row))
	}
	if corner, err := readElements(reader, t, rows, first(t.Cols())); err == nil {
		data["corner"] = corner
	}
	if gradient := e.watched.gradientOf(t); gradient != nil {
		if s, err := summarise(reader, gradient); err == nil && !math.IsInf(s.norm, 0) {
			data["gradient_norm"] = s.norm
		}
	}
	return data
}

func tensorRow(b BoundTensor, data map[string]any) []string {
	t := b.Tensor
	row := []string{b.Name, t.Shape().String(), string(t.Precision()), string(t.Device())}
	for _, key := range []string{"minimum", "maximum", "mean", "gradient_norm"} {
		text := ""
		if figure, ok := data[key].(float64); ok {
			text = render.Digits(figure, 4)
		}
		row = append(row, text)
	}
	corner, _ := data["corner"].([][]float64)
	if t.Cols() > 1 {
		corner = corner[:min(1, len(corner))]
	}
	var first []string
	for _, value := range slices.Concat(corner...) {
		first = append(first, render.Digits(value, 4))
	}
	if len(first) < t.Shape().Count() {
		first = append(first, render.Ellipsis)
	}
	return append(row, strings.Join(first, " "))
}

// Range gives the least and the greatest element of a tensor.
func Range(reader *tensor.Context, t *tensor.Tensor) (minimum, maximum float64, err error) {
	s, err := summarise(reader, t)
	return s.minimum, s.maximum, err
}

type summary struct{ minimum, maximum, mean, norm float64 }

func summarise(reader *tensor.Context, t *tensor.Tensor) (summary, error) {
	s := summary{minimum: math.Inf(1), maximum: math.Inf(-1)}
	err := inPieces(reader, t, func(values []float64) {
		s.minimum, s.maximum = min(s.minimum, floats.Min(values)), max(s.maximum, floats.Max(values))
		s.norm = math.Hypot(s.norm, floats.Norm(values, 2))
		floats.Scale(1/float64(t.Shape().Count()), values) // first, so that the sum cannot overflow
		s.mean += floats.Sum(values)
	})
	s.mean = min(max(s.mean, s.minimum), s.maximum)
	return s, err
}

// inPieces reads every element of t, a bounded number at a time.
func inPieces(reader *tensor.Context, t *tensor.Tensor, use func([]float64)) error {
	for start, count := 0, t.Shape().Count(); start < count; start += pieceElements {
		piece, err := reader.Apply(tensor.Part(start, tensor.Shape{1, min(pieceElements, count-start)}), t)
		if err != nil {
			return err
		}
		values, err := reader.Values(piece)
		if piece.Release(); err != nil {
			return err
		}
		use(values)
	}
	return nil
}
