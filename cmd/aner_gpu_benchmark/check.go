package main

import (
	"fmt"
	"math"

	"aner-kernel/devices"
)

// float64Tolerance is the most that |result - expected| / (1 + |expected|) may be in Float64.
const float64Tolerance = 2e-12

// A check is a comparison that held.
type check struct {
	Result      string  `json:"result"`
	Against     string  `json:"against"` // "reference" or "cpu"
	Cells       int     `json:"cells"`
	ScaledError float64 `json:"max_scaled_error"`
	Share       float64 `json:"max_share_of_tolerance"`
}

// verify compares each result with its reference and, unless onCPU is nil, with all that the CPU computed.
func verify(precision devices.Precision, results [][]float64, references []reference, onCPU [][]float64) ([]check, error) {
	var checks []check
	for i, r := range references {
		c, err := r.compare(precision, results[i], "reference")
		if err != nil {
			return nil, err
		}
		checks = append(checks, c)
		if onCPU == nil {
			continue
		}
		// Two correct results may err in opposite directions.
		bothBounds := func(cell int) float64 { return 2 * r.bound(cell) }
		cpu := reference{name: r.name, cols: r.cols, values: onCPU[i], bound: bothBounds}
		if c, err = cpu.compare(precision, results[i], "cpu"); err != nil {
			return nil, err
		}
		checks = append(checks, c)
	}
	return checks, nil
}

func (r reference) compare(precision devices.Precision, result []float64, against string) (check, error) {
	c := check{Result: r.name, Against: against, Cells: len(r.values)}
	for cell, want := range r.values {
		if r.cells != nil {
			cell = r.cells[cell]
		}
		gap, scale := math.Abs(result[cell]-want), 1+math.Abs(want)
		tolerance := float64Tolerance * scale
		if precision == devices.Float32 {
			tolerance = r.bound(cell)
		}
		if within := gap <= tolerance; !within { // a NaN is not within
			return c, fmt.Errorf("wrong %s: row %d, column %d is %v, but the %s has %v and the tolerance is %.3g",
				r.name, cell/r.cols, cell%r.cols, result[cell], against, want, tolerance)
		}
		if gap > 0 {
			c.ScaledError, c.Share = max(c.ScaledError, gap/scale), max(c.Share, gap/tolerance)
		}
	}
	return c, nil
}
