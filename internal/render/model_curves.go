package render

import (
	"fmt"

	"aner-kernel/internal/learn"
	"aner-kernel/internal/tensor"
)

// ROC draws the curve of each class in an evaluation's focus, with its area, over that of guessing.
func ROC(c *tensor.Context, e *learn.Evaluation, class string) (Chart, error) {
	chart := Chart{Title: "ROC", XLabel: "false positive rate", YLabel: "recall"}
	_, err := addCurves(c, e, &chart, class, "AUC", e.ROC, e.AUC)
	chart.Series = append(chart.Series, chance(0, 1))
	return chart, err
}

// PrecisionRecall is like ROC. Guessing has the precision of a class's share of the rows.
func PrecisionRecall(c *tensor.Context, e *learn.Evaluation, class string) (Chart, error) {
	chart := Chart{Title: "Precision and recall", XLabel: "recall", YLabel: "precision"}
	classes, err := addCurves(c, e, &chart, class, "average precision", e.PrecisionRecall, e.AveragePrecision)
	if err == nil && len(classes) == 1 {
		scores, _ := e.Scores(classes[0]) // the name is the model's own
		share := float64(scores.Rows) / float64(e.Predictions().Rows())
		chart.Series = append(chart.Series, chance(share, share))
	}
	return chart, err
}

func chance(first, last float64) Series {
	return Series{Label: "chance", X: []float64{0, 1}, Y: []float64{first, last}, Dashed: true}
}

func addCurves(
	c *tensor.Context, e *learn.Evaluation, chart *Chart, class, areaName string,
	curveOf func(*tensor.Context, string) (learn.Curve, error), areaOf func(*tensor.Context, string) (float64, error),
) ([]string, error) {
	const mostCurves, margin = 12, 0.02 // so that a line along an edge shows
	classes, err := e.Focus(c, class)
	if err != nil {
		return nil, err
	}
	if len(classes) > mostCurves {
		return nil, fmt.Errorf("the curves of %d classes cannot be told apart; name a class", len(classes))
	}
	chart.Width, chart.Height = 480, 420
	chart.XRange, chart.YRange = &Range{-margin, 1 + margin}, &Range{-margin, 1 + margin}
	for _, class := range classes {
		curve, err := curveOf(c, class)
		if err != nil {
			return nil, err
		}
		area, err := areaOf(c, class)
		if err != nil {
			return nil, err
		}
		label := fmt.Sprintf("%s: %s %s", cellText(class), areaName, Fixed(area, 3))
		chart.Series = append(chart.Series, Series{Label: label, X: curve.X, Y: curve.Y})
	}
	return classes, nil
}
