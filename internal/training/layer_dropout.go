package training

import (
	"fmt"

	"aner-kernel/internal/onnx"
	"aner-kernel/internal/report"
	"aner-kernel/internal/rng"
	"aner-kernel/internal/tensor"
)

// Dropout is the kind of layer that zeroes some of its inputs in training, and does nothing otherwise.
const Dropout = "dropout"

func init() { layerKinds.add(Dropout, dropout{}) }

type dropout struct{ fixed }

func (dropout) fit(l *Layer, input tensor.Shape) (tensor.Shape, error) {
	if !(l.Rate >= 0 && l.Rate < 1) {
		return nil, fmt.Errorf("dropout needs a rate from 0 and below 1, such as 0.2, not %s", report.Number(l.Rate))
	}
	return input, needsEarlier(l, input)
}

// forward's masks are permanent: a checkpoint that is resumed relies on them.
func (dropout) forward(p pass, s Stage, x *tensor.Tensor, _ []*tensor.Tensor) *tensor.Tensor {
	if p.step == nil || s.Rate == 0 {
		return x
	}
	seed := rng.Stream{Seed: uint64(p.seed), Use: rng.Dropout}.Uint64(uint64(s.Number))
	return p.Dropout(x, s.Rate, int64(seed), p.step)
}

func (dropout) export(_ *onnx.Graph, _ Stage, x onnx.Value, _ []float64) onnx.Value { return x }

func (dropout) text(s Stage) string { return fmt.Sprintf("dropout(%s)", report.Number(s.Rate)) }
