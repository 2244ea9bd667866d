package render

import (
	"fmt"
	"math"
	"slices"

	"aner-kernel/internal/learn"
)

const otherSeed = "Float64, another seed"

// PrecisionComparison sets what Float32 changes beside what another seed changes.
func PrecisionComparison(p *learn.PrecisionComparison) View {
	fits := []learn.ComparedFit{p.Float64, p.Float32, p.OtherSeed}
	table := Table{Columns: figureColumns("", "Float64", "Float32", otherSeed), RowHeaders: true}
	add := func(name string, first int, figure func(learn.ComparedFit) string) {
		row := []string{name, "", "", ""}
		for i := first; i < len(fits); i++ {
			row[1+i] = figure(fits[i])
		}
		table.Rows = append(table.Rows, row)
	}
	add("device", 0, func(f learn.ComparedFit) string { return string(f.Model.Execution().Device) })
	add("epochs", 0, func(f learn.ComparedFit) string { return Integer(f.Model.Epochs()) })
	add("time", 0, func(f learn.ComparedFit) string { return Duration(f.Model.TrainingTime()) })
	add("test loss", 0, func(f learn.ComparedFit) string { return Digits(f.Evaluation.Loss(), 7) })
	largestChange := func(f learn.ComparedFit) string { return Digits(f.LargestChange, 2) }
	finding := fmt.Sprintf("Float32 changes %s of %s. Another seed changes %s.", Integer(p.Float32.Changed),
		Count(p.Float64.Evaluation.Predictions().Rows(), "test prediction"), Integer(p.OtherSeed.Changed))
	if p.Regression() {
		largestChange = func(f learn.ComparedFit) string { return valueText(f.LargestChange) }
		finding = fmt.Sprintf("Float32 changes a test prediction by up to %s. Another seed changes one by up to %s.",
			largestChange(p.Float32), largestChange(p.OtherSeed))
		add("test RMSE", 0, func(f learn.ComparedFit) string {
			model, _ := f.Evaluation.Errors()
			return Digits(model.RMSE, 7)
		})
		add("largest change in a prediction", 1, largestChange)
	} else {
		add("test accuracy", 0, func(f learn.ComparedFit) string { return Percent(f.Evaluation.Accuracy()) })
		add("predictions changed", 1, func(f learn.ComparedFit) string { return Integer(f.Changed) })
		add("largest change in a probability", 1, largestChange)
	}
	add("relative gap in the weights", 1, func(f learn.ComparedFit) string { return Digits(f.WeightGap, 2) })

	return View{
		Title{"Precision comparison", "Float32 against Float64"},
		Paragraph(finding),
		table,
		HTMLOnly{comparisonCharts(p)},
	}
}

func comparisonCharts(p *learn.PrecisionComparison) Row {
	wide, narrow := curvesOf(p.Float64.Model.History()), curvesOf(p.Float32.Model.History())
	other := curvesOf(p.OtherSeed.Model.History())
	losses := smallChart("Training loss", "loss",
		Series{Label: "Float32", X: narrow.epochs, Y: narrow.loss},
		Series{Label: otherSeed, X: other.epochs, Y: other.loss},
		Series{Label: "Float64", X: wide.epochs, Y: wide.loss, Dashed: true})
	losses.LogY = wantsLogScale(wide.loss)
	gapOf := func(label string, c curves) Series {
		gaps := slices.Clone(c.loss[:min(len(c.loss), len(wide.loss))])
		for i := range gaps {
			gaps[i] = math.Abs(gaps[i] - wide.loss[i])
		}
		return Series{Label: label, X: c.epochs[:len(gaps)], Y: gaps}
	}
	gaps := smallChart("Distance from Float64's loss", "absolute difference",
		gapOf("Float32", narrow), gapOf(otherSeed, other))
	gaps.LogY = true
	return Row{losses, gaps}
}
