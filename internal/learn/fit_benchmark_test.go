package learn

import (
	"testing"

	"aner-kernel/devices"
	"aner-kernel/internal/dataset"
	"aner-kernel/internal/rng"
	"aner-kernel/internal/tensor"
)

func syntheticData(rows, width, classes int) *dataset.Dataset {
	features, labels := make([]float64, rows*width), make([]float64, rows)
	state := uint64(1)
	for i := range features {
		state = rng.SplitMix64(state)
		features[i] = float64(state >> 56)
	}
	for row := range labels {
		labels[row] = float64(row % classes)
		features[row*width+row%classes] += 200
	}
	c := plain()
	return must(dataset.FromTensors(c, must(c.FromValues(tensor.Shape{rows, width}, features)), must(c.FromValues(tensor.Shape{rows, 1}, labels)), ""))
}

func benchmarkFit(b *testing.B, data *dataset.Dataset, precision devices.Precision, options FitOptions, widths ...int) {
	c := tensor.NewContext(tensor.Options{Overrides: devices.Profile{Precision: precision}})
	plan := must(Classifier(c, networkOf(1, widths...), PlanOptions{}))
	b.ReportAllocs()
	for b.Loop() {
		must(plan.Fit(c, data, options))
	}
}

func BenchmarkFitIris(b *testing.B) {
	benchmarkFit(b, irisSplit().Train(), devices.Float64, FitOptions{Epochs: 200, Rate: 0.02}, 4, 16, 3)
}

func BenchmarkFitDigits(b *testing.B) {
	benchmarkFit(b, dataset.Digits(), devices.Float32, FitOptions{Epochs: 20, Rate: 0.001, BatchSize: 32}, 64, 128, 10)
}

func BenchmarkFitWide(b *testing.B) {
	options := FitOptions{Epochs: 1, Rate: 0.001, BatchSize: 128}
	benchmarkFit(b, syntheticData(60_000, 784, 10), devices.Float32, options, 784, 256, 10)
}
