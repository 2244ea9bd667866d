package render

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"aner-kernel/internal/learn"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// The size of a chart that shares its row with another block.
const smallChartWidth, smallChartHeight = 380, 240

// Network lists the layers. Dense layers have the numbers that weights and biases take.
func Network(network *training.Network) View {
	const mostLayers = 30
	title := Title{"Network", fmt.Sprintf("%s, seed %d", Count(network.Parameters(), "parameter"), network.Seed())}
	layers := network.Stages()
	if len(layers) == 0 {
		return View{title, Note("No layers yet: add .dense(inputs: …, outputs: …).")}
	}
	row := func(i int) []string {
		layer, input, parameters := layers[i], tensor.Shape{network.Inputs()}, 0
		if i > 0 {
			input = layers[i-1].Output
		}
		cells := []string{layerText(layer), shapeText(input), shapeText(layer.Output)}
		for _, part := range layer.Parts {
			parameters += part.Shape.Count()
		}
		switch {
		case parameters > 0:
			return append(cells, Integer(parameters), layer.Initialization)
		case slices.Equal(input, layer.Output):
			return cells[:1]
		}
		return cells
	}
	return View{title, Table{
		Columns: append(figureColumns("layer", "inputs", "outputs", "parameters"), Column{Name: "initialization"}),
		Rows:    CornerRows(len(layers), mostLayers, row),
	}}
}

func layerText(s training.Stage) string {
	text := s.Kind
	if len(s.Parts) > 0 {
		text += fmt.Sprint(" ", s.Number)
	}
	switch {
	case s.Kind == training.Dropout:
		return text + " " + Number(s.Rate)
	case s.Size > 0 && len(s.Parts) > 0:
		return fmt.Sprintf("%s: %d×%[2]d, stride %d, padding %d", text, s.Size, s.Stride, s.Padding)
	case s.Size > 0:
		return fmt.Sprintf("%s %d×%[2]d", text, s.Size)
	}
	return text
}

func shapeText(shape tensor.Shape) string {
	if len(shape) == 1 {
		return Integer(shape[0])
	}
	return shape.String()
}

// figureColumns are a column of names followed by columns of numbers.
func figureColumns(names ...string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = Column{Name: name, Numeric: i > 0}
	}
	return columns
}

// CornerRows makes only the rows that Corners picks.
func CornerRows(count, limit int, row func(i int) []string) (rows [][]string) {
	for _, i := range Corners(count, limit) {
		if i < 0 {
			rows = append(rows, []string{Ellipsis})
		} else {
			rows = append(rows, row(i))
		}
	}
	return rows
}

// Plan shows what would be trained, and where.
func Plan(plan *learn.Plan) View {
	profile := plan.Profile()
	fields := append(planFields(plan.Network(), plan.Options()),
		Field{"requested", fmt.Sprintf("%s on %s, policy %s", profile.Precision, profile.Device, profile.Policy)})
	if start := plan.Start(); start != nil {
		fields = append(fields, Field{"warm start", "from epoch " + Integer(start.Epochs())})
	}
	if plan.Regression() {
		return View{Title{"Plan", "regressor"}, fields}
	}
	return View{Title{"Plan", "classifier"}, fields}
}

func planFields(network *training.Network, options learn.PlanOptions) Fields {
	return Fields{
		{"network", fmt.Sprintf("%s (%s, seed %d)",
			Shorten(network.String(), maxCellWidth), Count(network.Parameters(), "parameter"), network.Seed())},
		{"standardize", strconv.FormatBool(!options.Unscaled)},
		{"loss", options.Loss},
		{"optimizer", options.Optimizer},
	}
}

// Schedule draws the factor that the rate is multiplied by.
func Schedule(schedule learn.Schedule) View {
	const mostPoints, stepsShown = 500, 5
	span := max(1, schedule.Epochs, stepsShown*min(schedule.Every, math.MaxInt32))
	var curve Series
	for i, points := 0, min(span, mostPoints); i < points; i++ {
		epoch := i*(span/points) + i*(span%points)/points
		curve.X, curve.Y = append(curve.X, float64(epoch+1)), append(curve.Y, schedule.Factor(epoch))
	}
	chart := smallChart("", "share of the rate", curve)
	return View{Title{"Schedule", schedule.String()}, HTMLOnly{chart}}
}

func smallChart(title, yLabel string, series ...Series) Chart {
	return Chart{
		Title: title, XLabel: "epoch", YLabel: yLabel, Width: smallChartWidth, Height: smallChartHeight, Series: series,
	}
}

// Model sums up a model, beside its loss curves.
func Model(model *learn.Model) View {
	execution, history := model.Execution(), model.History()
	trained := Count(model.Epochs(), "epoch") + ", " + Count(model.Steps(), "update")
	if !model.Loaded() {
		trained += "; the latest fit took " + Duration(model.TrainingTime())
	}
	fields := slices.Concat(planFields(model.Network(), model.Options()),
		Fields{{"features", nameList(model.FeatureNames())}}, targetFields(model), Fields{{"trained", trained}})
	if model.Loaded() {
		fields = append(fields, Field{"source device", string(model.SourceDevice())})
	}
	title := Title{"Model", fmt.Sprintf("%s on %s", execution.Precision, execution.Device)}
	if model.Epochs() < history.FirstEpoch() {
		return View{title, append(fields, Field{"history", learn.NotRecorded})}
	}
	curves := curvesOf(history)
	fields = append(fields, Field{"scores", curves.summary(model.Epochs() - history.FirstEpoch())})
	return View{title, Row{fields, HTMLOnly{curves.lossChart()}}}
}

func targetFields(model *learn.Model) Fields {
	if model.Regression() {
		return Fields{{"predicts", cellText(model.Target())}}
	}
	classes := model.Classes()
	fields := Fields{{"classes", nameList(classes)}}
	if weights := model.ClassWeights(); weights != nil {
		for i, weight := range weights {
			classes[i] = Digits(weight, 4)
		}
		fields = append(fields, Field{"class weights", nameList(classes)})
	}
	return append(fields, decisionFields(model.Decision())...)
}

// nameList joins as many names as fit on a line.
func nameList(names []string) string {
	const room = 60
	text := Shorten(cellText(names[0]), room)
	for i, name := range names[1:] {
		if Width(text)+Width(name) > room {
			return fmt.Sprintf("%s and %s more", text, Integer(len(names)-1-i))
		}
		text += ", " + cellText(name)
	}
	return text
}
