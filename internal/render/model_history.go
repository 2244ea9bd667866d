package render

import (
	"fmt"
	"math"
	"slices"

	"aner-kernel/internal/learn"
)

// curves are a history's lists, read once.
type curves struct {
	epochs, loss, score             []float64
	validationLoss, validationScore []float64
	best                            int // an index
	scoreName, scoreTitle           string
	lossText, scoreText             func(float64) string
}

func curvesOf(h *learn.History) curves {
	c := curves{
		make([]float64, h.Len()), h.Loss(), h.Score(), h.ValidationLoss(), h.ValidationScore(),
		h.BestEpoch() - h.FirstEpoch(), "accuracy", "Accuracy", lossText, Percent,
	}
	if h.Regression() {
		c.scoreName, c.scoreTitle, c.lossText, c.scoreText = "RMSE", "RMSE", valueText, valueText
	}
	for i := range c.epochs {
		c.epochs[i] = float64(h.FirstEpoch() + i)
	}
	return c
}

func (c curves) validated(i int) bool {
	return c.validationLoss != nil && !math.IsNaN(c.validationLoss[i])
}

func (c curves) summary(i int) string {
	text := fmt.Sprintf("loss %s, %s %s", c.lossText(c.loss[i]), c.scoreName, c.scoreText(c.score[i]))
	if c.validated(i) {
		text += fmt.Sprintf("; validation %s, %s", c.lossText(c.validationLoss[i]), c.scoreText(c.validationScore[i]))
	}
	return text
}

// lossText keeps a column of ordinary losses aligned, and a tiny one readable.
func lossText(loss float64) string {
	if loss != 0 && loss < 1e-3 || loss >= 1e5 {
		return Digits(loss, 3)
	}
	return Fixed(loss, 4)
}

func (c curves) chart(title string, train, validation []float64) Chart {
	kind := Line
	if len(train) == 1 {
		kind = Scatter
	}
	chart := smallChart(title, "", Series{Kind: kind, Label: "train", X: c.epochs, Y: train})
	if validation != nil {
		chart.Series = append(chart.Series, Series{Kind: kind, Label: "validation", X: c.epochs, Y: validation})
	}
	if c.validated(c.best) {
		best := Series{Kind: Scatter, Label: "best", X: c.epochs[c.best : c.best+1], Y: validation[c.best : c.best+1]}
		chart.Series = append(chart.Series, best)
	}
	return chart
}

func (c curves) lossChart() Chart {
	chart := c.chart("Loss", c.loss, c.validationLoss)
	chart.LogY = wantsLogScale(c.loss)
	return chart
}

// wantsLogScale is true of a curve whose tail would lie flat on a linear axis.
func wantsLogScale(values []float64) bool {
	lowest := slices.Min(values)
	return lowest > 0 && slices.Max(values) > 30*lowest
}

func (c curves) charts() Block {
	return HTMLOnly{Row{c.lossChart(), c.chart(c.scoreTitle, c.score, c.validationScore)}}
}

// History draws the curves, and lists the first, the best and the last epochs and a few between.
func History(history *learn.History) View {
	if history.Len() == 0 {
		return View{Title{"History", learn.NotRecorded}}
	}
	c, last := curvesOf(history), history.Len()-1
	table := Table{Columns: figureColumns("epoch", "loss", c.scoreName), RowHeaders: true}
	if c.validationLoss != nil {
		table.Columns = figureColumns("epoch", "loss", c.scoreName, "validation loss", "validation "+c.scoreName)
	}
	listed := []int{0, last / 4, last / 2, 3 * last / 4, last, c.best}
	slices.Sort(listed)
	for _, i := range slices.Compact(listed) {
		row := []string{Integer(history.FirstEpoch() + i), c.lossText(c.loss[i]), c.scoreText(c.score[i])}
		if c.validated(i) {
			row = append(row, c.lossText(c.validationLoss[i]), c.scoreText(c.validationScore[i]))
		}
		if i == c.best {
			row[0] += " (best)"
		}
		table.Rows = append(table.Rows, row)
	}
	view := View{Title{"History", Count(history.Len(), "epoch")}, c.charts(), table}
	if first := history.FirstEpoch(); first > 1 {
		view = append(view, Note(fmt.Sprintf("The epochs before %s are %s.", Integer(first), learn.NotRecorded)))
	}
	return view
}

// FitProgress is a bar, and under it the curves so far.
func FitProgress(progress learn.Progress) View {
	bar := Progress{
		Fraction: progress.Fraction,
		Label:    fmt.Sprintf("epoch %s of %s", Integer(progress.Epoch), Integer(progress.LastEpoch)),
	}
	history, charts := progress.History, Block(HTMLOnly{})
	shown := history.Len() - 1
	switch {
	case progress.Err != nil:
		bar.Label = "stopped after " + bar.Label
	case progress.Returned != 0 && progress.Returned != progress.LastEpoch:
		bar.Fraction, shown = 1, progress.Returned-history.FirstEpoch()
		bar.Label = fmt.Sprintf("kept epoch %s, the best of %s", Integer(progress.Returned), Integer(progress.Epoch))
	}
	if progress.Folds > 0 {
		bar.Label = fmt.Sprintf("fit %s of %s · %s", Integer(progress.Fold+1), Integer(progress.Folds), bar.Label)
	}
	if shown >= 0 {
		c := curvesOf(history)
		bar.Label, charts = bar.Label+" · "+c.summary(shown), c.charts()
	}
	bar.Label += " · " + Duration(progress.Elapsed)
	return View{bar, charts}
}

// GradientNorms are the norms of each dense layer's gradient in the last step of an epoch.
type GradientNorms struct {
	Epoch int       `json:"epoch"`
	Norms []float64 `json:"norms"`
}

// Gradients has a row for each epoch that was sampled, and a column for each dense layer.
func Gradients(samples []GradientNorms) View {
	const mostLayers = 10
	layers := Corners(len(samples[0].Norms), mostLayers)
	table := Table{RowHeaders: true}
	table.Columns = figureColumns(pick("epoch", layers, func(layer int) string { return fmt.Sprint("dense ", layer) })...)
	for _, sample := range samples {
		row := pick(Integer(sample.Epoch), layers, func(layer int) string { return Digits(sample.Norms[layer], 3) })
		table.Rows = append(table.Rows, row)
	}
	return View{Title{"Gradient norms", "in the last step of an epoch"}, table}
}

// pick gives a row: its head, and a cell for each of the indices that Corners chose.
func pick(head string, indices []int, cell func(i int) string) []string {
	row := []string{head}
	for _, i := range indices {
		if i < 0 {
			row = append(row, Ellipsis)
		} else {
			row = append(row, cell(i))
		}
	}
	return row
}
