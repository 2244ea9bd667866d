package learn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"aner-kernel/internal/moments"
	"aner-kernel/internal/tasks"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// A scaler turns each feature x into (x - mean) / scale.
type scaler struct{ mean, scale []float64 }

func identityScaler(width int) scaler {
	return scaler{make([]float64, width), slices.Repeat([]float64{1}, width)}
}

// scaled presents values, which has a column for each of the scaler's, as the network takes them.
func (s scaler) scaled(values []float64, describe func(row, col int) string) tensor.Source {
	width := len(s.mean)
	identity := identityScaler(width)
	changes := !slices.Equal(s.mean, identity.mean) || !slices.Equal(s.scale, identity.scale)
	read := func(scratch []float64, first int) []float64 {
		rows := values[first*width:][:len(scratch)]
		if !changes {
			return rows
		}
		for start := 0; start < len(rows); start += width {
			s.scaleRow(scratch[start:], rows[start:])
		}
		return scratch
	}
	return tensor.Source{Rows: len(values) / width, Cols: width, Read: read, Describe: describe}
}

func (s scaler) scaleRow(out, row []float64) {
	out, row, scale := out[:len(s.mean)], row[:len(s.mean)], s.scale[:len(s.mean)]
	for j, mean := range s.mean {
		out[j] = (row[j] - mean) / scale[j]
	}
}

// fitScaler finds each column's mean and population standard deviation. A constant column gets the scale 1.
// So many neighbouring columns, the pixels of a channel, are taken together.
func fitScaler(host tasks.Host, values []float64, names []string, together int) (s scaler, err error) {
	if s.mean, s.scale, err = moments.OfColumns(host, values, len(names)); err != nil {
		return s, err
	}
	for first := 0; together > 1 && first < len(names); first += together {
		if err := pool(host, s.mean[first:][:together], s.scale[first:][:together]); err != nil {
			return s, err
		}
	}
	for j, deviation := range s.scale {
		if math.IsNaN(deviation) {
			return s, fmt.Errorf("the feature %q cannot be standardized: its spread is outside the range of Float64", names[j])
		}
		s.scale[j] = cmp.Or(deviation, 1)
	}
	return s, nil
}

// pool gives columns of one length the mean and the deviation of all their values.
func pool(host tasks.Host, means, deviations []float64) error {
	mean, between, err := moments.OfColumns(host, means, 1)
	if err != nil {
		return err
	}
	pooled := between[0]
	for _, within := range deviations {
		pooled = math.Hypot(pooled, within/math.Sqrt(float64(len(means))))
	}
	for j := range means {
		means[j], deviations[j] = mean[0], pooled
	}
	return nil
}

// scaledTogether counts the features that share a mean and a scale: a channel's, in a network that starts with images.
func scaledTogether(network *training.Network) int {
	if first := network.Layers()[0]; first.Kind == training.Reshape {
		return first.Height * first.Width
	}
	return 1
}
