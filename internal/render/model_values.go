package render

import (
	"cmp"
	"math"
	"slices"

	"aner-kernel/internal/learn"
	"aner-kernel/internal/moments"
)

// valueErrors sets a regression's errors beside those of its baseline, and plots predicted against true.
func valueErrors(e *learn.Evaluation) View {
	model, baseline := e.Errors()
	table := Table{Columns: figureColumns("", "model", "always the training mean"), RowHeaders: true}
	text := valuesLike(model.RMSE)
	table.Rows = [][]string{
		{"RMSE", text(model.RMSE), text(baseline.RMSE)},
		{"MAE", text(model.MAE), text(baseline.MAE)},
		{"R²", shareText(model.R2), shareText(baseline.R2)},
	}
	return View{Title{"Evaluation", valuesDetail(e.Predictions())}, table, HTMLOnly{predictedAgainstTrue(e)}}
}

func valuesDetail(p *learn.Predictions) string {
	return cellText(p.Target()) + ", " + Count(p.Rows(), "row")
}

// valueText has four digits, but all of a whole part that is easy to read.
func valueText(x float64) string { return valuesLike(x)(x) }

// valuesLike gives numbers the decimals that valueText gives one of them, so that they line up.
func valuesLike(typical float64) func(float64) string {
	return func(x float64) string {
		switch size := math.Abs(typical); {
		case !(size >= 1e-3 && math.Abs(x) < 1e12):
			return Digits(x, 4)
		case size >= 1000:
			return Integer(int64(math.Round(x)))
		default:
			return Fixed(x, 3-int(math.Floor(math.Log10(size))))
		}
	}
}

func shareText(x float64) string {
	switch {
	case math.IsNaN(x):
		return undefinedFigure
	case math.Abs(x) < 0.0005: // so that it has no minus
		x = 0
	case math.Abs(x) >= 1000:
		return valueText(x)
	}
	return Fixed(x, 3)
}

func predictedAgainstTrue(e *learn.Evaluation) Chart {
	const side = 380
	truths, name := e.TrueValues(), cellText(e.Predictions().Target())
	ends := []float64{slices.Min(truths), slices.Max(truths)}
	return Chart{
		XLabel: "true " + name, YLabel: "predicted " + name, Width: side + 40, Height: side,
		Series: []Series{{Kind: Scatter, X: truths, Y: e.Predictions().Values()}, {X: ends, Y: ends, Dashed: true}},
	}
}

// ValueSpreads is a table of a regression's target, with a row for each part of a dataset.
func ValueSpreads(target string, names []string, parts [][]float64) Table {
	table := Table{Columns: figureColumns(dataText(target), "rows", "mean", "std", "min", "max"), RowHeaders: true}
	var text func(float64) string
	for i, values := range parts {
		spread := moments.Of(values)
		if i == 0 {
			text = valuesLike(cmp.Or(math.Sqrt(spread.Variance()), spread.Mean))
		}
		table.Rows = append(table.Rows, []string{
			names[i], Integer(len(values)), text(spread.Mean), text(math.Sqrt(spread.Variance())),
			text(slices.Min(values)), text(slices.Max(values)),
		})
	}
	return table
}

// predictedValues lists the first and the last rows, and the range of all.
func predictedValues(p *learn.Predictions) View {
	const mostRows = 10
	values := p.Values()
	table := Table{Columns: figureColumns("row", "prediction"), RowHeaders: true}
	least, most := slices.Min(values), slices.Max(values)
	format := valuesLike(cmp.Or(most-least, most))
	table.Rows = CornerRows(len(values), mostRows, func(row int) []string {
		return []string{Integer(row), format(values[row])}
	})
	return View{
		Title{"Predictions", valuesDetail(p)}, table,
		Note("from " + format(least) + " to " + format(most)),
	}
}
