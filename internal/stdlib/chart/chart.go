// Package chart binds aner.chart.
package chart

import (
	"cmp"
	"fmt"
	"slices"

	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
)

// Type is that of a Chart.
var Type = host.Declare(host.Descriptor[render.Chart]{
	Name: "Chart",
	Help: "An immutable chart, which a notebook shows as an image.",
	View: host.Always(func(chart render.Chart) render.View { return render.View{chart} }),
})

// Module gives the types and the builtins.
func Module() builtin.Module {
	return builtin.Module{
		Name:    "chart",
		Help:    "Lines, scatter plots, bars and histograms of Lists and Tensors; heatmaps and images.",
		Types:   []*builtin.Type{Type},
		Records: slices.Concat(seriesRecords(), pictureRecords(), chartRecords()),
	}
}

// rangeTypes are the ways to write a low end and a high one.
const rangeTypes = "(Any, Any) | List | Tensor"

func seriesRecords() []builtin.Record {
	const (
		line    = `line(y: List | Tensor, x?: List | Tensor, label?: String) -> Chart`
		scatter = `scatter(x: List | Tensor, y: List | Tensor, label?: String, by?: List | Tensor, opacity?: Float64) ` +
			`-> Chart`
		bar = `bar(labels: List | Tensor, values: List | Tensor, label?: String) -> Chart`
	)
	return []builtin.Record{{
		Signature: line,
		Help: "Draws a line through y, with a gap at each nan. x holds numbers, Dates or Times; without it, the points " +
			"are at 0, 1, 2, ….",
		Example: `chart.line(List(0.9, 0.5, 0.3, 0.25), label: "loss")`,
		Run:     func(c *builtin.Call) (builtin.Value, error) { return changed(c, addLine) },
	}, {
		Signature: scatter,
		Help: "Draws a point for each x and y. by colours them: by group, or on a scale if it has more than 12 " +
			"different numbers. An opacity such as 0.05 shows where many points are dense.",
		Example: `chart.scatter(nn.normal(50, 1, seed: 1), nn.normal(50, 1, seed: 2))`,
		Run:     func(c *builtin.Call) (builtin.Value, error) { return changed(c, addScatter) },
	}, {
		Signature:  bar,
		Help:       "Draws a bar for each label, in their order. If the labels do not fit under the bars, these lie down.",
		Example:    `chart.bar(List("EWR", "JFK", "LGA"), List(9.1, 5.6, 5.8))`,
		Positional: true,
		Run:        func(c *builtin.Call) (builtin.Value, error) { return changed(c, addBars) },
	}, {
		Signature: `histogram(values: List | Tensor, bins: Int64 = 20) -> Chart`,
		Help: "Counts numbers, Dates or Times in bins of equal width. A bin holds its lower edge, and the last holds " +
			"both. The chart says how many values are nan or infinite.",
		Example: `chart.histogram(nn.normal(500, 1, seed: 1), bins: 15)`,
		Run:     func(c *builtin.Call) (builtin.Value, error) { return changed(c, makeHistogram) },
	}, {
		Signature: "Chart." + line,
		Help:      "Gives the chart with one more line. Over bars, x holds their labels.",
		Example:   `chart.line([3, 2, 1], label: "train").line([3, 2.5, 2], label: "validation")`,
		Run:       func(c *builtin.Call) (builtin.Value, error) { return changed(c, addLine) },
	}, {
		Signature: "Chart." + scatter,
		Help:      "Gives the chart with one more set of points.",
		Example:   `chart.line([0, 2], x: [0, 1]).scatter([0.2, 0.7], [0.5, 1.3], label: "measured")`,
		Run:       func(c *builtin.Call) (builtin.Value, error) { return changed(c, addScatter) },
	}, {
		Signature:  "Chart." + bar,
		Help:       "Gives the chart with one more set of bars, each beside those of the same label.",
		Example:    `chart.bar(List("a", "b"), [3, 5], "2023").bar(List("b", "c"), [6, 2], "2024")`,
		Positional: true,
		Run:        func(c *builtin.Call) (builtin.Value, error) { return changed(c, addBars) },
	}}
}

func pictureRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: `heatmap(values: Tensor | DataTable, rows?: List | Tensor, columns?: List | Tensor, range?: ` +
			rangeTypes + `) -> Chart`,
		Help: "Shows a matrix as colours. rows and columns are its labels, and range the values at the ends of the " +
			"colours. If the values reach well to both sides of zero, that is white. A table, as pivot gives it, " +
			"has its own labels: its names, and its first column unless rows is given. A missing cell is grey.",
		Example:    `chart.heatmap([[1, -0.4], [-0.4, 1]], List("age", "speed"), List("age", "speed"))`,
		Positional: true,
		Run:        func(c *builtin.Call) (builtin.Value, error) { return changed(c, makeHeatmap) },
	}, {
		Signature: `images(x: Tensor | NDArray, labels?: List | Tensor) -> Chart`,
		Help: "Shows the first 100 images of a batch in a grid: N×C×H×W or N×H×W×C with 1 channel or 3, N×H×W, or one " +
			"image of H×W or H×W×3.",
		Example:    `chart.images(nn.arange(32).reshape(2, 1, 4, 4), List("dark", "light"))`,
		Positional: true,
		Run:        func(c *builtin.Call) (builtin.Value, error) { return changed(c, makeImages) },
	}}
}

func chartRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: `Chart.axes(title?: String, x?: String, y?: String, log_x?: Bool, log_y?: Bool, ` +
			`x_range?: ` + rangeTypes + `, y_range?: ` + rangeTypes + `) -> Chart`,
		Help: "Gives the chart with a title, names for its axes, logarithmic axes, or their ranges. A range is a low " +
			"end and a high one, and an end that is nan fits the data. The chart says how many points it cannot show.",
		Example: `chart.line([1, 0.1, 0.01]).axes(title: "Loss", x: "epoch", log_y: true)`,
		Run:     func(c *builtin.Call) (builtin.Value, error) { return changed(c, setAxes) },
	}, {
		Signature: `Chart.save(path: String)`,
		Help:      "Writes the chart as an SVG file. A file of another kind at the path is kept as NAME.previous.",
		Example:   `chart.line([1, 4, 9]).save("squares.svg")`,
		Serial:    true,
		Run:       saveChart,
	}}
}

// changed serves both a function that starts a chart and a method that gives a changed copy of one.
func changed(c *builtin.Call, change func(*builtin.Call, *render.Chart) error) (builtin.Value, error) {
	chart := builtin.Receiver[render.Chart](c)
	if err := change(c, &chart); err != nil {
		return builtin.Value{}, cmp.Or(c.Interrupted(), fmt.Errorf("%s: %w", c.Signature.Name, err))
	}
	return Type.Wrap(chart), nil
}
