package learn

import (
	"math"
	"slices"
	"testing"

	"aner-kernel/internal/tasks"

	"gonum.org/v1/gonum/stat"
)

func standardized(t *testing.T, column []float64, later ...float64) []float64 {
	t.Helper()
	s, err := fitScaler(tasks.Host{Context: t.Context()}, column, []string{"x"}, 1)
	check(t, err)
	scaled := make([]float64, len(later))
	scaled = s.scaled(later, nil).Read(scaled, 0)
	return scaled
}

func TestAConstantColumnKeepsItsUnit(t *testing.T) {
	wantNear(t, 1e-12, standardized(t, slices.Repeat([]float64{14.62}, 1000), 14.62, 15.62), 0, 1)
}

func TestTinyHugeAndOffsetColumnsScaleAlike(t *testing.T) {
	for _, column := range [][]float64{
		{1e-20, 2e-20, 3e-20}, {1e9 + 1, 1e9 + 2, 1e9 + 3}, {1e-200, 2e-200, 3e-200}, {1e200, 2e200, 3e200},
	} {
		wantNear(t, 1e-12, standardized(t, column, column...), -1.224744871391589, 0, 1.224744871391589)
	}
	_, err := fitScaler(tasks.Host{Context: t.Context()}, []float64{-1e308, 1e308}, []string{"x"}, 1)
	wantError(t, err, `"x" cannot be standardized`)
}

func TestTheScalerAgreesWithTwoPasses(t *testing.T) {
	for _, rows := range []int{2, 5, 256, 257, 3001} {
		var values []float64
		var columns [3][]float64
		for row := range rows {
			noise := math.Sin(float64(row * row))
			for j, value := range [...]float64{noise, 1e8 + noise, 1e6 * math.Exp(-float64(row))} {
				values, columns[j] = append(values, value), append(columns[j], value)
			}
		}
		s := must(fitScaler(tasks.Host{Context: t.Context()}, values, []string{"plain", "offset", "outlier"}, 1))
		for j, column := range columns {
			mean, deviation := stat.PopMeanStdDev(column, nil)
			wantNear(t, 1e-12, []float64{(s.mean[j] - mean) / (deviation + math.Abs(mean)), s.scale[j] / deviation}, 0, 1)
		}
	}
}
