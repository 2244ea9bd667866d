package chart

import (
	"fmt"
	"math"
	"slices"

	"aner-kernel/devices"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
	"aner-kernel/internal/tensor"
)

// labelsFor reads a label for each of count things, or gives nil if the argument is absent.
func labelsFor(c *builtin.Call, name builtin.ParamName, count int, noun string) ([]string, error) {
	if !c.Has(name) {
		return nil, nil
	}
	col, err := columnOf(c, name)
	if err != nil {
		return nil, err
	}
	if col.len() != count {
		return nil, fmt.Errorf("%s has %s for %s", name, render.Count(col.len(), "label"), render.Count(count, noun))
	}
	return col.labels()
}

func makeImages(c *builtin.Call, chart *render.Chart) (err error) {
	nn, all, labelCount := host.NN(c), host.ArrayArg(c, "x"), 0
	if all == nil {
		if all, err = nn.ArrayOf(host.TensorArg(c, "x")); err != nil {
			return err
		}
		defer all.Release()
	}
	if c.Has("labels") {
		labels, err := columnOf(c, "labels")
		if err != nil {
			return err
		}
		labelCount = labels.len()
	}
	batch, err := batchOf(all.Shape(), labelCount)
	if err != nil {
		return err
	}
	labels, err := labelsFor(c, "labels", batch.Count, "image")
	if err != nil {
		return fmt.Errorf("%w of %s", err, render.Shape(batch.Height, batch.Width))
	}
	values, err := firstImages(nn, all, batch.Count)
	if err == nil {
		err = c.Reserve(render.ImagesBytes)
	}
	if err == nil {
		chart.Images, err = render.NewImages(c.Context, values, batch, labels)
	}
	return err
}

// batchOf reads a shape as images. Where it could be one image or many, a label for each says that it is many.
func batchOf(shape tensor.Shape, labels int) (render.Batch, error) {
	batch := func(count, channels, height, width int, channelsLast bool) (render.Batch, error) {
		return render.Batch{Count: count, Channels: channels, Height: height, Width: width, ChannelsLast: channelsLast}, nil
	}
	isChannels := func(size int) bool { return size == 1 || size == 3 }
	switch s := shape; {
	case slices.Contains(s, 0):
	case len(s) == 2:
		if side := int(math.Sqrt(float64(s[1]))); labels == s[0] && labels > 1 && side*side == s[1] {
			return batch(s[0], 1, side, side, false)
		}
		return batch(1, 1, s[0], s[1], false)
	case len(s) == 3 && isChannels(s[2]) && labels != s[0] && s[0] > 3:
		return batch(1, s[2], s[0], s[1], true)
	case len(s) == 3 && s[0] == 3 && labels == 1:
		return batch(1, 3, s[1], s[2], false)
	case len(s) == 3:
		return batch(s[0], 1, s[1], s[2], false)
	case len(s) == 4 && isChannels(s[1]):
		return batch(s[0], s[1], s[2], s[3], false)
	case len(s) == 4 && isChannels(s[3]):
		return batch(s[0], s[3], s[1], s[2], true)
	case len(s) == 4:
		return render.Batch{}, fmt.Errorf("images have 1 channel or 3, but x is %s; to see each channel by itself, "+
			"write x.reshape(-1, 1, %d, %d)", s, s[2], s[3])
	}
	return render.Batch{}, fmt.Errorf("x must be N×C×H×W, N×H×W×C, N×H×W, H×W×3 or H×W, not %s", shape.Text())
}

// firstImages reads the values of no more images than are drawn.
func firstImages(nn *tensor.Context, all *tensor.Array, count int) ([]float64, error) {
	end := all.Shape()[0]
	if count > render.MaxImages {
		end = render.MaxImages
	}
	first, err := nn.SliceArray(all, 0, 0, end)
	if err != nil {
		return nil, err
	}
	defer first.Release()
	t, err := nn.TensorOf(first, devices.Float64)
	if err != nil {
		return nil, err
	}
	defer t.Release()
	return nn.Values(t)
}
